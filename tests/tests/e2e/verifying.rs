//! What `verify` says, and that it says it again.

use opacert_tests::{Run, Scratch, case, folder_with, opacert, root, test_library};
use serde_json::json;

use crate::{TANK, TANK_CERTIFICATE, tank};

fn verify(name: &str, more: &[&str]) -> Run {
    opacert(
        &[&["verify", &case(&format!("{name}/problem.toml")), "--timeout", "900"], more].concat(),
    )
}

#[test]
fn a_verdict_states_its_claim() {
    let edited =
        format!("observed_inputs = [\"inflow\"]\nhorizon = 30\n{TANK}window = \"level <= 8\"\n");
    Scratch::with(&[("tank.toml", &edited)])
        .opacert(&["verify", "tank.toml"])
        .exits(0)
        .prints("opaque at δ = 1.5")
        .prints("Every run of up to 30 steps that starts in the secret set and stays in the window (level <= 8)")
        .prints("has the same observed input (inflow) and keeps the output gauge within 1.5");
}

#[test]
fn an_opaque_claim_names_the_inputs_that_it_takes_to_be_hidden() {
    let three = TANK.replace(
        "input.inflow = [0, 0.8]",
        "input = { inflow = [0, 0.8], a = [0, 1], b = [0, 1] }",
    );
    let observing = |inputs: &str| {
        let problem = format!("observed_inputs = [{inputs}]\n{three}");
        Scratch::with(&[("p.toml", &problem)])
            .opacert(&["verify", "p.toml", "--json"])
            .exits(0)
            .json()
    };
    let some = observing("'a'");
    assert_eq!(some["hidden_inputs"], json!(["inflow", "b"]));
    assert!(some["claim"].to_string().contains("The inputs inflow and b are taken to be hidden"));
    assert!(!observing("'a', 'b', 'inflow'")["claim"].to_string().contains("hidden"));
}

#[test]
fn a_verdict_names_the_walls() {
    verify("paper-three-dim", &[])
        .exits(0)
        .prints("Secret runs were seen to end at x2 <= 0.1")
        .prints("The longest secret run found has only 6 steps");
    let walls = &verify("escape", &["--delta", "20", "--json"]).exits(1).json()["walls"];
    assert_eq!(walls["stop_decoys"], json!(["x <= 10"]));
    let hovering = &verify("quadcopter", &["--json"]).exits(0).json()["walls"];
    assert_eq!(hovering["longest_secret_run"], json!(null));
    let walls = &tank().opacert(&["verify", "tank.toml", "--json"]).json()["walls"];
    assert_eq!(
        (&walls["end_secret_runs"], &walls["longest_secret_run"]),
        (&json!([]), &json!(null))
    );
}

#[test]
fn a_leak_is_told_step_by_step() {
    verify("hidden-load", &["--delta", "0.45"])
        .exits(1)
        .prints("not-opaque at δ = 0.45")
        .prints("The last decoy is lost at step")
        .prints("distance");
}

#[test]
fn one_thread_repeats_itself() {
    let (scratch, problem) = (Scratch::default(), case("paper-non-polynomial/problem.toml"));
    for (options, file) in [
        (["--learner", "neural"], "certificate.json"),
        (["--delta", "0.11"], "certificate.json"),
        (["--delta", "0.05"], "witness.json"),
    ] {
        let [first, second] = [(); 2].map(|()| {
            let fixed = [
                "verify",
                &problem,
                "--threads",
                "1",
                "--seed",
                "7",
                "--out",
                "out",
                "--timeout",
                "900",
            ];
            scratch.opacert(&[&fixed[..], &options].concat()).prints("exact");
            [scratch.read(&format!("out/{file}")), scratch.read("out/proof")]
        });
        assert_eq!(first, second);
    }
}

#[test]
fn each_solver_can_drive_the_search() {
    for (solvers, pwl) in
        [("highs,cbc", "adaptive"), ("scip,highs", "uniform"), ("cbc,scip", "adaptive")]
    {
        let options = [
            "--assurance",
            "solvers",
            "--solver",
            solvers,
            "--pwl",
            pwl,
            "--learner",
            "neural",
            "--json",
        ];
        let result = verify("paper-non-polynomial", &options).exits(0).json();
        assert_eq!(
            (&result["assurance"], &result["learner"]),
            (&json!("solvers"), &json!("neural"))
        );
        assert_eq!(result["solvers"], json!(solvers.split(',').collect::<Vec<_>>()));
    }
}

#[test]
fn given_evidence_is_judged_first() {
    let scratch = tank();
    let from = |file| {
        scratch.opacert(&[
            "verify",
            "tank.toml",
            "--start-from",
            file,
            "--threads",
            "1",
            "--out",
            "out",
        ])
    };
    from("tank.json").exits(0);
    assert_eq!(scratch.read("out/certificate.json"), TANK_CERTIFICATE);
    scratch.write("wrong.json", TANK_CERTIFICATE.replace("level + 1", "level"));
    from("wrong.json").exits(0).prints("learner lti");
    scratch.write("broken.json", "{");
    from("broken.json").is_refused("broken.json");
}

