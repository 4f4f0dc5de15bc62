//! `opacert repair`: the least change of some constants that hides the secret, or their ranking.

use clap::Args;
use opacert_engine::{
    Range, Repair, Variants,
    record::{Detail, Record, by_name},
};
use opacert_outcome::Answer;

use crate::{
    console,
    exit::Error,
    options::{self, ANY_DELTA, Subject, settable},
    session::Session,
};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// A constant that may change, and within what; may be repeated [default: only rank the constants]
    #[arg(long, value_name = "NAME=LOW:HIGH", value_parser = range)]
    vary: Vec<Range>,
}

fn range(text: &str) -> Result<Range, String> {
    let (name, [low, high]) = options::range(text)?;
    Ok(Range { name: settable(name)?, low, high })
}

impl Arguments {
    /// The answer if it is stopped before it has found anything.
    pub fn blank(&self) -> Answer {
        match self.vary.is_empty() {
            true => Answer::Rank(Box::default()),
            false => Answer::Verify(Box::default()),
        }
    }
}

pub fn run(session: &Session, Arguments { subject, vary }: &Arguments) -> Result<Record, Error> {
    // A ranking is about the threshold alone.
    let delta = session.delta(subject).or(vary.is_empty().then_some(&ANY_DELTA)).cloned();
    let variants = Variants { source: session.read_problem(&subject.file)?, delta };
    // It names no question, so that its result never stands in for a later run's: the networks and
    // plugins that it reads may change while the file does not.
    session.begin(false)?;
    let (engine, stop) = (&session.engine, session.stop);
    if vary.is_empty() {
        return Ok(session.recorder().ranking(engine.rank(&variants, stop)?, stop));
    }
    let hold = |repair: &Repair| {
        repair.found.question.paths().iter().for_each(|path| session.output().protect(path));
        let held = repair.clone();
        session.hold(move |recorder, _| recorder.repair(&held, Detail::Brief, stop));
    };
    let mut watcher = |repair: &Repair| {
        hold(repair);
        console::log(&format!("opaque with {}", by_name(&repair.values).in_words()));
        repair.found.question.survey_lifespan();
    };
    let repair = engine.repair(&variants, vary, &mut watcher, stop)?;
    hold(&repair);
    Ok(session.recorder().repair(&repair, Detail::Full, stop))
}
