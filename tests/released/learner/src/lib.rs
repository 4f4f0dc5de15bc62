//! A learner as a user of the first release wrote it. It reads what it is sent with that release's
//! reader, which refuses any key, function or format that it does not know.
//!
//! **Never edit this crate to make a test pass.** What breaks it breaks users' learners.

use opacert_abi::{Feedback, Info, Learner, Plugin, Proposal, Result, Session, Task};
use opacert_model::{Problem, Rational};

struct Shift;

impl Plugin for Shift {
    fn info(&self) -> Info {
        Info::new("shift", "1.0.0", "The decoy starts δ to one side and copies the inputs")
    }
}

impl Learner for Shift {
    fn start(&self, task: &Task) -> Result<Box<dyn Session>> {
        let problem = opacert_files::parse_problem(&task.problem)?;
        if let Some(certificate) = &task.start_from {
            opacert_files::read_evidence(certificate, &problem)?;
        }
        let shifts = [problem.delta.clone(), -problem.delta.clone()];
        Ok(Box::new(Untried(shifts.iter().map(|shift| certificate(&problem, shift)).collect())))
    }
}

fn certificate(problem: &Problem, shift: &Rational) -> String {
    let states = || problem.states.iter().map(|state| &state.name);
    let inputs = problem.inputs.iter().map(|input| &input.name);
    let gaps: Vec<_> = states().map(|x| format!("abs({x}_hat - {x})")).collect();
    let start: Vec<_> = states().map(|x| format!(r#""{x}": "{x} + ({shift})""#)).collect();
    let copied: Vec<_> = inputs.map(|u| format!(r#""{u}": "{u}""#)).collect();
    format!(
        r#"{{ "format": "opacert-certificate/1", "barrier": "max(0, {}) - {}",
              "decoy_start": {{ {} }}, "decoy_input": {{ {} }} }}"#,
        gaps.join(", "),
        problem.delta,
        start.join(", "),
        copied.join(", "),
    )
}

struct Untried(Vec<String>);

impl Session for Untried {
    fn propose(&mut self, _: &Feedback) -> Result<Proposal> {
        Ok(match self.0.pop() {
            Some(certificate) => Proposal::Candidate { certificate, loss: 0.0, note: "".into() },
            None => Proposal::GaveUp { reason: "neither side will do".into() },
        })
    }
}

opacert_abi::export!(learner: Shift);
