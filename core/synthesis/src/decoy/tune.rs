//! Chooses a decoy's parameters so that it follows the simulated runs closely, by linear programs.
//!
//! Each program holds the checks that have been the worst so far, to first order. Most families are
//! affine in their parameters, and then this is the method of cutting planes.

use std::collections::BTreeMap;

use opacert_lp::{Lp, Row, Status};
use opacert_model::Rational;
use opacert_plant::{Run, TOUCH};

use super::rollout::LOST;
use super::straighten::straighten;
use super::{Decoy, Parameters, Rollout};
use crate::algebra::rewrite_all;
use crate::numbers::fix_at_short_numbers;
use crate::subproblem::Subproblem;
use crate::tuning::{DIFFERENCE, NOISE, SMALLEST_REACH, STRICT};

const MOST_PARAMETERS: usize = 64;
const ROUNDS: usize = 30;
/// How much more a broken wall weighs than a distance beyond δ.
const PENALTY: f64 = 30.0;
/// The share of the room below δ that is given up for the sake of short numbers.
const ROOM_FOR_ROUNDING: f64 = 0.25;

/// For each run, the steps and the checks that the programs hold.
type Watched = BTreeMap<usize, Vec<(usize, usize)>>;

#[derive(Clone, Copy)]
struct Score {
    /// The most by which the distance exceeds δ, or falls short of it if negative.
    distance: f64,
    /// The most by which any other check fails.
    breach: f64,
}

impl Score {
    fn cost(self) -> f64 {
        self.distance + PENALTY * self.breach
    }

    fn passes(self) -> bool {
        self.distance.max(self.breach) <= 0.5 * NOISE
    }
}

struct Tuner<'a, 'b> {
    rollout: Rollout<'a>,
    runs: Vec<&'b Run>,
    ranges: &'b [(f64, f64)],
    /// The parameters that the decoy mentions.
    used: Vec<usize>,
    watched: Watched,
}

/// A decoy with open numbers, and the best short exact values that were found for them.
pub struct Tuned {
    open: Decoy,
    values: Vec<(usize, Rational)>,
    score: Score,
}

impl Tuned {
    /// By how much it stays below δ, as a share of the outputs' scale, if it follows all the runs.
    pub fn margin(&self) -> Option<f64> {
        self.score.passes().then_some(-self.score.distance)
    }

    pub fn is_better_than(&self, other: &Self) -> bool {
        self.score.cost() < other.score.cost()
    }

    pub fn decoy(&self, subproblem: &mut Subproblem) -> Decoy {
        let (graph, mut decoy) = (&mut subproblem.graph, self.open.clone());
        let bindings: Vec<_> = self
            .values
            .iter()
            .map(|(index, value)| (*index, graph.constant(value.clone())))
            .collect();
        for formulas in [&mut decoy.start, &mut decoy.input, &mut decoy.anchor] {
            *formulas = rewrite_all(graph, formulas, &bindings);
        }
        if decoy.is_anchored { decoy } else { straighten(subproblem, decoy) }
    }
}

pub fn tune(
    subproblem: &mut Subproblem,
    decoy: Decoy,
    parameters: &Parameters,
    with_fragments: bool,
) -> Option<Tuned> {
    let formulas = decoy.start.iter().chain(&decoy.input).chain(&decoy.anchor);
    let mentioned = subproblem.graph.variables_in(formulas.map(|formula| formula.0));
    let used: Vec<usize> =
        mentioned.iter().filter_map(|index| index.checked_sub(parameters.first)).collect();
    if used.len() > MOST_PARAMETERS {
        return None;
    }
    let runs = subproblem.runs.iter().filter(|run| with_fragments || !run.is_fragment).collect();
    let rollout = Rollout::new(subproblem, &decoy);
    let mut tuner =
        Tuner { rollout, runs, ranges: &parameters.ranges, used, watched: Watched::new() };
    let (values, score) = tuner.search(|| subproblem.meter.is_up());
    let values = tuner.used.iter().map(|index| parameters.first + index).zip(values).collect();
    Some(Tuned { open: decoy, values, score })
}

impl Tuner<'_, '_> {
    fn search(&mut self, is_up: impl Fn() -> bool) -> (Vec<Rational>, Score) {
        let mut at = vec![0.0; self.ranges.len()];
        let mut score = self.score(&at);
        let (mut reach, mut kept) = (1.0, (vec![Rational::ZERO; self.used.len()], score));
        if score.passes() || self.used.is_empty() {
            return kept;
        }
        for _ in (0..ROUNDS).take_while(|_| !is_up()) {
            let (watched, rows) = (self.watched.clone(), self.linearise(&at));
            let Some((values, best, allowed)) = self.plan(&rows, &at, reach, score) else { break };
            let floats: Vec<f64> = values.iter().map(Rational::to_f64).collect();
            let mut next = at.clone();
            self.used.iter().zip(&floats).for_each(|(index, value)| next[*index] = *value);
            let actual = self.values(&watched, &next).into_iter().zip(&rows);
            let errors = actual.map(|(actual, (_, row))| (actual - row.value_at(&floats)).abs());
            let error = errors.fold(0.0, f64::max);
            let (found, gain) = (self.score(&next), score.cost() - best.cost());
            if found.passes() && found.distance <= 0.9 * allowed.distance + NOISE {
                return (values, found);
            } else if found.passes() || !kept.1.passes() && found.cost() < kept.1.cost() {
                kept = (values, found);
            }
            let is_hopeless = reach == 1.0 && error <= NOISE && score.breach < LOST;
            let is_stuck = gain <= 0.01 * best.distance.max(0.0) + 0.01 * best.breach + NOISE;
            if !best.passes() && (is_hopeless || is_stuck) {
                break;
            }
            if found.cost() < score.cost() {
                (at, score) = (next, found);
            } else if error > NOISE {
                let share = |it: &usize| (next[*it] - at[*it]).abs() / self.width(*it);
                reach = 0.4 * self.used.iter().map(share).fold(0.0, f64::max);
            }
            if reach < SMALLEST_REACH {
                break;
            }
        }
        kept
    }

