//! Mehrotra's predictor and corrector, on rows that may be broken at a price.

use super::{Factor, Solution, Stage, add_multiple, riccati};
use crate::tuning::{CONVERGED, ROW_NOISE};

const MOST_ITERATIONS: usize = 50;
/// The share of the way to the boundary that a step takes.
const STRIDE: f64 = 0.995;

/// A row's value is `slack − excess`, and its price `multiplier + spare`. All four are positive.
#[derive(Clone, Copy, Default)]
struct Sides {
    slack: f64,
    excess: f64,
    multiplier: f64,
    spare: f64,
}

impl Sides {
    fn moved(&self, by: &Self, (primal, dual): (f64, f64)) -> Self {
        Self {
            slack: self.slack + primal * by.slack,
            excess: self.excess + primal * by.excess,
            multiplier: self.multiplier + dual * by.multiplier,
            spare: self.spare + dual * by.spare,
        }
    }

    fn products(&self) -> f64 {
        self.slack * self.multiplier + self.excess * self.spare
    }
}

#[derive(Clone, Copy, Default)]
struct RowState {
    now: Sides,
    change: Sides,
    weight: f64,
    /// What `slack` and `excess` would be if the multiplier did not change.
    aims: (f64, f64),
    /// The change in the multiplier if the columns did not change.
    pull: f64,
}

struct Iterate<'a> {
    stages: &'a [Stage],
    columns: Vec<Vec<f64>>,
    steps: Vec<Vec<f64>>,
    rows: Vec<Vec<RowState>>,
    factors: Vec<Factor>,
    /// The shares of the first primal and dual residuals that are left.
    unmet: (f64, f64),
}

/// `None` if the numbers overflow, or if it is stopped.
pub fn solve(stages: &[Stage], is_stopped: impl Fn() -> bool) -> Option<Solution> {
    let mut it = Iterate::new(stages);
    let (mut feedback, mut iterations) = (Vec::new(), 0);
    while iterations < MOST_ITERATIONS {
        if is_stopped() {
            return None;
        }
        iterations += 1;
        let gap = it.mean_product((0.0, 0.0));
        it.factor();
        if feedback.is_empty() {
            feedback = it.factors.clone();
        }
        let (primal, dual) = it.aim_at(None)?;
        let predicted = (primal.min(1.0), dual.min(1.0));
        let centring = (it.mean_product(predicted) / gap).powi(3).min(1.0);
        let (primal, dual) = it.aim_at(Some((centring * gap).max(0.1 * CONVERGED)))?;
        it.advance((STRIDE * primal, STRIDE * dual));
        if it.mean_product((0.0, 0.0)).max(it.unmet.0).max(0.01 * it.unmet.1) < CONVERGED {
            break;
        }
    }
    Some(it.into_solution(feedback, iterations))
}

impl<'a> Iterate<'a> {
    fn new(stages: &'a [Stage]) -> Self {
        let first_states = |stage: &Stage| {
            let states = stage.rows.iter().map(|(row, price)| {
                let slack = row.constant.max(0.0) + 0.5;
                let (multiplier, spare) = (0.5 / slack, price - 0.5 / slack);
                let now = Sides { slack, excess: 0.5 / spare, multiplier, spare };
                RowState { now, ..RowState::default() }
            });
            states.collect()
        };
        let columns: Vec<_> = stages.iter().map(|stage| vec![0.0; stage.cost.len()]).collect();
        Self {
            stages,
            steps: columns.clone(),
            columns,
            rows: stages.iter().map(first_states).collect(),
            factors: stages.iter().map(Factor::new).collect(),
            unmet: (1.0, 1.0),
        }
    }

    fn mean_product(&self, lengths: (f64, f64)) -> f64 {
        let moved = self.rows.iter().flatten().map(|row| row.now.moved(&row.change, lengths));
        let count: usize = self.rows.iter().map(Vec::len).sum();
        moved.map(|sides| sides.products()).sum::<f64>() / (2 * count.max(1)) as f64
    }

