//! What a learner hands to the search: families of decoys, and a way to find their barriers.

use std::rc::Rc;

use opacert_model::Obligation;
use opacert_plant::Run;

use crate::decoy::{Decoy, Member};
use crate::solution::Solution;
use crate::subproblem::Subproblem;

pub struct Toolbox {
    /// The decoys to try, from families or of its own.
    pub members: Vec<Member>,
    /// Makes a finder for each member.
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

/// Why a search has found no barrier.
pub enum Failure {
    /// A run that the decoy cannot follow, or that breaks what seemed to be a tie.
    Defeated(Run),
    /// More work might do it.
    Unfinished,
    Stuck,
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
