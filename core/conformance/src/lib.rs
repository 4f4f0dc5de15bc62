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
use opacert_host::{Error, Host, Limit};

use crate::suite::{Miss, Suite, require};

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
    limit: Limit,
) -> Result<Vec<Check>, Error> {
    let mut checks = match host.find(name, limit)?.kind {
        Kind::Dynamics => {
            let subject = dynamics::Subject::new(host.dynamics(name, limit)?, settings, limit)?;
            run_suite(dynamics::SUITE, subject, limit)?
        }
        Kind::Learner => run_suite(learner::SUITE, host.learner(name, settings, limit)?, limit)?,
        Kind::Pwl => run_suite(pwl::SUITE, host.pwl(name, settings, limit)?, limit)?,
        Kind::Solver => run_suite(solver::SUITE, host.solver(name, settings, limit)?, limit)?,
    };
    checks.extend(run_suite(COMMON, (host.clone(), name.to_owned()), limit)?);
    Ok(checks)
}

const COMMON: &Suite<(Host, String)> = &[
    ("declines a call that it does not know", |(host, name), limit| {
        let answer = host.extend(name, "no-such-method", "", limit)?;
        require(answer.is_none(), || "it answered `no-such-method`".into())
    }),
    ("prints nothing to standard output", |(host, name), _| {
        require(!host.has_printed(name), || "it printed".into())
    }),
];

fn run_suite<S>(suite: &Suite<S>, mut subject: S, limit: Limit) -> Result<Vec<Check>, Error> {
    let mut checks = Vec::new();
    let mut hangs = false;
    for &(name, check) in suite {
        let result = if hangs {
            Err(Miss::NotApplicable("an earlier call did not return".into()))
        } else {
            check(&mut subject, limit)
        };
        let outcome = match result {
            Ok(()) => Outcome::Passed,
            Err(Miss::Wrong(why)) => Outcome::Failed(why),
            Err(Miss::NotApplicable(why)) => Outcome::Skipped(why),
            Err(Miss::Host(stop @ (Error::Cancelled | Error::Deadline { .. }))) => {
                return Err(stop);
            }
            Err(Miss::Host(error)) => {
                hangs = matches!(error, Error::Faulty { fault: opacert_host::Fault::Overran, .. });
                Outcome::Failed(error.to_string())
            }
        };
        checks.push(Check { name, outcome });
    }
    Ok(checks)
}
