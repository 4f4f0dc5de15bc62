//! The cases that the learner must prove alone, with a barrier that matters.

use opacert_abi::{Feedback, Task};
use opacert_files::CertificateFile;
use opacert_model::Rational;

use crate::{case, judge, learn, task};

/// Only a constant's sign matters, so three stand for all.
fn proves_with_its_network(problem: String) {
    for seed in 0..3 {
        let certificate = learn(&Task { seed, ..task(problem.clone()) }).unwrap();
        for constant in [-1, 0, 1] {
            let mut file = CertificateFile::from_json(&certificate).unwrap();
            let barrier = file.networks.iter_mut().find(|network| network.name == "B").unwrap();
            let last = barrier.value.layers.last_mut().unwrap();
            last.weights.iter_mut().for_each(|row| row.fill(Rational::ZERO));
            last.bias.fill(constant.into());
            let verdict = judge(&problem, &file.to_json());
            assert!(
                matches!(verdict, Feedback::Refuted(_)),
                "seed {seed}, B = {constant}: {verdict:?}"
            );
        }
    }
}

#[test]
fn the_papers_non_polynomial_system() {
    proves_with_its_network(case("paper-non-polynomial"));
}

#[test]
fn the_papers_three_states() {
    proves_with_its_network(case("paper-three-dim"));
}

#[test]
fn the_papers_vehicle() {
    proves_with_its_network(case("paper-vehicle").replace("\ndelta = 1\n", "\ndelta = 1.3\n"));
}

#[test]
fn the_pendulum() {
    proves_with_its_network(case("pendulum"));
}

#[test]
fn the_hidden_load() {
    proves_with_its_network(case("hidden-load"));
}
