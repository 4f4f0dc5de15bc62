//! The neural learner through the real program.

use opacert_tests::{Scratch, case, root};

/// Has the neural learner prove a case, and returns the result and the certificate.
fn prove(name: &str, more: &[&str]) -> (serde_json::Value, String) {
    let (scratch, problem) = (Scratch::default(), case(&format!("{name}/problem.toml")));
    let common =
        ["verify", &problem, "--learner", "neural", "--timeout", "900", "--json", "--out", "out"];
    let result = scratch.opacert(&[&common, more].concat()).exits(0).json();
    assert_eq!(result["learner"], "neural");
    (result, scratch.read("out/certificate.json"))
}

#[test]
fn the_same_seed_gives_the_same_proved_certificate() {
    let [first, again] = [(); 2].map(|()| prove("pendulum", &["--seed", "7", "--threads", "1"]));
    assert_eq!(first.0["assurance"], "exact");
    assert_eq!(first.1, again.1);
}

#[test]
fn its_certificates_have_room_for_float_solvers() {
    for name in ["paper-non-polynomial", "paper-three-dim"] {
        let (result, _) = prove(name, &["--assurance", "solvers", "--solver", "highs,cbc"]);
        assert_eq!(result["assurance"], "solvers");
    }
}

#[test]
fn the_papers_settings_shape_the_networks() {
    let config = root().join("examples/configs/paper-table-1.toml").display().to_string();
    let (_, certificate) = prove("paper-non-polynomial", &["--config", &config]);
    let certificate: serde_json::Value = serde_json::from_str(&certificate).unwrap();
    for name in ["B", "p"] {
        assert_eq!(certificate["networks"][name][0]["bias"].as_array().map(Vec::len), Some(16));
    }
}

#[test]
fn a_bad_setting_is_refused() {
    Scratch::with(&[("opacert.toml", "[plugins.neural]\nmargins = [0.1]\n")])
        .opacert(&["verify", &case("pendulum/problem.toml"), "--learner", "neural"])
        .is_refused("`margins` takes 4 numbers");
}
