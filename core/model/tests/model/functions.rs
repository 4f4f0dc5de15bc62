use fastrand::Rng;
use opacert_model::{Function, Interval, Limits, PRECISION, Rational};

use crate::number;

fn range(lower: &str, upper: &str) -> Interval {
    Interval::between(number(lower), number(upper))
}

fn power(exponent: &str) -> Function {
    Function::Power(number(exponent))
}

#[test]
fn rational_values_are_exact() {
    for (function, x, value) in [
        (Function::Exp, "0", "1"),
        (Function::Ln, "1", "0"),
        (Function::Cos, "0", "1"),
        (Function::Tanh, "0", "0"),
        (power("0.5"), "0.09", "0.3"),
        (power("-2/3"), "8", "0.25"),
        (power("3"), "-0.1", "-0.001"),
        (power("0"), "0", "1"),
    ] {
        assert_eq!(
            function.enclose(&range(x, x), PRECISION),
            Some(range(value, value)),
            "{function}"
        );
    }
}

#[test]
fn nothing_is_enclosed_across_the_edge_of_a_domain() {
    for (function, lower, upper) in [
        (Function::Ln, "0", "1"),
        (Function::Tan, "1.5", "1.6"),
        (power("0.5"), "-1e-30", "1"),
        (power("1/3"), "-8", "-8"),
        (power("-1"), "-1", "1"),
        (power("-0.5"), "0", "1"),
    ] {
        assert_eq!(function.enclose(&range(lower, upper), PRECISION), None, "{function}");
    }
}

#[test]
fn the_slope_of_a_root_has_no_upper_bound_at_zero() {
    let slopes = power("0.5").slopes(&range("0", "4"), PRECISION);
    assert_eq!(slopes, Some(Limits { lower: Some(number("0.25")), upper: None }));
}

#[test]
fn difference_quotients_lie_within_the_bounds_on_derivatives() {
    use Function::{Cos, Exp, Ln, Sin, Tan, Tanh};
    let functions = [
        Exp,
        Ln,
        Sin,
        Cos,
        Tan,
        Tanh,
        power("3"),
        power("4"),
        power("-1"),
        power("0.5"),
        power("1.7"),
    ];
    let (mut rng, mut checked) = (Rng::with_seed(1), 0);
    for function in functions.iter().cycle().take(550) {
        let (start, step) =
            (Rational::new(rng.i64(-40..60), 10), Rational::new(rng.i64(1..30), 10));
        let points = [0, 1, 2].map(|place| &start + &step * Rational::from(place));
        let whole = Interval::between(points[0].clone(), points[2].clone());
        let Some(values) = function.enclose(&whole, PRECISION) else { continue };
        let [a, b, c] = points.map(|x| function.enclose(&Interval::point(x), PRECISION).unwrap());
        let first = b.plus(&a.negated()).scaled(&step.pow(-1));
        let second = a.plus(&c).plus(&b.scaled(&(-2).into())).scaled(&step.pow(-2));
        let limits = [
            function.slopes(&whole, PRECISION).unwrap(),
            function.curvatures(&whole, PRECISION).unwrap(),
            values.into(),
        ];
        for (quotient, limits) in [first, second, b].into_iter().zip(limits) {
            assert!(
                limits.lower.is_none_or(|lower| lower <= quotient.upper),
                "{function} on {whole}"
            );
            assert!(
                limits.upper.is_none_or(|upper| quotient.lower <= upper),
                "{function} on {whole}"
            );
        }
        checked += 1;
    }
    assert!(checked > 350, "{checked}");
}
