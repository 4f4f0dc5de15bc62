//! Our own plugins pass their suites, and wrong ones fail for the right reason.

use opacert_conformance::{Outcome, run};
use opacert_host::{Host, Stop};

use crate::{DEFAULTS, installed, misbehaving};

fn shortfalls(host: &Host, name: &str) -> Vec<String> {
    let checks = run(host, name, DEFAULTS, Stop::NEVER).unwrap();
    assert!(checks.len() > 3, "{checks:?}");
    let missed = checks.into_iter().filter(|check| check.outcome != Outcome::Passed);
    missed.map(|check| format!("{}: {:?}", check.name, check.outcome)).collect()
}

macro_rules! pass {
    ($($plugin:ident)+) => {$(
        #[test]
        fn $plugin() {
            assert_eq!(shortfalls(&installed(), stringify!($plugin)), [""; 0]);
        }
    )+};
}

pass!(highs scip cbc uniform adaptive rooms platoon ode linear);

#[test]
fn wrong_plugins_fail() {
    let (host, _folder) = misbehaving();
    for (name, reason) in [
        ("dynamics-nan", "NaN"),
        ("dynamics-wavers", "two calls differ"),
        ("dynamics-oversteps", "it sets `delta`"),
        ("dynamics-divides", "a formula is undefined at"),
        ("dynamics-trusts", "with n = 0, plugin `dynamics-trusts` panicked"),
        ("learner-aborts", "crashed"),
        ("learner-nan", "its loss is NaN"),
        ("learner-wavers", "two sessions differ"),
        ("learner-babbles", "its candidate cannot be read"),
        ("learner-prints", "none of its 2 proposals was valid"),
        ("pwl-panics", "panicked: on purpose"),
        ("pwl-prints", "it printed"),
        ("pwl-nan", "a breakpoint is NaN"),
        ("pwl-reverses", "do not increase"),
        ("pwl-wavers", "two calls for exp differ"),
        ("solver-aborts", "crashed"),
        ("solver-nan", "the bound is NaN"),
        ("solver-false-infeasible", "its bound -inf is below the maximum"),
        ("solver-false-bound", "its bound -1000 is below the maximum"),
        ("solver-false-point", "its point breaks row"),
        ("solver-shaves", "its bound 1.499 is below the maximum 1.5"),
        ("solver-hangs", "overran its time limit"),
    ] {
        let shortfalls = shortfalls(&host, name);
        assert!(
            shortfalls.iter().any(|line| line.contains("Failed") && line.contains(reason)),
            "{name}: {shortfalls:#?}"
        );
    }
}
