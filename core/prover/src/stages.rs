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
const LEAST_SWEEPS: usize = 4;

/// What all the nodes of one search share.
pub struct Stages {
    levels: Mutex<FxHashMap<Term, usize>>,
    sweeps_left: AtomicUsize,
}

/// The most levels of terms within terms, once sums are flattened.
pub fn nesting(query: &Query) -> usize {
    most_levels(query, |node, below| below + usize::from(!matches!(node, Node::Sum(..))))
}

/// `level` gives a node's from the highest among its children.
fn most_levels(query: &Query, level: fn(&Node, usize) -> usize) -> usize {
    let mut levels = vec![0; query.graph.size()];
    for id in query.graph.reachable([query.premise.0, query.conclusion.0]) {
        let node = query.graph.node(id);
        let below = node.children().into_iter().map(|child| levels[child.index()]).max();
        levels[id.index()] = level(node, below.unwrap_or(0));
    }
    levels.into_iter().max().unwrap_or(0)
}

impl Stages {
    /// `None` unless sweeps suit the query. Only the levels within one step of a run count, since a sweep
    /// does not narrow inner terms by what is known of them. A mere chain of maxima is settled sooner without.
    pub fn of(query: &Query) -> Option<Self> {
        (query.variables.len() <= MOST_VARIABLES).then_some(())?;
        let nested = most_levels(query, |node, below| match node {
            Node::Hold(_) => 0,
            _ if node.is_curved() => below + 1,
            _ => below,
        });
        let computed = || {
            most_levels(query, |node, below| match node {
                Node::Sum(terms, _) => below + usize::from(terms.len() > 1),
                _ => below + usize::from(matches!(node, Node::Product(..) | Node::Apply(..))),
            })
        };
        let sweeps = LEAST_SWEEPS + nested.saturating_mul(nested) / SQUARED_LEVELS_PER_SWEEP;
        (nested >= DEEP && computed() >= DEEP).then(|| Self::with_sweeps(sweeps))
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
