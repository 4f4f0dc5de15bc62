//! Certificates that choose their decoy in hindsight.

use std::fs::read_to_string;

use opacert_files::{parse_problem, read_evidence, write_hindsight};
use opacert_model::Evidence;
use opacert_tests::{Run, Scratch, root};
use serde_json::{Value, json};

/// Each with the δ from which it is opaque, and one at which it leaks, if there is any.
const EXAMPLES: [(&str, &str, Option<&str>); 6] = [
    ("speeding-van", "1", Some("0.9")),
    ("night-sprinkler", "2", Some("1.9")),
    ("remote-rover", "0.3", Some("0.25")),
    ("dosing-tank", "0.5", Some("0.4")),
    ("gantry", "0", None),
    ("parcel-sorter", "0", None),
];

fn example(name: &str, file: &str) -> String {
    read_to_string(root().join("benchmarks/field/hindsight").join(name).join(file)).unwrap()
}

fn run(command: &str, problem: &str, certificate: &str, more: &[&str]) -> Run {
    let scratch = Scratch::with(&[("p.toml", problem), ("c.json", certificate)]);
    scratch.opacert(&[&[command, "p.toml", "c.json"], more].concat())
}

fn certificate(body: Value) -> String {
    json!({ "format": "opacert-certificate/2", "hindsight": body }).to_string()
}

/// A point that starts at 0 and moves up, and is seen exactly. Its mode is secret.
fn point(dynamics: &str, more: &str) -> String {
    let initial = if more.contains("initial") { "" } else { "sets.initial = 'x == 0'" };
    format!(
        "delta = 0\nstate.x = [0, 10]\nstate.s.values = [0, 1]\ninput.u = [0, 1]\noutput.y = 'x'\n\
         dynamics.x = '{dynamics}'\ndynamics.s = 's'\nsets.secret = 's == 1'\n{initial}\n{more}"
    )
}

#[test]
fn each_example_is_valid_at_its_threshold_and_invalid_where_it_leaks() {
    for (name, opaque, leaks) in EXAMPLES {
        let (problem, certificate) =
            (example(name, "problem.toml"), example(name, "certificate.json"));
        run("check", &problem, &certificate, &["--delta", opaque]).exits(0);
        match leaks {
            Some(delta) => run("check", &problem, &certificate, &["--delta", delta]),
            None => run("check", &example(name, "leaky.toml"), &certificate, &[]),
        }
        .exits(1);
    }
}

#[test]
fn what_is_written_reads_back_as_valid_and_its_proof_replays() {
    for (name, ..) in EXAMPLES {
        let text = example(name, "problem.toml");
        let problem = parse_problem(&text).unwrap();
        let Ok(Evidence::Hindsight(read)) =
            read_evidence(&example(name, "certificate.json"), &problem)
        else {
            panic!("{name} chooses in hindsight")
        };
        let scratch =
            Scratch::with(&[("p.toml", &text), ("c.json", &write_hindsight(&problem, &read))]);
        scratch.opacert(&["check", "p.toml", "c.json", "--out", "out"]).exits(0);
        let saved = ["check", "out/problem.toml", "out/certificate.json", "--proof", "out/proof"];
        scratch.opacert(&saved).exits(0);
    }
}

