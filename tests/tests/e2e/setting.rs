//! `--set`, and a problem on standard input.

use std::fs::{self, File};

use opacert_tests::{Run, Scratch, command, root};
use serde_json::json;

use crate::{TANK, TANK_CERTIFICATE};

/// Opaque from δ = `edge` on.
fn tank() -> Scratch {
    let constants = "\n[constants]\nedge = \"half*2\"\nhalf = 0.5\n";
    let text = TANK.replace("level < 1", "level < edge") + constants;
    Scratch::with(&[("tank.toml", &text), ("tank.json", TANK_CERTIFICATE)])
}

fn model(name: &str) -> String {
    fs::read_to_string(root().join("examples/models").join(name)).unwrap()
}

#[test]
fn a_value_reaches_what_depends_on_it_and_is_saved() {
    let scratch = tank();
    let run = scratch.line("verify tank.toml --set half=7,half=5/6 --out out --json");
    assert_eq!(run.exits(1).json()["values"], json!({ "half": "5/6" }));
    assert!(scratch.read("out/problem.toml").contains("half = \"5/6\""));
    scratch.line("check out/problem.toml out/witness.json --proof out/proof").exits(0);
    scratch.line("check tank.toml out/witness.json --proof out/proof --set half=5/6").exits(0);
    scratch.line("check tank.toml out/witness.json --proof out/proof").is_refused("is refused");
    let leak = scratch.line("verify tank.toml --set edge=2");
    leak.exits(1).prints("values edge = 2").prints("`opacert repair` ranks the constants");
}

#[test]
fn every_command_takes_it_and_tells_it() {
    let scratch = tank();
    for line in [
        "verify tank.toml",
        "check tank.toml tank.json",
        "bound tank.toml --precision 0.5",
        "repair tank.toml",
        "simulate tank.toml tank.json",
        "plot tank.toml tank.json",
        "export tank.toml tank.json --out exported",
    ] {
        let run = scratch.line(&format!("{line} --set edge=0.75 --json"));
        assert_eq!(run.exits(0).json()["values"], json!({ "edge": 0.75 }), "{line}");
        scratch.line(&format!("{line} --set egde=1")).is_refused("did you mean `edge`?");
    }
}

#[test]
fn a_number_of_the_model_gives_the_problem_that_an_edit_would() {
    for (file, set, (old, new)) in [
        ("linear.toml", "dt=0.25", ("dt = 0.5", "dt = 0.25")),
        ("linear.toml", "model.dt=1/5", ("dt = 0.5", "dt = 0.2")),
        ("linear.toml", "digits=9", ("dt = 0.5", "dt = 0.5\ndigits = 9")),
        ("rooms.toml", "n=5", ("n = 4", "n = 5")),
        ("ode.toml", "area=3", ("area = 2", "area = 3")),
    ] {
        let edited = model(file).replace(old, new);
        let scratch = Scratch::with(&[("a.toml", &model(file)), ("b.toml", &edited)]);
        scratch.line(&format!("verify a.toml --set {set} --delta 0.01 --out a")).exits(1);
        scratch.line("verify b.toml --delta 0.01 --out b").exits(1);
        assert_eq!(scratch.read("a/problem.toml"), scratch.read("b/problem.toml"), "{set}");
    }
}

#[test]
fn what_cannot_be_set_is_refused_with_its_cause() {
    let scratch = tank();
    scratch.write("linear.toml", model("linear.toml"));
    scratch.write("both.toml", model("ode.toml").replace("area = 2", "area = 2\ndt = 1"));
    for (line, cause) in [
        ("tank.toml --set edge=0,5", "with a point and no comma"),
        ("tank.toml --set edge=half", "`half`"),
        ("tank.toml --set =1", "is not a name"),
        ("tank.toml --set delta=1", "δ is given with `--delta`"),
        ("tank.toml --set level=1", "`level` is no constant"),
        ("tank.toml --set edge=1,constants.edge=2", "is given two values"),
        ("linear.toml --set dtt=1", "did you mean `dt`?"),
        ("linear.toml --set plugin=1", "`plugin` is no constant"),
        ("linear.toml --set states=1", "expected a number"),
        ("linear.toml --set dt=-1", "with dt set to -1"),
        ("both.toml --set dt=0.1", "write `constants.dt` or `model.dt`"),
    ] {
        scratch.line(&format!("verify {line}")).is_refused(cause);
    }
}

#[test]
fn a_problem_may_come_on_standard_input() {
    let scratch = tank();
    let piped = |file: &str, arguments: &[&str]| {
        let input = File::open(scratch.path(file)).unwrap();
        Run::of(command(arguments).current_dir(scratch.path("")).stdin(input))
    };
    piped("tank.toml", &["verify", "-", "--set", "edge=2", "--out", "out"]).exits(1);
    piped("tank.toml", &["check", "-", "tank.json"]).exits(0);
    piped("tank.toml", &["sweep", "-", "--vary", "edge=1,2", "--precision", "1"]).exits(0);
    piped("out/problem.toml", &["verify", "-", "--out", "out"])
        .is_refused("is an input of this run");
    scratch.write("bad.toml", TANK.replace("+ inflow", "+ inflwo"));
    piped("bad.toml", &["verify", "-"]).is_refused("<stdin>:4");
}
