//! The text, the JSON and the page tell of one value, which `result.json` holds whole.

use std::{fs, process::Command};

use opacert_outcome::Outcome;
use opacert_tests::{Run, Scratch, case, root};
use serde_json::{Value, json};

use crate::{TANK, TANK_CERTIFICATE, tank};

fn run(scratch: &Scratch, line: &str) -> Run {
    scratch.opacert(&line.split(' ').collect::<Vec<_>>())
}

fn copy_released(scratch: &Scratch, name: &str) {
    let stored = root().join("tests/released/results").join(name);
    Run::of(Command::new("cp").arg("-r").arg(stored).arg(scratch.path(name))).exits(0);
}

#[test]
fn every_kind_of_outcome_reads_back_whole_and_gives_the_same_first_line() {
    let scratch = tank();
    scratch.write("wrong.json", TANK_CERTIFICATE.replace("level + 1", "level + sqrt(2)"));
    scratch.write("each.toml", TANK.replace("delta = 1.5", "delta = { gauge = 1.5 }"));
    scratch.write("pi.toml", TANK.replace("0.9*level", "level*pi/3.5"));
    scratch.write("doubtful.toml", TANK.replace("level < 1", "level^2 == 2"));
    scratch.write("load.toml", fs::read(root().join(case("hidden-load/problem.toml"))).unwrap());
    scratch.write(
        "run.json",
        fs::read(root().join(case("hidden-load/witness-full-load.json"))).unwrap(),
    );
    for (line, code) in [
        ("verify each.toml", 0),
        ("verify pi.toml", 0),
        ("verify tank.toml --delta 1/3", 1),
        ("verify doubtful.toml", 3),
        ("check tank.toml tank.json --paper-conditions", 0),
        ("check tank.toml tank.json --delta 1.00000000000000000000000000000000000000000001", 0),
        ("check tank.toml tank.json --delta 123456789012345678901234567890", 0),
        ("check tank.toml tank.json --delta 0.00001", 1),
        ("check tank.toml wrong.json --delta 1", 1),
        ("check load.toml run.json --delta 2", 1),
        ("check doubtful.toml tank.json", 3),
        ("bound each.toml --precision 0.5", 0),
        ("bound doubtful.toml", 3),
    ] {
        let printed = run(&scratch, &format!("{line} --out out --force --timeout 900"));
        let text = scratch.read("out/result.json");
        let outcome = Outcome::from_json(&text).unwrap();
        assert_eq!(serde_json::to_string_pretty(&outcome).unwrap(), text.trim_end(), "{line}");
        assert_eq!(outcome.status() as i32, code);
        let headline = outcome.headline();
        let first = headline.lines().next().unwrap();
        assert_eq!(printed.exits(code).stdout.lines().next(), Some(first));
        assert!(scratch.read("out/report.html").contains(&format!("<h1>{first}</h1>")), "{line}");
        if let Some((_, delta)) = line.split_once("--delta ") {
            assert_eq!(outcome.question().unwrap().delta.0, delta);
        }
    }
}

#[test]
fn a_run_that_is_stopped_at_once_has_the_keys_that_scripts_read() {
    let scratch = tank();
    scratch.write("doubtful.toml", TANK.replace("level < 1", "level^2 == 2"));
    for (line, keys) in [
        (
            "verify doubtful.toml",
            json!({ "verdict": "unknown", "assurance": null, "delta": null, "learner": null, "solvers": [] }),
        ),
        (
            "check doubtful.toml tank.json",
            json!({ "result": "undecided", "assurance": null, "failed": [], "counterexamples": {} }),
        ),
        (
            "bound doubtful.toml",
            json!({ "leaks_at": null, "opaque_at": null, "always_leaks": false }),
        ),
    ] {
        let result = run(&scratch, &format!("{line} --json")).exits(3).json();
        assert!(result["reason"].is_string() && result["stopped_early"] == true, "{result}");
        for (key, value) in keys.as_object().unwrap() {
            assert_eq!(result.get(key), Some(value), "{key} of {line}");
        }
    }
}

#[test]
fn the_work_on_one_thread_is_the_same_each_time() {
    let scratch = tank();
    for line in ["verify tank.toml", "bound tank.toml --precision 0.5"] {
        let line = format!("{line} --json --threads 1 --timeout 900");
        let [first, second] =
            [(); 2].map(|()| run(&scratch, &line).exits(0).json()["work"].as_f64());
        assert!(first > Some(0.0) && first == second, "{line}: {first:?}, {second:?}");
    }
}

#[test]
fn results_of_the_first_release_are_read_drawn_and_kept() {
    for (name, headline, figure) in [
        ("linear", "opaque at δ = 0.5", "distance.svg"),
        ("infinite-step-leak", "not-opaque at δ = 0.5", "distance.svg"),
        ("bracket", "leaks at δ = 0.4991, opaque at δ = 0.5005", "bracket.svg"),
    ] {
        let scratch = tank();
        copy_released(&scratch, name);
        let stored = scratch.read(&format!("{name}/result.json"));
        let outcome = Outcome::from_json(&stored).unwrap();
        assert_eq!(outcome.headline(), headline);
        let (old, new) = (stored.parse::<Value>().unwrap(), json!(outcome));
        for key in ["claim", "delta", "leak", "search", "attempts", "width", "files"] {
            assert_eq!(old[key], new[key], "{key} of {name}");
        }

        run(&scratch, &format!("plot {name}")).exits(0).prints(figure);
        let rerun = run(&scratch, &format!("check tank.toml tank.json --out {name}"));
        assert!(!rerun.exits(0).stderr.contains("in the way"), "{rerun}");
        assert_eq!(scratch.read(&format!("{name}/kept-1/result.json")), stored);
    }
}
