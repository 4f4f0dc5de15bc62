//! Sums up the solvers' attempts on one query.

use opacert_host::SolverHandle;
use opacert_model::Query;

use crate::dispute::Answers;
use crate::task::Plan;
use crate::{Cell, Finding, Row, Status};

/// How many different solvers must bound a part.
pub const QUORUM: usize = 2;

/// Plugins that wrap the same solver count once.
pub fn distinct<'a>(solvers: impl IntoIterator<Item = &'a SolverHandle>) -> usize {
    let mut names: Vec<String> = solvers.into_iter().map(SolverHandle::underlying).collect();
    names.sort();
    names.dedup();
    names.len()
}

pub fn row(query: &Query, plan: &Plan, parts: Vec<Answers>, solvers: &[SolverHandle]) -> Row {
    let asked = solvers.iter().enumerate().filter(|_| !parts.is_empty());
    let needed = if plan.is_optional { &[] } else { &parts[..] };
    let attempts = parts.iter().flat_map(|answers| &answers.attempts).flatten();
    let refuted = attempts.filter_map(|attempt| attempt.counterexample.clone()).next();
    let open = || needed.iter().find_map(|answers| shortfall(answers, solvers));
    Row {
        name: query.name.clone(),
        obligation: query.obligation,
        finding: refuted
            .map(Finding::Refuted)
            .or_else(|| open().map(Finding::Open))
            .unwrap_or(Finding::Holds),
        parts: plan.settled + needed.len(),
        settled: plan.settled,
        cells: asked.map(|(index, solver)| cell(solver, index, &parts)).collect(),
        answers: parts,
    }
}

fn status(answers: &Answers, solver: usize) -> Status {
    answers.attempts[solver].as_ref().map_or(Status::TimedOut, |attempt| attempt.status)
}

/// The worst of the solver's answers.
fn cell(solver: &SolverHandle, index: usize, parts: &[Answers]) -> Cell {
    let attempts = || parts.iter().filter_map(|answers| answers.attempts[index].as_ref());
    let bound = |answers: &Answers| {
        answers.attempts[index].as_ref().map_or(f64::INFINITY, |it| it.bound * answers.unit())
    };
    let answers = attempts().filter(|it| it.bound < f64::INFINITY || it.counterexample.is_some());
    Cell {
        solver: solver.name().into(),
        bound: parts.iter().map(bound).fold(f64::NEG_INFINITY, f64::max),
        status: parts.iter().map(|answers| status(answers, index)).max().unwrap_or(Status::Agreed),
        time: attempts().map(|attempt| attempt.time).sum(),
        answers: answers.count(),
    }
}

/// Why the solvers do not vouch for a part, if they do not.
fn shortfall(answers: &Answers, solvers: &[SolverHandle]) -> Option<String> {
    let statuses = || solvers.iter().enumerate().map(|(index, it)| (it, status(answers, index)));
    let agreeing = statuses().filter(|(_, status)| *status == Status::Agreed).map(|it| it.0);
    // A high bound may just be weak, but one of exactly zero says that there is no room.
    let objection = statuses().find(|(_, status)| *status == Status::NoMargin);
    if distinct(agreeing) >= QUORUM && objection.is_none() {
        return None;
    }
    let Some((solver, status)) = objection.or(statuses().find(|it| it.1 != Status::Agreed)) else {
        return Some("only one solver bounds it, and two different ones must".into());
    };
    let what = match status {
        Status::NoMargin => "finds no margin, and floating point cannot decide without one",
        Status::Loose => "finds neither a bound below zero nor a real violation",
        Status::TimedOut => "ran out of time",
        _ => "gave no usable answer",
    };
    Some(format!("solver `{}` {what}", solver.name()))
}
