//! Queries whose terms are nested very deeply, as an integrator's are in many substeps.
//!
//! Their sums are staged, and the deep terms get no columns in a node's program: a sweep stands in for them.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use opacert_kernel::{Table, Term};
use opacert_model::{Node, Query};
use rustc_hash::FxHashMap;

use crate::sweep::MOST_VARIABLES;

/// With fewer levels of terms within terms, a program over all of them is quick enough.
const DEEP: usize = 24;
/// Such a program takes about as long as nesting² / this sweeps, so it is tried after that many.
const SQUARED_LEVELS_PER_SWEEP: usize = 512;
const LEAST_SWEEPS: usize = 3;

/// What all the nodes of one search share.
pub struct Stages {
    levels: Mutex<FxHashMap<Term, usize>>,
    sweeps_left: AtomicUsize,
}

/// The most levels of terms within terms, once sums are flattened.
pub fn nesting(query: &Query) -> usize {
    levels(query, |node| !matches!(node, Node::Sum(..)))
}

/// The most nodes that count on a path to the top.
fn levels(query: &Query, counts: fn(&Node) -> bool) -> usize {
    let mut levels = vec![0; query.graph.size()];
    for id in query.graph.reachable([query.premise.0, query.conclusion.0]) {
        let node = query.graph.node(id);
        let below = node.children().into_iter().map(|child| levels[child.index()]).max();
        levels[id.index()] = below.unwrap_or(0) + usize::from(counts(node));
    }
    levels[query.premise.0.index()].max(levels[query.conclusion.0.index()])
}

impl Stages {
    /// `None` unless sweeps suit the query. A mere chain of maxima is settled sooner without.
    pub fn of(query: &Query, nesting: usize) -> Option<Self> {
        let sweeps = LEAST_SWEEPS + nesting.saturating_mul(nesting) / SQUARED_LEVELS_PER_SWEEP;
        let computes = |node: &Node| match node {
            Node::Sum(terms, _) => terms.len() > 1,
            _ => matches!(node, Node::Product(..) | Node::Apply(..)),
        };
        let is_narrow = query.variables.len() <= MOST_VARIABLES;
        (is_narrow && nesting >= DEEP && levels(query, computes) >= DEEP)
            .then(|| Self::with_sweeps(sweeps))
    }

    pub fn with_sweeps(sweeps: usize) -> Self {
        Self { levels: Mutex::default(), sweeps_left: sweeps.into() }
    }

    /// Counts a sweep, and says whether there was one left.
    pub fn take_a_sweep(&self) -> bool {
        self.sweeps_left.try_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok()
    }

    pub fn is_deep(&self, table: &Table, root: Term) -> bool {
        let mut levels = self.levels.lock().unwrap_or_else(PoisonError::into_inner);
        for term in table.below(vec![root], |term| levels.contains_key(&term)) {
            let below = table.shape(term).parts().iter().map(|part| levels[part]).max();
            levels.insert(term, below.map_or(0, |level| level + 1));
        }
        levels[&root] >= DEEP
    }
}
