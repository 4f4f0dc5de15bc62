//! `opacert check`: judges a certificate or a witness.

use std::path::PathBuf;

use clap::Args;
use opacert_engine::{Doubt, Engine, Judgement, Question, Source, Validity};
use opacert_model::Evidence;
use serde_json::{Value, json};

use crate::{
    account::{Account, Depth},
    exit::{Failure, Status},
    folder,
    options::{Common, Solving, Subject},
    outlet::Answer,
    session::Session,
    text,
};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// A certificate or a witness (JSON)
    evidence: PathBuf,
    /// Only replay this proof, with no prover or solver
    #[arg(long, value_name = "FILE")]
    proof: Option<PathBuf>,
    /// Also print the paper's three optima for a certificate, as information
    #[arg(long, conflicts_with = "proof")]
    paper_conditions: bool,
    #[command(flatten)]
    solving: Solving,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments) -> Result<Status, Failure> {
    let session = Session::open(&arguments.common, &arguments.solving)?;
    session.if_stopped(|_, reason| Answer {
        status: Status::Unknown,
        text: format!("undecided: {reason}"),
        json: json!({
            "result": "undecided", "assurance": null, "solvers": [], "failed": [],
            "counterexamples": {}, "reason": reason,
        }),
        files: Vec::new(),
    });
    session.finish(check(&session, arguments))
}

fn check(session: &Session, arguments: &Arguments) -> Result<Answer, Failure> {
    let (engine, stop) = (&session.engine, session.stop);
    let evidence = session.read(&arguments.evidence)?;
    arguments.proof.iter().for_each(|path| session.protect(path));
    let load = if arguments.proof.is_some() { Engine::load_stored } else { Engine::load };
    let question =
        session.load_with(load, &format!("check {}", evidence.text), &arguments.subject)?;
    let judgement = if let Some(path) = &arguments.proof {
        engine.replay(&question, &evidence, Source::read_proof(path)?)?
    } else {
        if let Evidence::Witness(_) = question.read_evidence(&evidence)?
            && arguments.paper_conditions
        {
            return Err(Failure::input("--paper-conditions needs a certificate, not a witness"));
        }
        session.vet_settings()?;
        session.claim_folder(false)?;
        let session = session.clone();
        let watcher = move |so_far: &Judgement| hold(&session, so_far.question(), so_far);
        engine.check_watched(&question, &evidence, watcher, stop)?
    };
    // The model may have been refined.
    let question = judgement.question().clone();
    session.claim_folder(false)?;
    hold(session, &question, &judgement);
    let mut account = account(session, &question, &judgement, Depth::Full);
    if let Evidence::Certificate(certificate) = judgement.evidence()
        && arguments.paper_conditions
    {
        let optima = engine.paper_conditions(&question, certificate, stop).unwrap_or_default();
        let lines: Vec<String> = optima.iter().map(|optimum| format!("  {optimum}")).collect();
        account
            .details
            .push(format!("The paper's conditions, as information:\n{}", lines.join("\n")));
        let entries = optima.iter().map(|it| {
            json!({ "condition": it.condition, "lower": it.lower, "upper": it.upper, "met": it.met })
        });
        account.json["paper_conditions"] = entries.collect::<Value>();
    }
    Ok(account.answer())
}

/// From now on this is the answer, even if what follows overruns the deadline.
fn hold(session: &Session, question: &Question, judgement: &Judgement) {
    let (question, judgement) = (question.clone(), judgement.clone());
    session.if_stopped(move |session, reason| {
        account(session, &question, &judgement, Depth::cut_short(reason)).answer()
    });
}

fn account<'a>(
    session: &'a Session,
    question: &'a Question,
    judgement: &'a Judgement,
    depth: Depth,
) -> Account<'a> {
    let kind = text::kind(judgement.evidence());
    let (result, status) = match judgement.validity() {
        Validity::Valid(_) => ("valid", Status::Yes),
        Validity::Invalid => ("invalid", Status::No),
        Validity::Undecided => ("undecided", Status::Unknown),
    };
    let mut account = Account::new(session, question, ("result", result), status, depth);
    let delta = text::delta(question);
    account.headline = match judgement.validity() {
        Validity::Valid(_) => {
            let verdict = if kind == "witness" { "not opaque" } else { "opaque" };
            format!("valid: the {kind} shows that the system is {verdict} at {delta}")
        }
        Validity::Invalid => {
            let violations = judgement.violations();
            let failed = violations.iter().map(|one| one.counterexample.obligation.name().into());
            account.claim.push("Invalid evidence says nothing about the system itself.".into());
            format!("invalid: at {delta}, the {kind} fails {}", text::listed(failed.collect()))
        }
        Validity::Undecided => {
            let open = "is neither proved nor refuted";
            let doubt = judgement.doubt().map(Doubt::to_string);
            account.json["reason"] = doubt.clone().into();
            let standing = doubt.map_or(open.into(), |doubt| format!("is not enough: {doubt}"));
            format!("undecided: at {delta}, the {kind} {standing}")
        }
    };
    account.add_judgement(judgement);
    if judgement.assurance().is_none() {
        account.files.push((folder::UNPROVED.into(), text::marked_unproved(judgement)));
    }
    account
}
