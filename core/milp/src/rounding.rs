//! An exact program in floats, rounded so that it loses no feasible point.

use opacert_abi::{Column, Milp, Row};
use opacert_model::{Limits, Rational};

use crate::program::{self, Program};
use crate::tolerance::{TINY, UNREAD};

/// A column whose range lies this many widths from zero is measured from its lower end.
const FAR: i64 = 4;
/// A file keeps the units of a column whose size is within these powers of two, unless its range
/// lies [`FAR_IN_A_FILE`] widths from zero.
const EVERYDAY_SIZES: [isize; 2] = [-7, 10];
const FAR_IN_A_FILE: i64 = 64;

#[derive(Clone, Debug)]
pub struct Rounded {
    /// Its objective is zero.
    pub milp: Milp,
    pub frames: Vec<Frame>,
    /// Whether some row has a term that is [`TINY`] beside another.
    pub is_lopsided: bool,
}

/// The program's column is `origin + unit × ` the rounded one.
#[derive(Clone, Debug)]
pub struct Frame {
    pub origin: Rational,
    pub unit: Rational,
    /// About how large the rounded column gets: a power of two.
    size: Rational,
}

impl Rounded {
    /// For other people's solvers: columns of an everyday size keep their units, and rows keep every
    /// term that a reader would.
    pub fn for_file(program: &Program) -> Self {
        let frame = |limits| Frame::everyday(limits).unwrap_or_else(|| Frame::around(limits));
        Self::new(program, program.columns.iter().map(|it| frame(&it.limits)).collect(), UNREAD)
    }

    /// Brings every column to about [−1, 1], where a solver's absolute tolerances make sense.
    pub fn scaled(program: &Program) -> Self {
        let frames = program.columns.iter().map(|it| Frame::around(&it.limits)).collect();
        Self::new(program, frames, TINY)
    }

    /// A term below the share `least` of its row's largest moves into the row's bounds.
    fn new(program: &Program, frames: Vec<Frame>, least: f64) -> Self {
        let columns = program.columns.iter().zip(&frames).map(|(column, frame)| {
            let Limits { lower, upper } = &column.limits;
            Column {
                low: lower.as_ref().map_or(f64::NEG_INFINITY, |end| down(&frame.framed(end))),
                high: upper.as_ref().map_or(f64::INFINITY, |end| -down(&-frame.framed(end))),
                integer: column.is_binary,
                objective: 0.0,
            }
        });
        let milp = Milp { columns: columns.collect(), rows: Vec::new() };
        let mut this = Self { milp, frames, is_lopsided: false };
        let rows = program.rows.iter().map(|row| this.row(row, least));
        this.milp.rows = rows.filter(|row| row.low.is_finite() || row.high.is_finite()).collect();
        this
    }

    fn row(&mut self, row: &program::Row, least: f64) -> Row {
        let (mut bound, mut exact) = (-&row.sum.constant, Vec::new());
        for (&column, weight) in &row.sum.weights {
            let (frame, Column { low, high, .. }) =
                (&self.frames[column], self.milp.columns[column]);
            bound -= weight * &frame.origin;
            if (low, high) != (0.0, 0.0) {
                exact.push((column, weight * &frame.unit, low.abs().max(high.abs())));
            }
        }
        let reach = |column: usize, weight: &Rational| weight.abs() * &self.frames[column].size;
        let largest = exact.iter().map(|(column, weight, _)| reach(*column, weight)).max();
        let norm = power_of_two_above(&largest.unwrap_or_default()).pow(-1);
        let (mut terms, mut slack) = (Vec::new(), 0.0);
        for (column, weight, size) in exact {
            let weight = weight * &norm;
            let (float, share) = (weight.to_f64(), reach(column, &weight).to_f64());
            self.is_lopsided |= share < TINY;
            // What the row loses by using `float`, or nothing, in the place of `weight`.
            let error = if share < least || float.abs() < UNREAD {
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
    const IDENTITY: Self =
        Self { origin: Rational::ZERO, unit: Rational::ONE, size: Rational::ONE };

    /// The rounded column's value, given the program's.
    pub fn framed(&self, value: &Rational) -> Rational {
        (value - &self.origin) / &self.unit
    }

    pub fn keeps_units(&self) -> bool {
        self.origin.is_zero() && self.unit == Rational::ONE
    }

    fn everyday(limits: &Limits) -> Option<Self> {
        let (size, width) = size_and_width(limits)?;
        let [least, most] = EVERYDAY_SIZES.map(|exponent| Rational::from(2).pow(exponent));
        (least <= size && size <= most && size <= width * Rational::from(FAR_IN_A_FILE))
            .then(|| Self { size: power_of_two_above(&size), ..Self::IDENTITY })
    }

    fn around(limits: &Limits) -> Self {
        match (size_and_width(limits), &limits.lower) {
            (Some((size, width)), Some(lower)) if size > &width * Rational::from(FAR) => {
                Self { origin: lower.clone(), unit: power_of_two_above(&width), ..Self::IDENTITY }
            }
            (Some((size, _)), _) => Self { unit: power_of_two_above(&size), ..Self::IDENTITY },
            (None, _) => Self::IDENTITY,
        }
    }
}

fn size_and_width(limits: &Limits) -> Option<(Rational, Rational)> {
    let (lower, upper) = (limits.lower.as_ref()?, limits.upper.as_ref()?);
    Some((lower.abs().max(upper.abs()), upper - lower))
}

/// The greatest float that is no larger.
fn down(value: &Rational) -> f64 {
    let nearest = value.to_f64();
    match Rational::from_f64(nearest) {
        Some(exact) if exact <= *value => nearest,
        _ => nearest.next_down(),
    }
}

/// The least power of two that is no smaller than `size`; 1 for 0.
pub fn power_of_two_above(size: &Rational) -> Rational {
    let exponent = size.to_f64().log2().ceil();
    let power = Rational::from(2).pow(if exponent.is_finite() { exponent as isize } else { 0 });
    if power < *size { power * Rational::from(2) } else { power }
}
