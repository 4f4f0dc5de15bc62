//! From a point of the relaxation to an exact counterexample.

use opacert_kernel::{Formula, Linear, Shape, Statement, Table, Term};
use opacert_model::{Interval, PRECISION, Rational};
use opacert_numeric::decimal::{shortest, simplest_near};
use rustc_hash::FxHashMap;

use super::{End, Node};
use crate::atoms::Kind;
use crate::givens::Role;
use crate::relaxation::{Optimum, Origin, Relaxation};
use crate::sampling::by_rounding;

/// Rounder points are tried first, as shares of each variable's range.
const ROUNDINGS: [f64; 4] = [1e-2, 1e-5, 1e-9, 1e-14];
/// A point that misses a premise by this share of its scale is worth some repair.
const NEARLY: f64 = 1e-4;

impl Node<'_> {
    /// Tries the optimum if the real terms' values there come close to meeting all that is given.
    pub(super) fn look_for_counterexample(&self, optimum: &Optimum) -> Result<(), End> {
        match self.shortfall(&self.atoms.relaxation, &optimum.point) {
            // Deep terms have no columns, so the query itself is asked, first in floats.
            _ if self.stages.is_some() => {
                by_rounding(self.query, &self.variables_at(&optimum.point))
                    .map_or(Ok(()), |counterexample| Err(End::Refuted(counterexample)))
            }
            shortfall if shortfall < 1e-11 => self.try_hard_for_counterexample(optimum),
            shortfall if shortfall < NEARLY => self.try_inside(),
            _ => Ok(()),
        }
    }

    pub(super) fn try_hard_for_counterexample(&self, optimum: &Optimum) -> Result<(), End> {
        self.try_near(&self.atoms.relaxation, &optimum.point)?;
        self.try_inside()
    }

    /// The most by which the real terms' values miss a given row, as a share of its scale.
    fn shortfall(&self, relaxation: &Relaxation, point: &[f64]) -> f64 {
        let mut truth = point.to_vec();
        (0..truth.len()).for_each(|column| truth[column] = self.atoms.true_value(column, &truth));
        let given = relaxation
            .entries()
            .filter(|entry| matches!(entry.origin, Origin::Given(Role::Premise | Role::Goal)));
        let rows = given.map(|entry| {
            let value = entry.row.value_at(&truth) / relaxation.scale_of(&entry.row);
            match entry.origin {
                Origin::Given(Role::Goal) if entry.is_strict && value <= 0.0 => 1.0,
                _ if entry.opposite.is_some() => value.abs(),
                _ => -value,
            }
        });
        let columns = truth.iter().enumerate().map(|(column, value)| {
            let span = relaxation.column(column);
            let ((lower, upper), size) = (span.limits(), span.range().1.abs());
            (lower - value).max(value - upper) / (span.first_width + 1e-3 * size + 1e-300)
        });
        let choices = self.choices.iter().map(|choice| -choice.margin(&truth));
        rows.chain(columns)
            .chain(choices)
            .fold(0.0, |most, miss| if miss.is_nan() { 1.0 } else { most.max(miss) })
    }

    /// Asks for a margin in whatever depends on a nonlinear term, whose envelope is never exact.
    fn try_inside(&self) -> Result<(), End> {
        let mut is_curved = vec![false; self.atoms.list.len()];
        let mut relaxation = self.atoms.relaxation.clone();
        for (column, atom) in self.atoms.list.iter().enumerate() {
            let mut inputs =
                atom.kind.inputs().iter().flat_map(|it| &relaxation.spans[*it].form.row.weights);
            is_curved[column] =
                atom.kind.is_nonlinear() || inputs.any(|(input, _)| is_curved[*input]);
        }
        let mut has_margins = false;
        for given in self.rows.iter().filter(|given| given.opposite.is_none()) {
            if matches!(given.role, Role::Premise | Role::Goal)
                && let Some(row) = relaxation.row_of(&given.fact.inequality().value)
                && row.weights.iter().any(|(column, _)| is_curved[*column])
            {
                relaxation.add_row(given.fact.clone(), row, Origin::Given(Role::Premise), true);
                has_margins = true;
            }
        }
        match has_margins.then(|| relaxation.solve()) {
            Some(Ok(optimum)) if self.shortfall(&relaxation, &optimum.point) < 1e-11 => {
                self.try_near(&relaxation, &optimum.point)
            }
            _ => Ok(()),
        }
    }

    fn try_near(&self, relaxation: &Relaxation, point: &[f64]) -> Result<(), End> {
        let mut last = Vec::new();
        for share in ROUNDINGS {
            let round = |(column, value): (usize, &f64)| match *self.atoms.list[column].kind {
                Kind::Variable(_) => {
                    simplest_near(*value, share * relaxation.column(column).first_width)
                }
                _ => 0.0,
            };
            let rounded: Vec<f64> = point.iter().enumerate().map(round).collect();
            if rounded != last && self.shortfall(relaxation, &rounded) < 1e-11 {
                self.try_point(&rounded.iter().map(|value| shortest(*value)).collect::<Vec<_>>())?;
            }
            last = rounded;
        }
        relaxation.exact_vertex().map_or(Ok(()), |vertex| self.try_point(&vertex))
    }

    /// Ends the search if the variables' values among these columns refute the query.
    pub(super) fn try_point(&self, columns: &[Rational]) -> Result<(), End> {
        let counterexample = self.complete(columns).and_then(|point| self.query.refute(&point));
        counterexample.map_or(Ok(()), |counterexample| Err(End::Refuted(counterexample)))
    }

    pub(super) fn variables_at(&self, columns: &[f64]) -> Vec<f64> {
        let exact: Vec<Rational> = columns.iter().map(|value| shortest(*value)).collect();
        self.complete(&exact).iter().flatten().map(Rational::to_f64).collect()
    }

    /// All the query's variables, those that were substituted too.
    fn complete(&self, columns: &[Rational]) -> Option<Vec<Rational>> {
        let ranges = self.query.variables.iter().map(|variable| &variable.range);
        let mut variables: Vec<Rational> = ranges
            .map(|it| it.lower.clone().unwrap_or_else(|| it.nearest(Rational::ZERO)))
            .collect();
        for (column, index) in self.atoms.variables().filter(|it| it.0 < columns.len()) {
            variables[index] = columns[column].clone();
        }
        let mut values = Values { table: self.table, variables, known: FxHashMap::default() };
        for (term, value) in self.solved.iter().rev() {
            if let Shape::Variable(index) = *self.table.shape(*term) {
                values.variables[index] = values.sum(value)?;
            }
        }
        Some(values.variables)
    }
}

