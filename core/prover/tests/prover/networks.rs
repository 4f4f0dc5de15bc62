//! A learned certificate, in forms on which other verifiers have gone wrong.

use fastrand::Rng;
use opacert_files::{CertificateFile, parse_problem, read_evidence};
use opacert_model::{Obligation, Rational};

use crate::{LEARNED, VEHICLE, truth_of};

fn failed(certificate: &CertificateFile, delta: Rational) -> Vec<Obligation> {
    let problem = parse_problem(VEHICLE).unwrap().with_delta(delta);
    let claim = read_evidence(&certificate.to_json(), &problem).unwrap().claim(&problem);
    let fails =
        claim.iter().filter(|query| !truth_of(query, 5000, &query.name).expect("it is decided"));
    fails.map(|query| query.obligation).collect()
}

#[test]
fn the_order_of_the_neurons_changes_nothing() {
    for seed in 0..3 {
        let mut certificate = CertificateFile::from_json(LEARNED).unwrap();
        let [hidden, last] = &mut certificate.networks[0].value.layers[..] else { panic!() };
        Rng::with_seed(seed).shuffle(&mut hidden.weights);
        Rng::with_seed(seed).shuffle(&mut hidden.bias);
        Rng::with_seed(seed).shuffle(&mut last.weights[0]);
        assert_eq!(failed(&certificate, Rational::new(13, 10)), []);
        assert_eq!(failed(&certificate, Rational::ONE), [Obligation::OutputsClose]);
    }
}

#[test]
fn a_violation_planted_on_a_set_of_zero_width_is_found() {
    let mut certificate = CertificateFile::from_json(LEARNED).unwrap();
    certificate.decoy_start[1].value = "if(x2 == 0 and 7*x1 == 3, 1e-30, 0)".into();
    assert_eq!(failed(&certificate, Rational::new(13, 10)), [Obligation::StartAllowed]);
}
