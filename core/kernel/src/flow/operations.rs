//! The operations that are not linear. Each result is linear in the arguments, up to its form's error.
//!
//! A decoy's result may also be had as its twin's plus a change. Its error then shrinks with the gap.

use opacert_model::{Function, PRECISION};

use super::curve::{Curve, Line};
use super::symbols::Symbols;
use super::value::{Plane, tangent};
use super::{Form, Span, Value};

impl Symbols {
    fn gap(&self, a: &Value, b: &Value) -> Value {
        let gap = a.minus(b);
        Value { range: self.narrowed(&gap), ..gap }
    }

    /// Within a frame the range of a factor counts for too little to be worth narrowing.
    fn factor_gap(&self, a: &Value, b: &Value) -> Value {
        if self.frame.is_some() { a.minus(b) } else { self.gap(a, b) }
    }

    /// A trail also gets McCormick's planes, which touch at the corners of the two ranges.
    pub fn product(&mut self, a: &Value, b: &Value) -> Value {
        let plane = tangent(a, b);
        let plain = plane.form([a, b]);
        let closer = self.frame.as_ref().map(|frame| frame.product(a, b));
        let closer = closer.filter(|it| it.error().is_at_most(plain.error()));
        self.trail.note(Value::new(closer.unwrap_or(plain), a.range * b.range), [a, b], || {
            let [m, n] = [a, b].map(|it| [it.range.lower(), it.range.upper()]);
            let at = |m, n| Plane([n, m], (a.range - m) * (b.range - n) - m * n);
            vec![plane, at(m[0], n[0]), at(m[1], n[1]), at(m[0], n[1]), at(m[1], n[0])]
        })
    }

    /// â·b̂ − a·b = â·(b̂ − b) + (â − a)·b.
    pub fn product_change(&mut self, [a_hat, b_hat]: [&Value; 2], [a, b]: [&Value; 2]) -> Value {
        let first = self.product(a_hat, &self.factor_gap(b_hat, b));
        first.plus(&self.product(&self.factor_gap(a_hat, a), b))
    }

    /// With d = a − b, it is b + s·d + (max(d, 0) − s·d), and the last is extreme at an end or at 0.
    pub fn max(&mut self, a: &Value, b: &Value) -> Value {
        let lead = self.gap(a, b).range;
        let range = a.range.max(b.range);
        if lead.is_at_least_zero() || (-lead).is_at_least_zero() {
            let mut larger = (if lead.is_at_least_zero() { a } else { b }).clone();
            larger.narrow(range);
            return larger;
        }
        let share = lead.upper().roughly_over(lead.upper() - lead.lower());
        self.mixed([a, b], range, share, |share| {
            Span::ZERO.hull(-share * lead.lower()).hull((Span::ONE - share) * lead.upper())
        })
    }

    /// A maximum changes by no more than one of its parts does, and by no less than one does.
    pub fn max_change(&mut self, [a_hat, b_hat]: [&Value; 2], [a, b]: [&Value; 2]) -> Value {
        self.between(&a_hat.minus(a), &b_hat.minus(b))
    }

    /// Any number from one to the other.
    pub fn between(&mut self, a: &Value, b: &Value) -> Value {
        let lead = self.gap(a, b).range;
        self.mixed([a, b], a.range.hull(b.range), Span::HALF, |it| (Span::ZERO_TO_ONE - it) * lead)
    }

    /// A result that is any share of the first part and the rest of the second, plus the offset for that share.
    fn mixed(
        &mut self,
        parts: [&Value; 2],
        range: Span,
        share: Span,
        offset: impl Fn(Span) -> Span,
    ) -> Value {
        let plane = |share| Plane([share, Span::ONE - share], offset(share));
        let result = Value::new(plane(share).form(parts), range);
        self.trail.note(result, parts, || [share, Span::ZERO, Span::ONE].map(plane).into())
    }

    /// A root of a negative number is taken to be zero. Where else the function is undefined, or too
    /// large, there is no result.
    pub fn apply(&mut self, function: &Function, argument: &Value) -> Option<Value> {
        let range = argument.range;
        if *function == Function::Floor {
            return floor(argument);
        }
        let is_root =
            matches!(function, Function::Power(it) if it.is_positive() && !it.is_integer());
        if is_root && !range.is_at_least_zero() {
            let clipped = self.max(argument, &Value::constant(Span::ZERO));
            return self.along(function, &Value { range: range.max(Span::ZERO), ..clipped });
        }
        self.along(function, argument)
    }

    /// g(ŷ) − g(y) is ŷ − y times the mean of g′ between them.
    pub fn apply_change(&mut self, function: &Function, y_hat: &Value, y: &Value) -> Option<Value> {
        (*function != Function::Floor).then_some(())?;
        let both = y_hat.range.hull(y.range);
        let (curve, gap) = (Curve::over(function, both)?, self.factor_gap(y_hat, y));
        let middle = Value::sum(&[(Span::HALF, y_hat), (Span::HALF, y)], Span::ZERO);
        let mean = self.fitted(&curve, 1, &middle, gap.range)?;
        Some(self.product(&mean, &gap))
    }

    fn along(&mut self, function: &Function, argument: &Value) -> Option<Value> {
        self.fitted(&Curve::over(function, argument.range)?, 0, argument, Span::ZERO)
    }

    /// The mean of the curve's derivative of that order, over an interval with that middle and length.
    /// A parabola's mean is its value at the middle, plus its bend times a twelfth of the length's square.
    fn fitted(
        &mut self,
        curve: &Curve,
        order: usize,
        middle: &Value,
        length: Span,
    ) -> Option<Value> {
        let Line { slope, offset, range } = curve.line(order)?;
        let plain = Form::sum(&[(slope, &middle.form)], offset);
        let bent = self.frame.as_ref().and_then(|frame| {
            let (bend, about, offset) = curve.parabola(order, slope)?;
            let away = Value::sum(&[(Span::ONE, middle)], -about);
            let offset = offset + bend * length.squared() * Span::point(12, 0).reciprocal()?;
            let form =
                Form::sum(&[(slope, &middle.form), (bend, &frame.product(&away, &away))], offset);
            form.error().is_at_most(plain.error()).then_some(form)
        });
        Some(self.trail.note(Value::new(bent.unwrap_or(plain), range), [middle], || {
            let lines = [(slope, offset)].into_iter().chain(curve.outer_lines(order));
            lines.map(|(slope, offset)| Plane([slope], offset)).collect()
        }))
    }
}

/// Less than 1 below its argument, which says more than its range if it has three values or more.
fn floor(argument: &Value) -> Option<Value> {
    let range = Span::from(&Function::Floor.enclose(&argument.range.exactly(), PRECISION)?);
    let form = match (range.upper() - range.lower()).is_at_most(Span::ONE) {
        true => Form::constant(range),
        false => Form::sum(&[(Span::ONE, &argument.form)], -Span::ZERO_TO_ONE),
    };
    Some(Value::new(form, range))
}
