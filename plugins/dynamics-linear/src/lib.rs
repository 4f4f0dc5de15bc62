//! The `linear` model: x+ = A x + B u and y = C x + D u, or dx/dt = A x + B u with a zero-order hold.

mod ball;
mod equations;
mod exponential;
mod modular;
mod names;
mod product;
mod read;
mod rounding;
mod sampling;

use nalgebra::DMatrix;
use opacert_abi::{
    Approximation, Dynamics, Expansion, Info, Parameter, Parameters, Plugin, Quantity, Result, Type,
};
use opacert_model::Rational;
use toml::Table;

use crate::names::Names;
use crate::read::{Coefficient, System};
use crate::sampling::Sampling;

const DELAY: &str = "`D` is not zero, so each output is seen one step late, from a state `last_y…`: \
                     a run of N steps shows the first N.";

pub struct Linear;

opacert_abi::built_in!(dynamics: Linear);

impl Plugin for Linear {
    fn info(&self) -> Info {
        let any = |name, help| Parameter::new(name, Type::Any, help);
        let names = |name, help| Parameter::new(name, Type::List, help).optional();
        let time = Type::choice(&["discrete", "continuous"]);
        let parameters = vec![
            any("A", "A list of rows, text as MATLAB or NumPy writes a matrix, or a CSV file"),
            any("B", "One column per input; leave it out if there is none").optional(),
            any("C", "One row per output; leave it out to write [output] yourself").optional(),
            any("D", "Unless it is zero, the outputs are seen one step late").optional(),
            Parameter::new("time", time, "Whether A x + B u is the next state or the derivative")
                .default("discrete"),
            any(
                "dt",
                "The sampling time of a continuous system: a number, or a formula of constants",
            )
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
        let summary = "A linear system from its matrices A, B, C and D";
        Info { parameters, ..Info::new("linear", env!("CARGO_PKG_VERSION"), summary) }
    }
}

impl Dynamics for Linear {
    fn quantities(&self) -> Vec<Quantity> {
        vec![
            Quantity::number("dt"),
            Quantity::matrix("A", "states", "states"),
            Quantity::matrix("B", "states", "inputs"),
            Quantity::matrix("C", "outputs", "states"),
            Quantity::matrix("D", "outputs", "inputs"),
        ]
    }

    fn expand(&self, parameters: &Parameters) -> Result<Expansion> {
        self.refine(parameters, 0)
    }

    fn approximation(&self, parameters: &Parameters) -> Result<Option<Approximation>> {
        let sampling = Sampling::of(&System::of(parameters)?.step, parameters)?;
        Ok(sampling.filter(Sampling::is_rounded).map(|_| Approximation::Rounding))
    }

    fn refine(&self, parameters: &Parameters, level: usize) -> Result<Expansion> {
        let system = System::of(parameters)?;
        let Names { variables, labels } = Names::of(&system, parameters)?;
        let (mut tables, mut notes) = (Table::new(), Vec::new());
        let step = match Sampling::of(&system.step, parameters)? {
            Some(sampling) => {
                let (step, note) = sampling.step(level)?;
                notes.push(note);
                sums(&step.map(Coefficient::Exact), &variables)
            }
            None => sums(&system.step, &variables),
        };
        let mut dynamics: Vec<_> = variables.iter().cloned().zip(step).collect();
        let mut seen = sums(&system.outputs, &variables);
        if system.has_feedthrough() {
            // All are delayed alike, since a norm compares the outputs of one moment.
            let unused = |index| {
                let mut name = format!("last_y{index}");
                while variables.contains(&name) {
                    name.push('_');
                }
                name
            };
            let held: Vec<String> = (1..=seen.len()).map(unused).collect();
            dynamics.extend(held.iter().cloned().zip(std::mem::replace(&mut seen, held.clone())));
            tables.insert("delayed".into(), held.into());
            notes.push(DELAY.into());
        }
        tables.insert("dynamics".into(), table(dynamics));
        if !seen.is_empty() {
            tables.insert("output".into(), table(labels.into_iter().zip(seen)));
        }
        Ok(Expansion {
            toml: tables.to_string(),
            note: (!notes.is_empty()).then(|| notes.join(" ")),
        })
    }

    fn example(&self) -> Option<String> {
        Some(include_str!("../../../examples/models/linear.toml").into())
    }
}

fn table(formulas: impl IntoIterator<Item = (String, String)>) -> toml::Value {
    toml::Value::Table(formulas.into_iter().map(|(name, formula)| (name, formula.into())).collect())
}

/// A formula for each row.
fn sums(matrix: &DMatrix<Coefficient>, variables: &[String]) -> Vec<String> {
    matrix.row_iter().map(|row| sum(row.iter(), variables)).collect()
}

fn sum<'a>(coefficients: impl Iterator<Item = &'a Coefficient>, variables: &[String]) -> String {
    let mut text = String::new();
    for (coefficient, variable) in coefficients.zip(variables).filter(|term| !term.0.is_zero()) {
        let (is_negative, factor) = match coefficient {
            Coefficient::Exact(it) if it.abs() == Rational::ONE => {
                (it.is_negative(), String::new())
            }
            Coefficient::Exact(it) => (it.is_negative(), format!("{}*", it.abs())),
            Coefficient::Irrational { formula, .. } => (false, format!("({formula})*")),
        };
        text += match (text.is_empty(), is_negative) {
            (true, false) => "",
            (true, true) => "-",
            (false, false) => " + ",
            (false, true) => " - ",
        };
        text += &factor;
        text += variable;
    }
    if text.is_empty() { "0".into() } else { text }
}
