//! The keys at the top of a problem file.

use opacert_model::{Norm, Notion, Rational};

use super::file::LOOK_BACK;
use super::variables::rational;
use crate::error::{Error, Result};
use crate::formula::Scope;
use crate::limits::STEPS;
use crate::tree::{Item, Table, Value};

/// δ and the norm. A table with a δ for each output is δ = 1 in those units.
pub(super) fn precision(
    scope: &mut Scope,
    root: Table,
    outputs: &[&str],
) -> Result<(Rational, Norm)> {
    let delta = root.get("delta").ok_or_else(|| {
        Error::new("`delta` is missing")
            .with_help("give the observer's precision before the first table, as in `delta = 0.5`")
    })?;
    let norms = [("euclidean", Norm::Euclidean), ("max", Norm::Max)];
    let norm = root.get("norm").map(|item| Ok((item, item.choice("norm", &norms)?))).transpose()?;
    let mut read = |item: &Item| match rational(scope, item, "δ")? {
        value if value.is_negative() => Err(item.place.error("δ cannot be negative")),
        value => Ok(value),
    };
    match (&delta.value, norm) {
        (Value::Table(_), Some((item, Norm::Euclidean))) => Err(item
            .place
            .error("with a δ for each output, the outputs are compared one by one")
            .with_help("leave `norm` out")),
        (Value::Table(_), _) => {
            let each = delta.table()?.one_each("output", outputs)?.into_iter().map(read);
            Ok((Rational::ONE, Norm::PerOutput(each.collect::<Result<_>>()?)))
        }
        (Value::List(_), _) => {
            Err(delta.expected("a number, or a table such as `{ range = 0.5, speed = 0.1 }`"))
        }
        (_, norm) => Ok((read(delta)?, norm.map_or(Norm::Euclidean, |(_, norm)| norm))),
    }
}

pub(super) fn notion(root: Table) -> Result<Notion> {
    let notions = [
        ("initial-state", Notion::InitialState),
        ("current-state", Notion::CurrentState),
        ("k-step", Notion::KStep(0)),
        ("infinite-step", Notion::InfiniteStep),
    ];
    let named =
        root.get("notion").map(|it| Ok((it, it.choice("notion", &notions)?))).transpose()?;
    match (named, root.get(LOOK_BACK)) {
        (Some((_, Notion::KStep(_))), Some(item)) => item.steps(STEPS).map(Notion::KStep),
        (Some((item, Notion::KStep(_))), None) => Err(item
            .place
            .error("`look_back` is missing")
            .with_help("say before the first table how many steps the observer looks back, as in `look_back = 3`")),
        (_, Some(item)) => Err(item.place.error("`look_back` is only for `notion = \"k-step\"`")),
        (named, None) => Ok(named.map(|(_, notion)| notion).unwrap_or_default()),
    }
}

pub(super) fn observed(root: Table, inputs: &[&str]) -> Result<Vec<bool>> {
    let choices: Vec<(&str, usize)> = inputs.iter().copied().zip(0..).collect();
    let mut observed = vec![false; inputs.len()];
    let listed =
        root.get("observed_inputs").map(|item| item.list("a list of inputs, such as [\"u\"]"));
    for item in listed.transpose()?.unwrap_or_default() {
        let index = item.choice("input", &choices)?;
        if std::mem::replace(&mut observed[index], true) {
            return Err(item
                .place
                .error(format!("repeated name: `{}` is already listed", inputs[index])));
        }
    }
    Ok(observed)
}
