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
use crate::{Engine, Error, Question, Stop};

/// Proofs are replayed recursively.
const STACK_BYTES: usize = 64 << 20;

pub enum Searcher {
    Learn(Box<Learning>),
    Hunt(Box<opacert_leak::WitnessSearch>),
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
    shared: Arc<Shared>,
    finished: Receiver<Done>,
    busy: usize,
}

struct Shared {
    engine: Engine,
    question: Question,
    deadline: Option<Instant>,
    called_off: AtomicBool,
    finish: Sender<Done>,
}

impl ThreadPool {
    /// It heeds the deadline. The caller watches the flag, and calls it off.
    pub fn new(engine: &Engine, question: &Question, stop: Stop) -> Self {
        let (finish, finished) = mpsc::channel();
        let shared = Shared {
            engine: engine.clone(),
            question: question.clone(),
            deadline: stop.deadline,
            called_off: AtomicBool::new(false),
            finish,
        };
        Self { shared: Arc::new(shared), finished, busy: 0 }
    }

    /// The number of turns under way.
    pub fn busy(&self) -> usize {
        self.busy
    }

    /// Starts a turn, in which the prover may use that many threads.
    pub fn start(&mut self, lane: usize, mut searcher: Searcher, threads: usize) {
        let shared = self.shared.clone();
        let work = move || {
            let Shared { engine, question, deadline, called_off, finish } = &*shared;
            let context =
                TurnContext { engine, question, threads, stop: Stop::new(*deadline, called_off) };
            let started = Instant::now();
            // A turn that panics must still report, or the search would wait for it.
            let turn = panic::catch_unwind(AssertUnwindSafe(|| searcher.take_turn(&context)))
                .unwrap_or_else(|_| Err(Error::Internal("the search panicked".into())));
            // Nobody listens once the search is over.
            let _ = finish.send(Done { lane, searcher, turn, time: started.elapsed() });
        };
        let work = Arc::new(Mutex::new(Some(work)));
        let run = move || {
            let work = work.lock().ok().and_then(|mut work| work.take());
            work.into_iter().for_each(|work| work());
        };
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
        self.shared.called_off.store(true, Ordering::Relaxed);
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
