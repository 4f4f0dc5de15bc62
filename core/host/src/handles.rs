//! Typed access to the four kinds of plugin.
//!
//! A handle is `Send`. It takes a worker at its first call and gives it back when dropped, so
//! handles are cheap to make. A clone runs in a worker of its own.

use std::time::Duration;

use opacert_abi::{
    Answer, Approximation, Curve, Expansion, Feedback, Info, Milp, Parameters, Proposal, Stops,
    Task, wire,
};

use crate::{
    Error, Limit,
    error::one_line,
    link::Link,
    parameters,
    tidy::{Tidied, tidy},
    vet,
};

/// How long past its own time limit a solver may take to stop, on a busy machine, before it is killed.
const SOLVER_GRACE: Duration = Duration::from_secs(3);
/// Solvers want a finite time limit. This is over ten days.
const MOST_SOLVER_SECONDS: f64 = 1e6;
/// Expanding a model or placing breakpoints takes milliseconds; a plugin that takes this long hangs.
const QUICK_CALL_TIME: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct DynamicsHandle {
    link: Link,
}

pub struct LearnerHandle {
    link: Link,
    settings: Parameters,
    started: bool,
}

#[derive(Clone)]
pub struct PwlHandle {
    link: Link,
    settings: Parameters,
}

#[derive(Clone)]
pub struct SolverHandle {
    link: Link,
    settings: Parameters,
}

macro_rules! with_info {
    ($($handle:ty),+) => {$(
        impl $handle {
            pub fn info(&self) -> &Info {
                &self.link.found().info
            }

            pub fn name(&self) -> &str {
                self.link.name()
            }
        }
    )+};
}

with_info!(DynamicsHandle, LearnerHandle, PwlHandle, SolverHandle);

impl DynamicsHandle {
    pub(crate) fn new(link: Link) -> Self {
        Self { link }
    }

    /// `given` is the `[model]` table without its `plugin` key.
    pub fn expand(&mut self, given: &Parameters, limit: Limit) -> Result<Expansion, Error> {
        self.refine(given, 0, limit)
    }

    /// How the plugin's model differs from what it stands for, if it says that it does.
    pub fn approximation(
        &mut self,
        given: &Parameters,
        limit: Limit,
    ) -> Result<Option<Approximation>, Error> {
        let parameters = parameters::complete(self.info(), given)?;
        let limit = limit.overrun_after(QUICK_CALL_TIME);
        Ok(self.link.try_call(wire::APPROXIMATION, &parameters, limit)?.flatten())
    }

    /// Level 0 is the plugin's own choice. Only an approximate model has others.
    pub fn refine(
        &mut self,
        given: &Parameters,
        level: usize,
        limit: Limit,
    ) -> Result<Expansion, Error> {
        let parameters = parameters::complete(self.info(), given)?;
        let limit = limit.overrun_after(QUICK_CALL_TIME);
        let expansion: Expansion = match level {
            0 => self.link.call(wire::EXPAND, &parameters, limit)?,
            _ => self.link.call(wire::REFINE, &(parameters, level), limit)?,
        };
        vet::expansion(&expansion).map_err(|why| self.link.malformed(why))?;
        Ok(Expansion { note: expansion.note.as_deref().map(one_line), ..expansion })
    }

    /// A problem file that uses the plugin, if it has one.
    pub fn example(&mut self, limit: Limit) -> Result<Option<String>, Error> {
        self.link.try_call(wire::EXAMPLE, &(), limit.overrun_after(QUICK_CALL_TIME))
    }
}

impl LearnerHandle {
    pub(crate) fn new(link: Link, settings: Parameters) -> Self {
        Self { link, settings, started: false }
    }

    /// The same learner in a worker of its own, with no session yet.
    #[must_use]
    pub fn another(&self) -> Self {
        Self::new(self.link.clone(), self.settings.clone())
    }

    /// The additions to the first file formats that the learner says it can read.
    pub fn features(&mut self, limit: Limit) -> Result<Vec<String>, Error> {
        Ok(self.link.try_call(wire::FEATURES, &(), limit)?.unwrap_or_default())
    }

