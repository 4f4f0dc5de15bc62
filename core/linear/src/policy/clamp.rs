//! The decoy starts at the nearest point of a box of non-secret starts.
//!
//! It needs no vertices, so it serves any number of coordinates. It is the best there is if the
//! outputs respond to each with one sign, and need not be otherwise.

use opacert_lp::Affine;
use opacert_model::{Expr, Graph, Interval, Rational};

use super::formulas::{Formulas, boxed};
use crate::game::{Gaps, Solution, minimise};
use crate::response::Response;
use crate::starts::{Polytope, Starts};
use crate::tuning::GAME_ROUNDS;

pub struct Clamp {
    /// The hull of the secret starts, and the box.
    hull: Vec<Interval>,
    sides: Vec<Interval>,
    pub solution: Solution,
}

/// A point holds the lower and the upper end of each side in turn.
struct Corners<'a> {
    response: &'a Response,
    hull: Vec<f64>,
}

impl Clamp {
    pub fn new(starts: &Starts, response: &Response) -> Option<Self> {
        let each = starts.secret.iter().map(|[closure, _]| closure.bounds.clone());
        let hull = each.reduce(|a, b| a.iter().zip(&b).map(|(a, b)| a.hull(b)).collect())?;
        let ends = hull.iter().flat_map(|it| [it.lower.to_f64(), it.upper.to_f64()]);
        let corners = Corners { response, hull: ends.collect() };
        let each = starts.decoy.iter().filter_map(|piece| {
            let boxes = boxes_in(piece, &hull);
            let solution =
                minimise(&corners, &response.observer, &boxes, &corners.hull, GAME_ROUNDS)?;
            let ends = boxes.nearest(&solution.point, &[])?;
            let sides = ends.chunks(2).map(|it| Interval::between(it[0].clone(), it[1].clone()));
            Some(Self { hull: hull.clone(), sides: sides.collect(), solution })
        });
        each.min_by(|a, b| a.solution.upper.total_cmp(&b.solution.upper))
    }

    pub(super) fn formulas(&self, graph: &mut Graph, x: &[Expr]) -> Formulas {
        let (mut start, mut gaps, mut ranges) = (Vec::new(), Vec::new(), Vec::new());
        for ((side, hull), &x) in self.sides.iter().zip(&self.hull).zip(x) {
            let [lower, upper] = [&side.lower, &side.upper].map(|end| graph.constant(end.clone()));
            let clamped = match (side.lower > hull.lower, side.upper < hull.upper) {
                _ if lower == upper => lower,
                (true, true) => graph.clamp(x, lower, upper),
                (true, false) => graph.max(vec![x, lower]),
                (false, true) => graph.min(vec![x, upper]),
                (false, false) => x,
            };
            start.push(clamped);
            gaps.push(graph.difference(x, clamped));
            ranges.push(Interval::between(&hull.lower - &side.lower, &hull.upper - &side.upper));
        }
        Formulas {
            gap: boxed(graph, &gaps, &ranges),
            decoy: boxed(graph, &start, &self.sides),
            start,
        }
    }
}

/// The ends of the boxes within the piece. They stay within the hull, or as near it as they can.
fn boxes_in(piece: &Polytope, hull: &[Interval]) -> Polytope {
    let ends = piece.bounds.iter().zip(hull).flat_map(|(own, hull)| {
        let [lower, upper] =
            [&hull.lower, &hull.upper].map(|it| it.clamp(&own.lower, &own.upper).clone());
        [Interval::between(lower.clone(), upper.clone()), Interval::between(lower, upper)]
    });
    let at_its_worst = |row: &Affine| {
        let end = |(at, weight): (&usize, &Rational)| {
            (2 * at + usize::from(weight.is_negative()), weight.clone())
        };
        Affine { weights: row.weights.iter().map(end).collect(), constant: row.constant.clone() }
    };
    let ordered = (0..hull.len()).map(|at| Affine::term(2 * at + 1).minus(&Affine::term(2 * at)));
    Polytope {
        bounds: ends.collect(),
        rows: piece.rows.iter().map(at_its_worst).chain(ordered).collect(),
    }
}

impl Corners<'_> {
    /// The least and the greatest of an output over the box of gaps.
    fn extremes(&self, row: &[f64], ends: &[f64]) -> [f64; 2] {
        row.iter().enumerate().fold([0.0; 2], |[least, most], (at, weight)| {
            let [a, b] = [2 * at, 2 * at + 1].map(|end| weight * (self.hull[end] - ends[end]));
            if *weight < 0.0 { [least + b, most + a] } else { [least + a, most + b] }
        })
    }
}

impl Gaps for Corners<'_> {
    fn samples(&self) -> usize {
        self.response.steps.len()
    }

    fn gap(&self, sample: usize, ends: &[f64], into: &mut Vec<f64>) {
        let extremes = self.response.rows(sample).map(|row| self.extremes(row, ends));
        into.clear();
        into.extend(extremes.map(|[least, most]| if most >= -least { most } else { least }));
    }

    fn slope(&self, sample: usize, ends: &[f64], direction: &[f64]) -> Vec<f64> {
        let mut slope = vec![0.0; ends.len()];
        for (row, factor) in self.response.rows(sample).zip(direction) {
            for (at, weight) in row.iter().enumerate() {
                slope[2 * at + usize::from(weight * factor > 0.0)] -= weight * factor;
            }
        }
        slope
    }
}
