//! What a handle does when its plugin goes wrong or its caller stops waiting.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use opacert_abi::{Answer, Column, Feedback, Milp, Row, Stops};
use opacert_host::{Error, Fault, Host, Stop};
use opacert_test_plugins::{eventually, workers_for};

use crate::{DEFAULTS, host_with, misbehaving};

fn up_to(high: f64, objective: f64) -> Milp {
    Milp { columns: vec![Column { low: 0.0, high, integer: false, objective }], rows: Vec::new() }
}

fn solve(host: &Host, name: &str, milp: &Milp, limit: Stop) -> Result<Answer, Error> {
    host.solver(name, DEFAULTS, Stop::NEVER)?.solve(milp, &Stops::after(600.0), limit)
}

#[test]
fn a_crash_costs_one_answer() {
    let (host, _folder) = misbehaving();
    for (name, words) in [
        ("solver-panics", "plugin `solver-panics` panicked: on purpose"),
        ("solver-aborts", "plugin `solver-aborts` crashed (signal: 6"),
        ("solver-exits", "plugin `solver-exits` crashed (exit status: 0)"),
    ] {
        let mut solver = host.solver(name, DEFAULTS, Stop::NEVER).unwrap();
        for _ in 0..2 {
            let error =
                solver.solve(&up_to(2.0, 1.0), &Stops::after(60.0), Stop::NEVER).unwrap_err();
            assert!(error.to_string().starts_with(words) && !error.is_bad_input(), "{error}");
        }
        assert_eq!(solve(&host, "solver-again", &up_to(2.0, 1.0), Stop::NEVER).unwrap().bound, 2.0);
    }
}

#[test]
fn a_deadline_kills_a_worker_that_hangs() {
    let (host, folder) = misbehaving();
    let error =
        solve(&host, "solver-hangs", &up_to(1.0, 1.0), Stop::after(Duration::from_millis(300)));
    assert_eq!(error, Err(Error::Deadline { plugin: "solver-hangs".into() }));
    drop(host);
    assert_eq!(workers_for(folder.path()), 0);
}

#[test]
fn cancelling_kills_the_worker_and_its_children() {
    let (host, folder) = misbehaving();
    let cancel = AtomicBool::new(false);
    thread::scope(|scope| {
        let call = scope.spawn(|| {
            solve(&host, "solver-forks", &up_to(1.0, 1.0), opacert_budget::Stop::new(None, &cancel))
        });
        eventually("the plugin started a child", || workers_for(folder.path()) == 2);
        cancel.store(true, Ordering::Relaxed);
        assert_eq!(call.join().unwrap(), Err(Error::Cancelled));
    });
    eventually("both were gone", || workers_for(folder.path()) == 0);
}

#[test]
fn workers_are_reused_and_outlive_the_thread_that_started_them() {
    let (host, folder) = misbehaving();
    let mut learner = thread::scope(|scope| {
        let start = || {
            let mut learner = host.learner("learner-prints", DEFAULTS, Stop::NEVER).unwrap();
            learner.start("", 0, None, Stop::NEVER).unwrap();
            learner
        };
        scope.spawn(start).join().unwrap()
    });
    learner.propose(&Feedback::None, Stop::NEVER).unwrap();
    drop(learner);
    solve(&host, "solver-again", &up_to(1.0, 1.0), Stop::NEVER).unwrap();
    assert_eq!(workers_for(folder.path()), 1);
    assert_eq!(
        host.warnings(),
        ["plugin `learner-prints` printed to standard output; the text was discarded"]
    );
}

#[test]
fn a_fault_ends_a_learners_session() {
    let (host, _folder) = misbehaving();
    let mut learner = host.learner("learner-nan", DEFAULTS, Stop::NEVER).unwrap();
    learner.start("", 0, None, Stop::NEVER).unwrap();
    let mut propose = || learner.propose(&Feedback::None, Stop::NEVER).unwrap_err();
    assert_eq!(
        propose(),
        Error::Faulty {
            plugin: "learner-nan".into(),
            fault: Fault::Malformed("its loss is NaN".into())
        }
    );
    assert!(matches!(propose(), Error::BadRequest { .. }));
}

#[test]
fn programs_that_solvers_misread_never_reach_them() {
    let host = host_with(&[]);
    let bound = |milp: Milp| solve(&host, "highs", &milp, Stop::NEVER).map(|answer| answer.bound);
    let with_row = |low, weight| Milp {
        rows: vec![Row { terms: vec![(0, weight)], low, high: 9.0 }],
        ..up_to(1.0, 1.0)
    };
    assert!(
        (1.0..1.001).contains(&bound(up_to(1e12, 1e-12)).unwrap()),
        "a tiny objective still counts"
    );
    assert_eq!(bound(with_row(1e-10, 1e-9)), Ok(1.0));
    assert_eq!(bound(with_row(1e-8, 1e-9)), Ok(f64::NEG_INFINITY));
    assert_eq!(bound(with_row(0.0, 1e13)), Ok(f64::INFINITY));
    assert_eq!(bound(up_to(-1.0, 1.0)), Ok(f64::NEG_INFINITY));
    assert_eq!(bound(Milp::default()), Ok(0.0));
    assert!(matches!(bound(with_row(0.0, f64::NAN)), Err(Error::BadRequest { .. })));
}
