//! Makes a term's column, after those of its parts.

use std::sync::Arc;

use opacert_kernel::{Inequality, Linear, Shape, Term};

use super::{Atom, Atoms, Draft, Kind, NEVER};
use crate::fact::{Fact, Form, SIDES};
use crate::givens::Role;
use crate::relaxation::{Bound, Origin};

impl Atoms<'_> {
    /// Keeps a bound on a term for when it gets a column, or becomes a divisor.
    pub fn hint(&mut self, fact: &Fact) {
        let Inequality { value, strict } = fact.inequality();
        let [(term, _)] = value.terms() else { return };
        if *strict && value.constant.is_zero() {
            self.quotients.signs.insert(*term, fact.clone());
            self.forget_envelopes();
        }
        if self.relaxation.column_of(*term).is_none() {
            self.hints.entry(*term).or_default().push(fact.clone());
        }
    }

    /// Notes how large the variables of a row are likely to be, for their stand-ins.
    pub fn size_up(&mut self, fact: &Fact) {
        let value = &fact.inequality().value;
        for (term, weight) in value.terms() {
            let size = (value.constant.to_f64() / weight.to_f64()).abs();
            if size.is_normal() && self.relaxation.column_of(*term).is_none() {
                self.sizes.entry(*term).or_default().push(size);
            }
        }
    }

    /// Lets the terms that had no bounds be tried again.
    pub fn forget_failures(&mut self) {
        self.failed.clear();
    }

    /// Gives columns to as many terms as possible, and says whether all have one.
    pub fn activate_all(&mut self, value: &Linear) -> bool {
        let failures =
            value.terms().iter().filter(|(term, _)| self.activate(*term).is_none()).count();
        self.note_broken_lines(value);
        failures == 0
    }

    /// The term's column. `None` if it may be undefined, or is too large.
    pub fn activate(&mut self, term: Term) -> Option<usize> {
        if let Some(column) = self.relaxation.column_of(term) {
            return Some(column);
        }
        if self.failed.contains(&term) {
            return None;
        }
        let column = self.draft(term).and_then(|draft| self.install(term, draft));
        if column.is_none() {
            self.failed.insert(term);
        }
        column
    }

    fn draft(&mut self, term: Term) -> Option<Draft> {
        match &*self.table.shape(term) {
            Shape::Variable(index) => {
                Some(Draft { kind: Kind::Variable(*index), bounding: Vec::new() })
            }
            Shape::Group(value) => {
                let span = self.span(value.clone())?;
                let halves: [Fact; 2] =
                    Fact::define(self.table, term)?.parts(self.table).try_into().ok()?;
                Some(Draft { bounding: halves.to_vec(), kind: Kind::Group(span, halves) })
            }
            Shape::Max(parts) if parts.len() == 2 => self.draft_hinge(term, [&parts[0], &parts[1]]),
            Shape::Max(parts) => self.draft_largest(term, parts),
            Shape::If(condition, a, b) => self.draft_if(term, *condition, [a, b]),
            Shape::Product(factors) => {
                self.draft_product(term, factors).or_else(|| self.draft_quotient(term))
            }
            Shape::Apply(function, argument) => self.draft_curve(term, function, argument),
            Shape::AtLeastZero(_) | Shape::All(_) => None,
        }
    }

    fn install(&mut self, term: Term, draft: Draft) -> Option<usize> {
        let mut best: [Option<Bound>; 2] = [None, None];
        let facts = draft.bounding.iter().chain(self.hints.get(&term).into_iter().flatten());
        for (side, bound) in facts.filter_map(|fact| self.relaxation.implied(fact, term)) {
            let rank = |bound: &Bound| (!bound.is_open(), bound.least);
            if best[side as usize].as_ref().is_none_or(|best| rank(&bound) >= rank(best)) {
                best[side as usize] = Some(bound);
            }
        }
        let mut sizes = self.sizes.remove(&term).unwrap_or_default();
        if best.iter().any(Option::is_none) && self.may_be_open(&draft.kind) {
            sizes.sort_by(f64::total_cmp);
            let reach = sizes.get(sizes.len() / 2).map_or(1.0, |median| 2.0 * median);
            for (side, bound) in SIDES.into_iter().zip(&mut best) {
                bound.get_or_insert_with(|| Bound::stand_in(&term.into(), side, reach));
            }
        }
        let [lower, upper] = best;
        let column = self.relaxation.add_column(term, [lower?, upper?])?;
        self.hints.remove(&term);
        self.dormant.retain(|(dormant, _)| *dormant != term);
        let definition = Origin::Given(Role::Definition);
        let lasting = match &draft.kind {
            Kind::Group(_, [a, b]) => vec![(a.clone(), Some(b.clone()))],
            Kind::Hinge { floors, .. } => floors.iter().map(|fact| (fact.clone(), None)).collect(),
            Kind::Largest(_) => draft.bounding.into_iter().map(|fact| (fact, None)).collect(),
            _ => Vec::new(),
        };
        for (fact, opposite) in lasting.into_iter().filter(|(fact, _)| fact.terms().len() > 1) {
            self.relaxation.add(fact, opposite, definition);
        }
        self.list.push(Atom { kind: Arc::new(draft.kind), enveloped: NEVER });
        self.renew(column);
        match &*self.list[column].kind {
            Kind::Quotient => _ = self.tie_quotient(term),
            _ if self.is_floor(column) => self.tie_floor(term),
            _ => {}
        }
        Some(column)
    }

    pub(super) fn span(&mut self, value: Linear) -> Option<usize> {
        self.activate_all(&value).then(|| self.relaxation.add_span(value))?
    }

    pub(super) fn form(&mut self, value: &Linear) -> Option<Arc<Form>> {
        self.activate_all(value).then(|| self.relaxation.form_of(value.clone()))?
    }
}