    /// Begins a session, in place of any other. `problem` and `start_from` are the texts of files.
    pub fn start(
        &mut self,
        problem: &str,
        seed: u64,
        start_from: Option<&str>,
        limit: Limit,
    ) -> Result<(), Error> {
        let settings = self.settings.clone();
        let task = Task {
            problem: problem.into(),
            settings,
            seed,
            start_from: start_from.map(Into::into),
        };
        let outcome = self.link.call(wire::START, &task, limit);
        self.started = outcome.is_ok();
        outcome
    }

    /// A fault, a deadline or a cancellation ends the session: call [`start`](Self::start) again.
    pub fn propose(&mut self, feedback: &Feedback, limit: Limit) -> Result<Proposal, Error> {
        if !(self.started && self.link.has_worker()) {
            return Err(self.link.bad_request("there is no session"));
        }
        let mut proposal = self.link.call(wire::PROPOSE, feedback, limit)?;
        match &mut proposal {
            Proposal::Candidate { loss, .. } | Proposal::Working { loss, .. } if loss.is_nan() => {
                return Err(self.link.malformed("its loss is NaN".into()));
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
    pub(crate) fn new(link: Link, settings: Parameters) -> Self {
        Self { link, settings }
    }

    /// Strictly increasing points, from exactly `curve.low` to exactly `curve.high`.
    pub fn breakpoints(&mut self, curve: &Curve, limit: Limit) -> Result<Vec<f64>, Error> {
        if !(curve.low.is_finite() && curve.high.is_finite() && curve.low <= curve.high) {
            return Err(self
                .link
                .bad_request(format!("[{}, {}] is no finite interval", curve.low, curve.high)));
        }
        if curve.low == curve.high {
            return Ok(vec![curve.low]);
        }
        let limit = limit.overrun_after(QUICK_CALL_TIME);
        let points: Vec<f64> =
            self.link.call(wire::BREAKPOINTS, &(curve, &self.settings), limit)?;
        vet::breakpoints(curve, &points).map_err(|why| self.link.malformed(why))?;
        Ok(points)
    }
}

impl SolverHandle {
    pub(crate) fn new(link: Link, settings: Parameters) -> Self {
        Self { link, settings }
    }

    /// The solver that does the work, in lower case. Handles that agree here are one solver, and
    /// must count once in a cross-check.
    pub fn underlying(&self) -> String {
        self.link.found().underlying.as_deref().unwrap_or_default().trim().to_lowercase()
    }

    /// Maximises. Repeated entries are summed, and coefficients that a solver would silently drop
    /// are moved into the bounds, so the answer's bound holds for `milp` as given. An incumbent has
    /// been checked against the rows only loosely: replay it before believing it.
    pub fn solve(&mut self, milp: &Milp, stops: &Stops, limit: Limit) -> Result<Answer, Error> {
        if [Some(stops.seconds), stops.solution_above, stops.bound_below]
            .into_iter()
            .flatten()
            .any(f64::is_nan)
        {
            return Err(self.link.bad_request("a stop is NaN"));
        }
        let (milp, slack) = match tidy(milp).map_err(|why| self.link.bad_request(why))? {
            Tidied::Settled(answer) => return Ok(answer),
            Tidied::Open { milp, objective_slack } => (milp, objective_slack),
        };
        let seconds = stops.seconds.min(limit.seconds_left()).clamp(0.0, MOST_SOLVER_SECONDS);
        let stops = Stops {
            seconds,
            solution_above: stops.solution_above.filter(|value| value.is_finite()),
            bound_below: stops
                .bound_below
                .map(|value| value - 2.0 * slack)
                .filter(|value| value.is_finite()),
        };
        let limit = limit.overrun_after(Duration::from_secs_f64(seconds) + SOLVER_GRACE);
        let mut answer: Answer =
            self.link.call(wire::SOLVE, &(&milp, stops, &self.settings), limit)?;
        vet::answer(&milp, &answer).map_err(|why| self.link.malformed(why))?;
        if answer.bound.is_finite() {
            answer.bound += slack;
        }
        Ok(answer)
    }
}
