//! The program in rational arithmetic, for where there is no room for rounding.

use std::collections::{BTreeMap, BTreeSet};

use opacert_kernel::{Inequality, Linear};
use opacert_lp::{Constraint, Row, Simplex, Status, solve_equations};
use opacert_model::{Interval, Rational};
use opacert_numeric::decimal::{rounded, shortest};

use super::Relaxation;
use super::justify::Support;
use crate::fact::Fact;
use crate::tuning::MAX_EXACT_COLUMNS;

/// The exact simplex method is quick enough to try on the rows that bind, if they are this few.
const FEW_ROWS: usize = 24;

pub enum Exact {
    Closed(Fact),
    /// Values of the columns at which all the rows hold.
    Point(Vec<Rational>),
    Unknown,
}

impl Relaxation {
    /// Multipliers near the given ones that leave of `target` only the columns that are at a bound.
    pub(super) fn exact_multipliers(
        &self,
        target: &Linear,
        support: &Support,
        at_bounds: &[usize],
    ) -> Vec<(Rational, Fact)> {
        let mut equations: BTreeMap<usize, Row<Rational>> = BTreeMap::new();
        let empty = || Row::equal_to_zero(Vec::new(), Rational::ZERO);
        for (unknown, (index, _)) in support.iter().enumerate() {
            for (column, weight) in self.exact_row(*index).weights {
                equations.entry(column).or_insert_with(empty).weights.push((unknown, weight));
            }
        }
        for (term, weight) in target.terms() {
            equations.entry(self.places[term]).or_insert_with(empty).constant = -weight;
        }
        at_bounds.iter().for_each(|column| _ = equations.remove(column));
        // A column with one value is at its bounds, although the program gives them no multiplier.
        equations.retain(|column, _| self.column(*column).width() > 0.0);
        let guess = support.iter().map(|(_, value)| shortest(rounded(*value, 12))).collect();
        let multipliers = solve_equations(equations.into_values().collect(), guess);
        self.premises(support.iter().map(|(index, _)| *index).zip(multipliers))
    }

    fn premises(
        &self,
        multipliers: impl Iterator<Item = (usize, Rational)>,
    ) -> Vec<(Rational, Fact)> {
        let premise = |(index, multiplier): (usize, Rational)| {
            let entry = &self.entries[index].0;
            let half =
                if multiplier.is_positive() { Some(&entry.fact) } else { entry.opposite.as_ref() };
            Some((multiplier.abs(), half?.clone()))
        };
        multipliers.filter(|(_, multiplier)| !multiplier.is_zero()).filter_map(premise).collect()
    }

    pub(super) fn exact_contradiction(
        &self,
        support: &Support,
        at_bounds: &[usize],
    ) -> Option<Fact> {
        let premises = self.exact_multipliers(&Linear::default(), support, at_bounds);
        self.derive(Inequality::contradiction(), premises).or_else(|| {
            let rows: Vec<usize> = support.iter().map(|(index, _)| *index).collect();
            match (rows.len() <= FEW_ROWS).then(|| self.solve_rows_exactly(&rows))? {
                Exact::Closed(contradiction) => Some(contradiction),
                Exact::Point(_) | Exact::Unknown => None,
            }
        })
    }

    pub fn solve_exactly(&self) -> Exact {
        self.solve_rows_exactly(&Vec::from_iter(self.live().map(|(index, _)| index)))
    }

    /// Maximises the margin of the strict rows among these, from the basis found in floats.
    fn solve_rows_exactly(&self, indices: &[usize]) -> Exact {
        let weights = indices.iter().flat_map(|index| &self.entries[*index].0.row.weights);
        let columns = Vec::from_iter(weights.map(|(column, _)| *column).collect::<BTreeSet<_>>());
        if columns.len() > MAX_EXACT_COLUMNS {
            return Exact::Unknown;
        }
        let (margin, place) = (columns.len(), |column: &usize| columns.binary_search(column).ok());
        let ranges = columns.iter().map(|column| self.column(*column).exact_range());
        let ranges =
            ranges.map(|range| (range.lower, range.upper)).chain([(Rational::ZERO, Rational::ONE)]);
        let mut simplex = Simplex::new(ranges.collect());
        simplex.set_pivot_limit(100 + 3 * margin);
        for index in indices {
            let (mut row, entry) = (self.exact_row(*index), &self.entries[*index].0);
            row.weights
                .iter_mut()
                .for_each(|(column, _)| *column = place(column).expect("it was listed"));
            if entry.fact.inequality().strict && entry.is_strict {
                row.weights.push((margin, -shortest(rounded(self.scale_of(&entry.row), 1))));
            }
            simplex.add_row(row);
        }
        let basis =
            self.program.iter().flat_map(|program| program.lp.basis()).filter_map(|constraint| {
                match constraint {
                    Constraint::Lower(column) => place(column).map(Constraint::Lower),
                    Constraint::Upper(column) => place(column).map(Constraint::Upper),
                    Constraint::Row(index) => {
                        indices.iter().position(|kept| kept == index).map(Constraint::Row)
                    }
                }
            });
        simplex.install(&basis.collect::<Vec<_>>());
        match simplex.maximize(&[(margin, Rational::ONE)]) {
            Status::Stalled => Exact::Unknown,
            Status::Optimal if simplex.point()[margin].is_positive() => {
                let value = |column| match place(&column) {
                    Some(at) => simplex.point()[at].clone(),
                    None => self.column(column).exact_range().lower,
                };
                Exact::Point((0..self.columns.len()).map(value).collect())
            }
            Status::Optimal | Status::Infeasible => {
                let multipliers = simplex.multipliers().into_iter().filter_map(|it| match it {
                    (Constraint::Row(row), value) => Some((indices[row], value)),
                    _ => None,
                });
                self.derive(Inequality::contradiction(), self.premises(multipliers))
                    .map_or(Exact::Unknown, Exact::Closed)
            }
        }
    }

    /// The point of the last solve, moved so that the rows and bounds that bind hold exactly.
    /// Those in which the program asked for a margin keep the one that they have.
    pub fn exact_vertex(&self) -> Option<Vec<Rational>> {
        let program = self.program.as_ref()?;
        let mut guess: Vec<Rational> =
            (0..self.columns.len()).map(|column| shortest(program.lp.value(column))).collect();
        let mut equations = Vec::new();
        for constraint in program.lp.basis() {
            match *constraint {
                Constraint::Row(index) => {
                    let (mut row, entry) = (self.exact_row(index), &self.entries[index].0);
                    if entry.is_strict {
                        let margin = entry.row.value_at(&program.lp.point());
                        row.constant -= shortest(rounded(margin, 10));
                    }
                    equations.push(row);
                }
                Constraint::Lower(at) | Constraint::Upper(at) if at < self.width() => {
                    let Interval { lower, upper } = self.column(at).exact_range();
                    guess[at] = if *constraint == Constraint::Lower(at) { lower } else { upper };
                    equations.push(Row::equal_to_zero(vec![(at, Rational::ONE)], -&guess[at]));
                }
                _ => {}
            }
        }
        Some(solve_equations(equations, guess))
    }

    fn exact_row(&self, index: usize) -> Row<Rational> {
        let entry = &self.entries[index].0;
        let value = &entry.fact.inequality().value;
        let weights =
            value.terms().iter().map(|(term, weight)| (self.places[term], weight.clone()));
        let row = Row::at_least_zero(weights.collect(), value.constant.clone());
        Row { is_equality: entry.opposite.is_some(), ..row }
    }
}
