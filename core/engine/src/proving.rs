//! Holds the prover to a share of work.

use opacert_budget::{Budget, Meter};
use opacert_model::Query;
use opacert_prover::{Outcome, Progress, Reason, attack, decide_from};

use crate::{Stop, effort};

/// Gives the prover about so many nominal seconds, and returns how many it took. Its branches are
/// counted, and so are its pivots, since one branch in long rationals can cost as much as a thousand.
pub fn decide_within(
    query: &Query,
    seconds: Option<f64>,
    threads: usize,
    stop: Stop,
) -> (Outcome, f64) {
    go_on_within(query, &mut Progress::default(), seconds, threads, stop)
}

/// [`decide_within`], from where the last look at the query has left off.
pub fn go_on_within(
    query: &Query,
    progress: &mut Progress,
    seconds: Option<f64>,
    threads: usize,
    stop: Stop,
) -> (Outcome, f64) {
    let meter = Meter::up_to(seconds.map_or(f64::INFINITY, |it| effort::PIVOTING * it));
    let nodes = seconds.map(|seconds| effort::nodes(query, seconds));
    let budget = Budget { stop, nodes, threads, meter: Some(&meter) };
    let outcome = match decide_from(query, &budget, progress) {
        Outcome::Undecided(Reason::Deadline) if !stop.is_due() => Outcome::Undecided(Reason::Nodes),
        outcome => outcome,
    };
    let in_vain = seconds.filter(|_| matches!(outcome, Outcome::Undecided(_)));
    (outcome, meter.seconds().max(in_vain.unwrap_or_default()))
}

/// Gives the prover all the time that is left. It stops short where one point is too close to call,
/// and a counterexample elsewhere is then looked for ever more widely.
pub fn decide_patiently(query: &Query, stop: Stop) -> Outcome {
    let reason = match decide_within(query, None, 1, stop).0 {
        Outcome::Undecided(reason) => reason,
        decided => return decided,
    };
    let mut rounds = (0..effort::LAST_ATTACKS).take_while(|_| !stop.is_due());
    let found = rounds.find_map(|round| attack(query, round, effort::SAMPLES << round));
    found.map_or(Outcome::Undecided(reason), Outcome::Refuted)
}

/// Whether the prover may yet decide with more work.
pub fn is_for_lack_of_work(reason: &Reason) -> bool {
    !matches!(
        reason,
        Reason::Stuck(_) | Reason::Unbounded(_) | Reason::Recurrence(_) | Reason::TooLarge
    )
}
