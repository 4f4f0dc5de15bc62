//! The cases with known answers, judged by the solvers alone.

use opacert_host::Stop;
use opacert_model::{Evidence, Obligation};

use super::Status;
use super::{case, case_file, claim, implication, panel, worst_status};
use crate::{Finding, task::Plan};

#[test]
fn any_two_solvers_accept_the_learned_certificates() {
    for solvers in [["highs", "scip"], ["scip", "cbc"], ["cbc", "highs"]] {
        for name in ["paper-three-dim/valid-learned", "paper-non-polynomial/valid-learned"] {
            let report = panel(&solvers).assure(&claim(name), Stop::NEVER);
            assert!(
                report.holds(),
                "{name}: {:?}",
                report.rows.iter().map(|it| &it.finding).collect::<Vec<_>>()
            );
            assert_eq!(report.solvers, solvers);
        }
    }
}

#[test]
fn no_invalid_evidence_holds_and_clear_violations_are_found() {
    let expected: toml::Table = case_file("expected.toml").parse().unwrap();
    let (panel, mut refuted) = (panel(&["scip", "highs"]), 0);
    for (folder, entry) in &expected {
        for (file, reason) in
            entry.get("rejected").and_then(|it| it.as_table()).into_iter().flatten()
        {
            let mut queries = claim(&format!("{folder}/{file}"));
            queries.retain(|query| Some(query.obligation.name()) == reason.as_str());
            let report = panel.assure(&queries, Stop::NEVER);
            assert!(!report.holds() && report.disagreements.is_empty(), "{folder}/{file}");
            let is_clear = ["paper-method", "invalid-decoy-", "invalid-start-is-"]
                .iter()
                .any(|it| file.contains(it));
            assert!(!is_clear || report.counterexamples().count() == 1, "{folder}/{file}");
            refuted += report.counterexamples().count();
        }
    }
    assert!(refuted >= 16, "{refuted}");
}

#[test]
fn witnesses_are_judged_too() {
    for (name, delta) in [
        ("escape/witness-rest", "2"),
        ("logistic/witness-fastest", "0.2"),
        ("paper-three-dim/witness-at-start", "0.8"),
        ("sprint/witness-full-speed", "4.9"),
        ("thermostat/witness-short-cycle", "0.5"),
        ("insulation/witness-cold-spell", "4"),
    ] {
        let (problem, evidence) = case(name, Some(delta));
        let report = panel(&["highs", "scip"]).assure(&evidence.claim(&problem), Stop::NEVER);
        assert!(report.holds(), "{name}: {:?}", report.rows.last().unwrap().answers);
    }
}

#[test]
fn a_bound_of_zero_is_no_proof() {
    let report = panel(&["highs", "scip"])
        .assure(&[implication("x <= y and y <= 0.3*x", "x + y <= 0")], Stop::NEVER);
    assert!(matches!(&report.rows[0].finding, Finding::Open(why) if why.contains("no margin")));
}

#[test]
fn a_violation_is_found_inside_an_open_premise() {
    let report = panel(&["highs"])
        .search(&[implication("x + y < 1 and x - y < 1", "x <= 0.99")], Stop::NEVER);
    assert_eq!(report.counterexamples().count(), 1);
}

#[test]
fn solvers_are_asked_even_when_all_is_settled() {
    let queries = claim("paper-vehicle/valid-line");
    let report = panel(&["highs", "cbc"]).cross_check(&queries, Stop::NEVER);
    assert!(report.holds() && queries.iter().all(|query| Plan::new(query).tasks.is_empty()));
    assert_eq!(report.solvers, ["highs", "cbc"]);
    assert_eq!(worst_status(&report, "cbc"), Some(Status::NoMargin));
}

#[test]
fn a_violation_on_an_input_of_zero_width_is_found() {
    let report = panel(&["highs"])
        .search(&[implication("y == 0", "relu(x - 1.9 + y) <= 0.05")], Stop::NEVER);
    let counterexample = report.counterexamples().next().unwrap();
    assert!(
        counterexample.obligation == Obligation::StepRelated
            && counterexample.point[1].value.is_zero()
    );
}

#[test]
fn the_papers_optima_are_those_worked_out_by_hand() {
    let (problem, Evidence::Certificate(certificate)) = case("middle/valid-nearer-side", None)
    else {
        panic!("it is a certificate");
    };
    // B is |x − x̂| − 1, the decoy starts up to 1 away, δ is 1.2, and nothing moves.
    let optima = panel(&["highs"]).paper_optima(&problem, &certificate, Stop::NEVER);
    for (optimum, (value, met)) in optima.iter().zip([(0.0, None), (0.2, Some(true)), (0.0, None)])
    {
        assert!(
            (optimum.lower.0 - value).abs() < 1e-5 && (optimum.upper.0 - value).abs() < 1e-5,
            "{optimum:?}"
        );
        assert_eq!(optimum.met, met, "{optimum:?}");
    }
    assert_eq!(
        optima[1].summary,
        "(24) the least B where the outputs differ by more than δ is 0.2; wanted > 0: met"
    );
}

#[test]
fn the_papers_own_method_meets_its_conditions_and_is_invalid() {
    let (problem, Evidence::Certificate(certificate)) =
        case("paper-three-dim/invalid-paper-method", None)
    else {
        panic!("it is a certificate");
    };
    for optimum in panel(&["scip"]).paper_optima(&problem, &certificate, Stop::NEVER) {
        assert!(
            optimum.met == Some(true) && optimum.upper.0 - optimum.lower.0 < 0.01,
            "{optimum:?}"
        );
    }
}
