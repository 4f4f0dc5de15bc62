//! Finding, describing and testing plugins, among them some that were built apart from the program.

use std::fs;

use opacert_test_plugins::{build_outside, solver_library};
use opacert_tests::{Run, Scratch, case, command, folder_with, opacert, program, test_library};
use serde_json::{Value, json};

fn names(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|entry| entry[key].as_str().unwrap().into()).collect()
}

#[test]
fn the_program_finds_its_plugins_unaided() {
    let listed = Scratch::default().opacert(&["plugins", "--json"]).exits(0).json();
    assert_eq!(
        names(&listed["plugins"], "name").join(" "),
        "automaton linear ode platoon rooms blend catalogue finite flowpipe lti neural polyhedral adaptive uniform cbc highs scip"
    );
    assert_eq!(listed["failed"], json!([]));
    opacert(&["plugins"]).exits(0).prints("highs solver built in");
}

#[test]
fn a_plugin_shows_its_parameters() {
    opacert(&["plugins", "rooms"])
        .exits(0)
        .prints("n a whole number 5")
        .prints("plugin = \"rooms\"");
    let scip = opacert(&["plugins", "scip", "--json"]).exits(0).json();
    assert_eq!(names(&scip["parameters"], "name"), ["presolve", "cuts"]);
    opacert(&["plugins", "room"]).is_refused("did you mean `rooms`?");
    opacert(&["plugins", "test"]).is_refused("`test` and a name");
}

#[test]
fn our_learners_pass_their_suite() {
    for name in ["flowpipe", "neural", "polyhedral"] {
        let run = opacert(&["plugins", "test", name, "--timeout", "inf"]);
        run.exits(0).prints("0 failed, 0 skipped");
    }
}

#[test]
fn a_wrong_plugin_fails_its_suite() {
    let folder = folder_with(&[test_library("misbehaving")]);
    let test = ["plugins", "test", "pwl-reverses", "--json", "--plugin-dir"];
    let result = Run::of(command(&test).arg(folder.path())).exits(1).json();
    assert_eq!(result["passed"], false);
    assert!(
        result["checks"][0]["reason"].as_str().unwrap().contains("do not increase"),
        "{result}"
    );
}

#[test]
fn every_model_example_is_opaque() {
    for (plugin, sampled) in [("rooms", false), ("platoon", false), ("ode", true), ("linear", true)]
    {
        let problem = format!("examples/models/{plugin}.toml");
        let run = opacert(&["verify", &problem, "--threads", "1", "--timeout", "inf"]);
        assert_eq!(run.exits(0).stdout.contains("sampled"), sampled, "{run}");
    }
}

#[test]
fn a_third_partys_plugin_is_built_apart_and_loaded() {
    let folder = folder_with(&[build_outside("examples/plugin", "tanks")]);
    let (plugins, scratch) = (folder.path().to_str().unwrap(), Scratch::default());
    let problem = include_str!("../../../examples/plugin/problem.toml");
    scratch.write("tanks.toml", problem);
    scratch.write("misspelt.toml", problem.replace("n = 3", "drian = 0.5"));

    scratch.opacert(&["verify", "tanks.toml"]).is_refused("there is no dynamics plugin `tanks`");
    let with_plugin =
        |words: &[&str]| scratch.opacert(&[words, &["--plugin-dir", plugins]].concat());
    with_plugin(&["verify", "tanks.toml", "--out", "out"]).exits(0);
    with_plugin(&["verify", "misspelt.toml"]).is_refused("did you mean `drain`?");
    let mut by_variable = command(&["plugins", "test", "tanks"]);
    Run::of(by_variable.env("OPACERT_PLUGIN_PATH", plugins)).exits(0).prints("0 failed, 0 skipped");
    // What the plugin wrote can be checked without it.
    scratch
        .opacert(&["check", "out/problem.toml", "out/certificate.json", "--proof", "out/proof"])
        .exits(0);
}

