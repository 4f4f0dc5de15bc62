//! Certificates and witnesses.

use opacert_files::{
    CertificateFile, Provenance, parse_problem, read_evidence, with_provenance, write_witness,
};
use opacert_model::{Certificate, Evidence, Problem, Witness};

use crate::problems::FULL;
use crate::{CERTIFICATE, PLANT, WITNESS, assert_blames, edited, exact, number, numbers, plant};

/// x, speed, u, x_hat, speed_hat, step.
const POINT: &str = "1 2 3 5 7 11";

fn certificate(text: &str, problem: &Problem) -> Certificate {
    match read_evidence(text, problem).unwrap() {
        Evidence::Certificate(certificate) => certificate,
        _ => panic!("a witness"),
    }
}

fn witness(text: &str, problem: &Problem) -> Witness {
    match read_evidence(text, problem).unwrap() {
        Evidence::Witness(witness) => witness,
        _ => panic!("a certificate"),
    }
}

fn plant_with(setting: &str) -> Problem {
    parse_problem(&format!("{setting}\n{PLANT}")).unwrap()
}

fn with_definitions(definitions: &str) -> String {
    edited(
        CERTIFICATE,
        "\"networks\"",
        &format!("\"definitions\": {{ {definitions} }}, \"networks\""),
    )
}

fn assert_all_refused(base: &str, problem: &Problem, rows: &[(&str, &str, &str, &str)]) {
    for (old, new, culprit, words) in rows {
        let text = edited(base, old, new);
        assert_blames(&read_evidence(&text, problem).unwrap_err(), &text, culprit, words);
    }
}

