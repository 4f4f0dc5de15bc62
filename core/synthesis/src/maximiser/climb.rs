//! A local maximum within one piece, by linear programs inside a trust region.

use opacert_lp::{Constraint, Lp, Row, Status};

use super::domain::Objective;
use super::linearise::{Choice, Choices, Side};
use super::search::{Maximiser, Model, Piece};
use crate::tuning::{CURVED_SLACK, NOISE, STRICT, VERTEX};

const ROUNDS: usize = 24;
/// What it costs to break a side by its whole span, in multiples of the objective's scale.
const PENALTY: f64 = 8.0;
/// The next reach, in lengths of a step that failed, and of one that succeeded.
const SHRINK: f64 = 0.4;
const GROW: f64 = 1.5;

#[derive(Clone, Debug, Default)]
pub struct Peak {
    /// Minus infinity if no point of the piece was found.
    pub value: f64,
    /// The value of every variable.
    pub point: Vec<f64>,
    /// How fast the value grows as the first row of each fact that holds it back is loosened.
    pub duals: Vec<(usize, f64)>,
    /// Whether the piece is not affine.
    pub curved: bool,
    /// Whether a strict comparison keeps the set from the value itself.
    pub is_unattained: bool,
    pub(super) choices: Vec<Choice>,
    /// The choices that hold the value back, or that make the piece empty.
    pub(super) binding: Choices,
    /// No piece that shares these choices goes higher.
    pub(super) rests_on: Choices,
}

