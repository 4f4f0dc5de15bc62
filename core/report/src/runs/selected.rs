//! The decoy that a certificate selects for a run, in hindsight.

use opacert_model::{
    Catalogue, Expr, FiniteSystem, Hindsight, Problem, Rational, Symbols, Witness,
};
use opacert_plant::{ExactPlant, Trace, exact_values};

use super::episode::distances;

/// Follows the memory forwards, selects a label, and follows its parents back. The run is secret at
/// `moment`. `None` if a formula is undefined on the way.
pub(super) fn by_labels(
    plant: &ExactPlant,
    certificate: &Hindsight,
    secret: &Trace<Rational>,
    moment: usize,
) -> Option<Trace<Rational>> {
    let (problem, last) = (plant.it.problem, secret.steps());
    let at = |formulas: &[Expr], point: &Symbols<Rational>| {
        exact_values(&certificate.graph, formulas, &point.by_index())
    };
    let ((starts, nexts), (parents, selects)) =
        (certificate.memory_formulas(), certificate.label_formulas());
    let ages = problem.notion.ages();
    let age = |step: usize| (step as i64 - moment as i64).clamp(*ages.start(), *ages.end()).into();

    let mut points: Vec<Symbols<Rational>> = Vec::new();
    for (step, state) in secret.states.iter().enumerate() {
        let mut point = certificate.filled(problem, Rational::ZERO);
        (point.state, point.step) = (state.clone(), (step as i64).into());
        (point.age, point.age_next) = (age(step), age(step + 1));
        point.input = secret.inputs.get(step).cloned().unwrap_or(point.input);
        point.memory = points.last().map_or_else(|| at(&starts, &point), |it| at(&nexts, it))?;
        points.push(point);
    }
    points[last].labels = at(&selects, &points[last])?;
    for step in (0..last).rev() {
        points[step].labels_next = points[step + 1].labels.clone();
        points[step].labels = at(&parents, &points[step])?;
    }
    // The plant takes the steps, so that a wrong certificate shows the run that it really gives.
    Some(plant.run(at(&certificate.decoy, &points[0])?, |decoy| {
        at(&certificate.decoy_input, points[..last].get(decoy.steps())?)
    }))
}

/// For a finite system: follows all decoys forwards, and one that is left at the end back.
pub(super) fn by_listing(
    plant: &ExactPlant,
    secret: &Trace<Rational>,
    moment: usize,
) -> Option<Trace<Rational>> {
    let (start, inputs) = (secret.states[0].clone(), secret.inputs.clone());
    let run = Witness { start, inputs, secret_step: Some(moment) };
    let decoy = FiniteSystem::of(plant.it.problem).ok()?.decoy_for(&run).ok()??;
    Some(plant.run(decoy.start, |so_far| decoy.inputs.get(so_far.steps()).cloned()))
}

/// A catalogue's runs, each for as long as it counts.
pub(super) fn allowed_runs(plant: &ExactPlant, catalogue: &Catalogue) -> Vec<Trace<Rational>> {
    let tubes = catalogue.tubes(plant.it.problem).centres;
    let runs = catalogue.decoys.iter().zip(tubes).filter_map(|(run, tube)| {
        let inputs = &run.inputs[..tube.len().checked_sub(1)?];
        Some(plant.run(run.start.clone(), |so_far| inputs.get(so_far.steps()).cloned()))
    });
    runs.collect()
}

/// Of the runs that last as long as the secret one, the nearest.
pub(super) fn nearest(
    problem: &Problem,
    runs: &[Trace<Rational>],
    secret: &Trace<Rational>,
) -> Option<Trace<Rational>> {
    let farthest = |run| distances(problem, run, secret).into_iter().fold(0.0, f64::max);
    let lasting = runs.iter().filter(|run| run.outputs.len() > secret.steps());
    let (_, run) = lasting.map(|run| (farthest(run), run)).min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(run.prefix(secret.steps()))
}
