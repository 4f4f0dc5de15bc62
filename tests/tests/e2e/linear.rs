//! Linear plants, decided by their threshold and proved through their transient.

use opacert_tests::{Scratch, opacert};
use serde_json::json;

/// A secret load shows through a lag. The gap tends to 0.5, and a mask cannot hide it.
const METER: &str = r#"delta = 0.45
state = { meter = [0, 1.5], load = [0, 1] }
input.mask = [0, 0.2]
dynamics = { meter = "0.9*meter + 0.1*(load + mask)", load = "load" }
output.y = "meter"
sets = { initial = "meter == 0", secret = "load >= 0.7", non_secret = "load <= 0.5" }
"#;

const METER_CERTIFICATE: &str = r#"{
  "format": "opacert-certificate/2",
  "decoy_start": { "load": "0.5" },
  "transient": { "gap": { "spans": [{ "weight": "2*load - 1", "vector": { "load": 0.5 } }] } }
}"#;

fn meter() -> Scratch {
    Scratch::with(&[("p.toml", METER), ("c.json", METER_CERTIFICATE)])
}

/// The linear learner proves both sides, and `bound` brackets the threshold to 1%.
#[track_caller]
fn turns_at(threshold: f64, problem: &str) {
    let folder = Scratch::with(&[("p.toml", problem)]);
    let verify = |share: f64| {
        let delta = format!("{:.6}", threshold * share);
        folder.opacert(&["verify", "p.toml", "--learner", "lti", "--delta", &delta, "--json"])
    };
    assert_eq!(verify(1.01).exits(0).json()["learner"], "lti");
    verify(0.99).exits(1);
    let bracket = folder.opacert(&["bound", "p.toml", "--json"]).exits(0).json();
    let [lower, upper] = ["leaks_at", "opaque_at"].map(|key| bracket[key].as_f64().unwrap());
    assert!(lower <= threshold && threshold <= upper, "{lower}, {upper}");
}

#[test]
fn plants_of_the_field_get_their_verdicts_and_their_proofs_replay() {
    let expected = std::fs::read_to_string(
        opacert_tests::root().join("benchmarks/field/linear/expected.toml"),
    );
    for (name, known) in expected.unwrap().parse::<toml::Table>().unwrap() {
        let problem = format!("benchmarks/field/linear/{name}/problem.toml");
        for run in known["runs"].as_array().unwrap().iter().filter(|_| name != "heat-plate-80") {
            let (folder, delta) = (Scratch::with(&[]), run["delta"].to_string());
            let out = folder.path("out").display().to_string();
            let found =
                opacert(&["verify", &problem, "--delta", &delta, "--out", &out, "--json"]).json();
            assert_eq!(found["verdict"].as_str(), run["verdict"].as_str(), "{name} at {delta}");
            let evidence = if found["verdict"] == "opaque" {
                "out/certificate.json"
            } else {
                "out/witness.json"
            };
            folder
                .opacert(&["check", "out/problem.toml", evidence, "--proof", "out/proof"])
                .exits(0);
        }
    }
}

#[test]
fn a_plant_is_linear_however_it_is_written() {
    let lag = "exp(-0.1)*(meter - drive) + drive";
    let problem =
        METER.replace("0.9*meter + 0.1*(load + mask)", lag).replace("[0, 1.5]", "[-1, 2]");
    turns_at(0.5, &(problem + "definitions.drive = '(4*load + mask*2^2)/sqrt(16)'\n"));
}

#[test]
fn a_switch_between_two_constants_is_no_constant() {
    let folder = meter();
    folder.write("p.toml", METER.replace("0.9*meter", "if(load > 0.6, 0.9, 0.9000001)*meter"));
    folder
        .opacert(&["check", "p.toml", "c.json"])
        .is_refused("the next value of `meter` is not linear");
}

#[test]
fn an_integrator_keeps_what_a_decaying_speed_adds_up_to() {
    // The position moves by speed/(1 − 0.93) in all.
    let problem = r#"delta = 1
        state = { position = [-100, 100], speed = [-5, 5] }
        dynamics = { position = "position + speed", speed = "0.93*speed" }
        output.y = "position"
        sets = { initial = "position == 0 and abs(speed) <= 1", secret = "speed > 0.3" }"#;
    turns_at(10.0, problem);
}

#[test]
fn an_undamped_spring_swings_for_ever_by_twice_what_its_load_moves_it() {
    let problem = r#"delta = 1
        state = { position = [-1, 1], speed = [-5, 5], load = [0, 1] }
        output.y = "position"
        sets = { initial = "position == 0 and speed == 0", secret = "load > 0.5" }
        [model]
        plugin = "linear"
        time = "continuous"
        dt = 0.03
        states = ["position", "speed", "load"]
        A = "[0 1 0; -25 0 1; 0 0 0]"
        "#;
    turns_at(2.0 * 0.5 / 25.0, problem);
}

