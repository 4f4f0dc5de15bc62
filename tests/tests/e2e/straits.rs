//! Runs that are short of time, memory or threads, and one that panics.

use std::process::Command;

use opacert_tests::{Run, Scratch, case, command, program};
use serde_json::{Value, json};

use crate::tank;

/// The program, run in the folder on a system that fails as `failing_calls.c` is told to.
fn on_failing_system(scratch: &Scratch, fault: &str, line: &str) -> Run {
    scratch.write("failing.c", include_str!("failing_calls.c"));
    let mut compile = Command::new("cc");
    compile.args(["-shared", "-fPIC", "failing.c", "-o", "failing.so", "-D", fault]);
    Run::of(compile.current_dir(scratch.path(""))).exits(0);
    let mut run = command(&line.split(' ').collect::<Vec<_>>());
    Run::of(run.env("LD_PRELOAD", scratch.path("failing.so")).current_dir(scratch.path("")))
}

#[test]
fn a_panic_on_any_thread_is_exit_4_and_no_verdict() {
    for fault in ["CLOCK_ON_MAIN=1", "CLOCK_ON_MAIN=0"] {
        let run = on_failing_system(&tank(), fault, "verify tank.toml");
        run.exits(4).logs("internal error: panicked at").logs("says nothing about the system");
        assert_eq!(run.stdout, "");
    }
}

#[test]
fn a_limit_on_memory_leaves_room_for_any_number_of_threads() {
    let problem = case("paper-vehicle/problem.toml");
    let network = case("paper-vehicle/valid-network.json");
    for (limit, threads) in
        [("-v 4194304", "8"), ("-v 4194304", "1024"), ("-v 1048576", "64"), ("-d 2097152", "64")]
    {
        for command in [&["verify", &problem][..], &["check", &problem, &network]] {
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("ulimit {limit} && exec \"$@\""), "sh"]).arg(program());
            // As many arenas as glibc allows itself on 64 cores.
            shell.env("MALLOC_ARENA_MAX", "512").args(command).args(["--threads", threads]);
            Run::of(&mut shell).exits(0).prints("opaque at δ = 1").prints("exact");
        }
    }
}

#[test]
fn a_thread_that_cannot_be_started_is_done_without() {
    let (scratch, verify) = (tank(), "verify tank.toml --threads 8 --out out");
    for refused in ["n > 2 && n % 3 == 0", "stack > 100 << 20", "n > 2 && stack < 100 << 20"] {
        on_failing_system(&scratch, &format!("REFUSED(n, stack)=({refused})"), verify).exits(0);
    }
    on_failing_system(&scratch, "REFUSED(n, stack)=(n > 2)", "check tank.toml tank.json")
        .exits(3)
        .prints("no thread could be started");
    on_failing_system(&scratch, "REFUSED(n, stack)=1", verify).is_refused("cannot start a thread");
}

/// Sampling soon refutes this barrier, and one step of the prover on it outlasts any grace.
fn huge_random_barrier() -> Value {
    let mut dice = fastrand::Rng::with_seed(0);
    let mut numbers = |count: usize| -> Vec<f64> {
        (0..count).map(|_| f64::from(dice.i32(-50_000..50_000)) / 1e6).collect()
    };
    let layers = [(2, 400), (400, 400), (400, 1)].map(|(inputs, outputs)| {
        let weights: Vec<_> = (0..outputs).map(|_| numbers(inputs)).collect();
        json!({ "weights": weights, "bias": numbers(outputs) })
    });
    json!({
        "format": "opacert-certificate/1", "barrier": "N(level, level_hat) - 5", "networks": { "N": layers },
        "decoy_start": { "level": "level" }, "decoy_input": { "inflow": "inflow" },
    })
}

#[test]
fn a_refutation_outlives_the_deadline() {
    let scratch = tank();
    scratch.write("huge.json", huge_random_barrier().to_string());
    for more in [&[][..], &["--assurance", "solvers"], &["--paper-conditions"]] {
        let check = ["check", "tank.toml", "huge.json", "--timeout", "8", "--json", "--out", "out"];
        let result = scratch.opacert(&[&check[..], more].concat()).exits(1).json();
        assert_eq!(result["failed"][0], "start-allowed");
        assert!(scratch.read("out/result.json").contains("\"invalid\""));
    }
}

#[test]
fn a_verdict_outlives_a_cross_check_that_never_ends() {
    // After the two that watch for signals and the clock, only the cross-check asks for a small stack.
    let hangs = "REFUSED(n, stack)=(n > 2 && stack < 16 << 20 && gettid() == getpid() && pause())";
    for (line, code, first_line, proof) in [
        ("verify tank.toml", 0, "opaque at δ = 1.5", "out/proof"),
        ("verify tank.toml --delta 0.5", 1, "not-opaque at δ = 0.5", "out/proof"),
        ("check tank.toml tank.json", 0, "valid: the certificate", "out/proof"),
        ("bound tank.toml --precision 0.5", 0, "leaks at δ", "out/opaque/proof"),
    ] {
        let (scratch, line) = (tank(), format!("{line} --threads 1 --timeout 5 --out out"));
        let run = on_failing_system(&scratch, hangs, &line);
        assert!(run.exits(code).stdout.starts_with(first_line), "{run}");
        assert!(scratch.read(proof).starts_with("opacert-proof"));
        assert!(
            scratch.read("out/result.json").contains("time ran out, so some details are missing")
        );
    }
}
