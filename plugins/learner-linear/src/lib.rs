//! The `lti` learner: finds the threshold of a linear time-invariant plant, and proposes the
//! evidence for the side that δ is on. Beside it, [`Blend`] is for those whose walls bind.

#![forbid(unsafe_code)]

mod blend;

use opacert_abi::{Feedback, Info, Learner, Plugin, Proposal, Result, Session, Task};
use opacert_files::{limits::WITNESS_STEPS, parse_problem, write_transient, write_witness};
use opacert_linear::{Options, Threshold, Unsuited};

pub use blend::Blend;

pub struct Lti;

opacert_abi::built_in!(learner: Lti, learner: Blend);

impl Plugin for Lti {
    fn features(&self) -> &[&str] {
        opacert_files::FEATURES
    }

    fn info(&self) -> Info {
        let summary = "Decides linear plants by following the gap through its transient";
        Info::new("lti", env!("CARGO_PKG_VERSION"), summary)
    }
}

impl Learner for Lti {
    fn start(&self, task: &Task) -> Result<Box<dyn Session>> {
        let problem = parse_problem(&task.problem)?;
        let options = Options { is_rough: true, longest: WITNESS_STEPS, is_due: &|| false };
        let threshold = match Threshold::of(&problem, options) {
            Ok(threshold) => threshold,
            Err(why) => return Ok(Box::new(Offers { open: Vec::new(), reason: why.to_string() })),
        };
        let (allowed, upper) = (threshold.allowed(), threshold.upper());
        let (open, reason) = if upper.is_some_and(|upper| upper < allowed) {
            let certificate = threshold.certificate().and_then(|it| write_transient(&problem, &it));
            let reason = "the decoy that copies the inputs stays close, but that was not proved, \
                          or it may reach a wall";
            (
                certificate.map(|it| (it, "a decoy that copies the inputs")).into_iter().collect(),
                reason.into(),
            )
        } else {
            let witnesses = threshold.witnesses(WITNESS_STEPS).into_iter().rev();
            let witnesses = witnesses.map(|it| (write_witness(&problem, &it), "the hardest run"));
            let reason = match upper {
                _ if threshold.lower() > allowed => {
                    "no decoy that copies the inputs stays close, but no run was proved to leak"
                        .into()
                }
                Some(_) => "δ is too near the threshold that it found".into(),
                None => Unsuited::Unsettled.to_string(),
            };
            (witnesses.collect(), reason)
        };
        Ok(Box::new(Offers { open, reason }))
    }
}

struct Offers {
    /// Evidence and what it is, the next at the end.
    open: Vec<(String, &'static str)>,
    /// Why there is no more.
    reason: String,
}

impl Session for Offers {
    fn propose(&mut self, _: &Feedback) -> Result<Proposal> {
        Ok(match self.open.pop() {
            Some((certificate, note)) => {
                Proposal::Candidate { certificate, loss: 0.0, note: note.into() }
            }
            None => Proposal::GaveUp { reason: self.reason.clone() },
        })
    }
}
