//! A linear program over terms, in which every row and bound is a fact.

mod cancel;
mod entry;
mod exact;
mod intervals;
mod justify;
mod open;
mod program;
mod solve;

use std::sync::Arc;

use opacert_kernel::rules::Side;
use opacert_kernel::{Linear, Term};
use opacert_lp::Row;
use opacert_model::Interval;
use program::Program;
use rustc_hash::FxHashMap;

pub use self::entry::{Entry, Origin};
pub use self::exact::Exact;
pub use self::solve::{Optimum, Snap};
use crate::fact::{Fact, Form, Rule, SIDES};
use crate::givens::Role;

/// No bound is as large as this, whose square is still a float.
const HUGE: f64 = 1e150;

/// A fact that says sign × form ≥ a number, and nothing more.
#[derive(Clone)]
pub struct Bound {
    pub least: f64,
    pub fact: Fact,
}

impl Bound {
    pub fn of(fact: Fact, value: &Linear, side: Side) -> Self {
        Self { least: fact.least_of(value, side).to_f64(), fact }
    }
}

/// A sum, with a bound on each side.
#[derive(Clone)]
pub struct Span {
    pub form: Arc<Form>,
    pub bounds: [Bound; 2],
    /// The column that the sum is, if it is one.
    pub column: Option<usize>,
    pub first_width: f64,
}

impl Span {
    pub fn range(&self) -> (f64, f64) {
        (self.bounds[0].least, -self.bounds[1].least)
    }

    pub fn width(&self) -> f64 {
        (-self.bounds[1].least - self.bounds[0].least).max(0.0)
    }

    pub fn middle(&self) -> f64 {
        0.5 * (self.bounds[0].least - self.bounds[1].least)
    }

    pub fn at(&self, point: &[f64]) -> f64 {
        self.form.row.value_at(point)
    }

    pub fn straddles_zero(&self) -> bool {
        self.bounds.iter().all(|bound| bound.least < 0.0)
    }

    pub fn exact_range(&self) -> Interval {
        let least = |side| self.bounds[side as usize].fact.least_of(&self.form.exact, side);
        Interval::between(least(Side::Above), -least(Side::Below))
    }

    pub fn facts(&self) -> [Fact; 2] {
        self.bounds.each_ref().map(|bound| bound.fact.clone())
    }
}

#[derive(Clone)]
struct Column {
    term: Term,
    span: usize,
    /// The range that `Relaxation::outer` gives.
    outer: (f64, f64),
    /// No entry before this one is about it.
    first_entry: usize,
}

#[derive(Clone, Default)]
pub struct Relaxation {
    places: Arc<FxHashMap<Term, usize>>,
    columns: Vec<Column>,
    pub spans: Vec<Span>,
    /// With whether each is still enforced.
    entries: Vec<(Arc<Entry>, bool)>,
    /// Early bounds on every column, which absorb the rounding of multipliers at no further cost.
    outer: Fact,
    program: Option<Program>,
    /// The number of columns that have a stand-in for a bound.
    open: usize,
    /// Whether a program with stand-ins had no point, and neither moving them nor a proof helped.
    pub is_cramped: bool,
}

impl Relaxation {
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn column_of(&self, term: Term) -> Option<usize> {
        self.places.get(&term).copied()
    }

    pub fn term(&self, column: usize) -> Term {
        self.columns[column].term
    }

    pub fn terms(&self) -> impl Iterator<Item = Term> + Clone {
        self.columns.iter().map(|column| column.term)
    }

    pub fn span_of(&self, column: usize) -> usize {
        self.columns[column].span
    }

    pub fn column(&self, column: usize) -> &Span {
        &self.spans[self.columns[column].span]
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.live().map(|(_, entry)| entry)
    }

    /// Those that are still enforced, with their indices.
    fn live(&self) -> impl DoubleEndedIterator<Item = (usize, &Entry)> {
        let all = self.entries.iter().enumerate();
        all.filter_map(|(index, (entry, is_live))| is_live.then_some((index, &**entry)))
    }

    pub fn goals(&self) -> impl Iterator<Item = &Entry> {
        self.entries().filter(|it| it.origin == Origin::Given(Role::Goal))
    }

    /// The rows that tie a column to its parts.
    pub fn entries_defining(&self, column: usize) -> impl Iterator<Item = &Entry> {
        let is_own = move |entry: &&Entry| match entry.origin {
            Origin::Envelope(own) => own == column,
            Origin::Given(Role::Definition) => entry.row.columns().max() == Some(column),
            _ => false,
        };
        let later = self.entries[self.columns[column].first_entry..].iter();
        later.filter(|(_, is_live)| *is_live).map(|(entry, _)| &**entry).filter(is_own)
    }

    /// `None` if a term has no column, or a number is beyond the floats.
    pub fn row_of(&self, value: &Linear) -> Option<Row<f64>> {
        let finite = |number: f64| number.is_finite().then_some(number);
        let weights = (value.terms().iter())
            .map(|(term, weight)| Some((self.column_of(*term)?, finite(weight.to_f64())?)));
        Some(Row::at_least_zero(weights.collect::<Option<_>>()?, finite(value.constant.to_f64())?))
    }

    pub fn form_of(&self, exact: Linear) -> Option<Arc<Form>> {
        Some(Arc::new(Form { row: self.row_of(&exact)?, exact }))
    }

