//! Secret runs with their decoys.

mod csv_in;
mod csv_out;
mod episode;
mod random;
mod selected;

use std::cell::OnceCell;
use std::ops::ControlFlow;

pub use csv_in::{Script, read_inputs};
pub use csv_out::CsvWriter;
pub use episode::Episode;
use opacert_model::{Evidence, Problem, Rational, Variable};
use opacert_plant::{ExactPlant, Trace};
pub(crate) use random::Draw;

use crate::{Error, error::position, markup::number};

/// The figures of a plant with more states than this are drawn from runs in floats.
const MOST_EXACT_STATES: usize = 32;
/// So are those of a plant whose step has more nodes than this, as an integrator's or a network's has.
const MOST_EXACT_NODES: usize = 150;

/// Which secret runs to make. What is left open comes from the witness if there is one, and else
/// by chance.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Some or all of the first state, by name; a later entry wins.
    pub start: Vec<(String, Rational)>,
    pub inputs: Option<Vec<Vec<Rational>>>,
    /// For random inputs: how many runs, and the most steps of each.
    pub runs: usize,
    pub steps: usize,
    pub seed: u64,
}

impl Plan {
    /// Enough random runs to show how near a decoy comes to being told apart.
    pub fn for_figures() -> Self {
        Self { start: Vec::new(), inputs: None, runs: 8, steps: 40, seed: 0 }
    }
}

/// Hands each run to `take` once it is made, until that breaks off. The same plan gives the same
/// runs. A random run ends early at a wall or at the horizon.
pub fn simulate(
    problem: &Problem,
    evidence: Option<&Evidence>,
    plan: &Plan,
    take: impl FnMut(Episode) -> ControlFlow<()>,
) -> Result<(), Error> {
    episodes(&ExactPlant::new(problem), evidence, plan, take)
}

/// [`simulate`] for figures. A large plant is stepped in floats, unless rounding would show: to an
/// exact observer, or by taking a given run past a wall.
pub(crate) fn sketch(
    problem: &Problem,
    evidence: &Evidence,
    plan: &Plan,
) -> Result<Vec<Episode>, Error> {
    let is_blurred = (0..problem.outputs.len()).all(|it| problem.precision_of(it).is_positive());
    let nodes = problem.graph.reachable(problem.dynamics.iter().map(|next| next.0)).len();
    let is_large = problem.states.len() > MOST_EXACT_STATES || nodes > MOST_EXACT_NODES;
    let all = |plant: ExactPlant| {
        let mut all = Vec::new();
        let keep = |episode| {
            all.push(episode);
            ControlFlow::Continue(())
        };
        episodes(&plant, Some(evidence), plan, keep).map(|()| all)
    };
    let rounded = (is_large && is_blurred).then(|| all(ExactPlant::new(problem).rounded()));
    rounded.filter(Result::is_ok).unwrap_or_else(|| all(ExactPlant::new(problem)))
}

