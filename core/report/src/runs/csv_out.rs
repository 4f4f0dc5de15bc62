//! Runs as CSV: one row per step.

use opacert_model::Problem;
use opacert_outcome::words::rounded;
use opacert_plant::Trace;

use super::episode::Episode;

/// Columns of our own have a space in their name, so none can be taken for a state or an input.
pub fn to_csv(problem: &Problem, episodes: &[Episode]) -> String {
    let mut header = vec!["run number".to_owned(), "step".into()];
    header.extend(["", "_hat"].into_iter().flat_map(|suffix| columns(problem, suffix)));
    header.extend(["is secret".into(), "observed distance".into()]);
    if episodes.iter().any(|episode| episode.barrier.is_some()) {
        header.push("barrier value".into());
    }
    if episodes.iter().any(|episode| episode.selected_for.is_some()) {
        header.push("is masked".into());
    }
    let rows = episodes.iter().enumerate().flat_map(|(index, episode)| {
        (0..episode.secret.states.len()).map(move |step| row(problem, index + 1, episode, step))
    });
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in std::iter::once(header).chain(rows) {
        writer.write_record(row).expect("each row has the header's columns");
    }
    let bytes = writer.into_inner().expect("memory takes all that is written");
    String::from_utf8(bytes).expect("each cell is text")
}

/// An output's label may be any text. It loses what could end or quote a cell, whichever sign a
/// spreadsheet splits at, and never starts one, so it is never taken for a formula.
fn columns(problem: &Problem, suffix: &str) -> Vec<String> {
    let outputs = problem.outputs.iter().map(|output| {
        let label = output.name.replace(|c: char| c.is_control() || ";,\"".contains(c), " ");
        format!("output {label}{suffix}")
    });
    let variables = problem.states.iter().chain(&problem.inputs);
    variables.map(|variable| format!("{}{suffix}", variable.name)).chain(outputs).collect()
}

fn row(problem: &Problem, run: usize, episode: &Episode, step: usize) -> Vec<String> {
    let mut values = vec![Some(run as f64), Some(step as f64)];
    values.extend(moment(problem, Some(&episode.secret), step));
    values.extend(moment(problem, episode.decoy.as_ref(), step));
    values.extend([Some(episode.is_secret[step].into()), episode.distances.get(step).copied()]);
    values.extend(episode.barrier.iter().map(|barrier| barrier.get(step).copied()));
    values.extend(episode.selected_for.map(|moment| Some((moment == Some(step)).into())));
    values.into_iter().map(|value| value.map_or_else(String::new, |it| rounded(it, 17))).collect()
}

/// The values under one run's [`columns`].
fn moment(problem: &Problem, run: Option<&Trace>, step: usize) -> Vec<Option<f64>> {
    let rows =
        run.map_or([None; 3], |it| [&it.states, &it.inputs, &it.outputs].map(|it| it.get(step)));
    let parts =
        rows.into_iter().zip([problem.states.len(), problem.inputs.len(), problem.outputs.len()]);
    parts.flat_map(|(row, count)| (0..count).map(move |at| Some(row?[at]))).collect()
}
