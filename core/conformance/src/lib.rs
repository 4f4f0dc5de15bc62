//! The checks behind `opacert plugins test NAME`: one suite for each kind of plugin.
//!
//! Passing shows that a plugin keeps to its interface on small cases. No verdict relies on it.

mod dynamics;
mod learner;
mod programs;
mod pwl;
mod solver;
mod suite;

use opacert_abi::{Kind, Parameters};
use opacert_host::{Error, Host, Stop};

use crate::suite::{Miss, PATIENCE, Suite, require};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// What the plugin should do, such as "finds the optimum of small programs".
    pub name: &'static str,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed(String),
    Skipped(String),
}

/// Runs the suite for the plugin's kind. An error means that the suite could not be run to its end.
pub fn run(
    host: &Host,
    name: &str,
    settings: &Parameters,
    stop: Stop,
) -> Result<Vec<Check>, Error> {
    let mut checks = match host.find(None, name, stop)?.kind {
        Kind::Dynamics => {
            let subject = dynamics::Subject::new(host.dynamics(name, stop)?, settings, stop)?;
            run_suite(dynamics::SUITE, subject, stop)?
        }
        Kind::Learner => {
            let mut learner = host.learner(name, settings, stop)?;
            learner.patience = PATIENCE;
            run_suite(learner::SUITE, learner, stop)?
        }
        Kind::Pwl => run_suite(pwl::SUITE, host.pwl(name, settings, stop)?, stop)?,
        Kind::Solver => run_suite(solver::SUITE, host.solver(name, settings, stop)?, stop)?,
    };
    checks.extend(run_suite(COMMON, (host.clone(), name.to_owned()), stop)?);
    Ok(checks)
}

const COMMON: &Suite<(Host, String)> = &[
    ("declines a call that it does not know", |(host, name), stop| {
        let answer = host.extend(name, "no-such-method", "", stop)?;
        require(answer.is_none(), || "it answered `no-such-method`".into())
    }),
    ("prints nothing to standard output", |(host, name), _| {
        require(!host.has_printed(name), || "it printed".into())
    }),
];

fn run_suite<S>(suite: &Suite<S>, mut subject: S, stop: Stop) -> Result<Vec<Check>, Error> {
    let mut checks = Vec::new();
    let mut hangs = false;
    for &(name, check) in suite {
        let result = if hangs {
            Err(Miss::NotApplicable("an earlier call did not return".into()))
        } else {
            check(&mut subject, stop)
        };
        let outcome = match result {
            Ok(()) => Outcome::Passed,
            Err(Miss::Wrong(why)) => Outcome::Failed(why),
            Err(Miss::NotApplicable(why)) => Outcome::Skipped(why),
            Err(Miss::Host(late)) if late.is_stop() => return Err(late),
            Err(Miss::Host(error)) => {
                hangs = matches!(error, Error::Faulty { fault: opacert_host::Fault::Overran, .. });
                Outcome::Failed(error.to_string())
            }
        };
        checks.push(Check { name, outcome });
    }
    Ok(checks)
}
