//! Witness files.

use opacert_model::{FixedRun, Notion, Problem, Rational, Variable, Witness};

use super::format::{WITNESS, names};
use crate::error::Result;
use crate::limits::{WITNESS_STEPS, at_most};
use crate::tree::{Item, Table, Value, json};

pub(super) fn read(root: Table, problem: &Problem) -> Result<Witness> {
    root.only(&["format", "start", "inputs", "secret_step", "provenance"])?;
    let FixedRun { start, inputs } = run(root, problem, WITNESS_STEPS)?;
    let secret_step = root.get("secret_step").map(|item| match item.steps(WITNESS_STEPS)? {
        _ if !names_its_moment(problem) => Err(item.place.error(
            "`secret_step` is only for problems with `notion = \"infinite-step\"` or `\"k-step\"`",
        )),
        step if step > inputs.len() => Err(item.place.error(format!(
            "`secret_step` is past the run's last step, which is {}",
            inputs.len()
        ))),
        step => Ok(step),
    });
    Ok(Witness { start, inputs, secret_step: secret_step.transpose()? })
}

/// From the keys `start` and `inputs`.
pub(super) fn run(table: Table, problem: &Problem, most_steps: usize) -> Result<FixedRun> {
    let start = point(table.require("start")?, "state", &problem.states)?;
    let list = table.require("inputs")?;
    let steps = list.list("a list with the inputs of each step")?;
    at_most(most_steps, steps.len(), "steps", &list.place)?;
    let inputs = steps.iter().map(|step| point(step, "input", &problem.inputs));
    Ok(FixedRun { start, inputs: inputs.collect::<Result<_>>()? })
}

pub(super) fn written_run(
    problem: &Problem,
    start: &[Rational],
    inputs: &[Vec<Rational>],
) -> [(&'static str, Value); 2] {
    let inputs = inputs.iter().map(|input| written_point(&problem.inputs, input));
    [("start", written_point(&problem.states, start)), ("inputs", Value::list_of(inputs))]
}

fn names_its_moment(problem: &Problem) -> bool {
    matches!(problem.notion, Notion::KStep(_) | Notion::InfiniteStep)
}

pub(super) fn point(item: &Item, what: &str, variables: &[Variable]) -> Result<Vec<Rational>> {
    item.table()?.one_each(what, &names(variables))?.into_iter().map(Item::number).collect()
}

pub(super) fn written_point(variables: &[Variable], values: &[Rational]) -> Value {
    Value::table_of(names(variables).into_iter().zip(values.iter().map(Value::from)))
}

/// The text of a witness file. [`crate::with_provenance`] adds to it.
pub fn write_witness(problem: &Problem, witness: &Witness) -> String {
    let mut entries = vec![("format", Value::Text(WITNESS.into()))];
    entries.extend(written_run(problem, &witness.start, &witness.inputs));
    let secret_step = witness.secret_step.filter(|_| names_its_moment(problem));
    entries.extend(secret_step.map(|step| ("secret_step", Value::Number(step.to_string()))));
    json::write(&Value::table_of(entries))
}
