//! `opacert verify`: searches for evidence either way.

use std::path::PathBuf;

use clap::Args;
use opacert_engine::{
    SearchOptions, Slips, Verification,
    record::{Detail, Record, asked},
};
use opacert_outcome::{self as outcome, Answer};

use crate::{exit::Error, options::Subject, session::Session};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// Judge this certificate first, and have the learners go on from it
    #[arg(long, value_name = "CERTIFICATE")]
    start_from: Option<PathBuf>,
}

pub fn run(session: &Session, arguments: &Arguments) -> Result<Record, Error> {
    let start_from = arguments.start_from.as_ref().map(|path| session.read(path)).transpose()?;
    let subject = &arguments.subject;
    let question =
        session.load_for("verify", Slips::Refuse, &subject.file, session.delta(subject))?;
    let (mut posed, stop) = (Box::<outcome::Verification>::default(), session.stop);
    posed.statement.question = Some(asked(&question));
    session.if_stopped(move |recorder, reason| {
        recorder.stopped(Answer::Verify(posed.clone()), reason)
    });
    start_from.iter().try_for_each(|source| question.read_evidence(source).map(drop))?;
    session.begin(false)?;
    let search = SearchOptions { start_from: start_from.as_ref(), ..SearchOptions::default() };
    let watcher = |found: &Verification| {
        let held = found.clone();
        session.hold(move |recorder, _| recorder.verification(&held, Detail::Brief, stop));
        found.question.survey_lifespan();
    };
    let found = session.engine.verify(&question, &search, watcher, stop)?;
    Ok(session.recorder().verification(&found, Detail::Full, stop))
}
