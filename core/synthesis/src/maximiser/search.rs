//! An objective and its premises over the variables that it needs, and its pieces to first order.

use std::cell::OnceCell;

use opacert_lp::{Lp, Row};
use opacert_model::Cond;
use opacert_plant::TOUCH;

use super::domain::{Domain, Fact, Objective};
use super::linearise::{Choice, Fork, Formulas, Lineariser, Side};
use crate::meter::Meter;
use crate::tuning::NOISE;

/// A premise that joins a piece only once it is broken.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lazy {
    Condition(Cond),
    /// A fact of several rows.
    Fact(usize),
}

/// Premises that mention a variable which is not searched are left out.
pub struct Maximiser<'a> {
    formulas: &'a Formulas,
    facts: &'a [Fact],
    pub(super) lazy: Vec<Lazy>,
    pub(super) meter: &'a Meter<'a>,
    pub(super) objective: &'a Objective,
    pub(super) ranges: &'a [(f64, f64)],
    /// The variable of each column of the programs, and the column of each variable.
    pub(super) variables: Vec<usize>,
    pub(super) columns: Vec<Option<usize>>,
    /// The affine premises and the facts of one row.
    pub(super) sides: Vec<Side>,
    /// The program of those sides alone, solved once as a warm start for all.
    pub(super) base: OnceCell<Lp>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Piece {
    pub choices: Vec<Choice>,
    /// The positions of the lazy premises that have joined in.
    pub joined: Vec<usize>,
}

/// A piece to first order at a point.
pub(super) struct Model {
    pub at: Vec<f64>,
    /// The objective's parts, and the least of their values.
    pub parts: Vec<Side>,
    pub height: f64,
    pub sides: Vec<Side>,
    pub curved: bool,
}

impl<'a> Maximiser<'a> {
    pub fn new(
        formulas: &'a Formulas,
        meter: &'a Meter<'a>,
        objective: &'a Objective,
        domain: &'a Domain,
        facts: &'a [Fact],
    ) -> Self {
        let (variables, ranges) = (domain.searched(&formulas.graph, objective), &domain.ranges);
        let mut columns = vec![None; ranges.len()];
        (0..).zip(&variables).for_each(|(column, variable)| columns[*variable] = Some(column));
        let is_searched = |row: &Row| row.columns().all(|variable| columns[variable].is_some());
        let mut sides: Vec<Side> =
            domain.sides.iter().filter(|side| is_searched(&side.row)).cloned().collect();
        let mut lazy = Vec::new();
        for (condition, mentioned) in &domain.conditions {
            let is_searched = mentioned.iter().all(|variable| columns[*variable].is_some());
            lazy.extend(is_searched.then_some(Lazy::Condition(*condition)));
        }
        for (index, fact) in facts.iter().enumerate() {
            match fact.len() {
                _ if fact.is_empty() || !fact.iter().all(is_searched) => {}
                1 => sides.push(side_of(facts, index, 0)),
                _ => lazy.push(Lazy::Fact(index)),
            }
        }
        meter.spend(20 + (domain.sides.len() + domain.conditions.len()) / 8 + facts.len() / 2);
        let base = OnceCell::new();
        Self { formulas, facts, lazy, meter, objective, ranges, variables, columns, sides, base }
    }

    pub(super) fn clamped(&self, variable: usize, value: f64) -> f64 {
        value.max(self.ranges[variable].0).min(self.ranges[variable].1)
    }

    /// The point, moved inside the bounds on single variables.
    pub(super) fn inside(&self, mut at: Vec<f64>) -> Vec<f64> {
        self.variables.iter().for_each(|&index| at[index] = self.clamped(index, at[index]));
        for Side { row, .. } in &self.sides {
            if let [(variable, weight)] = row.weights[..]
                && (row.is_equality || row.value_at(&at) < 0.0)
            {
                at[variable] = self.clamped(variable, -row.constant / weight);
            }
        }
        at
    }

    fn charge(&self, lineariser: &Lineariser) {
        self.meter.spend(lineariser.known.len() * (1 + self.variables.len() / 32));
    }

    pub(super) fn first_broken(&self, piece: &Piece, at: &[f64]) -> Option<usize> {
        let mut choices = Vec::new();
        let mut lineariser = Lineariser::new(self.formulas, at, &mut choices);
        let broken = (0..self.lazy.len()).find(|index| match self.lazy[*index] {
            _ if piece.joined.contains(index) => false,
            Lazy::Condition(condition) => {
                let margin = lineariser.margin(condition, true);
                margin < -TOUCH || margin == -f64::MIN_POSITIVE
            }
            Lazy::Fact(at_fact) => {
                self.facts[at_fact].iter().all(|row| self.share(row, at) > 0.1 * NOISE)
            }
        });
        self.charge(&lineariser);
        broken
    }

    pub(super) fn width(&self, variable: usize) -> f64 {
        self.ranges[variable].1 - self.ranges[variable].0
    }

    pub(super) fn span(&self, row: &Row) -> f64 {
        row.span(|variable| self.width(variable))
    }

    /// A row's value as a share of its span.
    pub(super) fn share(&self, row: &Row, at: &[f64]) -> f64 {
        row.value_at(at) / self.span(row)
    }

    /// Settles the choices that it meets.
    pub(super) fn model(&self, piece: &mut Piece, at: Vec<f64>) -> Model {
        let Objective { terms, parts, given, positive, .. } = self.objective;
        let mut it = Lineariser::new(self.formulas, &at, &mut piece.choices);
        let parts: Vec<_> = parts.iter().map(|part| it.sum(part, |term| terms[term])).collect();
        for row in positive {
            let side = it.sum(row, |term| terms[term]).side(&at, true, 0);
            it.sides.push(side);
        }
        given.iter().for_each(|given| it.require(*given, true, 0));
        for index in &piece.joined {
            match self.lazy[*index] {
                Lazy::Condition(condition) => it.require(condition, true, 0),
                Lazy::Fact(fact) => {
                    let room = self.facts[fact].iter().map(|row| -self.share(row, &at));
                    let (taken, cause) = it.choose(Fork::Fact(fact), &room.collect::<Vec<_>>());
                    let side = side_of(self.facts, fact, taken);
                    it.sides.push(Side { cause, rests_on: cause, ..side });
                }
            }
        }
        self.charge(&it);
        let height = parts.iter().map(|part| part.value()).fold(f64::INFINITY, f64::min);
        let parts = parts.into_iter().map(|part| part.side(&at, false, 0)).collect();
        let Lineariser { sides, curved, .. } = it;
        Model { at, parts, height, sides, curved }
    }
}

fn side_of(facts: &[Fact], fact: usize, row: usize) -> Side {
    Side { row: facts[fact][row].scaled(-1.0), fact: (row == 0).then_some(fact), ..Side::default() }
}
