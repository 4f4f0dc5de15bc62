//! `opacert verify`: searches for evidence either way.

use std::path::PathBuf;

use clap::Args;
use opacert_engine::{
    Engine, SearchOptions, Verification,
    record::{Detail, Record},
};

use crate::{
    exit::{Error, Status},
    options::{Common, Solving, Subject},
    session::Session,
};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// Judge this certificate first, and have the learners go on from it
    #[arg(long, value_name = "CERTIFICATE")]
    start_from: Option<PathBuf>,
    #[command(flatten)]
    solving: Solving,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let session = Session::open(&arguments.common, &arguments.solving)?;
    session.if_stopped(|recorder, reason| recorder.stopped_verification(None, reason));
    session.conclude(verify(&session, arguments))
}

fn verify(session: &Session, arguments: &Arguments) -> Result<Record, Error> {
    let start_from = arguments.start_from.as_ref().map(|path| session.read(path)).transpose()?;
    let subject = &arguments.subject;
    let question =
        session.load_for("verify", Engine::load, &subject.problem, session.delta(subject))?;
    let (posed, stop) = (question.clone(), session.stop);
    session.if_stopped(move |recorder, reason| recorder.stopped_verification(Some(&posed), reason));
    start_from.iter().try_for_each(|source| question.read_evidence(source).map(drop))?;
    session.vet_settings()?;
    session.claim_folder(false)?;
    let search = SearchOptions { start_from: start_from.as_ref(), ..SearchOptions::default() };
    let watcher = |found: &Verification| {
        let held = found.clone();
        session.hold(move |recorder, _| recorder.verification(&held, Detail::Brief, stop));
        session.recorder.survey_lifespan(&found.question);
    };
    let found = session.engine.verify_watched(&question, &search, watcher, stop)?;
    Ok(session.recorder.verification(&found, Detail::Full, stop))
}
