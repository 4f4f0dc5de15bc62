//! The options by which `plot` and `simulate` choose secret runs.

use std::path::PathBuf;

use clap::{Args, builder::RangedU64ValueParser};
use opacert_files::limits::STEPS;
use opacert_model::{Evidence, Problem, Rational};
use opacert_report::{Plan, Script, read_inputs};

use crate::{
    console,
    exit::{Error, bad_input},
    options::assignment,
    session::Session,
};

/// Of all runs together. Each step is a row of the CSV.
const MOST_STEPS: usize = 1_000_000;

#[derive(Args)]
#[command(next_help_heading = "Options for runs")]
pub struct Runs {
    /// Some or all of the secret run's first state, as `x1=0.5,x2=0`
    #[arg(long, value_name = "NAME=VALUE", value_delimiter = ',', value_parser = assignment)]
    start: Vec<(String, Rational)>,
    /// The secret run's inputs: CSV with a column for each input and a row for each step
    #[arg(long, value_name = "FILE", conflicts_with_all = ["steps", "runs"])]
    inputs: Option<PathBuf>,
    /// The most steps of a random run [default: 40]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(0..=STEPS as u64))]
    steps: Option<usize>,
    /// The number of random runs [default: 1 for simulate, 8 for plot]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=STEPS as u64))]
    runs: Option<usize>,
    /// Seeds the random runs [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Runs {
    pub fn plan(
        &self,
        session: &Session,
        problem: &Problem,
        evidence: Option<&Evidence>,
        default: Plan,
    ) -> Result<Plan, Error> {
        if matches!(evidence, Some(Evidence::Witness(_))) && self.steps.or(self.runs).is_some() {
            console::warn(
                "a witness is one run of its own length; --steps and --runs do not apply to it",
            );
        }
        let (steps, runs) =
            (self.steps.unwrap_or(default.steps), self.runs.unwrap_or(default.runs));
        if steps * runs > MOST_STEPS {
            return Err(bad_input(format!("--runs times --steps may be at most {MOST_STEPS}")));
        }
        let seed = self.seed.unwrap_or(session.engine.settings().seed);
        let mut plan = Plan { steps, runs, seed, ..default };
        if let Some(path) = &self.inputs {
            let Script { start, inputs } = read_inputs(problem, &session.read(path)?.text)
                .map_err(|why| bad_input(format!("{}: {why}", path.display())))?;
            (plan.start, plan.inputs) = (start, Some(inputs));
        }
        plan.start.extend(self.start.iter().cloned());
        Ok(plan)
    }
}
