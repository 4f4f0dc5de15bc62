//! Plugins that bound mixed-integer linear programs.

use serde::{Deserialize, Serialize};

use crate::{Parameters, Plugin, Result};

pub trait Solver: Plugin {
    /// The solver that does the work, such as `HiGHS`, without a version. Plugins that give the
    /// same name, in any case, count as one solver in a cross-check.
    fn underlying(&self) -> String;

    /// Maximises. The host has tidied the program: it has a column, no row is empty or names a
    /// column twice, no range is reversed, and no coefficient is small enough to be dropped.
    fn solve(&self, milp: &Milp, stops: &Stops, settings: &Parameters) -> Result<Answer>;
}

/// Maximise the sum of `objective` × value over the columns. A missing bound is an infinity.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Milp {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub low: f64,
    pub high: f64,
    pub integer: bool,
    pub objective: f64,
}

/// `low` ≤ the sum of coefficient × column ≤ `high`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// Pairs of a column's index and its coefficient.
    pub terms: Vec<(usize, f64)>,
    pub low: f64,
    pub high: f64,
}

impl Milp {
    pub fn has_integers(&self) -> bool {
        self.columns.iter().any(|column| column.integer)
    }

    pub fn objective_at(&self, point: &[f64]) -> f64 {
        self.columns.iter().zip(point).map(|(column, value)| column.objective * value).sum()
    }
}

/// When a solver may stop short of the optimum. It is free to ignore the two thresholds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stops {
    /// The time limit, by the wall clock.
    pub seconds: f64,
    /// Stop at a point whose objective is at least this.
    pub solution_above: Option<f64>,
    /// Stop once the maximum is known to be at most this.
    pub bound_below: Option<f64>,
}

impl Stops {
    pub fn after(seconds: f64) -> Self {
        Self { seconds, solution_above: None, bound_below: None }
    }
}

/// Why a solver stopped. Conclusions are drawn from [`Answer::bound`], never from this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Optimal,
    Infeasible,
    /// A point reached `solution_above`.
    SolutionAbove,
    /// The bound reached `bound_below`. The program may also be infeasible.
    BoundBelow,
    TimeLimit,
    /// Unbounded, numerical trouble, or anything else.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub status: Status,
    /// No feasible point has a larger objective, up to the solver's tolerances. This is the dual
    /// bound, not the incumbent's value: −∞ exactly when infeasible, and +∞ if nothing is known.
    pub bound: f64,
    /// The best point found, one value per column.
    pub incumbent: Option<Vec<f64>>,
}

impl Answer {
    pub fn infeasible() -> Self {
        Self { status: Status::Infeasible, bound: f64::NEG_INFINITY, incumbent: None }
    }

    pub fn unknown() -> Self {
        Self { status: Status::Unknown, bound: f64::INFINITY, incumbent: None }
    }

    /// For a solver that says "infeasible" after it was told to discard all that is below a cutoff.
    pub fn nothing_above(cutoff: Option<f64>) -> Self {
        Self::infeasible().with_cutoff(cutoff)
    }

    /// Corrects the answer of a solver that discarded all that is below a cutoff. Its bound
    /// covers only what it kept, so it has proved nothing lower than the cutoff.
    #[must_use]
    pub fn with_cutoff(self, cutoff: Option<f64>) -> Self {
        match cutoff {
            Some(bound) if self.bound <= bound => {
                Self { status: Status::BoundBelow, bound, ..self }
            }
            _ => self,
        }
    }
}
