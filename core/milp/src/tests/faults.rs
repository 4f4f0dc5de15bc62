//! Solvers that lie, crash or hang never make a query hold, and are named.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use opacert_host::Stop;
use opacert_model::Query;

use super::Status;
use super::{implication, solvers_named, with_bad_plugins, worst_status};
use crate::Report;

/// The greatest x + y is 1.5, and only a solver can tell.
fn at_most(limit: &str) -> Vec<Query> {
    vec![implication("abs(x) + 2*abs(y) <= 2 and x <= 1", &format!("x + y <= {limit}"))]
}

fn assure(solvers: &[&str], queries: &[Query], stop: Stop) -> Report {
    let mut report = Report::default();
    with_bad_plugins(|host| report = solvers_named(host, solvers, "uniform").assure(queries, stop));
    report
}

fn named(report: &Report) -> Vec<&str> {
    report.disagreements.iter().map(|it| it.solver.as_str()).collect()
}

#[test]
fn a_false_bound_is_named_and_hides_no_violation() {
    for liar in ["solver-false-infeasible", "solver-false-bound"] {
        let report = assure(&[liar, "highs"], &at_most("1.4"), Stop::NEVER);
        assert_eq!((named(&report), report.counterexamples().count()), (vec![liar], 1));
        assert!(report.disagreements[0].reason.contains("exact counterexample"));
        assert_eq!(worst_status(&report, liar), Some(Status::Contradicts));
    }
}

#[test]
fn two_liars_who_agree_prove_nothing() {
    let liars = ["solver-false-infeasible", "solver-false-bound"];
    let report = assure(&liars, &at_most("1.4"), Stop::NEVER);
    assert!(!report.holds());
    assert_eq!(named(&report), liars);
}

#[test]
fn a_shaved_bound_does_not_make_a_margin() {
    let report = assure(&["highs", "solver-shaves", "scip"], &at_most("1.5"), Stop::NEVER);
    assert!(!report.holds());
    assert_eq!(named(&report), ["solver-shaves"]);
    assert!(report.disagreements[0].reason.contains("`highs` has a point"));
}

#[test]
fn a_negative_incumbent_with_a_positive_bound_is_no_proof() {
    assert!(assure(&["highs", "scip"], &at_most("1.6"), Stop::NEVER).holds());
    let report = assure(&["highs", "solver-leaves-a-gap"], &at_most("1.6"), Stop::NEVER);
    assert!(!report.holds());
    assert_eq!(worst_status(&report, "solver-leaves-a-gap"), Some(Status::Loose));
}

#[test]
fn one_solver_under_two_names_counts_once() {
    let report = assure(&["highs", "solver-again"], &at_most("1.6"), Stop::NEVER);
    assert!(!report.holds());
    assert_eq!(worst_status(&report, "solver-again"), Some(Status::Agreed));
}

#[test]
fn a_crash_a_nan_or_a_false_point_is_no_answer() {
    for bad in
        ["solver-panics", "solver-aborts", "solver-exits", "solver-nan", "solver-false-point"]
    {
        let report = assure(&["highs", bad], &at_most("1.6"), Stop::NEVER);
        assert!(!report.holds() && report.counterexamples().count() == 0, "{bad}");
        assert_eq!(worst_status(&report, bad), Some(Status::Failed));
        assert!(
            report.warnings.len() == 1 && report.warnings[0].contains(bad),
            "{:?}",
            report.warnings
        );
        assert_eq!(report.solvers, ["highs"]);
    }
    assert!(assure(&["solver-aborts", "highs", "cbc"], &at_most("1.6"), Stop::NEVER).holds());
}

#[test]
fn a_solver_that_hangs_is_left_at_the_deadline() {
    let stop = Stop::after(Duration::from_secs(1));
    let report = assure(&["solver-hangs", "highs"], &at_most("1.6"), stop);
    assert!(!report.holds());
    assert_eq!(worst_status(&report, "solver-hangs"), Some(Status::TimedOut));
}

#[test]
fn a_cancelled_call_vouches_for_nothing() {
    let cancel = AtomicBool::new(true);
    let stop = Stop::new(None, &cancel);
    let report = assure(&["highs", "scip"], &at_most("1.6"), stop);
    assert!(!report.holds() && report.rows.len() == 1);
}

#[test]
fn only_a_real_gap_contradicts_a_proof() {
    let mut report = assure(&["highs", "solver-leaves-a-gap"], &at_most("1.5"), Stop::NEVER);
    report.compare_with_proof("step-related");
    assert_eq!(named(&report), [""; 0]);
    let mut report = assure(&["highs", "solver-false-alarm"], &at_most("1.5"), Stop::NEVER);
    report.compare_with_proof("step-related");
    assert_eq!(named(&report), ["solver-false-alarm"]);
}

#[test]
fn a_failing_breakpoint_plugin_only_costs_time() {
    with_bad_plugins(|host| {
        let queries = [implication("0 <= x <= 1", "exp(x) - 2*x >= 0.6")];
        let report =
            solvers_named(host, &["highs", "scip"], "pwl-reverses").assure(&queries, Stop::NEVER);
        assert!(report.holds());
        assert!(report.warnings[0].contains("pwl-reverses"));
    });
}
