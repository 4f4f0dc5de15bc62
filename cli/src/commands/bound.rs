//! `opacert bound`: brackets the δ at which the verdict turns.

use clap::Args;
use opacert_engine::{Bracket, Delta, Engine, Verification};
use opacert_model::{Norm, Rational};
use serde_json::{Value, json};

use super::verify;
use crate::{
    account::Depth,
    console,
    exit::{Failure, Status},
    folder, json,
    options::{self, Common, Solving, Subject},
    outlet::{Answer, why_stopped},
    session::Session,
    text,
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
    #[command(flatten)]
    solving: Solving,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments) -> Result<Status, Failure> {
    let session = Session::open(&arguments.common, &arguments.solving)?;
    session.if_stopped(|_, reason| stopped(nothing(), reason));
    session.finish(bound(&session, arguments))
}

fn bound(session: &Session, arguments: &Arguments) -> Result<Answer, Failure> {
    let (subject, config, any) =
        (&arguments.subject, &session.config, Delta::IfAbsent(Rational::ONE));
    let delta = subject.delta.as_ref().or(config.delta.as_ref()).unwrap_or(&any);
    let question = session.load_at(Engine::load, "bound", &subject.problem, Some(delta))?;
    session.vet_settings()?;
    session.claim_folder(true)?;
    let mut watcher = |bracket: &Bracket| {
        hold(session, bracket);
        console::log(&format!(
            "[{:5.1} s] {}",
            session.started.elapsed().as_secs_f64(),
            ends(bracket)
        ));
        session.survey_lifespan(&question);
    };
    let precision = arguments.precision.clone().or(config.precision.clone());
    let bracket = session.engine.bound(&question, precision, &mut watcher, session.stop)?;
    hold(session, &bracket);
    Ok(stopped(answer(session, &bracket, Depth::Full), why_stopped()))
}

/// From now on this is the answer, even if what follows overruns the deadline.
fn hold(session: &Session, bracket: &Bracket) {
    let bracket = bracket.clone();
    session.if_stopped(move |session, reason| {
        stopped(answer(session, &bracket, Depth::cut_short(reason)), reason)
    });
}

fn nothing() -> Answer {
    let json = json!({ "leaks_at": null, "opaque_at": null, "always_leaks": false });
    Answer { status: Status::Unknown, text: NO_END.into(), json, files: Vec::new() }
}

const NO_END: &str = "no verdict at any δ";

/// Adds to the first line of an answer why its bracket is wider than was asked for, if it is.
fn stopped(mut answer: Answer, reason: &str) -> Answer {
    if answer.status == Status::Unknown {
        let end = answer.text.find('\n').unwrap_or(answer.text.len());
        answer.text.insert_str(end, &format!(": {reason}"));
        answer.json["reason"] = reason.into();
    }
    answer
}

fn ends(bracket: &Bracket) -> String {
    let at = |end: &Verification| text::delta(&end.question);
    match (&bracket.leaks, &bracket.opaque) {
        _ if bracket.always_leaks && has_exact_output(bracket) => {
            "leaks at every factor on δ".into()
        }
        _ if bracket.always_leaks => "leaks at every δ".into(),
        (Some(leaks), Some(opaque)) => format!("leaks at {}, opaque at {}", at(leaks), at(opaque)),
        (Some(leaks), None) => format!("leaks at {}, no certificate so far", at(leaks)),
        (None, Some(opaque)) if opaque.question.delta().is_zero() => {
            "opaque at every δ, even 0".into()
        }
        (None, Some(opaque)) => format!("opaque at {}, no leak found", at(opaque)),
        (None, None) => NO_END.into(),
    }
}

