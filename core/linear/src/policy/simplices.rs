//! A decoy's start that is affine on each of some simplices, as formulas.

use opacert_lp::{Affine, Form, Row, solve_equations};
use opacert_model::{Cond, Enclosure, Expr, Graph, Interval, Rational, Relation, Weighted};

use super::formulas::{Formulas, boxed};
use crate::starts::Polytope;

#[derive(Clone)]
pub struct Corner {
    pub secret: Vec<Rational>,
    pub decoy: Vec<Rational>,
}

pub struct Simplex {
    corners: Vec<Corner>,
    /// Each corner's share of a start: its barycentric coordinate.
    shares: Vec<Affine>,
    /// If it has fewer dimensions than the space, what marks it off beside the shares.
    borders: Vec<Affine>,
}

impl Simplex {
    pub fn new(corners: Vec<Corner>, within: &Polytope) -> Self {
        let points: Vec<_> = corners.iter().map(|corner| &corner.secret).collect();
        let is_flat = points.len() <= within.bounds.len();
        let shares = (0..points.len()).map(|corner| share(&points, corner)).collect();
        Self { shares, borders: within.inequalities().filter(|_| is_flat).collect(), corners }
    }

    /// The affine function with these values at the corners.
    fn through(&self, value: impl Fn(&Corner) -> Rational) -> Affine {
        let terms = self.corners.iter().zip(&self.shares);
        terms.fold(Affine::default(), |sum, (corner, share)| sum.plus(&value(corner), share))
    }
}

/// Each `if` is a case for the prover, so all the formulas are sums of the gap's weights where they
/// can be.
pub fn interpolated(graph: &mut Graph, x: &[Expr], simplices: &[Simplex]) -> Formulas {
    let tests: Vec<Cond> =
        (0..simplices.len()).map(|at| test(graph, x, &simplices[at..])).collect();
    let corners = || simplices.iter().flat_map(|simplex| &simplex.corners);
    let mixture = |graph: &mut Graph, vector_of: &dyn Fn(&Corner) -> Vec<Rational>| {
        let mut vectors: Vec<Vec<Rational>> = corners().map(vector_of).collect();
        vectors.sort();
        vectors.dedup();
        let mut points = Vec::new();
        for vector in vectors.split_off(1) {
            let own = simplices
                .iter()
                .map(|it| it.through(|at| i64::from(vector_of(at) == vector).into()));
            let mut own: Vec<Expr> = own.map(|weight| weight.build_over(graph, x)).collect();
            let last = own.pop().expect("there is a simplex");
            let weight = own.into_iter().zip(&tests).rfold(last, |otherwise, (then, test)| {
                if then == otherwise { then } else { graph.choose(*test, then, otherwise) }
            });
            points.push(Weighted { vector, weight });
        }
        let others = points.iter().map(|point| (-Rational::ONE, point.weight)).collect();
        points
            .push(Weighted { vector: vectors.remove(0), weight: graph.sum(others, Rational::ONE) });
        Enclosure { points, spans: Vec::new() }
    };
    let gap = mixture(graph, &|at| at.secret.iter().zip(&at.decoy).map(|(a, b)| a - b).collect());
    let start = (0..x.len()).map(|at| match simplices {
        [only] => only.through(|corner| corner.decoy[at].clone()).build_over(graph, x),
        _ => {
            let moves = gap.points.iter().filter(|point| !point.vector[at].is_zero());
            let moves = moves.map(|point| (-&point.vector[at], point.weight));
            let start = graph
                .sum([(Rational::ONE, x[at])].into_iter().chain(moves).collect(), Rational::ZERO);
            Form::of(graph, start).build(graph)
        }
    });
    let start: Vec<Expr> = start.collect();
    // A box around tied coordinates would hold starts that excite quite other modes.
    let decoy = if simplices.iter().any(|simplex| !simplex.borders.is_empty()) {
        mixture(graph, &|corner| corner.decoy.clone())
    } else {
        let side = |at: usize| {
            corners().map(|it| Interval::point(it.decoy[at].clone())).reduce(|a, b| a.hull(&b))
        };
        boxed(graph, &start, &(0..x.len()).filter_map(side).collect::<Vec<_>>())
    };
    Formulas { start, gap, decoy }
}

/// That a start in one of the simplices is in the first. What all the others meet is left out.
fn test(graph: &mut Graph, x: &[Expr], simplices: &[Simplex]) -> Cond {
    let others = || simplices[1..].iter().flat_map(|simplex| &simplex.corners);
    let mut parts = Vec::new();
    for row in simplices[0].shares.iter().chain(&simplices[0].borders) {
        if others().any(|corner| row.exactly_at(&corner.secret).is_negative()) {
            let unit = row.weights.values().next().map_or(Rational::ONE, |it| it.abs().pow(-1));
            let value = row.scaled(&unit).build_over(graph, x);
            parts.push(graph.compare(value, Relation::AtLeast));
        }
    }
    graph.all(parts)
}

/// The affine function that is 1 at one of the points, and 0 at the others.
fn share(points: &[&Vec<Rational>], of: usize) -> Affine {
    let size = points[0].len();
    let equation = |(index, point): (usize, &&Vec<Rational>)| {
        let weights = point.iter().cloned().chain([Rational::ONE]).enumerate().collect();
        Row::equal_to_zero(weights, -Rational::from(i64::from(index == of)))
    };
    let equations = points.iter().enumerate().map(equation).collect();
    let solved = solve_equations(equations, vec![Rational::ZERO; size + 1]);
    solved[..size].iter().cloned().enumerate().collect::<Affine>().shifted(solved[size].clone())
}
