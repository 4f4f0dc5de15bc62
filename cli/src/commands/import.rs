//! `opacert import`: a certificate from networks that were trained elsewhere.

use std::path::{Path, PathBuf};

use clap::Args;
use opacert_engine::Slips;
use opacert_exchange::{Imported, Role, assemble, read_network_at};
use opacert_files::read_evidence;
use opacert_model::Problem;
use serde_json::{Value, json};

use crate::{
    exit::{Error, Status, bad_input},
    options::{self, ANY_DELTA, Names, names},
    output::Reply,
    session::Session,
};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    file: options::Problem,
    /// The barrier B (ONNX), which is at most 0 on related pairs
    #[arg(long, value_name = "FILE")]
    barrier: PathBuf,
    /// The decoy's start p (ONNX), with one output per state
    #[arg(long, value_name = "FILE")]
    start: PathBuf,
    /// The decoy's input q (ONNX), with one output per input [default: copy the secret run's]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// What B takes [default: the states, then the decoy's]
    #[arg(long, value_name = "A,B", value_parser = names, allow_hyphen_values = true)]
    barrier_args: Option<Names>,
    /// What p takes [default: the states]
    #[arg(long, value_name = "A,B", value_parser = names, allow_hyphen_values = true)]
    start_args: Option<Names>,
    /// What q takes [default: the states, the decoy's states, then the inputs]
    #[arg(long, value_name = "A,B", value_parser = names, allow_hyphen_values = true, requires = "input")]
    input_args: Option<Names>,
    /// Write the certificate to this file, and not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(session: &Session, arguments: &Arguments) -> Result<Reply, Error> {
    // A certificate's form does not depend on δ.
    let question = session.load_for("", Slips::Refuse, &arguments.file, Some(&ANY_DELTA))?;
    let text = certificate(session, question.problem(), arguments)?;
    let Some(out) = &arguments.out else {
        return Ok(Reply { status: Status::Yes, text, json: Value::Null });
    };
    session.output().write(vec![(out.clone(), text.as_bytes())])?;
    let (problem, out) = (arguments.file.path.display(), out.display());
    let text =
        format!("Wrote {out}. It has not been judged yet:\n\n  opacert check {problem} {out}");
    Ok(Reply { status: Status::Yes, text, json: json!({ "certificate": out.to_string() }) })
}

/// The text of a certificate that fits the problem.
fn certificate(
    session: &Session,
    problem: &Problem,
    arguments: &Arguments,
) -> Result<String, Error> {
    let import = |path: &Path, role: Role, given: &Option<Names>| {
        session.output().protect(path);
        session.output().protect(&path.with_added_extension("data"));
        let network = read_network_at(path)
            .map_err(|why| bad_input(format!("cannot read {}: {why}", path.display())))?;
        let arguments = given.clone().unwrap_or_else(|| role.usual_arguments(problem));
        Ok::<_, Error>(Imported { network, arguments })
    };
    let barrier = import(&arguments.barrier, Role::Barrier, &arguments.barrier_args)?;
    let start = import(&arguments.start, Role::DecoyStart, &arguments.start_args)?;
    let input =
        arguments.input.as_ref().map(|path| import(path, Role::DecoyInput, &arguments.input_args));
    let mut file = assemble(problem, barrier, start, input.transpose()?).map_err(|why| {
        bad_input(format!(
            "{why}\nTo say what a network takes, use --barrier-args, --start-args or --input-args."
        ))
    })?;

    let paths = [Some(&arguments.barrier), Some(&arguments.start), arguments.input.as_ref()];
    let sources = paths.into_iter().flatten().filter_map(|path| path.file_name());
    file.provenance.insert("version".into(), env!("CARGO_PKG_VERSION").into());
    file.provenance.insert("imported".into(), sources.map(|name| name.to_string_lossy()).collect());
    let text = file.to_json();
    read_evidence(&text, problem)
        .map_err(|why| bad_input(format!("the certificate does not fit the problem: {why}")))?;
    Ok(text)
}
