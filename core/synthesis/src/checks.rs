//! What a decoy must achieve, as formulas that have to stay at or below zero.

use std::cmp::Ordering;
use std::mem::take;

use opacert_model::{Cond, Expr, Function, Graph, Norm, Obligation, Rational, Relation};
use opacert_numeric::{Region, conjuncts, listed_values};
use opacert_plant::{TOUCH, spread};

use crate::algebra::{
    convex_pieces, differences, extremes_of, implies, plus, rewrite_all, rewrite_condition, total,
};
use crate::plant::PlantPair;
use crate::tuning::NOISE;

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

    /// That it is passed, or does not apply.
    pub fn holds(&self, graph: &mut Graph) -> Cond {
        let room = graph.negated(self.excess);
        let passes =
            graph.compare(room, if self.strict { Relation::Above } else { Relation::AtLeast });
        self.given.map_or(passes, |given| implies(graph, given, passes))
    }

    /// The most that its excess may be in floats, as a share of its scale.
    pub(crate) fn limit(&self) -> f64 {
        if self.strict { -TOUCH } else { NOISE }
    }

    /// With the scale by which the excess moves across the variables' ranges.
    fn measured(plant: &PlantPair, graph: &Graph, excess: Expr) -> Self {
        Self::new(excess, 2.0 * spread(graph, excess, &plant.ranges))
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
    /// The secret run's being within the fence, which only a barrier can see to.
    pub fence: Vec<Check>,
    pub input: Vec<Check>,
}

impl Checks {
    /// The decoy is to keep to `cover`, a part of the non-secret set, whenever it has to be in that.
    pub fn new(plant: &PlantPair, graph: &mut Graph, cover: Cond) -> Self {
        let open = plant.closed_loop(take(graph), &plant.decoy.state, &plant.input);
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
        let (stays, always) = (
            plant.within_fence(graph, plant.decoy.is_state, &[&plant.decoy.state]),
            graph.truth(true),
        );
        let fence = plant.within_fence(graph, always, &[&plant.secret.state]);
        Self {
            start: of_set(plant, graph, starts, None),
            distance: distances(plant, graph, &open.outputs),
            cover: of_set(plant, graph, cover, Some(plant.secret.on_its_side)),
            pieces: pieces.into_iter().map(|piece| of_set(plant, graph, piece, None)).collect(),
            state: of_set(plant, graph, stays, None),
            fence: of_set(plant, graph, fence, None),
            input: of_set(plant, graph, input, None),
        }
    }

    /// What is asked of every related pair of states, apart from the decoy's being in X.
    pub fn of_a_pair(&self, plant: &PlantPair) -> Vec<Check> {
        [&self.distance[..], if plant.masks() { &self.cover } else { &[] }].concat()
    }
}

fn of_set(plant: &PlantPair, graph: &mut Graph, set: Cond, given: Option<Cond>) -> Vec<Check> {
    let mut checks = Vec::new();
    for part in conjuncts(graph, set) {
        let is_mode = listed_values(graph, part).is_some_and(|(_, values)| values.len() > 1);
        let (excess, strict) = excess_of(graph, &Region::of(graph, part));
        for excess in extremes_of(graph, excess, Ordering::Greater) {
            checks.push(Check { strict, given, is_mode, ..Check::measured(plant, graph, excess) });
        }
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
fn distances(plant: &PlantPair, graph: &mut Graph, [own, decoys]: &[Vec<Expr>; 2]) -> Vec<Check> {
    let (problem, gaps) = (&plant.problem, differences(graph, decoys, own));
    let mut excesses = Vec::new();
    for (index, gap) in gaps.iter().enumerate() {
        for sign in [Rational::ONE, -Rational::ONE] {
            excesses.push(graph.sum(vec![(sign, *gap)], -problem.precision_of(index)));
        }
    }
    if problem.norm == Norm::Euclidean && gaps.len() > 1 && !problem.delta.is_zero() {
        let square = |gap: &Expr| graph.apply(Function::Power(2.into()), *gap);
        let squares: Vec<Expr> = gaps.iter().map(square).collect();
        let squared = total(graph, squares);
        let length = graph.apply(Function::Power(Rational::new(1, 2)), squared);
        excesses.push(plus(graph, length, -&problem.delta));
    }
    let flat = rewrite_all(graph, &excesses, &[]).into_iter();
    flat.map(|it| Check { is_distance: true, ..Check::measured(plant, graph, it) }).collect()
}
