//! Whole proofs: the header, and what a proof is tied to.

use opacert_files::{parse_problem, read_evidence};
use opacert_kernel::{Accepted, Proof, Rejection, replay};

/// Written by the first release. It must replay, as it is, in every later one.
const PROOF: &str = include_str!("middle.proof");
const PROBLEM: &str = include_str!("../../../../examples/cases/middle/problem.toml");
const CERTIFICATE: &str = include_str!("../../../../examples/cases/middle/valid-nearer-side.json");

fn judge(problem: &str, certificate: &str, proof: &str) -> Result<Accepted, Rejection> {
    let problem = parse_problem(problem).unwrap();
    replay(&problem, &read_evidence(certificate, &problem).unwrap(), &proof.parse()?)
}

#[test]
fn a_stored_proof_replays_however_it_was_saved() {
    assert_eq!(PROOF.parse::<Proof>().unwrap().to_string(), PROOF);
    for proof in [PROOF.to_owned(), format!("\u{feff}{}\r\n", PROOF.replace('\n', " \r\n"))] {
        assert!(judge(PROBLEM, CERTIFICATE, &proof).is_ok());
    }
}

#[test]
fn a_proof_of_something_else_is_refused_even_where_that_is_true() {
    let looser = judge(&PROBLEM.replace("delta = 1.2", "delta = 1.3"), CERTIFICATE, PROOF);
    assert!(matches!(looser, Err(Rejection::OtherDelta { .. })), "{looser:?}");
    let narrower = PROBLEM.replace("4 < x < 6", "4.5 < x < 6");
    assert_eq!(judge(&narrower, CERTIFICATE, PROOF), Err(Rejection::OtherClaim));
    assert_eq!(
        judge(PROBLEM, &CERTIFICATE.replace("- 1", "- 1.1"), PROOF),
        Err(Rejection::OtherClaim)
    );
}

#[test]
fn a_missing_section_or_last_step_is_no_proof() {
    let unfinished = Err(Rejection::Unfinished("start-related".to_owned()));
    let (without_section, _) = PROOF.split_once("query start-related").unwrap();
    assert_eq!(judge(PROBLEM, CERTIFICATE, without_section), unfinished);
    let (without_step, _) =
        PROOF.split_once("\nquery step-related").unwrap().0.rsplit_once('\n').unwrap();
    assert_eq!(judge(PROBLEM, CERTIFICATE, without_step), unfinished);
}

#[test]
fn a_wrong_header_is_named() {
    assert_eq!("".parse::<Proof>(), Err(Rejection::NotAProof));
    assert_eq!(CERTIFICATE.parse::<Proof>(), Err(Rejection::NotAProof));
    assert_eq!("opacert-proof 2".parse::<Proof>(), Err(Rejection::Version("2".to_owned())));
    assert_eq!("opacert-proof 1\ndelta x".parse::<Proof>(), Err(Rejection::Layout(2)));
    assert_eq!(
        "opacert-proof 1\ndelta 1\nclaim a\n1 part".parse::<Proof>(),
        Err(Rejection::Layout(4))
    );
}