    fn width(&self, parameter: usize) -> f64 {
        self.ranges[parameter].1 - self.ranges[parameter].0
    }

    /// Follows every run, and watches the worst place of each check from now on.
    fn score(&mut self, parameters: &[f64]) -> Score {
        let mut worst = vec![(f64::NEG_INFINITY, 0, 0); self.rollout.checks.len()];
        for (index, run) in self.runs.iter().enumerate() {
            self.rollout.follow(run, parameters, |step, _, excesses| {
                let pairs = worst.iter_mut().zip(excesses).filter(|(worst, it)| **it > worst.0);
                pairs.for_each(|(worst, excess)| *worst = (*excess, index, step));
                true
            });
        }
        let mut score = Score { distance: -LOST, breach: 0.0 };
        for (slot, (excess, run, step)) in worst.into_iter().enumerate() {
            let check = &self.rollout.checks[slot];
            if check.is_distance {
                score.distance = score.distance.max(excess);
            } else {
                let touches = check.strict && excess > -TOUCH;
                score.breach = score.breach.max(excess + if touches { STRICT } else { 0.0 });
            }
            let places = self.watched.entry(run).or_default();
            if excess.is_finite() && !check.is_mode && !places.contains(&(step, slot)) {
                places.push((step, slot));
                places.sort_unstable();
            }
        }
        score
    }

    fn values(&mut self, watched: &Watched, parameters: &[f64]) -> Vec<f64> {
        let mut values = Vec::new();
        for (run, places) in watched {
            let mut open = places.iter().peekable();
            self.rollout.follow(self.runs[*run], parameters, |step, _, excesses| {
                while let Some((_, slot)) = open.next_if(|(at, _)| *at == step) {
                    values.push(excesses[*slot]);
                }
                open.peek().is_some()
            });
            values.extend(open.map(|_| LOST));
        }
        values
    }

    /// Each watched check, and its excess to first order in the parameters that are in use.
    fn linearise(&mut self, at: &[f64]) -> Vec<(usize, Row<f64>)> {
        let watched = self.watched.clone();
        let here = self.values(&watched, at);
        let slots = watched.values().flatten().map(|(_, slot)| *slot);
        let constant = here.iter().map(|value| Row::at_least_zero(Vec::new(), *value));
        let mut rows: Vec<_> = slots.zip(constant).collect();
        for (column, index) in self.used.clone().into_iter().enumerate() {
            let step = DIFFERENCE * self.width(index);
            let mut moved = at.to_vec();
            moved[index] += step;
            let there = self.values(&watched, &moved);
            for (((_, row), there), here) in rows.iter_mut().zip(there).zip(&here) {
                if (there - here).abs() > 4.0 * f64::EPSILON {
                    let slope = (there - here) / step;
                    row.weights.push((column, slope));
                    row.constant -= slope * at[index];
                }
            }
        }
        rows
    }

    /// Short numbers that nearly minimise the cost to first order, the least score that is
    /// possible, and the score that was allowed for those numbers.
    fn plan(
        &self,
        rows: &[(usize, Row<f64>)],
        at: &[f64],
        reach: f64,
        now: Score,
    ) -> Option<(Vec<Rational>, Score, Score)> {
        let (distance, breach) = (self.used.len(), self.used.len() + 1);
        let mut bounds: Vec<_> = self.used.iter().map(|index| self.ranges[*index]).collect();
        bounds.extend([(-1.0, 1.0), (0.0, 1.0)]);
        let mut lp = Lp::new(&bounds);
        lp.set_bounds(distance, -LOST, LOST);
        lp.set_bounds(breach, 0.0, LOST);
        for (column, (index, (lower, upper))) in self.used.iter().zip(&bounds).enumerate() {
            let radius = reach * (upper - lower);
            lp.set_bounds(column, lower.max(at[*index] - radius), upper.min(at[*index] + radius));
        }
        for (slot, row) in
            rows.iter().filter(|(_, row)| row.constant.is_finite() && row.constant != LOST)
        {
            let check = &self.rollout.checks[*slot];
            let inset = if check.strict && !row.weights.is_empty() { STRICT } else { 0.0 };
            let weights = row.weights.iter().map(|(column, weight)| (*column, -weight));
            let weights = weights.chain([(if check.is_distance { distance } else { breach }, 1.0)]);
            lp.add_row(&Row::at_least_zero(weights.collect(), -row.constant - inset));
        }
        // Walls come first: the distance is weighed against them only while they cannot be kept.
        (lp.maximize(&[(breach, -1.0)]) == Status::Optimal).then_some(())?;
        let least = lp.value(breach).max(0.0);
        if least <= 0.5 * NOISE {
            lp.set_bounds(breach, 0.0, least);
        }
        (lp.maximize(&[(distance, -1.0), (breach, -PENALTY)]) == Status::Optimal).then_some(())?;
        let best = Score { distance: lp.value(distance), breach: lp.value(breach).max(0.0) };
        let room = if best.passes() { -best.distance } else { 0.2 * (now.cost() - best.cost()) };
        let allowed = Score { distance: best.distance + ROOM_FOR_ROUNDING * room.max(0.0), ..best };
        lp.set_bounds(distance, -LOST, allowed.distance);
        lp.set_bounds(breach, 0.0, allowed.breach);
        Some((fix_at_short_numbers(&mut lp, self.used.len())?, best, allowed))
    }
}
