//! Random points of a set, however thin, with a good share on its faces and corners.

use fastrand::Rng;
use opacert_lp::{Lp, Row, Status};
use opacert_model::{Cond, Graph, Node, Relation, Variable};

use crate::{Bound, Region, Tape};

const ATTEMPTS: usize = 24;
/// So many of the last attempts begin with a linear program.
const PROGRAMS: usize = 2;
const PROJECTIONS: usize = 30;
/// A sparing sampler makes fewer attempts once they would go through more terms than this in all,
const SPARING_TERMS: usize = 30_000_000;
/// and solves no program with more rows times columns than this.
const SPARING_ENTRIES: usize = 100_000;
/// How far inside a strict bound a point is put, as a share of the variable's range.
const INSET: f64 = 1e-9;
/// A constraint that fails by no more than this counts as met: equalities rarely hold in floats.
const RESIDUAL: f64 = 1e-11;
/// A program over a variable with no bound looks so many times its reach from the point, in turn.
const FARTHER: [f64; 4] = [1.0, 1e2, 1e5, 1e9];
/// How many times its reach a far-reaching sampler draws such a variable, at most.
const MOST_STRETCH: f64 = 1e4;

#[derive(Clone, Debug)]
enum Comparison {
    Bound(Bound),
    /// A root of the tape, times a sign, compared with zero.
    General(usize, f64, Relation),
}

#[derive(Clone, Debug)]
pub struct Sampler {
    /// An end may be infinite.
    ranges: Vec<(f64, f64)>,
    /// How far each variable is drawn where neither its range nor the set has an end.
    reaches: Vec<f64>,
    /// If set, the reaches are multiplied by this, which is drawn afresh for each attempt.
    stretch: Option<f64>,
    shape: Region<Comparison>,
    tape: Tape,
    /// Whether a linear program has found a point where projections found none.
    needs_program: bool,
    /// Of the set's formula.
    terms: usize,
    attempts: usize,
    /// Of a linear program: its rows times its columns.
    most_entries: usize,
}

/// One intersection of comparisons out of the set.
struct Piece {
    ranges: Vec<(f64, f64)>,
    general: Vec<(usize, f64, Relation)>,
}

impl Piece {
    /// With each infinite end so many widths beyond what is drawn from.
    fn cut(&self, sampler: &Sampler, widths: f64) -> Self {
        let cut = |(at, &(lower, upper)): (usize, &(f64, f64))| {
            let (low, high) = sampler.drawn_from(at, (lower, upper));
            let room = widths * (high - low);
            let end = |end: f64, other| if end.is_finite() { end } else { other };
            (end(lower, low - room), end(upper, high + room))
        };
        Self {
            ranges: self.ranges.iter().enumerate().map(cut).collect(),
            general: self.general.clone(),
        }
    }
}

/// The variables that a node depends on.
#[derive(Clone, Copy, PartialEq)]
enum Mentions {
    None,
    One(usize),
    Several,
}

/// Those of each node of a set, by its index, and how many terms the set has.
fn mentions(graph: &Graph, set: Cond) -> (Vec<Mentions>, usize) {
    let (mut all, mut terms) = (vec![Mentions::None; graph.size()], 0);
    for id in graph.reachable([set.0]) {
        let (node, children) = (graph.node(id), graph.node(id).children());
        let own =
            if let Node::Variable(index) = node { Mentions::One(*index) } else { Mentions::None };
        terms += children.len();
        all[id.index()] = children.iter().fold(own, |own, child| match (own, all[child.index()]) {
            (Mentions::None, other) | (other, Mentions::None) => other,
            (own, other) if own == other => own,
            _ => Mentions::Several,
        });
    }
    (all, terms)
}

