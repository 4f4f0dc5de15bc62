//! A quantity over a set, and the tangent to a product of two.

use super::{Form, Span};

/// A quantity, enclosed in two ways.
#[derive(Clone, Debug)]
pub struct Value {
    pub form: Form,
    pub range: Span,
}

impl Value {
    pub(super) fn new(form: Form, range: Span) -> Self {
        // If the two do not meet there is no point to be wrong about.
        Self { range: range.meet(form.range()).unwrap_or(range), form }
    }

    pub(super) fn constant(value: Span) -> Self {
        Self { form: Form::constant(value), range: value }
    }

    pub(super) fn sum(terms: &[(Span, &Self)], constant: Span) -> Self {
        let range = terms.iter().fold(constant, |sum, (weight, it)| sum + *weight * it.range);
        let forms: Vec<_> = terms.iter().map(|(weight, it)| (*weight, &it.form)).collect();
        Self::new(Form::sum(&forms, constant), range)
    }

    pub(super) fn minus(&self, other: &Self) -> Self {
        Self::new(self.form.plus(-Span::ONE, &other.form), self.range - other.range)
    }
}

/// a·b = n·a + m·b − m·n + (a − m)(b − n), for any m and n. With x = (a − m)/r and y = (b − n)/s, the
/// last term is also rs·((x + y)² − (x − y)²)/4, which has one sign if a and b move together.
pub(super) fn tangent<'a>(a: &'a Value, b: &'a Value) -> ([(Span, &'a Form); 2], Span) {
    let (m, n) = (a.range.middle(), b.range.middle());
    let mut rest = (a.range - m) * (b.range - n);
    let [r, s] = [a.form.range() - m, b.form.range() - n].map(|it| it.max(-it).upper());
    // Each of x and y is at most 1 in size, so x ± y is at most 2 less twice what cancels in it.
    if let Some(shared) = Form::shared([(&a.form, r), (&b.form, s)]) {
        let [below, above] = shared.map(|it| (Span::ONE - it).squared());
        rest = rest.meet(r * s * above.hull(-below)).unwrap_or(rest);
    }
    ([(n, &a.form), (m, &b.form)], rest - m * n)
}