#[test]
fn plugins_built_against_the_first_interface_still_work() {
    let folder = folder_with(&[build_outside("tests/first-interface", "first_interface")]);
    let model = "delta = 0.25\nsets.secret = 'x > 0.9'\n[model]\nplugin = 'first-dynamics'\n\
                 boolean = true\nchoice = 'one'\nany = [1, { a = 2.50 }]";
    let scratch = Scratch::with(&[("problem.toml", model)]);
    let plugins = ["--plugin-dir", folder.path().to_str().unwrap()];
    let with_plugins =
        |line: &str| scratch.opacert(&line.split(' ').chain(plugins).collect::<Vec<_>>());

    let verify =
        "verify problem.toml --learner first-learner --pwl first-pwl --solver first-solver,highs";
    let arrived = r#"("boolean", Boolean(true)), ("choice", Text("one")),
                     ("any", List([Number("1"), Table([("a", Number("2.50"))])]))"#;
    let run = with_plugins(verify);
    assert!(
        !run.exits(0).prints(arrived).prints("first-solver").stderr.contains("warning"),
        "{run}"
    );
    // The interface has since gained `example`, which these plugins do not know.
    assert_eq!(
        with_plugins("plugins first-dynamics --json").exits(0).json()["example"],
        Value::Null
    );
    with_plugins("plugins test first-dynamics").exits(0).prints("0 skipped");
    with_plugins("plugins test first-pwl").exits(0);
    // Its one certificate is not for the suite's problem.
    with_plugins("plugins test first-learner")
        .exits(1)
        .prints("passed takes every kind of feedback");
}

#[test]
fn what_cannot_be_loaded_costs_one_short_line_each() {
    let libraries = ["crashes_on_load", "no_plugin", "other_layout"].map(test_library);
    let folder = folder_with(&[&libraries[..], &[solver_library("cbc")]].concat());
    fs::write(folder.path().join("notes.so"), "These are notes.").unwrap();
    let run = Run::of(command(&["plugins", "--plugin-dir"]).arg(folder.path()));
    run.exits(0)
        .prints("libcrashes_on_load.so: while loading, it crashed")
        .prints("libno_plugin.so: it is not an opacert plugin")
        .prints("libother_layout.so: it was built for another plugin interface")
        .prints("two plugins are named `cbc`")
        .prints("notes.so: it is not a library that this system can load");
    assert_eq!(run.stdout.split_once("Not loaded:\n").unwrap().1.lines().count(), 5, "{run}");
    assert_eq!(run.stderr, "");
}

#[test]
fn nothing_is_loaded_from_the_working_folder() {
    let folder = folder_with(&[test_library("misbehaving")]);
    let mut ask = command(&["plugins", "solver-again"]);
    Run::of(ask.current_dir(folder.path()).env("OPACERT_PLUGIN_PATH", ":"))
        .is_refused("there is no");
}

#[test]
fn without_scip_or_cbc_the_rest_works() {
    // Away from target/native SCIP is missing. CBC is installed, so its plugin is made to ask for another.
    // One folder down, since the plugin also looks in `../native`.
    let install = Scratch::default();
    install.write("bin/libopacert_solver_scip.so", fs::read(solver_library("scip")).unwrap());
    fs::copy(program(), install.path("bin/opacert")).unwrap();
    let mut cbc = fs::read(solver_library("cbc")).unwrap();
    let needed = cbc.windows(15).position(|name| name == b"libCbcSolver.so").unwrap();
    cbc[needed..needed + 6].copy_from_slice(b"libOld");
    install.write("bin/libopacert_solver_cbc.so", cbc);
    let (problem, valid) =
        (case("paper-vehicle/problem.toml"), case("paper-vehicle/valid-line.json"));
    let check = |options: &[&str]| {
        let mut moved = std::process::Command::new(install.path("bin/opacert"));
        Run::of(moved.args(["check", &problem, &valid]).args(options).env_clear())
    };

    assert_eq!(check(&["--json"]).exits(0).json()["solvers"], json!(["highs"]));
    for (solver, library) in [("scip", "libscip.so.10.0"), ("cbc", "libOldSolver.so")] {
        let run = check(&["--solver", &format!("highs,{solver}")]);
        let lines = run.stderr.lines().filter(|line| line.contains(solver));
        assert_eq!(lines.count(), 1, "{run}");
        run.is_refused(&format!("`{solver}` is not available: it needs {library}"));
        let config = install.path("named.toml");
        fs::write(&config, format!("seed = 1\nsolver = ['highs', '{solver}']")).unwrap();
        let config = ["--config", config.to_str().unwrap()];
        check(&config).is_refused(&format!("line 2: `solver`: plugin `{solver}` is not available"));
        check(&[&config[..], &["--solver", "highs"]].concat()).exits(0);
    }
    check(&["--assurance", "solvers"]).is_refused("two");
}
