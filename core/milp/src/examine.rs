//! One solver's work on one task: solve, replay its point, refine, and solve again.

use std::time::{Duration, Instant};

use opacert_abi::{Answer, Stops};
use opacert_host::{Error, Limit, SolverHandle};
use opacert_model::{Counterexample, Query};

use crate::Status;
use crate::encode::MARGIN;
use crate::mesh::Cutter;
use crate::task::{Posed, Task};
use crate::tolerance::{CLEAR_VIOLATION, CUTOFF, ROOM};

/// After this many failures a solver is asked no more.
const MOST_FAILURES: usize = 3;

/// Only the sign of the margin matters.
const AT_A_SIGN: Stops = Stops {
    seconds: f64::INFINITY,
    solution_above: Some(CLEAR_VIOLATION),
    bound_below: Some(CUTOFF),
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// For a second opinion: a query that stays loose after one refinement is left at that.
    Cheap,
    /// Where the solvers must decide.
    Thorough,
}

impl Effort {
    /// How often envelopes are refined.
    pub fn rounds(self) -> usize {
        match self {
            Self::Cheap => 1,
            Self::Thorough => 16,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Attempt {
    pub status: Status,
    /// The lowest dual bound on the margin.
    pub bound: f64,
    pub time: Duration,
    /// The answer to the task's first program.
    pub first: Option<Answer>,
    pub counterexample: Option<Counterexample>,
}

impl Attempt {
    pub fn without_answer(status: Status) -> Self {
        Self {
            status,
            bound: f64::INFINITY,
            time: Duration::ZERO,
            first: None,
            counterexample: None,
        }
    }
}

pub struct Examiner<'a> {
    pub solver: SolverHandle,
    pub cutter: Cutter<'a>,
    pub limit: Limit<'a>,
    pub failures: Vec<Error>,
}

impl Examiner<'_> {
    pub fn examine(&mut self, query: &Query, task: &Task, effort: Effort) -> Attempt {
        let start = Instant::now();
        let mut attempt = Attempt::without_answer(Status::TimedOut);
        let (Ok(status) | Err(status)) = self.pursue(query, task, effort, &mut attempt);
        Attempt { status, time: start.elapsed(), ..attempt }
    }

    fn pursue(
        &mut self,
        query: &Query,
        task: &Task,
        effort: Effort,
        attempt: &mut Attempt,
    ) -> Result<Status, Status> {
        let mut posed = task.first(&mut self.cutter);
        let mut rounds = 0..effort.rounds();
        loop {
            let answer = self.solve(&posed, &AT_A_SIGN)?;
            attempt.bound = attempt.bound.min(answer.bound);
            attempt.first.get_or_insert_with(|| answer.clone());
            let point = answer.incumbent.filter(|point| point[MARGIN] >= -ROOM);
            attempt.counterexample = point.as_ref().and_then(|it| task.replay(query, &posed, it));
            let point = match (point, answer.status) {
                _ if attempt.counterexample.is_some() => return Ok(Status::Violated),
                _ if attempt.bound < -ROOM => return Ok(Status::Agreed),
                _ if attempt.bound <= ROOM => return Ok(Status::NoMargin),
                (_, opacert_abi::Status::TimeLimit) => return Err(Status::TimedOut),
                (Some(point), _) => posed.rounded.restored(&point),
                (None, _) if attempt.bound.is_finite() => return Ok(Status::Loose),
                (None, _) => return Err(Status::Failed),
            };
            let (mut mesh, relaxations) =
                (posed.encoding.mesh.clone(), &posed.encoding.relaxations);
            if rounds.next().is_none() || !mesh.refine(relaxations, &point, &mut self.cutter) {
                break;
            }
            posed = task.pose(&task.goal, mesh, &mut self.cutter);
        }
        if effort == Effort::Thorough {
            attempt.counterexample = self.look_inside(query, task, &posed)?;
        }
        Ok(if attempt.counterexample.is_some() { Status::Violated } else { Status::Loose })
    }

    /// The greatest violation lies on the premise's edge, which may be open. This looks away from it.
    fn look_inside(
        &mut self,
        query: &Query,
        task: &Task,
        last: &Posed,
    ) -> Result<Option<Counterexample>, Status> {
        if task.goal.firm.is_empty() {
            return Ok(None);
        }
        let posed = task.pose(&task.goal.centred(), last.encoding.mesh.clone(), &mut self.cutter);
        let answer = self.solve(&posed, &AT_A_SIGN)?;
        Ok(answer.incumbent.and_then(|point| task.replay(query, &posed, &point)))
    }

    pub fn solve(&mut self, posed: &Posed, stops: &Stops) -> Result<Answer, Status> {
        if self.failures.len() >= MOST_FAILURES {
            return Err(Status::Failed);
        }
        self.solver.solve(&posed.rounded.milp, stops, self.limit).map_err(|error| match error {
            Error::Cancelled | Error::Deadline { .. } => Status::TimedOut,
            failure => {
                self.failures.push(failure);
                Status::Failed
            }
        })
    }

    /// What went wrong with the solver and with the breakpoint plugin.
    pub fn warnings(&self) -> Vec<String> {
        let is_fault = |error: &&Error| !matches!(error, Error::Cancelled | Error::Deadline { .. });
        self.failures
            .iter()
            .chain(&self.cutter.failure)
            .filter(is_fault)
            .map(Error::to_string)
            .collect()
    }
}
