//! The prover, with the kernel replaying all that it claims.

mod claims;
mod decoys;
mod flow_sets;
mod flows;
mod mutation;
mod networks;
#[path = "../../../kernel/tests/kernel/query.rs"]
mod query;
mod random;
mod recurrences;
mod second_order;
mod spellings;
mod stages;
mod trails;
mod tubes;
mod unbounded;

use opacert_kernel::replay_query;
use opacert_model::Query;
use opacert_prover::{Budget, Outcome, decide};

const VEHICLE: &str = include_str!("../../../../examples/cases/paper-vehicle/problem.toml");
const LEARNED: &str =
    include_str!("../../../../examples/cases/paper-vehicle/certificate-learned.json");

/// Whether the query holds, if that is decided within so many nodes.
fn truth_of(query: &Query, nodes: u64, about: &str) -> Option<bool> {
    match decide(query, &Budget::of_nodes(nodes)) {
        Outcome::Proved(derivation) => {
            assert_eq!(replay_query(query, &derivation), Ok(()), "{about}");
            Some(true)
        }
        Outcome::Refuted(counterexample) => {
            let point: Vec<_> = counterexample.point.into_iter().map(|named| named.value).collect();
            assert!(query.refute(&point).is_some(), "{about}");
            Some(false)
        }
        Outcome::Undecided(_) => None,
    }
}
