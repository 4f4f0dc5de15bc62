//! `opacert check`: judges a certificate or a witness.

use std::path::PathBuf;

use clap::Args;
use opacert_engine::{
    Judgement, Slips, Source,
    record::{Detail, Record},
};
use opacert_model::Evidence;

use crate::{
    exit::{Error, bad_input},
    options::Subject,
    session::Session,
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
}

pub fn run(session: &Session, arguments: &Arguments) -> Result<Record, Error> {
    let (engine, stop) = (&session.engine, session.stop);
    let evidence = session.read(&arguments.evidence)?;
    arguments.proof.iter().for_each(|path| session.output().protect(path));
    let slips = if arguments.proof.is_some() { Slips::Warn } else { Slips::Refuse };
    let (task, subject) = (format!("check {}", evidence.text), &arguments.subject);
    let question = session.load_for(&task, slips, &subject.file, session.delta(subject))?;
    let judgement = if let Some(path) = &arguments.proof {
        engine.check_by_proof(&question, &evidence, Source::read_proof(path)?, stop)?
    } else {
        if arguments.paper_conditions && question.read_evidence(&evidence)?.with_barrier().is_none()
        {
            return Err(bad_input("--paper-conditions needs a certificate with a barrier"));
        }
        session.begin(false)?;
        let session = session.clone();
        engine.check(&question, &evidence, move |so_far| hold(&session, so_far), stop)?
    };
    session.output().claim_folder(false)?;
    hold(session, &judgement);
    // The model may have been refined.
    let question = judgement.question();
    let optima = match judgement.evidence() {
        Evidence::Certificate(certificate) if arguments.paper_conditions => {
            // Those can overrun the deadline, and the first line must not change if they do.
            if judgement.assurance().is_some() {
                question.survey_lifespan();
            }
            Some(engine.paper_conditions(question, certificate, stop).unwrap_or_default())
        }
        _ => None,
    };
    Ok(session.recorder().check(&judgement, optima, Detail::Full))
}

fn hold(session: &Session, judgement: &Judgement) {
    let judgement = judgement.clone();
    session.hold(move |recorder, _| recorder.check(&judgement, None, Detail::Brief));
}
