//! What `check` prints, stored proofs, and the solvers beside the prover.

use opacert_tests::{Run, Scratch, case, folder_with, opacert, program, test_library};
use serde_json::json;

use crate::{TANK, TANK_CERTIFICATE, tank};

fn check(name: &str, evidence: &str, more: &[&str]) -> Run {
    let (problem, evidence) =
        (case(&format!("{name}/problem.toml")), case(&format!("{name}/{evidence}")));
    opacert(&[&["check", &problem, &evidence], more].concat())
}

#[test]
fn a_violation_comes_with_its_exact_point_and_values() {
    let scratch = tank();
    let narrow = ["check", "tank.toml", "tank.json", "--delta", "0.5"];
    scratch
        .opacert(&narrow)
        .exits(1)
        .prints("invalid: at δ = 0.5, the certificate fails outputs-close")
        .prints("level_hat = ")
        .prints("output gauge_hat = ")
        .prints("says nothing about the system");

    let result = scratch.opacert(&[&narrow[..], &["--json"]].concat()).json();
    assert_eq!(result["failed"], json!(["outputs-close"]));
    let found = &result["counterexamples"]["outputs-close"];
    let at = |name: &str| found["point"][name].as_f64().unwrap();
    assert!((0.5..=1.0).contains(&(at("level_hat") - at("level")).abs()), "{found}");
    assert_eq!(found["values"]["output gauge"], found["point"]["level"]);
}

#[test]
fn every_refuted_obligation_is_listed() {
    let wild = r#"{ "format": "opacert-certificate/1", "barrier": "level - 5",
        "decoy_start": { "level": "level" }, "decoy_input": { "inflow": "inflow + 2" } }"#;
    let scratch = Scratch::with(&[("tank.toml", TANK), ("wild.json", wild)]);
    let result = scratch.opacert(&["check", "tank.toml", "wild.json", "--json"]).exits(1).json();
    let all = ["start-allowed", "outputs-close", "input-allowed", "decoy-stays", "step-related"];
    assert_eq!(result["failed"], json!(all));
}

#[test]
fn nothing_is_called_proved_where_a_formula_is_undefined() {
    let result = check("middle", "invalid-undefined.json", &["--json"]).exits(1).json();
    let obligations = result["obligations"].as_array().unwrap().iter();
    let later = obligations.filter(|it| !it["name"].as_str().unwrap().starts_with("defined"));
    let statuses: Vec<_> = later.map(|obligation| &obligation["status"]).collect();
    assert_eq!(statuses, ["skipped"; 6], "{result}");
}

#[test]
fn a_witness_with_a_decoy_shows_the_decoy() {
    check("paper-non-polynomial", "invalid-witness-has-a-decoy.json", &[])
        .exits(1)
        .prints("no-decoy fails: the witness has this decoy. step x1_hat x2_hat");
}

#[test]
fn a_proof_is_for_one_problem_delta_and_certificate() {
    let scratch = tank();
    scratch.opacert(&["check", "tank.toml", "tank.json", "--out", "out"]).exits(0);
    scratch.write("other.toml", TANK.replace("0.9*", "0.8*"));
    scratch.write("other.json", TANK_CERTIFICATE.replace("level - 1", "level - 1.25"));
    let proof = scratch.read("out/proof");
    scratch.write("cut", &proof[..proof.rfind("query ").unwrap()]);
    let replay = |problem, evidence, proof, more: &[&str]| {
        scratch.opacert(&[&["check", problem, evidence, "--proof", proof], more].concat())
    };
    replay("tank.toml", "tank.json", "out/proof", &[]).exits(0).prints("exact");
    replay("other.toml", "tank.json", "out/proof", &[])
        .is_refused("another problem or other evidence");
    replay("tank.toml", "other.json", "out/proof", &[])
        .is_refused("another problem or other evidence");
    replay("tank.toml", "tank.json", "out/proof", &["--delta", "2"])
        .is_refused("for δ = 1.5, not δ = 2");
    replay("tank.toml", "tank.json", "cut", &[]).is_refused("is missing");
    replay("tank.toml", "tank.json", "tank.json", &[]).is_refused("not a proof file");
    replay("tank.toml", "tank.json", "nowhere", &[]).is_refused("cannot read");
    let unaided = replay("tank.toml", "tank.json", "out/proof", &["--solver", "absent", "--json"]);
    assert_eq!(unaided.exits(0).json()["solvers"], json!([]));
}

