//! A local maximum within one piece, by linear programs inside a trust region.

use opacert_lp::{Constraint, Lp, Row, Status};

use super::linearise::Choices;
use super::search::{Model, Piece, Search};
use crate::tolerance::{NOISE, STRICT};

const ROUNDS: usize = 16;
/// What it costs to break a side by its whole span, in multiples of the objective's scale.
const PENALTY: f64 = 8.0;
/// A curved side counts as met when it is broken by at most this share of its span.
const CURVED_SLACK: f64 = 1e-5;
const SHRINK: f64 = 0.4;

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
        let mut reach: Vec<f64> = self.bounds.iter().map(|(low, high)| high - low).collect();
        let (mut best, mut target) = self.solve(&model, &reach);
        if !model.curved || best.value == f64::NEG_INFINITY {
            piece.at = target;
            return best;
        }
        let mut merit =
            if self.shortfall(&model) <= 0.1 * NOISE { height(&model) } else { f64::NEG_INFINITY };
        for _ in 0..ROUNDS {
            let trial = self.model(piece, target);
            let trial_merit = height(&trial) - PENALTY * scale * self.shortfall(&trial);
            if trial_merit > merit {
                (merit, model) = (trial_merit, trial);
            } else {
                for (reach, (from, to)) in reach.iter_mut().zip(model.at.iter().zip(&trial.at)) {
                    if (from - to).abs() > 1e-3 * *reach {
                        *reach = SHRINK * (from - to).abs();
                    }
                }
            }
            let (climb, next) = self.solve(&model, &reach);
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

    fn shortfall(&self, model: &Model) -> f64 {
        let broken = |row: &Row<f64>| {
            let share = self.share(row, &model.at);
            if row.is_equality { share.abs() } else { -share }
        };
        model.sides.iter().chain(&self.sides).map(|side| broken(&side.row)).fold(0.0, f64::max)
    }

    /// The maximum of the model within reach of its point, and where it lies.
    fn solve(&self, model: &Model, reach: &[f64]) -> (Climb, Vec<f64>) {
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
        let (least, mut bounds) = (self.bounds.len(), self.bounds.clone());
        if parts.len() > 1 {
            let size = parts
                .iter()
                .map(|part| part.value_at(&model.at).abs() + self.span(part))
                .fold(0.0, f64::max);
            bounds.push((-size, size));
        }
        let mut lp = Lp::new(&bounds);
        for (column, ((low, high), (at, reach))) in
            self.bounds.iter().zip(model.at.iter().zip(reach)).enumerate()
        {
            if *reach < high - low {
                lp.set_bounds(column, low.max(at - reach), high.min(at + reach));
            }
        }
        let sides: Vec<_> = self.sides.iter().chain(&model.sides).collect();
        let inset = |index: usize| {
            if sides[index].strict { 0.1 * STRICT * self.span(&sides[index].row) } else { 0.0 }
        };
        for (index, side) in sides.iter().enumerate() {
            if side.strict {
                lp.add_row(&Row { constant: side.row.constant - inset(index), ..side.row.clone() });
            } else {
                lp.add_row(&side.row);
            }
        }
        let status = if let [only] = &parts[..] {
            lp.maximize(&only.weights)
        } else {
            for part in &parts {
                lp.add_row(&Row::at_least_zero(
                    [&part.weights[..], &[(least, -1.0)]].concat(),
                    part.constant,
                ));
            }
            lp.maximize(&[(least, 1.0)])
        };
        self.oracle.meter.spend(
            10 + 2 * sides.len() + lp.pivots() * (2 + (least * least + 4 * sides.len()) / 100),
        );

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
            let Some(side) = sides.get(index) else { continue };
            // The supremum of an open set lies on its boundary, not at the inset.
            climb.value += multiplier * inset(index);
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
