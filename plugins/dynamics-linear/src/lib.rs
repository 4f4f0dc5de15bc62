//! The `linear` model: x+ = A x + B u and y = C x, or dx/dt = A x + B u with a zero-order hold.

mod ball;
mod equations;
mod exponential;
mod product;
mod read;
mod rounding;
mod sampling;

use nalgebra::DMatrix;
use opacert_abi::{
    Approximation, Dynamics, Expansion, Info, Parameter, Parameters, Plugin, Result, Type,
};
use opacert_model::Rational;
use toml::Table;

use crate::sampling::Sampling;

pub struct Linear;

opacert_abi::built_in!(dynamics: Linear);

impl Plugin for Linear {
    fn info(&self) -> Info {
        let any = |name, help| Parameter::new(name, Type::Any, help);
        let names = |name, help| Parameter::new(name, Type::List, help).optional();
        let time = Type::choice(&["discrete", "continuous"]);
        let parameters = vec![
            any("A", "A list of rows, or text as MATLAB or NumPy writes a matrix"),
            any("B", "One column per input; leave it out if there is none").optional(),
            any("C", "One row per output; leave it out to write [output] yourself").optional(),
            any("D", "Must be zero: outputs depend on the state alone").optional(),
            Parameter::new("time", time, "Whether A x + B u is the next state or the derivative")
                .default("discrete"),
            Parameter::new("dt", Type::Number, "The sampling time of a continuous system")
                .optional(),
            Parameter::new(
                "digits",
                Type::Integer,
                "Significant digits kept of the sampled matrices",
            )
            .default(12),
            names("states", "Names in place of x1, x2, .."),
            names("inputs", "Names in place of u1, u2, .."),
            names("outputs", "Names in place of y1, y2, .."),
        ];
        let summary = "A linear system from its matrices A, B and C";
        Info { parameters, ..Info::new("linear", env!("CARGO_PKG_VERSION"), summary) }
    }
}

impl Dynamics for Linear {
    fn expand(&self, parameters: &Parameters) -> Result<Expansion> {
        self.refine(parameters, 0)
    }

    fn approximation(&self, parameters: &Parameters) -> Result<Option<Approximation>> {
        let [system, _] = read::system(parameters)?;
        let sampling = Sampling::of(&system, parameters)?;
        Ok(sampling.filter(Sampling::is_rounded).map(|_| Approximation::Rounding))
    }

    fn refine(&self, parameters: &Parameters, level: usize) -> Result<Expansion> {
        let [system, c] = read::system(parameters)?;
        let states = names(parameters, "states", "x", system.nrows())?;
        let inputs = names(parameters, "inputs", "u", system.ncols() - states.len())?;
        if let Some(name) = states.iter().find(|name| inputs.contains(name)) {
            let [given, other] = match parameters.value("states") {
                Some(_) => ["states", "inputs"],
                None => ["inputs", "states"],
            };
            return Err(format!(
                "`{given}`: `{name}` is also the name of one of the {other}; give them others in `{other}`"
            )
            .into());
        }
        let (step, note) = match Sampling::of(&system, parameters)? {
            Some(sampling) => sampling.step(level).map(|(step, note)| (step, Some(note)))?,
            None => (system, None),
        };
        let variables = [states.clone(), inputs].concat();
        let mut tables =
            Table::from_iter([("dynamics".into(), formulas(states.clone(), &step, &variables))]);
        if c.nrows() > 0 {
            tables.insert(
                "output".into(),
                formulas(names(parameters, "outputs", "y", c.nrows())?, &c, &states),
            );
        }
        Ok(Expansion { toml: tables.to_string(), note })
    }

    fn example(&self) -> Option<String> {
        Some(include_str!("../../../examples/models/linear.toml").into())
    }
}

fn names(parameters: &Parameters, key: &str, prefix: &str, count: usize) -> Result<Vec<String>> {
    let Some(names) = parameters.get::<Option<Vec<String>>>(key)? else {
        return Ok((1..=count).map(|index| format!("{prefix}{index}")).collect());
    };
    if names.len() != count {
        return Err(format!(
            "`{key}` has {} names, but the matrices have {count} {key}",
            names.len()
        )
        .into());
    }
    // Anything but a plain name would change the meaning of the formulas that it is put into.
    let plain = |name: &str| {
        name.chars().all(|c| c.is_alphanumeric() || c == '_')
            && name.starts_with(|c: char| !c.is_numeric())
    };
    match names
        .iter()
        .enumerate()
        .find(|(index, name)| !plain(name) || names[..*index].contains(name))
    {
        Some((_, name)) => Err(format!("`{key}`: {name:?} is repeated, or is not a name").into()),
        None => Ok(names),
    }
}

fn formulas(names: Vec<String>, matrix: &DMatrix<Rational>, variables: &[String]) -> toml::Value {
    let formula = |(name, row)| (name, sum(matrix.row(row).iter(), variables).into());
    toml::Value::Table(names.into_iter().zip(0..).map(formula).collect())
}

fn sum<'a>(coefficients: impl Iterator<Item = &'a Rational>, variables: &[String]) -> String {
    let mut text = String::new();
    for (coefficient, variable) in coefficients.zip(variables).filter(|term| !term.0.is_zero()) {
        text += match (text.is_empty(), coefficient.is_negative()) {
            (true, false) => "",
            (true, true) => "-",
            (false, false) => " + ",
            (false, true) => " - ",
        };
        if coefficient.abs() != Rational::ONE {
            text += &format!("{}*", coefficient.abs());
        }
        text += variable;
    }
    if text.is_empty() { "0".into() } else { text }
}
