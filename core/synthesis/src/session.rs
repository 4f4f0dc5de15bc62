//! Runs the search as a coroutine: it works only while the engine waits for its next proposal.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};

use opacert_abi::{Feedback, Proposal, Result, Session, Task};
use opacert_files::{parse_problem, read_evidence};
use opacert_model::Evidence;

use crate::meter::Meter;
use crate::plant::PlantPair;
use crate::search::{Assignment, search};
use crate::toolbox::Toolbox;

/// Formulas are walked recursively, and those of a finely integrated plant are deep.
const STACK: usize = 256 << 20;

struct Coroutine {
    feedback: Sender<Feedback>,
    proposals: Receiver<Proposal>,
    /// It ends by itself at its next pause after the session is dropped.
    thread: Option<JoinHandle<&'static str>>,
    /// Why it has ended.
    reason: &'static str,
}

/// A learner's session. `toolbox` is called on the search's own thread.
pub fn start(
    task: &Task,
    toolbox: impl FnOnce(&PlantPair) -> Toolbox + Send + 'static,
) -> Result<Box<dyn Session>> {
    start_with(task, |assignment| {
        let toolbox = toolbox(assignment.plant);
        search(assignment, &toolbox)
    })
}

/// The session of a learner with a search of its own, which returns why it ended.
pub fn start_with(
    task: &Task,
    search: impl FnOnce(Assignment) -> &'static str + Send + 'static,
) -> Result<Box<dyn Session>> {
    let (problem, seed) = (parse_problem(&task.problem)?, task.seed);
    let given =
        match task.start_from.as_deref().map(|text| read_evidence(text, &problem)).transpose()? {
            Some(Evidence::Certificate(certificate)) => Some(certificate),
            _ => None,
        };
    let ((feedback, answers), (outbox, proposals)) = (channel(), channel());
    let thread = thread::Builder::new().stack_size(STACK).spawn(move || {
        let exchange = |proposal| outbox.send(proposal).ok().and_then(|()| answers.recv().ok());
        let pause = |loss: f64, note| {
            exchange(Proposal::Working { loss: loss.min(f32::MAX.into()), note }).is_some()
        };
        let judge =
            |certificate, note| exchange(Proposal::Candidate { certificate, loss: 0.0, note });
        if answers.recv().is_err() {
            return "it was never asked";
        }
        let (plant, meter) = (&PlantPair::new(problem), &Meter::new(&pause));
        search(Assignment { plant, given, seed, meter, judge: &judge })
    })?;
    Ok(Box::new(Coroutine { feedback, proposals, thread: Some(thread), reason: "" }))
}

impl Session for Coroutine {
    fn propose(&mut self, feedback: &Feedback) -> Result<Proposal> {
        if let Some(proposal) =
            self.feedback.send(feedback.clone()).ok().and_then(|()| self.proposals.recv().ok())
        {
            return Ok(proposal);
        }
        if let Some(thread) = self.thread.take() {
            self.reason = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        Ok(Proposal::GaveUp { reason: self.reason.into() })
    }
}
