//! Runs turns on threads of their own. A verdict never waits for a turn that is slow to stop.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use super::{
    backlog, hunting,
    learning::Learning,
    turn::{Candidate, Turn, TurnContext},
};
use crate::{Error, Stop, parallel::STACK_BYTES};

pub enum Searcher {
    Learn(Box<Learning>),
    /// It is set up in its first turn, which may never come.
    Hunt(Option<Box<opacert_leak::WitnessSearch>>),
    Revisit(Option<Box<Candidate>>),
}

/// A searcher that is back from its turn.
pub struct Done {
    pub lane: usize,
    pub searcher: Searcher,
    pub turn: Result<Turn, Error>,
    pub time: Duration,
}

/// Dropping it tells the turns that are under way to stop.
pub struct ThreadPool {
    /// The number of turns under way.
    pub busy: usize,
    called_off: Arc<AtomicBool>,
    finish: Sender<Done>,
    finished: Receiver<Done>,
}

impl ThreadPool {
    pub fn new() -> Self {
        let (finish, finished) = mpsc::channel();
        Self { busy: 0, called_off: Arc::default(), finish, finished }
    }

    /// Starts a turn. It heeds the context's deadline; the caller watches the flag, and calls it off.
    pub fn start(&mut self, lane: usize, mut searcher: Searcher, context: TurnContext) {
        let (engine, question) = (context.engine.clone(), context.question.clone());
        let (threads, longest, deadline) =
            (context.threads, context.longest, context.stop.deadline);
        let (called_off, finish) = (self.called_off.clone(), self.finish.clone());
        let work = move || {
            let stop = Stop::new(deadline, &called_off);
            let context =
                TurnContext { engine: &engine, question: &question, threads, longest, stop };
            let started = Instant::now();
            // A turn that panics must still report, or the search would wait for it.
            let turn = panic::catch_unwind(AssertUnwindSafe(|| searcher.take_turn(&context)))
                .unwrap_or_else(|_| Err(Error::Internal("the search panicked".into())));
            // Nobody listens once the search is over.
            let _ = finish.send(Done { lane, searcher, turn, time: started.elapsed() });
        };
        let work = Arc::new(Mutex::new(Some(work)));
        let run = move || work.lock().ok().and_then(|mut work| work.take()).map(|work| work());
        // With no thread to be had, the turns are taken one after another on this one.
        if thread::Builder::new().stack_size(STACK_BYTES).spawn(run.clone()).is_err() {
            run();
        }
        self.busy += 1;
    }

    /// The next turn to end within that time.
    pub fn wait(&mut self, time: Duration) -> Option<Done> {
        self.finished.recv_timeout(time).ok().inspect(|_| self.busy -= 1)
    }

    pub fn call_off(&self) {
        self.called_off.store(true, Ordering::Relaxed);
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        self.call_off();
    }
}

impl Searcher {
    fn take_turn(&mut self, context: &TurnContext) -> Result<Turn, Error> {
        match self {
            Self::Learn(learning) => learning.take_turn(context),
            Self::Hunt(hunt) => hunting::take_turn(hunt, context),
            Self::Revisit(candidate) => {
                backlog::take_turn(*candidate.take().expect("it was handed one"), context)
            }
        }
    }
}
