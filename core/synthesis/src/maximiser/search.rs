//! A question over the columns that it needs, and its pieces to first order.

use std::cell::{OnceCell, RefCell};

use opacert_lp::{Lp, Row};
use opacert_model::{Cond, Graph};
use opacert_plant::TOUCH;
use rustc_hash::FxHashMap;

use super::linearise::{Choice, Floats, Fork, Lineariser, Side, Tangent};
use super::question::{Peak, Question};
use crate::meter::Meter;
use crate::tuning::NOISE;

#[derive(Clone)]
pub enum Lazy {
    Condition(Cond),
    /// A fact of several rows, over the columns.
    Fact(usize, Vec<Row<f64>>),
}

/// A question over the columns that it needs.
pub struct Search<'a> {
    graph: &'a Graph,
    floats: &'a RefCell<Floats>,
    pub meter: &'a Meter<'a>,
    pub question: Question<'a>,
    /// The variable of each column.
    pub variables: Vec<usize>,
    columns: Vec<Option<usize>>,
    pub bounds: Vec<(f64, f64)>,
    /// The affine premises and the facts of one row.
    pub sides: Vec<Side>,
    lazy: Vec<Lazy>,
    /// The program of those sides alone, solved once as a warm start for all.
    pub base: OnceCell<Lp>,
}

#[derive(Clone)]
pub struct Piece {
    pub choices: Vec<Choice>,
    /// The lazy premises that have joined in.
    pub joined: Vec<usize>,
    pub at: Vec<f64>,
    /// The share of each range that its climb trusts at first.
    pub reach: f64,
    pub ceiling: f64,
    /// Higher ranks are searched first, and higher values within a rank.
    pub promise: (u8, f64),
}

/// A piece to first order at a point.
pub struct Model {
    pub at: Vec<f64>,
    pub parts: Vec<Tangent>,
    pub sides: Vec<Side>,
    pub curved: bool,
}

impl<'a> Search<'a> {
    pub fn new(
        graph: &'a Graph,
        floats: &'a RefCell<Floats>,
        meter: &'a Meter<'a>,
        question: Question<'a>,
        variables: Vec<usize>,
    ) -> Self {
        let mut columns = vec![None; question.domain.ranges.len()];
        variables
            .iter()
            .enumerate()
            .for_each(|(column, variable)| columns[*variable] = Some(column));
        let local = |row: &Row<f64>| {
            let weights =
                row.weights.iter().map(|(variable, weight)| Some((columns[*variable]?, *weight)));
            Some(Row { weights: weights.collect::<Option<_>>()?, ..*row })
        };
        let (mut sides, mut lazy) = (Vec::new(), Vec::new());
        for premise in &question.domain.premises {
            match &premise.side {
                _ if premise.variables.iter().any(|variable| columns[*variable].is_none()) => {}
                Some(side) => sides.extend(local(&side.row).map(|row| Side { row, ..*side })),
                None => lazy.push(Lazy::Condition(premise.condition)),
            }
        }
        for (index, fact) in question.facts.iter().enumerate() {
            match fact.iter().map(local).collect::<Option<Vec<_>>>() {
                Some(mut rows) if rows.len() == 1 => {
                    sides.push(Side { fact: Some(index), ..Side::new(rows.remove(0), false, 0) });
                }
                Some(rows) if !rows.is_empty() => lazy.push(Lazy::Fact(index, rows)),
                _ => {}
            }
        }
        meter.spend(20 + question.domain.premises.len() / 8 + question.facts.len() / 2);
        let bounds = variables.iter().map(|variable| question.domain.ranges[*variable]).collect();
        Self {
            graph,
            floats,
            meter,
            question,
            variables,
            columns,
            bounds,
            sides,
            lazy,
            base: OnceCell::new(),
        }
    }

    /// The point is moved inside the bounds on single variables.
    pub fn piece_at(&self, point: &[f64], choices: Vec<Choice>) -> Piece {
        let at = self
            .variables
            .iter()
            .zip(&self.bounds)
            .map(|(variable, (low, high))| point[*variable].max(*low).min(*high));
        let mut at: Vec<f64> = at.collect();
        for row in self.sides.iter().map(|side| &side.row) {
            if let [(column, weight)] = row.weights[..]
                && (row.is_equality || row.value_at(&at) < 0.0)
            {
                at[column] =
                    (-row.constant / weight).max(self.bounds[column].0).min(self.bounds[column].1);
            }
        }
        Piece {
            choices,
            joined: Vec::new(),
            at,
            reach: 1.0,
            ceiling: f64::INFINITY,
            promise: (0, 0.0),
        }
    }

