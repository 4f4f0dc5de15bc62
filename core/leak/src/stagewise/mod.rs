//! Linear programs over the steps of a run, solved in time proportional to its length.
//!
//! A simplex method sees a run of 100 steps as one dense block, and a badly scaled one if the system
//! is unstable. Here an interior-point method eliminates one step at a time. Any row may be broken
//! at a price, so there is always a solution, and multipliers with it.

mod interior;
mod riccati;
mod solution;
mod stage;

pub use interior::solve;
pub use riccati::Factor;
pub use solution::Solution;
pub use stage::{Stage, add_multiple};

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
            let mut stages = vec![Stage { next: vec![Row::default()], ..Stage::default() }];
            let mut lp = Lp::new(&vec![(-0.1, 0.1); steps]);
            let mut state = Row::<f64>::default();
            for step in 0..steps {
                let ceiling = 0.05 + 0.2 * rng.f64();
                let next = Row::at_least_zero(vec![(0, a), (1, 1.0)], 0.01);
                let below = next.scaled(-1.0).shifted(ceiling);
                let rows = [Row::offset(1, -0.1), Row::offset(1, 0.1).scaled(-1.0), below];
                let cost = if step + 1 == steps { vec![-a, -1.0] } else { vec![0.0; 2] };
                let next = if step + 1 == steps { Vec::new() } else { vec![next] };
                let rows = rows.map(|row| (row, 1e5)).into();
                stages.push(Stage { free: vec![true], cost, rows, next });

                state = state.scaled(a);
                state.add(1.0, &Row::offset(step, -0.01));
                lp.add_row(&state.scaled(-1.0).shifted(ceiling));
            }
            assert_eq!(lp.maximize(&state.weights), Status::Optimal);
            let highest = 0.01 - solve(&stages, || false).expect("a solution").cost;
            assert!((highest - state.value_at(&lp.point())).abs() < 1e-7, "{steps} steps, a = {a}");
        }
    }
}
