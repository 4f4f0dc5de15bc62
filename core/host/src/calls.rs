//! The calls of the four kinds of plugin, with their requests and answers checked.

use std::time::Duration;

use opacert_abi::{
    Answer, Approximation, Curve, Dynamics, Expansion, Feedback, Learner, Milp, Parameters,
    Proposal, Pwl, Quantity, Solver, Stops, Task, wire,
};

use crate::{
    Error, Handle, Stop,
    error::one_line,
    parameters,
    tidy::{Tidied, tidy},
    vet,
};

/// How long past its own time limit a solver may take to stop, on a busy machine, before it is killed.
const SOLVER_GRACE: Duration = Duration::from_secs(3);
/// Solvers want a finite time limit. This is over ten days.
const MOST_SOLVER_SECONDS: f64 = 1e6;

pub type DynamicsHandle = Handle<dyn Dynamics>;
pub type LearnerHandle = Handle<dyn Learner>;
pub type PwlHandle = Handle<dyn Pwl>;
pub type SolverHandle = Handle<dyn Solver>;

impl DynamicsHandle {
    /// The parameters that it wants computed from the user's formulas.
    pub fn quantities(&mut self, stop: Stop) -> Result<Vec<Quantity>, Error> {
        Ok(self.try_call(wire::QUANTITIES, &(), stop)?.unwrap_or_default())
    }

    /// How the plugin's model differs from what it stands for, if it says that it does.
    pub fn approximation(
        &mut self,
        given: &Parameters,
        stop: Stop,
    ) -> Result<Option<Approximation>, Error> {
        let parameters = parameters::complete(self.info(), given)?;
        Ok(self.try_call(wire::APPROXIMATION, &parameters, stop)?.flatten())
    }

    /// `given` is the `[model]` table without its `plugin` key. Level 0 is the plugin's own choice,
    /// and only an approximate model has others.
    pub fn expand(
        &mut self,
        given: &Parameters,
        level: usize,
        stop: Stop,
    ) -> Result<Expansion, Error> {
        let parameters = parameters::complete(self.info(), given)?;
        let expansion: Expansion = match level {
            0 => self.call(wire::EXPAND, &parameters, stop)?,
            _ => self.call(wire::REFINE, &(parameters, level), stop)?,
        };
        vet::expansion(&expansion).map_err(|why| self.malformed(why))?;
        Ok(Expansion { note: expansion.note.as_deref().map(one_line), ..expansion })
    }

    /// A problem file that uses the plugin, if it has one.
    pub fn example(&mut self, stop: Stop) -> Result<Option<String>, Error> {
        self.try_call(wire::EXAMPLE, &(), stop)
    }
}

impl LearnerHandle {
    /// The additions to the first file formats that the learner says it can read.
    pub fn features(&mut self, stop: Stop) -> Result<Vec<String>, Error> {
        Ok(self.try_call(wire::FEATURES, &(), stop)?.unwrap_or_default())
    }

    /// Begins a session, in place of any other. `problem` and `start_from` are the texts of files.
    pub fn start(
        &mut self,
        problem: &str,
        seed: u64,
        start_from: Option<&str>,
        stop: Stop,
    ) -> Result<(), Error> {
        let (problem, start_from) = (problem.into(), start_from.map(Into::into));
        let task = Task { problem, settings: self.settings.clone(), seed, start_from };
        let outcome = self.call(wire::START, &task, stop);
        self.has_session = outcome.is_ok();
        outcome
    }

    /// A fault, a deadline or a cancellation ends the session: call [`start`](Self::start) again.
    pub fn propose(&mut self, feedback: &Feedback, stop: Stop) -> Result<Proposal, Error> {
        if !self.has_session {
            return Err(self.bad_request("there is no session"));
        }
        let mut proposal = self.call(wire::PROPOSE, feedback, stop)?;
        match &mut proposal {
            Proposal::Candidate { loss, .. } | Proposal::Working { loss, .. } if loss.is_nan() => {
                return Err(self.malformed("its loss is NaN".into()));
            }
            Proposal::Candidate { note, .. }
            | Proposal::Working { note, .. }
            | Proposal::GaveUp { reason: note } => {
                *note = one_line(note);
            }
        }
        Ok(proposal)
    }
}

impl PwlHandle {
    /// Strictly increasing points, from exactly `curve.low` to exactly `curve.high`.
    pub fn breakpoints(&mut self, curve: &Curve, stop: Stop) -> Result<Vec<f64>, Error> {
        if !(curve.low.is_finite() && curve.high.is_finite() && curve.low <= curve.high) {
            return Err(
                self.bad_request(format!("[{}, {}] is no finite interval", curve.low, curve.high))
            );
        }
        if curve.low == curve.high {
            return Ok(vec![curve.low]);
        }
        let points: Vec<f64> =
            self.call(wire::BREAKPOINTS, &(curve, self.settings.clone()), stop)?;
        vet::breakpoints(curve, &points).map_err(|why| self.malformed(why))?;
        Ok(points)
    }
}

impl SolverHandle {
    /// The solver that does the work, in lower case. Handles that agree here are one solver, and
    /// must count once in a cross-check.
    pub fn underlying(&self) -> String {
        self.found.underlying.as_deref().unwrap_or_default().trim().to_lowercase()
    }

    /// Maximises. Repeated entries are summed, and coefficients that a solver would silently drop
    /// are moved into the bounds, so the answer's bound holds for `milp` as given. An incumbent has
    /// been checked against the rows only loosely: replay it before believing it.
    pub fn solve(&mut self, milp: &Milp, stops: &Stops, stop: Stop) -> Result<Answer, Error> {
        if [Some(stops.seconds), stops.solution_above, stops.bound_below]
            .into_iter()
            .flatten()
            .any(f64::is_nan)
        {
            return Err(self.bad_request("a stop is NaN"));
        }
        let (milp, slack) = match tidy(milp).map_err(|why| self.bad_request(why))? {
            Tidied::Settled(answer) => return Ok(answer),
            Tidied::Open { milp, objective_slack } => (milp, objective_slack),
        };
        let left = stop.time_left().map_or(f64::INFINITY, |left| left.as_secs_f64());
        let seconds = stops.seconds.min(left).clamp(0.0, MOST_SOLVER_SECONDS);
        let stops = Stops {
            seconds,
            solution_above: stops.solution_above.filter(|value| value.is_finite()),
            bound_below: stops
                .bound_below
                .map(|value| value - 2.0 * slack)
                .filter(|value| value.is_finite()),
        };
        self.patience = Duration::from_secs_f64(seconds) + SOLVER_GRACE;
        let mut answer: Answer =
            self.call(wire::SOLVE, &(&milp, stops, self.settings.clone()), stop)?;
        vet::answer(&milp, &answer).map_err(|why| self.malformed(why))?;
        if answer.bound.is_finite() {
            answer.bound += slack;
        }
        Ok(answer)
    }
}
