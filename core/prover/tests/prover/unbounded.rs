//! Claims about variables that have no bounds, or only one.

use fastrand::Rng;
use opacert_prover::{Budget, Outcome, decide};

use crate::claims::judge;
use crate::query::query;
use crate::{random, truth_of};

const FREE: &str = "x = [-inf, inf]; y = [-inf, inf]; z = [-inf, inf]; x_hat = [-inf, inf]";
const HALF: &str = "x = [0, inf]; y = [-inf, -2]; z = [1e6, inf]";

#[test]
fn linear_claims_hold_however_far_out() {
    judge(
        FREE,
        &[
            ["x - y <= 1", "0.9*x - 0.9*y <= 0.9", "0.9*x - 0.9*y < 0.9"],
            ["x - y <= 1", "x/3 + z - (y/3 + z) <= 0.5", "1.000001*x - y <= 2"],
            ["x < y and y <= z", "x < z", "x < 1e12"],
            ["abs(x + y) <= 1 and abs(x - 2*y) <= 1", "abs(x) <= 1", "abs(x) < 1"],
            ["x + y >= 3e9 and abs(x - y) <= 1e-3", "x >= 1e9", "x >= 2e9"],
            ["abs(x - y) <= 1e-9", "x - y <= 2e-9", "x - y <= 0.9e-9"],
        ],
    );
    judge(HALF, &[["x >= 0", "x - y + z >= 1000002", "x - y + z > 1000002"]]);
}

#[test]
fn so_do_piecewise_linear_ones() {
    judge(
        FREE,
        &[
            ["x <= y", "relu(x) <= relu(y)", "abs(x) <= abs(y)"],
            ["abs(x - y) <= 1", "abs(clamp(x, -5, 5) - clamp(y, -5, 5)) <= 1", "abs(x) <= 1e6"],
            ["abs(x - y) <= 1", "abs(abs(x) - abs(y)) <= 1", "abs(relu(x) - relu(2*y)) <= 100"],
            ["abs(x) + abs(y) <= 1", "abs(x + y) + abs(x - y) <= 2", "abs(x + y) + abs(x - y) < 2"],
            ["max(x, y, z) - max(y, z) >= 1", "x >= y + 1", "x > y + 1"],
            ["x >= y", "if(x > 0, x, 2*x) >= if(y > 0, y, 2*y)", "if(x > 50, 0, x) >= y - 1000"],
        ],
    );
}

#[test]
fn bounds_that_the_premise_implies_serve_nonlinear_terms() {
    judge(
        FREE,
        &[
            ["abs(x) <= 1 and abs(x - y) <= 1", "x*y <= 2", "x*y < 2"],
            ["abs(x + y) <= 1 and abs(x - y) <= 1", "exp(x) <= 2.72", "exp(x) <= 2.71"],
            ["x^2 + y^2 <= 4", "x + y <= 2.83", "x + y <= 2.82"],
            ["(x - 300)^2 + (y - x)^2 <= 1", "y >= 298", "y >= 299"],
            ["abs(x) <= 1 or abs(x - 10) <= 1", "x^3 <= 1331", "x^3 <= 1330"],
        ],
    );
}

#[test]
fn functions_have_limits_and_slopes_on_the_whole_line() {
    judge(
        FREE,
        &[
            ["x >= y", "2 + sin(x) > 0", "0.9 + sin(x) > 0"],
            ["x >= y", "1 + x^2 + y^2 > 0", "x^2 + y^2 > 0"],
            ["x >= y", "exp(x) > 0", "exp(x) > 1e-3"],
            ["x >= y", "1/(1 + exp(-x)) <= 1", "1/(1 + exp(-x)) <= 0.99"],
            ["x >= y", "sqrt(1 + x^2) >= 1", "sqrt(1 + x^2) <= 3"],
            ["x >= y", "abs(tanh(x) + cos(y)) <= 2", "abs(tanh(x) + cos(y)) <= 1.9"],
            ["abs(x - x_hat) <= 1", "abs(sin(x) - sin(x_hat)) <= 1", "sin(x) - sin(x_hat) <= 0.9"],
            ["x >= x_hat", "tanh(x) >= tanh(x_hat)", "cos(x) >= cos(x_hat)"],
        ],
    );
    judge(HALF, &[["x >= 0", "x*z >= 0 and 1/y >= -0.5", "1/y > -0.5"]]);
}

#[test]
fn a_lack_of_bounds_is_named() {
    let claim = query(FREE, "x >= 0", "exp(x) >= x^3 - 100");
    let Outcome::Undecided(reason) = decide(&claim, &Budget::of_nodes(2000)) else { panic!() };
    assert!(reason.to_string().contains("no bounds were found for `x`"), "{reason}");
}

/// What holds everywhere holds in a box, and what fails in a box fails everywhere.
#[test]
fn random_claims_agree_with_those_in_a_box() {
    let ranges = ["x = [-inf, inf]; y = [0, 1]; x_hat = [-1, inf]", random::RANGES];
    let mut decided = 0;
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let (premise, value, largest) = random::claim(rng);
        let conclusion = format!("{value} <= {:.4}", largest + rng.choice([0.05, 5.0]).unwrap());
        let about = format!("{premise} => {conclusion}");
        let [free, boxed] =
            ranges.map(|it| truth_of(&query(it, &premise, &conclusion), 300, &about));
        assert!((free, boxed) != (Some(true), Some(false)), "{about}");
        decided += usize::from(free.is_some());
    }
    assert!(decided >= 170, "{decided}");
}
