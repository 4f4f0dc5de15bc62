//! `opacert verify`: searches for evidence either way.

use std::path::PathBuf;

use clap::Args;
use opacert_engine::{Question, SearchOptions, Unknown, Validity, Verdict, Verification};
use serde_json::json;

use crate::{
    account::{Account, Depth},
    exit::{Failure, Status},
    folder,
    options::{Common, Solving, Subject},
    outlet::{Answer, why_stopped},
    session::Session,
    text,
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

pub fn run(arguments: &Arguments) -> Result<Status, Failure> {
    let session = Session::open(&arguments.common, &arguments.solving)?;
    session.if_stopped(stopped(None));
    session.finish(verify(&session, arguments))
}

fn verify(session: &Session, arguments: &Arguments) -> Result<Answer, Failure> {
    let start_from = arguments.start_from.as_ref().map(|path| session.read(path)).transpose()?;
    let question = session.load_for("verify", &arguments.subject)?;
    session.if_stopped(stopped(Some(&question)));
    start_from.iter().try_for_each(|source| question.read_evidence(source).map(drop))?;
    session.vet_settings()?;
    session.claim_folder(false)?;
    let search = SearchOptions { start_from: start_from.as_ref(), ..SearchOptions::default() };
    let watcher = |found: &Verification| {
        hold(session, found);
        session.survey_lifespan(&found.question);
    };
    let verification = session.engine.verify_watched(&question, &search, watcher, session.stop)?;
    Ok(account(session, &verification, Depth::Full).answer())
}

/// From now on this is the answer, even if what follows overruns the deadline.
fn hold(session: &Session, verification: &Verification) {
    let verification = verification.clone();
    session.if_stopped(move |session, reason| {
        account(session, &verification, Depth::cut_short(reason)).answer()
    });
}

fn stopped(question: Option<&Question>) -> impl Fn(&Session, &str) -> Answer + use<> {
    let delta = question.map(|question| crate::json::exact(question.delta()));
    move |_, reason| Answer {
        status: Status::Unknown,
        text: format!("unknown: {reason}"),
        json: json!({
            "verdict": "unknown", "assurance": null, "delta": delta, "learner": null,
            "solvers": [], "reason": reason,
        }),
        files: Vec::new(),
    }
}

/// All that there is to say about a verification.
pub fn account<'a>(
    session: &'a Session,
    verification: &'a Verification,
    depth: Depth,
) -> Account<'a> {
    let Verification { question, verdict, learner, rounds, .. } = verification;
    let status = match verdict {
        Verdict::Opaque(_) => Status::Yes,
        Verdict::NotOpaque(_) => Status::No,
        Verdict::Unknown(_) => Status::Unknown,
    };
    let mut account = Account::new(session, question, ("verdict", verdict.name()), status, depth);
    account.headline = format!("{} at {}", verdict.name(), text::delta(question));
    account.rounds = rounds;
    let whose = learner.as_ref().filter(|_| status == Status::Yes);
    account.json["learner"] = json!(whose);
    account.facts.extend(whose.map(|name| ("learner", name.clone())));
    account.facts.push(("seed", session.engine.settings().seed.to_string()));
    account.json["seed"] = session.engine.settings().seed.into();
    match verdict {
        Verdict::Opaque(judgement) | Verdict::NotOpaque(judgement) => {
            account.add_judgement(judgement)
        }
        Verdict::Unknown(impasse) => add_impasse(&mut account, impasse, learner.as_deref()),
    }
    account
}

fn add_impasse<'a>(account: &mut Account<'a>, impasse: &'a Unknown, learner: Option<&str>) {
    let (session, question) = (account.session, account.question);
    let doubt = impasse.best.as_ref().and_then(|best| best.doubt());
    let reason = match doubt {
        Some(doubt) => doubt.to_string(),
        None if session.stop.is_due() => why_stopped().into(),
        None => "every searcher gave up".into(),
    };
    account.headline += &format!(": {reason}");
    account.json["reason"] = reason.into();
    account.claim.push(text::open_question(question));
    account.claim.extend(text::about_the_model(question, &[]));
    account.add_walls(None);
    if let Some(best) = &impasse.best {
        let from = learner.map_or(String::new(), |name| format!(", from learner `{name}`,"));
        let standing = if doubt.is_some() { "holds for the model alone" } else { "is not proved" };
        account.details.push(format!("The best candidate{from} {standing}."));
        account.add_judgement(best);
        // A refuted candidate's other obligations were never examined.
        account.judgement.take_if(|best| best.validity() == Validity::Invalid);
        account.json["candidate_from"] = json!(learner);
        account.files.push((folder::UNPROVED.into(), text::marked_unproved(best)));
    }
    let advice = text::advice(question, impasse, session.saves());
    if doubt.is_none() {
        account.closing.push(text::bulleted("What happened:", &text::course(impasse)));
    }
    account.closing.push(text::bulleted("What to try:", &advice));
    account.json["advice"] = advice.into();
}
