//! The names of the states, the inputs and the outputs.

use std::collections::HashSet;

use opacert_abi::{Parameters, Result};

use crate::read::System;

pub(crate) struct Names {
    /// The states, and then the inputs.
    pub variables: Vec<String>,
    pub labels: Vec<String>,
}

impl Names {
    pub fn of(system: &System, parameters: &Parameters) -> Result<Self> {
        let (height, width) = system.step.shape();
        let states = names(parameters, "states", "x", height)?;
        let inputs = names(parameters, "inputs", "u", width - height)?;
        for (key, names) in [("states", &states), ("inputs", &inputs)] {
            if let Some(odd) = names.iter().find(|name| !is_name(name)) {
                return Err(format!(
                    "`{key}`: {odd:?} is not a name; use letters, digits and `_`, and any index as in `x[0]`"
                )
                .into());
            }
        }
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
        let labels = match system.outputs.nrows() {
            0 => Vec::new(),
            count => names(parameters, "outputs", "y", count)?,
        };
        Ok(Self { variables: [states, inputs].concat(), labels })
    }
}

fn names(parameters: &Parameters, key: &str, prefix: &str, count: usize) -> Result<Vec<String>> {
    let Some(names) = parameters.get::<Option<Vec<String>>>(key)? else {
        return Ok((1..=count).map(|index| format!("{prefix}{index}")).collect());
    };
    if names.len() != count {
        let given = names.len();
        return Err(
            format!("`{key}` has {given} names, but the matrices have {count} {key}").into()
        );
    }
    let mut seen = HashSet::new();
    match names.iter().find(|name| !seen.insert(*name)) {
        Some(name) => Err(format!("`{key}`: {name:?} is repeated").into()),
        None => Ok(names),
    }
}

/// Anything else would change the meaning of the formulas that it is put into. opacert checks the rest.
fn is_name(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '[' | ']') || !c.is_ascii())
        && text.starts_with(|c: char| c.is_alphabetic() || c == '_')
}
