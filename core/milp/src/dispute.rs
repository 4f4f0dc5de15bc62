//! What the solvers made of one task: whether they vouch for it, and whose answer cannot be right.

use opacert_abi::Answer;
use opacert_host::SolverHandle;
use opacert_model::Counterexample;
use opacert_outcome::SolverStatus as Status;

use crate::encode::MARGIN;
use crate::examine::Attempt;
use crate::task::Task;
use crate::tolerance::{DISPUTE, FEASIBLE, ROOM};

#[derive(Clone, Debug)]
pub struct Answers {
    pub task: Task,
    /// In the solvers' order.
    pub attempts: Vec<Attempt>,
}

/// A solver, by its place, and what is wrong with its answer.
pub type Contradiction = (usize, String);

/// Whether there are two different solvers. Plugins that wrap the same one count once.
pub fn is_quorum<'a>(solvers: impl Iterator<Item = &'a SolverHandle>) -> bool {
    let mut names = solvers.map(SolverHandle::underlying);
    names.next().is_some_and(|first| names.any(|other| other != first))
}

impl Answers {
    pub fn unit(&self) -> f64 {
        self.task.first_if_posed().map_or(1.0, |posed| posed.encoding.unit)
    }

    /// Why the solvers do not vouch for it, if they do not.
    pub fn shortfall(&self, solvers: &[SolverHandle]) -> Option<String> {
        let statuses = || solvers.iter().zip(self.attempts.iter().map(|attempt| attempt.status));
        let agreeing = statuses().filter(|(_, status)| *status == Status::Agreed).map(|it| it.0);
        // A high bound may just be weak, but one of exactly zero says that there is no room.
        let objection = statuses().find(|(_, status)| *status == Status::NoMargin);
        if is_quorum(agreeing) && objection.is_none() {
            return None;
        }
        let Some((solver, status)) = objection.or(statuses().find(|it| it.1 != Status::Agreed))
        else {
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

    fn first_answers(&self) -> impl Iterator<Item = (usize, &Answer)> {
        self.attempts.iter().enumerate().filter_map(|(index, it)| Some((index, it.first.as_ref()?)))
    }

    fn claim(&self, bound: f64, but: &str) -> String {
        if bound == f64::NEG_INFINITY {
            format!("says that no point is feasible, but {but}")
        } else {
            format!("bounds the violation by {:.3e}, but {but}", bound * self.unit())
        }
    }

    /// The bounds that are below `least`, if there is a point that shows them to be wrong.
    fn denials(&self, least: f64, but: &str, has_point: impl Fn() -> bool) -> Vec<Contradiction> {
        let denials = self.attempts.iter().enumerate().filter(|(_, it)| it.bound < least);
        denials
            .take_while(|_| has_point())
            .map(|(index, it)| (index, self.claim(it.bound, but)))
            .collect()
    }

    /// The solvers had the same program, so no one's point may beat another's bound.
    pub fn among_solvers(&self, solvers: &[SolverHandle]) -> Vec<Contradiction> {
        let Some(posed) = self.task.first_if_posed() else { return Vec::new() };
        let mut contradictions = Vec::new();
        for (finder, answer) in self.first_answers() {
            let Some(point) = &answer.incumbent else { continue };
            let is_beaten = |(_, other): &(_, &Answer)| point[MARGIN] > other.bound + DISPUTE;
            for (other, Answer { bound, .. }) in self.first_answers().filter(is_beaten) {
                contradictions.push(if posed.rounded.infeasibility(point) <= FEASIBLE {
                    let (name, value) = (solvers[finder].name(), point[MARGIN] * self.unit());
                    (other, self.claim(*bound, &format!("`{name}` has a point at {value:.3e}")))
                } else {
                    let name = solvers[other].name();
                    (finder, format!("has a point that breaks a row, and that `{name}` rules out"))
                });
            }
        }
        contradictions
    }

    /// Any point of the premise is feasible, so one is enough to expose a false "infeasible".
    pub fn against_premise(&self, is_met: impl Fn() -> bool) -> Vec<Contradiction> {
        let stays_feasible =
            self.task.first_if_posed().is_some_and(|it| it.encoding.stays_feasible);
        self.denials(-1.0 - DISPUTE, "a point meets the premise", || stays_feasible && is_met())
    }

    pub fn against_counterexample(&self, found: &Counterexample) -> Vec<Contradiction> {
        self.denials(-ROOM, "there is an exact counterexample", || self.task.covers(found))
    }

    /// Where the program is a mere relaxation, as it is once a tiny term is dropped, a positive
    /// optimum contradicts nothing.
    pub fn against_proof(&self) -> Vec<Contradiction> {
        let posed = self.task.first_if_posed();
        let is_exact = posed.is_some_and(|it| it.encoding.is_exact && !it.rounded.is_lopsided);
        let contradiction = |(index, answer): (usize, &Answer)| {
            let claimed = match (&answer.incumbent, answer.status) {
                _ if !is_exact || self.attempts[index].status == Status::Violated => return None,
                (_, opacert_abi::Status::Optimal) => answer.bound,
                (point, _) => point.as_ref()?[MARGIN],
            };
            let value = claimed * self.unit();
            let reason = format!("finds a violation of {value:.3e}, against an exact proof");
            (claimed > DISPUTE).then_some((index, reason))
        };
        self.first_answers().filter_map(contradiction).collect()
    }
}