#[test]
fn the_named_solvers_cross_check() {
    let run =
        check("paper-three-dim", "valid-learned.json", &["--solver", "scip,cbc,highs", "--json"]);
    assert_eq!(run.exits(0).json()["solvers"], json!(["scip", "cbc", "highs"]));
    check("paper-three-dim", "valid-learned.json", &["--solver", "highs,scip", "--pwl", "uniform"])
        .prints("obligation result highs scip");
}

#[test]
fn solvers_alone_give_their_own_assurance() {
    let options = ["--assurance", "solvers", "--solver", "highs,cbc", "--json"];
    for (name, evidence) in
        [("paper-three-dim", "valid-learned.json"), ("paper-vehicle", "valid-line.json")]
    {
        let result = check(name, evidence, &options).exits(0).json();
        assert_eq!(result["assurance"], "solvers");
    }
    check("paper-vehicle", "invalid-by-a-trillionth.json", &options).exits(1);
    check(
        "paper-vehicle",
        "valid-line.json",
        &["--assurance", "solvers", "--solver", "highs,highs"],
    )
    .is_refused("needs two different solvers, and has only `highs`");
}

#[test]
fn a_lying_solver_is_named_and_changes_no_exact_verdict() {
    let folder = folder_with(&[test_library("misbehaving")]);
    let with = |evidence, solvers, more: &[&str]| {
        let options = ["--plugin-dir", folder.path().to_str().unwrap(), "--solver", solvers];
        check("paper-three-dim", evidence, &[&options[..], more].concat())
    };
    with("invalid-decoy-leaves.json", "solver-false-bound,highs", &[])
        .exits(1)
        .logs("solver `solver-false-bound`");
    with("valid-learned.json", "solver-false-alarm,highs", &[]).exits(0).logs("solver-false-alarm");
    with("valid-learned.json", "solver-aborts,highs", &["--assurance", "solvers"])
        .exits(3)
        .logs("solver-aborts");
}

#[test]
fn the_program_alone_is_enough_for_an_exact_verdict() {
    let scratch = tank();
    // A link of the program's own, with no plugin beside it.
    let alone = tempfile::tempdir_in(program().parent().unwrap()).unwrap();
    std::fs::hard_link(program(), alone.path().join("opacert")).unwrap();
    let mut command = std::process::Command::new(alone.path().join("opacert"));
    command.args(["verify", "tank.toml", "--json", "--solver", "highs"]).env_clear();
    let result = Run::of(command.current_dir(scratch.path(""))).exits(0).json();
    assert_eq!((&result["assurance"], &result["solvers"]), (&json!("exact"), &json!(["highs"])));
}

#[test]
fn the_papers_conditions_are_information_only() {
    let run = check("escape", "invalid-decoy-leaves.json", &["--paper-conditions", "--json"]);
    let result = run.exits(1).json();
    let conditions = result["paper_conditions"].as_array().unwrap();
    // The second optimum is exactly 0, which floats cannot tell from a little more.
    let met: Vec<_> = conditions.iter().map(|condition| condition["met"].as_bool()).collect();
    assert_eq!(met, [Some(true), None, Some(true)], "{run}");
    check("escape", "witness-rest.json", &["--paper-conditions"]).is_refused("needs a certificate");
}

#[test]
fn a_witness_that_is_no_secret_run_is_told_why() {
    let scratch =
        Scratch::with(&[("tank.toml", &format!("horizon = 2\n{TANK}window = \"level <= 1.5\""))]);
    for (start, inflows, why) in [
        ("1", &["0"][..], "at step 0, the run is not in the secret set"),
        ("-1", &[], "at step 0, `level` is out of its bounds"),
        ("0", &["0", "0.9"], "the input of step 1 is not allowed"),
        ("0", &["0.8", "0.8"], "at step 2, the run is not in the window"),
        ("0", &["0", "0", "0"], "the run is longer than the horizon, 2"),
    ] {
        let inputs: Vec<_> = inflows.iter().map(|inflow| json!({ "inflow": inflow })).collect();
        let witness =
            json!({ "format": "opacert-witness/1", "start": { "level": start }, "inputs": inputs });
        scratch.write("witness.json", witness.to_string());
        scratch
            .opacert(&["check", "tank.toml", "witness.json"])
            .exits(1)
            .prints(&format!("secret-run fails: {why}"));
    }
}
