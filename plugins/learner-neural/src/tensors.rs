//! The model's formulas on burn, which differentiates them. Each row of a tensor is one point.

use std::collections::BTreeMap;

use burn::tensor::{Bool, Device, Tensor, TensorData};
use opacert_model::{Graph, Id, Node, Rational, Relation};
use opacert_numeric::Smooth;

use crate::tuning::TINY;

pub type Matrix = Tensor<2>;

/// The values are given row by row.
pub fn matrix(width: usize, values: impl IntoIterator<Item = f64>) -> Matrix {
    let singles: Vec<f32> = values.into_iter().map(|value| value as f32).collect();
    let shape = [singles.len() / width, width];
    Tensor::from_data(TensorData::new(singles, shape), &Device::flex().autodiff())
}

/// A column for each root, given one for each variable. A condition's value is its margin.
pub fn evaluate(graph: &Graph, roots: &[Id], variables: &[Matrix]) -> Vec<Matrix> {
    let mut values: BTreeMap<Id, Matrix> = BTreeMap::new();
    for id in graph.reachable(roots.iter().copied()) {
        let (node, of) = (graph.node(id), |id: Id| values[&id].clone());
        let parts = node.children().into_iter().map(of);
        let constant = |value: f64| variables[0].full_like(value);
        let value = match node {
            Node::Constant(value) => constant(value.to_f64()),
            Node::Variable(index) => variables[*index].clone(),
            Node::Sum(terms, offset) => weighted_sum(parts.collect(), terms, offset),
            Node::Product(a, b) => of(a.0) * of(b.0),
            Node::Apply(function, argument) => apply(function.into(), of(argument.0)),
            Node::If(test, a, b) => of(b.0).mask_where(holds(graph, test.0, &values), of(a.0)),
            Node::Compare(value, Relation::Equal) => -of(value.0).abs(),
            Node::Compare(value, _) | Node::Hold(value) => of(value.0),
            Node::Max(_) | Node::Any(_) => {
                parts.reduce(Tensor::max_pair).unwrap_or_else(|| constant(f64::NEG_INFINITY))
            }
            Node::All(_) => {
                parts.reduce(Tensor::min_pair).unwrap_or_else(|| constant(f64::INFINITY))
            }
            Node::Not(condition) => -of(condition.0),
        };
        values.insert(id, value);
    }
    roots.iter().map(|root| values[root].clone()).collect()
}

/// An operation costs the same for any batch, so those that change nothing are left out.
fn weighted_sum<T>(parts: Vec<Matrix>, terms: &[(Rational, T)], offset: &Rational) -> Matrix {
    let scaled = parts.into_iter().zip(terms).map(|(part, (weight, _))| {
        if *weight == Rational::ONE { part } else { part * weight.to_f64() }
    });
    let sum = scaled.reduce(Tensor::add).expect("a sum has a term");
    if *offset == Rational::ZERO { sum } else { sum + offset.to_f64() }
}

/// Keeps clear of poles: one infinite slope, even in a branch not taken, spoils the whole gradient.
fn apply(function: Smooth, x: Matrix) -> Matrix {
    match function {
        Smooth::Exp => x.exp(),
        Smooth::Ln => x.clamp_min(TINY).log(),
        Smooth::Sin => x.sin(),
        Smooth::Cos => x.cos(),
        Smooth::Tan => x.tan(),
        Smooth::Tanh => x.tanh(),
        Smooth::Atan => x.atan(),
        Smooth::Floor => x.floor(),
        Smooth::IntegerPower(n @ 1..) => x.powi_scalar(n),
        Smooth::IntegerPower(n) => x.clone().mask_fill(x.equal_elem(0.0), 1.0).powi_scalar(n),
        Smooth::Power(exponent) => x.clamp_min(TINY).powf_scalar(exponent),
    }
}

/// A margin of zero does not tell whether its condition holds.
fn holds(graph: &Graph, condition: Id, margins: &BTreeMap<Id, Matrix>) -> Tensor<2, Bool> {
    let (node, margin) = (graph.node(condition), margins[&condition].clone());
    let parts = node.children().into_iter().map(|part| holds(graph, part, margins));
    match node {
        Node::All(_) => parts.fold(margin.greater_equal_elem(0.0), Tensor::bool_and),
        Node::Any(_) => parts.fold(margin.greater_elem(0.0), Tensor::bool_or),
        Node::Not(opposite) => holds(graph, opposite.0, margins).bool_not(),
        Node::Compare(_, Relation::Above) => margin.greater_elem(0.0),
        _ => margin.greater_equal_elem(0.0),
    }
}

#[cfg(test)]
mod tests {
    use opacert_numeric::Tape;

    use super::*;

    #[test]
    fn values_and_gradients_are_the_tapes() {
        let problem = "delta = 1
            state = { x = [-2, 2], y = [-2, 2] }
            dynamics.x = 'if(x > 0 and y != 1, sqrt(x) + ln(x) + 1/x, x^3*y) + max(x, 2*y, 0.1)'
            dynamics.y = 'if(x == 0 or y >= 1, sin(x)*cos(y), exp(x) + tanh(y)) - tan(y)'
            output.z = 'x'
            sets = { initial = 'x <= 1', secret = 'x <= 0' }";
        let problem = opacert_files::parse_problem(problem).unwrap();
        let (graph, roots) = (&problem.graph, problem.dynamics.iter().map(|next| next.0));
        let roots: Vec<Id> = roots.collect();
        let mut tape = Tape::new(graph, roots.clone());
        for point in [[0.5, 1.0], [0.5, -0.5], [0.0, 0.5], [-1.0, -1.0]] {
            let variables = point.map(|value| matrix(1, [value]).require_grad());
            let sum = Tensor::cat(evaluate(graph, &roots, &variables), 1).sum();
            let gradients = sum.backward();
            let slopes = variables.map(|each| each.grad(&gradients).unwrap().into_data());
            let ours = [sum.into_data()].into_iter().chain(slopes);
            let value = tape.run(&point).values().sum();
            let theirs = [value].into_iter().chain(tape.gradient([(0, 1.0), (1, 1.0)], 2));
            for (ours, theirs) in ours.zip(theirs) {
                let ours = ours.iter::<f64>().next().unwrap();
                assert!((ours - theirs).abs() < 1e-4, "{ours} against {theirs} at {point:?}");
            }
        }
    }
}