fn answer(session: &Session, bracket: &Bracket, depth: Depth) -> Answer {
    let mut answer = Answer { json: summary(session, bracket), ..nothing() };
    let (mut blocks, mut rows) =
        (vec![ends(bracket), text::wrapped(&meaning(bracket), "")], Vec::new());
    let mut lifespans = Vec::new();
    let sides = [("leaks", &bracket.leaks), ("opaque", &bracket.opaque)];
    for (name, verification) in sides.iter().filter_map(|(name, end)| Some((name, end.as_ref()?))) {
        let (account, question) =
            (verify::account(session, verification, depth), &verification.question);
        lifespans.push(account.lifespan);
        blocks.push(text::wrapped(
            &format!("At {}: {}", text::delta(question), account.claim.join(" ")),
            "",
        ));
        let Answer { mut json, files, .. } = account.answer();
        json["format"] = folder::RESULT_FORMAT.into();
        let files = files.into_iter().chain([(folder::RESULT.into(), json::pretty(&json))]);
        answer.files.extend(files.map(|(file, text)| (format!("{name}/{file}"), text)));
        let evidence = json["learner"]
            .as_str()
            .map_or("a witness".into(), |learner| format!("a certificate from {learner}"));
        let assurance = json["assurance"].as_str().unwrap_or_default();
        rows.push(vec![
            format!("{name} at"),
            format!("{}: {evidence}, assurance {assurance}", question.delta()),
        ]);
        answer.json[name] = json;
    }
    // The witness comes first, and it may be longer than any simulated run.
    blocks[0] += &text::ending(lifespans.first().copied().flatten());
    rows.extend(bracket.width().map(|width| vec!["width".into(), width.to_string()]));
    rows.push(vec!["time".into(), text::duration(session.started.elapsed().as_secs_f64())]);
    blocks.push(text::table(&rows));
    if bracket.is_settled() {
        answer.status = Status::Yes;
    } else {
        blocks.push(text::bulleted("What to try:", &advice(bracket)));
    }
    blocks.retain(|block| !block.is_empty());
    Answer { text: blocks.join("\n\n"), ..answer }
}

fn summary(session: &Session, bracket: &Bracket) -> Value {
    let attempts = bracket.attempts.iter().map(|attempt| {
        let (delta, seconds) = (json::exact(&attempt.delta), json::estimate(attempt.seconds));
        json!({ "delta": delta, "verdict": attempt.verdict, "seconds": seconds })
    });
    json!({
        "leaks_at": bracket.leaks_at().map(json::exact),
        "opaque_at": bracket.opaque_at().map(json::exact),
        "always_leaks": bracket.always_leaks,
        "width": bracket.width().as_ref().map(json::exact),
        "hardest": bracket.hardest.map(json::estimate),
        "leaks": null,
        "opaque": null,
        "attempts": attempts.collect::<Vec<_>>(),
        "seed": session.engine.settings().seed,
        "seconds": json::estimate(session.started.elapsed().as_secs_f64()),
        "version": env!("CARGO_PKG_VERSION"),
    })
}

/// Whether the leak is at a δ of 0 for some output, which no factor can widen.
fn has_exact_output(bracket: &Bracket) -> bool {
    let norm = bracket.leaks.as_ref().map(|end| &end.question.problem().norm);
    matches!(norm, Some(Norm::PerOutput(units)) if units.iter().any(Rational::is_zero))
}

fn meaning(bracket: &Bracket) -> String {
    let mut sentences = Vec::new();
    if bracket.always_leaks && has_exact_output(bracket) {
        sentences.push(
            "An output whose δ is 0 is seen exactly at every factor, and the witness holds however \
             coarsely the others are seen. A δ above 0 for that output may yet hide the secret.",
        );
    } else if bracket.always_leaks {
        sentences.push(
            "The witness holds at a δ that any two outputs are within, so it holds at every δ: \
             what stops its decoys is not the observer's precision.",
        );
    } else if bracket.leaks.is_some() {
        sentences
            .push("An observer who is more precise than the lower end can learn the secret too.");
    }
    if bracket.opaque_at().is_some_and(Rational::is_positive) {
        sentences.push("One who is less precise than the upper end cannot learn it.");
    }
    let mut ends = bracket.leaks.iter().chain(&bracket.opaque);
    if ends.any(|end| matches!(end.question.problem().norm, Norm::PerOutput(_))) {
        sentences.push("The bracket is on the factor by which each output's δ is multiplied.");
    }
    sentences.join(" ")
}

fn advice(bracket: &Bracket) -> Vec<String> {
    let mut advice =
        vec!["Allow more time with --timeout, or a wider bracket with --precision.".to_owned()];
    advice.extend(bracket.doubt.iter().map(|doubt| format!("One verdict was withheld: {doubt}.")));
    // An estimate far above what was proved may only mean that the search missed a decoy.
    let credible = 1.1 * bracket.leaks_at().map_or(0.0, Rational::to_f64);
    advice.extend(bracket.hardest.filter(|hardest| *hardest <= credible).map(|hardest| {
        format!(
            "The hardest secret run found keeps its decoys about {} away. The verdict may turn \
             there with no certificate to show it, since a certificate's decoy cannot see ahead.",
            text::rounded(hardest, 4)
        )
    }));
    advice
}
