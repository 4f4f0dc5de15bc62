//! Small measurements of a problem, in floats.

use opacert_model::{Node, Norm, Problem, Rational, Variable};

/// The distance, comparable with the problem's δ, that these differences between outputs make.
pub fn distance(problem: &Problem, gaps: impl IntoIterator<Item = f64>) -> f64 {
    let gaps = gaps.into_iter().map(f64::abs);
    match &problem.norm {
        Norm::Euclidean => gaps.fold(0.0, f64::hypot),
        Norm::Max => gaps.fold(0.0, f64::max),
        Norm::PerOutput(units) => {
            let seen = gaps.zip(units).filter(|(gap, _)| *gap > 0.0);
            seen.map(|(gap, unit)| gap / unit.to_f64()).fold(0.0, f64::max)
        }
    }
}

/// A few random points within the variables' ranges.
pub fn anywhere(variables: &[Variable]) -> Vec<Vec<f64>> {
    const POINTS: usize = 4;
    let mut rng = fastrand::Rng::with_seed(0);
    let mut draw = |it: &Variable| it.range.lower.to_f64() + rng.f64() * it.range.width().to_f64();
    (0..POINTS).map(|_| variables.iter().map(&mut draw).collect()).collect()
}

/// The point in short exact numbers, with each mode at the nearest of its values.
pub fn exact_point(variables: &[Variable], point: &[f64]) -> Option<Vec<Rational>> {
    let values = variables.iter().zip(point).map(|(variable, value)| {
        let value = Rational::from_f64_rounded(*value, 12)?;
        let modes = variable.values.iter().flatten();
        Some(modes.min_by_key(|mode| (*mode - &value).abs()).cloned().unwrap_or(value))
    });
    values.collect()
}

pub fn is_affine(problem: &Problem) -> bool {
    let formulas = problem.dynamics.iter().chain(problem.outputs.iter().map(|it| &it.value));
    let nodes = problem.graph.reachable(formulas.map(|formula| formula.0));
    let mut nodes = nodes.into_iter().map(|id| problem.graph.node(id));
    nodes.all(|node| matches!(node, Node::Constant(_) | Node::Variable(_) | Node::Sum(..)))
}
