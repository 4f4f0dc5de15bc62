//! Small claims that each need one kind of reasoning, beside near misses that are false.

use opacert_prover::{Budget, Outcome, Reason, Stop, attack, decide, refute_near};

use crate::query::query;
use crate::truth_of;

const UNIT: &str = "x = [0, 1]; y = [0, 1]; z = [0, 1]";
const WIDE: &str = "x = [-2, 3]; y = [-2, 3]; z = [-2, 3]; w = [-2, 3]";

/// Each row is a premise, a conclusion that follows, and one that does not.
#[track_caller]
pub fn judge(ranges: &str, rows: &[[&str; 3]]) {
    let mut wrong = Vec::new();
    for [premise, follows, fails] in rows {
        for (conclusion, expected) in [(follows, true), (fails, false)] {
            let about = format!("{premise} => {conclusion}");
            let found = truth_of(&query(ranges, premise, conclusion), 2000, &about);
            wrong.extend((found != Some(expected)).then(|| format!("{about}: {found:?}")));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn strict_and_tight_linear_claims() {
    judge(
        UNIT,
        &[
            ["x < y and y <= z", "x < z", "x < z - 1e-30"],
            ["x <= y and y <= z", "x <= z", "x < z"],
            ["3*x + 7*y == 1 and x > 0", "y < 1/7", "y < 1/7 - 1e-20"],
            ["x + y <= 1 and x - y <= 1/3", "x <= 2/3", "x <= 0.66666666666666666666"],
            ["x == 0 and y == 0.25", "x + y == 0.25", "x + y + z == 0.25"],
            ["x <= y and y <= z and z <= x", "x == z", "x == z + 1e-25"],
            ["x + y + z >= 3", "x*y*z == 1", "x*y*z < 1"],
        ],
    );
}

#[test]
fn dense_sums_of_many_variables() {
    let each = |separator: &str, part: &dyn Fn(usize) -> String| {
        (0..40).map(part).collect::<Vec<_>>().join(separator)
    };
    let ranges = each("; ", &|i| format!("x{i} = [0, 1]; y{i} = [0, 1]"));
    let close = each(" and ", &|i| format!("abs(x{i} - y{i}) <= 0.1"));
    // The weights' absolute values add up to 820.
    let sign = |i: usize| if i.is_multiple_of(3) { "-" } else { "" };
    let gap = each(" + ", &|i| format!("{}{}*(x{i} - y{i})", sign(i), i + 1));
    let sum = each(" + ", &|i| format!("{}*x{i}", i + 1));
    let [roomy, tight, beyond] = ["83", "82", "81.999999"].map(|it| format!("abs({gap}) <= {it}"));
    let [within, inside] = ["<=", "<"].map(|it| format!("0 {it} {sum} {it} 820"));
    judge(
        &ranges,
        &[[&close, &roomy, &beyond], [&close, &tight, &inside], ["x0 >= 0", &within, &inside]],
    );
}

#[test]
fn ranges_alone_show_only_what_holds_all_over_them() {
    for (conclusion, holds) in
        [("x - 2*y >= -2", true), ("x - 2*y > -2", false), ("x >= y", false), ("1/x > 0", false)]
    {
        assert_eq!(query(UNIT, "x > y", conclusion).holds_by_ranges(), holds, "{conclusion}");
    }
}

#[test]
fn maxima_and_jumps() {
    judge(
        WIDE,
        &[
            ["x <= y", "relu(x) <= relu(y)", "abs(x) <= abs(y)"],
            ["abs(x) + abs(y) <= 1", "abs(x + y) + abs(x - y) <= 2", "abs(x + y) + abs(x - y) < 2"],
            ["x >= -2", "relu(x) - relu(-x) == x", "relu(x) - relu(-x - 1e-18) == x"],
            ["max(x, y, z) - max(y, z, w) >= 1", "x >= w + 1", "x > w + 1"],
            ["x >= 0", "if(x > 0, 1, y) + if(x <= 0, 1 - y, 0) == 1", "if(x > 0, 1, y) == 1"],
            ["x == 0 or x == 1 or x == 2.5", "abs(x - 0.5) >= 0.5", "abs(x - 2) > 0.5"],
            ["x >= 0 and ((y >= 1 and (x < -1 or x > 4)) or z >= 1)", "z >= 1", "y >= 1"],
            [
                "min(max(abs(x), abs(y - 1)), max(abs(x - 1), abs(y))) <= 0",
                "min(max(abs(y), abs(x - 1)), max(abs(y - 1), abs(x + 0*z))) <= 0",
                "x == 0",
            ],
            ["not (x < 1 and y < 1)", "max(x, y) >= 1", "min(x, y) >= 1"],
        ],
    );
}

#[test]
fn polynomials_with_no_margin() {
    judge(
        WIDE,
        &[
            ["x >= -2", "(x - y)*(x + y) == x^2 - y^2", "(x - y)*(x + y) == x^2 - y^2 + 1e-9*z"],
            ["x >= -2", "x^2 + y^2 >= 2*x*y", "x^2 + y^2 > 2*x*y"],
            ["0 <= x <= y", "x^2 <= y^2", "x^2 < y^2"],
            ["0 <= x <= y and z >= 0", "x*z <= y*z", "x*w <= y*w"],
            ["x <= y", "x^3 <= y^3", "x^4 <= y^4"],
            ["abs(x) <= 0.3 and abs(y) <= 0.4", "x^2 + y^2 <= 0.25", "x^2 + y^2 < 0.25"],
            [
                "abs(x - z) <= 0.3 and abs(y - w) <= 0.4",
                "(x - z)^2 + (y - w)^2 <= 0.25",
                "(x - z)^2 + (y - w)^2 < 0.25",
            ],
            [
                "x^2 + y^2 <= 1",
                "(0.6*x + 0.8*y)^2 + (0.8*x - 0.6*y)^2 <= 1",
                "(0.6*x + 0.8*y)^2 + (0.8*x - 0.61*y)^2 <= 1",
            ],
            ["x^2 + y^2 <= 1", "x + y <= 1.41422", "x + y <= 1.41421"],
            ["x^2 + y^2 <= 1", "3*x + 4*y <= 5", "3*x + 4*y < 5"],
            ["(x - y)^2 + (z - w)^2 <= 0", "sin(x*z) == sin(y*w)", "sin(x*z) == sin(y*y)"],
            ["0 <= x <= 1", "x*(1 - x) <= 0.25", "x*(1 - x) < 0.25"],
        ],
    );
}

#[test]
fn two_chains_of_ifs_on_the_same_conditions() {
    let faces = [
        "x + 0.3*y",
        "0.6*y - 0.5*x",
        "0.3*x - 0.7*y",
        "0.6*x + 0.6*y",
        "0.1*y - 0.8*x",
        "0.8*x - 0.3*y",
    ];
    let chain = |values: [&str; 6]| {
        (1..6).fold(values[0].to_owned(), |rest, last| {
            format!(
                "if(min({}, 9) >= {}, {}, {rest})",
                faces[..last].join(", "),
                faces[last],
                values[last]
            )
        })
    };
    let (a, b) = (
        chain(["1", "-0.6", "0", "0.8", "-1", "0.28"]),
        chain(["0", "0.8", "-1", "0.6", "0", "-0.96"]),
    );
    let radius = format!("({a})^2 + ({b})^2");
    judge(WIDE, &[["x^2 + y^2 < 1", &format!("{radius} >= 1"), &format!("{radius} > 1")]]);
}

#[test]
fn a_table_of_cases_is_not_multiplied_out() {
    let pair =
        |a: i32, b: i32| format!("max(abs(x - {a}), abs(y - {b}), abs(z + {a} - 3), abs(w - {b}))");
    let by = |name: &str, [a, b, c, d]: [String; 4]| {
        format!("if({name} < 2, if({name} < 1, {a}, {b}), if({name} < 3, {c}, {d}))")
    };
    let table = by("x", [0, 1, 2, 3].map(|a| by("y", [0, 1, 2, 3].map(|b| pair(a, b)))));
    let edge = |name: &str| format!("if({name} == 0 or {name} == 3, 1, 0)");
    let (same, other) =
        (format!("{} == {}", edge("x"), edge("z")), format!("{} == {}", edge("x"), edge("w")));
    judge(WIDE, &[[&format!("{table} <= 0"), &same, &other]]);
}

#[test]
fn quadratic_invariants() {
    let energy = |a: &str, b: &str| format!("2*({a})^2 + 2*({a})*({b}) + 3*({b})^2");
    let (now, next) =
        (energy("x - z", "y - w"), energy("x - z + 0.2*(y - w)", "0.6*(y - w) - 0.3*(x - z)"));
    judge(
        WIDE,
        &[[&format!("{now} <= 0.01"), &format!("{next} <= 0.01"), &format!("{next} <= 0.005")]],
    );
}

#[test]
fn smooth_functions() {
    judge(
        WIDE,
        &[
            ["x >= -2", "exp(x) >= 1 + x", "exp(x) > 1 + x"],
            ["x >= 0", "sin(x) <= x", "sin(x) <= 0.999*x"],
            ["x >= -2", "sin(x) + cos(x) <= 1.41422", "sin(x) + cos(x) <= 1.41421"],
            ["x >= 0.5", "ln(x) <= x - 1", "ln(x) <= x - 1.000001"],
            ["abs(x) <= 1", "abs(tan(x)) >= abs(tanh(x))", "abs(tan(x)) <= 1.5574"],
            ["x >= y", "sqrt(x - y) <= 0.5*(x - y) + 0.5", "sqrt(x - y) < 0.5*(x - y) + 0.5"],
            ["x >= -2", "exp(-1e8*(x - 1.05)^2) <= 1", "exp(-1e8*(x - 1.05)^2) <= 0.999"],
            ["x >= 1 and y >= 1", "x/y + y/x >= 1.999", "x/y + y/x >= 2.001"],
        ],
    );
}

#[test]
fn the_two_copies_of_a_term_are_related() {
    let pairs = "x = [0.5, 3]; x_hat = [0.5, 3]; v = [0, 2]; v_hat = [0, 2]; w = [0, 1]";
    judge(
        pairs,
        &[
            ["x_hat <= x", "exp(x_hat) <= exp(x)", "sin(x_hat) <= sin(x)"],
            [
                "x_hat <= x",
                "x_hat - 0.5*sqrt(x_hat) <= x - 0.5*sqrt(x)",
                "x_hat - 1.5*sqrt(x_hat) <= x - 1.5*sqrt(x)",
            ],
            [
                "abs(x - x_hat) <= 0.01",
                "abs(sin(x) - sin(x_hat)) <= 0.01",
                "abs(sin(x) - sin(x_hat)) <= 0.009",
            ],
            [
                "abs(x - x_hat) <= 0.1",
                "abs(x - 0.5*x*v - x_hat + 0.5*x_hat*v) <= 0.1",
                "abs(x - 1.1*x*v - x_hat + 1.1*x_hat*v) <= 0.1",
            ],
            [
                "abs(x - x_hat) <= 0.01 and abs(v - v_hat) <= 0.01",
                "abs(v*cos(x) - v_hat*cos(x_hat)) <= 0.025",
                "abs(v*cos(x) - v_hat*cos(x_hat)) <= 0.02",
            ],
            [
                "x_hat == 2 - x",
                "(x - 1)^3 + sin(x_hat - 1) == -(x_hat - 1)^3 - sin(x - 1)",
                "cos(x - 1) == -cos(x_hat - 1)",
            ],
            ["x_hat <= x and v_hat <= v", "x_hat*v_hat*w <= x*v*w", "x_hat*v_hat*w <= x*v*w*w"],
            ["x_hat <= x", "x_hat/(1 + x_hat) <= x/(1 + x)", "x_hat/(1 + x_hat^2) <= x/(1 + x^2)"],
        ],
    );
}

#[test]
fn quotients_and_roots_cancel() {
    judge(
        WIDE,
        &[
            ["x >= 0", "(1 + x)*(y/(1 + x)) == y", "(1 + x)*(y/(2 + x)) == y"],
            ["x >= 0", "sqrt(x)*sqrt(x) == x", "sqrt(x) == x"],
            ["x >= -2", "if(x > 1, ln(x), 0) >= 0", "if(x > 0.5, ln(x), 0) >= 0"],
            [
                "x >= -2",
                "if(x >= 0, sqrt(x), sqrt(-x)) <= 1.8",
                "if(x >= 0, sqrt(x), sqrt(-x)) <= 1.7",
            ],
        ],
    );
}

#[test]
fn units_do_not_matter() {
    judge(
        "x = [1e9, 2e9]; y = [0, 1e-9]; z = [299.99, 300.01]",
        &[
            ["x/1e9 + 1e9*y <= 2", "x*y <= 1.0001", "x*y < 1"],
            ["1e-9*x >= 1.5 + 1e9*y", "y <= 5e-10", "y < 5e-10"],
            ["z >= 300", "z^2 >= 600*z - 90000", "z^2 >= 600*z - 89999.99999"],
        ],
    );
}

#[test]
fn a_claim_that_fails_only_at_an_irrational_point_is_left_open() {
    let outcome = decide(&query(WIDE, "x^2 == 2", "x < 0"), &Budget::of_nodes(5000));
    let Outcome::Undecided(Reason::Stuck(point)) = outcome else { panic!("{outcome:?}") };
    assert!((point[0] - 2f64.sqrt()).abs() < 1e-6, "{point:?}");
}

#[test]
fn the_budget_is_kept() {
    let query = query(WIDE, "x >= -2", "abs(x) + abs(y) >= abs(x + y)");
    let reason = |budget: Budget| match decide(&query, &budget) {
        Outcome::Undecided(reason) => reason,
        other => panic!("{other:?}"),
    };
    assert_eq!(reason(Budget::of_nodes(0)), Reason::Nodes);
    assert_eq!(reason(Stop::new(None, &true.into()).budget(None, 1)), Reason::Cancelled);
    assert_eq!(reason(Stop::after(std::time::Duration::ZERO).budget(None, 1)), Reason::Deadline);
}

#[test]
fn a_float_is_moved_onto_a_thin_set() {
    let thin = query(UNIT, "3*x + 7*y == 1 and x > 0.1 and 11*z == x", "y > 0.05");
    assert!(refute_near(&thin, &[0.3, 0.1 / 7.0, 0.3 / 11.0]).is_some());
    assert!(refute_near(&thin, &[0.11, 0.67 / 7.0, 0.01]).is_none());
    assert!(refute_near(&thin, &[f64::NAN, 0.0, 0.0]).is_none());
    assert!(attack(&thin, 0, 100).is_some());
}
