//! Random points of a set, however thin, with a good share on its faces and corners.

use fastrand::Rng;
use opacert_lp::{Lp, Row, Status};
use opacert_model::{Cond, Graph, Relation, Variable};

use crate::{Bound, Region, Tape};

const ATTEMPTS: usize = 24;
/// So many of the last attempts begin with a linear program.
const PROGRAMS: usize = 2;
const PROJECTIONS: usize = 30;
/// How far inside a strict bound a point is put, as a share of the variable's range.
const INSET: f64 = 1e-9;
/// A constraint that fails by no more than this counts as met: equalities rarely hold in floats.
const RESIDUAL: f64 = 1e-11;

#[derive(Clone, Debug)]
enum Comparison {
    Bound(Bound),
    /// A root of the tape, times a sign, compared with zero.
    General(usize, f64, Relation),
}

#[derive(Clone, Debug)]
pub struct Sampler {
    ranges: Vec<(f64, f64)>,
    shape: Region<Comparison>,
    tape: Tape,
    /// Whether a linear program has found a point where projections found none.
    needs_program: bool,
}

/// One intersection of comparisons out of the set.
struct Piece {
    ranges: Vec<(f64, f64)>,
    general: Vec<(usize, f64, Relation)>,
}

impl Sampler {
    /// Points at which `set` holds, within the variables' ranges.
    pub fn new(graph: &Graph, variables: &[Variable], set: Cond) -> Self {
        let mut roots = Vec::new();
        let shape = Region::of(graph, set).map(&mut |leaf| {
            // Multiplying out each state of a long run would take time that is cubic in its length.
            let is_single = graph.variables_in([leaf.value.0]).len() == 1;
            if is_single && let Some(bound) = Bound::of(graph, leaf) {
                return Comparison::Bound(bound);
            }
            roots.push(leaf.value.0);
            Comparison::General(roots.len() - 1, leaf.sign(), leaf.relation)
        });
        let ranges = variables.iter().map(|it| (it.range.lower.to_f64(), it.range.upper.to_f64()));
        Self {
            ranges: ranges.collect(),
            shape,
            tape: Tape::new(graph, roots),
            needs_program: false,
        }
    }

    /// A point of the set, up to rounding. Each coordinate is at an end of its range with
    /// probability `on_face`. `None` if some attempts found no point.
    pub fn sample(&mut self, rng: &mut Rng, on_face: f64) -> Option<Vec<f64>> {
        self.sample_with(rng, on_face, &[])
    }

    /// The same with the first variables given: an input at a given state, for one.
    pub fn sample_with(&mut self, rng: &mut Rng, on_face: f64, given: &[f64]) -> Option<Vec<f64>> {
        (0..ATTEMPTS).find_map(|attempt| {
            let mut piece = Piece { ranges: self.ranges.clone(), general: Vec::new() };
            piece.ranges.iter_mut().zip(given).for_each(|(range, value)| *range = (*value, *value));
            self.narrow(&self.shape, &mut piece, rng)?;
            let draw = |&(lower, upper): &(f64, f64)| match rng.f64() < on_face {
                true if rng.bool() => lower,
                true => upper,
                false => lower + rng.f64() * (upper - lower),
            };
            let point: Vec<f64> = piece.ranges.iter().map(draw).collect();
            if piece.general.len() > 1 && (self.needs_program || attempt + PROGRAMS >= ATTEMPTS) {
                let inside = self.by_program(&piece, &point, rng, on_face);
                if let Some(found) = inside.and_then(|inside| self.project(&piece, inside)) {
                    self.needs_program = true;
                    return Some(found);
                }
            }
            self.project(&piece, point)
        })
    }

