//! Improves a run by sequential linear programming: a decoy's, or a secret run's.

mod program;
mod task;

use opacert_plant::Trace;
use program::{Facet, Program};
pub use task::{Aim, Follow, Reading, Steered, Task, Term};

use crate::context::Context;
use crate::run::Pattern;
use crate::stagewise::{self, Solution};
use crate::tuning::{GAIN, SMALLEST_RADIUS, STEERING_GAIN};

const MOST_ROUNDS: usize = 20;

/// The best run found from the start and the inputs of `from`. It stops early at a run that is
/// allowed and costs less than `enough`.
pub fn steer(cx: &Context, task: &Task, from: &Trace, enough: f64) -> Steered {
    let free = descend(cx, task, from, enough);
    if task.held.is_some() || !task.system.has_switches() || free.score.rank() < enough {
        return free;
    }
    // A run that is stuck at a jump or a kink may yet slide along it.
    let pattern = Pattern::of(task.system, &free.run);
    let held = descend(cx, &Task { held: Some(&pattern), ..*task }, &free.run, enough);
    if held.score.rank() <= free.score.rank() + GAIN { held } else { free }
}

/// One step of at most `radius` that is taken whatever it costs, such as away from the walls.
pub fn nudge(cx: &Context, task: &Task, from: &Trace, radius: f64) -> Option<Trace> {
    let facets = first_facets(task);
    let program = Program::new(task, from, radius, &facets);
    let solution = stagewise::solve(&program.stages, || cx.is_stopped())?;
    task.system.charge(solution.work);
    Some(moved(task, from, &program, &solution).run)
}

fn descend(cx: &Context, task: &Task, from: &Trace, enough: f64) -> Steered {
    let system = task.system;
    let mut best = task.perform((&from.states[0], from.steps()), |at, _| from.inputs[at].clone());
    let can_move = (0..system.states).any(|state| task.is_start_free(state))
        || from.steps() > 0 && (0..system.observed.len()).any(|input| task.is_input_free(input));
    if !can_move && (task.follow.is_none() || system.is_finite()) {
        return best;
    }
    let mut facets = first_facets(task);
    let mut radius = if system.is_affine() { f64::INFINITY } else { 1.0 };
    add_facets(task, &best.run, 0.0, &mut facets);
    // A step that fails only by the curvature of a wall is mended by the next, so such steps are
    // followed for as long as each halves the breach.
    let mut detour: Option<(Trace, f64)> = None;
    for _ in 0..MOST_ROUNDS {
        if best.score.rank() < enough || radius < SMALLEST_RADIUS || cx.is_stopped() {
            break;
        }
        let was_detour = detour.is_some();
        let (base, breach) = detour.take().unwrap_or_else(|| (best.run.clone(), f64::INFINITY));
        let program = Program::new(task, &base, radius, &facets);
        let Some(solution) = stagewise::solve(&program.stages, || cx.is_stopped()) else { break };
        system.charge(solution.work);
        let slope = program.slope(&solution, &facets);
        let promised =
            solution.cost - task.aims.first().map_or(0.0, |aim| aim.value(system, &base));
        let Steered { run, score, .. } = moved(task, &base, &program, &solution);
        let ceiling = solution.columns[0][system.states];
        let was_coarse = add_facets(task, &run, ceiling, &mut facets);

        let least_gain = GAIN + STEERING_GAIN * best.score.cost.abs();
        let is_settled = !was_detour && promised > best.score.cost - least_gain;
        let is_exact = radius.is_infinite() && score.cost < promised + GAIN;
        let is_better = score.rank() < best.score.rank();
        if is_better {
            best = Steered { run, score, slope };
        } else {
            if !was_detour {
                best.slope = slope;
            }
            let is_mending = !score.is_allowed() && score.breach < 0.5 * breach;
            detour = (is_mending && !system.is_affine()).then_some((run, score.breach));
        }
        if is_settled || is_exact {
            break;
        }
        if !is_better && !was_coarse && (was_detour || detour.is_none()) {
            radius = 0.3 * radius.min(longest_move(&program, &solution));
        }
    }
    best
}

fn longest_move(program: &Program, solution: &Solution) -> f64 {
    let (start, steps) = solution.columns.split_first().expect("a stage for the start");
    let inputs = steps.iter().flat_map(|columns| &columns[program.first_input..]);
    start[..start.len() - 1].iter().chain(inputs).fold(0.0, |most, change| change.abs().max(most))
}

/// The run after the solution's changes, with or without feedback, whichever does better.
fn moved(task: &Task, base: &Trace, program: &Program, solution: &Solution) -> Steered {
    let (system, first_input) = (task.system, program.first_input);
    let width = |variable: usize| system.domains[variable].scale();
    let planned =
        |step: usize, at: usize| base.states[step][at] + solution.columns[step + 1][at] * width(at);
    let start: Vec<f64> = (0..system.states).map(|at| planned(0, at)).collect();
    let perform = |has_feedback: bool| {
        task.perform((&start, base.steps()), |step, state| {
            let columns = &solution.columns[step + 1];
            let mut drift = vec![0.0; columns.len()];
            if has_feedback {
                for (at, value) in state.iter().enumerate() {
                    drift[at] = (value - planned(step, at)) / width(at);
                }
                for column in first_input..columns.len() {
                    drift[column] = solution.feedback[step + 1].response(column, &drift);
                }
            }
            let inputs = base.inputs[step].iter().enumerate().map(|(input, value)| {
                let change = columns[first_input + input] + drift[first_input + input];
                value + change * width(system.states + input)
            });
            inputs.collect()
        })
    };
    let plain = perform(false);
    if plain.score.is_allowed() && system.is_affine() || system.observed.is_empty() {
        return plain;
    }
    plain.better(perform(true))
}

/// Both ways along each output, at each step that is watched.
fn first_facets(task: &Task) -> Vec<Vec<Facet>> {
    let outputs = task.system.output_weights.len();
    let axis = |index, sign| (0..outputs).map(|at| if at == index { sign } else { 0.0 }).collect();
    let axes = (0..outputs).flat_map(|index| [axis(index, 1.0), axis(index, -1.0)]);
    vec![axes.collect(); task.follow.map_or(0, |follow| follow.watched)]
}

/// Closes in on a Euclidean ball where a run's distance is above the ceiling. Says if it did.
fn add_facets(task: &Task, run: &Trace, ceiling: f64, facets: &mut [Vec<Facet>]) -> bool {
    let Some(follow) = task.follow.filter(|_| task.system.is_euclidean) else { return false };
    let mut has_added = false;
    for (step, facets) in facets.iter_mut().enumerate() {
        let (own, secret) = (&run.outputs[step], &follow.secret.outputs[step]);
        let distance = task.system.distance(own, secret);
        let facet: Facet = task.system.gaps(own, secret).map(|gap| gap / distance).collect();
        let cosine = |known: &Facet| known.iter().zip(&facet).map(|(a, b)| a * b).sum::<f64>();
        if distance > ceiling + GAIN && facets.iter().all(|known| cosine(known) < 1.0 - GAIN) {
            facets.push(facet);
            has_added = true;
        }
    }
    has_added
}
