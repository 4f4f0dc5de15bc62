//! Enclosures of values, slopes and curvatures against mpmath at 1,500 bits.

use fastrand::Rng;
use opacert_model::{Function, Interval, Limits, Rational};
use serde_json::{Value, json};

use crate::{python, seeds};

fn function(rng: &mut Rng) -> Function {
    use Function::{Atan, Cos, Exp, Ln, Sin, Tan, Tanh};
    let named = [Exp, Ln, Sin, Cos, Tan, Tanh, Atan];
    let denominator = rng.choice([1, 1, 2, 2, 3, 7, 16, 17, 1000]).unwrap();
    let power = Function::Power(Rational::new(rng.i64(-9..=9), denominator));
    if rng.usize(..3) == 0 { power } else { rng.choice(named).unwrap() }
}

/// Often at or next to a point where a function turns, has a pole or is exact.
fn number(rng: &mut Rng) -> Rational {
    let near_pi: Rational = "3.14159265358979323846264338327950288".parse().unwrap();
    let sized = |rng: &mut Rng, exponents| {
        Rational::new(rng.i64(-9999..=9999), 997) * Rational::from(10).pow(rng.isize(exponents))
    };
    let special = match rng.usize(..6) {
        0 => Rational::from(rng.i64(-1..=4)),
        1 => near_pi * Rational::new(rng.i64(-9..=9), 2),
        2 => return sized(rng, -40..12),
        _ => return sized(rng, -1..2),
    };
    if rng.bool() { special } else { special + sized(rng, -40..-3) }
}

/// `None` if the function is not enclosed on the span.
fn case(seed: u64) -> Option<Value> {
    let mut rng = Rng::with_seed(seed);
    let (function, start) = (function(&mut rng), number(&mut rng));
    let end = match rng.usize(..3) {
        0 => start.clone(),
        1 => &start + number(&mut rng),
        _ => number(&mut rng),
    };
    let (span, precision) = (Interval::between(start, end), rng.choice([24, 56, 80, 640]).unwrap());
    let bounds = [
        function.enclose(&span, precision)?.into(),
        function.slopes(&span, precision)?,
        function.curvatures(&span, precision)?,
    ];
    let text = |it: Rational| format!("{}/{}", it.numerator(), it.denominator());
    Some(json!({
        "function": function.to_string(),
        "span": [text(span.lower), text(span.upper)],
        "precision": precision,
        "bounds": bounds.map(|Limits { lower, upper }| [lower.map(text), upper.map(text)]),
    }))
}

#[test]
fn enclosures_hold_the_true_values() {
    let seeds = seeds(600);
    let cases: Vec<Value> = seeds.clone().filter_map(case).collect();
    assert!(cases.len() >= seeds.count() / 2, "too few are enclosed");
    // A missing bound is never wrong.
    let is_bounded = |case: &&Value| !case["bounds"].to_string().contains("null");
    assert!(cases.iter().filter(is_bounded).count() >= cases.len() * 9 / 10, "too few are bounded");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!(cases).to_string()).unwrap();
    let findings = python("enclosures.py", &[file.path().display().to_string()]);
    assert!(findings == format!("checked {}\n", cases.len()), "{findings}");
}