    /// A vertex of the piece as it is to first order at a point, or a mixture of two. Projections
    /// take too long to meet many constraints that lean on each other, such as a chain of equalities.
    fn by_program(
        &mut self,
        piece: &Piece,
        at: &[f64],
        rng: &mut Rng,
        on_face: f64,
    ) -> Option<Vec<f64>> {
        let mut lp = Lp::new(&piece.ranges);
        self.tape.run(at);
        for &(root, sign, relation) in &piece.general {
            let gradient = self.tape.gradient([(root, sign)], at.len());
            let weights = gradient.into_iter().enumerate().filter(|(_, slope)| *slope != 0.0);
            let mut row = Row::at_least_zero(weights.collect(), sign * self.tape.value(root));
            let inset =
                f64::from(relation == Relation::Above) * INSET * row.span(|it| lp.radius(it));
            row.constant =
                Some(row.constant - row.change_along(at) - inset).filter(|it| it.is_finite())?;
            lp.add_row(&Row { is_equality: relation == Relation::Equal, ..row });
        }
        let mut vertex = || {
            let slope = |index| (index, (rng.f64() - 0.5) / lp.radius(index));
            let objective: Vec<_> = (0..at.len()).map(slope).collect();
            (lp.maximize(&objective) == Status::Optimal).then(|| lp.point())
        };
        let (first, second) = (vertex()?, vertex()?);
        let share = if rng.f64() < on_face { 0.0 } else { rng.f64() };
        let mixed = first.iter().zip(second).map(|(a, b)| a + share * (b - a));
        let inside = |(value, (lower, upper)): (f64, &(f64, f64))| value.max(*lower).min(*upper);
        Some(mixed.zip(&piece.ranges).map(inside).collect())
    }

    /// Takes a random way through the shape. `None` if it leads to an empty range.
    fn narrow(&self, shape: &Region<Comparison>, piece: &mut Piece, rng: &mut Rng) -> Option<()> {
        match shape {
            Region::Leaf(Comparison::Bound(bound)) => {
                piece.ranges[bound.variable] = self.bounded(bound, piece)?
            }
            Region::Leaf(Comparison::General(root, sign, relation)) => {
                piece.general.push((*root, *sign, *relation))
            }
            Region::All(parts) => {
                parts.iter().try_for_each(|part| self.narrow(part, piece, rng))?
            }
            Region::Any(parts) => {
                let is_open = |part: &&Region<Comparison>| match part {
                    Region::Leaf(Comparison::Bound(bound)) => self.bounded(bound, piece).is_some(),
                    _ => true,
                };
                let open: Vec<_> = parts.iter().filter(is_open).collect();
                self.narrow(rng.choice(open)?, piece, rng)?;
            }
        }
        Some(())
    }

    /// The range that a bound leaves its variable, if any.
    fn bounded(&self, bound: &Bound, piece: &Piece) -> Option<(f64, f64)> {
        let variable = bound.variable;
        let width = self.ranges[variable].1 - self.ranges[variable].0;
        let (lower, upper) = bound.narrow(piece.ranges[variable], INSET * width);
        (lower <= upper + RESIDUAL * width).then_some((lower.min(upper), upper))
    }

    /// Newton steps onto the most violated constraint g, until none is: x ← x + s·D∇g / (∇gᵀD∇g),
    /// where s is the shortfall and D holds the squared widths of the ranges.
    fn project(&mut self, piece: &Piece, mut point: Vec<f64>) -> Option<Vec<f64>> {
        for round in 0..PROJECTIONS {
            self.tape.run(&point);
            let shortfalls = piece.general.iter().map(|&(root, sign, relation)| {
                let value = self.tape.value(root);
                match relation {
                    Relation::Equal => (value.abs(), root, -value.signum(), 1.0),
                    // Overshooting more each round gets into the corner between two constraints.
                    Relation::AtLeast => (-sign * value, root, sign, 1.0 + 0.1 * round as f64),
                    Relation::Above => {
                        (2.0 * RESIDUAL - sign * value, root, sign, 1.01 + 0.1 * round as f64)
                    }
                }
            });
            let worst = shortfalls
                .max_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(a.0.is_nan().cmp(&b.0.is_nan())));
            let Some((shortfall, root, sign, stride)) =
                worst.filter(|worst| worst.0 > RESIDUAL || worst.0.is_nan())
            else {
                return Some(point);
            };
            let gradient = self.tape.gradient([(root, sign)], point.len());
            let direction: Vec<f64> = (gradient.iter().zip(&point).zip(&piece.ranges))
                .map(|((slope, value), (lower, upper))| {
                    let blocked = if *slope > 0.0 { value >= upper } else { value <= lower };
                    if blocked { 0.0 } else { slope * (upper - lower).powi(2) }
                })
                .collect();
            let length = stride * shortfall
                / direction.iter().zip(&gradient).map(|(a, b)| a * b).sum::<f64>();
            if !length.is_finite() {
                return None;
            }
            for ((value, toward), (lower, upper)) in
                point.iter_mut().zip(direction).zip(&piece.ranges)
            {
                *value = (*value + length * toward).clamp(*lower, *upper);
            }
        }
        None
    }
}
