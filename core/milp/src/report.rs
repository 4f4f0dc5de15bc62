//! What the solvers said, obligation by obligation.

use std::fmt;
use std::time::Duration;

use opacert_model::{Counterexample, Obligation};

use crate::Status;
use crate::dispute::{Answers, Contradiction};

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// One per query, in the order given.
    pub rows: Vec<Row>,
    pub disagreements: Vec<Disagreement>,
    /// Plugins that failed, each failure once.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Row {
    /// The query's name.
    pub name: String,
    pub obligation: Obligation,
    pub finding: Finding,
    /// The number of parts that the conclusion has.
    pub parts: usize,
    /// How many of them need no solver.
    pub settled: usize,
    /// One per solver that was asked, in the panel's order. Empty if none was needed.
    pub cells: Vec<Cell>,
    pub(crate) answers: Vec<Answers>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    /// Every part is settled exactly, or bounded with room to spare by two or more solvers.
    Holds,
    Refuted(Counterexample),
    /// Why neither is known.
    Open(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub solver: String,
    /// The solver's dual bound on the violation: −∞ if no point meets the premise, +∞ if unknown.
    pub bound: f64,
    pub status: Status,
    pub time: Duration,
    /// The number of programs for which it gave a bound or a real violation.
    pub answers: usize,
}

/// A solver's answer that cannot be right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disagreement {
    pub query: String,
    pub solver: String,
    /// What the solver claims, and what contradicts it.
    pub reason: String,
}

impl Report {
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

    /// The solvers that gave an answer on something.
    pub fn solvers(&self) -> Vec<String> {
        let mut names = Vec::new();
        for cell in self.rows.iter().flat_map(|row| &row.cells) {
            if cell.answers > 0 && !names.contains(&cell.solver) {
                names.push(cell.solver.clone());
            }
        }
        names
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
            for (solver, reason) in row.answers.iter().flat_map(&test) {
                let cell = &mut row.cells[solver];
                if std::mem::replace(&mut cell.status, Status::Contradicts) == Status::Contradicts {
                    continue;
                }
                let found =
                    Disagreement { query: query.into(), solver: cell.solver.clone(), reason };
                if !matches!(row.finding, Finding::Refuted(_)) {
                    row.finding =
                        Finding::Open(format!("solver `{}` {}", found.solver, found.reason));
                }
                self.disagreements.push(found);
            }
        }
    }
}

impl fmt::Display for Disagreement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "on {}, solver `{}` {}", self.query, self.solver, self.reason)
    }
}
