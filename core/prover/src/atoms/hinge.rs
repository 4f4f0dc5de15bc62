//! The larger of two values: a ReLU, an absolute value, half of a clamp.

use std::sync::Arc;

use opacert_kernel::rules::Side;
use opacert_kernel::{Linear, Term};
use opacert_lp::Row;
use opacert_numeric::decimal::rounded;

use super::{Atoms, Draft, Kind};
use crate::fact::{Fact, Form, Rule};
use crate::relaxation::{Bound, Origin};

impl Atoms<'_> {
    pub(super) fn draft_hinge(&mut self, term: Term, [a, b]: [&Linear; 2]) -> Option<Draft> {
        let (base, other) = if b.terms().len() < a.terms().len() { (b, a) } else { (a, b) };
        let gap = self.activate_all(other).then(|| self.span(other.minus(base)))??;
        let base = self.form(base)?;
        let (floors, cases) = Fact::define(self.table, term)?.sorted_parts(self.table);
        let bounding = match base.exact.as_constant() {
            // The other floor is used once the phase is known.
            Some(_) => {
                let constant = floors.iter().filter(|floor| floor.terms().len() == 1);
                constant.cloned().chain([self.chord(term, &base, gap, 0.0)]).collect()
            }
            None => {
                // The mean of the floors is what shows that an absolute value is not negative.
                let (mean, hull) =
                    (Fact::total(floors.clone()), self.hull(&cases[0], term, Side::Below));
                floors.iter().cloned().chain([mean]).chain(hull).collect()
            }
        };
        Some(Draft { kind: Kind::Hinge { base, gap, floors }, bounding })
    }

    fn chord(&self, term: Term, base: &Arc<Form>, gap: usize, slope: f64) -> Fact {
        let gap = &self.relaxation.spans[gap];
        let rule = Rule::Chord { term, slope, base: base.clone(), gap: gap.form.clone() };
        Fact::lazy(rule, gap.facts().into())
    }

    pub(super) fn renew_hinge(
        &mut self,
        column: usize,
        base: &Arc<Form>,
        gap: usize,
        floors: &[Fact],
    ) {
        let (term, span) = (self.relaxation.term(column), self.relaxation.spans[gap].clone());
        if span.is_open() {
            self.renew_open_hinge(column, &base.exact, gap);
        }
        let (lower, upper) = span.range();
        let slope = match span.straddles_zero() {
            true => rounded(upper / (upper - lower), 5),
            false => f64::from(u8::from(upper > 0.0)),
        };
        let (chord, ceiling) =
            (self.chord(term, base, gap, slope), self.chord(term, base, gap, 0.0));
        if base.exact == Linear::default() {
            // Networks are made of these, so they are spared all exact arithmetic.
            self.narrow_to(column, Side::Below, Bound { least: -upper.max(0.0), fact: ceiling });
            let gap = &span.form.row;
            let weights = gap.weights.iter().map(|(at, weight)| (*at, slope * weight));
            let constant = slope * gap.constant + (-slope * lower).max((1.0 - slope) * upper);
            let row = Row::at_least_zero(weights.chain([(column, -1.0)]).collect(), constant);
            if slope > 0.0 {
                self.relaxation.add_row(chord, row, Origin::Envelope(column), false);
            }
        } else {
            self.narrow(column, &ceiling);
            self.envelop(column, chord);
        }
        if lower > 0.0 && base.exact.as_constant().is_some() {
            let floor = floors.iter().filter(|floor| floor.terms().len() > 1);
            self.narrow(column, &Fact::total(floor.chain([&span.bounds[0].fact]).cloned()));
        }
    }
}
