//! The `--out` folder, and the ends of a run.

use std::{
    fs,
    os::unix::fs::{MetadataExt, symlink},
    process::{Child, Stdio},
};

use opacert_tests::{Run, Scratch, command, eventually, folder_with, test_library, workers_for};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use crate::{TANK, tank};

fn verify_into(scratch: &Scratch, out: &str, more: &[&str]) -> Run {
    scratch.opacert(&[&["verify", "tank.toml", "--out", out], more].concat())
}

fn saved(scratch: &Scratch) -> Vec<String> {
    scratch.list("out").into_iter().filter(|name| name != "report.html").collect()
}

#[test]
fn a_folder_holds_one_runs_files() {
    let scratch = tank();
    scratch.write("out/notes.txt", "mine");
    let printed = verify_into(&scratch, "out", &["--json"]).exits(0).json();
    assert_eq!(printed, serde_json::from_str::<Value>(&scratch.read("out/result.json")).unwrap());
    assert_eq!(
        saved(&scratch),
        ["certificate.json", "notes.txt", "problem.toml", "proof", "result.json"]
    );

    verify_into(&scratch, "out", &["--delta", "0.5"]).exits(1);
    assert_eq!(
        saved(&scratch),
        ["kept-1", "notes.txt", "problem.toml", "proof", "result.json", "witness.json"]
    );
    assert!(scratch.read("out/problem.toml").contains("delta = 0.5\n"));
}

#[test]
fn a_file_that_no_run_wrote_is_kept() {
    let scratch = tank();
    verify_into(&scratch, "out", &[]).exits(0);
    scratch.write("out/certificate.json", "edited by hand");
    scratch.write("out/witness.json", "mine");
    verify_into(&scratch, "out", &["--delta", "0.5"])
        .exits(1)
        .logs("kept as out/witness.json.kept-1");
    assert_eq!(scratch.read("out/certificate.json.kept-1"), "edited by hand");
    assert_eq!(scratch.read("out/witness.json.kept-1"), "mine");
    assert!(!scratch.path("out/certificate.json").exists());
}

#[test]
fn a_run_never_overwrites_its_input() {
    let scratch = tank();
    scratch.write("problem.toml", TANK);
    symlink(".", scratch.path("here")).unwrap();
    for out in [".", "here"] {
        scratch
            .opacert(&["verify", "problem.toml", "--out", out])
            .is_refused("is an input of this run");
    }
    assert_eq!(scratch.read("problem.toml"), TANK);

    verify_into(&scratch, "out", &[]).exits(0);
    let before = scratch.list("out");
    let again = ["check", "tank.toml", "out/certificate.json", "--out", "out"];
    scratch.opacert(&again).is_refused("is an input of this run");
    assert_eq!(scratch.list("out"), before);
}

#[test]
fn a_refused_run_leaves_the_folder_alone() {
    let scratch = tank();
    verify_into(&scratch, "out", &[]).exits(0);
    let before = scratch.read("out/result.json");
    verify_into(&scratch, "out", &["--solver", "hihgs"]).is_refused("did you mean `highs`?");
    verify_into(&scratch, "out", &["--start-from", "tank.toml"]).exits(2);
    scratch.opacert(&["check", "tank.toml", "tank.toml", "--out", "out"]).exits(2);
    assert_eq!(scratch.read("out/result.json"), before);
    verify_into(&scratch, "tank.toml", &[]).is_refused("cannot use the folder tank.toml");
}

#[test]
fn invalid_evidence_is_not_saved_as_a_certificate() {
    let scratch = tank();
    scratch
        .opacert(&["check", "tank.toml", "tank.json", "--delta", "0.5", "--out", "out"])
        .exits(1);
    assert_eq!(saved(&scratch), ["problem.toml", "result.json", "unproved-candidate.json"]);
}

/// A run that would go on for ever, once its learner is at work.
fn hanging_run(scratch: &Scratch) -> (Child, TempDir) {
    let folder = folder_with(&[test_library("misbehaving")]);
    let plugins = ["--plugin-dir", folder.path().to_str().unwrap(), "--learner", "learner-hangs"];
    let rest =
        ["verify", "tank.toml", "--out", "out", "--json", "--threads", "1", "--timeout", "900"];
    let child =
        command(&[&rest[..], &plugins].concat()).current_dir(scratch.path("")).spawn().unwrap();
    let lock = format!(":{} ", fs::metadata(scratch.path("out")).unwrap().ino());
    eventually("the run begins", || {
        workers_for(folder.path()) > 0 && fs::read_to_string("/proc/locks").unwrap().contains(&lock)
    });
    (child, folder)
}

#[test]
fn a_signal_ends_the_run_and_its_workers_and_costs_no_earlier_result() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let scratch = tank();
        verify_into(&scratch, "out", &[]).exits(0);
        let files =
            || scratch.list("out").into_iter().map(|name| scratch.read(&format!("out/{name}")));
        let before: Vec<_> = files().collect();
        let (child, folder) = hanging_run(&scratch);
        verify_into(&scratch, "out", &[]).is_refused("another run is writing to out");
        kill_process(Pid::from_child(&child), signal).unwrap();
        let run = Run::new("verify".into(), child.wait_with_output().unwrap());
        if signal != Signal::KILL {
            assert_eq!(run.exits(3).json()["reason"], "the run was interrupted");
        }
        assert!(files().eq(before));
        eventually("the workers end", || workers_for(folder.path()) == 0);
    }
}

#[test]
fn the_timeout_holds_while_a_file_never_ends() {
    let mut child = command(&["verify", "/dev/stdin", "--timeout", "0.1"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let _never_closed = child.stdin.take();
    Run::new("verify".into(), child.wait_with_output().unwrap())
        .exits(3)
        .prints("unknown: time ran out");
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let (scratch, (reader, writer)) = (tank(), std::io::pipe().unwrap());
    drop(reader);
    let mut closed = command(&["verify", "tank.toml", "--delta", "0.5"]);
    closed.current_dir(scratch.path("")).stdout(writer.try_clone().unwrap()).stderr(writer);
    Run::of(&mut closed).exits(1);

    let full = fs::OpenOptions::new().write(true).open("/dev/full").unwrap();
    Run::of(command(&["completions", "bash"]).stdout(full))
        .is_refused("cannot write to standard output");
}

#[test]
fn bound_and_verify_move_each_others_files() {
    let scratch = tank();
    verify_into(&scratch, "out", &[]).exits(0);
    scratch.opacert(&["bound", "tank.toml", "--precision", "0.5", "--out", "out"]).exits(0);
    assert!(!scratch.path("out/certificate.json").exists());
    scratch.write("out/leaks/notes.txt", "mine");
    verify_into(&scratch, "out", &[]).exits(0);
    assert_eq!(
        saved(&scratch),
        ["certificate.json", "kept-1", "kept-2", "leaks", "problem.toml", "proof", "result.json"]
    );
    assert_eq!(scratch.list("out/leaks"), ["notes.txt"]);
}
