//! Runs as CSV: one row per step.

use std::io::{self, Write};

use opacert_model::Problem;
use opacert_outcome::words::rounded;
use opacert_plant::Trace;

use super::episode::Episode;

/// Writes runs as they come, and keeps none.
pub struct CsvWriter<'a, W: Write> {
    problem: &'a Problem,
    writer: csv::Writer<W>,
    runs: usize,
}

impl<'a, W: Write> CsvWriter<'a, W> {
    pub fn new(problem: &'a Problem, target: W) -> Self {
        Self { problem, writer: csv::Writer::from_writer(target), runs: 0 }
    }

    /// The first run decides the columns. All that it writes has reached the target when it returns.
    pub fn write(&mut self, episode: &Episode) -> io::Result<()> {
        self.runs += 1;
        let header = (self.runs == 1).then(|| header(self.problem, episode));
        let rows = (0..episode.secret.states.len())
            .map(|step| row(self.problem, self.runs, episode, step));
        for row in header.into_iter().chain(rows) {
            self.writer.write_record(row).map_err(|why| match why.into_kind() {
                csv::ErrorKind::Io(why) => why,
                other => unreachable!("each row has the header's columns: {other:?}"),
            })?;
        }
        self.writer.flush()
    }
}

/// Columns of our own have a space in their name, so none can be taken for a state or an input.
fn header(problem: &Problem, episode: &Episode) -> Vec<String> {
    let mut header = vec!["run number".to_owned(), "step".into()];
    header.extend(["", "_hat"].into_iter().flat_map(|suffix| columns(problem, suffix)));
    header.extend(["is secret".into(), "observed distance".into()]);
    if episode.barrier.is_some() {
        header.push("barrier value".into());
    }
    if episode.selected_for.is_some() {
        header.push("is masked".into());
    }
    header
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
