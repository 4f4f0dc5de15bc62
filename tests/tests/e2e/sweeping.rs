//! `sweep`: its brackets, its files, and how it goes on after a break.

use std::{
    fs,
    io::{BufRead, BufReader},
};

use opacert_outcome::Outcome;
use opacert_tests::{Run, command};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::designs::{self, culture_threshold, meter_threshold};

fn points(run: &Run) -> Vec<Value> {
    run.json()["points"].as_array().unwrap().clone()
}

fn each(points: &[Value], key: &str) -> Value {
    points.iter().map(|point| point[key].clone()).collect()
}

#[track_caller]
fn assert_brackets(point: &Value, threshold: f64) {
    let [lower, upper] = ["leaks_at", "opaque_at"].map(|end| point[end].as_f64().unwrap());
    assert!(
        lower < threshold && threshold <= upper && lower >= 0.99 * upper,
        "{threshold}: {point}"
    );
}

#[test]
fn a_grid_brackets_the_true_threshold_and_saves_proofs_that_replay() {
    let scratch = designs::folder();
    let run = scratch.line(
        "sweep meter.toml --vary smoothing=0.9:0.99:4 --vary ordinary=2,2.9 --out out --json",
    );
    let points = points(run.exits(0).logs("[8/8]"));
    assert_eq!(points[3]["values"], json!({ "smoothing": 0.93, "ordinary": 2.9 }));
    for point in &points {
        let [smoothing, ordinary] =
            ["smoothing", "ordinary"].map(|it| point["values"][it].as_f64().unwrap());
        let threshold = meter_threshold(smoothing, ordinary);
        assert_brackets(point, threshold);
        assert_eq!(point["verdict"], if threshold <= 0.8 { "opaque" } else { "not-opaque" });
    }
    let end = format!("out/{}/opaque", points[3]["folder"].as_str().unwrap());
    let given = "--set smoothing=0.93,ordinary=2.9 --delta";
    let at = &points[3]["opaque_at"];
    scratch
        .line(&format!("check meter.toml {end}/certificate.json --proof {end}/proof {given} {at}"))
        .exits(0);

    let table = scratch.read("out/sweep.csv");
    let row = format!("0.93,2.9,{},{at},false,0.8,opaque,narrow", points[3]["leaks_at"]);
    assert_eq!((table.lines().count(), table.lines().nth(4)), (9, Some(&*row)));
    let (figure, page) = (scratch.read("out/sweep.svg"), scratch.read("out/report.html"));
    assert!(
        figure.contains("the problem's δ")
            && page.contains(&figure)
            && page.contains(&format!("<td>{at}</td>"))
    );
    let text = scratch.read("out/result.json");
    assert_eq!(
        serde_json::to_string_pretty(&Outcome::from_json(&text).unwrap()).unwrap(),
        text.trim_end()
    );
}

#[test]
fn a_nonlinear_plant_is_bracketed_from_its_neighbours() {
    let run = designs::folder()
        .line("sweep culture.toml --vary seed=0.3,0.31 --threads 1 --timeout 900 --json");
    for point in points(run.exits(0)) {
        assert_brackets(&point, culture_threshold(point["values"]["seed"].as_f64().unwrap()));
    }
}

#[test]
fn a_refused_point_is_marked_and_costs_no_other() {
    let scratch = designs::folder();
    let line = "sweep meter.toml --vary ordinary=2,3.2,2.5";
    let points = points(scratch.line(&format!("{line} --json")).exits(3));
    assert_eq!(each(&points, "status"), json!(["narrow", "refused", "narrow"]));
    assert_eq!(each(&points, "assurance"), json!(["exact", null, "exact"]));
    assert!(
        points[1]["leaks_at"].is_null()
            && points[1]["reason"].as_str().unwrap().contains("meter.toml")
    );
    scratch.line(line).exits(3).prints("a narrow bracket at 2 of 3 points: 1 refused");
}

#[test]
fn a_point_has_the_weaker_assurance_of_its_ends_and_the_claim_says_so() {
    let line = "sweep meter.toml --vary ordinary=2,2.5 --assurance solvers --solver highs,cbc";
    let points = points(&designs::folder().line(&format!("{line} --json")));
    assert_eq!(each(&points, "assurance"), json!(["solvers", "solvers"]));
    designs::folder().line(line).prints("Some ends rest on solvers");
}

