//! Cheap ways to a counterexample, which prove nothing when they fail.

use opacert_model::{Counterexample, Query};

use crate::Budget;
use crate::node::{End, Node};
use crate::sampling::{by_rounding, violations};
use crate::search::search;
use crate::stages::{Stages, nesting};
use crate::tuning::MAX_NESTING;

/// The starting points that the sampler goes through for one answer.
const STARTS_PER_SAMPLE: usize = 24;
/// How far from the point a repair looks, as a share of each range, and for how many nodes.
const REPAIR: (f64, u64) = (1e-4, 30);
/// The sweeps of a repair in a query of many stages.
const REPAIR_SWEEPS: usize = 2;
/// A repair is a small search, so an attack makes no more than this many.
const MAX_REPAIRS: usize = 2;

/// Follows gradients toward a violation from about `effort` random points.
pub fn attack(query: &Query, seed: u64, effort: usize) -> Option<Counterexample> {
    if query.is_computed() {
        return None;
    }
    let mut points = violations(query, seed, effort.div_ceil(STARTS_PER_SAMPLE));
    points
        .by_ref()
        .take(MAX_REPAIRS)
        .find_map(|point| refute_near(query, &point))
        .or_else(|| points.find_map(|point| by_rounding(query, &point)))
}

/// An exact counterexample at or next to a point that is one up to rounding.
pub fn refute_near(query: &Query, point: &[f64]) -> Option<Counterexample> {
    if point.len() != query.variables.len() || !point.iter().all(|value| value.is_finite()) {
        return None;
    }
    let confine = |root: &mut Node| root.confine(point, REPAIR.0);
    let found = |_: &_, end| if let End::Refuted(found) = end { Some(found) } else { None };
    by_rounding(query, point).or_else(|| {
        (nesting(query) <= MAX_NESTING).then_some(())?;
        let stages = Stages::of(query).map(|_| Stages::with_sweeps(REPAIR_SWEEPS));
        search(query, stages.as_ref(), &Budget::of_nodes(REPAIR.1), confine, found)?
    })
}