#[test]
fn unknown_says_what_held_out_and_keeps_the_candidate() {
    let (scratch, folder) = (tank(), folder_with(&[test_library("misbehaving")]));
    scratch.write("wrong.json", TANK_CERTIFICATE.replace("\"inflow\" }", "\"inflow/2\" }"));
    let plugins = ["--plugin-dir", folder.path().to_str().unwrap(), "--learner", "learner-hangs"];
    let rest =
        ["verify", "tank.toml", "--start-from", "wrong.json", "--timeout", "4", "--out", "out"];
    scratch
        .opacert(&[&rest[..], &plugins].concat())
        .exits(3)
        .prints("unknown at δ = 1.5: time ran out")
        .prints("step-related fails by")
        .prints("learner-hangs")
        .prints("What to try:");
    assert!(scratch.read("out/unproved-candidate.json").contains("UNPROVED"));
    assert!(!scratch.path("out/certificate.json").exists() && !scratch.path("out/proof").exists());
    scratch
        .opacert(&["verify", "tank.toml", "--start-from", "out/unproved-candidate.json"])
        .exits(0);
}

#[test]
fn unknown_leads_with_the_estimate_and_names_one_step() {
    let (scratch, folder) = (tank(), folder_with(&[test_library("misbehaving")]));
    let plugins = ["--plugin-dir", folder.path().to_str().unwrap(), "--learner", "learner-hangs"];
    let rest = ["verify", "tank.toml", "--threads", "2", "--timeout", "4", "--out", "out"];
    scratch
        .opacert(&[&rest[..], &plugins].concat())
        .exits(3)
        .prints("Simulated decoys stay within 1 of");
    let result: serde_json::Value = serde_json::from_str(&scratch.read("out/result.json")).unwrap();
    assert_eq!(result["estimate"]["probable"], "opaque");
    assert_eq!(result["advice"].as_array().unwrap().len(), 1);
    assert!(scratch.read("out/report.html").contains("probably opaque; only the proof is missing"));
}

#[test]
fn a_decoy_keeps_off_the_wall_that_a_heater_left_off_leads_to() {
    let rooms = "delta = 1\nstate = { a = [0, 50], b = [0, 50] }\ninput = { u = [0, 1], v = [0, 1] }\n\
        dynamics.a = '0.892*a + 0.05*b - 0.008 + 0.0036*u*(50 - a)'\n\
        dynamics.b = '0.892*b + 0.05*a - 0.008 + 0.0036*v*(50 - b)'\noutput.y = 'b'\n\
        sets = { initial = '21 <= a <= 22 and 21 <= b <= 22', secret = 'a >= 21.5' }";
    let run = Scratch::with(&[("p.toml", rooms)]).opacert(&[
        "verify",
        "p.toml",
        "--threads",
        "1",
        "--json",
    ]);
    assert!(run.exits(0).json()["work"].as_f64().unwrap() < 5.0, "{run}");
}

#[test]
fn each_output_can_have_its_own_delta() {
    let two = TANK.replace("gauge = \"level\"", "gauge = \"level\"\nlitres = \"100*level\"");
    let table = two.replace("delta = 1.5", "delta = { gauge = 1.5, litres = 120 }");
    let scratch = Scratch::with(&[("two.toml", &two), ("table.toml", &table)]);
    let at = |file, delta| scratch.opacert(&["verify", file, "--delta", delta]);
    at("two.toml", "gauge=1.5,litres=120").exits(0).prints("δ = (gauge 1.5, litres 120)");
    at("two.toml", "gauge=1.5,litres=90").exits(1);
    at("two.toml", "gauge=1.5,liters=90").is_refused("did you mean `litres`?");
    at("table.toml", "0.5").exits(1).prints("δ = (gauge 0.75, litres 60)");
}

#[test]
fn a_model_plugins_note_is_repeated_and_its_expansion_saved() {
    let model = "delta = 1.5\nstate.x = [0, 10]\noutput.y = \"x\"\nsets.secret = \"x < 1\"\n\
                 [model]\nplugin = \"ode\"\ndt = 0.5\nmethod = \"euler\"\nderivatives.x = \"-x\"\n";
    let scratch = Scratch::with(&[("decay.toml", model)]);
    scratch.opacert(&["verify", "decay.toml", "--out", "out"]).exits(0).prints("About the model:");
    assert!(!scratch.read("out/problem.toml").contains("[model]"));
}

#[test]
fn a_learner_that_hangs_gives_up_the_only_thread() {
    let folder = folder_with(&[test_library("misbehaving")]);
    let plugins =
        ["--plugin-dir", folder.path().to_str().unwrap(), "--learner", "learner-hangs,polyhedral"];
    let rest = ["verify", "tank.toml", "--threads", "1", "--timeout", "30"];
    tank().opacert(&[&rest[..], &plugins].concat()).exits(0).logs("`learner-hangs` overran");
}

#[test]
fn a_flowpipe_gets_past_a_tight_early_step_from_a_start_of_many_dimensions() {
    // It leaks at 0.0483.
    verify("rooms-24", &["--delta", "0.05", "--learner", "flowpipe", "--threads", "1"]).exits(0);
}

#[test]
fn a_flowpipe_holds_two_relays_that_have_fallen_out_of_step() {
    let problem = root().join("benchmarks/field/literature/drip-irrigation/problem.toml");
    let decoy = r#"{ "format": "opacert-certificate/2", "flowpipe": true, "decoy_start": { "deep": "0.4001" } }"#;
    let check = ["check", problem.to_str().unwrap(), "decoy.json", "--timeout", "300"];
    Scratch::with(&[("decoy.json", decoy)]).opacert(&check).exits(0);
}
