//! Short proofs of claims about secret runs.

use opacert_model::Query;
use opacert_prover::{Outcome, decide};

use crate::Stop;

/// The prover's limit for one query.
const BRANCHES: u64 = 32;

/// Whether the query holds, if a short search and the kernel can tell.
pub fn holds(query: &Query, stop: Stop) -> Option<bool> {
    match decide(query, &stop.budget(Some(BRANCHES), 1)) {
        Outcome::Proved(proof) => opacert_kernel::replay_query(query, &proof).ok().map(|()| true),
        Outcome::Refuted(_) => Some(false),
        Outcome::Undecided(_) => None,
    }
}
