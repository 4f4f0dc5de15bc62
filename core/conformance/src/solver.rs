//! The suite for solvers. The host itself checks each point against the rows and the bound.

use opacert_abi::{Answer, Stops};
use opacert_host::{SolverHandle, Stop};

use crate::programs::{self, Known};
use crate::suite::{Checked, PATIENCE, Suite, require};

/// Ten times the usual feasibility tolerance, since a dozen rows may each be off by that.
const TOLERANCE: f64 = 1e-5;

pub(crate) const SUITE: &Suite<SolverHandle> = &[
    ("stops at its time limit, with a sound bound", keeps_time),
    ("handles linear, infeasible and unbounded programs", |solver, stop| {
        solves(solver, programs::traps(), stop)
    }),
    ("agrees with enumeration", |solver, stop| {
        solves(solver, (0..200).map(programs::enumerated), stop)
    }),
    ("finds the maximum of ReLU networks", |solver, stop| {
        solves(solver, (0..20).map(programs::network), stop)
    }),
    ("closes the gap in absolute terms", |solver, stop| {
        solves(solver, (20..30).map(programs::raised_network), stop)
    }),
    ("stops early only with a sound bound", stops_early),
];

fn patient() -> Stops {
    Stops::after(PATIENCE.as_secs_f64())
}

fn sound(solver: &mut SolverHandle, case: &Known, stops: &Stops, stop: Stop) -> Checked<Answer> {
    let answer = solver.solve(&case.milp, stops, stop)?;
    require(answer.bound >= case.maximum - TOLERANCE, || {
        format!("{}: its bound {} is below the maximum {}", case.name, answer.bound, case.maximum)
    })?;
    Ok(answer)
}

fn value(case: &Known, answer: &Answer) -> f64 {
    answer.incumbent.as_ref().map_or(f64::NEG_INFINITY, |point| case.milp.objective_at(point))
}

fn is_solved(case: &Known, answer: &Answer) -> bool {
    let attained =
        case.maximum.is_infinite() || (value(case, answer) - case.maximum).abs() <= TOLERANCE;
    attained && answer.bound <= case.maximum + TOLERANCE
}

fn unsolved(case: &Known, answer: &Answer) -> String {
    let (name, maximum, found) = (&case.name, case.maximum, value(case, answer));
    format!(
        "{name}: the maximum is {maximum}, but it stopped at {found} with the bound {}",
        answer.bound
    )
}

fn solves(
    solver: &mut SolverHandle,
    cases: impl IntoIterator<Item = Known>,
    stop: Stop,
) -> Checked {
    cases.into_iter().try_for_each(|case| {
        let answer = sound(solver, &case, &patient(), stop)?;
        require(is_solved(&case, &answer), || unsolved(&case, &answer))
    })
}

fn keeps_time(solver: &mut SolverHandle, stop: Stop) -> Checked {
    for (case, seconds) in
        [(programs::network(0), 0.0), (programs::network(1), 1e-3), (programs::hard(), 0.2)]
    {
        for bound_below in [None, Some(case.maximum - 0.5)] {
            sound(solver, &case, &Stops { bound_below, ..Stops::after(seconds) }, stop)?;
        }
    }
    Ok(())
}

fn stops_early(solver: &mut SolverHandle, stop: Stop) -> Checked {
    for case in (30..36).map(programs::network).chain((200..230).map(programs::enumerated)) {
        let centre = if case.maximum.is_finite() { case.maximum } else { 0.0 };
        for threshold in [-0.5, -1e-3, 1e-3, 0.5].map(|offset| Some(centre + offset)) {
            for (solution_above, bound_below) in
                [(threshold, None), (None, threshold), (threshold, threshold)]
            {
                let answer = sound(
                    solver,
                    &case,
                    &Stops { solution_above, bound_below, ..patient() },
                    stop,
                )?;
                let found = solution_above
                    .is_some_and(|target| value(&case, &answer) >= target - TOLERANCE);
                let bounded = bound_below.is_some_and(|cutoff| answer.bound <= cutoff + TOLERANCE);
                require(found || bounded || is_solved(&case, &answer), || {
                    unsolved(&case, &answer)
                })?;
            }
        }
    }
    Ok(())
}
