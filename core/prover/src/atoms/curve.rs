//! Smooth functions, between secants and tangents.

use opacert_kernel::rules::{self, Curve, Line, Side};
use opacert_kernel::{Linear, Term};
use opacert_model::{Function, Interval, PRECISION, Rational};
use opacert_numeric::decimal::{rounded, shortest, simplest_near};

use super::{Applied, Atoms, Draft, Kind};
use crate::fact::{Argument, Fact, Rule, SIDES, sign_of};
use crate::number::shortened_down;
use crate::relaxation::Origin;

/// The digits of a slope that is not exact.
const SLOPE_DIGITS: i32 = 12;
const TILT: f64 = 1e-10;

impl Atoms<'_> {
    pub(super) fn draft_curve(
        &mut self,
        term: Term,
        function: &Function,
        argument: &Linear,
    ) -> Option<Draft> {
        let argument = match self.dormant.iter().find(|(dormant, _)| *dormant == term) {
            Some((_, span)) => *span,
            None => {
                let span = self.span(argument.clone())?;
                self.dormant.push((term, span));
                span
            }
        };
        let curve = Applied { term, function: function.clone(), smooth: function.into(), argument };
        Some(Draft { bounding: self.flat_lines(&curve), kind: Kind::Curve(curve) })
    }

    fn flat_lines(&self, curve: &Applied) -> Vec<Fact> {
        if self.relaxation.spans[curve.argument].is_open() {
            return self.limits(curve);
        }
        let line = |side| self.line(curve, side, Rational::ZERO, Argument::Range);
        SIDES.into_iter().filter_map(line).collect()
    }

    /// The highest line of this slope that the argument can justify.
    fn line(&self, of: &Applied, side: Side, slope: Rational, argument: Argument) -> Option<Fact> {
        let (term, span) = (of.term, &self.relaxation.spans[of.argument]);
        (!span.is_open()).then_some(())?;
        let curve = Curve { function: &of.function, side, range: span.exact_range() };
        let offset = match &argument {
            Argument::Range => curve.by_range(&slope),
            Argument::Secant => curve.by_secant(&slope),
            Argument::Tangent(point) => curve.by_tangent(&slope, point),
        };
        let line = Line { term, side, slope, offset: shortened_down(offset.ok()?) };
        let claim = line.claim(&span.form.exact);
        Some(Fact::of(Rule::Line(Box::new((line, argument))), span.facts().into(), claim))
    }

    pub(super) fn renew_curve(&mut self, column: usize, curve: &Applied) {
        let lines = self.flat_lines(curve);
        lines.iter().for_each(|line| self.narrow(column, line));
        if self.relaxation.spans[curve.argument].is_open() {
            // A column's bound does not say that it is never attained.
            for line in lines.into_iter().filter(|line| line.inequality().strict) {
                if let Some(row) = self.relaxation.row_of(&line.inequality().value) {
                    self.relaxation.add_row(line, row, Origin::Envelope(column), true);
                }
            }
            return;
        }
        let (smooth, (lower, upper)) =
            (curve.smooth, self.relaxation.spans[curve.argument].range());
        if upper - lower <= 1e-13 * upper.abs() || curve.function == Function::Floor {
            return;
        }
        let middle = 0.5 * (lower + upper);
        let sag = smooth.value(middle) - 0.5 * (smooth.value(lower) + smooth.value(upper));
        for side in SIDES {
            let line = match sign_of(side) * sag >= 0.0 {
                true => self.secant(curve, side),
                false => self.tangent(curve, side, middle),
            };
            let is_beside_pole = !self.quotients.poles.is_empty() && self.ends_at_zero(curve);
            let at_zero = if is_beside_pole { self.exact_at_zero(curve, side) } else { Vec::new() };
            for line in line.into_iter().chain(at_zero) {
                self.relaxation.add(line, None, Origin::Envelope(column));
            }
        }
    }

    /// Beside a pole, only these say anything of a quotient.
    fn exact_at_zero(&self, curve: &Applied, side: Side) -> Vec<Fact> {
        let bounds = self.relaxation.spans[curve.argument].facts();
        let claim =
            rules::parabola(self.table, curve.term, side, bounds.each_ref().map(Fact::inequality));
        let parabola =
            claim.ok().map(|it| Fact::of(Rule::Parabola(curve.term, side), bounds.to_vec(), it));
        self.tangent_at_zero(curve, side).into_iter().chain(parabola).collect()
    }

    /// `None` unless the argument's range ends there.
    pub(super) fn tangent_at_zero(&self, curve: &Applied, side: Side) -> Option<Fact> {
        self.ends_at_zero(curve).then(|| self.tangent(curve, side, 0.0))?
    }

    fn ends_at_zero(&self, curve: &Applied) -> bool {
        let (lower, upper) = self.relaxation.spans[curve.argument].range();
        lower < upper && (lower == 0.0 || upper == 0.0)
    }

    fn secant(&self, curve: &Applied, side: Side) -> Option<Fact> {
        let (Applied { function, smooth, .. }, span) =
            (curve, &self.relaxation.spans[curve.argument]);
        let (range, (lower, upper)) = (span.exact_range(), span.range());
        let exactly = |x: &Rational| {
            function.enclose(&Interval::point(x.clone()), PRECISION)?.as_point().cloned()
        };
        let rise = matches!(function, Function::Power(_))
            .then(|| Some(exactly(&range.upper)? - exactly(&range.lower)?));
        // Either way, it is rounded so that the line stays exact at an end that is zero.
        let down = if upper == 0.0 { -side.sign() } else { side.sign() };
        let slope =
            (rise.flatten().map(|rise| &down * shortened_down(&down * rise / range.width())))
                .or_else(|| {
                    let slope = (smooth.value(upper) - smooth.value(lower)) / (upper - lower);
                    let tilt = f64::from(i8::from(upper == 0.0) - i8::from(lower == 0.0));
                    short_slope(slope + TILT * tilt * sign_of(side) * slope.abs())
                })?;
        self.line(curve, side, side.sign() * slope, Argument::Secant)
    }

    /// Near `at`, and at an end of the range or a round number if one is: claims are tight there.
    fn tangent(&self, curve: &Applied, side: Side, at: f64) -> Option<Fact> {
        let (Applied { function, smooth, .. }, span) =
            (curve, &self.relaxation.spans[curve.argument]);
        let (range, (lower, upper), reach) =
            (span.exact_range(), span.range(), 1e-3 * span.width());
        let is_usable = |end: f64| (at - end).abs() <= reach && smooth.slope(end).is_finite();
        let point = match (is_usable(lower), is_usable(upper)) {
            (true, _) => range.lower,
            (_, true) => range.upper,
            _ => {
                shortest(simplest_near(at.max(lower + 2.0 * reach).min(upper - 2.0 * reach), reach))
            }
        };
        let slopes = matches!(function, Function::Power(_))
            .then(|| function.slopes(&Interval::point(point.clone()), PRECISION));
        let slope = (slopes
            .flatten()
            .and_then(|slopes| slopes.lower.filter(|lower| Some(lower) == slopes.upper.as_ref())))
        .map(shortened_down)
        .or_else(|| short_slope(smooth.slope(point.to_f64())))?;
        self.line(curve, side, side.sign() * slope, Argument::Tangent(point))
    }

    pub(super) fn curve_cut(&self, column: usize, curve: &Applied, point: &[f64]) -> Option<Fact> {
        let side =
            if point[column] < self.true_value(column, point) { Side::Above } else { Side::Below };
        let (smooth, span) = (curve.smooth, &self.relaxation.spans[curve.argument]);
        let (at, (lower, upper)) = (span.at(point), span.range());
        // A tangent helps only where the curve bends away from it.
        let step = 0.01 * span.width();
        let bend = smooth.slope((at + step).min(upper)) - smooth.slope((at - step).max(lower));
        (sign_of(side) * bend > 0.0).then(|| self.tangent(curve, side, at))?
    }
}

fn short_slope(slope: f64) -> Option<Rational> {
    slope.is_finite().then(|| shortest(rounded(slope, SLOPE_DIGITS)))
}
