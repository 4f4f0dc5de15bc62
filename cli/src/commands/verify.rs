//! `opacert verify`: searches for evidence either way.

use std::path::PathBuf;

use clap::Args;
use opacert_engine::{Impasse, Question, Search, Validity, Verdict, Verification};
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
    let search = Search { start_from: start_from.as_ref(), ..Search::default() };
    let mut verification = session.engine.search(&question, &search, session.stop)?;
    hold(session, &question, &verification);
    session.survey_lifespan(&question);
    if let Verdict::Opaque(proved) | Verdict::NotOpaque(proved) = &mut verification.verdict {
        session.engine.cross_check(&question, proved, session.stop)?;
    }
    Ok(account(session, &question, &verification, Depth::Full).answer())
}

/// From now on this is the answer, even if what follows overruns the deadline.
fn hold(session: &Session, question: &Question, verification: &Verification) {
    let (question, verification) = (question.clone(), verification.clone());
    session.if_stopped(move |session, reason| {
        account(session, &question, &verification, Depth::cut_short(reason)).answer()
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
    question: &'a Question,
    verification: &'a Verification,
    depth: Depth,
) -> Account<'a> {
    let Verification { verdict, learner, rounds } = verification;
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

fn add_impasse<'a>(account: &mut Account<'a>, impasse: &'a Impasse, learner: Option<&str>) {
    let (session, question) = (account.session, account.question);
    let reason = if session.stop.is_due() { why_stopped() } else { "every searcher gave up" };
    account.headline += &format!(": {reason}");
    account.json["reason"] = reason.into();
    account.claim.push(text::open_question(question));
    account.add_walls(None);
    if let Some(best) = &impasse.best {
        let from = learner.map_or(String::new(), |name| format!(", from learner `{name}`,"));
        account.details.push(format!("The best candidate{from} is not proved."));
        account.add_judgement(best);
        // A refuted candidate's other obligations were never examined.
        account.judgement.take_if(|best| best.validity == Validity::Invalid);
        account.json["candidate_from"] = json!(learner);
        account.files.push((folder::UNPROVED.into(), text::marked_unproved(best)));
    }
    let advice = text::advice(question, impasse, session.saves());
    account.closing.push(text::bulleted("What happened:", &text::course(impasse)));
    account.closing.push(text::bulleted("What to try:", &advice));
    account.json["advice"] = advice.into();
}
