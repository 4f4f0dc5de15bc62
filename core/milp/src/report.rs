//! What the solvers said, obligation by obligation.

use opacert_host::SolverHandle;
use opacert_model::{Counterexample, Query};
use opacert_outcome::{ByName, Disagreement, Float, SolverAnswer, SolverStatus as Status};

use crate::dispute::{Answers, Contradiction};
use crate::task::is_program;

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// One per query, in the order given.
    pub rows: Vec<Row>,
    /// Those that gave a bound or a real violation for something.
    pub solvers: Vec<String>,
    pub disagreements: Vec<Disagreement>,
    /// Plugins that failed, each failure once.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Row {
    /// The query's name.
    pub name: String,
    pub finding: Finding,
    /// If not, no solver saw it.
    pub is_program: bool,
    /// Whether it is no program only because its premise leaves a variable without bounds.
    pub lacks_bounds: bool,
    /// In the solvers' order. Empty if none was needed.
    pub answers: ByName<SolverAnswer>,
    parts: Vec<Answers>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    /// Every part is settled exactly, or bounded with room to spare by two or more solvers.
    Holds,
    Refuted(Counterexample),
    /// Why neither is known.
    Open(String),
}

impl Report {
    /// Sums up the parts of one query. `open` says why it may not hold, if it is not refuted.
    pub(crate) fn add(
        &mut self,
        query: &Query,
        parts: Vec<Answers>,
        open: Option<String>,
        solvers: &[SolverHandle],
    ) {
        let mut answers = ByName::default();
        for (index, solver) in solvers.iter().enumerate().filter(|_| !parts.is_empty()) {
            let (name, attempts) =
                (solver.name().to_owned(), || parts.iter().map(|it| &it.attempts[index]));
            let has_answered =
                attempts().any(|it| it.bound < f64::INFINITY || it.counterexample.is_some());
            if has_answered && !self.solvers.contains(&name) {
                self.solvers.push(name.clone());
            }
            let bounds = parts.iter().map(|it| it.attempts[index].bound * it.unit());
            let bound = bounds.fold(f64::NEG_INFINITY, f64::max);
            let answer = SolverAnswer {
                status: attempts().map(|it| it.status).fold(Status::Agreed, Status::max),
                bound: Float::about(bound),
                infeasible: bound == f64::NEG_INFINITY,
                seconds: Float::about(attempts().map(|it| it.time.as_secs_f64()).sum()),
            };
            answers.0.push((name, answer));
        }
        let found =
            parts.iter().flat_map(|it| &it.attempts).find_map(|it| it.counterexample.clone());
        let is_program = is_program(query);
        let open = open.or((!is_program).then(|| "it cannot be put as a program".into()));
        let finding = found.clone().map(Finding::Refuted).or(open.map(Finding::Open));
        let finding = finding.unwrap_or(Finding::Holds);
        let (name, lacks_bounds) = (query.name.clone(), !is_program && !query.is_computed());
        self.rows.push(Row { name, finding, is_program, lacks_bounds, answers, parts });
        found.inspect(|found| self.compare_with_counterexample(&query.name, found));
    }

    /// Whether the solvers vouch for every query, with no disagreement.
    pub fn holds(&self) -> bool {
        self.disagreements.is_empty() && self.rows.iter().all(|row| row.finding == Finding::Holds)
    }

    /// At most one per query, each replayed exactly.
    pub fn counterexamples(&self) -> impl Iterator<Item = &Counterexample> {
        self.rows.iter().filter_map(|row| match &row.finding {
            Finding::Refuted(counterexample) => Some(counterexample),
            Finding::Holds | Finding::Open(_) => None,
        })
    }

    /// Names the solvers that contradict an exact proof of the query.
    pub fn compare_with_proof(&mut self, query: &str) {
        self.compare(query, Answers::against_proof);
    }

    /// Names the solvers that ruled out this exact counterexample to the query.
    pub fn compare_with_counterexample(&mut self, query: &str, counterexample: &Counterexample) {
        self.compare(query, |answers| answers.against_counterexample(counterexample));
    }

    pub(crate) fn compare(&mut self, query: &str, test: impl Fn(&Answers) -> Vec<Contradiction>) {
        for row in self.rows.iter_mut().filter(|row| row.name == query) {
            for (index, reason) in row.parts.iter().flat_map(&test) {
                let (solver, answer) = &mut row.answers.0[index];
                if std::mem::replace(&mut answer.status, Status::Contradicts) == Status::Contradicts
                {
                    continue;
                }
                if !matches!(row.finding, Finding::Refuted(_)) {
                    row.finding = Finding::Open(format!("solver `{solver}` {reason}"));
                }
                let (solver, obligation) = (solver.clone(), query.into());
                self.disagreements.push(Disagreement { solver, obligation, reason });
            }
        }
    }
}
