//! Disjunctions that have not been split yet.

use std::sync::Arc;

use opacert_kernel::rules::Side;
use opacert_kernel::{Formula, Statement, Table, Term};
use opacert_lp::Row;
use rustc_hash::FxHashMap;

use crate::fact::Fact;
use crate::givens::Given;
use crate::relaxation::Relaxation;
use crate::tuning::TIGHT;

/// The parts of the alternatives that have been chosen. Another disjunction may turn on the same.
pub type Chosen = FxHashMap<Formula, Fact>;

/// A formula over a relaxation's columns.
pub struct Test {
    pub formula: Formula,
    kind: Kind,
}

enum Kind {
    Row {
        row: Row<f64>,
        scale: f64,
        strict: bool,
    },
    All(Vec<Test>),
    Any(Vec<Test>),
    /// It has a term that has no column.
    Unknown,
}

#[derive(Clone)]
pub struct Choice {
    pub given: Given,
    /// The term whose cases these are, if any.
    pub defines: Option<Term>,
    pub alternatives: Vec<Arc<Test>>,
}

impl Test {
    pub fn new(table: &Table, relaxation: &Relaxation, formula: Formula) -> Self {
        let tests = |parts: Vec<Formula>| {
            parts.into_iter().map(|part| Self::new(table, relaxation, part)).collect()
        };
        let kind = match table.statement(formula) {
            Statement::All(parts) => Kind::All(tests(parts)),
            Statement::Any(parts) => Kind::Any(tests(parts)),
            Statement::Inequality(inequality) => match relaxation.row_of(&inequality.value) {
                Some(row) => {
                    Kind::Row { scale: relaxation.scale_of(&row), row, strict: inequality.strict }
                }
                None => Kind::Unknown,
            },
        };
        Self { formula, kind }
    }

    /// Not negative where the formula seems to hold.
    pub fn margin(&self, point: &[f64]) -> f64 {
        let margins = |parts| <[Self]>::iter(parts).map(|part| part.margin(point));
        match &self.kind {
            Kind::Row { row, scale, strict } => {
                row.value_at(point) / scale + if *strict { -0.1 * TIGHT } else { 0.1 * TIGHT }
            }
            Kind::All(parts) => margins(parts).fold(f64::INFINITY, f64::min),
            Kind::Any(parts) => margins(parts).fold(f64::NEG_INFINITY, f64::max),
            Kind::Unknown => -1.0,
        }
    }

    /// The formula's opposite, if the columns' ranges show it. Assumptions from `depth` on are free.
    fn denial(
        &self,
        table: &Table,
        relaxation: &Relaxation,
        chosen: &Chosen,
        depth: usize,
    ) -> Option<Fact> {
        if let Some(opposite) = chosen.get(&!self.formula) {
            return Some(opposite.clone());
        }
        let deny = |part: &Self| part.denial(table, relaxation, chosen, depth + 1);
        let assume = || Fact::assume(depth, table.statement(self.formula));
        match &self.kind {
            Kind::Row { row, scale, strict } => {
                let room = if *strict { -TIGHT * scale } else { 0.0 };
                (relaxation.least_by_intervals(row, Side::Below) > room).then_some(())?;
                let Statement::Inequality(opposite) = table.statement(!self.formula) else {
                    return None;
                };
                relaxation.derive(opposite, Vec::new())
            }
            Kind::All(parts) => {
                let (part, denial) =
                    parts.iter().find_map(|part| Some((part.formula, deny(part)?)))?;
                let assumption = assume();
                Some(assumption.close(denial.exhausted(vec![assumption.part(table, part)])))
            }
            Kind::Any(parts) => {
                let denials = parts.iter().map(deny).collect::<Option<_>>()?;
                let assumption = assume();
                Some(assumption.close(assumption.exhausted(denials)))
            }
            Kind::Unknown => None,
        }
    }
}

impl Choice {
    pub fn new(
        table: &Table,
        relaxation: &Relaxation,
        given: Given,
        defines: Option<Term>,
    ) -> Self {
        let formulas = given.fact.alternatives().iter();
        let tests = formulas.map(|formula| Arc::new(Test::new(table, relaxation, *formula)));
        Self { alternatives: tests.collect(), given, defines }
    }

    pub fn margin(&self, point: &[f64]) -> f64 {
        self.alternatives.iter().map(|test| test.margin(point)).fold(f64::NEG_INFINITY, f64::max)
    }

    /// Strikes out the alternatives that the columns' ranges rule out.
    pub fn prune(&mut self, table: &Table, relaxation: &Relaxation, chosen: &Chosen, depth: usize) {
        let mut denials = Vec::new();
        self.alternatives.retain(|test| {
            test.denial(table, relaxation, chosen, depth)
                .map(|denial| denials.push(denial))
                .is_none()
        });
        if !denials.is_empty() {
            self.given.fact = self.given.fact.resolve(table, denials);
        }
    }
}