/// Evaluates terms: exactly where they are rational, and closely elsewhere.
struct Values<'a> {
    table: &'a Table,
    variables: Vec<Rational>,
    known: FxHashMap<Term, Rational>,
}

impl Values<'_> {
    fn sum(&mut self, value: &Linear) -> Option<Rational> {
        let mut terms = value.terms().iter();
        terms.try_fold(value.constant.clone(), |sum, (term, weight)| {
            Some(sum + weight * self.term(*term)?)
        })
    }

    fn term(&mut self, term: Term) -> Option<Rational> {
        if let Some(value) = self.known.get(&term) {
            return Some(value.clone());
        }
        let value = match &*self.table.shape(term) {
            Shape::Variable(index) => return Some(self.variables[*index].clone()),
            Shape::Group(value) => self.sum(value)?,
            Shape::Product(factors) => factors
                .iter()
                .try_fold(Rational::ONE, |product, factor| Some(product * self.term(*factor)?))?,
            Shape::Max(parts) => {
                parts.iter().try_fold(None, |most, it| Some(most.max(Some(self.sum(it)?))))??
            }
            Shape::Apply(function, argument) => {
                function.enclose(&Interval::point(self.sum(argument)?), PRECISION)?.middle()
            }
            Shape::If(condition, a, b) => match self.holds(*condition)? {
                true => self.sum(a)?,
                false => self.sum(b)?,
            },
            Shape::AtLeastZero(_) | Shape::All(_) => return None,
        };
        let value =
            if value.bits() > 100 * PRECISION { value.round_down(PRECISION) } else { value };
        self.known.insert(term, value.clone());
        Some(value)
    }

    fn holds(&mut self, formula: Formula) -> Option<bool> {
        Some(match self.table.statement(formula) {
            Statement::Inequality(inequality) => {
                let value = self.sum(&inequality.value)?;
                value.is_positive() || (value.is_zero() && !inequality.strict)
            }
            Statement::All(parts) => parts.into_iter().all(|part| self.holds(part) == Some(true)),
            Statement::Any(parts) => parts.into_iter().any(|part| self.holds(part) == Some(true)),
        })
    }
}
