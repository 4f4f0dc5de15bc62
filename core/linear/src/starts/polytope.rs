//! Bounded polytopes in exact numbers.

use opacert_lp::{Affine, Row, Simplex, Status};
use opacert_model::{Interval, Limits, Rational};
use opacert_numeric::decimal::{significant, simplest};

use super::pieces::Side;
use crate::Unsuited;
use crate::tuning::INSIDE;

/// A point that was found in floats moves by up to this share of each width, to short decimals.
const ROUNDING: f64 = 1e-7;

#[derive(Clone, Debug)]
pub struct Polytope {
    pub bounds: Vec<Interval>,
    /// Each is at least zero.
    pub rows: Vec<Affine>,
}

impl Polytope {
    /// The closure of the sides that are about these variables, and a polytope just inside the
    /// strict ones. `None` if that is empty.
    pub fn of(sides: &[Side], variables: &[usize]) -> Result<Option<[Self; 2]>, Unsuited> {
        let local = |side: &Side| {
            Some(Side {
                value: side.value.renamed(|it| variables.binary_search(&it).ok())?,
                ..*side
            })
        };
        let sides: Vec<Side> = sides.iter().filter_map(local).collect();
        let Some(closure) = Self::closed(sides.iter().map(|it| it.value.clone()), variables.len())?
        else {
            return Ok(None);
        };
        let tightened = sides.into_iter().map(|Side { value, is_strict }| {
            if !is_strict {
                return value;
            }
            let span = closure.range_of(&value);
            let span = if span.as_point().is_some() { span.lower.abs() } else { span.width() };
            let margin = if span.is_zero() {
                Rational::ONE
            } else {
                simplest(0.1 * INSIDE * span.to_f64(), INSIDE * span.to_f64())
            };
            value.shifted(-margin)
        });
        let inside = Self::closed(tightened, variables.len())?;
        Ok(inside.filter(|it| it.farthest(&[]).is_some()).map(|inside| [closure, inside]))
    }

    /// Rows about one variable become bounds. The others lend bounds to variables that have none.
    fn closed(rows: impl Iterator<Item = Affine>, size: usize) -> Result<Option<Self>, Unsuited> {
        let (single, rows): (Vec<Affine>, Vec<Affine>) = rows.partition(|it| it.weights.len() == 1);
        let mut limits = vec![Limits::default(); size];
        single.iter().for_each(|row| _ = narrow(&mut limits, row, true));
        while rows.iter().any(|row| narrow(&mut limits, row, false)) {}
        let bound = |it: Limits| Some(Interval { lower: it.lower?, upper: it.upper? });
        let bounds: Vec<Interval> =
            limits.into_iter().map(bound).collect::<Option<_>>().ok_or(Unsuited::Starts)?;
        Ok(bounds.iter().all(|it| it.lower <= it.upper).then_some(Self { bounds, rows }))
    }

    pub fn range_of(&self, value: &Affine) -> Interval {
        let terms = value.weights.iter().map(|(at, weight)| self.bounds[*at].scaled(weight));
        terms.fold(Interval::point(value.constant.clone()), |sum, term| sum.plus(&term))
    }

    /// The rows, and then the bounds as rows.
    pub fn inequalities(&self) -> impl Iterator<Item = Affine> {
        let bounds = self.bounds.iter().enumerate().flat_map(|(at, Interval { lower, upper })| {
            [Affine::term(at).shifted(-lower), Affine::term(at).negated().shifted(upper.clone())]
        });
        self.rows.iter().cloned().chain(bounds)
    }

    pub fn float_bounds(&self) -> Vec<(f64, f64)> {
        self.bounds.iter().map(|it| (it.lower.to_f64(), it.upper.to_f64())).collect()
    }

    /// The nearest point within the bounds.
    pub fn clamped(&self, point: &[f64]) -> Vec<f64> {
        point
            .iter()
            .zip(self.float_bounds())
            .map(|(it, (lower, upper))| it.clamp(lower, upper))
            .collect()
    }