    fn with_lineariser<T>(
        &self,
        at: &[f64],
        choices: &mut Vec<Choice>,
        job: impl FnOnce(&mut Lineariser) -> T,
    ) -> T {
        let mut floats = self.floats.borrow_mut();
        let mut lineariser = Lineariser {
            graph: self.graph,
            floats: &mut floats,
            columns: &self.columns,
            at,
            choices,
            sides: Vec::new(),
            curved: false,
            known: FxHashMap::with_capacity_and_hasher(48, Default::default()),
        };
        let result = job(&mut lineariser);
        let work = lineariser.known.len() * (1 + at.len() / 32);
        drop(floats);
        self.meter.spend(work);
        result
    }

    pub fn first_broken(&self, piece: &Piece) -> Option<usize> {
        self.with_lineariser(&piece.at, &mut Vec::new(), |lineariser| {
            let is_broken = |index: &usize| match &self.lazy[*index] {
                _ if piece.joined.contains(index) => false,
                Lazy::Condition(condition) => {
                    let margin = lineariser.margin(*condition, true);
                    margin < -TOUCH || margin == -f64::MIN_POSITIVE
                }
                Lazy::Fact(_, rows) => {
                    rows.iter().all(|row| self.share(row, &piece.at) < -0.1 * NOISE)
                }
            };
            (0..self.lazy.len()).find(is_broken)
        })
    }

    /// How much a row changes over the bounds.
    pub fn span(&self, row: &Row<f64>) -> f64 {
        let change = |(column, weight): &(usize, f64)| {
            weight.abs() * (self.bounds[*column].1 - self.bounds[*column].0)
        };
        Some(row.weights.iter().map(change).sum()).filter(|span| *span > 0.0).unwrap_or(1.0)
    }

    /// A row's value as a share of its span.
    pub fn share(&self, row: &Row<f64>, at: &[f64]) -> f64 {
        row.value_at(at) / self.span(row)
    }

    pub fn model(&self, piece: &mut Piece, at: Vec<f64>) -> Model {
        let objective = self.question.objective;
        let (parts, sides, curved) = self.with_lineariser(&at, &mut piece.choices, |lineariser| {
            let parts = objective.parts.iter().map(|part| lineariser.combination(part)).collect();
            for value in &objective.positive {
                let side = lineariser.combination(value).as_side(&at, true, 0);
                lineariser.sides.push(side);
            }
            objective.given.into_iter().for_each(|given| lineariser.require(given, true, 0));
            for lazy in piece.joined.iter().map(|index| &self.lazy[*index]) {
                match lazy {
                    Lazy::Condition(condition) => lineariser.require(*condition, true, 0),
                    Lazy::Fact(index, rows) => {
                        let shares: Vec<f64> =
                            rows.iter().map(|row| self.share(row, &at)).collect();
                        let (taken, cause) = lineariser.choose(Fork::Fact(*index), &shares);
                        lineariser.sides.push(Side {
                            fact: (taken == 0).then_some(*index),
                            ..Side::new(rows[taken].clone(), false, cause)
                        });
                    }
                }
            }
            (parts, std::mem::take(&mut lineariser.sides), lineariser.curved)
        });
        Model { at, parts, sides, curved }
    }

    pub fn describe(&self, peak: &Peak) -> (Vec<Row<f64>>, Vec<Side>) {
        let mut piece = self.piece_at(&peak.point, peak.choices.clone());
        piece.joined = (0..self.lazy.len()).collect();
        let at = piece.at.clone();
        let model = self.model(&mut piece, at);
        let global = |row: &Row<f64>| Row {
            weights: row
                .weights
                .iter()
                .map(|(column, weight)| (self.variables[*column], *weight))
                .collect(),
            ..*row
        };
        let sides = model.sides.iter().chain(&self.sides);
        (
            model.parts.iter().map(|part| global(&part.row(&model.at))).collect(),
            sides.map(|side| Side { row: global(&side.row), ..*side }).collect(),
        )
    }
}
