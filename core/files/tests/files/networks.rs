//! Layers with other activations than the usual, and with a normalization.

use opacert_files::{CertificateFile, FEATURES, is_readable_with, parse_problem, reread_problem};

use crate::{assert_refused, edited, enclosure, numbers, with_step};

const LAYERS: &str = r#"[
    { "activation": ["tanh", "sigmoid", "linear"], "weights": [[1], [2], [3]], "bias": [0, 1, 0] },
    { "weights": [[1, 1, 1], [-1, -1, -1]], "mean": [1, 0], "variance": [2, 3], "bias": [0.5, 0] },
    { "activation": "tanh", "weights": [[0.25, 7]], "bias": [0] }
]"#;

fn problem() -> String {
    with_step("N(x)") + "[networks]\nN = " + &LAYERS.replace(':', " =")
}

fn certificate(layers: &str) -> String {
    format!(
        r#"{{ "format": "opacert-certificate/1", "barrier": "N(x)", "networks": {{ "N": {layers} }} }}"#
    )
}

fn all_features() -> Vec<String> {
    FEATURES.iter().map(ToString::to_string).collect()
}

#[test]
fn a_network_has_the_value_of_its_formula_and_keeps_it_when_saved() {
    let sum = 0.5_f64.tanh() + 1.0 / (1.0 + (-2.0_f64).exp()) + 1.5;
    let expected = (0.25 * ((sum - 1.0) / 2.0_f64.sqrt() + 0.5)).tanh();
    let file = reread_problem(&problem()).unwrap();
    let saved = parse_problem(&file.as_solved(&file.problem.delta)).unwrap();
    for problem in [&file.problem, &saved] {
        let value = enclosure(&problem.graph, problem.dynamics[0], &numbers("0.5 0")).unwrap();
        assert!((value.middle().to_f64() - expected).abs() < 1e-14);
    }
}

#[test]
fn a_certificate_is_written_as_it_was_read() {
    let file = CertificateFile::from_json(&certificate(LAYERS)).unwrap();
    assert_eq!(CertificateFile::from_json(&file.to_json()).unwrap(), file);
}

#[test]
fn the_first_release_is_sent_only_the_keys_that_it_knows() {
    let file = reread_problem(&problem()).unwrap();
    assert!(file.beyond_reader(&[]).unwrap().contains("`layer-kinds`"));
    assert_eq!(file.beyond_reader(&all_features()), None);

    let spelt_out = certificate(r#"[{ "activation": "linear", "weights": [[1]], "bias": [0] }]"#);
    assert!(!is_readable_with(&spelt_out, &[]) && is_readable_with(&spelt_out, &all_features()));
    assert!(is_readable_with(&CertificateFile::from_json(&spelt_out).unwrap().to_json(), &[]));
}

#[test]
fn slips_are_refused() {
    for (old, new, culprit, words) in [
        ("\"sigmoid\"", "\"sigmod\"", "\"sigmod\"", "unknown kind of activation"),
        (", \"linear\"", "", "[\"tanh\", \"sigmoid\"]", "expected 3 activations"),
        ("[2, 3]", "[2, -0.0]", "-0.0", "above 0"),
        ("[2, 3]", "[22]", "[22]", "expected 2 variances"),
        ("[1, 0], \"variance\"", "[11], \"variance\"", "[11]", "expected 2 means"),
    ] {
        assert_refused(&edited(&problem(), old, new), culprit, words);
    }
    let without_variance = edited(&problem(), "\"variance\" = [2, 3],", "");
    assert!(parse_problem(&without_variance).unwrap_err().message.contains("`variance`"));
}
