//! Secret runs with their decoys.

mod csv_in;
mod csv_out;
mod episode;
mod random;
mod system;

pub use csv_in::{Script, read_inputs};
pub use csv_out::to_csv;
pub use episode::Episode;
use opacert_model::{Evidence, Problem, Rational, Variable};
pub(crate) use random::Draw;
pub(crate) use system::System;

use crate::{Error, error::position};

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

/// The same plan gives the same runs. A random run ends early at a wall or at the horizon.
pub fn simulate(
    problem: &Problem,
    evidence: Option<&Evidence>,
    plan: &Plan,
) -> Result<Vec<Episode>, Error> {
    let system = System::new(problem);
    let mut draw = Draw::new(&system, plan.seed);
    let (witness, certificate) = match evidence {
        Some(Evidence::Witness(witness)) => (Some(witness), None),
        Some(Evidence::Certificate(certificate)) => (None, Some(certificate)),
        None => (None, None),
    };
    let inputs = plan.inputs.as_ref().or(witness.map(|witness| &witness.inputs));
    let mut start = witness.map(|witness| witness.start.clone());
    if start.is_none() && (inputs.is_some() || !plan.start.is_empty()) {
        start = draw.central_start();
    }
    let start = with_values(&system, start, &plan.start)?;
    let horizon = problem.horizon.unwrap_or(usize::MAX);
    let secrets = match inputs {
        Some(inputs) if inputs.len() > horizon => {
            return Err(Error::NotARun { step: horizon, reason: "that is the horizon".into() });
        }
        Some(inputs) => vec![system.secret_run(&start.ok_or(Error::NoStart)?, inputs)?],
        None => (0..plan.runs)
            .map(|_| draw.run(start.as_deref(), plan.steps.min(horizon)).ok_or(Error::NoStart))
            .collect::<Result<_, _>>()?,
    };
    let secret_step = witness.filter(|_| plan.inputs.is_none()).and_then(|it| it.secret_step);
    let with_decoy = |secret| match certificate {
        Some(certificate) => Episode::by_certificate(&system, certificate, &secret),
        None => Episode::by_search(&system, &secret, secret_step),
    };
    Ok(secrets.into_iter().map(with_decoy).collect())
}

/// Puts the user's values into a start, which must then be one of a secret run.
fn with_values(
    system: &System,
    start: Option<Vec<Rational>>,
    values: &[(String, Rational)],
) -> Result<Option<Vec<Rational>>, Error> {
    let states = &system.it.problem.states;
    let mut known: Vec<_> = match start {
        Some(start) => start.into_iter().map(Some).collect(),
        None => vec![None; states.len()],
    };
    for (name, value) in values {
        known[position(name, &names(states, ""), "state")?] = Some(value.clone());
    }
    match known.into_iter().collect::<Option<Vec<_>>>() {
        Some(start) if !system.holds(system.secret_start, &start) => {
            let set = "the set in which secret runs start";
            Err(Error::BadChoice(system::outside(states, &start, "the start", set)))
        }
        None if !values.is_empty() => Err(Error::NoStart),
        start => Ok(start),
    }
}

pub(crate) fn names(variables: &[Variable], suffix: &str) -> Vec<String> {
    variables.iter().map(|variable| format!("{}{suffix}", variable.name)).collect()
}
