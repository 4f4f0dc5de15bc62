//! The best decoy at each vertex of a cell, and between the vertices the same mixture of those.
//!
//! The largest gap is convex in the start, so no start in the cell does worse than its worst vertex.
//! Where the non-secret starts are not convex, cells are halved until one piece serves each.

use opacert_lp::{Affine, Row, solve_equations};
use opacert_model::{Cond, Enclosure, Expr, Graph, Rational, Relation, Weighted};
use opacert_numeric::decimal::simplest;

use super::copying::Reply;
use super::formulas::Formulas;
use crate::response::Response;
use crate::starts::{Polytope, Starts, Vertices, value_at};
use crate::tuning::{MOST_PIECES, MOST_SIMPLICES, THRESHOLD_GAP};

pub struct Mixture {
    cells: Vec<Cell>,
    decoys: Vec<Polytope>,
}

struct Cell {
    /// The piece of the secret starts that it is a part of.
    piece: usize,
    polytope: Polytope,
    vertices: Vertices,
    replies: Vec<Reply>,
}

/// A simplex: for each vertex its share of a start, its gap and its decoy.
struct Simplex {
    corners: Vec<(Affine, [Vec<Rational>; 2])>,
    /// With the shares being at least zero, they mark it off.
    borders: Vec<Affine>,
}

impl Mixture {
    /// Cuts until it is the best there is, or is known to be on one side of `goal`. `None` if a
    /// cell has too many vertices.
    pub fn new(
        starts: &Starts,
        response: &Response,
        goal: Option<f64>,
        is_due: &dyn Fn() -> bool,
    ) -> Option<Self> {
        let mut known: Vec<Reply> = Vec::new();
        let mut cell = |piece, polytope, vertices: Vertices| {
            let replies = vertices.points.iter().map(|point| {
                if let Some(reply) = known.iter().find(|reply| reply.secret == *point) {
                    return Some(reply.clone());
                }
                (!is_due()).then_some(())?;
                known.push(Reply::to(point.clone(), response, &starts.decoy)?);
                known.last().cloned()
            });
            Some(Cell { piece, polytope, replies: replies.collect::<Option<_>>()?, vertices })
        };
        let pieces = starts.secret.iter().enumerate();
        let cells = pieces
            .map(|(piece, [closure, _])| cell(piece, closure.clone(), Vertices::of(closure)?));
        let mut this = Self { cells: cells.collect::<Option<_>>()?, decoys: starts.decoy.clone() };
        while this.cells.len() < MOST_PIECES {
            let (lower, upper) = (this.hardest()?.1.distance(), this.largest_gap());
            let is_clear =
                goal.is_some_and(|goal| (upper - lower) < (goal - upper).max(lower - goal));
            if is_clear || upper <= lower * (1.0 + THRESHOLD_GAP) || starts.decoy.len() == 1 {
                break;
            }
            let worst = this.cells.iter().position(|cell| cell.best().1 == upper)?;
            let Some(border) = this.cells[worst].middle(&starts.secret[this.cells[worst].piece][0])
            else {
                break;
            };
            let whole = this.cells.swap_remove(worst);
            for side in [border.negated(), border] {
                let (vertices, mut polytope) = (whole.vertices.cut(&side)?, whole.polytope.clone());
                polytope.rows.push(side);
                this.cells.push(cell(whole.piece, polytope, vertices)?);
            }
        }
        Some(this)
    }

    pub fn largest_gap(&self) -> f64 {
        self.cells.iter().map(|cell| cell.best().1).fold(0.0, f64::max)
    }

    /// The vertex whose decoys stray the most, and its piece.
    pub fn hardest(&self) -> Option<(usize, &Reply)> {
        let all = self.cells.iter().flat_map(|cell| cell.replies.iter().map(|it| (cell.piece, it)));
        all.max_by(|a, b| a.1.distance().total_cmp(&b.1.distance()))
    }

    pub fn is_small(&self) -> bool {
        let counts = self.cells.iter().map(|cell| Some(cell.vertices.simplices()?.len()));
        counts.sum::<Option<usize>>().is_some_and(|count| count <= MOST_SIMPLICES)
    }

