//! The answer to a program, and what its multipliers say.

use super::riccati::Factor;
use super::stage::{Stage, add_multiple};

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
                add_multiple(&mut slopes, -multiplier, &row.weights);
            }
            for (next, slope) in stage.next.iter().zip(&all[at + 1]) {
                add_multiple(&mut slopes, *slope, &next.weights);
            }
            all[at] = slopes;
        }
        all
    }
}
