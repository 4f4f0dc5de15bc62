//! The error of one step, measured where runs go.

use fastrand::Rng;
use opacert_abi::Approximation;
use opacert_model::{Problem, Rational, Variable};
use opacert_numeric::Tape;
use opacert_plant::exact_point;

use super::formulas::steps_differ;
use super::measure::{DIGITS, anywhere, is_rough, widths};
use super::runs::{Runs, starts_of_both_kinds};
use super::unseen::{Values, differences, stand_ins, visible_beside};

/// So many runs from each kind of start, of up to so many steps, in about so many operations.
const RUNS: usize = 16;
const STEPS: usize = 200;
const OPERATIONS: usize = 20_000_000;
/// Up to so many more steps from each kind look for the kinks that come late or seldom.
const FURTHER_STEPS: usize = 4000;
/// In one step, a difference below this share of a value is a float's own.
const STEP_NOISE: f64 = 1e-13;
/// The digits that a float is good for.
const FLOAT_DIGITS: usize = 15;
/// So many of those steps are also taken from these shares of their distance from a wall.
const NEARER: (usize, [f64; 4]) = (200, [1e-8, 1e-4, 1e-2, 0.1]);

/// Each share is the most for any state.
#[derive(Clone, Debug)]
pub struct StepError {
    /// For each state, in its own units.
    pub each: Vec<f64>,
    /// Those of them that [stand in](stand_ins) for an error that floats hide, and otherwise zero.
    pub unseen: Vec<f64>,
    pub of_range: f64,
    /// Of the furthest that it moves in a step.
    pub of_movement: f64,
    /// Of the span that the runs cover.
    pub of_span: f64,
}

impl StepError {
    pub fn has_unseen(&self) -> bool {
        self.unseen.iter().any(|it| *it > 0.0)
    }
}

/// Steps of a reference, against which models are measured.
#[derive(Clone)]
pub struct Steps<'a> {
    reference: &'a Problem,
    kind: Approximation,
    /// A state and an input, and the next state.
    taken: Vec<(Vec<f64>, Vec<f64>)>,
    /// A run may get to where the system itself is undefined, but hardly at once.
    blows_up: bool,
    widths: Vec<f64>,
    /// The states, and then the inputs.
    variables: Vec<Variable>,
}

impl<'a> Steps<'a> {
    pub fn of(reference: &'a Problem, kind: Approximation) -> Self {
        let (mut runs, mut tape) = (Runs::of(reference), dynamics(reference));
        let variables = [&reference.states[..], &reference.inputs].concat();
        let steps = (OPERATIONS / (2 * RUNS * reference.graph.size())).clamp(1, STEPS);
        let runs: Vec<Vec<Vec<f64>>> = match kind {
            // It is the same all over, and a run may well be at rest.
            Approximation::Rounding => vec![anywhere(reference, &variables)],
            Approximation::Truncation | Approximation::Integration => {
                let starts = starts_of_both_kinds(reference, RUNS).concat();
                starts.iter().map(|start| runs.from(start, steps)).collect()
            }
        };
        let (mut taken, mut blows_up) = (Vec::new(), false);
        for run in runs {
            let points = run.into_iter().enumerate();
            for (step, point) in points.filter(|(_, point)| point.len() == variables.len()) {
                let next: Vec<f64> = tape.run(&point).values().collect();
                let is_defined = next.iter().all(|value| value.is_finite());
                blows_up |= step == 0 && !is_defined && kind == Approximation::Truncation;
                taken.extend(is_defined.then_some((point, next)));
            }
        }
        Self { reference, kind, taken, blows_up, widths: widths(reference), variables }
    }

    /// Without those at which an inner stage of that model is undefined. `None` if that is most of them.
    pub fn where_defined(&self, model: &Problem) -> Option<Self> {
        let (mut tape, mut this) = (dynamics(model), self.clone());
        this.taken.retain(|(point, _)| tape.run(point).values().all(|it| !it.is_nan()));
        (2 * this.taken.len() >= self.taken.len()).then_some(this)
    }

    pub fn error_of(&self, model: &Problem) -> StepError {
        let mut tape = dynamics(model);
        let mut errors = vec![if self.blows_up { f64::INFINITY } else { 0.0 }; model.states.len()];
        for (point, fine) in &self.taken {
            // A float cannot show the error of a long number.
            let exact = (self.kind == Approximation::Rounding)
                .then(|| {
                    differences(
                        self.next_states(model),
                        &exact_point(&self.variables, point, DIGITS)?,
                    )
                })
                .flatten();
            for (index, coarse) in tape.run(point).values().enumerate() {
                let noise = STEP_NOISE * fine[index].abs().max(point[index].abs());
                errors[index] = errors[index].max(match &exact {
                    Some(errors) => errors[index].middle().abs().to_f64(),
                    None if coarse.is_nan() => f64::INFINITY,
                    None => (coarse - fine[index]).abs() - noise,
                });
            }
        }
        let most = |of: &dyn Fn(&[f64], &[f64]) -> f64| {
            self.taken.iter().map(|(now, next)| of(now, next)).fold(f64::NEG_INFINITY, f64::max)
        };
        let share = |scale: &dyn Fn(usize) -> f64| {
            (0..errors.len()).map(|it| errors[it] / scale(it).max(0.0)).fold(0.0, f64::max)
        };
        StepError {
            of_range: share(&|it| self.widths[it]),
            of_movement: share(&|it| most(&|now, next| (next[it] - now[it]).abs())),
            of_span: share(&|it| most(&|now, _| now[it]) + most(&|now, _| -now[it])),
            unseen: vec![0.0; errors.len()],
            each: errors.clone(),
        }
    }

