//! `opacert bound`.

use std::io::{BufRead, BufReader};

use opacert_tests::{Run, Scratch, case, cases, command, opacert, root};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::{TANK, tank};

const STEADY: [&str; 5] = ["--json", "--threads", "1", "--timeout", "900"];

/// It leaks at 0 and is opaque at every other δ. No bracket is then narrow beside its upper end, so a
/// search for one never ends by itself.
const UNENDING: &str =
    "delta = 0.1\nstate.x = [0, 1]\ndynamics.x = 'x'\noutput.y = 'x'\nsets.secret = 'x == 0'";

fn bound(scratch: &Scratch, problem: &str, more: &[&str]) -> Run {
    scratch.opacert(&[&["bound", problem, "--out", "out"], &STEADY[..], more].concat())
}

fn ends(result: &Value) -> [f64; 2] {
    ["leaks_at", "opaque_at"].map(|key| result[key].as_f64().unwrap_or_else(|| panic!("{result}")))
}

/// Replays the proof in one of the two folders, and returns the δ that it holds at.
fn replayed(scratch: &Scratch, folder: &str, evidence: &str) -> Value {
    let [problem, evidence, proof] =
        ["problem.toml", evidence, "proof"].map(|file| format!("out/{folder}/{file}"));
    let result = scratch
        .opacert(&["check", &problem, &evidence, "--proof", &proof, "--json"])
        .exits(0)
        .json();
    assert_eq!(result["assurance"], "exact");
    result
}

#[test]
fn known_thresholds_are_bracketed_within_a_hundredth_with_proofs() {
    let names =
        ["paper-vehicle", "paper-three-dim", "paper-non-polynomial", "hidden-load", "middle"];
    for name in names {
        let known = cases().into_iter().find(|known| known.name == name).unwrap();
        let (scratch, [threshold, _]) = (Scratch::default(), known.threshold.unwrap());
        let result = bound(&scratch, &known.problem(), &[]).exits(0).json();
        let [lower, upper] = ends(&result);
        assert!(lower <= threshold && threshold <= upper, "{name}: {lower}, {upper}");
        assert!(upper - lower <= 0.010_000_1 * upper, "{name}: {lower}, {upper}");
        assert_eq!(result["always_leaks"], false);
        assert_eq!(replayed(&scratch, "leaks", "witness.json")["delta"], result["leaks_at"]);
        assert_eq!(replayed(&scratch, "opaque", "certificate.json")["delta"], result["opaque_at"]);
    }
}

#[test]
fn a_bracket_closes_where_inputs_have_levels() {
    let (scratch, problem) = (Scratch::default(), case("speedometer/problem.toml"));
    let options = ["--precision", "0.007", "--learner", "polyhedral"];
    let [lower, upper] = ends(&bound(&scratch, &problem, &options).exits(0).json());
    // No single causal decoy does with less than 0.08.
    assert!(lower <= 1.0 / 14.0 && upper < 0.079, "{lower}, {upper}");
    assert_eq!(replayed(&scratch, "opaque", "certificate.json")["delta"], upper);
}

#[test]
fn a_leak_by_a_wall_holds_at_every_delta() {
    let (scratch, problem) = (Scratch::default(), case("escape/problem.toml"));
    let result = bound(&scratch, &problem, &[]).exits(0).json();
    assert_eq!((&result["always_leaks"], &result["opaque_at"]), (&true.into(), &Value::Null));
    assert_eq!(scratch.list("out"), ["leaks", "report.html", "result.json"]);
    scratch.opacert(&["check", &problem, "out/leaks/witness.json", "--delta", "1e30"]).exits(0);
}

#[test]
fn each_end_names_its_own_kind_of_evidence() {
    // The flowpipe of one rung is proved again at the next, with no learner's help.
    let problem = root().join("benchmarks/field/literature/compressor-surge/problem.toml");
    let more = ["--precision", "0.05", "--threads", "1", "--timeout", "900"];
    let run = opacert(&[&["bound", problem.to_str().unwrap()], &more[..]].concat());
    for (end, evidence) in [("leaks at  ", "a witness,"), ("opaque at  ", "a certificate from")] {
        let line = run.exits(0).stdout.lines().find(|line| line.contains(end));
        assert!(line.is_some_and(|line| line.contains(evidence)), "{run}");
    }
}

#[test]
fn a_system_can_be_opaque_at_zero() {
    let run = opacert(&["bound", &case("speedometer-window/problem.toml"), "--timeout", "900"]);
    run.exits(0).prints("opaque at every δ, even 0");
}

