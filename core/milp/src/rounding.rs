//! An exact program in floats, rounded so that it loses no feasible point.

use opacert_abi::{Column, Milp, Row};
use opacert_model::{Interval, Limits, Rational};

use crate::linear::power_of_two_above;
use crate::program::{self, Program};
use crate::tolerance::TINY;

/// A column whose range lies this many widths from zero is measured from its lower end.
const FAR: i64 = 4;

#[derive(Clone, Debug)]
pub struct Rounded {
    /// Its objective is zero.
    pub milp: Milp,
    frames: Vec<Frame>,
}

/// The program's column is `origin + unit × ` the rounded one.
#[derive(Clone, Debug)]
struct Frame {
    origin: Rational,
    unit: Rational,
}

impl Rounded {
    /// Keeps the columns' own units.
    pub fn plain(program: &Program) -> Self {
        Self::new(program, vec![Frame::IDENTITY; program.columns.len()])
    }

    /// Brings every column to about [−1, 1], where a solver's absolute tolerances make sense.
    pub fn scaled(program: &Program) -> Self {
        Self::new(program, program.columns.iter().map(|it| Frame::around(&it.limits)).collect())
    }

    fn new(program: &Program, frames: Vec<Frame>) -> Self {
        let columns = program.columns.iter().zip(&frames).map(|(column, frame)| {
            let framed = |end: &Rational| (end - &frame.origin) / &frame.unit;
            let Limits { lower, upper } = &column.limits;
            Column {
                low: lower.as_ref().map_or(f64::NEG_INFINITY, |end| down(&framed(end))),
                high: upper.as_ref().map_or(f64::INFINITY, |end| -down(&-framed(end))),
                integer: column.is_binary,
                objective: 0.0,
            }
        });
        let mut this = Self { milp: Milp { columns: columns.collect(), rows: Vec::new() }, frames };
        let rows = program.rows.iter().map(|row| this.row(row));
        this.milp.rows = rows.filter(|row| row.low.is_finite() || row.high.is_finite()).collect();
        this
    }

    fn row(&self, row: &program::Row) -> Row {
        let (mut bound, mut exact) = (-&row.sum.constant, Vec::new());
        for (&column, weight) in &row.sum.weights {
            let (frame, Column { low, high, .. }) =
                (&self.frames[column], self.milp.columns[column]);
            bound -= weight * &frame.origin;
            if (low, high) != (0.0, 0.0) {
                exact.push((column, weight * &frame.unit, low.abs().max(high.abs())));
            }
        }
        let largest = exact.iter().map(|(_, weight, _)| weight.abs()).max().unwrap_or_default();
        let norm = power_of_two_above(&largest).pow(-1);
        let (mut terms, mut slack) = (Vec::new(), 0.0);
        for (column, weight, size) in exact {
            let weight = weight * &norm;
            let float = weight.to_f64();
            // What the row loses by using `float`, or nothing, in the place of `weight`.
            let error = if float.abs() < TINY || float.is_infinite() {
                float.abs().next_up()
            } else {
                terms.push((column, float));
                if Rational::from_f64(float) == Some(weight) {
                    continue;
                }
                float.abs() * f64::EPSILON
            };
            slack = (slack + (error * size).next_up()).next_up();
        }
        let lowered = |bound: &Rational| match down(bound) {
            bound if slack == 0.0 => bound,
            bound => (bound - slack).next_down(),
        };
        let bound = bound * norm;
        let high = if row.is_equality { -lowered(&-&bound) } else { f64::INFINITY };
        Row { terms, low: lowered(&bound), high }
    }

    /// A solver's point in the program's own units.
    pub fn restored(&self, point: &[f64]) -> Vec<f64> {
        let pairs = self.frames.iter().zip(point);
        pairs.map(|(frame, value)| frame.origin.to_f64() + frame.unit.to_f64() * value).collect()
    }

    /// The most by which a solver's point, with its binaries rounded, misses a row or a bound.
    pub fn infeasibility(&self, point: &[f64]) -> f64 {
        let Milp { columns, rows } = &self.milp;
        let value = |at: usize| if columns[at].integer { point[at].round() } else { point[at] };
        let of_columns = columns.iter().enumerate().map(|(at, it)| (it.low, value(at), it.high));
        let of_rows = rows.iter().map(|row| {
            (row.low, row.terms.iter().map(|(at, weight)| weight * value(*at)).sum(), row.high)
        });
        let misses = of_columns.chain(of_rows).map(|(low, at, high)| (low - at).max(at - high));
        misses.fold(0.0, f64::max)
    }
}

impl Frame {
    const IDENTITY: Self = Self { origin: Rational::ZERO, unit: Rational::ONE };

    fn around(limits: &Limits) -> Self {
        let (Some(lower), Some(upper)) = (&limits.lower, &limits.upper) else {
            return Self::IDENTITY;
        };
        let (size, width) =
            (lower.abs().max(upper.abs()), Interval::between(lower.clone(), upper.clone()).width());
        if size > &width * Rational::from(FAR) {
            Self { origin: lower.clone(), unit: power_of_two_above(&width) }
        } else {
            Self { origin: Rational::ZERO, unit: power_of_two_above(&size) }
        }
    }
}

/// The greatest float that is no larger.
fn down(value: &Rational) -> f64 {
    let nearest = value.to_f64();
    match Rational::from_f64(nearest) {
        Some(exact) if exact <= *value => nearest,
        _ => nearest.next_down(),
    }
}
