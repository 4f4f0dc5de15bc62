//! Each envelope against the function that it encloses.

use opacert_host::Stop;
use opacert_model::{Interval, Rational};

use super::Status;
use super::random::functions;
use super::{host, implication, pwl, solvers_named};
use crate::envelope::Envelope;
use crate::mesh::Cutter;

#[test]
fn every_piece_encloses_its_function() {
    let (host, mut rng) = (host(Vec::new()), fastrand::Rng::with_seed(7));
    let mut cutters =
        ["uniform", "adaptive"].map(|name| Cutter::new(pwl(&host, name), Stop::NEVER));
    for function in functions() {
        let mut checked = 0;
        for round in 0..60 {
            let start = if round % 5 == 0 {
                Rational::ZERO
            } else {
                Rational::new(rng.i64(-300..500), 100)
            };
            let width = Rational::new(rng.i64(1..900), 10u64.pow(rng.u32(2..6)));
            let span = Interval::between(start.clone(), start + width);
            let envelope = match round % 10 {
                0 | 1 => cutters[round % 2].first_envelope(&function, &span),
                _ => Envelope::new(&function, &span, &[rng.f64() * 4.0 - 1.0]),
            };
            assert_eq!(
                envelope.is_some(),
                function.enclose(&span, 56).is_some(),
                "{function} on {span}"
            );
            let Some(Envelope { pieces, .. }) = envelope else { continue };
            assert_eq!(
                [&pieces[0].span.lower, &pieces[pieces.len() - 1].span.upper],
                [&span.lower, &span.upper]
            );
            assert!(
                pieces.windows(2).all(|it| it[0].span.upper == it[1].span.lower
                    && it[0].heights[1] == it[1].heights[0])
            );
            let piece = rng.choice(&pieces).unwrap();
            for share in [0, 500, 1000, rng.i64(0..1000)].map(|it| Rational::new(it, 1000)) {
                let x = &piece.span.lower + &share * piece.span.width();
                let line = &piece.heights[0] + share * (&piece.heights[1] - &piece.heights[0]);
                let error =
                    function.enclose(&Interval::point(x.clone()), 200).unwrap().shifted(&-line);
                assert!(
                    piece.error.contains(&error.lower) && piece.error.contains(&error.upper),
                    "{function} at {x}"
                );
            }
            checked += 1;
        }
        assert!(checked >= 15, "{function}");
    }
}

#[test]
fn refinement_tells_an_artefact_from_a_violation() {
    // Each formula with its greatest value over the premise, to four places.
    let maxima = [
        ("exp(x) - exp(y) - 2*(x - y)", "y == 0 and x <= 1 and x >= 0.5", -0.2817),
        ("x*y", "x + y <= 1 and x >= 0 and y >= 0", 0.25),
        ("x/(1 + x^2)", "y <= 2", 0.5),
        ("sin(x) + cos(x)", "y <= 2", 1.4143),
        ("ln(x) - x", "x >= 0.1", -1.0),
        ("sqrt(x) - x", "x >= 0", 0.25),
        ("tanh(x) - 0.5*x", "x >= 0", 0.2664),
        ("2*x - tan(x)", "0 <= x <= 1.4", 0.5708),
    ];
    let host = host(Vec::new());
    for (index, (formula, premise, greatest)) in maxima.into_iter().enumerate() {
        let panel = solvers_named(&host, &["scip", "cbc"], ["uniform", "adaptive"][index % 2]);
        let ask = |limit: f64| {
            panel.assure(&[implication(premise, &format!("{formula} <= {limit}"))], Stop::NEVER)
        };
        let report = ask(greatest + 0.001);
        assert!(report.holds(), "{formula}: {:?}", report.rows[0].answers);
        assert_eq!(
            ask(greatest - 0.001).rows[0].answers.0[0].1.status,
            Status::Violated,
            "{formula}"
        );
    }
}
