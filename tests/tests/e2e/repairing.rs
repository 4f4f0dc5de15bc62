//! `repair`: the least change that is proved to hide the secret, and the ranking of constants.

use opacert_tests::Scratch;
use serde_json::{Value, json};

use crate::designs::{self, culture_threshold, meter_threshold};

/// Where a falling threshold gets down to δ.
fn best(mut leaks: f64, mut opaque: f64, delta: f64, threshold: impl Fn(f64) -> f64) -> f64 {
    for _ in 0..50 {
        let middle = leaks.midpoint(opaque);
        *(if threshold(middle) <= delta { &mut opaque } else { &mut leaks }) = middle;
    }
    opaque
}

#[track_caller]
fn assert_near(found: &Value, own: f64, best: f64) {
    let excess = (found.as_f64().unwrap() - own) / (best - own);
    assert!((1.0..1.02).contains(&excess), "{found} for {best}");
}

#[test]
fn a_linear_plant_is_mended_with_a_certificate_that_replays() {
    let scratch = designs::folder();
    let run = scratch
        .line("repair meter.toml --vary smoothing=0.5:0.999 --set ordinary=2.2 --out out --json");
    let result = run.exits(0).json();
    assert_eq!((&result["verdict"], &result["assurance"]), (&json!("opaque"), &json!("exact")));
    let found = &result["values"]["smoothing"];
    assert_near(found, 0.9, best(0.9, 1.0, 0.8, |it| meter_threshold(it, 2.2)));
    let replay = "check meter.toml out/certificate.json --proof out/proof --set ordinary=2.2";
    scratch.line(&format!("{replay},smoothing={found}")).exits(0);
    assert!(
        scratch.read("out/report.html").contains(&format!("Change smoothing from 0.9 to {found}"))
    );
}

#[test]
fn a_nonlinear_plant_is_mended() {
    let run = designs::folder()
        .line("repair culture.toml --vary seed=0.05:0.9 --threads 1 --timeout 900 --json");
    assert_near(
        &run.exits(0).json()["values"]["seed"],
        0.1,
        best(0.1, 0.9, 0.25, culture_threshold),
    );
}

#[test]
fn two_constants_share_the_change_by_their_ranges() {
    let line =
        "repair meter.toml --vary smoothing=0.8:1 --vary ordinary=1:2.9 --json --timeout 900";
    let result = designs::folder().line(line).exits(0).json();
    let distance = |ordinary: f64| {
        let smoothing = best(0.9, 1.0, 0.8, |it| meter_threshold(it, ordinary));
        ((smoothing - 0.9) / 0.2).hypot((ordinary - 2.0) / 1.9)
    };
    let least = (0..900).map(|it| distance(2.0 + 0.001 * f64::from(it))).fold(f64::MAX, f64::min);
    assert_near(&result["repair"]["distance"], 0.0, least);
}

#[test]
fn what_is_opaque_is_changed_no_more_than_its_range_demands() {
    let scratch = designs::folder();
    let run = scratch.line("repair meter.toml --vary smoothing=0.5:1 --delta 2");
    run.exits(0).prints("opaque at δ = 2 with smoothing = 0.9 No change is needed.");
    let run = scratch.line("repair meter.toml --vary smoothing=0.98:1 --json");
    assert_eq!(run.exits(0).json()["values"], json!({ "smoothing": 0.98 }));
}

#[test]
fn values_that_are_refused_are_passed_over() {
    // From 3 on, the secret and non-secret sets meet.
    let run = designs::folder().line("repair meter.toml --vary ordinary=0:10 --json --timeout 900");
    assert_near(
        &run.exits(0).json()["values"]["ordinary"],
        2.0,
        best(2.0, 3.0, 0.8, |it| meter_threshold(0.9, it)),
    );
}

#[test]
fn a_range_that_cannot_help_ends_with_proved_leaks() {
    let run = designs::folder().line("repair meter.toml --vary smoothing=0.5:0.92 --json");
    let result = run.exits(1).json();
    assert_eq!(
        (&result["evidence"], &result["values"]),
        (&json!("witness"), &json!({ "smoothing": 0.92 }))
    );
    let tried = result["repair"]["tried"].as_array().unwrap();
    assert!(tried.len() >= 3 && tried.iter().all(|it| it["verdict"] == "not-opaque"), "{result}");
}

#[test]
fn a_search_that_is_cut_short_claims_nothing() {
    let run =
        designs::folder().line("repair culture.toml --vary seed=0.05:0.9 --timeout 0.005 --json");
    assert_eq!(run.exits(3).json()["verdict"], "unknown");
}

#[test]
fn leaks_beside_a_point_that_is_undecided_are_no_verdict() {
    // At a gain of 1 the two sets meet at √2 alone, which no exact point shows.
    let problem = "delta = 0.1\nhorizon = 1\nconstants.gain = 1.5\nstate.x = [0, 2]\ndynamics.x = 'x'\n\
        output.y = 'gain*x'\nsets = { secret = 'x > 1', non_secret = 'x <= 1 or (x^2 - 2)^2 <= 1 - gain' }";
    let scratch = Scratch::with(&[("p.toml", problem)]);
    scratch.line("repair p.toml --vary gain=1.1:2 --timeout 900").exits(1);
    let result = scratch.line("repair p.toml --vary gain=1:2 --timeout 900 --json").exits(3).json();
    let tried = result["repair"]["tried"].as_array().unwrap();
    assert!(tried.len() >= 3 && tried.iter().all(|it| it["verdict"] == "not-opaque"), "{result}");
}

/// What a problem reads, such as a network, may have changed while its file has not.
#[test]
fn an_earlier_repair_does_not_stand_in_for_one_that_finds_nothing() {
    let (scratch, line) = (designs::folder(), "repair culture.toml --vary seed=0.6:0.9 --out out");
    let verdict =
        |file| serde_json::from_str::<Value>(&scratch.read(file)).unwrap()["verdict"].clone();
    scratch.line(&format!("{line} --timeout 900")).exits(0);
    scratch.line(&format!("{line} --timeout 0.001")).exits(3);
    assert_eq!(["out/result.json", "out/kept-1/result.json"].map(verdict), ["unknown", "opaque"]);
    assert!(!scratch.path("out/certificate.json").exists());
}

#[test]
fn constants_are_ranked_by_what_they_do_to_the_threshold() {
    let result = designs::folder().line("repair meter.toml --json").exits(0).json();
    let ranking = result["ranking"].as_array().unwrap();
    let names: Value = ranking.iter().map(|it| it["name"].clone()).collect();
    assert_eq!(names, json!(["smoothing", "ordinary", "heavy"]));
    let higher = ranking[1]["higher"]["threshold"].as_f64().unwrap();
    assert!((higher / meter_threshold(0.9, 2.2) - 1.0).abs() < 0.01, "{result}");
    assert_eq!(ranking[2]["effect"], 0.0);
    crate::tank().line("repair tank.toml").is_refused("has no constants to rank");
}

#[test]
fn bad_ranges_are_refused() {
    let scratch = designs::folder();
    for (vary, cause) in [
        ("smothing=0:1", "did you mean `smoothing`?"),
        ("smoothing=1:0", "from low to high"),
        ("smoothing=0:1:5", "LOW:HIGH"),
        ("heavy=3:4 --vary heavy=3:5", "varied twice"),
        ("ordinary=3.1:3.4", "meter.toml"),
    ] {
        scratch.line(&format!("repair meter.toml --vary {vary}")).is_refused(cause);
    }
}