#[test]
fn a_sweep_that_is_killed_goes_on_from_its_saved_points() {
    let scratch = designs::folder();
    let line =
        "sweep meter.toml --vary smoothing=0.5:0.89:40 --threads 1 --out out --json --timeout 900";
    for signal in [Signal::KILL, Signal::INT] {
        let mut command = command(&line.split(' ').collect::<Vec<_>>());
        let mut child = command.current_dir(scratch.path("")).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        log.find(|line| line.contains("opaque at") && !line.contains("replayed")).unwrap();
        kill_process(Pid::from_child(&child), signal).unwrap();
        let run = Run::new(line.into(), child.wait_with_output().unwrap());
        if signal == Signal::INT {
            let points = points(run.exits(3));
            assert_eq!(
                (&points[0]["resumed"], &points[39]["status"]),
                (&json!(true), &json!("pending"))
            );
        }
    }
    let points = points(scratch.line(line).exits(0));
    let resumed = [0, 1, 39].map(|index| points[index]["resumed"].as_bool().unwrap());
    assert_eq!(resumed, [true, true, false]);
}

#[test]
fn a_saved_point_counts_only_if_its_proof_replays_for_this_problem() {
    let scratch = designs::folder();
    let line = "sweep meter.toml --vary ordinary=1,2,2.5 --out out --json";
    let first = points(scratch.line(line).exits(0));
    // One end claims more than its proof shows, and one point has another's files.
    let result = "out/points/ordinary=2/opaque/result.json";
    let claim = format!("\"delta\": {}", first[1]["opaque_at"]);
    scratch.write(result, scratch.read(result).replace(&claim, "\"delta\": 1.37"));
    fs::remove_dir_all(scratch.path("out/points/ordinary=1")).unwrap();
    let mut copy = std::process::Command::new("cp");
    Run::of(
        copy.args(["-r", "ordinary=2.5", "ordinary=1"]).current_dir(scratch.path("out/points")),
    )
    .exits(0);
    let replayed = points(scratch.line(&format!("{line} --replay-only")).exits(3));
    assert_eq!(each(&replayed, "status"), json!(["undecided", "wide", "narrow"]));

    let edited = points(scratch.line(&format!("{line} --set smoothing=0.99")).exits(0));
    assert_eq!(each(&edited, "resumed"), json!([false, false, false]));
    assert_brackets(&edited[2], meter_threshold(0.99, 2.5));
    assert!(scratch.path("out/points/ordinary=2.5/kept-1/opaque/proof").exists());
}

#[test]
fn a_file_with_no_delta_has_brackets_and_no_verdicts() {
    let scratch = designs::folder();
    scratch.write("bare.toml", scratch.read("meter.toml").replace("delta = 0.8", ""));
    let points = points(scratch.line("sweep bare.toml --vary ordinary=2.9 --json").exits(0));
    assert_eq!((&points[0]["delta"], &points[0]["verdict"]), (&json!(null), &json!("unknown")));
}

#[test]
fn bad_grids_are_refused_at_once() {
    let scratch = designs::folder();
    for (vary, cause) in [
        ("smothing=0:1:3", "did you mean `smoothing`?"),
        ("smoothing=0:1", "write NAME=LOW:HIGH:COUNT"),
        ("smoothing=0:1:2.5", "whole number"),
        ("smoothing=0:1:99999999999", "a count from 2 to 10000"),
        ("smoothing=0,5,0,6", "a decimal takes a point"),
        ("smoothing=0:1:200 --vary heavy=3:4:200", "not 40000"),
        ("heavy=3 --vary heavy=4", "varied twice"),
        ("heavy=3 --vary smoothing=1 --vary ordinary=1", "one constant or two"),
        ("../x=1", "is not a name"),
        ("heavy=3 --replay-only", "needs the folder"),
    ] {
        scratch.line(&format!("sweep meter.toml --vary {vary}")).is_refused(cause);
    }
}

#[test]
fn the_table_of_another_sweep_is_kept() {
    let scratch = designs::folder();
    scratch.line("sweep meter.toml --vary smoothing=0.9,0.98 --out out").exits(0);
    let table = scratch.read("out/sweep.csv");
    scratch.line("sweep meter.toml --vary smoothing=0.9,0.95 --out out").exits(0);
    assert_eq!(scratch.read("out/kept-1/sweep.csv"), table);
}
