//! Lines that a smooth function keeps to one side of, on a range of its argument.

use opacert_model::{Function, Interval, Limits, PRECISION, Rational};

use super::{ends, times};
use crate::{Fault, Inequality, Linear, Shape, Table, Term};

/// The side of a line that the function is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Above,
    Below,
}

impl Side {
    pub fn sign(self) -> Rational {
        if self == Self::Above { Rational::ONE } else { -Rational::ONE }
    }

    /// The least of sign × value within the limits.
    pub(super) fn least(self, limits: Option<Limits>) -> Result<Rational, Fault> {
        let limits = limits.ok_or(Fault::NoEnclosure)?;
        let end = if self == Self::Above { limits.lower } else { limits.upper.map(|end| -end) };
        end.ok_or(Fault::NoEnclosure)
    }

    fn other(self) -> Self {
        if self == Self::Above { Self::Below } else { Self::Above }
    }
}

/// The claim that sign × `term` ≥ `slope` × its argument + `offset`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub term: Term,
    pub side: Side,
    pub slope: Rational,
    pub offset: Rational,
}

/// h = sign × function, on a range. Each method bounds `h(x) − slope · x` from below there.
pub struct Curve<'a> {
    pub function: &'a Function,
    pub side: Side,
    pub range: Interval,
}

impl Curve<'_> {
    /// The two are bounded apart.
    pub fn by_range(&self, slope: &Rational) -> Result<Rational, Fault> {
        Ok(self.least_on(&self.range)? - self.range.scaled(slope).upper)
    }

    /// Between the ends, h sags below its chord by at most max(h″, 0) · width² / 8.
    pub fn by_secant(&self, slope: &Rational) -> Result<Rational, Fault> {
        let least_of_opposite = self.side.other().least(self.curvatures())?;
        let sag = (-least_of_opposite).max(Rational::ZERO) * self.range.width().pow(2);
        let at_ends = self.at(&self.range.lower, slope)?.min(self.at(&self.range.upper, slope)?);
        Ok(at_ends - sag / Rational::from(8))
    }

    /// Taylor's bound around `point` with min(h″, 0), which is concave and so least at an end.
    pub fn by_tangent(&self, slope: &Rational, point: &Rational) -> Result<Rational, Fault> {
        if !self.range.contains(point) {
            return Err(Fault::Expected("a point in the range"));
        }
        let bend = self.side.least(self.curvatures())?.min(Rational::ZERO) / Rational::from(2);
        let slopes = self.function.slopes(&Interval::point(point.clone()), PRECISION);
        let (least, most) = (self.side.least(slopes.clone())?, -self.side.other().least(slopes)?);
        let change = |rate: Rational, end: &Rational| {
            let step = end - point;
            (rate - slope + &bend * &step) * step
        };
        let worst = change(most, &self.range.lower).min(change(least, &self.range.upper));
        Ok(self.at(point, slope)? + worst.min(Rational::ZERO))
    }

    /// The least h′ on the range.
    pub fn least_slope(&self) -> Result<Rational, Fault> {
        self.side.least(self.function.slopes(&self.range, PRECISION))
    }

    fn curvatures(&self) -> Option<Limits> {
        self.function.curvatures(&self.range, PRECISION)
    }

    fn least_on(&self, range: &Interval) -> Result<Rational, Fault> {
        self.side.least(self.function.enclose(range, PRECISION).map(Limits::from))
    }

    fn at(&self, x: &Rational, slope: &Rational) -> Result<Rational, Fault> {
        Ok(self.least_on(&Interval::point(x.clone()))? - slope * x)
    }
}

pub fn range(table: &Table, line: &Line, bounds: [&Inequality; 2]) -> Result<Inequality, Fault> {
    line.checked(table, bounds, |curve| curve.by_range(&line.slope))
}

pub fn secant(table: &Table, line: &Line, bounds: [&Inequality; 2]) -> Result<Inequality, Fault> {
    line.checked(table, bounds, |curve| curve.by_secant(&line.slope))
}

pub fn tangent(
    table: &Table,
    line: &Line,
    point: &Rational,
    bounds: [&Inequality; 2],
) -> Result<Inequality, Fault> {
    line.checked(table, bounds, |curve| curve.by_tangent(&line.slope, point))
}

