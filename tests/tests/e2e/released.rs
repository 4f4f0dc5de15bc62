//! What users stored or built with the first release still works. See `tests/released`.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use opacert_test_plugins::build_locked;
use opacert_tests::{Run, Scratch, command, folder_with, opacert, root};
use serde_json::Value;

use crate::TANK;

const RULES: &str = "assume chord close define equate multiple part product range reflect resolve \
                     rewrite secant slope square sum tangent unfold";

fn released(name: &str) -> PathBuf {
    root().join("tests/released").join(name)
}

/// The folders at or below this one that hold a proof.
fn with_proofs(folder: &Path) -> Vec<PathBuf> {
    if folder.join("proof").exists() {
        return vec![folder.to_owned()];
    }
    let entries = fs::read_dir(folder).unwrap().flatten().map(|entry| entry.path());
    entries.filter(|path| path.is_dir()).flat_map(|path| with_proofs(&path)).collect()
}

/// Checks a folder's evidence, which must be valid at the δ of its proof.
fn check(folder: &Path, options: &[&str]) {
    let kind = if folder.join("witness.json").exists() { "witness" } else { "certificate" };
    let files = ["check", "problem.toml", &format!("{kind}.json"), "--json", "--timeout", "900"];
    let run = Run::of(command(&files).args(options).current_dir(folder));
    let result = run.exits(0).json();
    let found = ["result", "assurance", "evidence"].map(|key| &result[key]);
    assert_eq!(found, ["valid", "exact", kind], "{run}");
    let proof = fs::read_to_string(folder.join("proof")).unwrap();
    assert_eq!(proof.lines().nth(1).unwrap(), format!("delta {}", result["delta"]), "{run}");
}

#[test]
fn every_stored_proof_replays() {
    let folders = ["results", "replay-only"].map(|name| with_proofs(&released(name)));
    assert_eq!(folders.each_ref().map(Vec::len), [33, 10]);
    folders.concat().iter().for_each(|folder| check(folder, &["--proof", "proof"]));
}

#[test]
fn stored_evidence_is_valid_without_its_proof() {
    with_proofs(&released("results")).iter().for_each(|folder| check(folder, &[]));
}

#[test]
fn the_stored_proofs_use_every_rule() {
    let mut used = BTreeSet::new();
    for folder in with_proofs(&released("results")) {
        let proof = fs::read_to_string(folder.join("proof")).unwrap();
        let steps = proof.lines().skip(3).filter(|line| !line.starts_with("query "));
        used.extend(steps.map(|line| line.split(' ').nth(1).unwrap().to_owned()));
    }
    used.remove("=");
    assert_eq!(used.len(), 18);
    assert_eq!(Vec::from_iter(used).join(" "), RULES);
}

#[test]
fn a_result_still_has_every_key_that_it_had() {
    for (action, stored, problem, code) in [
        ("verify", "linear", "linear", 0),
        ("verify", "infinite-step-leak", "infinite-step-leak", 1),
        ("bound", "bracket", "bracket/opaque", 0),
    ] {
        let old = fs::read_to_string(released(&format!("results/{stored}/result.json"))).unwrap();
        let problem = format!("tests/released/results/{problem}/problem.toml");
        let scratch = Scratch::default();
        let out = scratch.path("out").display().to_string();
        opacert(&[action, &problem, "--out", &out, "--threads", "1", "--timeout", "900"])
            .exits(code);
        let [old, new] = [old, scratch.read("out/result.json")]
            .map(|text| serde_json::from_str::<Value>(&text).unwrap());
        for key in old.as_object().unwrap().keys() {
            assert!(new.get(key).is_some(), "`{action}` has lost the key {key}");
        }
        for key in ["format", "verdict", "assurance", "delta", "notion", "horizon"] {
            assert_eq!(old[key], new[key], "{key} of {stored}");
        }
    }
}

#[test]
fn a_learner_built_from_the_released_crates_reads_its_task_and_proves_it() {
    let mut unpack = Command::new("tar");
    Run::of(unpack.args(["-xzf", "crates.tar.gz"]).current_dir(released("learner"))).exits(0);
    let plugins = folder_with(&[build_locked("tests/released/learner", "released_learner")]);

    let sets = "delta = 1.5\nstate.x = [-2, 12]\ninput.u = [0, 1]\n\
                sets = { initial = '0 <= x <= 10', secret = 'x < 1' }";
    let linear = "plugin = 'linear'\ntime = 'continuous'\ndt = 0.5\nA = [[-0.1]]\nB = [[1]]\n\
                  C = [[0.9]]\nstates = ['x']\ninputs = ['u']";
    let ode = "plugin = 'ode'\ndt = 0.5\nderivatives.x = 'u - 0.1*x'";
    let scratch = Scratch::with(&[
        ("plain.toml", TANK),
        ("linear.toml", &format!("{sets}\n[model]\n{linear}")),
        ("ode.toml", &format!("{sets}\noutput.y = '0.9*x'\n[model]\n{ode}")),
        ("pi.toml", &TANK.replace("0.9*level", "level*pi/3.5")),
    ]);
    let options = ["--learner", "shift", "--json", "--timeout", "900", "--plugin-dir"];
    let run = |line: &str| {
        let words = line.split(' ').chain(options).chain(plugins.path().to_str());
        scratch.opacert(&words.collect::<Vec<_>>())
    };
    for line in [
        "verify plain.toml",
        "verify linear.toml --out saved",
        "verify saved/problem.toml",
        "verify ode.toml",
        "verify pi.toml",
    ] {
        let run = run(line);
        let result = run.exits(0).json();
        let found = ["verdict", "assurance", "learner"].map(|key| &result[key]);
        assert_eq!(found, ["opaque", "exact", "shift"], "{run}");
    }
    // Here it is also sent certificates to start from.
    let bracket = run("bound plain.toml --precision 0.1");
    assert!(!bracket.exits(0).stderr.contains("`shift`"), "{bracket}");
}
