//! The best decoy at each vertex of a cell, and between the vertices the same mixture of those.
//!
//! The largest gap is convex in the start, so no start in the cell does worse than its worst vertex.
//! Where the non-secret starts are not convex, cells are halved until one piece serves each.

use opacert_lp::Affine;
use opacert_numeric::decimal::simplest;

use super::copying::Reply;
use super::simplices::{Corner, Simplex};
use crate::response::Response;
use crate::starts::{Polytope, Starts, Vertices};
use crate::tuning::{MOST_PIECES, MOST_REPLY_WORK, MOST_SIMPLICES, THRESHOLD_GAP};

pub struct Mixture {
    cells: Vec<Cell>,
}

struct Cell {
    /// The piece of the secret starts that it is a part of.
    piece: usize,
    polytope: Polytope,
    vertices: Vertices,
    replies: Vec<Reply>,
}

impl Mixture {
    /// Cuts until it is the best there is, or is known to be on one side of `goal`. `None` if a
    /// cell has too many vertices, or their decoys take too long to find.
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
                let work = known.len() * starts.decoy.len() * response.steps.len() * point.len();
                (work <= MOST_REPLY_WORK && !is_due()).then_some(())?;
                known.push(Reply::to(point.clone(), response, &starts.decoy)?);
                known.last().cloned()
            });
            Some(Cell { piece, polytope, replies: replies.collect::<Option<_>>()?, vertices })
        };
        let pieces = starts.secret.iter().enumerate();
        let cells = pieces
            .map(|(piece, [closure, _])| cell(piece, closure.clone(), Vertices::of(closure)?));
        let mut this = Self { cells: cells.collect::<Option<_>>()? };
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

    /// `pieces` are those of the non-secret starts.
    pub(super) fn simplices(&self, pieces: &[Polytope]) -> Option<Vec<Simplex>> {
        let mut simplices = Vec::new();
        for cell in &self.cells {
            let piece = cell.best().0;
            let corners = cell.replies.iter().map(|Reply { secret, decoys }| {
                let decoy = pieces[piece].nearest(&decoys[piece].point, secret)?;
                Some(Corner { secret: secret.clone(), decoy })
            });
            let corners: Vec<Corner> = corners.collect::<Option<_>>()?;
            for numbers in cell.vertices.simplices()? {
                let corners = numbers.iter().map(|it| corners[*it].clone()).collect();
                simplices.push(Simplex::new(corners, &cell.polytope));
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