/// Taylor's bound around zero, with the least h″ between zero and the bounds. The value and the slope
/// at zero must be rational.
pub fn parabola(
    table: &Table,
    term: Term,
    side: Side,
    bounds: [&Inequality; 2],
) -> Result<Inequality, Fault> {
    let ((function, a), zero) = (application(table, term)?, Interval::point(Rational::ZERO));
    let range = span(&a, &a, bounds)?.hull(&zero);
    let bend = side.least(function.curvatures(&range, PRECISION))? / Rational::from(2);
    let exact = |limits: Option<Limits>| limits?.as_point().cloned();
    let value = exact(function.enclose(&zero, PRECISION).map(Limits::from));
    let (value, slope) =
        value.zip(exact(function.slopes(&zero, PRECISION))).ok_or(Fault::NoEnclosure)?;
    let rest = Linear::from(term).plus(&-slope, &a).shifted(-value).scaled(&side.sign());
    Ok(Inequality::at_least_zero(rest.plus(&-bend, &times(table, &a, &a)?)))
}

/// For g(a) and g(b) with a ≥ b, the mean value theorem: sign × (g(a) − g(b)) ≥ `slope` × (a − b).
/// `bounds` are a lower one on b and an upper one on a.
pub fn slope(
    table: &Table,
    terms: [Term; 2],
    side: Side,
    slope: &Rational,
    bounds: [&Inequality; 2],
    order: &Inequality,
) -> Result<Inequality, Fault> {
    by_mean_value(table, terms, side, order, |function, [a, b]| {
        let least = Curve { function, side, range: span(b, a, bounds)? }.least_slope()?;
        (*slope <= least).then(|| slope.clone()).ok_or(Fault::Crosses)
    })
}

/// The same with the slope that `between` finds for g and [a, b]: at most that of sign × g there.
pub(super) fn by_mean_value(
    table: &Table,
    [larger, smaller]: [Term; 2],
    side: Side,
    order: &Inequality,
    between: impl FnOnce(&Function, [&Linear; 2]) -> Result<Rational, Fault>,
) -> Result<Inequality, Fault> {
    let ((function, a), (other, b)) = (application(table, larger)?, application(table, smaller)?);
    if function != other {
        return Err(Fault::Expected("two values of one function"));
    }
    let gap = a.minus(&b);
    if order.lower_bound_on(&gap).is_none_or(|least| least.is_negative()) {
        return Err(Fault::Expected("a fact that orders the arguments"));
    }
    let slope = between(&function, [&a, &b])?;
    let rise = Linear::from(larger).minus(&smaller.into()).scaled(&side.sign());
    Ok(Inequality::at_least_zero(rise.plus(&-slope, &gap)))
}

impl Line {
    /// What the line claims, given its term's argument.
    pub fn claim(&self, argument: &Linear) -> Inequality {
        let value = Linear::from(self.term).scaled(&self.side.sign()).plus(&-&self.slope, argument);
        Inequality::at_least_zero(value.shifted(-&self.offset))
    }

    fn checked(
        &self,
        table: &Table,
        bounds: [&Inequality; 2],
        largest_offset: impl Fn(&Curve) -> Result<Rational, Fault>,
    ) -> Result<Inequality, Fault> {
        let (function, argument) = application(table, self.term)?;
        let range = span(&argument, &argument, bounds)?;
        if self.offset > largest_offset(&Curve { function: &function, side: self.side, range })? {
            return Err(Fault::Crosses);
        }
        Ok(self.claim(&argument))
    }
}

/// Reversed ends contradict each other, and then any range will do.
fn span(least: &Linear, most: &Linear, bounds: [&Inequality; 2]) -> Result<Interval, Fault> {
    ends(least, most, bounds).map(|(lower, upper)| Interval::between(lower, upper))
}

pub(super) fn application(table: &Table, term: Term) -> Result<(Function, Linear), Fault> {
    match &*table.shape(term) {
        Shape::Apply(function, argument) => Ok((function.clone(), argument.clone())),
        _ => Err(Fault::Expected("a function of one argument")),
    }
}
