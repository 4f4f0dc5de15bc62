//! Secret runs: drawing them, varying them and steering them.

use opacert_plant::Trace;

use crate::choices;
use crate::context::Context;
use crate::steer::{Aim, Task, steer};
use crate::system::{System, nearest_piece};

const START_DRAWS: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub struct Secret {
    pub run: Trace,
    /// The step at which it is secret, and a decoy must not be.
    pub moment: usize,
}

impl Secret {
    /// The longest beginning of the run with this start and these inputs that is a secret run,
    /// with its moment as near to the given one as can be.
    pub fn within(system: &System, plan: &Trace, moment: usize) -> Option<Self> {
        let role = &system.secret;
        let (run, breaches) = system.replay(&plan.states[0], &plan.inputs);
        let allowed = breaches.iter().take_while(|breach| **breach == 0.0).count();
        let is_in = |pieces, step: usize| nearest_piece(pieces, &run.states[step]).1 == 0.0;
        let moments =
            (0..allowed).filter(|step| is_in(&role.marks, *step) && is_in(&role.starts, 0));
        let moment = moments.min_by_key(|step| step.abs_diff(moment))?;
        let steps = (0..allowed).rfind(|it| system.notion.secret_moments(*it).contains(&moment))?;
        Some(Self { run: run.prefix(steps), moment })
    }

    /// A run like this one, which need not be allowed, that makes the least of the aims large.
    pub fn steered(&self, cx: &mut Context, aims: &[Aim]) -> Option<Self> {
        let system = cx.system;
        let task = Task { aims, ..Task::around(system, &system.secret, &self.run, self.moment) };
        let mut from = self.run.clone();
        if !system.relaxable.is_empty() {
            from = steer(cx, &Task { is_relaxed: true, ..task }, &from, f64::NEG_INFINITY).run;
            system.round_to_levels(&mut from.inputs);
        }
        Self::within(system, &steer(cx, &task, &from, f64::NEG_INFINITY).run, self.moment)
    }

    /// A random run, which need not be allowed, or a random end to one that is begun. Its inputs
    /// stay at corners for long stretches.
    pub fn wander(cx: &mut Context, begun: Option<Trace>, steps: usize) -> Self {
        let on_end = [1.0, 1.0, 0.8, 0.0][cx.rng.usize(..4)];
        let (start, mut inputs) = match begun {
            Some(mut begun) => (begun.states.swap_remove(0), begun.inputs),
            None => (draw_start(cx, on_end), Vec::new()),
        };
        let changes = [0.0, 0.0, 1.5 / (steps + 1) as f64, 0.2, 1.0][cx.rng.usize(..5)];
        let mut input = draw_input(cx, on_end);
        inputs.resize_with(steps, || {
            if cx.rng.f64() < changes {
                input = draw_input(cx, on_end);
            }
            input.clone()
        });
        Self::along(cx, start, &inputs)
    }

    /// This run at another length, with one part of its start or a stretch of its inputs redrawn.
    pub fn varied(&self, cx: &mut Context, steps: usize) -> Self {
        let (mut start, mut inputs) = (self.run.states[0].clone(), self.run.inputs.clone());
        let fresh = draw_input(cx, 0.8);
        // A run is made longer by dwelling on one of its inputs, and shorter by a cut.
        let place = if cx.rng.bool() { inputs.len() } else { cx.rng.usize(..=inputs.len()) };
        let dwelt = place.checked_sub(1).map_or(&fresh, |last| &inputs[last]).clone();
        inputs.splice(place..place, vec![dwelt; steps.saturating_sub(inputs.len())]);
        let cut = place.min(steps);
        inputs.drain(cut..cut + inputs.len() - steps);
        if cx.rng.u8(..3) == 0 || steps == 0 || fresh.is_empty() {
            let (at, other) = (cx.rng.usize(..start.len()), draw_start(cx, 0.5));
            let share = if cx.rng.bool() { 1.0 } else { cx.rng.f64().powi(3) };
            let domain = &cx.system.domains[at];
            start[at] = domain.nearest(start[at] + share * (other[at] - start[at]), domain.range);
        } else if steps == self.run.steps() || cx.rng.bool() {
            let first = cx.rng.usize(..steps);
            let length = 1 + (cx.rng.f64().powi(2) * (steps - first) as f64) as usize;
            inputs[first..first + length].fill(fresh);
        }
        Self::along(cx, start, &inputs)
    }

    /// The run that takes these inputs, or others where these would end it.
    fn along(cx: &mut Context, start: Vec<f64>, inputs: &[Vec<f64>]) -> Self {
        let (system, steps) = (cx.system, inputs.len());
        let none_fixed = vec![false; system.observed.len()];
        let input = |step: usize, state: &[f64]| {
            let breach = |input: &[f64]| system.advance(&system.secret, (state, input), None).1;
            if breach(&inputs[step]) == 0.0 {
                return inputs[step].clone();
            }
            let mut options = choices::inputs(cx, &inputs[step], &[], &none_fixed);
            cx.rng.shuffle(&mut options);
            let scored = options.into_iter().map(|option| (breach(&option), option));
            scored.min_by(|a, b| a.0.total_cmp(&b.0)).expect("the wanted input is one").1
        };
        let run = system.simulate(&system.secret, (start, steps), None, input).0;
        let moments = system.notion.secret_moments(steps);
        let is_drawn = system.notion.leaves_the_moment_open() && cx.rng.u8(..4) > 0;
        let moment = if is_drawn { cx.rng.usize(moments) } else { *moments.end() };
        Self { run, moment }
    }
}

fn draw_start(cx: &mut Context, on_end: f64) -> Vec<f64> {
    let (system, role) = (cx.system, &cx.system.secret);
    let mut best = (f64::INFINITY, Vec::new());
    for _ in 0..START_DRAWS {
        let pieces = (cx.rng.usize(..role.starts.len()), cx.rng.usize(..role.marks.len()));
        // A secret that never changes must be there from the start, so some starts are marked.
        let task = Task::new(system, role, pieces, cx.rng.usize(..2));
        let draw = |at: usize| system.domains[at].draw(cx.rng, task.start_bounds(at), on_end);
        let start: Vec<f64> = (0..system.states).map(draw).collect();
        let breach = task.start.breach(&start) + role.stays.breach(&start);
        if breach == 0.0 {
            return start;
        }
        if breach < best.0 {
            best = (breach, start);
        }
    }
    best.1
}

/// Each part is at rest, at an end of its range, or anywhere.
fn draw_input(cx: &mut Context, on_end: f64) -> Vec<f64> {
    let values = cx.system.input_domains().map(|(domain, bounds)| match cx.rng.u8(..6) {
        0 => domain.nearest(0.0, bounds),
        _ => domain.draw(cx.rng, bounds, on_end),
    });
    values.collect()
}