    /// `None` if a bound is too large to compute with.
    pub fn add_column(&mut self, term: Term, bounds: [Bound; 2]) -> Option<usize> {
        let column = self.columns.len();
        let form = Form { exact: term.into(), row: Row::at_least_zero(vec![(column, 1.0)], 0.0) };
        let span = self.push_span(Arc::new(form), bounds, Some(column))?;
        let outer = [self.outer.clone()].into_iter().chain(self.spans[span].real_facts());
        self.outer = Fact::lazy(Rule::Bundle, outer.collect());
        self.open += usize::from(self.spans[span].is_open());
        let (outer, first_entry) = (self.spans[span].range(), self.entries.len());
        self.columns.push(Column { term, span, outer, first_entry });
        Arc::make_mut(&mut self.places).insert(term, column);
        self.program = None;
        Some(column)
    }

    /// Starts to keep bounds on a sum of columns.
    pub fn add_span(&mut self, value: Linear) -> Option<usize> {
        if let Some(term) = value.as_term() {
            return self.column_of(term).map(|column| self.span_of(column));
        }
        let form = self.form_of(value)?;
        let bounds =
            [self.interval_bound(&form, Side::Above)?, self.interval_bound(&form, Side::Below)?];
        self.push_span(form, bounds, None)
    }

    fn push_span(
        &mut self,
        form: Arc<Form>,
        bounds: [Bound; 2],
        column: Option<usize>,
    ) -> Option<usize> {
        bounds.iter().all(|bound| bound.least.abs() < HUGE).then_some(())?;
        let bounds = Bound::spaced(&form.exact, bounds);
        let first_width = -bounds[1].least - bounds[0].least;
        self.spans.push(Span { form, bounds, column, first_width });
        Some(self.spans.len() - 1)
    }

    /// Takes the bound if it is better than the one in use, and says whether it was.
    pub fn improve(&mut self, span: usize, side: Side, bound: Bound) -> bool {
        let (index, span) = (span, &mut self.spans[span]);
        let old = &span.bounds[side as usize];
        let exactly = |bound: &Bound| bound.fact.least_of(&span.form.exact, side);
        let is_better = match old.is_open() {
            true => bound.least.abs() < HUGE,
            false => {
                bound.least > old.least
                    || (bound.least == old.least && exactly(&bound) > exactly(old))
            }
        };
        if !is_better || !bound.least.is_finite() || bound.is_open() {
            return false;
        }
        if span.is_open() {
            let mut bounds = span.bounds.clone();
            bounds[side as usize] = bound;
            self.reframe(index, bounds);
            return true;
        }
        span.bounds[side as usize] = bound;
        if let (Some(column), Some(program)) = (span.column, &mut self.program) {
            let (lower, upper) = span.range();
            program.lp.set_bounds(column, lower.min(upper), upper.max(lower));
        }
        true
    }

    pub fn improve_both(&mut self, span: usize, bounds: [Bound; 2]) {
        SIDES.into_iter().zip(bounds).for_each(|(side, bound)| _ = self.improve(span, side, bound));
    }

    /// Adds an inequality, or an equality by its halves. `None` as for [`Self::row_of`], and
    /// also if it rests on a stand-in.
    pub fn add(&mut self, fact: Fact, opposite: Option<Fact>, origin: Origin) -> Option<()> {
        (fact.is_real() && opposite.iter().all(Fact::is_real)).then_some(())?;
        let row = Row { is_equality: opposite.is_some(), ..self.row_of(&fact.inequality().value)? };
        let is_strict =
            fact.inequality().strict && matches!(origin, Origin::Given(Role::Goal | Role::Premise));
        self.add_entry(Entry { fact, opposite, row, origin, is_strict });
        Some(())
    }

    /// Adds an inequality whose row has been worked out already.
    pub fn add_row(&mut self, fact: Fact, row: Row<f64>, origin: Origin, is_strict: bool) {
        if fact.is_real() {
            self.add_entry(Entry { fact, opposite: None, row, origin, is_strict });
        }
    }

    fn add_entry(&mut self, entry: Entry) {
        if let Some(program) = &mut self.program {
            program.add(&entry);
        }
        self.entries.push((Arc::new(entry), true));
    }

    pub fn retire_envelope(&mut self, column: usize) {
        let first = self.columns[column].first_entry;
        self.retire_from(first, |entry| entry.origin == Origin::Envelope(column));
    }

    pub fn retire(&mut self, is_outdated: impl Fn(&Entry) -> bool) {
        self.retire_from(0, is_outdated);
    }

    fn retire_from(&mut self, first: usize, is_outdated: impl Fn(&Entry) -> bool) {
        for (index, (entry, is_live)) in self.entries.iter_mut().enumerate().skip(first) {
            if *is_live && is_outdated(entry) {
                *is_live = false;
                self.program.iter_mut().for_each(|program| program.lp.retire(index));
            }
        }
    }

    /// How much a row varies over the columns' ranges, or else what its rounding error scales with.
    pub fn scale_of(&self, row: &Row<f64>) -> f64 {
        let parts = row.weights.iter().map(|(column, weight)| {
            let span = self.column(*column);
            weight.abs() * (span.width() + 1e-5 * span.range().1.abs())
        });
        parts.sum::<f64>().max(1e-100)
    }
}