#[test]
fn the_precision_is_absolute_and_the_bracket_is_shown_as_it_narrows() {
    let run = bound(&tank(), "tank.toml", &["--precision", "0.0005"]);
    let [lower, upper] =
        ends(&run.exits(0).logs("no certificate so far").logs(", opaque at δ = 1").json());
    assert!(lower < 1.0 && 1.0 <= upper && upper - lower <= 0.000_500_1, "{lower}, {upper}");
    for width in ["0", "-1", "1%"] {
        bound(&tank(), "tank.toml", &["--precision", width])
            .is_refused("must be a positive number");
    }
}

#[test]
fn the_precisions_of_the_outputs_are_scaled_together() {
    let text = TANK.replace("delta = 1.5", "delta = { gauge = 5, dial = 40 }");
    let scratch =
        Scratch::with(&[("two.toml", &text.replace("[output]", "[output]\ndial = '10*level'"))]);
    // The dial is the sharper of the two: it needs 10, a quarter of its 40.
    let result = bound(&scratch, "two.toml", &[]).exits(0).json();
    let [lower, upper] = ends(&result);
    assert!(0.247 < lower && lower < 0.25 && (0.25..0.253).contains(&upper), "{lower}, {upper}");
    let each = &replayed(&scratch, "opaque", "certificate.json")["delta_per_output"];
    assert!((each["gauge"].as_f64().unwrap() - 5.0 * upper).abs() < 1e-9, "{each}");
}

#[test]
fn an_output_that_is_seen_exactly_is_named_as_a_possible_cause() {
    let text = TANK.replace("delta = 1.5", "delta = { gauge = 0, dial = 1 }");
    let scratch =
        Scratch::with(&[("two.toml", &text.replace("[output]", "[output]\ndial = 'level'"))]);
    let run = scratch.opacert(&["bound", "two.toml", "--timeout", "900"]);
    run.exits(0).prints("leaks at every factor on δ").prints("is seen exactly at every factor");
}

#[test]
fn an_interrupt_gives_the_best_bracket_so_far() {
    let scratch = Scratch::with(&[("unending.toml", UNENDING)]);
    let arguments = [&["bound", "unending.toml", "--out", "out"], &STEADY[..]].concat();
    let mut child = command(&arguments).current_dir(scratch.path("")).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(log.any(|line| line.contains("leaks at")));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let result = Run::new("bound".into(), child.wait_with_output().unwrap()).exits(3).json();
    assert_eq!(result["reason"], "the run was interrupted");
    assert_eq!(result["leaks_at"].as_f64(), Some(0.0), "{result}");
    assert_eq!(replayed(&scratch, "leaks", "witness.json")["delta"], result["leaks_at"]);
}

#[test]
fn a_timeout_is_no_verdict() {
    let scratch = Scratch::with(&[("unending.toml", UNENDING)]);
    scratch
        .opacert(&["bound", "unending.toml", "--timeout", "0.3"])
        .exits(3)
        .prints(": time ran out");
}

/// A meter that smooths a secret load, with a random lag, mask and bend in its reading.
fn random_meter(seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut tenths = |range| f64::from(rng.u8(range)) / 10.0;
    let (gain, mask, low) = (tenths(3..9), tenths(1..4), tenths(1..6));
    let reading =
        ["meter", "max(meter, 2*meter - 1)", "min(meter, 0.5*meter + 0.5)"][seed as usize % 3];
    format!(
        "state = {{ meter = [0, 2], load = [0, 1] }}\ninput.mask = [0, {mask}]\n\
         dynamics = {{ meter = 'meter + {gain}*(load + mask - meter)', load = 'load' }}\n\
         output.y = '{reading}'\n\
         sets = {{ initial = 'meter == 0', secret = 'load >= 0.7', non_secret = 'load <= {low}' }}"
    )
}

#[test]
fn no_delta_has_both_a_certificate_and_a_witness() {
    for seed in 0..6 {
        let scratch = Scratch::with(&[("meter.toml", &random_meter(seed))]);
        let [lower, upper] =
            ends(&bound(&scratch, "meter.toml", &["--precision", "0.05"]).exits(0).json());
        // The very middle may be the threshold, at which a transient is too close to call.
        let codes = [lower, 0.6 * lower + 0.4 * upper, upper].map(|delta| {
            ["out/leaks/witness.json", "out/opaque/certificate.json"].map(|evidence| {
                let options = ["--delta", &delta.to_string(), "--timeout", "900"];
                scratch.opacert(&[&["check", "meter.toml", evidence], &options[..]].concat()).code
            })
        });
        let [valid, invalid] = [Some(0), Some(1)];
        assert_eq!([codes[0], codes[2]], [[valid, invalid], [invalid, valid]], "seed {seed}");
        // Within the bracket each is decided, and one at most is valid.
        let between = [[valid, invalid], [invalid, valid], [invalid, invalid]];
        assert!(between.contains(&codes[1]), "seed {seed}: {:?}", codes[1]);
    }
}
