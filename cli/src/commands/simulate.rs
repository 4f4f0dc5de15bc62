//! `opacert simulate`: secret runs and their decoys, as CSV.

use std::path::PathBuf;

use clap::Args;
use opacert_leak::Trace;
use opacert_outcome::words::counted;
use opacert_report::{Episode, Plan, to_csv};
use serde_json::{Value, json};

use super::runs::Runs;
use crate::{
    console,
    exit::{Error, Status, bad_input},
    options::Subject,
    output::Reply,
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

pub fn run(session: &Session, arguments: &Arguments) -> Result<Reply, Error> {
    let question = session.load(&arguments.subject)?;
    let read = |path: &PathBuf| question.read_evidence(&session.read(path)?);
    let (problem, evidence) =
        (question.problem(), arguments.evidence.as_ref().map(read).transpose()?);
    let one_run = Plan { runs: 1, ..Plan::for_figures() };
    let plan = arguments.runs.plan(session, problem, evidence.as_ref(), one_run)?;
    let episodes =
        opacert_report::simulate(problem, evidence.as_ref(), &plan).map_err(bad_input)?;
    for (number, episode) in (1..).zip(&episodes) {
        episode.ended.iter().for_each(|why| console::log(&format!("run {number} {why}")));
    }
    let mut text = to_csv(problem, &episodes);
    if let Some(path) = &arguments.out {
        session.output().write(&[(path.clone(), text.as_bytes())])?;
        text = format!("Wrote {} to {}", counted(episodes.len(), "run"), path.display());
    }
    let json = json!({
        "states": problem.states.iter().map(|it| it.name.as_str()).collect::<Value>(),
        "inputs": problem.inputs.iter().map(|it| it.name.as_str()).collect::<Value>(),
        "outputs": problem.outputs.iter().map(|it| it.name.as_str()).collect::<Value>(),
        "runs": episodes.iter().map(as_json).collect::<Value>(),
    });
    Ok(Reply { status: Status::Yes, text, json })
}

fn as_json(episode: &Episode) -> Value {
    let trace =
        |run: &Trace| json!({ "states": run.states, "inputs": run.inputs, "outputs": run.outputs });
    json!({
        "secret": trace(&episode.secret),
        "decoy": episode.decoy.as_ref().map(trace),
        "distances": episode.distances,
        "barrier": episode.barrier,
    })
}
