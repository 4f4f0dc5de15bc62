//! The tree search, on as many threads as the budget allows.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

use opacert_kernel::{Derivation, Formula, Sums, Table};
use opacert_model::Query;
use rustc_hash::FxHashMap;

use crate::fact::Fact;
use crate::node::{End, Node, Split};
use crate::outcome::{Outcome, Reason};
use crate::sampling::by_sampling;
use crate::stages::{Stages, nesting};
use crate::threads::in_pool;
use crate::tuning::{MAX_NESTING, MAX_STUCK};
use crate::{Budget, flow, listing, recurrence, write};

/// Depth-first search may dwell far from a counterexample, so random points are tried after this
/// many nodes, and again whenever their number has doubled. The cases of the goal do not
/// count: there may be hundreds, and each is settled as a query of its own.
const FIRST_ATTACK: u64 = 32;
/// The random points that are tried before a lack of bounds is blamed.
const LAST_ATTACK: usize = 8;

/// Proves the query or refutes it. A derivation still has to be replayed by the kernel.
pub fn decide(query: &Query, budget: &Budget) -> Outcome {
    decide_from(query, budget, &mut flow::Progress::default())
}

/// [`decide`], which for a flow goes on from where an earlier call about the same query has left off.
pub fn decide_from(query: &Query, budget: &Budget, progress: &mut flow::Progress) -> Outcome {
    if let Some(claim) = &query.recurrence {
        return recurrence::derive(query, claim, budget, |rest| decide(rest, budget));
    }
    if let Some(claim) = &query.flow {
        return flow::derive(query, claim, budget, decide, progress);
    }
    if query.listing.is_some() {
        return listing::decide(query, budget);
    }
    if nesting(query) > MAX_NESTING {
        return Outcome::Undecided(Reason::TooLarge);
    }
    let staged = Stages::of(query).map(|stages| derive(query, Some(&stages), budget));
    match staged {
        // A program over all the terms is dear, but sees more than a sweep.
        None
        | Some(Outcome::Undecided(Reason::TooLarge | Reason::Stuck(_) | Reason::Unbounded(_))) => {
            derive(query, None, budget)
        }
        Some(outcome) => outcome,
    }
}

fn derive(query: &Query, stages: Option<&Stages>, budget: &Budget) -> Outcome {
    let read = |table: &Table, end| match end {
        End::Closed(contradiction) => {
            let Derivation(lines) = write::derivation(table, &query.variables, &contradiction);
            let head = if stages.is_some() { Sums::STAGED } else { "" };
            Outcome::Proved(Derivation(head.to_owned() + &lines))
        }
        End::Refuted(counterexample) => Outcome::Refuted(counterexample),
        End::Undecided(reason @ Reason::Unbounded(_)) => {
            by_sampling(query, 0, LAST_ATTACK).map_or(Outcome::Undecided(reason), Outcome::Refuted)
        }
        End::Undecided(reason) => Outcome::Undecided(reason),
    };
    search(query, stages, budget, |_| {}, read).unwrap_or(Outcome::Undecided(Reason::NoThread))
}

/// Searches from the root as `prepare` leaves it. `read` gets the end on the search's own large
/// stack, which writing and freeing a derivation need. `None` if no thread can be started.
pub fn search<T: Send>(
    query: &Query,
    stages: Option<&Stages>,
    budget: &Budget,
    prepare: impl FnOnce(&mut Node) + Send,
    read: impl FnOnce(&Table, End) -> T + Send,
) -> Option<T> {
    let table = Table::default();
    in_pool(budget.threads, || {
        let mut root = Node::root(query, &table, stages);
        prepare(&mut root);
        read(&table, BranchAndBound::new(query, budget).explore(root, false, &Scope::default()))
    })
}

struct BranchAndBound<'a> {
    query: &'a Query,
    budget: &'a Budget<'a>,
    nodes: AtomicU64,
    /// The nodes that are no case of the goal.
    deep: AtomicU64,
    stuck: AtomicUsize,
    /// The opposites of the goal's cases that were closed with no other assumption. Cases come again
    /// within others: a guarded root in one stage is defined only if all earlier stages are.
    denied: Mutex<FxHashMap<Formula, Fact>>,
}

