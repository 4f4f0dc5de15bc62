//! What formulas mean, and what is said about those that mean nothing.

use opacert_files::{condition, formula, parse_problem, variable_names};

use crate::{assert_refused, exact, holds, is_defined, number, numbers, with_secret, with_step};

#[test]
fn values_are_exact_and_follow_the_precedence() {
    for (formula, expected) in [
        ("0.1 + 0.2", "0.3"),
        ("1e-3 + .5 + 2. + 1E+1 + 007", "19.501"),
        ("pi", "3.141592653589793"),
        ("-x^2", "-9"),
        ("(-x)^2", "9"),
        ("2^3^2", "512"),
        ("2**-1*x", "1.5"),
        ("-2^-2", "-0.25"),
        ("x/2/3", "0.5"),
        ("x/2*4", "6"),
        ("1/3*x", "1"),
        ("x - 1 - 1", "1"),
        ("x - -speed*+2", "-1"),
        ("x - (speed - u)", "5"),
        ("0^0 + u^0", "2"),
        ("(x + 1)^(3/2) + sqrt(x + 6)", "11"),
        ("speed^(dt*30)", "-8"),
        ("abs(speed) + relu(speed) + relu(x)", "5"),
        ("min(x, speed, u) + 10*max(x, 7, u)", "68"),
        ("clamp(x, 0, 1) + clamp(x, 5, 4)", "5"),
        ("if(x > 3, 1, 2) + if(x >= 3, 10, 20)", "12"),
        ("exp(u) + ln(x - 2) + log(1) + sin(u) + cos(u) + tan(u) + tanh(u)", "2"),
        ("−x·2×dt⋅5", "-3"),
        ("\\n x\\t+\\u00a01 ", "4"),
    ] {
        let problem = parse_problem(&with_step(formula)).unwrap();
        assert_eq!(
            exact(&problem.graph, problem.dynamics[0], "3 -2 0"),
            number(expected),
            "{formula}"
        );
    }
}

#[test]
fn conditions_keep_strict_and_non_strict_apart() {
    // The truth at x = 0, 1 and 2.
    for (text, expected) in [
        ("x < 1", "yes no no"),
        ("x <= 1", "yes yes no"),
        ("x == 1", "no yes no"),
        ("x != 1", "yes no yes"),
        ("x >= 1", "no yes yes"),
        ("x > 1", "no no yes"),
        ("0 < x <= 2 > x", "no yes no"),
        ("abs(x - 1) < 1", "no yes no"),
        ("1 - 2*abs(x - 1) <= -1", "yes no yes"),
        ("min(x, 2 - x) >= 1 or max(x, 1) > 1.5", "no yes yes"),
        ("clamp(x, 0.5, 1) >= 1", "no yes yes"),
        ("abs(x - 1) == 1", "yes no yes"),
        ("not x < 1 and x < 2", "no yes no"),
        ("not (x < 1 or x > 1)", "no yes no"),
        ("x == 0 or x == 1 and x == 2", "yes no no"),
        ("(x == 0 or x == 1) and (x + 1)*2 > 2", "no yes no"),
        ("not not ((x) ≥ (1)) and x ≤ 2 and x ≠ 2", "no yes no"),
    ] {
        let problem = parse_problem(&with_secret(text)).unwrap();
        for (x, expected) in expected.split(' ').enumerate() {
            let point = numbers(&format!("{x} 0"));
            assert_eq!(
                holds(&problem.graph, problem.sets.secret, &point),
                expected == "yes",
                "{text} at {x}"
            );
            assert_eq!(holds(&problem.graph, problem.sets.non_secret, &point), expected == "no");
        }
    }
}

#[test]
fn extremes_in_a_set_become_plain_comparisons() {
    let problem =
        parse_problem(&with_secret("min(x, speed) >= 1 and max(abs(x), speed) < 2")).unwrap();
    let text = condition(&problem.graph, problem.sets.secret, &variable_names(&problem));
    assert_eq!(text, "x >= 1 and speed >= 1 and x < 2 and x > -2 and speed < 2");
}

#[test]
fn nothing_that_must_be_defined_is_simplified_away() {
    let network = "[networks]\nN = [{ weights = [[1, 0]], bias = [0] }, { weights = [[0], [1]], bias = [1, 0] }]";
    let defined_at_zero = |formula| {
        let problem = parse_problem(&(with_step(formula) + network)).unwrap();
        is_defined(&problem.graph, problem.dynamics[0], &numbers("0 0 0"))
    };
    for formula in [
        "0*(1/x)",
        "1 + 0*ln(x)",
        "1/x - 1/x",
        "x/x",
        "0/x",
        "0*(1/0)",
        "(1/x)^0",
        "0^-1",
        "(-8)^(1/3)",
        "sqrt(x - 1)^2",
        "max(1, -abs(1/x))",
        "clamp(1/x, 1, 1)",
        "if(1/x > 0, 1, 1)",
        "if(0 == 0 or 1/x > 0, 1, 2)",
        "if(0 == 1 and 1/x > 0, 1, 2)",
        "if(1 < 0 < 1/x, 1, 2)",
        "if(1 > 0, 1/x, 1)",
        "N(1, 1/x)",
        "N(1, 1/x)[1]",
    ] {
        assert!(!defined_at_zero(formula), "{formula}");
    }
    for formula in ["if(x > 0, 1/x, 1)", "if(1 > 0, 1, 1/0)", "sqrt(x)", "x^0", "(x - 1)^-2"] {
        assert!(defined_at_zero(formula), "{formula}");
    }
}

