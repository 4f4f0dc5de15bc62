//! Linear programs over the steps of a run, solved in time proportional to its length.
//!
//! A simplex method sees a run of 100 steps as one dense block, and a badly scaled one if the system
//! is unstable. Here an interior-point method eliminates one step at a time. Any row may be broken
//! at a price, so there is always a solution, and multipliers with it.

mod interior;
mod riccati;

pub use interior::solve;
pub use riccati::Factor;

/// Columns with their weights.
pub type Sparse = Vec<(usize, f64)>;

pub fn dot(weights: &[(usize, f64)], values: &[f64]) -> f64 {
    weights.iter().map(|(column, weight)| weight * values[*column]).sum()
}

pub fn add_multiple(target: &mut [f64], factor: f64, weights: &[(usize, f64)]) {
    weights.iter().for_each(|(column, weight)| target[*column] += factor * weight);
}

/// `value + slopes · columns`.
#[derive(Clone, Debug, Default)]
pub struct Tangent {
    pub value: f64,
    pub slopes: Sparse,
}

impl Tangent {
    pub fn along(column: usize, slope: f64, value: f64) -> Self {
        Self { value, slopes: vec![(column, slope)] }
    }

    pub fn at(&self, columns: &[f64]) -> f64 {
        self.value + dot(&self.slopes, columns)
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.value *= factor;
        self.slopes.iter_mut().for_each(|(_, slope)| *slope *= factor);
        self
    }

    /// A column may come to appear twice.
    pub fn add(&mut self, factor: f64, other: &Self) {
        self.value += factor * other.value;
        self.slopes.extend(other.slopes.iter().map(|(column, slope)| (*column, factor * slope)));
    }
}

/// A stage's columns are those that the stage before hands to it, and then its own controls.
#[derive(Debug, Default)]
pub struct Stage {
    /// For each control, whether it may differ from zero.
    pub free: Vec<bool>,
    /// One entry per column; the sum over all stages is minimised.
    pub cost: Vec<f64>,
    /// Each should be at least zero, and costs its price per unit that it is not.
    pub rows: Vec<(Tangent, f64)>,
    /// What is handed to the next stage.
    pub next: Vec<Tangent>,
}

impl Stage {
    fn handed(&self) -> usize {
        self.cost.len() - self.free.len()
    }
}

pub struct Solution {
    /// The columns of each stage.
    pub columns: Vec<Vec<f64>>,
    /// The multiplier of each row of each stage.
    pub multipliers: Vec<Vec<f64>>,
    /// The cost, with the price of broken rows.
    pub cost: f64,
    /// A mild feedback law for each stage, which keeps a nonlinear run near the solution.
    pub feedback: Vec<Factor>,
    /// About the number of multiplications made.
    pub work: u64,
}

impl Solution {
    /// How the least cost changes with each column of each stage. It is zero for free controls.
    pub fn sensitivities(&self, stages: &[Stage]) -> Vec<Vec<f64>> {
        let mut all = vec![Vec::new(); stages.len() + 1];
        for (at, stage) in stages.iter().enumerate().rev() {
            let mut slopes = stage.cost.clone();
            for ((row, _), multiplier) in stage.rows.iter().zip(&self.multipliers[at]) {
                add_multiple(&mut slopes, -multiplier, &row.slopes);
            }
            for (next, slope) in stage.next.iter().zip(&all[at + 1]) {
                add_multiple(&mut slopes, *slope, &next.slopes);
            }
            all[at] = slopes;
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use opacert_lp::{Lp, Row, Status};

    use super::*;

    /// The highest end of x+ = a·x + u + 0.01 from 0, with |u| ≤ 0.1 and a ceiling on each state.
    #[test]
    fn agrees_with_the_simplex_method() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..40 {
            let (steps, a) = (rng.usize(1..30), 2.6 * rng.f64() - 1.3);
            let mut stages = vec![Stage { next: vec![Tangent::default()], ..Stage::default() }];
            let mut lp = Lp::new(&vec![(-0.1, 0.1); steps]);
            let mut state = Tangent::default();
            for step in 0..steps {
                let ceiling = 0.05 + 0.2 * rng.f64();
                let next = Tangent { value: 0.01, slopes: vec![(0, a), (1, 1.0)] };
                let mut below = next.clone().scaled(-1.0);
                below.value += ceiling;
                let rows = [Tangent::along(1, 1.0, 0.1), Tangent::along(1, -1.0, 0.1), below];
                let cost = if step + 1 == steps { vec![-a, -1.0] } else { vec![0.0; 2] };
                let next = if step + 1 == steps { Vec::new() } else { vec![next] };
                let rows = rows.map(|row| (row, 1e5)).into();
                stages.push(Stage { free: vec![true], cost, rows, next });

                state = state.scaled(a);
                state.add(1.0, &Tangent::along(step, 1.0, 0.01));
                let below = state.clone().scaled(-1.0);
                lp.add_row(&Row::at_least_zero(below.slopes, below.value + ceiling));
            }
            assert_eq!(lp.maximize(&state.slopes), Status::Optimal);
            let highest = 0.01 - solve(&stages, || false).expect("a solution").cost;
            assert!((highest - state.at(&lp.point())).abs() < 1e-7, "{steps} steps, a = {a}");
        }
    }
}