fn episodes(
    plant: &ExactPlant,
    evidence: Option<&Evidence>,
    plan: &Plan,
    mut take: impl FnMut(Episode) -> ControlFlow<()>,
) -> Result<(), Error> {
    let problem = plant.it.problem;
    let mut draw = Draw::new(plant, plan.seed);
    let witness =
        if let Some(Evidence::Witness(witness)) = evidence { Some(witness) } else { None };
    let inputs = plan.inputs.as_ref().or(witness.map(|witness| &witness.inputs));
    let mut start = witness.map(|witness| witness.start.clone());
    if start.is_none() && (inputs.is_some() || !plan.start.is_empty()) {
        start = draw.central_start();
    }
    let start = with_values(plant, start, &plan.start)?;
    let secret_step = witness.filter(|_| plan.inputs.is_none()).and_then(|it| it.secret_step);
    let listed = OnceCell::new();
    let with_decoy = |secret: &Trace<_>| match evidence {
        Some(Evidence::Certificate(it)) => Episode::by_certificate(plant, it, secret),
        Some(Evidence::Hindsight(it)) => {
            Episode::in_hindsight(plant, secret, |run, at| selected::by_labels(plant, it, run, at))
        }
        Some(Evidence::Observer(_)) => {
            Episode::in_hindsight(plant, secret, |run, at| selected::by_listing(plant, run, at))
        }
        Some(Evidence::Catalogue(it)) => {
            let listed = listed.get_or_init(|| selected::allowed_runs(plant, it));
            Episode::in_hindsight(plant, secret, |run, _| selected::nearest(problem, listed, run))
        }
        _ => Episode::by_search(plant, secret, secret_step),
    };
    if let Some(inputs) = inputs {
        _ = take(with_decoy(&secret_run(plant, start, inputs)?));
        return Ok(());
    }
    let steps = plan.steps.min(problem.horizon.unwrap_or(usize::MAX));
    for _ in 0..plan.runs {
        let run = draw.run(start.as_deref(), steps).ok_or(Error::NoStart)?;
        let why = format!("ends at step {}: no input that was tried lets it go on", run.steps());
        if take(Episode { ended: (run.steps() < steps).then_some(why), ..with_decoy(&run) })
            .is_break()
        {
            break;
        }
    }
    Ok(())
}

/// The run under these inputs, or the first step at which it is no secret run.
fn secret_run(
    plant: &ExactPlant,
    start: Option<Vec<Rational>>,
    inputs: &[Vec<Rational>],
) -> Result<Trace<Rational>, Error> {
    let problem = plant.it.problem;
    let ends = |step, why: &str| Error::BadChoice(format!("the run ends at step {step}: {why}"));
    if let Some(step) = problem.horizon.filter(|horizon| inputs.len() > *horizon) {
        return Err(ends(step, "that is the horizon"));
    }
    let run = plant.run(start.ok_or(Error::NoStart)?, |run| {
        let input = inputs.get(run.steps())?;
        plant.allows(run.last(), input).then(|| input.clone())
    });
    let Some(input) = inputs.get(run.steps()) else { return Ok(run) };
    let point = [run.last(), input].concat();
    let set = if plant.holds(plant.stays_a_state, &point) { "the window" } else { "the state set" };
    let reason = match plant.next(&point) {
        _ if !plant.holds(plant.step.input_allowed, &point) => {
            outside(&problem.inputs, input, "the input", "the input set")
        }
        Some(next) => outside(&problem.states, &next, "the next state", set),
        None => "the next state is undefined".into(),
    };
    Err(ends(run.steps(), &reason))
}

/// The start with the given values put in.
fn with_values(
    plant: &ExactPlant,
    start: Option<Vec<Rational>>,
    values: &[(String, Rational)],
) -> Result<Option<Vec<Rational>>, Error> {
    let states = &plant.it.problem.states;
    let mut known: Vec<_> = (0..states.len()).map(|at| Some(start.as_ref()?[at].clone())).collect();
    for (name, value) in values {
        known[position(name, &names(states, ""), "state")?] = Some(value.clone());
    }
    match known.into_iter().collect::<Option<Vec<_>>>() {
        Some(start) if !plant.holds(plant.secret_start, &start) => {
            let set = "the set in which secret runs start";
            Err(Error::BadChoice(outside(states, &start, "the start", set)))
        }
        None if !values.is_empty() => Err(Error::NoStart),
        start => Ok(start),
    }
}

/// Names the bound that a point breaks, if it is one of its variables' own.
fn outside(variables: &[Variable], point: &[Rational], what: &str, set: &str) -> String {
    match variables.iter().zip(point).find(|(variable, value)| !variable.range.contains(value)) {
        Some((Variable { name, range, .. }, value)) => {
            format!("{what} has {name} = {}, outside {range}", number(value.to_f64(), 15))
        }
        None => format!("{what} is not in {set}"),
    }
}

pub(crate) fn names(variables: &[Variable], suffix: &str) -> Vec<String> {
    variables.iter().map(|variable| format!("{}{suffix}", variable.name)).collect()
}
