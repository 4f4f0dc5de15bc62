//! How a decoy turns the change d that its terms ask for into an input that it may give.

use opacert_model::{Expr, Graph, Rational, Relation};
use opacert_numeric::decimal::significant;
use opacert_synthesis::{clamped, rewrite};

use super::{Ground, OfSlot, Slot, Term};

/// Without a horizon, a change below this share of the largest is not made. The decoy then ends by
/// copying the input exactly, and an invariant for that is far easier to find.
const DEAD_BAND: f64 = 0.15;

/// An input, given as a variable, and one end of its range.
#[derive(Clone, Copy, PartialEq)]
pub struct End {
    pub input: usize,
    pub is_upper: bool,
}

impl End {
    pub fn both(input: usize) -> [Self; 2] {
        [true, false].map(|is_upper| Self { input, is_upper })
    }
}

/// Each input goes a share of the way to the end that d points to, unless that end is unused. This
/// is linear in u. A clamp on u + d is not, and would cost a proof as much as d gains.
///
/// `change` gives d, and `largest` about how large it gets, as a share of the input's range.
pub fn steered(
    ground: &Ground,
    graph: &mut Graph,
    unused: &[End],
    [change, largest]: [OfSlot; 2],
) -> Vec<Expr> {
    let plant = ground.plant;
    let mut wanted = plant.input.clone();
    for (input, value) in plant.inputs().zip(&mut wanted) {
        let change = change(graph, Slot::Input(input));
        let change = rewrite(graph, change, &[]);
        if graph.as_constant(change).is_some_and(Rational::is_zero) {
            continue;
        } else if let Some(levels) = &plant.variables[input].values {
            *value = nearest_level(graph, levels, *value, change);
            continue;
        }
        let largest = largest(graph, Slot::Input(input));
        let dead_band = dead_band(ground, graph, largest);
        let ends = End::both(input).into_iter().filter(|end| !unused.contains(end));
        let moves = ends.map(|end| (Rational::ONE, towards(ground, graph, end, change, dead_band)));
        let terms = [(Rational::ONE, *value)].into_iter().chain(moves).collect();
        *value = graph.sum(terms, Rational::ZERO);
    }
    within_limits(ground, graph, wanted)
}

/// How an input moves, to first order, as a term's weight leaves zero on the side of its present one.
pub fn first_effect(ground: &Ground, graph: &mut Graph, input: usize, term: &Term) -> Expr {
    let change = graph.scaled(significant(term.weight * term.size, 3), term.feature);
    let zero = graph.constant(Rational::ZERO);
    let per_weight = significant((term.weight * term.size).abs().recip(), 3);
    let moves =
        End::both(input).map(|end| (per_weight.clone(), towards(ground, graph, end, change, zero)));
    graph.sum(moves.into(), Rational::ZERO)
}

fn dead_band(ground: &Ground, graph: &mut Graph, largest: Expr) -> Expr {
    let share = if ground.plant.problem.horizon.is_some() { 0.0 } else { DEAD_BAND };
    let band = graph.scaled(significant(share, 2), largest);
    let short = graph.as_constant(band).map(|it| significant(it.to_f64(), 2));
    short.map_or(band, |it| graph.constant(it))
}

/// clamp(±d/width − dead band, 0, 1) · (end − u)
fn towards(ground: &Ground, graph: &mut Graph, end: End, change: Expr, dead_band: Expr) -> Expr {
    let range = ground.plant.variables[end.input].interval();
    let (sign, at) = if end.is_upper {
        (Rational::ONE, range.upper.clone())
    } else {
        (-Rational::ONE, range.lower.clone())
    };
    let weight = &sign * significant(range.width().to_f64().recip(), 3);
    let share = graph.sum(vec![(weight, change), (-Rational::ONE, dead_band)], Rational::ZERO);
    let [zero, one] = [Rational::ZERO, Rational::ONE].map(|it| graph.constant(it));
    // Both factors are positive, which reads best once they are written.
    let (share, input) = (graph.min(vec![share, one]), graph.variable(end.input));
    let (share, way) = (graph.max(vec![share, zero]), graph.sum(vec![(-&sign, input)], &sign * at));
    let moved = graph.product(share, way);
    graph.scaled(sign, moved)
}

/// Clamps by the limits that are not an input's range. Even a copied input needs those that depend
/// on the state.
fn within_limits(ground: &Ground, graph: &mut Graph, wanted: Vec<Expr>) -> Vec<Expr> {
    let plant = ground.plant;
    let is_changed = |it: &usize| match plant.inputs().contains(it) {
        true => wanted[it - plant.inputs().start] != plant.input[it - plant.inputs().start],
        false => true,
    };
    let may_fail = |excess: &Expr| {
        let variables = graph.variables_in([excess.0]);
        let is_range = variables.len() == 1
            && plant.inputs().contains(&variables[0])
            && plant.range_of(graph, *excess).is_some_and(|(_, most)| most <= 0.0);
        !is_range && variables.iter().any(is_changed)
    };
    let excesses = ground.checks.input.iter().rev().map(|check| check.excess);
    let excesses: Vec<Expr> = excesses.filter(may_fail).collect();
    clamped(graph, plant.inputs(), &plant.steerable(), wanted, &excesses)
}

/// The level nearest to `input + change`. A small change gives the input itself, so that a proof
/// sees the copy without going through the levels.
fn nearest_level(graph: &mut Graph, levels: &[Rational], input: Expr, change: Expr) -> Expr {
    let half = Rational::new(1, 2);
    let Some(least) = levels.windows(2).map(|it| (&it[1] - &it[0]) * &half).min() else {
        return input;
    };
    let mut nearest = graph.constant(levels[0].clone());
    for pair in levels.windows(2) {
        let edge = (&pair[0] + &pair[1]) * &half;
        let past = graph.sum(vec![(Rational::ONE, input), (Rational::ONE, change)], -edge);
        let (is_past, level) =
            (graph.compare(past, Relation::AtLeast), graph.constant(pair[1].clone()));
        nearest = graph.choose(is_past, level, nearest);
    }
    let (least, size) = (graph.constant(least), graph.abs(change));
    let is_small = graph.relate(least, Relation::Above, size);
    graph.choose(is_small, input, nearest)
}