#[test]
fn a_mistake_in_a_formula_is_named() {
    for (formula, culprit, words) in [
        ("0,5*x", ",", "a point, not a comma"),
        ("(x + 0,5)", ",", "a point, not a comma"),
        ("sin(0,5)", "sin", "a point, not a comma"),
        ("2x", "x", "`2*x`"),
        ("2e", "e", "`2*e`"),
        ("2(x + 1)", "(", "needs its `*`"),
        ("(x)(u)", "(", "needs its `*`"),
        ("dt u", "u", "`dt*u`"),
        ("x(t+1)", "x", "no time index"),
        ("x[k]", "[", "no vectors"),
        ("x = x + 1", "=", "right-hand side"),
        ("sped + 1", "sped", "did you mean `speed`?"),
        ("X", "X", "did you mean `x`?"),
        ("y", "y", "only a label"),
        ("x_hat", "x_hat", "only a certificate"),
        ("step", "step", "counts the steps"),
        ("sqr(x)", "sqr", "did you mean `sqrt`?"),
        ("round(x)", "round", "floor(x + 0.5)"),
        ("np.sin(x)", ".", "no prefix"),
        ("sin x", "sin", "round brackets"),
        ("e^x", "e", "exp(x)"),
        ("x²", "²", "x^2"),
        ("x.*u", ".", "scalar"),
        ("x – 1", "–", "typographic dash"),
        ("x\u{200b} + 1", "\u{200b}", "invisible"),
        ("|x|", "|", "abs(x)"),
        ("2^x", "x", "rational constant"),
        ("x^sqrt(2)", "sqrt(2)", "exp(b*ln(a))"),
        ("x^(0*(1/0))", "(0*(1/0))", "rational constant"),
        ("x +", "+", "ends too soon"),
        ("(x", "x", "expected `)`"),
        ("x)", ")", "found `)`"),
        ("", "\"\"", "is empty"),
        ("min(x)", "min", "2 or more"),
        ("clamp(x, 1)", "clamp", "takes 3 arguments, not 2"),
        ("if(x, 1, 2)", "x", "expected a condition"),
        ("(x > 0)*u", "(x > 0)", "if(condition, 1, 0)"),
        ("1 if x > 0 else 2", "if", "if(condition, a, b)"),
        ("\\u0078 + dt + dt2 + dt2", "dt2", "did you mean `dt`?"),
    ] {
        assert_refused(&with_step(formula), culprit, words);
    }
}

#[test]
fn a_mistake_in_a_condition_is_named() {
    for (condition, culprit, words) in [
        ("x = 1", "=", "`==`"),
        ("x =< 1", "=", "`<=`"),
        ("x <> 1", ">", "`!=`"),
        ("x ~= 1", "~", "`!=`"),
        ("x < 1 && x > 0", "&", "`and`"),
        ("x < 1 || x > 2", "|", "`or`"),
        ("x < 1 AND x > 0", "AND", "lower case"),
        ("x < 1, x > 0", ",", "`and` or `or`"),
        ("!(x < 1)", "!", "`not`"),
        ("x < 0,5", ",", "a point, not a comma"),
        ("x in [0, 1]", "in", "0 <= x <= 1"),
        ("x == 0 or 1", "1", "expected a condition"),
        ("x", "x", "expected a condition"),
    ] {
        assert_refused(&with_secret(condition), culprit, words);
    }
}

#[test]
fn printed_formulas_read_as_a_person_would_write_them() {
    for text in [
        "x + 0.1*speed - 2",
        "min(x, 1) - abs(u)",
        "x/(speed + 2)",
        "sqrt(x)*u^(-2)",
        "if(x <= 1, -u, 1/3)",
    ] {
        let problem = parse_problem(&with_step(text)).unwrap();
        assert_eq!(formula(&problem.graph, problem.dynamics[0], &variable_names(&problem)), text);
    }
    let text = "(x < 1 or speed == 2) and not (x >= 3)";
    let problem = parse_problem(&with_secret(text)).unwrap();
    assert_eq!(condition(&problem.graph, problem.sets.secret, &variable_names(&problem)), text);
}
