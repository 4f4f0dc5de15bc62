//! How much work each stage gets. Work is counted in nominal seconds and never clocked, so that
//! a run on one thread is the same on any machine.

use opacert_kernel::Derivation;
use opacert_model::{Flow, Problem, Query, Witness};

/// Points tried by the cheap attack on one obligation.
pub const SAMPLES: usize = 24;
/// Points tried where nearly any will do.
pub const FEW_SAMPLES: usize = 8;
/// Where the prover is stuck on a requirement, so many attacks follow, each twice as long.
pub const LAST_ATTACKS: u64 = 6;
/// The first try at showing that a formula is defined. Real ones take a handful of branches.
pub const DEFINED: f64 = 0.25;
/// The longest try at that for a model to which there is an alternative.
pub const DEFINED_IF_OPTIONAL: f64 = 16.0;

/// The prover's first look at one obligation of a candidate.
pub const FIRST_LOOK: f64 = 0.5;
/// The first look at a flowpipe, which is one long proof.
pub const FIRST_FLOWPIPE_LOOK: f64 = 1.0;
/// A look ends early once its pivots alone have taken this many times its length.
pub const PIVOTING: f64 = 1.5;
/// Each further look at a candidate is this many times as long as the last.
pub const GROWTH: f64 = 4.0;
/// For all other obligations together, of evidence that is already known to be invalid.
pub const AFTER_REFUTATION: f64 = 1.0;
/// For an obligation that the solvers were to decide, and found to have no room to spare.
pub const WITHOUT_ROOM: f64 = 10.0;
/// For each obligation with π in the place of its decimal, before an estimate has to do.
pub const TRUE_PI: f64 = 1.0;
/// For the margin that a certificate needs against its model's error.
pub const MARGIN: f64 = 4.0;
/// For a leak in spite of decoys that may stay at a wall which the model's cross.
pub const AT_A_DOUBTFUL_WALL: f64 = 1.0;
/// For showing that no real run crosses a wall.
pub const WALL_THAT_HOLDS: f64 = 0.5;
/// For the certificate that backs a checked one up on a finer model.
pub const BACKING: f64 = 20.0;
/// A doubt that outlasts this many finer models is not about their accuracy.
pub(crate) const MOST_REFINEMENTS: usize = 2;
/// The solvers get this many real seconds, for all obligations, for each nominal one.
pub const SOLVERS_SLOWER: f64 = 40.0;

/// A witness of a linear plant is unrolled, so that the solvers see all of it, if that takes no more
/// than the first of these many terms. Past the second it never is.
pub const UNROLLED: (usize, usize) = (400, 1_000_000);
/// A witness with more terms than this that are not linear takes long even to unroll and to attack.
pub const UNROLLED_CURVES: usize = 2000;
/// For each ordinary query beside a recurrence. Those are about the starts alone, and seldom fail.
pub const COMPUTED: f64 = 10.0;
/// For the flowpipe of a given witness's decoys, with its share of the time. The rest is for the unrolled query.
pub const FOLLOWING: (f64, f64) = (60.0, 0.6);

/// What one call to a learner counts as.
pub const PROPOSAL: f64 = 0.05;
/// A learner waits this much for each that is named before it and is still at work.
pub const HEAD_START: f64 = 0.25;
/// The searcher that is likely to decide gets this many times another's share.
pub const FAVOUR: f64 = 4.0;
/// The search for a leak works this long before its estimate is believed.
pub const ESTIMATE: f64 = 0.1;

/// Even on the largest query, a look takes in this many branches per nominal second: each state
/// needs a few.
const LEAST_NODES: f64 = 800.0;
/// Branches per second, times the size of the query's graph.
const NODE_RATE: f64 = 200_000.0;
/// A flowpipe or a listing counts its work in branches of a fixed size.
const FLOW_RATE: f64 = 700.0;

/// For each move of a flowpipe's proof and each curved term of its step. That is several times what it took to find.
const TERM_OF_A_MOVE: f64 = 1e-3;

/// For a flow that is much like the one which that derivation is about.
pub fn like_flowpipe(flow: &Flow, derivation: &Derivation) -> f64 {
    TERM_OF_A_MOVE * flow.curves().len() as f64 * opacert_prover::moves_in(derivation) as f64
}

/// About the most terms that a linear plant's steps have in all.
pub fn unrolled_terms(problem: &Problem, witness: &Witness) -> usize {
    witness.inputs.len() * problem.states.len() * (problem.states.len() + problem.inputs.len())
}

/// The branches that the prover gets through in about that many seconds.
pub fn nodes(query: &Query, seconds: f64) -> u64 {
    if query.flow.is_some() || query.listing.is_some() {
        return (seconds * FLOW_RATE) as u64;
    }
    (seconds * (NODE_RATE / query.graph.size() as f64).max(LEAST_NODES)) as u64
}
