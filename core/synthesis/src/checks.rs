//! What a decoy must achieve, as formulas that have to stay at or below zero.

use std::cmp::Ordering;

use fastrand::Rng;
use opacert_model::{Cond, Expr, Function, Graph, Norm, Obligation, Problem, Rational, Relation};
use opacert_numeric::{Region, Tape, conjuncts, listed_values};

use crate::algebra::{convex_pieces, extremes_of, rewrite_all, rewrite_condition};
use crate::plant::PlantPair;

const SCALE_SAMPLES: usize = 16;
const MOST_PIECES: usize = 6;

#[derive(Clone, Copy)]
pub struct Check {
    pub excess: Expr,
    /// The excess has to stay below zero.
    pub strict: bool,
    /// It applies only where this holds.
    pub given: Option<Cond>,
    /// It compares outputs with δ.
    pub is_distance: bool,
    /// It says that a variable has one of its listed values, so its slope means nothing.
    pub is_mode: bool,
    /// A typical size of the excess.
    pub scale: f64,
}

impl Check {
    pub fn new(excess: Expr, scale: f64) -> Self {
        Self { excess, strict: false, given: None, is_distance: false, is_mode: false, scale }
    }
}

/// Over the plant's variables, with the decoy's inputs in the place of the inputs.
#[derive(Clone)]
pub struct Checks {
    pub start: Vec<Check>,
    pub distance: Vec<Check>,
    /// Being in the cover, where the secret run is in the secret set.
    pub cover: Vec<Check>,
    /// Being in each piece of the cover.
    pub pieces: Vec<Vec<Check>>,
    pub state: Vec<Check>,
    pub input: Vec<Check>,
}

impl Checks {
    /// The decoy is to keep to `cover`, a part of the non-secret set, whenever it has to be in that.
    pub fn new(plant: &PlantPair, graph: &mut Graph, cover: Cond) -> Self {
        let (problem, own) = (&plant.problem, std::mem::take(graph));
        let open = plant.closed_loop(own, &plant.decoy.state, &plant.input);
        let asked =
            [Obligation::StartAllowed, Obligation::InputAllowed].map(|it| open.asked_by(it));
        *graph = open.graph;
        let [start, input] = asked.map(|set| rewrite_condition(graph, set, &[]));
        let mut starts = conjuncts(graph, start);
        if !plant.masks() {
            let whole = conjuncts(graph, plant.decoy.on_its_side);
            starts.retain(|part| !whole.contains(part));
            starts.insert(0, cover);
        }
        let (starts, pieces) = (graph.all(starts), convex_pieces(graph, cover, MOST_PIECES));
        let pair = [&plant.secret.state[..], &plant.decoy.state];
        let stays = plant.within_fence(graph, plant.decoy.is_state, &pair);
        let mut checks = Self {
            start: of_set(graph, starts, None),
            distance: distances(problem, graph, &open.outputs),
            cover: of_set(graph, cover, Some(plant.secret.on_its_side)),
            pieces: pieces.into_iter().map(|piece| of_set(graph, piece, None)).collect(),
            state: of_set(graph, stays, None),
            input: of_set(graph, input, None),
        };
        let Self { start, distance, cover, pieces, state, input } = &mut checks;
        for list in [start, distance, cover, state, input].into_iter().chain(pieces) {
            measure(plant, graph, list);
        }
        checks
    }

    /// What is asked of every related pair of states, apart from the decoy's being in X.
    pub fn of_a_pair(&self, plant: &PlantPair) -> Vec<Check> {
        [&self.distance[..], if plant.masks() { &self.cover } else { &[] }].concat()
    }
}

fn of_set(graph: &mut Graph, set: Cond, given: Option<Cond>) -> Vec<Check> {
    let mut checks = Vec::new();
    for part in conjuncts(graph, set) {
        let is_mode = listed_values(graph, part).is_some_and(|(_, values)| values.len() > 1);
        let (excess, strict) = excess_of(graph, &Region::of(graph, part));
        let check = |excess| Check { strict, given, is_mode, ..Check::new(excess, 1.0) };
        checks.extend(extremes_of(graph, excess, Ordering::Greater).into_iter().map(check));
    }
    checks
}

/// How far a point is from being in the region, and whether zero is too far.
fn excess_of(graph: &mut Graph, region: &Region) -> (Expr, bool) {
    match region {
        Region::Leaf(constraint) => {
            let value = constraint.signed(graph);
            let is_equality = constraint.relation == Relation::Equal;
            let excess = if is_equality { graph.abs(value) } else { graph.negated(value) };
            (excess, constraint.relation == Relation::Above)
        }
        Region::All(parts) if parts.is_empty() => (graph.constant(-Rational::ONE), false),
        Region::Any(parts) if parts.is_empty() => (graph.constant(Rational::ONE), false),
        Region::All(parts) | Region::Any(parts) => {
            let (excesses, strict): (Vec<Expr>, Vec<bool>) =
                parts.iter().map(|part| excess_of(graph, part)).unzip();
            let needs_all = matches!(region, Region::All(_));
            let excess = if needs_all { graph.max(excesses) } else { graph.min(excesses) };
            (excess, !strict.contains(&false))
        }
    }
}

/// The outputs' closeness with excesses that grow linearly: a box, and a length in place of its square.
fn distances(problem: &Problem, graph: &mut Graph, [own, decoys]: &[Vec<Expr>; 2]) -> Vec<Check> {
    let pairs = decoys.iter().zip(own);
    let gaps: Vec<Expr> = pairs.map(|(y_hat, y)| graph.difference(*y_hat, *y)).collect();
    let mut excesses = Vec::new();
    for (index, gap) in gaps.iter().enumerate() {
        for sign in [Rational::ONE, -Rational::ONE] {
            excesses.push(graph.sum(vec![(sign, *gap)], -problem.precision_of(index)));
        }
    }
    if problem.norm == Norm::Euclidean && gaps.len() > 1 && !problem.delta.is_zero() {
        let square = |gap: &Expr| (Rational::ONE, graph.apply(Function::Power(2.into()), *gap));
        let squares = gaps.iter().map(square).collect();
        let squared = graph.sum(squares, Rational::ZERO);
        let length = graph.apply(Function::Power(Rational::new(1, 2)), squared);
        excesses.push(graph.sum(vec![(Rational::ONE, length)], -&problem.delta));
    }
    let check = |excess| Check { is_distance: true, ..Check::new(excess, 1.0) };
    rewrite_all(graph, &excesses, &[]).into_iter().map(check).collect()
}

/// Sets each scale to the spread of the excess over random corners of the variables' ranges.
fn measure(plant: &PlantPair, graph: &Graph, checks: &mut [Check]) {
    let mut tape = Tape::new(graph, checks.iter().map(|check| check.excess.0));
    let mut spreads = vec![(f64::INFINITY, f64::NEG_INFINITY); checks.len()];
    let mut rng = Rng::with_seed(0);
    for round in 0..SCALE_SAMPLES {
        let mut share = || if round % 4 == 0 { rng.f64() } else { f64::from(rng.bool()) };
        let point: Vec<f64> =
            plant.ranges.iter().map(|(low, high)| low + share() * (high - low)).collect();
        for ((least, most), value) in spreads.iter_mut().zip(tape.run(&point).values()) {
            (*least, *most) = (least.min(value), most.max(value));
        }
    }
    for (check, (least, most)) in checks.iter_mut().zip(spreads) {
        check.scale =
            Some(most - least).filter(|spread| spread.is_finite() && *spread > 0.0).unwrap_or(1.0);
    }
}
