//! A box on the gap x̂ − x that pairs never leave, as the tail of a flowpipe. Plants that diffuse have
//! one, and with many states it is far cheaper to check than an invariant is for the prover to find.

use fastrand::Rng;
use nalgebra::{DMatrix, DVector};
use opacert_model::Rational;
use opacert_numeric::Sampler;
use opacert_numeric::decimal::significant;
use opacert_plant::Run;

use crate::decoy::{Decoy, Form};
use crate::rollout::Rollout;
use crate::tune::Tuner;

/// Single steps from all over the window, and how many of them give a Jacobian.
const STEPS: (usize, usize) = (400, 32);
/// The box shrinks by this factor until it holds, at most so many times.
const SHRINKING: (f64, i32) = (0.98, 700);
const DIGITS: usize = 3;

/// The box's radius in each state, if one holds on sampled steps and the long runs end within it.
pub fn gap_box(tuner: &mut Tuner, form: &Form) -> Option<Vec<Rational>> {
    let plant = tuner.ground.plant;
    let is_smooth =
        !tuner.adversary.runs.has_jumps && !plant.states().any(|it| plant.is_discrete(it));
    (is_smooth && plant.problem.horizon.is_none()).then_some(())?;
    let steps = steps(tuner);
    let shape = shape(tuner, steps.get(..STEPS.1)?)?;

    let Decoy { mut graph, input, .. } = form.fixed(&tuner.ground);
    let moved = |state: usize| {
        let terms =
            [state, plant.variables.len() + state].map(|it| (Rational::ONE, graph.variable(it)));
        graph.sum(terms.into(), Rational::ZERO)
    };
    let start = plant.states().map(moved).collect();
    let mut decoy = Rollout::new(&tuner.ground, tuner.meter, Decoy { graph, start, input });
    let (mut rng, limits) = (tuner.adversary.runs.rng.fork(), limits(tuner));
    let boxes = (0..SHRINKING.1).map(|times| &shape * SHRINKING.0.powi(times));
    // The first box to hold may do so only because the samples missed its flaw.
    let radii = boxes
        .filter(|it| steps.iter().all(|step| holds(&mut decoy, step, it, &limits, &mut rng)))
        .nth(1)?;
    is_reached(tuner, form, &radii)
        .then(|| radii.iter().map(|it| significant(*it, DIGITS)).collect())
}

fn steps(tuner: &mut Tuner) -> Vec<Run> {
    let (pair, runs) = (tuner.ground.plant, &mut tuner.adversary.runs);
    let mut window = Sampler::new(&pair.graph, &pair.variables[pair.states()], pair.window[0]);
    let step = |_| {
        let state = window.sample(&mut runs.rng, 0.7)?;
        Some(runs.lengthened(Run::starting_at(state), 1)).filter(|run| run.steps() == 1)
    };
    (0..STEPS.0).filter_map(step).collect()
}

/// With M the largest |∂f/∂x|, the solution of w = M·w + scales. It is positive just if M contracts.
fn shape(tuner: &mut Tuner, steps: &[Run]) -> Option<DVector<f64>> {
    let plant = &mut tuner.adversary.runs.plant;
    let size = plant.states().len();
    let jacobians = Vec::from_iter(steps.iter().map(|step| plant.jacobian(&step.points[0])));
    let largest = DMatrix::from_fn(size, size, |row, column| {
        jacobians.iter().map(|it| it[row][column].abs()).fold(0.0, f64::max)
    });
    tuner.meter.spend(steps.len() * size * size);
    let scales = DVector::from_fn(size, |state, _| plant.scale(state));
    let shape = (DMatrix::identity(size, size) - largest).lu().solve(&scales)?;
    let most = shape.component_div(&scales).max();
    shape.iter().all(|it| it.is_finite() && *it > 0.0).then(|| shape / most)
}

fn limits(tuner: &Tuner) -> Vec<(f64, f64)> {
    tuner.ground.plant.problem.states.iter().map(|state| state.range.to_f64()).collect()
}

/// Whether a decoy at a random corner of the box follows the step, and is still in the box.
fn holds(
    decoy: &mut Rollout,
    step: &Run,
    radii: &DVector<f64>,
    limits: &[(f64, f64)],
    rng: &mut Rng,
) -> bool {
    // Most signs agree, since that is where the box is tight.
    let (side, mixing) = (rng.bool(), 0.5 * rng.f64());
    let gap = |((state, radius), (lower, upper)): ((&f64, &f64), &(f64, f64))| {
        let gap = if side == (rng.f64() < mixing) { *radius } else { -radius };
        (state + gap).clamp(*lower, *upper) - state
    };
    decoy.set_weights(step.points[0].iter().zip(radii).zip(limits).map(gap));
    let (mut passes, distances, of_step) = (true, decoy.distances, decoy.checks_of_step);
    decoy.follow(step, |place, value| {
        passes &= place.check >= of_step || value <= f64::from(place.check < distances);
    });
    passes && is_within(decoy, step, radii)
}

fn is_reached(tuner: &Tuner, form: &Form, radii: &DVector<f64>) -> bool {
    let mut decoy = tuner.rollout(form);
    tuner.adversary.longest().iter().all(|run| {
        decoy.score(run);
        is_within(&decoy, run, radii)
    })
}

/// At the end of the run that was last followed.
fn is_within(decoy: &Rollout, run: &Run, radii: &DVector<f64>) -> bool {
    let last = decoy.states.chunks(radii.len()).nth(run.steps());
    last.is_some_and(|last| {
        last.iter().zip(run.last()).zip(radii).all(|((a, b), it)| (a - b).abs() <= *it)
    })
}