    pub(super) fn formulas(&self, graph: &mut Graph, x: &[Expr]) -> Option<Formulas> {
        let simplices = self.simplices()?;
        let build = |graph: &mut Graph, value: &Affine| {
            let terms = value.weights.iter().map(|(at, weight)| (weight.clone(), x[*at]));
            graph.sum(terms.collect(), value.constant.clone())
        };
        // A start is in the first simplex whose tests it passes, so those that every later one
        // passes are left out.
        let mut tests: Vec<Cond> = Vec::new();
        for (index, simplex) in simplices.iter().enumerate() {
            let later = || simplices[index + 1..].iter().flat_map(|it| &it.corners);
            let secret = |[gap, decoy]: &[Vec<Rational>; 2]| {
                gap.iter().zip(decoy).map(|(a, b)| a + b).collect::<Vec<_>>()
            };
            let later: Vec<Vec<Rational>> = later().map(|(_, pair)| secret(pair)).collect();
            let rows = simplex.corners.iter().map(|(share, _)| share).chain(&simplex.borders);
            let mut parts = Vec::new();
            for row in rows.filter(|row| later.iter().any(|it| value_at(row, it).is_negative())) {
                let value = build(graph, row);
                parts.push(graph.compare(value, Relation::AtLeast));
            }
            tests.push(graph.all(parts));
        }
        // The formula that mixes a number of each corner.
        let mut mixed = |number: &dyn Fn(&[Vec<Rational>; 2]) -> Rational| {
            let each = simplices.iter().zip(&tests).rev();
            each.fold(None, |otherwise, (simplex, test)| {
                let add = |sum: Affine, (share, pair): &(Affine, _)| sum.plus(&number(pair), share);
                let then = build(graph, &simplex.corners.iter().fold(Affine::default(), add));
                Some(
                    otherwise
                        .filter(|it| *it != then)
                        .map_or(then, |it| graph.choose(*test, then, it)),
                )
            })
        };
        let start =
            (0..x.len()).map(|at| mixed(&|pair| pair[1][at].clone())).collect::<Option<_>>()?;
        let [gap, decoy] = [0, 1].map(|side| {
            let corners = simplices.iter().flat_map(|it| &it.corners);
            let mut vectors: Vec<&Vec<Rational>> = corners.map(|(_, pair)| &pair[side]).collect();
            vectors.sort();
            vectors.dedup();
            let points = vectors.into_iter().map(|vector| {
                let weight = mixed(&|pair| i64::from(pair[side] == *vector).into())?;
                Some(Weighted { vector: vector.clone(), weight })
            });
            Some(Enclosure { points: points.collect::<Option<_>>()?, spans: Vec::new() })
        });
        Some(Formulas { start, gap: gap?, decoy: decoy? })
    }

    fn simplices(&self) -> Option<Vec<Simplex>> {
        let mut simplices = Vec::new();
        for cell in &self.cells {
            let piece = cell.best().0;
            let pairs = cell.replies.iter().map(|Reply { secret, decoys }| {
                let decoy = self.decoys[piece].nearest(&decoys[piece].point, secret)?;
                Some([secret.iter().zip(&decoy).map(|(a, b)| a - b).collect(), decoy])
            });
            let pairs: Vec<[Vec<Rational>; 2]> = pairs.collect::<Option<_>>()?;
            for numbers in cell.vertices.simplices()? {
                let points: Vec<_> = numbers.iter().map(|it| &cell.vertices.points[*it]).collect();
                let corners = numbers
                    .iter()
                    .enumerate()
                    .map(|(at, it)| (share(&points, at), pairs[*it].clone()));
                let is_flat = numbers.len() <= points[0].len();
                let borders = cell.polytope.inequalities().filter(|_| is_flat).collect();
                simplices.push(Simplex { corners: corners.collect(), borders });
            }
        }
        Some(simplices)
    }
}

impl Cell {
    /// The piece of the non-secret starts that serves its worst vertex best, and that gap.
    fn best(&self) -> (usize, f64) {
        let worst =
            |piece: usize| self.replies.iter().map(|it| it.decoys[piece].upper).fold(0.0, f64::max);
        let each = (0..self.replies[0].decoys.len()).map(|piece| (piece, worst(piece)));
        each.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a non-secret start")
    }

    /// A plane across about the middle of the axis along which it is longest, as a share of `whole`.
    fn middle(&self, whole: &Polytope) -> Option<Affine> {
        let axes = whole.float_bounds().into_iter().enumerate().map(|(axis, (lower, upper))| {
            let values = || self.vertices.points.iter().map(|point| point[axis].to_f64());
            let (least, most) = (values().fold(upper, f64::min), values().fold(lower, f64::max));
            (axis, least, most - least, (most - least) / (upper - lower))
        });
        let (axis, least, length, _) =
            axes.filter(|it| it.3 > 0.0).max_by(|a, b| a.3.total_cmp(&b.3))?;
        Some(Affine::term(axis).shifted(-simplest(least + 0.45 * length, least + 0.55 * length)))
    }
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
    let weights = solved[..size].iter().cloned().enumerate().filter(|(_, it)| !it.is_zero());
    Affine { weights: weights.collect(), constant: solved[size].clone() }
}
