//! The map from a point to a network's arguments, both exact and in floats.

use opacert_model::{Expr, Graph, Rational};
use opacert_numeric::Tape;
use opacert_numeric::decimal::{near, significant};
use opacert_synthesis::tape;

use crate::tensors::{Matrix, evaluate};

#[derive(Clone)]
pub struct Frame {
    pub formulas: Vec<Expr>,
    tape: Tape,
}

/// `value`, moved and stretched so that the given range becomes about −1 to 1.
pub fn normalised(graph: &mut Graph, value: Expr, centre: f64, radius: f64) -> Expr {
    let scale = significant(radius.recip(), 2);
    graph.sum(vec![(scale.clone(), value)], -scale * near(centre, radius))
}

impl Frame {
    pub fn new(graph: &mut Graph, mut formulas: Vec<Expr>) -> Self {
        // A network needs at least one argument.
        if formulas.is_empty() {
            formulas.push(graph.constant(Rational::ZERO));
        }
        Self { tape: tape(graph, &formulas), formulas }
    }

    pub fn at(&mut self, point: &[f64]) -> impl Iterator<Item = f64> + use<'_> {
        self.tape.run(point).values()
    }

    /// The arguments, given a column for each entry of a point.
    pub fn on_burn(&self, graph: &Graph, columns: &[Matrix]) -> Matrix {
        let roots: Vec<_> = self.formulas.iter().map(|formula| formula.0).collect();
        Matrix::cat(evaluate(graph, &roots, columns), 1)
    }

    /// Adds to a gradient over the last point one that is given over the arguments.
    pub fn pull_back(&mut self, slopes: &[f64], gradient: &mut [f64]) {
        self.tape.backward(slopes.iter().copied().enumerate(), gradient);
    }
}