/// Lets a branch call off its siblings, and so all that is below them.
#[derive(Default)]
struct Scope<'a> {
    is_over: AtomicBool,
    parent: Option<&'a Scope<'a>>,
}

impl<'a> BranchAndBound<'a> {
    fn new(query: &'a Query, budget: &'a Budget<'a>) -> Self {
        Self {
            query,
            budget,
            nodes: AtomicU64::default(),
            deep: AtomicU64::default(),
            stuck: AtomicUsize::default(),
            denied: Mutex::default(),
        }
    }

    fn denied(&self) -> MutexGuard<'_, FxHashMap<Formula, Fact>> {
        self.denied.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn reason_to_stop(&self, scope: &Scope) -> Option<Reason> {
        let mut scopes = std::iter::successors(Some(scope), |scope| scope.parent);
        let is_over = scopes.any(|scope| scope.is_over.load(Relaxed));
        if is_over { Some(Reason::Cancelled) } else { Reason::to_stop(self.budget) }
    }

    fn explore(&self, mut node: Node, is_deep: bool, scope: &Scope) -> End {
        let count = self.nodes.fetch_add(1, Relaxed) + 1;
        if self.budget.nodes.is_some_and(|most| count > most) {
            return End::Undecided(Reason::Nodes);
        }
        let count = if is_deep { self.deep.fetch_add(1, Relaxed) + 1 } else { 0 };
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
                let is_stuck = matches!(end, End::Undecided(Reason::Stuck(_)));
                self.stuck.fetch_add(is_stuck.into(), Relaxed);
                return end;
            }
        };
        let scope = Scope { parent: Some(scope), ..Scope::default() };
        match self.branches(node, &split, 0..split.branches(), &scope) {
            Ok(denials) => End::Closed(split.conclude(denials)),
            Err(end) => end,
        }
    }

    /// How a node ends, if a few branches decide it.
    fn glance(&self, node: Node, scope: &Scope) -> Option<End> {
        let budget = &Budget { nodes: Some(FIRST_ATTACK - 1), ..*self.budget };
        let brief = BranchAndBound::new(self.query, budget);
        let end = brief.explore(node, false, scope);
        self.nodes.fetch_add(brief.nodes.into_inner(), Relaxed);
        Some(end).filter(|end| !matches!(end, End::Undecided(_)))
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
        let cases = split.cases_of_the_goal().get(range.clone());
        let known =
            |cases: &[Formula]| cases.iter().map(|it| self.denied().get(it).cloned()).collect();
        if let Some(denials) = cases.and_then(known) {
            return Ok(denials);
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
        let settled = node.nearby(&assumption).and_then(|nearby| self.glance(nearby, scope));
        let end = match settled.unwrap_or_else(|| self.explore(node, cases.is_none(), scope)) {
            End::Closed(contradiction) if contradiction.depths.contains(depth) => {
                let denial = assumption.close(contradiction);
                if let Some([case]) = cases.filter(|_| denial.depths.deepest() == 0) {
                    self.denied().insert(*case, denial.clone());
                }
                return Ok(vec![denial]);
            }
            // A contradiction that does without the assumption closes the siblings too.
            end => end,
        };
        // Next to a place that is too close to call, there may still be a counterexample.
        let goes_on =
            matches!(end, End::Undecided(Reason::Stuck(_))) && self.stuck.load(Relaxed) < MAX_STUCK;
        scope.is_over.fetch_or(!goes_on, Relaxed);
        Err(end)
    }
}

/// Of two ends, the heavier is the one to report.
fn weight(end: &End) -> u8 {
    match end {
        End::Undecided(Reason::Cancelled) => 0,
        End::Undecided(Reason::Stuck(_) | Reason::Recurrence(_)) => 1,
        End::Undecided(Reason::Deadline | Reason::Nodes | Reason::NoThread | Reason::TooLarge) => 2,
        End::Undecided(Reason::Unbounded(_)) => 3,
        End::Closed(_) => 4,
        End::Refuted(_) => 5,
    }
}
