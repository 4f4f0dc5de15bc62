//! Claims about floors, quotients beside their poles, and sums that only just keep their sign.

use fastrand::Rng;

use crate::query::query;
use crate::random::{RANGES, formula, random_point};
use crate::truth_of;

const NODES: u64 = 3000;

#[test]
fn each_is_proved_and_its_false_neighbour_refuted() {
    let (plane, wide) = ("x = [-2, 2]; y = [-2, 2]", "x = [-1e6, 1e6]; x_hat = [-1e6, 1e6]");
    let line = "x = [-1, 1]";
    for (ranges, premise, holds, fails) in [
        (plane, "x < 1", "floor(x) <= 0", "ceil(x) <= 0"),
        (plane, "x <= 1", "ceil(x) <= 1", "floor(x) <= 0"),
        (wide, "x - x_hat <= 1", "floor(x) - floor(x_hat) <= 1", "floor(x) - floor(x_hat) <= 0.9"),
        (wide, "x_hat == x + 6", "mod(x, 3) == mod(x_hat, 3)", "mod(x, 4) == mod(x_hat, 4)"),
        ("x = [-inf, inf]", "x != 7", "0 <= mod(x, 3) < 3", "0 < mod(x, 3)"),
        (plane, "x != y", "x^2 - 2*x*y + y^2 >= 0", "x^2 - 2.01*x*y + y^2 >= 0"),
        (
            plane,
            "x != y",
            "9*x^2 - 6*x*y + y^2 + 6*x - 2*y + 1 >= 0",
            "9*x^2 - 6*x*y + y^2 >= 0.01",
        ),
        (
            plane,
            "x != y",
            "sin(x)*sin(y) + cos(x)*cos(y) <= 1",
            "sin(x)*sin(y) + cos(x)*cos(y) <= 0.99",
        ),
        (plane, "x != y", "sin(x + y)^2 + cos(x + y)^2 == 1", "sin(x)^2 + cos(y)^2 == 1"),
        (line, "x != 0", "x^2 != 0", "x^2 >= 1e-9"),
        (line, "x != 0", "0.84 <= sin(x)/x <= 1.01", "sin(x)/x <= 0.9999"),
        (line, "x != 0", "0.6 <= (exp(x) - 1)/x <= 1.75", "(exp(x) - 1)/x <= 1.7"),
        (line, "x != 0", "0.4 <= (1 - cos(x))/x^2 <= 0.55", "(1 - cos(x))/x^2 <= 0.49"),
    ] {
        for (conclusion, truth) in [(holds, true), (fails, false)] {
            let found = truth_of(&query(ranges, premise, conclusion), NODES, conclusion);
            assert_eq!(found, Some(truth), "{premise} => {conclusion}");
        }
    }
}

/// One is smooth and starts at the origin, and the other is as rough as a measured one.
#[test]
fn a_table_of_two_hundred_points_takes_few_branches() {
    let list = |of: fn(f64) -> f64| {
        let entries = (0..200).map(|at| format!("{:.6}", of(f64::from(at) / 199.0)));
        format!("[{}]", Vec::from_iter(entries).join(", "))
    };
    for heights in
        [list(|x| 0.5 * x.sin()), list(|x| 0.4 * x * x + 0.002 * (1.0 - (997.0 * x).cos()))]
    {
        let [y, y_hat] = ["x", "x_hat"].map(|x| format!("interp({x}, {}, {heights})", list(|x| x)));
        for (conclusion, truth) in [
            (format!("{y} + u >= 0"), true),
            (format!("{y} + u >= 1e-9"), false),
            (format!("abs({y} - {y_hat}) <= 0.15"), true),
            (format!("abs({y} - {y_hat}) <= 0.07"), false),
        ] {
            let query = query(
                "x = [0, 1]; x_hat = [0, 1]; u = [0, 1]",
                "abs(x - x_hat) <= 0.15",
                &conclusion,
            );
            assert_eq!(
                truth_of(&query, 100, "a table"),
                Some(truth),
                "{}",
                &conclusion[conclusion.len() - 12..]
            );
        }
    }
}

#[test]
fn random_claims_about_steps_are_never_decided_wrongly() {
    let mut decided = [0, 0];
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let [a, b] = [0, 1].map(|depth| formula(rng, depth));
        let step =
            rng.choice([format!("floor({a})"), format!("ceil({a})"), format!("mod({a}, -1.5)")]);
        let conclusion = format!("{} - floor({b}) < {}", step.unwrap(), rng.i32(0..5));
        let query = query(RANGES, "x <= x_hat", &conclusion);
        let Some(truth) = truth_of(&query, 300, &conclusion) else { continue };
        decided[usize::from(truth)] += 1;
        let is_refuted = (0..100).any(|_| query.refute(&random_point(rng, &query)).is_some());
        assert!(!(truth && is_refuted), "{conclusion}");
    }
    assert!(decided.iter().all(|count| *count >= 15), "{decided:?}");
}