impl Sampler {
    /// Points at which `set` holds, within the variables' ranges.
    pub fn new(graph: &Graph, variables: &[Variable], set: Cond) -> Self {
        let (mut roots, mut edges) = (Vec::new(), vec![0.0f64; variables.len()]);
        let (mentions, terms) = mentions(graph, set);
        let shape = Region::of(graph, set).map(&mut |leaf| {
            // Multiplying out each state of a long run would take time that is cubic in its length.
            let is_single = matches!(mentions[leaf.value.0.index()], Mentions::One(_));
            if is_single && let Some(bound) = Bound::of(graph, leaf) {
                edges[bound.variable] = edges[bound.variable].max(bound.edge.abs());
                return Comparison::Bound(bound);
            }
            roots.push(leaf.value.0);
            Comparison::General(roots.len() - 1, leaf.sign(), leaf.relation)
        });
        Self {
            ranges: variables.iter().map(|it| it.range.to_f64()).collect(),
            reaches: edges.into_iter().map(|edge| if edge > 0.0 { edge } else { 1.0 }).collect(),
            stretch: None,
            shape,
            tape: Tape::new(graph, roots),
            needs_program: false,
            terms,
            attempts: ATTEMPTS,
            most_entries: usize::MAX,
        }
    }

    /// The same for a set that may well be empty. It gives up sooner on a large one, so that a
    /// sample takes time in proportion to the set's formula.
    pub fn sparing(self) -> Self {
        let attempts = (SPARING_TERMS / PROJECTIONS / self.terms.max(1)).clamp(PROGRAMS, ATTEMPTS);
        Self { attempts, most_entries: SPARING_ENTRIES, ..self }
    }

    /// The same, but a variable without bounds is drawn on many scales.
    pub fn far_reaching(self) -> Self {
        let is_open = self.ranges.iter().any(|(lower, upper)| (upper - lower).is_infinite());
        Self { stretch: is_open.then_some(1.0), ..self }
    }

    /// The part of a variable's range that is drawn from. A point may still be moved out of it.
    fn drawn_from(&self, variable: usize, (lower, upper): (f64, f64)) -> (f64, f64) {
        let reach = self.reaches[variable] * self.stretch.unwrap_or(1.0);
        match (lower.is_finite(), upper.is_finite()) {
            (true, true) => (lower, upper),
            (true, false) => (lower, lower.max(0.0) + reach.max(lower.abs())),
            (false, true) => (upper.min(0.0) - reach.max(upper.abs()), upper),
            (false, false) => (-reach, reach),
        }
    }

    fn width(&self, variable: usize, range: (f64, f64)) -> f64 {
        let (lower, upper) = self.drawn_from(variable, range);
        upper - lower
    }

    /// A point of the set, up to rounding. Each coordinate is at an end of its range with
    /// probability `on_face`. `None` if some attempts found no point.
    pub fn sample(&mut self, rng: &mut Rng, on_face: f64) -> Option<Vec<f64>> {
        self.sample_with(rng, on_face, &[])
    }

    /// The same with the first variables given: an input at a given state, for one.
    pub fn sample_with(&mut self, rng: &mut Rng, on_face: f64, given: &[f64]) -> Option<Vec<f64>> {
        (0..self.attempts).find_map(|attempt| {
            self.stretch = self.stretch.map(|_| MOST_STRETCH.powf(rng.f64().powi(2)));
            let mut piece = Piece { ranges: self.ranges.clone(), general: Vec::new() };
            piece.ranges.iter_mut().zip(given).for_each(|(range, value)| *range = (*value, *value));
            self.narrow(&self.shape, &mut piece, rng)?;
            let draw = |(lower, upper): (f64, f64)| match rng.f64() < on_face {
                true if rng.bool() => lower,
                true => upper,
                false => lower + rng.f64() * (upper - lower),
            };
            let ranges = piece.ranges.iter().enumerate();
            let point: Vec<f64> =
                ranges.map(|(at, it)| self.drawn_from(at, *it)).map(draw).collect();
            let rows = piece.general.len();
            let is_due = self.needs_program || attempt + PROGRAMS >= self.attempts;
            if rows > 1 && rows * point.len() <= self.most_entries && is_due {
                let is_open =
                    piece.ranges.iter().any(|(lower, upper)| (upper - lower).is_infinite());
                let inside = FARTHER[..if is_open { FARTHER.len() } else { 1 }]
                    .iter()
                    .find_map(|far| self.by_program(&piece.cut(self, *far), &point, rng, on_face));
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
        let width = self.width(variable, self.ranges[variable]);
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
                .enumerate()
                .map(|(at, ((slope, value), (lower, upper)))| {
                    let blocked = if *slope > 0.0 { value >= upper } else { value <= lower };
                    if blocked { 0.0 } else { slope * self.width(at, (*lower, *upper)).powi(2) }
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