impl Maximiser<'_> {
    /// The objective's parts near a peak, and the sides of its piece under all the premises.
    pub fn describe(&self, peak: &Peak) -> [Vec<Side>; 2] {
        let (choices, joined) = (peak.choices.clone(), (0..self.lazy.len()).collect());
        let model = self.model(&mut Piece { choices, joined }, self.inside(peak.point.clone()));
        [model.parts, [model.sides, self.sides.clone()].concat()]
    }

    /// On a curved piece it trusts this share of each range at first.
    pub(super) fn climb(&self, piece: &mut Piece, from: Vec<f64>, trust: f64) -> Peak {
        let (scale, mut model) = (self.objective.scale, self.model(piece, from));
        let within = |share| (0..self.ranges.len()).map(|at| share * self.width(at)).collect();
        let trust = if model.curved { trust } else { 1.0 };
        let mut reach: Vec<f64> = within(trust);
        let mut best = self.solve(&model, &[], &reach);
        if trust < 1.0 && best.value == f64::NEG_INFINITY {
            reach = within(1.0);
            best = self.solve(&model, &[], &reach);
        }
        if !model.curved || best.value == f64::NEG_INFINITY {
            return best;
        }
        let is_inside = |model: &Model| self.shortfall(model) <= 0.1 * NOISE;
        let mut merit = if is_inside(&model) { model.height } else { f64::NEG_INFINITY };
        let mut cuts: Vec<(usize, Side)> = Vec::new();
        for _ in 0..ROUNDS {
            let trial = self.model(piece, best.point.clone());
            let is_cut_off = self.update_cuts(&mut cuts, &model, &trial);
            let trial_merit = trial.height - PENALTY * scale * self.shortfall(&trial);
            let strides = model.at.iter().zip(&trial.at).map(|(from, to)| (from - to).abs());
            let strides = reach.iter_mut().zip(strides);
            if trial_merit > merit {
                strides.for_each(|(reach, stride)| *reach = reach.max(GROW * stride));
                (merit, model) = (trial_merit, trial);
            } else if !is_cut_off || (trial.height - best.value).abs() > NOISE * scale {
                let moved = strides.filter(|(reach, stride)| *stride > 1e-3 * **reach);
                moved.for_each(|(reach, stride)| *reach = SHRINK * stride);
            }
            let next = self.solve(&model, &cuts, &reach);
            if next.value == f64::NEG_INFINITY {
                break;
            }
            best = next;
            if (best.value - model.height).abs() <= 0.1 * NOISE * scale && is_inside(&model) {
                break;
            }
        }
        let found = merit.is_finite() && self.shortfall(&model) <= CURVED_SLACK;
        let value = if found { model.height.min(best.value) } else { f64::NEG_INFINITY };
        Peak { value, point: model.at, ..best }
    }

    /// The tangents of a convex side hold everywhere, so those from points that broke it are kept,
    /// for as long as they are seen to lie outside it. Returns whether one was added.
    fn update_cuts(&self, cuts: &mut Vec<(usize, Side)>, model: &Model, trial: &Model) -> bool {
        let is_outside = |index: usize, cut: &Side, Model { sides, at, .. }: &Model| {
            sides.get(index).is_some_and(|side| cut.row.value_at(at) >= side.row.value_at(at))
        };
        cuts.retain(|(index, cut)| is_outside(*index, cut, trial));
        let before = cuts.len();
        for (index, side) in trial.sides.iter().enumerate() {
            let is_broken = !side.row.is_equality && self.share(&side.row, &trial.at) < -NOISE;
            cuts.extend(
                (is_broken && is_outside(index, side, model)).then(|| (index, side.clone())),
            );
        }
        cuts.len() > before
    }

    fn shortfall(&self, model: &Model) -> f64 {
        let broken = |Side { row, .. }: &Side| {
            let share = self.share(row, &model.at);
            if row.is_equality { share.abs() } else { -share }
        };
        model.sides.iter().chain(&self.sides).map(broken).fold(0.0, f64::max)
    }

    fn inset(&self, side: &Side) -> f64 {
        if side.strict { 0.1 * STRICT * self.span(&side.row) } else { 0.0 }
    }

    /// The side over a program's columns, moved inward if it is strict.
    fn local(&self, side: &Side) -> Row {
        let column = |variable: usize| self.columns[variable].expect("it is searched");
        let weights = side.row.weights.iter().map(|&(at, weight)| (column(at), weight)).collect();
        Row { weights, constant: side.row.constant - self.inset(side), ..side.row }
    }

    /// An objective of several parts gets one more column, for the least of them.
    fn base_program(&self, objective: &[(usize, f64)]) -> Lp {
        let Objective { parts, scale, .. } = self.objective;
        let least = (parts.len() > 1).then_some((-scale, *scale));
        let bounds = self.variables.iter().map(|variable| self.ranges[*variable]).chain(least);
        let mut lp = Lp::new(&bounds.collect::<Vec<_>>());
        self.sides.iter().for_each(|side| _ = lp.add_row(&self.local(side)));
        lp.maximize(objective);
        self.meter.spend((2 + lp.pivots() / 16) * self.sides.len());
        lp
    }

    /// The maximum of the model within reach of its point.
    fn solve(&self, model: &Model, cuts: &[(usize, Side)], reach: &[f64]) -> Peak {
        let Model { at, parts, sides, curved, .. } = model;
        let value = f64::NEG_INFINITY;
        let mut peak = Peak { value, point: at.clone(), curved: *curved, ..Peak::default() };
        if !parts.iter().chain(sides).all(|side| side.row.constant.is_finite()) {
            return Peak { rests_on: Choices::MAX, ..peak };
        }
        let least = self.variables.len();
        let objective =
            if parts.len() > 1 { Row::offset(least, 0.0) } else { self.local(&parts[0]) };
        let mut lp = self.base.get_or_init(|| self.base_program(&objective.weights)).clone();
        let pivots = lp.pivots();
        for (column, &variable) in self.variables.iter().enumerate() {
            let ((low, high), at, reach) = (self.ranges[variable], at[variable], reach[variable]);
            if reach < high - low {
                lp.set_bounds(column, low.max(at - reach), high.min(at + reach));
            }
        }
        let own = || sides.iter().chain(cuts.iter().map(|(_, cut)| cut));
        own().for_each(|side| _ = lp.add_row(&self.local(side)));
        if parts.len() > 1 {
            let size = |Side { row, .. }: &Side| row.value_at(at).abs() + self.span(row);
            let size = parts.iter().map(size).fold(0.0, f64::max);
            lp.set_bounds(least, -size, size);
            for mut part in parts.iter().map(|part| self.local(part)) {
                part.weights.push((least, -1.0));
                lp.add_row(&part);
            }
        }
        let status = lp.maximize(&objective.weights);
        let (rows, pivots) = (self.sides.len() + sides.len(), 1 + lp.pivots() - pivots);
        self.meter.spend(12 + 3 * sides.len() + pivots * (2 + (least * least + 6 * rows) / 100));

        if status == Status::Optimal {
            for (column, &variable) in self.variables.iter().enumerate() {
                peak.point[variable] = self.clamped(variable, lp.value(column));
            }
            peak.rests_on = parts.iter().fold(0, |all, part| all | part.rests_on);
            let values = parts.iter().map(|part| part.row.value_at(&peak.point));
            peak.value = values.fold(f64::INFINITY, f64::min);
        }
        for (constraint, multiplier) in lp.multipliers(VERTEX) {
            let Constraint::Row(index) = constraint else { continue };
            let Some(side) = self.sides.iter().chain(own()).nth(index) else { continue };
            // The supremum of an open set lies on its boundary, not at the inset.
            peak.value += multiplier * self.inset(side);
            peak.is_unattained |= side.strict;
            peak.binding |= side.cause;
            peak.rests_on |= side.rests_on;
            peak.duals.extend(side.fact.map(|fact| (fact, multiplier)));
        }
        peak
    }
}
