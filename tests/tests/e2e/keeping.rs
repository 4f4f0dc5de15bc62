//! No command loses a file of the user's, or a result that was proved.

use std::{fs, os::unix::fs::symlink};

use opacert_tests::{Run, Scratch, command, folder_with, root, test_library};
use serde_json::Value;

use crate::{TANK, TANK_CERTIFICATE, tank};

fn run(scratch: &Scratch, line: &str) -> Run {
    scratch.opacert(&line.split(' ').collect::<Vec<_>>())
}

/// A run that cannot find a certificate, since its only learner hangs.
fn in_vain(scratch: &Scratch, line: &str) -> Run {
    let plugins = folder_with(&[test_library("misbehaving")]);
    let folder = plugins.path().display();
    run(scratch, &format!("{line} --plugin-dir {folder} --learner learner-hangs --timeout 1"))
}

fn result(scratch: &Scratch, folder: &str) -> Value {
    scratch.read(&format!("{folder}/result.json")).parse().unwrap()
}

#[track_caller]
fn assert_replays(scratch: &Scratch, folder: &str, evidence: &str) {
    let files = format!("{folder}/problem.toml {folder}/{evidence}.json --proof {folder}/proof");
    run(scratch, &format!("check {files}")).exits(0);
}

#[test]
fn a_rerun_that_runs_out_of_time_leaves_the_proof_in_place() {
    for line in ["verify tank.toml --out r", "check tank.toml tank.json --out r"] {
        let scratch = tank();
        run(&scratch, line).exits(0);
        let before = (scratch.list("r"), scratch.read("r/result.json"));
        run(&scratch, &format!("{line} --timeout 0.000001")).exits(3).logs("is not saved");
        if line.starts_with("verify") {
            in_vain(&scratch, line).exits(3).logs("is not saved");
        }
        assert_eq!((scratch.list("r"), scratch.read("r/result.json")), before);
        assert_replays(&scratch, "r", "certificate");
    }
}

#[test]
fn another_question_moves_the_earlier_run_as_a_whole() {
    let scratch = tank();
    scratch.write("other.toml", TANK.replace("0.9", "0.8"));
    scratch.write("wrong.json", TANK_CERTIFICATE.replace("level + 1", "level"));
    scratch.write("wider.json", TANK_CERTIFICATE.replace("level - 1)", "level - 1.25)"));
    for (line, code, word) in [
        ("verify tank.toml --delta 2", 3, "unknown"),
        ("verify other.toml", 3, "unknown"),
        ("verify other.toml --timeout 0.000001", 3, "unknown"),
        ("check tank.toml wider.json --timeout 0.000001", 3, "undecided"),
        ("check tank.toml wrong.json", 1, "invalid"),
    ] {
        run(&scratch, "check tank.toml tank.json --out r").exits(0);
        let (earlier, line) = (scratch.read("r/result.json"), format!("{line} --out r"));
        let is_search = line.starts_with("verify") && !line.contains("--timeout");
        let rerun = if is_search { in_vain(&scratch, &line) } else { run(&scratch, &line) };
        let kept = "r/kept-1";
        rerun.exits(code).logs(&format!("kept in {kept}"));
        let now = result(&scratch, "r");
        assert!(now["verdict"] == word || now["result"] == word, "{now}");
        assert!(!scratch.path("r/proof").exists() && !scratch.path("r/certificate.json").exists());
        assert_eq!(scratch.read(&format!("{kept}/result.json")), earlier);
        assert_replays(&scratch, kept, "certificate");
        fs::remove_dir_all(scratch.path("r")).unwrap();
    }
}

#[test]
fn a_wider_bracket_never_costs_a_narrower_one() {
    let scratch = tank();
    run(&scratch, "bound tank.toml --out r").exits(0);
    let narrow = result(&scratch, "r");
    run(&scratch, "bound tank.toml --out r --timeout 0.000001").exits(3).logs("is not saved");
    assert_eq!(result(&scratch, "r"), narrow);

    run(&scratch, "bound tank.toml --out r --precision 0.9").exits(0);
    assert_eq!(result(&scratch, "r/kept-1"), narrow);
    for folder in ["r", "r/kept-1"] {
        assert_replays(&scratch, &format!("{folder}/opaque"), "certificate");
    }
    assert_replays(&scratch, "r/kept-1/leaks", "witness");
}

#[test]
fn the_same_evidence_again_or_force_keeps_no_copy() {
    let scratch = tank();
    for more in ["", "", " --delta 2 --force"] {
        run(&scratch, &format!("check tank.toml tank.json --out r{more}")).exits(0);
        assert!(scratch.list("r").iter().all(|name| !name.contains("kept")));
    }
    assert_eq!(result(&scratch, "r")["delta"], 2);
}

#[test]
fn every_command_keeps_what_is_in_its_way() {
    let import = "import m/problem.toml --barrier m/B.onnx --start m/p.onnx --input m/q.onnx";
    for (line, file) in [
        (&*format!("{import} --out out/c.json"), "out/c.json"),
        ("simulate tank.toml tank.json --out out/runs.csv", "out/runs.csv"),
        ("plot tank.toml tank.json --out out", "out/distance.svg"),
        ("export tank.toml tank.json --out out", "out/step-related.lp"),
        ("check tank.toml tank.json --out out", "out/proof"),
    ] {
        let (scratch, kept) = (tank(), |count| format!("{file}.kept-{count}"));
        symlink(root().join("examples/import"), scratch.path("m")).unwrap();
        for (count, mine) in [(1, "mine"), (2, "mine too")] {
            scratch.write(file, mine);
            run(&scratch, line).exits(0).logs(&format!("kept as {}", kept(count)));
            assert_eq!(scratch.read(&kept(count)), mine);
        }
        let written = scratch.read(file);
        run(&scratch, line).exits(0);
        scratch.write(file, "given up");
        run(&scratch, &format!("{line} --force")).exits(0);
        assert_eq!(scratch.read(file), written);
        assert!(!scratch.path(&kept(3)).exists(), "{line}");
    }
}

#[test]
fn not_even_force_replaces_an_input() {
    let scratch = tank();
    run(&scratch, "simulate tank.toml tank.json --out tank.json --force").is_refused("is an input");
    assert_eq!(scratch.read("tank.json"), TANK_CERTIFICATE);
}

#[test]
fn a_link_is_written_through() {
    let scratch = tank();
    scratch.write("real.csv", "mine");
    symlink("real.csv", scratch.path("link.csv")).unwrap();
    run(&scratch, "simulate tank.toml --out link.csv").exits(0);
    assert!(scratch.read("real.csv").starts_with("run number"));
    assert_eq!(scratch.read("real.csv.kept-1"), "mine");

    // As /dev/stdout is.
    symlink("/proc/self/fd/1", scratch.path("stdout")).unwrap();
    run(&scratch, "simulate tank.toml --out stdout").exits(0).prints("run number");
    let mut redirected = command(&["simulate", "tank.toml", "--out", "stdout"]);
    redirected.stdout(fs::File::create(scratch.path("shown.csv")).unwrap());
    Run::of(redirected.current_dir(scratch.path(""))).exits(0);
    assert!(scratch.read("shown.csv").starts_with("run number"));
    assert!(scratch.path("stdout").is_symlink());
}