#[test]
fn each_obligation_alone_stands_between_a_leak_and_a_wrong_verdict() {
    let only_the_secret_moves = point("if(s == 1, x + u, x)", "");
    let (copy, rest) = (json!({ "decoy": { "s": "0" } }), json!({ "x": "0", "s": "0" }));
    let turns_real = json!({
        "labels": { "real": { "values": [0, 1], "select": "age" } },
        "tracked": "s == 1", "live": "real == age", "decoy": { "s": "real" },
    });
    let cases = [
        ("start-tracked", only_the_secret_moves.clone(), json!({ "tracked": "x < 0" })),
        (
            "step-tracked",
            only_the_secret_moves.clone(),
            json!({ "tracked": "x == 0", "decoy": rest }),
        ),
        ("outputs-close", only_the_secret_moves.clone(), json!({ "decoy": rest })),
        ("secret-masked", only_the_secret_moves.clone(), json!({})),
        ("decoy-exists", only_the_secret_moves.clone(), json!({ "live": "x < 0" })),
        ("parent-live", only_the_secret_moves.clone(), turns_real),
        ("parent-leads", only_the_secret_moves, copy.clone()),
        ("start-allowed", point("x + u", "sets.initial = 'x == 5 - 5*s'"), copy.clone()),
        ("input-allowed", point("x + u", "sets.input = 's == 1 or u == 0'"), copy.clone()),
        ("decoy-stays", point("x + u", "sets.state = 's == 1 or x <= 2'"), copy),
    ];
    for (obligation, problem, body) in cases {
        let checked = run("check", &problem, &certificate(body), &["--json"]).exits(1).json();
        for row in checked["obligations"].as_array().unwrap() {
            let status = if row["name"] == obligation { "refuted" } else { "proved" };
            assert_eq!(row["status"], status, "{} beside {obligation}", row["name"]);
        }
        assert_eq!(checked["failed"], json!([obligation]));
        Scratch::with(&[("p.toml", &problem)]).opacert(&["verify", "p.toml"]).exits(1);
    }
}

#[test]
fn an_observed_input_must_be_copied_and_a_formula_defined() {
    let failed = |more, body| {
        run("check", &point("x", more), &certificate(body), &["--json"]).json()["failed"].clone()
    };
    let idle = json!({ "decoy": { "s": "0" }, "decoy_input": { "u": "0" } });
    assert_eq!(failed("", idle.clone()), json!([]));
    assert_eq!(failed("observed_inputs = ['u']", idle), json!(["input-allowed"]));
    assert_eq!(failed("", json!({ "decoy": { "s": "0*(1/x)" } })), json!(["defined"]));
}

#[test]
fn the_last_step_within_the_horizon_counts() {
    let body = json!({ "tracked": "x <= step", "decoy": { "x": "0", "s": "0" } });
    for (horizon, code) in [(2, 0), (3, 1)] {
        let problem = point("if(s == 1, x + u, x)", &format!("horizon = {horizon}"));
        run("check", &problem, &certificate(body.clone()), &["--delta", "2"]).exits(code);
    }
}

#[test]
fn a_formula_may_not_see_what_it_is_not_given() {
    let label =
        |key: &str, formula: &str| json!({ "labels": { "a": { "select": "0", key: formula } } });
    let memory = |start: &str, next: &str| {
        json!({
            "memory": { "m": { "start": start, "next": next } }, "labels": { "a": { "select": "0" } },
        })
    };
    for (body, reason) in [
        (json!({ "decoy": { "x": "x_next" } }), "the decoy's state cannot depend on an input"),
        (json!({ "tracked": "age_next == 1" }), "`tracked` cannot depend on the next step"),
        (json!({ "live": "step == 1" }), "only if the problem has a `horizon`"),
        (label("select", "a"), "`select` cannot depend on a label"),
        (label("parent", "a"), "a parent cannot depend on a label"),
        (memory("m", "m"), "the memory's start cannot depend on the memory"),
        (memory("0", "a_next"), "the memory cannot depend on the next label"),
        (memory("0", "m_next"), "defined in terms of itself"),
        (json!({ "labels": { "x": { "select": "0" } } }), "repeated name"),
    ] {
        run("check", &point("x + u", ""), &certificate(body), &[]).is_refused(reason);
    }
}

#[test]
fn a_problem_keeps_its_own_age() {
    let problem = example("speeding-van", "problem.toml").replace("place", "age");
    let renamed =
        example("speeding-van", "certificate.json").replace("age", "age_").replace("place", "age");
    run("check", &problem, &renamed, &[]).exits(0);
}

#[test]
fn simulate_shows_the_decoy_that_was_selected_for_the_run() {
    let (problem, certificate) =
        (example("gantry", "problem.toml"), example("gantry", "certificate.json"));
    for (moves, origin) in [("2\n2\n1", "4"), ("-2\n-2\n-1", "6")] {
        let scratch =
            Scratch::with(&[("p.toml", &problem), ("c.json", &certificate), ("u.csv", moves)]);
        let run = scratch
            .opacert(&["simulate", "p.toml", "c.json", "--inputs", "u.csv", "--start", "place=5"]);
        let rows: Vec<Vec<&str>> =
            run.exits(0).stdout.lines().map(|it| it.split(',').collect()).collect();
        let column = |name| rows[0].iter().position(|it| *it == name).unwrap();
        assert_eq!([rows[1][column("place_hat")], rows[1][column("is masked")]], [origin, "1"]);
        assert_eq!(rows[4][column("observed distance")], "0");
    }
}

