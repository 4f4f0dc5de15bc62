//! Puts each term in turn between two linear forms in the variables, with no program.
//!
//! The work is linear in the number of terms. A term and its decoy's copy also get forms for their
//! difference, which is far smaller than their own forms can show.

mod copies;
mod corner;
mod forms;

use opacert_kernel::rules::Side;
use opacert_kernel::{Linear, Shape, Term};
use opacert_lp::Row;
use opacert_model::Rational;
use rustc_hash::FxHashMap;

pub use self::copies::Copies;
pub use self::corner::{by_the_corner, refute_at_the_corner};
use crate::atoms::{Atoms, Kind};
use crate::fact::{Fact, SIDES, side_of};
use crate::outcome::Stop;
use crate::relaxation::Span;

/// Each form has a term for every variable.
pub const MOST_VARIABLES: usize = 24;

/// A column, or the difference of two. It is made from earlier ones.
struct Quantity {
    span: usize,
    /// `None` for a leaf: a variable, or the difference of two.
    sides: Option<[Bounds; 2]>,
}

/// On one side of a quantity.
struct Bounds {
    /// In its parts.
    law: Law,
    /// In the leaves.
    form: Law,
}

/// The fact that sign × a quantity + a sum of earlier ones is not negative, with that sum.
struct Law {
    fact: Fact,
    exact: Row<Rational>,
    floats: Row<f64>,
}

pub struct Sweep<'a> {
    atoms: Atoms<'a>,
    copies: Copies,
    quantities: Vec<Quantity>,
    /// The quantity of each column so far.
    of_column: Vec<usize>,
    /// For a term, its copy, and the quantity that is the term less that copy.
    of_gap: FxHashMap<Term, (Term, usize)>,
    /// If the forms are to be exact at the corner, the values there of the columns so far.
    corner: Option<Vec<f64>>,
}

impl<'a> Sweep<'a> {
    /// The variables have their columns already. `gaps` are pairs of them, with the span of the difference.
    pub fn new(atoms: Atoms<'a>, copies: Copies, gaps: &[([Term; 2], usize)]) -> Self {
        let quantities = gaps.iter().map(|(_, span)| Quantity { span: *span, sides: None });
        let of_gap = gaps.iter().enumerate().map(|(at, ([a, b], _))| (*a, (*b, at))).collect();
        let (quantities, of_column) = (quantities.collect(), Vec::new());
        Self { atoms, copies, quantities, of_column, of_gap, corner: None }
    }

    /// What an inequality implies of the variables alone.
    pub fn summary(&mut self, fact: &Fact, stop: Stop) -> Option<Fact> {
        let (table, relaxation) = (self.atoms.table, &self.atoms.relaxation);
        for term in table.below(fact.terms().collect(), |it| relaxation.column_of(it).is_some()) {
            self.visit(term, stop)?;
        }
        self.catch_up(stop)?;
        let (mut premises, _) = self.cancelling(&self.split(&fact.inequality().value)?);
        premises.push((Rational::ONE, fact.clone()));
        Some(Fact::combination(premises))
    }

    /// The sum of two inequalities in which a term and its copy have opposite weights, if there is one.
    pub fn gap_between(&self, first: &Fact, second: &Fact) -> Option<Fact> {
        let (term, weight) = first.inequality().value.terms().last()?;
        let ratio = -(weight / second.inequality().value.weight_of(self.copies.of(*term)?)?);
        let premises = vec![(Rational::ONE, first.clone()), (ratio.clone(), second.clone())];
        ratio.is_positive().then(|| Fact::combination(premises))
    }

    /// How much a variable has to do with the ranges of the arguments of terms that are not linear.
    pub fn blame(&self, variable: Term) -> f64 {
        let relaxation = &self.atoms.relaxation;
        let Some(column) = relaxation.column_of(variable) else { return 0.0 };
        let (leaf, width) = (self.of_column.get(column), relaxation.column(column).width());
        let weight_in = |column: usize| {
            let (quantity, leaf) = (*self.of_column.get(column)?, *leaf?);
            let sides = self.quantities[quantity].sides.as_ref();
            Some(sides.map_or(f64::from(quantity == leaf), |it| it[0].form.floats.weight(leaf)))
        };
        let share = |span: &Span| {
            let parts = span.form.row.weights.iter();
            let weight: f64 = parts.filter_map(|(at, it)| Some(it * weight_in(*at)?)).sum();
            Some(weight.abs() * width / span.width()).filter(|it| it.is_finite())
        };
        let curved = self.atoms.list.iter().filter(|atom| !matches!(*atom.kind, Kind::Group(..)));
        curved
            .flat_map(|atom| atom.kind.inputs())
            .filter_map(|it| share(&relaxation.spans[*it]))
            .sum()
    }

    /// Gives a term its column after its parts, and then its copy, so that their gap comes beside them.
    fn visit(&mut self, term: Term, stop: Stop) -> Option<()> {
        let is_formula =
            matches!(*self.atoms.table.shape(term), Shape::AtLeastZero(_) | Shape::All(_));
        if is_formula || self.atoms.relaxation.column_of(term).is_some() {
            return Some(());
        }
        self.atoms.activate(term)?;
        self.catch_up(stop)?;
        let (table, relaxation) = (self.atoms.table, &self.atoms.relaxation);
        let copy = Vec::from_iter(self.copies.of(term));
        for part in table.below(copy, |it| relaxation.column_of(it).is_some()) {
            self.visit(part, stop)?;
        }
        Some(())
    }

