//! One solver's work on one task: solve, replay its point, refine, and solve again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use opacert_abi::{Answer, Stops};
use opacert_host::{Error, SolverHandle};
use opacert_model::{Counterexample, Query, Rational};
use opacert_outcome::SolverStatus as Status;

use crate::encode::MARGIN;
use crate::mesh::Cutter;
use crate::task::{Posed, Refuter, Task};
use crate::tolerance::{CLEAR_VIOLATION, CUTOFF, ROOM};

/// A solver's point is read to so many decimal digits: few give a readable counterexample.
const DIGITS: [usize; 3] = [4, 9, 17];
/// After this many failures a solver is asked no more.
const MOST_FAILURES: usize = 3;

/// Only the sign of the margin matters.
const AT_A_SIGN: Stops = Stops {
    seconds: f64::INFINITY,
    solution_above: Some(CLEAR_VIOLATION),
    bound_below: Some(CUTOFF),
};

/// As a number, it is how often envelopes are refined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// For a second opinion: a query that stays loose after one refinement is left at that.
    Cheap = 1,
    /// Where the solvers must decide.
    Thorough = 16,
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
    /// That of a solver which did not get to the task.
    pub const NONE: Self = Self {
        status: Status::TimedOut,
        bound: f64::INFINITY,
        time: Duration::ZERO,
        first: None,
        counterexample: None,
    };
}

pub struct Examiner<'a> {
    pub solver: SolverHandle,
    pub cutter: Cutter<'a>,
    pub refuter: Refuter,
    pub failures: Vec<Error>,
}

impl Examiner<'_> {
    pub fn examine(&mut self, query: &Query, task: &Task, effort: Effort) -> Attempt {
        let (start, mut attempt) = (Instant::now(), Attempt::NONE);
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
        let mut rounds = 0..effort as usize;
        loop {
            let answer = self.solve(&posed, &AT_A_SIGN)?;
            attempt.bound = attempt.bound.min(answer.bound);
            attempt.first.get_or_insert_with(|| answer.clone());
            let point = answer.incumbent.filter(|point| point[MARGIN] >= -ROOM);
            attempt.counterexample =
                point.as_ref().and_then(|it| self.replay(query, task, &posed, it));
            let point = match (point, answer.status) {
                _ if attempt.counterexample.is_some() => return Ok(Status::Violated),
                _ if attempt.bound < -ROOM => return Ok(Status::Agreed),
                _ if attempt.bound <= ROOM => return Ok(Status::NoMargin),
                (_, opacert_abi::Status::TimeLimit) => return Err(Status::TimedOut),
                (Some(point), _) => point,
                (None, _) if attempt.bound.is_finite() => return Ok(Status::Loose),
                (None, _) => return Err(Status::Failed),
            };
            match rounds.next().and_then(|_| self.refined(task, &posed, &point)) {
                Some(finer) => posed = finer,
                None => break,
            }
        }
        // The greatest violation lies on the premise's edge, which may be open. So look away from it.
        if effort == Effort::Thorough && !task.goal.firm.is_empty() {
            let posed =
                task.pose(&task.goal.centred(), posed.encoding.mesh.clone(), &mut self.cutter);
            let inside = self.solve(&posed, &AT_A_SIGN)?.incumbent;
            attempt.counterexample = inside.and_then(|it| self.replay(query, task, &posed, &it));
        }
        Ok(if attempt.counterexample.is_some() { Status::Violated } else { Status::Loose })
    }

    /// The program with finer envelopes where a solver's point strays from the true functions, if it does.
    pub fn refined(&mut self, task: &Task, posed: &Posed, found: &[f64]) -> Option<Arc<Posed>> {
        let (mut mesh, point) = (posed.encoding.mesh.clone(), posed.rounded.restored(found));
        let is_finer = mesh.refine(&posed.encoding.relaxations, &point, &mut self.cutter);
        is_finer.then(|| task.pose(&task.goal, mesh, &mut self.cutter))
    }

    /// A real violation at or next to a solver's point.
    fn replay(
        &self,
        query: &Query,
        task: &Task,
        posed: &Posed,
        found: &[f64],
    ) -> Option<Counterexample> {
        let mut nearest = Vec::new();
        for digits in DIGITS {
            nearest = task.point(query, posed, found, digits)?;
            if let Some(counterexample) = query.refute(&nearest) {
                return Some(counterexample);
            }
        }
        (self.refuter.near)(query, &nearest.iter().map(Rational::to_f64).collect::<Vec<_>>())
    }

    pub fn solve(&mut self, posed: &Posed, stops: &Stops) -> Result<Answer, Status> {
        if self.failures.len() >= MOST_FAILURES {
            return Err(Status::Failed);
        }
        self.solver.solve(&posed.rounded.milp, stops, self.cutter.stop).map_err(|error| match error
        {
            late if late.is_stop() => Status::TimedOut,
            failure => {
                self.failures.push(failure);
                Status::Failed
            }
        })
    }

    /// What went wrong with the solver and with the breakpoint plugin.
    pub fn warnings(&self) -> Vec<String> {
        let is_fault = |error: &&Error| !error.is_stop();
        self.failures
            .iter()
            .chain(&self.cutter.failure)
            .filter(is_fault)
            .map(Error::to_string)
            .collect()
    }
}
