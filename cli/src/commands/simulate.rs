//! `opacert simulate`: secret runs and their decoys, as CSV. Each run is written once it is made.

use std::{
    io::{self, BufWriter, ErrorKind, Seek, Write},
    ops::ControlFlow,
    path::PathBuf,
};

use clap::Args;
use opacert_leak::Trace;
use opacert_model::{Problem, Variable};
use opacert_outcome::words::counted;
use opacert_report::{CsvWriter, Episode, Plan};
use serde_json::{Value, json};

use super::runs::Runs;
use crate::{
    console,
    exit::{Error, Status, bad_input},
    options::Subject,
    session::Session,
};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// A certificate, whose decoy is run, or a witness. Without a certificate, the decoy is the
    /// nearest that a search finds
    evidence: Option<PathBuf>,
    /// Write the CSV to this file, not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    runs: Runs,
}

pub fn run(session: &Session, arguments: &Arguments) -> Result<Status, Error> {
    let question = session.load(&arguments.subject)?;
    let read = |path: &PathBuf| question.read_evidence(&session.read(path)?);
    let (problem, evidence) =
        (question.problem(), arguments.evidence.as_ref().map(read).transpose()?);
    let one_run = Plan { runs: 1, ..Plan::for_figures() };
    let plan = arguments.runs.plan(session, problem, evidence.as_ref(), one_run)?;
    let as_json = session.output().as_json;
    // A file takes its place only once it is complete.
    let mut spool =
        arguments.out.as_ref().map(|_| tempfile::tempfile()).transpose().map_err(unwritten)?;
    let mut csv = match &spool {
        Some(file) => Some(Box::new(file) as Box<dyn Write>),
        None => (!as_json).then(|| Box::new(io::stdout()) as _),
    }
    .map(|target| CsvWriter::new(problem, target));
    let mut json = as_json.then(|| BufWriter::new(io::stdout()));
    let (mut count, mut written) = (0, Ok(()));
    let write = |episode: Episode| {
        count += 1;
        episode.ended.iter().for_each(|why| console::log(&format!("run {count} {why}")));
        console::STATUS_LINE.finish_and_clear();
        written = csv.iter_mut().try_for_each(|csv| csv.write(&episode));
        if let (Some(json), Ok(())) = (&mut json, &written) {
            let before = if count == 1 { opening(problem) } else { ",".into() };
            written = write!(json, "{before}\n    {}", run_as_json(&episode));
        }
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    opacert_report::simulate(problem, evidence.as_ref(), &plan, write).map_err(bad_input)?;
    drop(csv);
    match written {
        // A reader that has stopped reading, as `head` does, is no error.
        Err(why) if why.kind() == ErrorKind::BrokenPipe && spool.is_none() => {
            return Ok(Status::Yes);
        }
        written => written.map_err(unwritten)?,
    }

    let mut output = session.output();
    if let Some((path, file)) = arguments.out.as_ref().zip(spool.as_mut()) {
        file.rewind().map_err(unwritten)?;
        output.write(vec![(path.clone(), file)])?;
        if !as_json {
            console::print(&format!("Wrote {} to {}", counted(count, "run"), path.display()))?;
        }
    }
    let shared = output.conclude();
    if let Some(mut json) = json {
        json.flush().map_err(unwritten)?;
        let keys = shared.iter().map(|(key, value)| format!(",\n  \"{key}\": {value}"));
        console::print(&format!("\n  ]{}\n}}", keys.collect::<String>()))?;
    }
    Ok(Status::Yes)
}

fn unwritten(why: io::Error) -> Error {
    bad_input(format!("cannot write the runs: {why}"))
}

/// The JSON object up to its first run.
fn opening(problem: &Problem) -> String {
    let names =
        |variables: &[Variable]| variables.iter().map(|it| it.name.as_str()).collect::<Value>();
    let (states, inputs) = (names(&problem.states), names(&problem.inputs));
    let outputs: Value = problem.outputs.iter().map(|it| it.name.as_str()).collect();
    format!(
        "{{\n  \"states\": {states},\n  \"inputs\": {inputs},\n  \"outputs\": {outputs},\n  \"runs\": ["
    )
}

fn run_as_json(episode: &Episode) -> Value {
    let trace =
        |run: &Trace| json!({ "states": run.states, "inputs": run.inputs, "outputs": run.outputs });
    json!({
        "secret": trace(&episode.secret),
        "decoy": episode.decoy.as_ref().map(trace),
        "distances": episode.distances,
        "barrier": episode.barrier,
    })
}