    /// Takes in the columns that have no quantity yet.
    fn catch_up(&mut self, stop: Stop) -> Option<()> {
        while self.of_column.len() < self.atoms.list.len() {
            stop().is_none().then_some(())?;
            let column = self.of_column.len();
            self.add_column(column)?;
            let term = self.atoms.relaxation.term(column);
            let copy = self.copies.of(term).and_then(|it| self.atoms.relaxation.column_of(it));
            if let Some(copy) = copy.filter(|copy| *copy < column) {
                self.add_gap([column, copy]);
            }
        }
        Some(())
    }

    fn add_column(&mut self, column: usize) -> Option<()> {
        let (kind, span) =
            (self.atoms.list[column].kind.clone(), self.atoms.relaxation.span_of(column));
        if !matches!(*kind, Kind::Group(..)) {
            kind.inputs().iter().for_each(|input| self.narrow_argument(*input));
        }
        self.atoms.renew(column);
        self.note_corner(column);
        let laws = match *kind {
            Kind::Variable(_) => None,
            _ => {
                let facts = self.atoms.laws(column, self.corner.is_some());
                let [above, below] = SIDES.map(|side| self.best_law(&facts, column, side));
                Some([above?, below?])
            }
        };
        self.add_quantity(span, laws)?;
        self.of_column.push(self.quantities.len() - 1);
        Some(())
    }

    /// The fact that is tightest at the corner, if there is one, and among those in the middle of the ranges.
    fn best_law(&self, facts: &[Fact], column: usize, side: Side) -> Option<Law> {
        let relaxation = &self.atoms.relaxation;
        let term = relaxation.term(column);
        let looseness = |fact: &Fact| {
            let value = &fact.inequality().value;
            let own = value.weight_of(term).filter(|it| side_of(it) == side)?.to_f64().abs();
            let row = relaxation.row_of(value).filter(|it| it.columns().max() == Some(column))?;
            let at_corner = self.slack_at_the_corner(&row);
            let parts = row.weights.iter().map(|(at, it)| it * relaxation.column(*at).middle());
            Some((at_corner / own, (row.constant + parts.sum::<f64>()) / own))
        };
        let ranked = facts.iter().filter_map(|fact| Some((looseness(fact)?, fact)));
        let (_, best) =
            ranked.min_by(|a, b| a.0.0.total_cmp(&b.0.0).then(a.0.1.total_cmp(&b.0.1)))?;
        let scale = best.inequality().value.weight_of(term)?.abs().pow(-1);
        self.law(best.scaled(scale), &term.into(), side)
    }

    fn add_gap(&mut self, columns: [usize; 2]) -> Option<()> {
        let [a, b] = columns.map(|column| self.atoms.relaxation.term(column));
        let value = Linear::from(a).minus(&b.into());
        let mut gaps = Vec::new();
        for spans in self.atoms.counterparts(columns) {
            let [a, b] = spans.map(|span| &self.atoms.relaxation.spans[span].form.exact);
            gaps.push(self.atoms.relaxation.add_span(a.minus(b))?);
            self.narrow_argument(gaps[gaps.len() - 1]);
        }
        let [first, second] = columns.map(|it| self.quantities[self.of_column[it]].sides.as_ref());
        let (first, second) = first.zip(second)?;
        let [above, below] = SIDES.map(|side| {
            let apart = [&first[side as usize], &second[1 - side as usize]];
            let apart = Fact::total(apart.map(|it| it.law.fact.clone()));
            let facts = self.atoms.gap_law(columns, &gaps, side).into_iter().chain([apart]);
            let laws = facts.filter_map(|fact| self.law(fact, &value, side));
            laws.min_by(|a, b| self.ceiling(&a.floats).total_cmp(&self.ceiling(&b.floats)))
        });
        let span = self.atoms.relaxation.add_span(value)?;
        self.add_quantity(span, Some([above?, below?]))?;
        self.of_gap.insert(a, (b, self.quantities.len() - 1));
        Some(())
    }

    /// A sum of terms as one of quantities. What a term and its copy have in opposite weights goes to their gap.
    fn split(&self, sum: &Linear) -> Option<Row<Rational>> {
        let (mut singles, mut weights) = (sum.clone(), Vec::new());
        for (term, weight) in sum.terms() {
            if let Some((copy, gap)) = self.of_gap.get(term)
                && let Some(other) =
                    sum.weight_of(*copy).filter(|it| side_of(it) != side_of(weight))
            {
                let common = side_of(weight).sign() * weight.abs().min(other.abs());
                singles = singles.plus(&-&common, self.value_of(*gap));
                weights.push((*gap, common));
            }
        }
        for (term, weight) in singles.terms() {
            let column = self.atoms.relaxation.column_of(*term)?;
            weights.push((*self.of_column.get(column)?, weight.clone()));
        }
        Some(Row::at_least_zero(weights, singles.constant))
    }

    fn value_of(&self, quantity: usize) -> &Linear {
        &self.atoms.relaxation.spans[self.quantities[quantity].span].form.exact
    }
}
