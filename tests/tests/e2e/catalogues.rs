//! Certificates that list fixed decoys, and the learner that finds them.

use opacert_tests::{Scratch, opacert, root};
use serde_json::json;

/// A secret run stays at 0, and a decoy drifts down at the rate of its input.
const DRIFT: &str = r#"delta = 5
horizon = 4
state = { x = [-1, 9], s = { values = [0, 1] } }
input.u = [0, 1]
output.y = "x"
sets = { initial = "x == 0", secret = "s == 1" }

[dynamics]
x = "x - (1 - s)*u"
s = "s"
"#;

fn catalogue(inputs: &[&str]) -> String {
    let inputs = Vec::from_iter(inputs.iter().map(|it| json!({ "u": it })));
    let run = json!({ "start": { "x": "0", "s": "0" }, "inputs": inputs });
    json!({ "format": "opacert-certificate/2", "catalogue": [run] }).to_string()
}

#[test]
fn an_epidemic_is_hidden_by_fixed_decoys_and_the_proof_replays() {
    let problem =
        std::fs::read_to_string(root().join("benchmarks/field/nonlinear/sir-town/problem.toml"));
    let folder = Scratch::with(&[("p.toml", &problem.unwrap())]);
    folder
        .opacert(&["verify", "p.toml", "--learner", "catalogue", "--delta", "1300", "--out", "out"])
        .exits(0)
        .prints("fixed runs");
    let saved = ["out/problem.toml", "out/certificate.json"];
    folder.opacert(&[&["check"], &saved[..], &["--proof", "out/proof"]].concat()).exits(0);
    folder
        .opacert(&[&["check"], &saved[..], &["--delta", "400"]].concat())
        .exits(1)
        .prints("none of the catalogue's runs");
    folder.opacert(&["simulate", saved[0], saved[1], "--runs", "3"]).exits(0).prints("S_hat");
}

#[test]
fn a_relay_that_falls_out_of_step_needs_no_decoy_that_follows_it() {
    let problem = "benchmarks/field/literature/androgen-suppression/problem.toml";
    assert_eq!(opacert(&["verify", problem, "--json"]).exits(0).json()["verdict"], "opaque");
}

#[test]
fn a_problem_that_can_have_none_says_why() {
    for (old, new, why) in [
        ("horizon = 4", "", "it has no horizon"),
        ("horizon = 4", "horizon = 4\nnotion = \"current-state\"", "its notion"),
        ("horizon = 4", "horizon = 4\nobserved_inputs = [\"u\"]", "an observed input"),
    ] {
        let folder = Scratch::with(&[
            ("p.toml", &DRIFT.replace(old, new)),
            ("c.json", &catalogue(&["0"; 4])),
        ]);
        folder.opacert(&["check", "p.toml", "c.json"]).is_refused(why);
    }
}

#[test]
fn a_run_that_only_the_integrator_keeps_inside_a_wall_is_no_decoy() {
    // The decoy's x is 1 − e^(t/4), and ends at −1.7182818. The integrator ends a little above that.
    let problem = |wall: &str| {
        let model = "[model]\nplugin = \"ode\"\ndt = 1\nderivatives.x = \"(1 - s)*(x - 1)/4\"\nupdates.s = \"s\"\n";
        format!("{}{model}", DRIFT.split_once("[dynamics]").unwrap().0.replace("[-1, 9]", wall))
    };
    let check = |problem: &str| {
        let folder = Scratch::with(&[("p.toml", problem), ("c.json", &catalogue(&["0"; 4]))]);
        folder.opacert(&["check", "p.toml", "c.json"])
    };
    let grazed = problem("[-1.7182817, 9]");
    check(&grazed.replace("dt = 1", "dt = 1\nmethod = \"rk4\"")).exits(0);
    check(&grazed).exits(3).prints("error of that size");
    check(&problem("[-1.72, 9]")).exits(0);
}

#[test]
fn long_looks_at_a_flowpipe_wait_for_the_catalogue() {
    let problem = "benchmarks/field/nonlinear/sir-town/problem.toml";
    let problem = std::fs::read_to_string(root().join(problem)).unwrap();
    let found = Scratch::with(&[("p.toml", &problem)])
        .line("verify p.toml --delta 966.9 --threads 1 --timeout 900 --json")
        .exits(0)
        .json();
    // Work is counted, not timed. It is about four times as much if they do not wait.
    assert!(found["work"].as_f64().unwrap() < 25.0, "{}", found["work"]);
}

#[test]
fn an_error_too_small_to_show_in_a_state_still_counts_in_an_output() {
    // The outputs really end 40 apart, and Euler's method has them together.
    let problem = "delta = 0.5\nhorizon = 1\noutput.z = '1e9*(x - 1000000)'\n\
        state = { x = [0, 2000000], t = [0, 5], s = [0, 1] }\n\
        sets = { initial = 't == 0 and x == 1000000 and (s == 1 or s == 0)', secret = 's >= 0.5' }\n\
        model = { plugin = 'ode', dt = 0.4, derivatives = { t = '1', s = '0', x = '5e-7*s*t' } }";
    let run = json!({ "start": { "x": "1000000", "t": "0", "s": "0" }, "inputs": [{}] });
    let listed = json!({ "format": "opacert-certificate/2", "catalogue": [run] }).to_string();
    let folder = Scratch::with(&[("p.toml", problem), ("c.json", &listed)]);
    folder.opacert(&["check", "p.toml", "c.json"]).exits(3);
    folder.opacert(&["verify", "p.toml"]).exits(1);
}

#[test]
fn a_run_does_not_count_beyond_the_steps_whose_error_was_measured() {
    // Intervals lose the second run to `a` and `b` early on. Its last step is off by 50, and the first run's by 0.0005.
    let problem = "delta = 0.5\nhorizon = 30\noutput.z = 'x'\n\
        state = { x = [-999, 999], t = [0, 50], s = [0, 1], q = [0, 1000], a = [-2, 2], b = [-2, 2] }\n\
        sets.secret = 's >= 0.5'\n\
        sets.initial = 't == 0 and a == 0 and b == 0 and (s == 1 and x == 0 and q == 370 \
            or s == 0 and (q < 400 and x == 0.4999 or q >= 400 and x == 0))'\n\
        [model]\nplugin = 'ode'\ndt = 1\n\
        updates = { a = '1000*(a - b) + sin(q - 370)', b = '1000*(a - b) + sin(q - 370)' }\n\
        derivatives = { t = '1', s = '0', q = '0', x = '(1 - s)*if(abs(q - 370) < 0.01, 0.001*max(t - 29, 0), \
            if(abs(q - 510) < 0.01, 100*max(t - 29, 0), 1))' }";
    let runs = [("0.4999", "370"), ("0", "510")].map(|(x, q)| {
        let start = json!({ "x": x, "t": "0", "s": "0", "q": q, "a": "0", "b": "0" });
        json!({ "start": start, "inputs": vec![json!({}); 30] })
    });
    let listed = json!({ "format": "opacert-certificate/2", "catalogue": runs }).to_string();
    let folder = Scratch::with(&[("p.toml", problem), ("c.json", &listed)]);
    folder.opacert(&["check", "p.toml", "c.json"]).exits(3);
}
