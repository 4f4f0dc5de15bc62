//! The simplex method on a dense basis inverse: a dual phase to a feasible vertex, then a primal one.

mod basis;
mod dual;
mod primal;
mod ratio;

use std::sync::Arc;

use crate::{Row, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Constraint {
    /// `x − lower ≥ 0` for a column.
    Lower(usize),
    /// `upper − x ≥ 0` for a column.
    Upper(usize),
    Row(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Optimal,
    Infeasible,
    /// The limit on pivots was reached.
    Stalled,
}

/// A linear program and its current basis. A clone is a warm start.
#[derive(Clone)]
pub struct Simplex<S> {
    bounds: Vec<(S, S)>,
    rows: Vec<Arc<Row<S>>>,
    /// The rows that are still enforced.
    live: Vec<usize>,
    /// The constraints that hold with equality at `point`, one per column.
    basis: Vec<Constraint>,
    /// Entry `column * n + k` is the column's change per unit of slack in `basis[k]`.
    inverse: Vec<S>,
    /// The objective's loss per unit of slack in `basis[k]`.
    duals: Vec<S>,
    point: Vec<S>,
    point_is_stale: bool,
    /// The multipliers of the last proof of infeasibility, if the last solve ended in one.
    conflict: Option<Vec<(Constraint, S)>>,
    pivots: usize,
    pivots_at_inversion: usize,
    pivot_limit: usize,
}

impl<S: Scalar> Simplex<S> {
    /// One column per pair of bounds, and no rows yet.
    pub fn new(bounds: Vec<(S, S)>) -> Self {
        let columns = bounds.len();
        let mut simplex = Self {
            bounds,
            rows: Vec::new(),
            live: Vec::new(),
            basis: Vec::new(),
            inverse: Vec::new(),
            duals: vec![S::ZERO; columns],
            point: vec![S::ZERO; columns],
            point_is_stale: true,
            conflict: None,
            pivots: 0,
            pivots_at_inversion: 0,
            pivot_limit: 1000 + 40 * columns,
        };
        simplex.start_at((0..columns).map(Constraint::Lower).collect());
        simplex
    }

    /// Returns the row's index.
    pub fn add_row(&mut self, row: Row<S>) -> usize {
        self.live.push(self.rows.len());
        self.rows.push(Arc::new(row));
        self.rows.len() - 1
    }

    /// Stops enforcing a row that others imply. It may still get a multiplier.
    pub fn retire(&mut self, row: usize) {
        self.live.retain(|live| *live != row);
    }

    pub fn set_bounds(&mut self, column: usize, lower: S, upper: S) {
        self.bounds[column] = (lower, upper);
        let on_a_bound = |constraint: &Constraint| matches!(constraint, Constraint::Lower(at) | Constraint::Upper(at) if *at == column);
        self.point_is_stale |= self.basis.iter().any(on_a_bound);
    }

    /// The most pivots in each phase of one solve.
    pub fn set_pivot_limit(&mut self, limit: usize) {
        self.pivot_limit = limit;
    }

    pub fn maximize(&mut self, objective: &[(usize, S)]) -> Status {
        self.conflict = None;
        if self.pivots == 0 {
            // The best corner of the box is optimal until a row cuts it off.
            let mut corner: Vec<_> = (0..self.bounds.len()).map(Constraint::Lower).collect();
            for (column, _) in objective.iter().filter(|(_, weight)| *weight > S::ZERO) {
                corner[*column] = Constraint::Upper(*column);
            }
            self.start_at(corner);
            self.price(objective);
        } else if !S::EXACT && self.pivots - self.pivots_at_inversion > 100 + 3 * self.bounds.len()
        {
            self.install(&self.basis.clone());
        }
        if self.point_is_stale {
            self.locate();
        }
        match self.reach_feasibility() {
            Status::Optimal => {
                self.price(objective);
                self.climb()
            }
            other => other,
        }
    }

    /// The last vertex: an optimum, if the last solve found one.
    pub fn point(&self) -> &[S] {
        &self.point
    }

    pub fn basis(&self) -> &[Constraint] {
        &self.basis
    }

    /// The pivots made so far, as a measure of work.
    pub fn pivots(&self) -> usize {
        self.pivots
    }

    /// Multipliers, negative only for equalities. After an optimum, the objective plus the weighted
    /// constraints is a constant, the optimum. After infeasibility, they sum to a negative constant.
    pub fn multipliers(&self) -> Vec<(Constraint, S)> {
        let from_basis = || self.basis.iter().copied().zip(self.duals.iter().cloned()).collect();
        let mut all: Vec<_> = self.conflict.clone().unwrap_or_else(from_basis);
        all.retain(|(constraint, value)| {
            !value.is_negligible() && (*value > S::ZERO || self.is_equality(*constraint))
        });
        all
    }

    fn is_equality(&self, constraint: Constraint) -> bool {
        matches!(constraint, Constraint::Row(row) if self.rows[row].is_equality)
    }

    fn slack(&self, constraint: Constraint) -> S {
        match constraint {
            Constraint::Lower(column) => self.point[column].plus(&self.bounds[column].0.negated()),
            Constraint::Upper(column) => self.bounds[column].1.plus(&self.point[column].negated()),
            Constraint::Row(row) => self.rows[row].value_at(&self.point),
        }
    }
}
