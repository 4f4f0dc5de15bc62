//! The larger of two values: a ReLU, an absolute value, half of a clamp.

use std::sync::Arc;

use opacert_kernel::rules::Side;
use opacert_kernel::{Linear, Statement, Term};
use opacert_lp::Row;
use opacert_model::Rational;
use opacert_numeric::decimal::rounded;

use super::{Atoms, Draft, Kind};
use crate::fact::{Fact, Form, Rule};
use crate::relaxation::{Bound, Entry, Origin};

impl Atoms<'_> {
    pub(super) fn draft_hinge(&mut self, term: Term, [a, b]: [&Linear; 2]) -> Option<Draft> {
        let (base, other) = if b.terms().len() < a.terms().len() { (b, a) } else { (a, b) };
        let gap = self.activate_all(other).then(|| self.span(other.minus(base)))??;
        let base = self.form(base)?;
        let (floors, cases): (Vec<_>, Vec<_>) =
            (Fact::define(self.table, term)?.parts(self.table).into_iter())
                .partition(|part| matches!(part.statement(), Statement::Inequality(_)));
        let bounding = match base.exact.as_constant() {
            // The other floor is used once the phase is known.
            Some(_) => {
                let constant =
                    floors.iter().filter(|floor| floor.inequality().value.terms().len() == 1);
                constant.cloned().chain([self.chord(term, &base, gap, 0.0)]).collect()
            }
            None => {
                // The mean of the floors is what shows that an absolute value is not negative.
                let mean = Fact::combination(
                    floors.iter().map(|floor| (Rational::ONE, floor.clone())).collect(),
                );
                floors
                    .iter()
                    .cloned()
                    .chain([mean])
                    .chain(self.hull(&cases[0], term, Side::Below))
                    .collect()
            }
        };
        Some(Draft { kind: Kind::Hinge { base, gap, floors }, bounding })
    }

    fn chord(&self, term: Term, base: &Arc<Form>, gap: usize, slope: f64) -> Fact {
        let gap = &self.relaxation.spans[gap];
        Fact::lazy(
            Rule::Chord { term, slope, base: base.clone(), gap: gap.form.clone() },
            gap.facts().into(),
        )
    }

    pub(super) fn renew_hinge(
        &mut self,
        column: usize,
        base: &Arc<Form>,
        gap: usize,
        floors: &[Fact],
    ) {
        let (term, span) = (self.relaxation.term(column), self.relaxation.spans[gap].clone());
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
                let origin = Origin::Envelope(column);
                self.relaxation.add_entry(Entry {
                    fact: chord,
                    opposite: None,
                    row,
                    origin,
                    is_strict: false,
                });
            }
        } else {
            self.narrow(column, &ceiling);
            self.narrow(column, &chord);
            self.relaxation.add(chord, None, Origin::Envelope(column));
        }
        if lower > 0.0 && base.exact.as_constant().is_some() {
            let floor = floors.iter().filter(|floor| floor.inequality().value.terms().len() > 1);
            let premises =
                floor.chain([&span.bounds[0].fact]).map(|fact| (Rational::ONE, fact.clone()));
            self.narrow(column, &Fact::combination(premises.collect()));
        }
    }
}
