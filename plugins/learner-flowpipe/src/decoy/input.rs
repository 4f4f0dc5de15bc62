//! How a decoy turns the change that its terms ask for into an input that it may give.

use opacert_model::{Expr, Graph, Interval, Rational, Relation};
use opacert_synthesis::{clamped, rewrite};

use super::{Ground, Slot};

/// For a change d of an input u that has the middle m and the radius r.
#[derive(Clone, Copy, PartialEq)]
pub enum Law {
    /// u + d, clamped.
    Added,
    /// u + d − |d|·(u − m)/r, which goes a share of the way to the end that d points to. It is linear
    /// in u, so a proof need not split the inputs.
    Blended,
    /// u + d. It is not allowed, but its gradient at d = 0 tells which terms are worth having.
    Unlimited,
}

pub fn by_law(
    ground: &Ground,
    graph: &mut Graph,
    law: Law,
    change: &dyn Fn(&mut Graph, Slot) -> Expr,
) -> Vec<Expr> {
    let plant = ground.plant;
    let (mut wanted, mut limited) = (plant.input.clone(), Vec::new());
    for (variable, value) in plant.inputs().zip(&mut wanted) {
        let change = change(graph, Slot::Input(variable));
        let change = rewrite(graph, change, &[]);
        if graph.as_constant(change).is_some_and(Rational::is_zero) {
            continue;
        }
        let added =
            graph.sum(vec![(Rational::ONE, *value), (Rational::ONE, change)], Rational::ZERO);
        *value = match (&plant.variables[variable].values, law) {
            (_, Law::Unlimited) => added,
            (Some(levels), _) => nearest_level(graph, levels, *value, change),
            (None, Law::Added) => added,
            (None, Law::Blended) => {
                let relief = relief(graph, &plant.variables[variable].interval(), *value, change);
                graph.difference(added, relief)
            }
        };
        limited.push(variable);
    }
    if law == Law::Unlimited {
        return wanted;
    }
    let excesses: Vec<Expr> = ground.checks.input.iter().rev().map(|check| check.excess).collect();
    // Even a copied input needs a clamp if its limits depend on the state.
    for variables in excesses.iter().map(|excess| graph.variables_in([excess.0])) {
        if variables.iter().any(|it| plant.decoy_states().contains(it)) {
            limited.extend(variables);
        }
    }
    let movable: Vec<usize> =
        plant.steerable().into_iter().filter(|it| limited.contains(it)).collect();
    clamped(graph, plant.inputs(), &movable, wanted, &excesses)
}

/// |d|·(u − m)/r
fn relief(graph: &mut Graph, range: &Interval, input: Expr, change: Expr) -> Expr {
    let per_radius = Rational::from(2) / range.width();
    let offset = graph.sum(vec![(per_radius.clone(), input)], -(per_radius * range.middle()));
    let size = graph.abs(change);
    graph.product(size, offset)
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
