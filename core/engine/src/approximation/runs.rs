//! Random runs in floats, which mostly keep their inputs at the limits for long stretches.

use fastrand::Rng;
use opacert_model::{Cond, Graph, Instance, Problem};
use opacert_numeric::{Sampler, Tape};

/// How often a sampled coordinate is at an end of its range.
const ON_FACE: f64 = 0.7;
/// A run has ended once this many inputs in a row lead past a wall.
const TRIES: usize = 12;
/// An input is held for about 2ⁿ steps, where n is drawn for each run from below this.
const HOLD_BITS: u32 = 10;

/// The state and then the input at each step. The last point is the state alone.
pub type Run = Vec<Vec<f64>>;

pub struct Runs {
    states: usize,
    has_inputs: bool,
    horizon: usize,
    inputs: Sampler,
    /// Whether the step is allowed, and then the next state.
    step: Tape,
    rng: Rng,
}

/// One step of a problem, over its state and then its input.
pub struct Step<'a> {
    pub instance: Instance<'a>,
    pub next: Vec<opacert_model::Expr>,
    pub input_allowed: Cond,
    /// The input is allowed, and the next state is in the window.
    pub allowed: Cond,
}

impl<'a> Step<'a> {
    pub fn of(problem: &'a Problem) -> Self {
        let mut it = Instance::new(problem);
        let (x, u) = (it.declare(&problem.states, ""), it.declare(&problem.inputs, ""));
        let (next, input_allowed) = (it.next(&x, &u), it.is_input(&x, &u));
        let parts = vec![input_allowed, it.in_window(&next)];
        Self { allowed: it.graph.all(parts), instance: it, next, input_allowed }
    }

    pub fn graph(&self) -> &Graph {
        &self.instance.graph
    }
}

/// Starts of runs that need a decoy if `secret`, and otherwise of decoys.
pub fn starts(problem: &Problem, secret: bool, count: usize) -> Vec<Vec<f64>> {
    let mut it = Instance::new(problem);
    let x = it.declare(&problem.states, "");
    let set = if secret { it.is_secret_start(&x) } else { it.is_decoy_start(&x) };
    let (mut sampler, mut rng) = (Sampler::new(&it.graph, &it.variables, set), Rng::with_seed(0));
    (0..count).filter_map(|_| sampler.sample(&mut rng, ON_FACE)).collect()
}

impl Runs {
    pub fn new(step: &Step) -> Self {
        let Instance { problem, graph, variables } = &step.instance;
        let roots = [step.allowed.0].into_iter().chain(step.next.iter().map(|next| next.0));
        Self {
            states: problem.states.len(),
            has_inputs: !problem.inputs.is_empty(),
            horizon: problem.horizon.unwrap_or(usize::MAX),
            inputs: Sampler::new(graph, variables, step.input_allowed),
            step: Tape::new(graph, roots),
            rng: Rng::with_seed(0),
        }
    }

    /// A run of up to that many steps. If it ends at a wall or where the step is undefined, its
    /// last point has the input that was tried last.
    pub fn from(&mut self, start: &[f64], steps: usize) -> Run {
        let hold = 1 << self.rng.u32(..HOLD_BITS);
        let (mut run, mut held) = (vec![start.to_vec()], None::<Vec<f64>>);
        while run.len() <= steps.min(self.horizon) {
            held = held.filter(|_| self.rng.u32(..hold) > 0);
            let point = run.last_mut().expect("it has a start");
            let is_taken = (0..if self.has_inputs { TRIES } else { 1 }).any(|_| {
                let state = &point[..self.states];
                let drawn = held.take().map(|input| [state, &input].concat());
                let drawn =
                    drawn.or_else(|| self.inputs.sample_with(&mut self.rng, ON_FACE, state));
                drawn.is_some_and(|drawn| {
                    *point = drawn;
                    self.step.run(point).holds(0)
                })
            });
            if !is_taken {
                break;
            }
            held = Some(point[self.states..].to_vec());
            run.push(self.step.values().skip(1).collect());
        }
        run
    }
}
