//! What a learner hands to the search: families of decoys, and a way to find their barriers.

use std::rc::Rc;

use opacert_model::Obligation;

use crate::decoy::{Decoy, DecoyFamily};
use crate::invariant::{Failure, Request, Style, complete};
use crate::solution::Solution;
use crate::subproblem::Subproblem;

/// How often the engine may refute the polyhedra of one family.
const MOST_REFUTATIONS: usize = 8;

pub struct Toolbox {
    pub families: Vec<Box<dyn DecoyFamily>>,
    /// Makes a finder for each member of a family.
    pub barriers: Rc<dyn Fn() -> Box<dyn BarrierFinder>>,
    /// A given decoy with more nodes than this is not tried.
    pub largest_given: usize,
    /// A factor on the work for each barrier.
    pub effort: f64,
    /// How often in a row the secret starts may be cut in two.
    pub most_splits: usize,
    /// Whether decoys that are chosen in hindsight are tried too. The barriers must have no networks.
    pub has_hindsight: bool,
    /// Why the learner gives up if no decoy has followed all the runs, and if some has.
    pub without_decoy: &'static str,
    pub without_barrier: &'static str,
}

/// A point at which the engine refuted a candidate.
pub struct Refutation {
    pub obligation: String,
    /// Over the plant's variables.
    pub point: Vec<f64>,
}

impl Refutation {
    pub fn is_at_the_start(&self) -> bool {
        [Obligation::StartAllowed, Obligation::StartRelated]
            .iter()
            .any(|it| it.name() == self.obligation)
    }
}

/// The search for one decoy's barrier. The decoy changes only after a run has defeated it.
pub trait BarrierFinder {
    /// Works until the meter is up. With `everywhere`, the decoy is made to be sound all over the window.
    fn find(
        &mut self,
        subproblem: &mut Subproblem,
        decoy: &Decoy,
        everywhere: bool,
    ) -> Result<Solution, Failure>;

    /// The last solution fails at these points. Answers whether it is worth going on.
    fn refuted(&mut self, refutations: &[&Refutation]) -> bool;

    /// The same if these obligations were left open.
    fn undecided(&mut self, obligations: &[String]) -> bool;
}

/// Finds exact barriers by the methods of [`crate::invariant`].
pub struct Polyhedra {
    request: Request,
    refutations: usize,
}

impl Polyhedra {
    pub fn new(most_cuts: usize) -> Self {
        let request = Request { everywhere: false, style: Style::Short, most_cuts };
        Self { request, refutations: 0 }
    }
}

impl BarrierFinder for Polyhedra {
    fn find(
        &mut self,
        subproblem: &mut Subproblem,
        decoy: &Decoy,
        everywhere: bool,
    ) -> Result<Solution, Failure> {
        complete(subproblem, decoy, Request { everywhere, ..self.request })
    }

    fn refuted(&mut self, _: &[&Refutation]) -> bool {
        self.refutations += 1;
        self.refutations <= MOST_REFUTATIONS
    }

    fn undecided(&mut self, _: &[String]) -> bool {
        self.request.style.next().map(|style| self.request.style = style).is_some()
    }
}
