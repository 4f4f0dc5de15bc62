//! Runs the search as a coroutine: it works only while the engine waits for its next proposal.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};

use opacert_abi::{Feedback, Proposal, Result, Session};

use crate::meter::Meter;
use crate::search::{Options, search};

/// Formulas are walked recursively, and those of a finely integrated plant are deep.
const STACK: usize = 256 << 20;

pub struct Coroutine {
    feedback: Sender<Feedback>,
    proposals: Receiver<Proposal>,
    thread: Option<JoinHandle<()>>,
}

impl Coroutine {
    /// The thread ends by itself at its next pause after the session is dropped.
    pub fn start(options: Options) -> Result<Self> {
        let ((feedback, answers), (outbox, proposals)) = (channel(), channel());
        let thread = thread::Builder::new().stack_size(STACK).spawn(move || {
            let exchange = |proposal| outbox.send(proposal).ok().and_then(|()| answers.recv().ok());
            let pause = || {
                exchange(Proposal::Working { loss: 1.0, note: "trying decoys and barriers".into() })
                    .is_some()
            };
            if answers.recv().is_ok() {
                search(options, &Meter::new(&pause), &|certificate, note| {
                    exchange(Proposal::Candidate { certificate, loss: 0.0, note })
                });
            }
        })?;
        Ok(Self { feedback, proposals, thread: Some(thread) })
    }
}

impl Session for Coroutine {
    fn propose(&mut self, feedback: &Feedback) -> Result<Proposal> {
        if let Some(proposal) =
            self.feedback.send(feedback.clone()).ok().and_then(|()| self.proposals.recv().ok())
        {
            return Ok(proposal);
        }
        if let Some(Err(panic)) = self.thread.take().map(JoinHandle::join) {
            std::panic::resume_unwind(panic);
        }
        Ok(Proposal::GaveUp {
            reason: "no decoy of its families has a polyhedral barrier that it can find".into(),
        })
    }
}
