//! Holds the prover to a share of work.

use opacert_budget::{Budget, Meter};
use opacert_model::Query;
use opacert_prover::{Outcome, Reason, decide};

use crate::{Stop, effort};

/// Gives the prover about so many nominal seconds, and returns how many it took. Its branches are
/// counted, and so are its pivots, since one branch in long rationals can cost as much as a thousand.
pub fn decide_within(
    query: &Query,
    seconds: Option<f64>,
    threads: usize,
    stop: Stop,
) -> (Outcome, f64) {
    let meter = Meter::up_to(seconds.map_or(f64::INFINITY, |it| effort::PIVOTING * it));
    let nodes = seconds.map(|seconds| effort::nodes(query, seconds));
    let outcome = match decide(query, &Budget { stop, nodes, threads, meter: Some(&meter) }) {
        Outcome::Undecided(Reason::Deadline) if !stop.is_due() => Outcome::Undecided(Reason::Nodes),
        outcome => outcome,
    };
    let in_vain = seconds.filter(|_| matches!(outcome, Outcome::Undecided(_)));
    (outcome, meter.seconds().max(in_vain.unwrap_or_default()))
}
