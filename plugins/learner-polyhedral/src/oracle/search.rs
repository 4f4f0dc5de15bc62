//! Branch and bound over the pieces. A premise that is not affine joins in only once it is broken.

use std::cell::OnceCell;

use opacert_lp::{Lp, Row};
use opacert_model::Cond;
use opacert_plant::TOUCH;
use rustc_hash::FxHashMap;

use super::climb::Climb;
use super::linearise::{Choice, Fork, Lineariser, Side, Tangent, only};
use super::{Oracle, Peak, Question};
use crate::tolerance::NOISE;

/// The pieces that are searched from the first seed, and from each later one.
const PIECES: [usize; 2] = [300, 20];

/// Seeds take turns to leap to a vertex, and to climb the hill that they are on.
const REACHES: [f64; 2] = [1.0, 0.1];

#[derive(Clone)]
pub enum Lazy {
    Condition(Cond),
    /// A fact of several rows, over the columns.
    Fact(usize, Vec<Row<f64>>),
}

/// A question over the columns that it needs.
pub struct Search<'a> {
    pub oracle: &'a Oracle<'a>,
    pub question: Question<'a>,
    /// The variable of each column.
    variables: Vec<usize>,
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
    ceiling: f64,
    /// Higher ranks are searched first, and higher values within a rank.
    promise: (u8, f64),
}

/// A piece to first order at a point.
pub struct Model {
    pub at: Vec<f64>,
    pub parts: Vec<Tangent>,
    pub sides: Vec<Side>,
    pub curved: bool,
}

impl Piece {
    /// The pieces that share this one's first choices and differ in a later one, without overlap.
    /// The choices that its climb rests on are varied first, so the others cannot do better than it.
    fn siblings(&self, settled: usize, climb: &Climb, floor: f64) -> Vec<Self> {
        let rank = |position: &usize| {
            [climb.binding, climb.rests_on].iter().filter(|set| *set & only(*position) != 0).count()
        };
        let mut order: Vec<usize> = (settled..self.choices.len()).collect();
        order.sort_by_key(|position| std::cmp::Reverse(rank(position)));
        let (mut shared, mut siblings) = (self.choices[..settled].to_vec(), Vec::new());
        for position in order {
            let choice = self.choices[position];
            let ceiling = if rank(&position) == 0 { climb.value } else { self.ceiling };
            for taken in
                (0..choice.options).filter(|taken| *taken != choice.taken && ceiling > floor)
            {
                let choices = [&shared[..], &[Choice { taken, ..choice }]].concat();
                let promise = (u8::from(rank(&position) == 2), climb.value);
                siblings.push(Self {
                    choices,
                    joined: self.joined.clone(),
                    at: self.at.clone(),
                    ceiling,
                    promise,
                    ..*self
                });
            }
            shared.push(choice);
        }
        siblings
    }
}

impl<'a> Search<'a> {
    pub fn new(oracle: &'a Oracle<'a>, question: Question<'a>, variables: Vec<usize>) -> Self {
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
        oracle.meter.spend(20 + question.domain.premises.len() / 8 + question.facts.len() / 2);
        let bounds = variables.iter().map(|variable| question.domain.ranges[*variable]).collect();
        Self { oracle, question, variables, columns, bounds, sides, lazy, base: OnceCell::new() }
    }

    /// The point is moved inside the bounds on single variables.
    fn piece_at(&self, point: &[f64], choices: Vec<Choice>) -> Piece {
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

    pub fn maximise(&self, floor: f64, seeds: impl IntoIterator<Item = Vec<f64>>) -> Option<Peak> {
        let mut best: Option<Peak> = None;
        for (attempt, seed) in seeds.into_iter().enumerate() {
            let floor = best
                .as_ref()
                .map_or(floor, |best| best.value + 0.1 * NOISE * self.question.objective.scale);
            let (found, is_complete) = self.search_from(
                &seed,
                REACHES[attempt % 2],
                floor,
                PIECES[usize::from(attempt > 0 || self.question.is_hasty)],
            );
            best = found.or(best);
            if is_complete {
                break;
            }
        }
        best
    }

    /// The best peak above `floor`, and whether there can be no better one.
    fn search_from(
        &self,
        seed: &[f64],
        reach: f64,
        mut floor: f64,
        most: usize,
    ) -> (Option<Peak>, bool) {
        let (mut open, mut best, mut curved) =
            (vec![Piece { reach, ..self.piece_at(seed, Vec::new()) }], None, false);
        for _ in 0..most {
            open.retain(|piece| piece.ceiling > floor);
            let order = |a: &usize, b: &usize| {
                let (a, b) = (open[*a].promise, open[*b].promise);
                a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))
            };
            let Some(next) = (0..open.len()).max_by(order) else { return (best, !curved) };
            let mut piece = open.swap_remove(next);
            let settled = piece.choices.len();
            let climb = self.climb(&mut piece);
            curved |= climb.curved;

            open.extend(piece.siblings(settled, &climb, floor));
            if climb.value <= floor {
                continue;
            }
            if let Some(broken) = self.first_broken(&piece) {
                piece.joined.push(broken);
                open.push(Piece { ceiling: climb.value, promise: (2, climb.value), ..piece });
                continue;
            }
            let mut point = seed.to_vec();
            self.variables
                .iter()
                .zip(&piece.at)
                .for_each(|(variable, value)| point[*variable] = *value);
            floor = climb.value + 0.1 * NOISE * self.question.objective.scale;
            best = Some(Peak {
                value: climb.value,
                point,
                duals: climb.duals,
                curved: climb.curved,
                is_attained: climb.is_attained,
                choices: piece.choices,
            });
        }
        (best, false)
    }

    fn with_lineariser<T>(
        &self,
        at: &[f64],
        choices: &mut Vec<Choice>,
        job: impl FnOnce(&mut Lineariser) -> T,
    ) -> T {
        let mut floats = self.oracle.floats.borrow_mut();
        let mut lineariser = Lineariser {
            graph: &self.oracle.graph,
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
        self.oracle.meter.spend(work);
        result
    }

    fn first_broken(&self, piece: &Piece) -> Option<usize> {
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
