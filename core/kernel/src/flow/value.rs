//! A quantity over a set, and the tangent to a product of two.

use std::ops::Range;

use super::{Form, Span};

/// A quantity, enclosed in two ways or three.
#[derive(Clone, Debug)]
pub struct Value {
    pub form: Form,
    pub range: Span,
    /// In the nodes of the move that is under way, if the set has a trail.
    pub(super) traced: Option<Form>,
}

impl Value {
    pub(super) fn new(form: Form, range: Span) -> Self {
        let mut this = Self { form, range, traced: None };
        this.narrow(this.form.range());
        this
    }

    /// The same quantity with another form.
    pub(super) fn rewritten(&self, form: Form) -> Self {
        Self { traced: self.traced.clone(), ..Self::new(form, self.range) }
    }

    /// If the two ranges do not meet there is no point to be wrong about.
    pub(super) fn narrow(&mut self, range: Span) {
        self.range = self.range.meet(range).unwrap_or(self.range);
    }

    pub(super) fn constant(value: Span) -> Self {
        Self { form: Form::constant(value), range: value, traced: None }
    }

    pub(super) fn sum(terms: &[(Span, &Self)], constant: Span) -> Self {
        let range = terms.iter().fold(constant, |sum, (weight, it)| sum + *weight * it.range);
        let forms: Vec<_> = terms.iter().map(|(weight, it)| (*weight, &it.form)).collect();
        Self::new(Form::sum(&forms, constant), range).with(Self::traced_sum(terms, constant))
    }

    pub(super) fn plus(&self, other: &Self) -> Self {
        Self::sum(&[(Span::ONE, self), (Span::ONE, other)], Span::ZERO)
    }

    pub(super) fn minus(&self, other: &Self) -> Self {
        let traced = Self::traced_sum(&[(Span::ONE, self), (-Span::ONE, other)], Span::ZERO);
        Self::new(self.form.plus(-Span::ONE, &other.form), self.range - other.range).with(traced)
    }

    /// `None` if no term is traced. One that is not counts by its range.
    fn traced_sum(terms: &[(Span, &Self)], constant: Span) -> Option<Form> {
        let forms = terms.iter().filter_map(|(by, it)| Some((*by, it.traced.as_ref()?)));
        let forms = Some(Vec::from_iter(forms)).filter(|it| !it.is_empty())?;
        let others = terms.iter().filter(|it| it.1.traced.is_none());
        Some(Form::sum(&forms, others.fold(constant, |sum, (by, it)| sum + *by * it.range)))
    }

    fn with(mut self, traced: Option<Form>) -> Self {
        traced.iter().for_each(|it| self.narrow(it.range()));
        Self { traced, ..self }
    }
}

/// A variable, or for one of the `decoy` its gap from its twin, with the place of that. The twins are the first.
pub(super) fn own_part(
    variables: &[Value],
    decoy: &Range<usize>,
    at: usize,
) -> (Value, Option<usize>) {
    let twin = decoy.contains(&at).then(|| at - decoy.start);
    (twin.map_or_else(|| variables[at].clone(), |twin| variables[at].minus(&variables[twin])), twin)
}

/// A quantity less the middle of its range, times the scale, lies in [−1, 1].
#[derive(Clone, Copy)]
pub(super) struct Unit {
    pub middle: Span,
    /// It holds the reciprocal of the scale.
    pub radius: Span,
    pub scale: Span,
}

impl Unit {
    /// `None` if the range is hardly wider than rounding makes it.
    pub fn of(range: Span) -> Option<Self> {
        Form::constant(range).is_blurred().then_some(())?;
        let middle = range.middle();
        let scale = (range - middle).max(middle - range).upper().reciprocal()?.lower();
        Some(Self { middle, radius: scale.reciprocal()?, scale })
    }

    pub fn scaled(&self, form: &Form) -> Form {
        Form::sum(&[(self.scale, form)], -self.scale * self.middle)
    }

    /// The quantity, if that symbol is the scaled one.
    pub fn unscaled(&self, symbol: usize) -> Form {
        Form::sum(&[(self.radius, &Form::symbol(symbol))], self.middle)
    }
}

/// a·b = n·a + m·b − m·n + (a − m)(b − n), for any m and n. With x = (a − m)/r and y = (b − n)/s, the
/// last term is also rs·((x + y)² − (x − y)²)/4, which has one sign if a and b move together.
pub(super) fn tangent(a: &Value, b: &Value) -> Plane<2> {
    let (m, n) = (a.range.middle(), b.range.middle());
    let mut rest = (a.range - m) * (b.range - n);
    let [r, s] = [a.form.range() - m, b.form.range() - n].map(|it| it.max(-it).upper());
    // Each of x and y is at most 1 in size, so x ± y is at most 2 less twice what cancels in it.
    if let Some(shared) = Form::shared([(&a.form, r), (&b.form, s)]) {
        let [below, above] = shared.map(|it| (Span::ONE - it).squared());
        rest = rest.meet(r * s * above.hull(-below)).unwrap_or(rest);
    }
    Plane([n, m], rest - m * n)
}

/// A result is those multiples of some arguments, plus a number in the offset.
#[derive(Clone, Copy)]
pub(super) struct Plane<const N: usize>(pub [Span; N], pub Span);

impl Plane<2> {
    pub fn form(&self, [a, b]: [&Value; 2]) -> Form {
        Form::sum(&[(self.0[0], &a.form), (self.0[1], &b.form)], self.1)
    }
}
