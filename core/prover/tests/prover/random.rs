//! Random nonlinear claims. What is proved must replay, and must hold at every point tried.

use fastrand::Rng;
use opacert_model::{Query, Rational};

use crate::query::query;
use crate::truth_of;

pub const RANGES: &str = "x = [-1, 2]; y = [0, 1]; x_hat = [-1, 2]";

fn number(rng: &mut Rng) -> String {
    format!("({})", f64::from(rng.i32(-8..=8)) / 4.0)
}

/// A formula that is defined everywhere.
pub fn formula(rng: &mut Rng, depth: usize) -> String {
    if depth == 0 {
        return format!(
            "({}*{} + {})",
            number(rng),
            rng.choice(["x", "y", "x_hat"]).unwrap(),
            number(rng)
        );
    }
    let (a, b) = (formula(rng, depth - 1), formula(rng, depth - 1));
    match rng.usize(..14) {
        0 | 1 => format!("({a} + {b})"),
        2 => format!("({a} - {})", a.replace("x ", "x_hat ")),
        3 | 4 => format!("{a}*{b}"),
        5 => format!("max({a}, {b})"),
        6 => format!("abs({a})"),
        7 => format!("min({a}, {b}, {})", formula(rng, 0)),
        8 => format!("if({} < 0, {a}, {b})", formula(rng, 0)),
        9 => format!("({a})^{}", rng.usize(2..=3)),
        10 => format!("{}({a})", rng.choice(["sin", "cos", "tanh"]).unwrap()),
        11 => format!("exp(-abs({a}))"),
        12 => format!("{}(1 + ({a})^2)", rng.choice(["ln", "1/"]).unwrap()),
        _ => format!("sqrt(abs({a}))"),
    }
}

pub fn random_point(rng: &mut Rng, query: &Query) -> Vec<Rational> {
    let within = |range: opacert_model::Interval| {
        &range.lower + range.width() * Rational::new(rng.i64(0..=12), 12)
    };
    query.variables.iter().map(|variable| variable.interval()).map(within).collect()
}

/// A premise, and a formula with the largest value that it was seen to take there.
pub fn claim(rng: &mut Rng) -> (String, String, f64) {
    let premise = format!("{} {} 0", formula(rng, 1), rng.choice(["<", "<="]).unwrap());
    let depth = rng.usize(1..=2);
    let value = formula(rng, depth);
    let seen = query(RANGES, &premise, &format!("{value} <= 0"));
    let mut tape = opacert_numeric::Tape::new(&seen.graph, [seen.premise.0, seen.conclusion.0]);
    let values = (0..400).filter_map(|_| {
        let point: Vec<f64> = random_point(rng, &seen).iter().map(Rational::to_f64).collect();
        tape.run(&point).holds(0).then(|| -tape.value(1))
    });
    let largest = values.fold(-100.0, f64::max);
    (premise, value, largest)
}

#[test]
fn random_claims_are_decided_and_never_wrongly() {
    let count = std::env::var("OPACERT_SAMPLES").map_or(300, |count| count.parse().unwrap());
    let (mut proved, mut open) = (0, Vec::new());
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed);
        let (premise, value, largest) = claim(rng);
        let conclusion =
            format!("{value} <= {:.4}", largest + rng.choice([-0.001, 0.001, 0.05, 0.5]).unwrap());
        let (query, about) =
            (query(RANGES, &premise, &conclusion), format!("{premise} => {conclusion}"));
        match truth_of(&query, 1000, &about) {
            Some(true) => {
                proved += 1;
                assert!(
                    (0..20).all(|_| query.refute(&random_point(rng, &query)).is_none()),
                    "{about}"
                );
            }
            Some(false) => {}
            None => open.push(about),
        }
    }
    assert!(
        proved > count / 3 && open.len() as u64 <= count / 100,
        "{proved} proved; open: {open:#?}"
    );
}