    /// Adds stand-ins for an integrator's errors that floats hide.
    pub fn add_unseen(&self, model: &Problem, step: &mut StepError) {
        let mut visible = vec![0.0; model.states.len()];
        // Runs serve only to find the sides of kinks and switches.
        let has_sides = [model, self.reference].iter().any(|it| is_rough(&it.graph, &it.dynamics));
        let points = if has_sides { self.with_further_runs() } else { Vec::new() };
        let differing = steps_differ([model, self.reference], &points);
        for (state, differs) in differing.into_iter().enumerate() {
            if differs {
                let values = self.taken.iter().flat_map(|(now, next)| [now[state], next[state]]);
                let size = values.map(f64::abs).fold(0.0, f64::max);
                visible[state] = visible_beside(size, self.widths[state]);
            }
        }
        // A real run is anywhere within the noise of the simulated one, and its error may be larger there.
        let nearby = |rng: &mut Rng| {
            let (point, _) = rng.choice(&self.taken)?;
            let mut point = exact_point(&self.variables, point, FLOAT_DIGITS)?;
            for ((value, state), noise) in point.iter_mut().zip(&model.states).zip(&visible) {
                let moved = &*value + Rational::from_f64_rounded(noise * (rng.f64() - 0.5), 3)?;
                if state.values.is_none() && state.range.contains(&moved) {
                    *value = moved;
                }
            }
            Some(point)
        };
        step.unseen = stand_ins(self.next_states(model), [&step.each, &visible], nearby);
        let least =
            visible.iter().zip(&step.each).map(|(it, seen)| if seen < it { *it } else { 0.0 });
        raise(&mut step.unseen, least);
        raise(&mut step.each, step.unseen.iter().copied());
    }

    /// The points that were stepped from, and those of runs that are longer, or else more.
    fn with_further_runs(&self) -> Vec<Vec<f64>> {
        let mut runs = Runs::of(self.reference);
        let mut points = Vec::from_iter(self.taken.iter().map(|(point, _)| point.clone()));
        for starts in starts_of_both_kinds(self.reference, RUNS) {
            let mut left = (OPERATIONS / (2 * self.reference.graph.size())).min(FURTHER_STEPS);
            for start in starts.iter().cycle() {
                let run = runs.from(start, left);
                left = left.saturating_sub(run.len().max(1));
                points.extend(run.into_iter().filter(|it| it.len() == self.variables.len()));
                if left == 0 {
                    break;
                }
            }
        }
        points
    }

    fn next_states<'b>(&'b self, model: &'b Problem) -> Values<'b> {
        [model, self.reference].map(|it| (&it.graph, &it.dynamics[..]))
    }

    /// The most that a state's error is, as a share of its distance from a wall.
    pub fn error_by_distance(&self, model: &Problem, state: usize, wall: f64) -> f64 {
        let [mut coarse, mut fine] = [model, self.reference].map(dynamics);
        let some = self.taken.iter().step_by(self.taken.len().div_ceil(NEARER.0).max(1));
        let moved = NEARER.1.iter().flat_map(|share| some.clone().map(move |it| (it, *share)));
        let mut most = if self.taken.is_empty() { f64::INFINITY } else { 0.0 };
        for ((point, _), share) in moved.chain(self.taken.iter().map(|it| (it, 1.0))) {
            let mut point = point.clone();
            point[state] = wall + share * (point[state] - wall);
            let [a, b] = [&mut coarse, &mut fine]
                .map(|it| it.run(&point).values().nth(state).unwrap_or(f64::NAN));
            let error = (a - b).abs() - STEP_NOISE * b.abs().max(point[state].abs());
            let distance = (point[state] - wall).abs();
            if error.is_nan() || error > distance {
                return f64::INFINITY;
            }
            most = most.max(if error > 0.0 { error / distance } else { 0.0 });
        }
        most
    }
}

pub fn dynamics(problem: &Problem) -> Tape {
    Tape::new(&problem.graph, problem.dynamics.iter().map(|next| next.0))
}

pub fn outputs(problem: &Problem) -> Tape {
    Tape::new(&problem.graph, problem.outputs.iter().map(|output| output.value.0))
}

/// Raises each error to the size of its difference. One that is undefined may be of any size.
pub fn raise(errors: &mut [f64], differences: impl IntoIterator<Item = f64>) {
    for (error, difference) in errors.iter_mut().zip(differences) {
        *error = if difference.is_nan() { f64::INFINITY } else { error.max(difference.abs()) };
    }
}
