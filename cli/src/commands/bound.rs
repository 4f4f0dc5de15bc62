//! `opacert bound`: brackets the δ at which the verdict turns.

use clap::Args;
use opacert_engine::{
    Bracket, Slips,
    record::{Detail, Record, why_stopped},
};
use opacert_model::Rational;

use crate::{
    console,
    exit::Error,
    options::{self, ANY_DELTA, Subject},
    session::Session,
};

#[derive(Args)]
#[command(mut_arg("delta", |delta| delta.help(
    "A first guess; or one δ per output, as `range=0.5,speed=0.1`, to be scaled together"
)))]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// Stop once the bracket is no wider than this [default: 1% of its upper end]
    #[arg(long, value_name = "WIDTH", value_parser = options::width, allow_hyphen_values = true)]
    precision: Option<Rational>,
}

pub fn run(session: &Session, arguments: &Arguments) -> Result<Record, Error> {
    let subject = &arguments.subject;
    let delta = session.delta(subject).or(Some(&ANY_DELTA));
    let question = session.load_for("bound", Slips::Refuse, &subject.file, delta)?;
    session.begin(true)?;
    let mut watcher = |bracket: &Bracket| {
        hold(session, bracket);
        let so_far = session.recorder().bracket(bracket, Detail::Brief, "").outcome;
        if let Some(ends) = so_far.bracket() {
            console::log(&format!("[{:5.1} s] {}", so_far.seconds.0, ends.in_words()));
        }
        bracket.ends().for_each(|end| end.question.survey_lifespan());
    };
    let precision = arguments.precision.clone().or(session.config.precision.clone());
    let bracket = session.engine.bound(&question, precision, &mut watcher, session.stop)?;
    hold(session, &bracket);
    Ok(session.recorder().bracket(&bracket, Detail::Full, why_stopped(session.stop)))
}

fn hold(session: &Session, bracket: &Bracket) {
    let bracket = bracket.clone();
    session.hold(move |recorder, reason| recorder.bracket(&bracket, Detail::Brief, reason));
}
