//! The tree search, on as many threads as the budget allows.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use opacert_kernel::Table;
use opacert_model::Query;

use crate::fact::Fact;
use crate::node::{End, Node, Split};
use crate::outcome::{Outcome, Reason};
use crate::sampling::by_sampling;
use crate::threads::in_pool;
use crate::tuning::MAX_STUCK;
use crate::{Budget, recurrence, write};

/// Depth-first search may dwell far from a counterexample, so random points are tried after this
/// many nodes, and again whenever their number has doubled.
const FIRST_ATTACK: u64 = 32;

/// Proves the query or refutes it. A derivation still has to be replayed by the kernel.
pub fn decide(query: &Query, budget: &Budget) -> Outcome {
    if let Some(claim) = &query.recurrence {
        return recurrence::derive(query, claim, budget, |rest| decide(rest, budget));
    }
    let table = Table::default();
    BranchAndBound::new(query, budget)
        .on_its_threads(|search| match search.explore(Node::root(query, &table), &Scope::ROOT) {
            End::Closed(contradiction) => {
                Outcome::Proved(write::derivation(&table, &query.variables, &contradiction))
            }
            End::Refuted(counterexample) => Outcome::Refuted(counterexample),
            End::Undecided(reason) => Outcome::Undecided(reason),
        })
        .unwrap_or(Outcome::Undecided(Reason::NoThread))
}

/// A counterexample within a share of each variable's range around the point.
pub fn refute_around(
    query: &Query,
    point: &[f64],
    share: f64,
    budget: &Budget,
) -> Option<opacert_model::Counterexample> {
    let table = Table::default();
    BranchAndBound::new(query, budget).on_its_threads(|search| {
        let mut node = Node::root(query, &table);
        node.confine(point, share);
        match search.explore(node, &Scope::ROOT) {
            End::Refuted(counterexample) => Some(counterexample),
            End::Closed(_) | End::Undecided(_) => None,
        }
    })?
}

struct BranchAndBound<'a> {
    query: &'a Query,
    budget: &'a Budget<'a>,
    nodes: AtomicU64,
    stuck: AtomicUsize,
}

/// Lets a branch call off its siblings, and so all that is below them.
struct Scope<'a> {
    is_over: Option<&'a AtomicBool>,
    parent: Option<&'a Scope<'a>>,
}

impl Scope<'_> {
    const ROOT: Self = Self { is_over: None, parent: None };

    fn is_over(&self) -> bool {
        std::iter::successors(Some(self), |scope| scope.parent)
            .any(|scope| scope.is_over.is_some_and(|flag| flag.load(Relaxed)))
    }
}

impl<'a> BranchAndBound<'a> {
    fn new(query: &'a Query, budget: &'a Budget) -> Self {
        Self { query, budget, nodes: AtomicU64::new(0), stuck: AtomicUsize::new(0) }
    }

    fn on_its_threads<T: Send>(&self, work: impl FnOnce(&Self) -> T + Send) -> Option<T> {
        in_pool(self.budget.threads, || work(self))
    }

    fn reason_to_stop(&self, scope: &Scope) -> Option<Reason> {
        if self.budget.stop.is_cancelled() || scope.is_over() {
            return Some(Reason::Cancelled);
        }
        self.budget.is_due().then_some(Reason::Deadline)
    }

    fn explore(&self, mut node: Node, scope: &Scope) -> End {
        let count = self.nodes.fetch_add(1, Relaxed) + 1;
        if self.budget.nodes.is_some_and(|most| count > most) {
            return End::Undecided(Reason::Nodes);
        }
        if count >= FIRST_ATTACK
            && count.is_power_of_two()
            && let Some(counterexample) =
                by_sampling(self.query, count, (count / FIRST_ATTACK).min(16) as usize)
        {
            return End::Refuted(counterexample);
        }
        let split = match node.examine(&|| self.reason_to_stop(scope)) {
            Ok(split) => split,
            Err(end) => {
                self.stuck.fetch_add(
                    usize::from(matches!(end, End::Undecided(Reason::Stuck(_)))),
                    Relaxed,
                );
                return end;
            }
        };
        let is_over = AtomicBool::new(false);
        let scope = Scope { is_over: Some(&is_over), parent: Some(scope) };
        match self.branches(node, &split, 0..split.branches(), &scope) {
            Ok(denials) => End::Closed(split.conclude(denials)),
            Err(end) => end,
        }
    }

    /// The opposite of each branch's assumption, or else how the whole node ends.
    fn branches(
        &self,
        mut node: Node,
        split: &Split,
        range: Range<usize>,
        scope: &Scope,
    ) -> Result<Vec<Fact>, End> {
        if let Some(reason) = self.reason_to_stop(scope) {
            return Err(End::Undecided(reason));
        }
        if range.len() > 1 {
            let (middle, copy) = (range.start.midpoint(range.end), node.clone());
            let halves = rayon_core::join(
                || self.branches(copy, split, range.start..middle, scope),
                || self.branches(node, split, middle..range.end, scope),
            );
            return match halves {
                (Ok(first), Ok(second)) => Ok([first, second].concat()),
                (Err(a), Err(b)) => Err(if weight(&b) > weight(&a) { b } else { a }),
                (Err(end), _) | (_, Err(end)) => Err(end),
            };
        }
        let assumption = node.enter(split, range.start);
        let depth = node.depth;
        let end = match self.explore(node, scope) {
            End::Closed(contradiction) if contradiction.depths.contains(depth) => {
                return Ok(vec![assumption.close(contradiction)]);
            }
            // A contradiction that does without the assumption closes the siblings too.
            end => end,
        };
        // Next to a place that is too close to call, there may still be a counterexample.
        let goes_on =
            matches!(end, End::Undecided(Reason::Stuck(_))) && self.stuck.load(Relaxed) < MAX_STUCK;
        scope.is_over.iter().for_each(|flag| _ = flag.fetch_or(!goes_on, Relaxed));
        Err(end)
    }
}

/// Of two ends, the heavier is the one to report.
fn weight(end: &End) -> u8 {
    match end {
        End::Undecided(Reason::Cancelled) => 0,
        End::Undecided(Reason::Stuck(_) | Reason::Recurrence(_)) => 1,
        End::Undecided(Reason::Deadline | Reason::Nodes | Reason::NoThread) => 2,
        End::Closed(_) => 3,
        End::Refuted(_) => 4,
    }
}
