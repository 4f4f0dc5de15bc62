//! The cases with known answers, judged by the solvers alone.

use opacert_budget::Budget;
use opacert_model::{Evidence, Obligation};

use super::{case, case_file, claim, implication, panel, worst_status};
use crate::{Finding, Status};

#[test]
fn any_two_solvers_accept_the_learned_certificates() {
    for solvers in [["highs", "scip"], ["scip", "cbc"], ["cbc", "highs"]] {
        for name in ["paper-three-dim/valid-learned", "paper-non-polynomial/valid-learned"] {
            let report = panel(&solvers).assure(&claim(name), &Budget::unlimited());
            assert!(
                report.holds(),
                "{name}: {:?}",
                report.rows.iter().map(|it| &it.finding).collect::<Vec<_>>()
            );
            assert_eq!(report.solvers(), solvers);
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
            let report = panel.assure(&queries, &Budget::unlimited());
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
        let report =
            panel(&["highs", "scip"]).assure(&evidence.claim(&problem), &Budget::unlimited());
        assert!(report.holds(), "{name}: {:?}", report.rows.last().unwrap().cells);
    }
}

#[test]
fn a_bound_of_zero_is_no_proof() {
    let report = panel(&["highs", "scip"])
        .assure(&[implication("x <= y and y <= 0.3*x", "x + y <= 0")], &Budget::unlimited());
    assert!(matches!(&report.rows[0].finding, Finding::Open(why) if why.contains("no margin")));
}

#[test]
fn a_violation_is_found_inside_an_open_premise() {
    let report = panel(&["highs"])
        .search(&[implication("x + y < 1 and x - y < 1", "x <= 0.99")], &Budget::unlimited());
    assert_eq!(report.counterexamples().count(), 1);
}

#[test]
fn solvers_are_asked_even_when_all_is_settled() {
    let report = panel(&["highs", "cbc"])
        .cross_check(&claim("paper-vehicle/valid-line"), &Budget::unlimited());
    assert!(report.holds() && report.rows.iter().all(|row| row.parts == row.settled));
    assert_eq!(report.solvers(), ["highs", "cbc"]);
    assert_eq!(worst_status(&report, "cbc"), Some(Status::NoMargin));
}

#[test]
fn a_violation_on_an_input_of_zero_width_is_found() {
    let report = panel(&["highs"])
        .search(&[implication("y == 0", "relu(x - 1.9 + y) <= 0.05")], &Budget::unlimited());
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
    let optima = panel(&["highs"]).paper_optima(&problem, &certificate, &Budget::unlimited());
    for (optimum, (value, met)) in optima.iter().zip([(0.0, None), (0.2, Some(true)), (0.0, None)])
    {
        assert!(
            (optimum.lower - value).abs() < 1e-5 && (optimum.upper - value).abs() < 1e-5,
            "{optimum}"
        );
        assert_eq!(optimum.met, met, "{optimum}");
    }
    assert_eq!(
        optima[1].to_string(),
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
    for optimum in panel(&["scip"]).paper_optima(&problem, &certificate, &Budget::unlimited()) {
        assert!(optimum.met == Some(true) && optimum.upper - optimum.lower < 0.01, "{optimum}");
    }
}
