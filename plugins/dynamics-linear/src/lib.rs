//! The `linear` model: x+ = A x + B u and y = C x, or dx/dt = A x + B u with a zero-order hold.

mod ball;
mod equations;
mod exponential;
mod matrix;
mod read;
mod rounding;
mod sampling;

use opacert_abi::{
    Approximation, Dynamics, Expansion, Info, Parameter, Parameters, Plugin, Result, Type,
};
use opacert_model::Rational;
use toml::Table;

use crate::{matrix::Matrix, sampling::Sampling};

pub struct Linear;

opacert_abi::built_in!(dynamics: Linear);

impl Plugin for Linear {
    fn info(&self) -> Info {
        let names = |name, help| Parameter::new(name, Type::List, help).optional();
        let time = Type::choice(&["discrete", "continuous"]);
        Info::new(
            "linear",
            env!("CARGO_PKG_VERSION"),
            "A linear system from its matrices A, B and C",
        )
        .parameter(Parameter::new(
            "A",
            Type::Any,
            "A list of rows, or text as MATLAB or NumPy writes a matrix",
        ))
        .parameter(
            Parameter::new("B", Type::Any, "One column per input; leave it out if there is none")
                .optional(),
        )
        .parameter(
            Parameter::new(
                "C",
                Type::Any,
                "One row per output; leave it out to write [output] yourself",
            )
            .optional(),
        )
        .parameter(
            Parameter::new("D", Type::Any, "Must be zero: outputs depend on the state alone")
                .optional(),
        )
        .parameter(
            Parameter::new("time", time, "Whether A x + B u is the next state or the derivative")
                .default("discrete"),
        )
        .parameter(
            Parameter::new("dt", Type::Number, "The sampling time of a continuous system")
                .optional(),
        )
        .parameter(
            Parameter::new(
                "digits",
                Type::Integer,
                "Significant digits kept of the sampled matrices",
            )
            .default(12),
        )
        .parameter(names("states", "Names in place of x1, x2, .."))
        .parameter(names("inputs", "Names in place of u1, u2, .."))
        .parameter(names("outputs", "Names in place of y1, y2, .."))
    }
}

impl Dynamics for Linear {
    fn expand(&self, parameters: &Parameters) -> Result<Expansion> {
        self.refine(parameters, 0)
    }

    fn approximation(&self, parameters: &Parameters) -> Result<Option<Approximation>> {
        let [a, b, _] = read::system(parameters)?;
        let sampling = Sampling::of(&a.beside(&b), parameters)?;
        Ok(sampling.filter(Sampling::is_rounded).map(|_| Approximation::Rounding))
    }

    fn refine(&self, parameters: &Parameters, level: usize) -> Result<Expansion> {
        let [a, b, c] = read::system(parameters)?;
        let states = names(parameters, "states", "x", a.height())?;
        let inputs = names(parameters, "inputs", "u", b.width())?;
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
        let (step, note) = match Sampling::of(&a.beside(&b), parameters)? {
            Some(sampling) => sampling.step(level).map(|(step, note)| (step, Some(note)))?,
            None => (a.beside(&b), None),
        };
        let variables = [states.clone(), inputs].concat();
        let mut tables =
            Table::from_iter([("dynamics".into(), formulas(states.clone(), &step, &variables))]);
        if c.height() > 0 {
            tables.insert(
                "output".into(),
                formulas(names(parameters, "outputs", "y", c.height())?, &c, &states),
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

fn formulas(names: Vec<String>, matrix: &Matrix<Rational>, variables: &[String]) -> toml::Value {
    toml::Value::Table(
        names
            .into_iter()
            .zip(matrix.rows())
            .map(|(name, row)| (name, sum(row, variables).into()))
            .collect(),
    )
}

fn sum(coefficients: &[Rational], variables: &[String]) -> String {
    let mut text = String::new();
    for (coefficient, variable) in
        coefficients.iter().zip(variables).filter(|term| !term.0.is_zero())
    {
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
