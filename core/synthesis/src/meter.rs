//! Counts work, so that the search pauses and gives up at the same places on every machine.

use std::cell::{Cell, RefCell};

/// The work between two pauses. A unit is about one evaluation of a small formula.
const SLICE: u64 = 400_000;

pub struct Meter<'a> {
    spent: Cell<u64>,
    next_pause: Cell<u64>,
    deadline: Cell<u64>,
    /// Hands control back to the engine, and answers whether the search is to go on.
    pause: &'a dyn Fn(f64, String) -> bool,
    /// The loss and the note that it shows then.
    pub progress: RefCell<(f64, String)>,
    is_stopped: Cell<bool>,
}

impl<'a> Meter<'a> {
    pub fn new(pause: &'a dyn Fn(f64, String) -> bool) -> Self {
        Self {
            spent: Cell::new(0),
            next_pause: Cell::new(SLICE),
            deadline: Cell::new(u64::MAX),
            pause,
            progress: RefCell::new((1.0, "trying decoys and barriers".into())),
            is_stopped: Cell::new(false),
        }
    }

    pub fn spend(&self, work: usize) {
        self.spent.set(self.spent.get() + work as u64);
        if self.spent.get() >= self.next_pause.get() && !self.is_stopped.get() {
            self.next_pause.set(self.spent.get() + SLICE);
            let (loss, note) = self.progress.borrow().clone();
            self.is_stopped.set(!(self.pause)(loss, note));
        }
    }

    /// The work so far, in slices.
    pub fn slices(&self) -> f64 {
        self.spent.get() as f64 / SLICE as f64
    }

    /// Whether the work in hand is to be abandoned.
    pub fn is_up(&self) -> bool {
        self.is_stopped.get() || self.spent.get() > self.deadline.get()
    }

    /// Does a job for which the meter is up after so many slices of work, or sooner.
    pub fn within<T>(&self, slices: f64, job: impl FnOnce() -> T) -> T {
        let outer = self.deadline.get();
        let allowed = (slices * SLICE as f64) as u64;
        self.deadline.set(outer.min(self.spent.get().saturating_add(allowed)));
        let result = job();
        self.deadline.set(outer);
        result
    }
}
