//! The model that errs as much as the given one, the other way.
//!
//! An integrated reference has a small error of the same sign as the model's. So the real system
//! lies between the reference and this mirror image, and a verdict must hold on both sides of it.

use opacert_model::{Problem, Rational};
use opacert_plant::Plant;

use super::measure::{anywhere, nonlinear_states};
use super::runs::{Runs, starts_of_both_kinds};

/// Modes are counted at both ends of so many runs from each kind of start, of so many steps.
const RUNS: (usize, usize) = (4, 2000);

/// The problem whose step is twice the reference's, less the model's.
pub fn mirrored(model: &Problem, reference: &Problem) -> Problem {
    let mut beyond = reference.clone();
    let variables = 0..model.states.len() + model.inputs.len();
    let variables: Vec<_> = variables.map(|index| beyond.graph.variable(index)).collect();
    let coarse = beyond.graph.import_values(&model.graph, &model.dynamics, &variables);
    for (next, coarse) in
        beyond.dynamics.iter_mut().zip(coarse).filter(|(fine, coarse)| **fine != *coarse)
    {
        *next = beyond.graph.sum(vec![(2.into(), *next), (-Rational::ONE, coarse)], Rational::ZERO);
    }
    beyond
}

/// The model, with the mirror image's step for those states alone.
pub fn mirrored_in(model: &Problem, mirror: &Problem, states: &[usize]) -> Problem {
    let mut mixed = model.clone();
    let variables = Vec::from_iter((0..model.decoy_variable(0)).map(|it| mixed.graph.variable(it)));
    let steps = Vec::from_iter(states.iter().map(|it| mirror.dynamics[*it]));
    let steps = mixed.graph.import_values(&mirror.graph, &steps, &variables);
    states.iter().zip(steps).for_each(|(state, next)| mixed.dynamics[*state] = next);
    mixed
}

/// Whether as many modes grow in the model, the reference and the mirror image, at a few points.
/// An integrator damps an oscillation, and so can hide a growth that is too slow for any run to show.
/// The points are on runs, and for evidence that covers more than runs do also `elsewhere`.
pub fn grow_alike(model: &Problem, reference: &Problem, elsewhere: bool) -> bool {
    let mut plants = [model, reference].map(Plant::new);
    let (size, variables) = (model.states.len(), [&model.states[..], &model.inputs].concat());
    let (mut points, mut runs) = (anywhere(reference, &variables), Runs::of(reference));
    points.retain(|_| elsewhere);
    let starts = starts_of_both_kinds(reference, RUNS.0);
    if !elsewhere && starts.iter().any(Vec::is_empty) {
        return false;
    }
    for start in starts.concat() {
        let mut run = runs.from(&start, RUNS.1);
        run.retain(|point| point.len() == variables.len());
        points.extend(run.first().into_iter().chain(run.last()).cloned());
    }
    // The Jacobian of a linear step is the same everywhere.
    points.truncate(if nonlinear_states(reference).is_empty() { 1 } else { usize::MAX });
    !points.is_empty()
        && points.iter().all(|point| {
            let [coarse, fine] = plants.each_mut().map(|plant| plant.jacobian(point));
            let growing = |share: f64| {
                opacert_linear::growing_modes(size, |i, j| {
                    fine[i][j] + share * (coarse[i][j] - fine[i][j])
                })
            };
            let own = growing(0.0);
            own.is_some() && growing(1.0) == own && growing(-1.0) == own
        })
}