    /// A point at which `direction · x` is greatest. Where that leaves a choice and no row is in
    /// the way, the middle.
    pub fn farthest(&self, direction: &[f64]) -> Option<Vec<Rational>> {
        let weight = |at: usize| direction.get(at).copied().unwrap_or(0.0);
        let corner = self.bounds.iter().enumerate().map(|(at, bounds)| match weight(at) {
            0.0 => bounds.middle(),
            ..0.0 => bounds.lower.clone(),
            _ => bounds.upper.clone(),
        });
        let corner: Vec<Rational> = corner.collect();
        if self.meets_rows(&corner) {
            return Some(corner);
        }
        let objective: Vec<_> =
            (0..corner.len()).map(|at| (at, significant(weight(at), 9))).collect();
        self.optimum(&objective)
    }

    /// A point in short numbers that is about this one, with `preferred` coordinates where it is
    /// about at them.
    pub fn nearest(&self, point: &[f64], preferred: &[Rational]) -> Option<Vec<Rational>> {
        let short = self.bounds.iter().zip(point).enumerate().map(|(at, (bounds, value))| {
            let slack = ROUNDING * bounds.width().to_f64();
            let mut known = preferred.get(at).into_iter().chain([&bounds.lower, &bounds.upper]);
            let near = known.find(|it| (it.to_f64() - value).abs() <= slack).cloned();
            near.unwrap_or_else(|| simplest(value - slack, value + slack))
                .clamp(bounds.lower.clone(), bounds.upper.clone())
        });
        let short: Vec<Rational> = short.collect();
        if self.meets_rows(&short) {
            return Some(short);
        }
        // One more coordinate, for the largest move as a share of a width.
        let (mut wider, share) = (self.clone(), short.len());
        wider.bounds.push(Interval::between(Rational::ZERO, Rational::ONE));
        for (at, value) in short.iter().enumerate() {
            let (most, change) = (
                Affine::term(share).scaled(&self.bounds[at].width()),
                Affine::term(at).shifted(-value),
            );
            wider.rows.extend([most.minus(&change), most.plus(&Rational::ONE, &change)]);
        }
        Some(wider.optimum(&[(share, -Rational::ONE)])?[..share].to_vec())
    }

    fn meets_rows(&self, point: &[Rational]) -> bool {
        self.rows.iter().all(|row| !row.exactly_at(point).is_negative())
    }

    fn optimum(&self, objective: &[(usize, Rational)]) -> Option<Vec<Rational>> {
        let bounds = self.bounds.iter().map(|it| (it.lower.clone(), it.upper.clone()));
        let mut simplex = Simplex::new(bounds.collect());
        for row in &self.rows {
            let Affine { weights, constant } = row.clone();
            simplex.add_row(Row::at_least_zero(Vec::from_iter(weights), constant));
        }
        (simplex.maximize(objective) == Status::Optimal).then(|| simplex.point().to_vec())
    }
}

/// Bounds each variable of the row by the others' limits: where it has no bound on that side, or
/// also where this one is better if `is_final`. Returns whether it gave a bound that was missing.
fn narrow(limits: &mut [Limits], row: &Affine, is_final: bool) -> bool {
    let mut is_new = false;
    for (&at, weight) in &row.weights {
        let side = if weight.is_positive() { &limits[at].lower } else { &limits[at].upper };
        if side.is_some() && !is_final {
            continue;
        }
        let others = row.weights.iter().filter(|(other, _)| **other != at);
        let most =
            others.map(|(it, weight)| limits[*it].times(&Interval::point(weight.clone())).upper);
        let Some(most) = most.sum::<Option<Rational>>() else { continue };
        let (end, Limits { lower, upper }) = (-(most + &row.constant) / weight, &mut limits[at]);
        let (side, better): (_, fn(_, _) -> _) =
            if weight.is_positive() { (lower, Rational::max) } else { (upper, Rational::min) };
        is_new |= side.is_none();
        *side = Some(side.take().into_iter().fold(end, better));
    }
    is_new
}
