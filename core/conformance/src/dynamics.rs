//! The suite for dynamics plugins. The host itself checks that an answer holds only a model's tables.

use opacert_abi::{Parameters, Type, Value};
use opacert_files::{
    Expansion, ModelError, Quantity, Resolver, Shape, model_parameters, read_problem,
};
use opacert_host::{DynamicsHandle, Error, Stop, parameters};
use opacert_model::{Network, Problem, Requirement};
use toml::de::{DeTable, DeValue};

use crate::suite::{Checked, EFFORT, Miss, Suite, require};

pub(crate) struct Subject {
    plugin: DynamicsHandle,
    /// The user's settings, or if there are none, those of the plugin's example.
    given: Parameters,
    /// The example's text, if `given` is from it.
    example: Option<String>,
}

pub(crate) const SUITE: &Suite<Subject> = &[
    ("writes a system that can be read", |it, stop| it.problem(stop).map(drop)),
    ("writes a system that is defined on its sets", is_defined),
    ("gives the same text again", repeats),
    ("refines an approximate model", refines),
    ("survives odd parameters", survives),
];

impl Subject {
    pub fn new(mut plugin: DynamicsHandle, given: &Parameters, stop: Stop) -> Result<Self, Error> {
        parameters::check(plugin.info(), given)?;
        let example = if given.0.is_empty() { plugin.example(stop)? } else { None };
        let file = example.as_ref().map(|text| parameters::from_toml(plugin.name(), text));
        let model = file.transpose()?.and_then(|file| file.get("model").ok());
        let mut given: Parameters = model.unwrap_or_else(|| given.clone());
        given.0.retain(|(name, _)| name != "plugin");
        let quantities = plugin.quantities(stop)?.into_iter().map(|it| Quantity {
            name: it.name,
            shape: if it.is_file {
                Shape::File
            } else {
                it.sides.map_or(Shape::Number, Shape::Matrix)
            },
        });
        let quantities: Vec<Quantity> = quantities.collect();
        if !quantities.is_empty() {
            let text = example.clone().unwrap_or_else(|| format!("model = {}", Value::from(given)));
            let refused =
                |why| Error::Refused { plugin: plugin.name().into(), reason: format!("{why}") };
            let computed = model_parameters(&text, &quantities).map_err(refused)?;
            given = parameters::from_toml(plugin.name(), &computed)?;
        }
        Ok(Self { plugin, given, example })
    }

    fn expand(&mut self, stop: Stop) -> Checked<opacert_abi::Expansion> {
        self.plugin.expand(&self.given, 0, stop).map_err(|error| match error {
            Error::BadParameter { reason, .. } if self.example.is_none() => {
                Miss::NotApplicable(format!("it has no example, and {reason}"))
            }
            error => error.into(),
        })
    }

    fn problem(&mut self, stop: Stop) -> Checked<Problem> {
        let toml = self.expand(stop)?.toml;
        self.problem_of(toml)
    }

    fn problem_of(&self, toml: String) -> Checked<Problem> {
        let incomplete = "it writes only part of a system, and no example gives the rest";
        let text = self.example.clone().or_else(|| problem_around(&toml, self.plugin.name()));
        let file =
            read_problem(&text.ok_or(Miss::NotApplicable(incomplete.into()))?, &mut Written(toml));
        file.map(|file| file.problem).map_err(|why| Miss::Wrong(why.to_string()))
    }
}

/// A problem file for a plugin that writes a whole system.
fn problem_around(toml: &str, plugin: &str) -> Option<String> {
    let tables = DeTable::parse(toml).ok()?.into_inner();
    let first_key = |table: &str| match tables.get(table)?.get_ref() {
        DeValue::Table(entries) => entries.keys().next().map(|key| key.get_ref().to_string()),
        _ => None,
    };
    let state = first_key("dynamics").and(first_key("output")).and(first_key("state"))?;
    Some(format!("delta = 1\nmodel.plugin = '{plugin}'\nsets.secret = '{state} > 0'"))
}

/// Hands the reader what the plugin has already written.
struct Written(String);

impl Resolver for Written {
    fn expand(&mut self, _: &str, _: &str) -> Result<Expansion, ModelError> {
        Ok(Expansion { toml: self.0.clone(), note: None })
    }

    fn network(&mut self, _: &str) -> Result<Network, String> {
        Err("an example must need no other file".into())
    }
}

fn is_defined(subject: &mut Subject, stop: Stop) -> Checked {
    for (requirement, query) in subject.problem(stop)?.requirements() {
        if let Requirement::Defined(_) = requirement
            && let Some(found) = opacert_prover::attack(&query, 0, EFFORT)
        {
            let point: Vec<_> =
                found.point.iter().map(|x| format!("{} = {}", x.name, x.value)).collect();
            return Err(Miss::Wrong(format!("a formula is undefined at {}", point.join(", "))));
        }
    }
    Ok(())
}

fn repeats(subject: &mut Subject, stop: Stop) -> Checked {
    let first = subject.expand(stop)?;
    let again = [subject.expand(stop)?, subject.plugin.clone().expand(&subject.given, 0, stop)?];
    require(again.iter().all(|other| *other == first), || "two calls differ".into())
}

fn refines(subject: &mut Subject, stop: Stop) -> Checked {
    let (first, model) = (subject.expand(stop)?, subject.problem(stop)?);
    if subject.plugin.approximation(&subject.given, stop)?.is_none() {
        return Ok(());
    }
    let finer = subject.plugin.expand(&subject.given, 1, stop)?;
    require(finer.toml != first.toml, || "the next level is the same model".into())?;
    let finer = subject.problem_of(finer.toml)?;
    let variables = |it: &Problem| (it.states.clone(), it.inputs.clone(), it.outputs.len());
    require(variables(&model) == variables(&finer), || {
        "the next level has other states, inputs or outputs".into()
    })
}

/// A refusal is a fine answer; a crash is not.
fn survives(subject: &mut Subject, stop: Stop) -> Checked {
    subject.expand(stop)?;
    for parameter in subject.plugin.info().parameters.clone() {
        for value in odd_values(&parameter.of_type) {
            let given = subject.given.clone().with(&parameter.name, value.clone());
            match subject.plugin.expand(&given, 0, stop) {
                Err(fault @ Error::Faulty { .. }) => {
                    return Err(Miss::Wrong(format!("with {} = {value}, {fault}", parameter.name)));
                }
                Err(error) if !error.is_bad_input() => return Err(error.into()),
                _ => {}
            }
        }
    }
    Ok(())
}

fn odd_values(of_type: &Type) -> Vec<Value> {
    let numbers = |texts: &[&str]| texts.iter().map(|&text| Value::Number(text.into())).collect();
    match of_type {
        Type::Boolean => vec![true.into(), false.into()],
        Type::Integer => numbers(&["0", "1", "-1", "1001"]),
        Type::Number => numbers(&["0", "-1", "1e-400", "1e400"]),
        Type::Text => vec!["".into(), "θ \" ' \\ \n".into()],
        Type::Choice(words) => words.iter().map(|word| word.as_str().into()).collect(),
        Type::List => vec![Value::List(Vec::new()), [true].into(), [[1], [2]].into()],
        Type::Table => {
            vec![Parameters::default().into(), Parameters::default().with("", [0]).into()]
        }
        Type::Any => [Type::Boolean, Type::Number, Type::Text, Type::List, Type::Table]
            .iter()
            .flat_map(odd_values)
            .collect(),
    }
}
