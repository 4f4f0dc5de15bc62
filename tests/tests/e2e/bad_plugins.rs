//! A plugin that goes wrong is named, changes no verdict, and leaves nothing running.

use std::process::Command;

use opacert_tests::{Run, Scratch, case, eventually, folder_with, test_library, workers_for};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tempfile::TempDir;

const FAULTS: [(&str, &str); 3] = [("panics", "panicked"), ("aborts", "crashed"), ("nan", "NaN")];

/// A working folder, and a folder that holds the plugins of `tests/plugins/examples/misbehaving.rs`.
struct Bench(Scratch, TempDir);

impl Bench {
    fn new() -> Self {
        let scratch = Scratch::default();
        for (name, file) in [
            ("vehicle.toml", "paper-vehicle/problem.toml"),
            ("valid.json", "paper-vehicle/valid-line.json"),
            ("invalid.json", "paper-vehicle/invalid-by-a-trillionth.json"),
            ("curved.toml", "paper-non-polynomial/problem.toml"),
            ("learned.json", "paper-non-polynomial/valid-learned.json"),
        ] {
            std::fs::copy(case(file), scratch.path(name)).unwrap();
        }
        for fault in ["panics", "aborts", "nan", "prints", "hangs"] {
            let sets = "sets = { initial = 'x2 == 0', secret = 'x1 < 1' }";
            let problem = format!("delta = 1\nmodel.plugin = 'dynamics-{fault}'\n{sets}");
            scratch.write(&format!("{fault}.toml"), problem);
        }
        Self(scratch, folder_with(&[test_library("misbehaving")]))
    }

    fn command(&self, line: &str) -> Command {
        let mut command = opacert_tests::command(&line.split(' ').collect::<Vec<_>>());
        command.args(["--json", "--plugin-dir"]).arg(self.1.path()).current_dir(self.0.path(""));
        command
    }

    fn run(&self, line: &str) -> Run {
        let run = Run::of(&mut self.command(line));
        self.all_workers_end();
        run
    }

    fn all_workers_end(&self) {
        eventually("all workers were gone", || workers_for(self.1.path()) == 0);
    }
}

#[test]
fn a_faulty_solver_costs_only_its_own_column() {
    let bench = Bench::new();
    for (fault, words) in FAULTS {
        let run =
            bench.run(&format!("check curved.toml learned.json --solver solver-{fault},highs"));
        let result = run.exits(0).logs(&format!("`solver-{fault}`")).logs(words).json();
        assert_eq!(
            (&result["assurance"], &result["solvers"]),
            (&json!("exact"), &json!(["highs"]))
        );
    }
}

#[test]
fn a_faulty_strategy_costs_only_the_cross_check() {
    let bench = Bench::new();
    for (fault, words) in FAULTS {
        let run =
            bench.run(&format!("check curved.toml learned.json --solver highs --pwl pwl-{fault}"));
        run.exits(0).logs(&format!("`pwl-{fault}`")).logs(words);
    }
}

#[test]
fn the_search_goes_on_without_a_faulty_learner() {
    let bench = Bench::new();
    for (fault, words) in FAULTS.into_iter().chain([("babbles", "")]) {
        let learners = format!("--learner learner-{fault},polyhedral --threads 1");
        let run = bench.run(&format!("verify vehicle.toml --delta 1.3 {learners}"));
        let result = run.exits(0).logs(&format!("`learner-{fault}`")).logs(words).json();
        assert_eq!(result["learner"], "polyhedral");
    }
}

#[test]
fn with_two_threads_the_search_leaves_a_learner_that_hangs_behind() {
    let learners = "--learner learner-hangs,polyhedral --threads 2 --timeout 600";
    Bench::new().run(&format!("verify vehicle.toml --delta 1.3 {learners}")).exits(0);
}

#[test]
fn a_faulty_model_gives_no_verdict() {
    let bench = Bench::new();
    for (fault, words) in FAULTS {
        let run = bench.run(&format!("verify {fault}.toml"));
        let said = run.to_string();
        assert!(said.contains(&format!("`dynamics-{fault}`")) && said.contains(words), "{run}");
        // A NaN is written into the problem, which is then refused.
        run.exits(if fault == "nan" { 2 } else { 3 });
    }
}

#[test]
fn what_plugins_print_stays_out_of_the_result() {
    let bench = Bench::new();
    let run = bench.run("verify prints.toml --learner learner-prints --solver solver-prints");
    assert_eq!(run.exits(0).json()["verdict"], "opaque");
    for kind in ["dynamics", "learner", "solver"] {
        run.logs(&format!("plugin `{kind}-prints` printed to standard output"));
    }
    assert!(!run.to_string().contains("chatter"), "{run}");
}

#[test]
fn lying_solvers_make_nothing_valid() {
    let bench = Bench::new();
    for liars in ["false-infeasible,solver-false-bound", "shaves,solver-leaves-a-gap"] {
        bench.run(&format!("check vehicle.toml invalid.json --solver solver-{liars}")).exits(1);
    }
    bench.run("check vehicle.toml valid.json --solver solver-false-point,highs").exits(0);
}

#[test]
fn one_solver_under_two_names_counts_once() {
    let bench = Bench::new();
    let check = "check curved.toml learned.json --assurance solvers --solver highs";
    bench.run(&format!("{check},cbc")).exits(0);
    for twin in ["highs", "solver-again"] {
        bench.run(&format!("{check},{twin}")).is_refused("two");
    }
}

/// Each would otherwise wait for ever, or until the host's own patience of 20 seconds or more ends.
#[test]
fn the_deadline_holds_whatever_hangs() {
    let bench = Bench::new();
    for line in [
        "verify hangs.toml",
        "verify vehicle.toml --learner learner-hangs",
        "check curved.toml learned.json --assurance solvers --solver highs,solver-hangs",
        "check curved.toml learned.json --assurance solvers --pwl pwl-hangs",
    ] {
        let run = bench.run(&format!("{line} --timeout 1"));
        let said = &run.exits(3).stdout;
        assert!(said.contains("time ran out") || said.contains("ran out of time"), "{run}");
    }
}

#[test]
fn a_signal_leaves_no_worker_and_no_half_written_file() {
    let bench = Bench::new();
    for signal in [Signal::KILL, Signal::INT, Signal::TERM] {
        let line = "verify vehicle.toml --learner learner-forks --timeout inf --out out";
        let child = bench.command(line).spawn().unwrap();
        eventually("the plugin had started a child", || workers_for(bench.1.path()) >= 2);
        kill_process(Pid::from_child(&child), signal).unwrap();
        let run = Run::new(line.into(), child.wait_with_output().unwrap());
        bench.all_workers_end();
        if signal == Signal::KILL {
            assert_eq!(bench.0.list("out"), [""; 0]);
        } else {
            assert_eq!(run.exits(3).json()["verdict"], "unknown");
            assert_eq!(bench.0.list("out"), ["problem.toml", "report.html", "result.json"]);
        }
    }
}
