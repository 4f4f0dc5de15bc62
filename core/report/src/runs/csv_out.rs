//! Runs as CSV: one row per step.

use opacert_leak::Trace;
use opacert_model::Problem;

use super::{Episode, names};
use crate::markup::number;

/// Columns of our own have a space in their name, so none can be taken for a state or an input.
pub fn to_csv(problem: &Problem, episodes: &[Episode]) -> String {
    let mut header = vec!["run number".to_owned(), "step".into()];
    header.extend(["", "_hat"].into_iter().flat_map(|suffix| columns(problem, suffix)));
    header.extend(["is secret".into(), "observed distance".into()]);
    if episodes.iter().any(|episode| episode.barrier.is_some()) {
        header.push("barrier value".into());
    }
    let rows = episodes.iter().enumerate().flat_map(|(index, episode)| {
        (0..episode.secret.states.len()).map(move |step| row(problem, index + 1, episode, step))
    });
    std::iter::once(header).chain(rows).map(|row| row.join(",") + "\n").collect()
}

/// An output's label may be any text. It loses what could end or quote a cell, and never starts
/// one, so no spreadsheet takes it for a formula.
fn columns(problem: &Problem, suffix: &str) -> Vec<String> {
    let outputs = problem.outputs.iter().map(|output| {
        let label = output.name.replace(|c: char| c.is_control() || ";,\"".contains(c), " ");
        format!("output {label}{suffix}")
    });
    [names(&problem.states, suffix), names(&problem.inputs, suffix), outputs.collect()].concat()
}

fn row(problem: &Problem, run: usize, episode: &Episode, step: usize) -> Vec<String> {
    let mut values = vec![Some(run as f64), Some(step as f64)];
    values.extend(moment(problem, Some(&episode.secret), step));
    values.extend(moment(problem, episode.decoy.as_ref(), step));
    values.extend([Some(episode.is_secret[step].into()), episode.distances.get(step).copied()]);
    values.extend(episode.barrier.iter().map(|barrier| barrier.get(step).copied()));
    values.into_iter().map(|value| value.map_or_else(String::new, |it| number(it, 17))).collect()
}

/// The values under one run's [`columns`].
fn moment(problem: &Problem, run: Option<&Trace>, step: usize) -> Vec<Option<f64>> {
    let cells = |rows: Option<&Vec<Vec<f64>>>, count: usize| -> Vec<_> {
        (0..count).map(|index| Some(rows?.get(step)?[index])).collect()
    };
    [
        cells(run.map(|run| &run.states), problem.states.len()),
        cells(run.map(|run| &run.inputs), problem.inputs.len()),
        cells(run.map(|run| &run.outputs), problem.outputs.len()),
    ]
    .concat()
}