#[test]
fn it_survives_rounding_and_gets_no_verdict_on_an_integrator() {
    let problem = |model: &str| {
        format!(
            "delta = 0.5\nstate.x = [-10, 10]\nstate.s = [0, 1]\ninput.u = [-1, 1]\nsets.secret = 's > 0.5'\n{model}"
        )
    };
    let body = certificate(json!({ "decoy": { "s": "0" } }));
    let sampled = "[model]\nplugin = 'linear'\ntime = 'continuous'\ndt = 1\nstates = ['x', 's']\ninputs = ['u']\n\
                   A = [[-1, 0], [0, 0]]\nB = [[1], [0]]\nC = [[1, 0]]";
    let checked = run("check", &problem(sampled), &body, &["--json"]).exits(0).json();
    assert_eq!(checked["approximations"][0]["of"], "linear");
    let integrated = "output.y = 'x'\n[model]\nplugin = 'ode'\ndt = 0.1\n[model.derivatives]\nx = 'u - x'\ns = '0'";
    run("check", &problem(integrated), &body, &[]).exits(3).prints("has no margin for that error");
}

#[test]
fn none_is_sought_on_an_integrator_and_the_result_says_why() {
    let problem = |method: &str| {
        format!(
            "delta = 0.078\nstate = {{ s = [0, 8], v = [0, 0.6] }}\noutput.y = 'v'\nsets.secret = 's <= 1'\n\
             input.w.values = [-0.04, -0.02, 0, 0.02, 0.04]\n\
             [model]\nplugin = 'ode'\ndt = 1\n{method}\nderivatives = {{ s = 'v', v = 'w' }}"
        )
    };
    let scratch =
        Scratch::with(&[("ode.toml", &problem("")), ("rk4.toml", &problem("method = 'rk4'"))]);
    let verify = |more: &[&str]| {
        scratch.opacert(&[&["verify", "--learner", "polyhedral", "--threads", "1"], more].concat())
    };
    verify(&["rk4.toml", "--timeout", "900", "--out", "out"]).exits(0);
    assert!(scratch.read("out/certificate.json").contains("\"hindsight\""));
    let result = verify(&["ode.toml", "--timeout", "8", "--json"]).exits(3).json();
    assert!(result["searchers"].to_string().contains("sought no decoy in hindsight"), "{result}");
}

#[test]
fn a_written_one_keeps_to_the_lattice_of_its_inputs() {
    let [problem, body] = ["problem.toml", "certificate.json"].map(|it| example("speedometer", it));
    run("check", &problem, &body, &[]).exits(0);
    let anywhere = body.replace("notches == floor(notches) and ", "");
    let checked = run("check", &problem, &anywhere, &["--json"]).exits(1).json();
    assert_eq!(checked["failed"], json!(["input-allowed"]));
}

#[test]
fn its_networks_are_exported_and_so_are_a_flowpipes() {
    let networks = json!({ "N": [{ "weights": [[0]], "bias": [0] }] });
    for (key, value, start) in [
        ("hindsight", json!({ "decoy": { "s": "N(s)" } }), None),
        ("flowpipe", json!(true), Some(json!({ "s": "N(s)" }))),
    ] {
        let mut file =
            json!({ "format": "opacert-certificate/2", key: value, "networks": networks });
        start.into_iter().for_each(|start| file["decoy_start"] = start);
        let options = ["--out", "out", "--format", "onnx", "--json"];
        let files = &run("export", &point("x + u", ""), &file.to_string(), &options)
            .exits(0)
            .json()["files"];
        assert_eq!((&files[0]["name"], &files[0]["of"]), (&"N.onnx".into(), &"certificate".into()));
    }
}
