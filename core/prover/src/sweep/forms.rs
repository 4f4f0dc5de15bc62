//! From a quantity's law, which is about its parts, to its form, which is about the leaves.
//!
//! To put in each part's form would add up their errors. In x + h·(u − x) those cancel, so laws are
//! substituted back for a few steps first, as long as that pays.

use std::collections::BTreeMap;

use opacert_kernel::rules::Side;
use opacert_kernel::{Inequality, Linear};
use opacert_lp::Row;
use opacert_model::Rational;

use super::corner::end_of;
use super::{Bounds, Law, Quantity, Sweep};
use crate::fact::{Fact, SIDES, side_of, signed};
use crate::number::shortened_down;

/// Enough laws for a step of RK4 in a few states.
const MOST_LAWS: usize = 96;
/// Further laws must gain this share of the sum's range. At a corner, a sign may hang on far less.
const GAIN: f64 = 1e-4;
const GAIN_AT_A_CORNER: f64 = 1e-13;
const NANOSECONDS_PER_PREMISE: u64 = 15_000;

type Premises = Vec<(Rational, Fact)>;

impl Sweep<'_> {
    pub(super) fn law(&self, fact: Fact, of: &Linear, side: Side) -> Option<Law> {
        let exact = self.split(&fact.inequality().value.minus(&signed(side, of)))?;
        Some(Law { fact, floats: in_floats(&exact), exact })
    }

    pub(super) fn add_quantity(&mut self, span: usize, laws: Option<[Law; 2]>) -> Option<()> {
        let sides = match laws {
            Some([above, below]) => Some([
                self.bounds(above, span, Side::Above)?,
                self.bounds(below, span, Side::Below)?,
            ]),
            None => None,
        };
        for (side, Bounds { form, .. }) in SIDES.into_iter().zip(sides.iter().flatten()) {
            self.narrow(span, side, vec![(Rational::ONE, form.fact.clone())], &form.exact);
        }
        self.quantities.push(Quantity { span, sides });
        Some(())
    }

    /// A column's own span is as narrow as its forms can make it already.
    pub(super) fn narrow_argument(&mut self, span: usize) {
        let form = self.atoms.relaxation.spans[span].form.clone();
        for side in SIDES.into_iter().filter(|_| form.exact.as_term().is_none()) {
            if let Some(sum) = self.split(&signed(side, &form.exact).negated()) {
                let (premises, rest) = self.cancelling(&sum);
                self.narrow(span, side, premises, &rest);
            }
        }
    }

    /// The premises say that sign × the span + `rest`, which is in the leaves, is not negative.
    fn narrow(&mut self, span: usize, side: Side, mut premises: Premises, rest: &Row<Rational>) {
        let relaxation = &mut self.atoms.relaxation;
        for (leaf, weight) in &rest.weights {
            let leaf = &relaxation.spans[self.quantities[*leaf].span];
            let bound = &leaf.bounds[side_of(&-weight) as usize];
            premises.extend(leaf.column.is_none().then(|| (weight.abs(), bound.fact.clone())));
        }
        if let Some(bound) =
            relaxation.exact_bound(&relaxation.spans[span].form.exact, side, premises)
        {
            relaxation.improve(span, side, bound);
        }
    }

    /// The form is in short numbers. Their rounding loses nothing at the corner.
    fn bounds(&self, law: Law, span: usize, side: Side) -> Option<Bounds> {
        let (mut premises, rest) = self.cancelling(&law.exact);
        premises.push((Rational::ONE, law.fact.clone()));
        let value = &self.atoms.relaxation.spans[span].form.exact;
        let (mut stated, mut constant, mut ends) = (signed(side, value), rest.constant, Vec::new());
        for (leaf, weight) in &rest.weights {
            let leaf = &self.atoms.relaxation.spans[self.quantities[*leaf].span];
            let end = end_of(leaf);
            let short = -end.sign() * shortened_down(-end.sign() * weight);
            stated = stated.plus(&short, &leaf.form.exact);
            let (excess, bound) = ((short - weight).abs(), &leaf.bounds[end as usize].fact);
            constant += &excess * &bound.inequality().value.constant;
            match leaf.column {
                _ if excess.is_zero() => {}
                Some(_) => ends.push(bound.clone()),
                None => premises.push((excess, bound.clone())),
            }
        }
        let stated = Inequality::at_least_zero(stated.shifted(-shortened_down(-constant)));
        Some(Bounds { law, form: self.law(Fact::sum(stated, premises, ends), value, side)? })
    }

    /// Multiples of facts that leave only leaves when they are added to the sum, and what they leave.
    pub(super) fn cancelling(&self, sum: &Row<Rational>) -> (Premises, Row<Rational>) {
        let last_law = self.last_law(&in_floats(sum));
        let mut open: BTreeMap<usize, Rational> = sum.weights.iter().cloned().collect();
        let (mut premises, mut rest) =
            (Vec::new(), Row::at_least_zero(Vec::new(), sum.constant.clone()));
        while let Some((quantity, weight)) = open.pop_last() {
            match self.quantities[quantity].bounds_against(weight.is_positive()) {
                _ if weight.is_zero() => {}
                None => rest.weights.push((quantity, weight)),
                Some(Bounds { law, form }) => {
                    let (used, factor) =
                        (if quantity >= last_law { law } else { form }, weight.abs());
                    for (part, weight) in &used.exact.weights {
                        *open.entry(*part).or_default() += &factor * weight;
                    }
                    rest.constant += &factor * &used.exact.constant;
                    premises.push((factor, used.fact.clone()));
                }
            }
        }
        opacert_budget::charge(premises.len() as u64 * NANOSECONDS_PER_PREMISE);
        (premises, rest)
    }

    /// The quantity down to which laws are worth substituting.
    fn last_law(&self, sum: &Row<f64>) -> usize {
        let width =
            |quantity: usize| self.atoms.relaxation.spans[self.quantities[quantity].span].width();
        let worthwhile =
            sum.span(width) * if self.corner.is_some() { GAIN_AT_A_CORNER } else { GAIN };
        let is_inner = |(quantity, _): &(usize, f64)| self.quantities[*quantity].sides.is_some();
        let mut open: BTreeMap<usize, f64> = sum.weights.iter().copied().filter(is_inner).collect();
        let (mut last, mut gain) = (usize::MAX, 0.0);
        for _ in 0..MOST_LAWS {
            // Nothing cancels within one quantity that its form has not seen.
            let Some((quantity, weight)) = open.pop_last().filter(|_| !open.is_empty()) else {
                break;
            };
            let Some(Bounds { law, .. }) = self.quantities[quantity].bounds_against(weight > 0.0)
            else {
                continue;
            };
            for part in law.floats.weights.iter().filter(|it| is_inner(it)) {
                let (old, new) = (open.entry(part.0).or_default(), weight.abs() * part.1);
                gain += self.ceiling_of(part.0, *old) + self.ceiling_of(part.0, new);
                *old += new;
                gain -= self.ceiling_of(part.0, *old);
            }
            // Its form had gained something of that too.
            gain += self.ceiling_of(quantity, weight) - weight.abs() * self.ceiling(&law.floats);
            if gain > worthwhile {
                (last, gain) = (quantity, 0.0);
            }
        }
        last
    }

    /// The bound from above that forms put on a sum, in the middle of the leaves' ranges.
    pub(super) fn ceiling(&self, sum: &Row<f64>) -> f64 {
        sum.weights
            .iter()
            .fold(sum.constant, |sum, (at, weight)| sum + self.ceiling_of(*at, *weight))
    }

    fn ceiling_of(&self, quantity: usize, weight: f64) -> f64 {
        let quantity = &self.quantities[quantity];
        match quantity.bounds_against(weight > 0.0) {
            Some(Bounds { form, .. }) => weight.abs() * self.ceiling(&form.floats),
            None => weight * self.atoms.relaxation.spans[quantity.span].middle(),
        }
    }
}

impl Quantity {
    /// Those that cancel a weight of that sign.
    fn bounds_against(&self, is_positive: bool) -> Option<&Bounds> {
        Some(&self.sides.as_ref()?[usize::from(is_positive)])
    }
}

fn in_floats(exact: &Row<Rational>) -> Row<f64> {
    let weights = exact.weights.iter().map(|(quantity, weight)| (*quantity, weight.to_f64()));
    Row::at_least_zero(weights.collect(), exact.constant.to_f64())
}
