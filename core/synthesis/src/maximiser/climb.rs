//! A local maximum within one piece, by linear programs inside a trust region.

use opacert_lp::{Constraint, Lp, Row, Status};

use super::Objective;
use super::linearise::{Choices, Side};
use super::search::{Model, Piece, Search};
use crate::tuning::{CURVED_SLACK, NOISE, STRICT};

const ROUNDS: usize = 24;
/// What it costs to break a side by its whole span, in multiples of the objective's scale.
const PENALTY: f64 = 8.0;
/// The next reach, in lengths of a step that failed, and of one that succeeded.
const SHRINK: f64 = 0.4;
const GROW: f64 = 1.5;

pub struct Climb {
    /// Minus infinity if no point of the piece was found.
    pub value: f64,
    pub duals: Vec<(usize, f64)>,
    /// The choices that hold the value back, or that make the piece empty.
    pub binding: Choices,
    /// No piece that shares these choices goes higher.
    pub rests_on: Choices,
    pub curved: bool,
    pub is_attained: bool,
}

impl Search<'_> {
    /// Moves the piece's point to the maximum, and settles the choices that it meets.
    pub fn climb(&self, piece: &mut Piece) -> Climb {
        let scale = self.question.objective.scale;
        let mut model = self.model(piece, piece.at.clone());
        let widths: Vec<f64> = self.bounds.iter().map(|(low, high)| high - low).collect();
        let share = if model.curved { piece.reach } else { 1.0 };
        let mut reach: Vec<f64> = widths.iter().map(|width| share * width).collect();
        let (mut best, mut target) = self.solve(&model, &[], &reach);
        if share < 1.0 && best.value == f64::NEG_INFINITY {
            reach = widths;
            (best, target) = self.solve(&model, &[], &reach);
        }
        if !model.curved || best.value == f64::NEG_INFINITY {
            piece.at = target;
            return best;
        }
        let mut merit =
            if self.shortfall(&model) <= 0.1 * NOISE { height(&model) } else { f64::NEG_INFINITY };
        let mut cuts: Vec<(usize, Side)> = Vec::new();
        for _ in 0..ROUNDS {
            let trial = self.model(piece, target);
            let is_cut_off = self.update_cuts(&mut cuts, &model, &trial);
            let trial_merit = height(&trial) - PENALTY * scale * self.shortfall(&trial);
            if trial_merit > merit {
                for (reach, (from, to)) in reach.iter_mut().zip(model.at.iter().zip(&trial.at)) {
                    *reach = reach.max(GROW * (from - to).abs());
                }
                (merit, model) = (trial_merit, trial);
            } else if !is_cut_off || (height(&trial) - best.value).abs() > NOISE * scale {
                for (reach, (from, to)) in reach.iter_mut().zip(model.at.iter().zip(&trial.at)) {
                    if (from - to).abs() > 1e-3 * *reach {
                        *reach = SHRINK * (from - to).abs();
                    }
                }
            }
            let (climb, next) = self.solve(&model, &cuts, &reach);
            if climb.value == f64::NEG_INFINITY {
                break;
            }
            (best, target) = (climb, next);
            if (best.value - height(&model)).abs() <= 0.1 * NOISE * scale
                && self.shortfall(&model) <= 0.1 * NOISE
            {
                break;
            }
        }
        let found = merit.is_finite() && self.shortfall(&model) <= CURVED_SLACK;
        let value = if found { height(&model).min(best.value) } else { f64::NEG_INFINITY };
        piece.at = model.at;
        Climb { value, ..best }
    }

    /// The tangents of a convex side hold everywhere, so those from points that broke it are kept,
    /// for as long as they are seen to lie outside it. Returns whether one was added.
    fn update_cuts(&self, cuts: &mut Vec<(usize, Side)>, model: &Model, trial: &Model) -> bool {
        let is_outside = |(index, cut): &(usize, Side), other: &Model| {
            other
                .sides
                .get(*index)
                .is_some_and(|side| cut.row.value_at(&other.at) >= side.row.value_at(&other.at))
        };
        cuts.retain(|cut| is_outside(cut, trial));
        let before = cuts.len();
        let broken =
            trial.sides.iter().enumerate().filter(|(_, side)| {
                !side.row.is_equality && self.share(&side.row, &trial.at) < -NOISE
            });
        cuts.extend(
            broken.map(|(index, side)| (index, side.clone())).filter(|cut| is_outside(cut, model)),
        );
        cuts.len() > before
    }

    fn shortfall(&self, model: &Model) -> f64 {
        let broken = |row: &Row<f64>| {
            let share = self.share(row, &model.at);
            if row.is_equality { share.abs() } else { -share }
        };
        model.sides.iter().chain(&self.sides).map(|side| broken(&side.row)).fold(0.0, f64::max)
    }

    fn inset(&self, side: &Side) -> f64 {
        if side.strict { 0.1 * STRICT * self.span(&side.row) } else { 0.0 }
    }

    fn add_side(&self, lp: &mut Lp, side: &Side) {
        if side.strict {
            lp.add_row(&Row { constant: side.row.constant - self.inset(side), ..side.row.clone() });
        } else {
            lp.add_row(&side.row);
        }
    }

    /// An objective of several parts gets one more column, for the least of them.
    fn base_program(&self, objective: &[(usize, f64)]) -> Lp {
        let Objective { parts, scale, .. } = self.question.objective;
        let least = (parts.len() > 1).then_some((-scale, *scale));
        let mut lp = Lp::new(&self.bounds.iter().copied().chain(least).collect::<Vec<_>>());
        self.sides.iter().for_each(|side| self.add_side(&mut lp, side));
        lp.maximize(objective);
        self.meter.spend((2 + lp.pivots() / 16) * self.sides.len());
        lp
    }

    /// The maximum of the model within reach of its point, and where it lies.
    fn solve(&self, model: &Model, cuts: &[(usize, Side)], reach: &[f64]) -> (Climb, Vec<f64>) {
        let mut climb = Climb {
            value: f64::NEG_INFINITY,
            duals: Vec::new(),
            binding: 0,
            rests_on: 0,
            curved: model.curved,
            is_attained: true,
        };
        let parts: Vec<Row<f64>> = model.parts.iter().map(|part| part.row(&model.at)).collect();
        if !parts
            .iter()
            .chain(model.sides.iter().map(|side| &side.row))
            .all(|row| row.constant.is_finite())
        {
            return (Climb { rests_on: Choices::MAX, ..climb }, model.at.clone());
        }
        let least = self.bounds.len();
        let objective = if let [only] = &parts[..] { &only.weights[..] } else { &[(least, 1.0)] };
        let mut lp = self.base.get_or_init(|| self.base_program(objective)).clone();
        let pivots = lp.pivots();
        for (column, ((low, high), (at, reach))) in
            self.bounds.iter().zip(model.at.iter().zip(reach)).enumerate()
        {
            if *reach < high - low {
                lp.set_bounds(column, low.max(at - reach), high.min(at + reach));
            }
        }
        let own = || model.sides.iter().chain(cuts.iter().map(|(_, cut)| cut));
        own().for_each(|side| self.add_side(&mut lp, side));
        if parts.len() > 1 {
            let size = parts
                .iter()
                .map(|part| part.value_at(&model.at).abs() + self.span(part))
                .fold(0.0, f64::max);
            lp.set_bounds(least, -size, size);
            for part in &parts {
                lp.add_row(&Row::at_least_zero(
                    [&part.weights[..], &[(least, -1.0)]].concat(),
                    part.constant,
                ));
            }
        }
        let status = lp.maximize(objective);
        let (rows, pivots) = (self.sides.len() + model.sides.len(), 1 + lp.pivots() - pivots);
        self.meter
            .spend(12 + 3 * model.sides.len() + pivots * (2 + (least * least + 6 * rows) / 100));

        let point: Vec<f64> = self
            .bounds
            .iter()
            .enumerate()
            .map(|(column, (low, high))| lp.value(column).max(*low).min(*high))
            .collect();
        if status == Status::Optimal {
            climb.rests_on = model.parts.iter().fold(0, |all, part| all | part.rests_on);
            climb.value =
                parts.iter().map(|part| part.value_at(&point)).fold(f64::INFINITY, f64::min);
        }
        for (constraint, multiplier) in lp.multipliers(1e-11) {
            let Constraint::Row(index) = constraint else { continue };
            let Some(side) = self.sides.iter().chain(own()).nth(index) else { continue };
            // The supremum of an open set lies on its boundary, not at the inset.
            climb.value += multiplier * self.inset(side);
            climb.is_attained &= !side.strict;
            climb.binding |= side.cause;
            climb.rests_on |= side.rests_on;
            climb.duals.extend(side.fact.map(|fact| (fact, multiplier)));
        }
        (climb, if status == Status::Optimal { point } else { model.at.clone() })
    }
}

fn height(model: &Model) -> f64 {
    model.parts.iter().map(|part| part.value).fold(f64::INFINITY, f64::min)
}