#[test]
fn a_certificate_may_use_its_networks_and_the_problems_names() {
    let base = with_definitions(r#""twice": "2*gap", "gap": "ahead_hat - ahead""#);
    for (barrier, expected) in [
        ("N(x, x_hat)", "3.5"),
        ("N(x, x_hat)[0]", "3.5"),
        ("-N(x, x_hat)[1]^2", "-121/9"),
        ("dt*speed_hat + step", "11.7"),
        ("twice", "9"),
    ] {
        let read = certificate(&edited(&base, "N(x, x_hat)", barrier), &plant_with("horizon = 20"));
        assert_eq!(exact(&read.graph, read.barrier, POINT), number(expected), "{barrier}");
    }
    let read = certificate(&edited(CERTIFICATE, "\"u\": \"u\"", "\"u\": \"push\""), &plant());
    assert_eq!(exact(&read.graph, read.decoy_input[0], POINT), number("0.3"));
}

#[test]
fn formulas_follow_the_problems_order_and_a_network_may_share_a_states_name() {
    let text =
        edited(CERTIFICATE, r#""x": "1", "speed": "speed""#, r#""speed": "x(x, 0)", "x": 4"#)
            .replace('N', "x");
    let read = certificate(&text, &plant());
    let start: Vec<_> =
        read.decoy_start.iter().map(|value| exact(&read.graph, *value, POINT)).collect();
    assert_eq!(start, numbers("4 0.5"));
}

#[test]
fn a_certificates_network_hides_the_plants_but_not_inside_its_definitions() {
    let problem = parse_problem(FULL).unwrap();
    let text = r#"{ "format": "opacert-certificate/1", "barrier": "N(x, 3)[1]",
        "decoy_start": { "x": 0, "gear": 2 }, "decoy_input": { "u": "push" } }"#;
    let own = edited(
        text,
        "} }",
        r#"}, "networks": { "N": [{ "weights": [[0, 0], [0, 0]], "bias": [0, 9] }] } }"#,
    );
    for (text, barrier) in [(text, "4.25"), (&own, "9")] {
        let read = certificate(text, &problem);
        assert_eq!(exact(&read.graph, read.barrier, "1 2 3 5"), number(barrier));
        let inputs: Vec<_> =
            read.decoy_input.iter().map(|value| exact(&read.graph, *value, "1 2 3 5")).collect();
        assert_eq!(inputs, numbers("9.25 5"), "the observed input is copied");
    }
}

#[test]
fn a_certificate_that_does_not_fit_is_refused() {
    assert_all_refused(
        CERTIFICATE,
        &plant(),
        &[
            ("N(x, x_hat)", "x + 0*u", "u", "the barrier cannot depend on an input"),
            ("N(x, x_hat)", "push", "push", "the barrier cannot depend on an input"),
            ("N(x, x_hat)", "push_hat", "push_hat", "no twin"),
            ("N(x, x_hat)", "step", "step", "`horizon`"),
            ("N(x, x_hat)", "y - y_hat", "y", "only a label"),
            ("N(x, x_hat)", "xhat", "xhat", "did you mean `x_hat`?"),
            ("N(x, x_hat)", "N(x)", "N", "takes 2 arguments"),
            (
                "\"x\": \"1\"",
                "\"x\": \"x_hat\"",
                "x_hat",
                "start cannot depend on the decoy's state",
            ),
            (
                "\"x\": \"1\"",
                "\"x\": \"ahead_hat\"",
                "ahead_hat",
                "start cannot depend on the decoy's state",
            ),
            ("\"x\": \"1\"", "\"x\": \"u\"", "u", "start cannot depend on an input"),
            ("\"x\": \"1\", ", "", "{", "the state `x` is missing"),
            ("\"x\": \"1\"", "\"x\": \"1\", \"\\u0078\": \"2\"", "\"\\u0078\"", "repeated key `x`"),
            ("\"u\": \"u\"", "", "{", "the input `u` is missing"),
            ("\"u\": \"u\"", "\"u\": \"u_hat\"", "u_hat", "no formula can use it"),
            ("\"u\": \"u\"", "\"w\": \"u\"", "\"w\"", "unknown input `w`"),
            ("\"barrier\"", "\"barier\"", "\"barier\"", "did you mean `barrier`?"),
            ("certificate/1", "certificate/3", "\"opacert-certificate/3\"", "unknown format"),
            ("\"N\": [", "\"abs\": [", "\"abs\"", "reserved"),
            ("[0, 0]", "[0, null]", "null", "expected a number"),
            ("[0, 0]", "[0, NaN]", "N", "not valid JSON"),
            ("\"networks\"", "\"provenance\": 1, \"networks\"", "1", "expected a table"),
        ],
    );
    assert_all_refused(
        &with_definitions("\"gap\": \"u\""),
        &plant(),
        &[
            ("N(x, x_hat)", "gap", "gap", "cannot depend on an input"),
            ("\"gap\"", "\"push\"", "\"push\"", "the problem has `push` too"),
            ("\"gap\"", "\"x\"", "\"x\"", "the problem has `x` too"),
            ("\"gap\"", "\"gap_hat\"", "\"gap_hat\"", "reserved"),
        ],
    );
}

#[test]
fn a_witness_is_read_and_written_exactly() {
    let problem = plant_with("notion = 'infinite-step'");
    let mut expected = Witness {
        start: numbers("1/10 0"),
        inputs: vec![numbers("1/20"), numbers("1/30")],
        secret_step: None,
    };
    assert_eq!(witness(WITNESS, &problem), expected);
    expected.secret_step = Some(2);
    let text = write_witness(&problem, &expected);
    assert!(text.contains("{\"u\": 0.05},\n    {\"u\": \"1/30\"}"), "{text}");
    assert_eq!(witness(&text, &problem), expected);
    assert_all_refused(&text, &problem, &[("\": 2", "\": 3", "3", "past the run's last step")]);
    assert_blames(&read_evidence(&text, &plant()).unwrap_err(), &text, "2", "infinite-step");
}

#[test]
fn a_witness_that_does_not_fit_is_refused() {
    assert_all_refused(
        WITNESS,
        &plant(),
        &[
            ("\"x\": 0.1, ", "", "{", "the state `x` is missing"),
            ("\"speed\"", "\"sped\"", "\"sped\"", "did you mean `speed`?"),
            ("\"speed\"", "\"x\"", "\"x\"", "repeated key"),
            ("{ \"u\": 5e-2 }", "{}", "{", "the input `u` is missing"),
            ("{ \"u\": 5e-2 }", "0.05", "0.05", "expected a table"),
            ("1/30", "pi", "\"pi\"", "not a number"),
            ("1/30", "0,5", "\"0,5\"", "not a number"),
            ("0.1", "0,1", "1", "a point, not a comma"),
            ("\"inputs\"", "\"input\"", "\"input\"", "did you mean `inputs`?"),
            ("\"format\": \"opacert-witness/1\",", "", "{", "`format` is missing"),
        ],
    );
}

#[test]
fn provenance_is_kept_and_changes_nothing_else() {
    let mut file = CertificateFile::from_json(CERTIFICATE).unwrap();
    file.provenance =
        Provenance::from_iter([("seed".into(), 1.into()), ("by".into(), vec!["a \"b\"\n"].into())]);
    assert_eq!(CertificateFile::from_json(&file.to_json()).unwrap(), file);

    let added = Provenance::from_iter([("seed".into(), 2.into())]);
    let text = with_provenance(&file.to_json(), &added).unwrap();
    file.provenance.extend(added.clone());
    assert_eq!(CertificateFile::from_json(&text).unwrap(), file);
    assert_eq!(
        witness(&with_provenance(WITNESS, &added).unwrap(), &plant()),
        witness(WITNESS, &plant())
    );
}