#[test]
fn an_undamped_wave_shows_through_a_lag() {
    let problem = r#"delta = 1
        state = { a = [-2, 2], b = [-2, 2], y = [-9, 9] }
        input.u = [-1, 1]
        dynamics = { a = "0.6*a - 0.8*b", b = "0.8*a + 0.6*b", y = "0.1*y + a + u" }
        output.y = "y"
        sets = { initial = "0 <= a <= 1 and b == 0 and y == 0", secret = "a > 0.5" }"#;
    // The steady swing is 1/|0.6 + 0.8i − 0.1| times the gap, and the first steps stay below it.
    turns_at(0.5 / 0.89_f64.sqrt(), problem);
}

#[test]
fn a_long_delay_is_waited_for() {
    let states = (0..=40).map(|at| format!("d{at} = [-1, 2]\n")).collect::<String>();
    let pipes = (1..=40).map(|at| format!("d{at} = 'd{}'\n", at - 1)).collect::<String>();
    let empty = (1..=40).map(|at| format!(" and d{at} == 0")).collect::<String>();
    let problem = format!(
        "delta = 1\noutput.y = 'd40'\nsets = {{ initial = '0 <= d0 <= 1{empty}', secret = 'd0 > 0.75' }}\n\
         [state]\n{states}[dynamics]\nd0 = '0.5*d0'\n{pipes}"
    );
    turns_at(0.25, &problem);
}

