//! The basis inverse: setting it up, reading it and pivoting.

use opacert_budget::charge;

use super::{Constraint, Simplex};
use crate::Scalar;

impl<S: Scalar> Simplex<S> {
    /// `corner` holds one bound of each column, in order.
    pub(super) fn start_at(&mut self, corner: Vec<Constraint>) {
        let n = corner.len();
        self.inverse.clear();
        self.inverse.resize(n * n, S::ZERO);
        for (column, bound) in corner.iter().enumerate() {
            let is_upper = matches!(bound, Constraint::Upper(_));
            self.inverse[column * n + column] = if is_upper { S::ONE.negated() } else { S::ONE };
        }
        self.basis = corner;
        self.point_is_stale = true;
    }

    /// Moves to the vertex of these constraints, as far as they are independent. This also clears
    /// the rounding errors of earlier pivots.
    pub fn install(&mut self, wanted: &[Constraint]) {
        let n = self.bounds.len();
        let old_duals: std::collections::BTreeMap<_, _> =
            self.basis.iter().copied().zip(self.duals.iter().cloned()).collect();
        let mut corner: Vec<_> = (0..n).map(Constraint::Lower).collect();
        let mut is_settled = vec![false; n];
        for &constraint in wanted {
            if let Constraint::Lower(column) | Constraint::Upper(column) = constraint {
                (corner[column], is_settled[column]) = (constraint, true);
            }
        }
        self.start_at(corner);
        for &constraint in wanted.iter().filter(|wanted| matches!(wanted, Constraint::Row(_))) {
            let rates = self.rates_of(constraint);
            let open = (0..n).filter(|k| !is_settled[*k] && rates[*k].size() > S::SMALLEST_PIVOT);
            if let Some(k) =
                open.reduce(|a, b| if rates[b].size() > rates[a].size() { b } else { a })
            {
                self.exchange(k, constraint, &rates);
                is_settled[k] = true;
            }
        }
        self.duals =
            self.basis.iter().map(|at| old_duals.get(at).cloned().unwrap_or(S::ZERO)).collect();
        self.pivots += 1;
        self.pivots_at_inversion = self.pivots;
    }

    /// Puts `point` at the basis's vertex.
    pub(super) fn locate(&mut self) {
        self.point.fill(S::ZERO);
        // In floats, a second pass corrects the first one's rounding.
        for _ in 0..if S::EXACT { 1 } else { 2 } {
            let slacks: Vec<S> =
                self.basis.iter().map(|constraint| self.slack(*constraint)).collect();
            let off: Vec<usize> = (0..slacks.len()).filter(|k| slacks[*k] != S::ZERO).collect();
            for (value, row) in self.point.iter_mut().zip(self.inverse.chunks(slacks.len().max(1)))
            {
                let shift =
                    off.iter().fold(S::ZERO, |sum, k| sum.plus(&row[*k].times(&slacks[*k])));
                *value = value.plus(&shift.negated());
            }
        }
        self.point_is_stale = false;
    }

    pub(super) fn price(&mut self, objective: &[(usize, S)]) {
        self.duals = self.rates(objective).iter().map(S::negated).collect();
    }

    /// A linear form's change per unit of slack in each constraint of the basis.
    fn rates(&self, weights: &[(usize, S)]) -> Vec<S> {
        let n = self.bounds.len();
        let mut rates = vec![S::ZERO; n];
        let mut work = 0;
        for (column, weight) in weights {
            let row = &self.inverse[column * n..][..n];
            work += S::work_of_multiple(weight, row);
            S::add_multiple(&mut rates, weight, row);
        }
        charge(work);
        rates
    }

    pub(super) fn rates_of(&self, constraint: Constraint) -> Vec<S> {
        match constraint {
            Constraint::Lower(column) => self.rates(&[(column, S::ONE)]),
            Constraint::Upper(column) => self.rates(&[(column, S::ONE.negated())]),
            Constraint::Row(row) => self.rates(&self.rows[row].weights),
        }
    }

    /// Puts `entering`, whose rates are given, in the place of `basis[k]`, and moves onto it.
    pub(super) fn exchange(&mut self, k: usize, entering: Constraint, rates: &[S]) {
        let n = self.bounds.len();
        let shortfall = self.slack(entering).negated();
        let mut work = 0;
        for (row, value) in self.inverse.chunks_mut(n).zip(&mut self.point) {
            if row[k].is_negligible() {
                row[k] = S::ZERO;
                continue;
            }
            let rate = row[k].over(&rates[k]);
            work += S::work_of_multiple(&rate, rates);
            S::add_multiple(row, &rate.negated(), rates);
            *value = value.plus(&rate.times(&shortfall));
            row[k] = rate;
        }
        let dual = self.duals[k].over(&rates[k]);
        S::add_multiple(&mut self.duals, &dual.negated(), rates);
        self.duals[k] = dual;
        self.basis[k] = entering;
        charge(work);
        self.pivots += 1;
    }
}