    fn factor(&mut self) {
        for RowState { now, weight, .. } in self.rows.iter_mut().flatten() {
            *weight =
                now.spare * now.multiplier / (now.slack * now.spare + now.excess * now.multiplier);
        }
        riccati::factor(self.stages, |at, row| self.rows[at][row].weight, &mut self.factors);
    }

    /// Finds the step toward products of `target`, corrected by the last step, or with `None` toward
    /// zero. Returns the longest primal and dual lengths, up to about 1, that keep all positive.
    fn aim_at(&mut self, target: Option<f64>) -> Option<(f64, f64)> {
        for (at, stage) in self.stages.iter().enumerate() {
            self.steps[at].copy_from_slice(&stage.cost);
            for ((row, _), state) in stage.rows.iter().zip(&mut self.rows[at]) {
                let RowState { now, change, .. } = *state;
                state.aims = target.map_or((0.0, 0.0), |target| {
                    let slack = (target - change.slack * change.multiplier) / now.multiplier;
                    (slack, (target - change.excess * change.spare) / now.spare)
                });
                let shortfall = state.aims.0 - state.aims.1 - row.value_at(&self.columns[at]);
                state.pull = state.weight * shortfall;
                add_multiple(&mut self.steps[at], -(now.multiplier + state.pull), &row.weights);
            }
        }
        riccati::step(self.stages, &self.factors, self.unmet.0, &mut self.steps);
        let (mut primal, mut dual) = (STRIDE, STRIDE);
        for (at, stage) in self.stages.iter().enumerate() {
            for ((row, _), state) in stage.rows.iter().zip(&mut self.rows[at]) {
                let multiplier = state.pull - state.weight * row.change_along(&self.steps[at]);
                let now = state.now;
                let (gained, lost) = (multiplier / now.multiplier, multiplier / now.spare);
                let slack = state.aims.0 - now.slack * (1.0 + gained);
                let excess = state.aims.1 - now.excess * (1.0 - lost);
                state.change = Sides { slack, excess, multiplier, spare: -multiplier };
                primal = primal.max(-slack / now.slack).max(-excess / now.excess);
                dual = dual.max(-gained).max(lost);
            }
        }
        let is_finite = self.steps.iter().flatten().all(|step| step.is_finite());
        is_finite.then_some((primal.recip(), dual.recip()))
    }

    fn advance(&mut self, lengths: (f64, f64)) {
        let pairs = self.columns.iter_mut().flatten().zip(self.steps.iter().flatten());
        pairs.for_each(|(column, step)| *column += lengths.0 * step);
        for row in self.rows.iter_mut().flatten() {
            row.now = row.now.moved(&row.change, lengths);
        }
        self.unmet = (self.unmet.0 * (1.0 - lengths.0), self.unmet.1 * (1.0 - lengths.1));
    }

    fn into_solution(self, feedback: Vec<Factor>, iterations: usize) -> Solution {
        let (mut cost, mut work) = (0.0, 0);
        for (stage, columns) in self.stages.iter().zip(&self.columns) {
            cost += stage.cost.iter().zip(columns).map(|(a, b)| a * b).sum::<f64>();
            for (row, price) in &stage.rows {
                cost += price * (-row.value_at(columns) - ROW_NOISE).max(0.0);
                work += 40 + row.weights.len() * (6 + row.weights.len());
            }
            let links: usize = stage.next.iter().map(|next| next.weights.len()).sum();
            work += 100 + columns.len() * (2 * links + columns.len() * (1 + stage.free.len() / 4));
        }
        let multipliers =
            |rows: &Vec<RowState>| rows.iter().map(|row| row.now.multiplier).collect();
        Solution {
            multipliers: self.rows.iter().map(multipliers).collect(),
            columns: self.columns,
            cost,
            feedback,
            work: (work * iterations) as u64,
        }
    }
}
