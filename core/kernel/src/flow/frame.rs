//! A move to second order. Its variables are written in a few axes, and each product of two axes has
//! a symbol that all operations share. So their errors cancel where the formulas' curvatures do.

use std::ops::Range;

use super::value::{Unit, own_part, tangent};
use super::{Form, Span, Value};

/// With more axes in terms that are not linear, the others have no products.
const MOST_CURVED: usize = 20;
/// The binary places of a product's range.
const PLACES: i32 = 7;
/// A variable leans on an axis if that leaves no more than its radius over 2 to this power. One that
/// leans on many spreads each product over many symbols.
const ALIKE: i32 = 2;
/// And with no more than that over 2 to this power left, its own axis has no products.
const SLIGHT: i32 = 7;

/// Within the move, the first symbols are the axes and the next their products. Any later ones are
/// the set's own, from the first that it did not have before.
#[derive(Clone, Debug, Default)]
pub(super) struct Frame {
    /// In the set's symbols. Each is the form of a quantity that lies in [−1, 1].
    axes: Vec<Form>,
    /// The axes that have products.
    curved: Vec<usize>,
    /// For each of those with each up to itself: their product is the first number plus the second times
    /// its symbol, over 2 to the [`PLACES`].
    products: Vec<[i64; 2]>,
    /// The number of the set's symbols before the move.
    before: usize,
}

/// The range of a value in the set's symbols, under its constraints.
type Narrowed<'a> = &'a dyn Fn(&Value) -> Span;

impl Frame {
    /// For a set with so many symbols, with its variables in the frame's. Those of the `decoy` are their
    /// twins, which are the first, plus a gap.
    pub fn new(
        before: usize,
        variables: &[Value],
        decoy: Range<usize>,
        is_curved: &[bool],
        narrowed: Narrowed,
    ) -> (Self, Vec<Value>) {
        let mut frame = Self { before, ..Self::default() };
        let mut own: Vec<Value> = Vec::new();
        for (at, variable) in variables.iter().enumerate() {
            let (rest, twin) = own_part(variables, &decoy, at);
            let known = twin.map_or(Form::constant(Span::ZERO), |twin| own[twin].form.clone());
            own.push(variable.rewritten(frame.add(narrowed, known, rest, is_curved[at])));
        }
        let unit = Span::ONE.hull(-Span::ONE);
        let axis = |at: &usize| Value { form: frame.axes[*at].clone(), range: unit, traced: None };
        let curved: Vec<Value> = frame.curved.iter().map(axis).collect();
        for (at, a) in curved.iter().enumerate() {
            // The tangent at the middle of two such ranges is zero, so its rest is the product.
            let rests = curved[..at].iter().map(|b| tangent(a, b).1);
            let ranges = rests.map(|it| if unit.contains(it) { it } else { unit });
            for (lower, upper) in ranges.chain([Span::ZERO_TO_ONE]).map(|it| it.at(1 - PLACES)) {
                let short = |it| i64::try_from(it).expect("a product is at most 1 in size");
                frame.products.push([upper + lower, upper - lower].map(short));
            }
        }
        (frame, own)
    }

    /// The number of symbols that its products take.
    pub fn products(&self) -> usize {
        self.products.len()
    }

    /// The form of what is `known` in the frame's symbols, plus a rest in the set's. The rest becomes an axis,
    /// less multiples of those that it mostly moves with.
    fn add(
        &mut self,
        narrowed: Narrowed,
        mut known: Form,
        mut rest: Value,
        is_curved: bool,
    ) -> Form {
        let whole = rest.form.radius();
        for &axis in self.curved.iter().filter(|_| is_curved) {
            let share = rest.form.along(&self.axes[axis]);
            let less = rest.form.plus(-share, &self.axes[axis]);
            if less.radius().is_at_most(rest.form.radius() * Span::point(1, -ALIKE)) {
                rest = Value::new(less, rest.range + share.hull(-share));
                known = known.plus(share, &Form::symbol(axis));
            }
        }
        let range = narrowed(&rest);
        let plain = Form::sum(&[(Span::ONE, &known)], range);
        let Some(unit) = Unit::of(range).filter(|_| plain.is_blurred()) else { return plain };
        let is_slight = unit.radius.is_at_most(whole * Span::point(1, -SLIGHT));
        if is_curved && !is_slight && self.curved.len() < MOST_CURVED {
            self.curved.push(self.axes.len());
        }
        self.axes.push(unit.scaled(&rest.form));
        known.plus(Span::ONE, &unit.unscaled(self.axes.len() - 1))
    }

    /// The number that a new symbol of the set has within the move.
    pub fn inner(&self, symbol: usize) -> usize {
        symbol - self.before + self.axes.len()
    }

    /// The same quantity in the set's symbols.
    pub fn outer(&self, form: &Form) -> Form {
        let rest = form.renumbered(self.axes.len(), self.before);
        let axes = self.axes.iter().enumerate().map(|(at, axis)| (form.slope(at), axis));
        let terms = axes.filter(|it| it.0 != Span::ZERO).chain([(Span::ONE, &rest)]);
        Form::sum(&terms.collect::<Vec<_>>(), Span::ZERO)
    }

    /// With a = m + A + r and b = n + B + s, where A and B are along the curved axes, a·b is
    /// n·a + m·b − m·n + A·B + A·s + r·(b − n).
    pub fn product(&self, a: &Value, b: &Value) -> Form {
        let [(m, (first, p), r), (n, (second, q), s)] =
            [a, b].map(|it| it.form.coarsely(&self.curved));
        let (mut centre, mut slopes) = (0, vec![0; self.axes.len()]);
        let pairs = (0..first.len()).flat_map(|i| (0..=i).map(move |j| (i, j)));
        for ((i, j), [middle, radius]) in pairs.zip(&self.products) {
            let weight = first[i] * second[j] + if i == j { 0 } else { first[j] * second[i] };
            centre += weight * middle;
            slopes.push(weight * radius);
        }
        let both = Form::scaled_up(p + q - PLACES, centre, slopes, 0);
        let size = Span::point(first.iter().map(|it| i128::from(it.abs())).sum(), p);
        let along = (a.range - m - r).meet(size.hull(-size)).unwrap_or(size.hull(-size));
        let rest = along * s + r * (b.range - n);
        Form::sum(&[(n, &a.form), (m, &b.form), (Span::ONE, &both)], rest - m * n)
    }
}
