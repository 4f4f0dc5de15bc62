//! The error of one step, measured where runs go.

use opacert_abi::Approximation;
use opacert_model::{Evaluation, PRECISION, Problem, Rational};
use opacert_numeric::Tape;

use super::measure::exact_point;
use super::runs::{Runs, Step, starts};

/// So many runs from each kind of start, each of so many steps.
const RUNS: usize = 16;
const STEPS: usize = 200;
/// Rounding is the same all over, so a few exact steps show it.
const EXACT_STEPS: usize = 4;
/// A difference below this share of a value is a float's own.
const FLOAT_NOISE: f64 = 1e-13;

/// Each is the most for any state.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepError {
    /// As a share of the state's range.
    pub of_range: f64,
    /// As a share of the furthest that the state moves in a step. Infinite if the reference
    /// cannot take a first step.
    pub of_movement: f64,
}

impl StepError {
    pub fn between(model: &Problem, reference: &Problem, kind: Approximation) -> Self {
        let mut runs = Runs::new(&Step::of(reference));
        let is_rounding = kind == Approximation::Rounding;
        let (count, steps) = if is_rounding { (1, EXACT_STEPS) } else { (RUNS, STEPS) };
        let starts = [true, false].into_iter().flat_map(|secret| starts(reference, secret, count));
        let points = starts.flat_map(|start| runs.from(&start, steps).into_iter().enumerate());
        let size = model.states.len() + model.inputs.len();
        let mut tapes = [model, reference]
            .map(|it| Tape::new(&it.graph, it.dynamics.iter().map(|next| next.0)));
        let (mut errors, mut movements) = (vec![0.0_f64; size], vec![0.0_f64; size]);
        let mut blows_up = false;
        for (step, point) in points.filter(|(_, point)| point.len() == size) {
            let [coarse, fine]: [Vec<f64>; 2] =
                tapes.each_mut().map(|it| it.run(&point).values().collect());
            // A run may get to where the system itself is undefined, but hardly at once.
            if !fine.iter().all(|value| value.is_finite()) {
                blows_up |= step == 0;
                continue;
            }
            let exact = is_rounding.then(|| exact_errors([model, reference], &point)).flatten();
            for (index, (coarse, fine)) in coarse.into_iter().zip(fine).enumerate() {
                let error = match &exact {
                    Some(errors) => errors[index],
                    None if coarse.is_nan() => f64::INFINITY,
                    None => {
                        (coarse - fine).abs() - FLOAT_NOISE * fine.abs().max(point[index].abs())
                    }
                };
                errors[index] = errors[index].max(error);
                movements[index] = movements[index].max((fine - point[index]).abs());
            }
        }
        let widths = model.states.iter().map(|state| state.range.width().to_f64());
        let most = |scales: &mut dyn Iterator<Item = f64>| {
            errors.iter().zip(scales).map(|(error, scale)| error / scale).fold(0.0, f64::max)
        };
        let of_movement = if blows_up { f64::INFINITY } else { most(&mut movements.into_iter()) };
        Self { of_range: most(&mut widths.into_iter()), of_movement }
    }
}

/// A float cannot show the error of a long number.
fn exact_errors(problems: [&Problem; 2], point: &[f64]) -> Option<Vec<f64>> {
    let point = exact_point(&[&problems[0].states[..], &problems[0].inputs].concat(), point)?;
    let [coarse, fine] = problems.map(|problem| -> Option<Vec<Rational>> {
        let roots: Vec<_> = problem.dynamics.iter().map(|next| next.0).collect();
        let found = Evaluation::at_point(&problem.graph, &roots, &point, 2 * PRECISION);
        problem.dynamics.iter().map(|next| Some(found.value(*next)?.middle())).collect()
    });
    Some(coarse?.iter().zip(fine?).map(|(a, b)| (a - b).abs().to_f64()).collect())
}