#[test]
fn a_secret_band_is_left_by_its_nearer_end() {
    let problem =
        METER.replace(r#""load >= 0.7", non_secret = "load <= 0.5""#, r#""0.3 <= load <= 0.6""#);
    turns_at(0.15, &format!("observed_inputs = ['mask']\n{problem}"));
}

#[test]
fn a_secret_about_the_sum_of_many_states_needs_no_vertices() {
    let names: Vec<String> = (1..=12).map(|at| format!("t{at}")).collect();
    let each = |line: &dyn Fn(&String) -> String| names.iter().map(line).collect::<String>();
    let (sum, states) = (names.join(" + "), each(&|it| format!("{it} = [0, 1]\n")));
    let problem = format!(
        "delta = 1\noutput.y = 'seen'\nsets = {{ initial = 'seen == 0', secret = '{sum} > 9' }}\n\
         [state]\nseen = [0, 20]\n{states}[dynamics]\nseen = '0.5*({sum})'\n{}",
        each(&|it| format!("{it} = '0.5*{it}'\n"))
    );
    turns_at(1.5, &problem);
}

#[test]
fn states_that_start_in_one_shape_count_as_one() {
    let each = |line: &dyn Fn(usize) -> String| (1..=150).map(line).collect::<String>();
    let problem = format!(
        "delta = 1\noutput.y = 'seen'\nsets = {{ initial = 'seen == 0 and 0 <= m1 <= 1{}', secret = 'm1 > 0.5' }}\n\
         [state]\nseen = [-1e5, 1e5]\n{}[dynamics]\nseen = '0{}'\n{}",
        each(&|at| format!(" and m{at} == {at}*m1")),
        each(&|at| format!("m{at} = [-200, 200]\n")),
        each(&|at| format!(" + m{at}")),
        each(&|at| format!("m{at} = '0.{at:03}*m{at}'\n")),
    );
    turns_at(0.5 * 150.0 * 151.0 / 2.0, &problem);
}

#[test]
fn a_growing_gap_is_bounded_by_a_horizon_and_leaks_without_one() {
    let problem = r#"delta = 30
        state = { x = [-1e9, 1e9] }
        input.u = [-0.001, 0.001]
        dynamics.x = "1.01*x + u"
        output.y = "x"
        sets = { initial = "abs(x) <= 1", secret = "x > 0.5" }"#;
    turns_at(0.5 * 1.01_f64.powi(300), &format!("horizon = 300\n{problem}"));
    let folder = Scratch::with(&[("p.toml", problem)]);
    let found = folder.opacert(&["verify", "p.toml", "--learner", "lti", "--json"]).exits(1).json();
    assert!(found["leak"]["steps"].as_u64().unwrap() > 411);
}

#[test]
fn a_transient_holds_above_its_peak_alone_whoever_is_to_decide() {
    let folder = meter();
    for assurance in ["exact", "solvers"] {
        let check = |delta| {
            folder.opacert(&[
                "check",
                "p.toml",
                "c.json",
                "--delta",
                delta,
                "--assurance",
                assurance,
            ])
        };
        check("0.501").exits(0);
        check("0.499").exits(1).prints("outputs-close/transient fails").prints("step = 59");
        check("0.5").exits(3).prints("outputs-close/transient is undecided");
    }
}

#[test]
fn a_transient_must_enclose_the_starts_and_keep_the_decoy_from_the_walls() {
    let folder = meter();
    let check = || folder.opacert(&["check", "p.toml", "c.json", "--delta", "0.6"]);
    for (weight, vector) in [("2*load - 1", "0.4"), ("4*load - 2", "0.25")] {
        folder.write(
            "c.json",
            METER_CERTIFICATE
                .replace("2*load - 1", weight)
                .replace("0.5 }", &format!("{vector} }}")),
        );
        check().exits(1).prints("start-related fails");
    }

    // With a load of 0.5 the decoy's meter tends to 0.7.
    let decoy = r#""decoy": { "points": [{ "weight": 1, "vector": { "load": 0.5 } }] }, "gap""#;
    folder.write("p.toml", METER.replace("[0, 1.5]", "[0, 0.71]"));
    folder.write("c.json", METER_CERTIFICATE);
    check().is_refused("`decoy` is missing, and a step may take `meter` to a wall");
    folder.write("c.json", METER_CERTIFICATE.replace(r#""gap""#, decoy));
    check().exits(0);
    folder.write("p.toml", METER.replace("[0, 1.5]", "[0, 0.69]"));
    check().exits(1).prints("decoy-stays/transient fails");
}

#[test]
fn a_transient_is_refused_where_copying_proves_nothing() {
    let folder = meter();
    let limited = METER.replace("sets = {", "sets = { input = 'mask <= load',");
    for (problem, cause) in [
        (format!("notion = 'current-state'\n{METER}"), "its notion is not initial-state opacity"),
        (limited, "the input set depends on the state"),
    ] {
        folder.write("p.toml", problem);
        folder.opacert(&["check", "p.toml", "c.json"]).is_refused(cause);
    }
}

#[test]
fn a_long_witness_is_judged_without_unrolling_it() {
    let folder = meter();
    let witness = |mask: f64, steps: usize| {
        let (start, inputs) =
            (json!({ "meter": 0, "load": 1 }), vec![json!({ "mask": mask }); steps]);
        folder.write(
            "w.json",
            json!({ "format": "opacert-witness/1", "start": start, "inputs": inputs }).to_string(),
        );
    };
    witness(0.2, 10_000);
    let run = folder.opacert(&["check", "p.toml", "w.json", "--out", "out"]);
    run.exits(0).prints("no-decoy/transient proved").prints("The last decoy is lost at step 22.");
    folder.opacert(&["check", "p.toml", "w.json", "--proof", "out/proof"]).exits(0);

    // A decoy can now make up 0.1 with its own mask, and the run crosses a lower wall.
    witness(0.1, 100);
    folder.opacert(&["check", "p.toml", "w.json", "--delta", "0.39"]).exits(0);
    folder
        .opacert(&["check", "p.toml", "w.json", "--delta", "0.41"])
        .exits(1)
        .prints("no-decoy fails");
    folder.write("p.toml", METER.replace("[0, 1.5]", "[0, 1.09]"));
    folder
        .opacert(&["check", "p.toml", "w.json", "--delta", "0.39"])
        .exits(1)
        .prints("secret-run fails");
}

#[test]
fn a_leak_that_is_only_an_integrators_error_of_phase_is_no_leak() {
    // Sampled every half period, the real wave shows at most 2e-9 of its speed.
    let problem = r#"delta = 0.0001
        state = { x = [-10, 10], v = [-10, 10], z = [-10, 10] }
        output.y = "x"
        sets = { initial = "abs(x) <= 1 and 0 <= v <= 1 and z == 1", secret = "v >= 0.9", non_secret = "v <= 0.1" }
        [model]
        plugin = "ode"
        dt = 1
        derivatives = { x = "3.14159265359*v", v = "-3.14159265359*x", z = "-z" }"#;
    let (start, inputs) = (json!({ "x": 0, "v": 1, "z": 1 }), vec![json!({}); 10_000]);
    let witness = json!({ "format": "opacert-witness/1", "start": start, "inputs": inputs });
    let folder = Scratch::with(&[("p.toml", problem), ("w.json", &witness.to_string())]);
    let run = folder.opacert(&["check", "p.toml", "w.json", "--timeout", "10"]);
    assert!(matches!(run.code, Some(1 | 3)), "{run}");
}

#[test]
fn a_linear_differential_equation_is_decided_too() {
    let problem = r#"delta = 1
        state = { x = [-inf, inf], load = [0, 1] }
        input.u = [-1, 1]
        output.y = "x"
        sets = { initial = "x == 0", secret = "load > 0.5" }
        model = { plugin = "ode", dt = 0.01, derivatives = { x = "load - 2*x + u", load = "0" } }"#;
    turns_at(0.25, problem);
}

#[test]
fn the_decoy_is_told_and_drawn_and_an_export_says_what_it_leaves_out() {
    let folder = meter();
    let run =
        folder.opacert(&["verify", "p.toml", "--delta", "0.6", "--threads", "1", "--out", "out"]);
    run.exits(0)
        .prints("The decoy starts with load at 0.5, and copies the other states and every input.");
    run.prints("Its distance peaks at about 0.5");
    assert!(folder.read("out/report.html").contains("The gap through its transient"));
    let run = folder.opacert(&[
        "export",
        "out/problem.toml",
        "out/certificate.json",
        "--out",
        "files",
        "--json",
    ]);
    assert_eq!(run.exits(0).json()["left_out"], json!(["outputs-close/transient"]));
}
