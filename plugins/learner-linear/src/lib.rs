//! The `lti` learner: finds the threshold of a linear time-invariant plant, and proposes the
//! evidence for the side that δ is on. If walls are in the way of that, it plans a decoy.

#![forbid(unsafe_code)]

use opacert_abi::{Feedback, Info, Learner, Plugin, Proposal, Result, Session, Task};
use opacert_files::limits::WITNESS_STEPS;
use opacert_files::{parse_problem, write_hindsight, write_transient, write_witness};
use opacert_linear::{Blending, Options, Progress, Threshold, Unsuited};
use opacert_model::Problem;

pub struct Lti;

opacert_abi::built_in!(learner: Lti);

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
        let (open, reason) = by_the_threshold(&problem);
        Ok(Box::new(Offers { problem, open, blending: None, reason }))
    }
}

/// Evidence and what it is, the best at the end; and why there is no more.
fn by_the_threshold(problem: &Problem) -> (Vec<(String, &'static str)>, String) {
    let options = Options { is_rough: true, longest: WITNESS_STEPS, is_due: &|| false };
    let threshold = match Threshold::of(problem, options) {
        Ok(threshold) => threshold,
        Err(why) => return (Vec::new(), why.to_string()),
    };
    let (allowed, upper) = (threshold.allowed(), threshold.upper());
    if upper.is_some_and(|upper| upper < allowed) {
        let certificate = threshold.certificate().and_then(|it| write_transient(problem, &it));
        let reason = "the decoy that copies the inputs stays close, but that was not proved, \
                          or it may reach a wall";
        (
            certificate.map(|it| (it, "a decoy that copies the inputs")).into_iter().collect(),
            reason.into(),
        )
    } else {
        let witnesses = threshold.witnesses(WITNESS_STEPS).into_iter().rev();
        let witnesses = witnesses.map(|it| (write_witness(problem, &it), "the hardest run"));
        let reason = match upper {
            _ if threshold.lower() > allowed => {
                "no decoy that copies the inputs stays close, but no run was proved to leak".into()
            }
            Some(_) => "δ is too near the threshold that it found".into(),
            None => Unsuited::Unsettled.to_string(),
        };
        (witnesses.collect(), reason)
    }
}

struct Offers {
    problem: Problem,
    /// Evidence and what it is, the next at the end.
    open: Vec<(String, &'static str)>,
    /// It is begun once those are used up, and holds `None` if it does not apply.
    blending: Option<Option<Blending>>,
    /// Why there is no more.
    reason: String,
}

impl Session for Offers {
    fn propose(&mut self, _: &Feedback) -> Result<Proposal> {
        let candidate = |certificate, note: &str| Proposal::Candidate {
            certificate,
            loss: 0.0,
            note: note.into(),
        };
        if let Some((certificate, note)) = self.open.pop() {
            return Ok(candidate(certificate, note));
        }
        let blending = self.blending.get_or_insert_with(|| Blending::of(&self.problem));
        Ok(match blending.as_mut().map(|it| it.advance(&self.problem)) {
            Some(Progress::Working) => {
                Proposal::Working { loss: 1.0, note: "planning a decoy".into() }
            }
            Some(Progress::Found(it)) => candidate(
                write_hindsight(&self.problem, &it),
                "a blend of the secret run and a planned one",
            ),
            Some(Progress::Needless) => Proposal::GaveUp {
                reason:
                    "a shrunken copy of the secret run should do, which is for `polyhedral` to find"
                        .into(),
            },
            Some(Progress::Failed) | None => Proposal::GaveUp { reason: self.reason.clone() },
        })
    }
}
