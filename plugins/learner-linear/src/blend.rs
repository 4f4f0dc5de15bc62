//! The `blend` learner: plans a decoy for a linear plant whose walls bind.

use opacert_abi::{Feedback, Info, Learner, Plugin, Proposal, Result, Session, Task};
use opacert_files::{parse_problem, write_hindsight};
use opacert_linear::{Blending, Progress};
use opacert_model::Problem;

pub struct Blend;

impl Plugin for Blend {
    fn features(&self) -> &[&str] {
        opacert_files::FEATURES
    }

    fn info(&self) -> Info {
        let summary = "Blends the secret run with a planned one, where a linear plant's walls bind";
        Info::new("blend", env!("CARGO_PKG_VERSION"), summary)
    }
}

impl Learner for Blend {
    fn start(&self, task: &Task) -> Result<Box<dyn Session>> {
        let problem = parse_problem(&task.problem)?;
        Ok(Box::new(Planning { blending: Blending::of(&problem), problem }))
    }
}

struct Planning {
    problem: Problem,
    blending: Option<Blending>,
}

impl Session for Planning {
    fn propose(&mut self, _: &Feedback) -> Result<Proposal> {
        let gave_up = |reason: &str| Proposal::GaveUp { reason: reason.into() };
        Ok(match self.blending.as_mut().map(|it| it.advance(&self.problem)) {
            Some(Progress::Working) => {
                Proposal::Working { loss: 1.0, note: "planning a decoy".into() }
            }
            Some(Progress::Found(it)) => Proposal::Candidate {
                certificate: write_hindsight(&self.problem, &it),
                loss: 0.0,
                note: "a blend of the secret run and a planned one".into(),
            },
            Some(Progress::Needless) => {
                gave_up("a shrunken copy of the secret run should do, which `polyhedral` looks for")
            }
            Some(Progress::Failed) => gave_up("no plan was found and proved"),
            None => gave_up("it needs a small linear plant whose inputs are hidden and continuous"),
        })
    }
}
