//! Options, and the config file that stands in for them.

use opacert_tests::{Run, Scratch};
use serde_json::json;

use crate::tank;

fn with_config(config: &str, more: &[&str]) -> Run {
    let scratch = tank();
    scratch.write("opacert.toml", config);
    scratch.opacert(&[&["verify", "tank.toml"], more].concat())
}

#[test]
fn a_config_file_alone_swaps_the_plugins() {
    let named = |more: &[&'static str]| [&["--config", "opacert.toml"], more].concat();
    let config = "json = true\nsolver = [\"scip\", \"cbc\"]\nlearner = \"neural\"\npwl = \"uniform\"\n\
                  delta = 2.000000000000000000001\nseed = 3\ntimeout = inf\n";
    let result = with_config(config, &named(&[])).exits(0).json();
    assert_eq!(
        (&result["learner"], &result["solvers"]),
        (&json!("neural"), &json!(["scip", "cbc"]))
    );
    assert_eq!(result["delta"].to_string(), "2.000000000000000000001");
    assert_eq!(result["seed"], 3);

    let flags = ["--solver", "highs", "--learner", "polyhedral", "--delta", "1.25"];
    let result = with_config(config, &named(&flags)).exits(0).json();
    assert_eq!((&result["learner"], &result["solvers"]), (&json!("polyhedral"), &json!(["highs"])));
    assert_eq!(result["delta"].to_string(), "1.25");
}

#[test]
fn a_named_config_takes_the_place_of_the_folders() {
    let scratch: Scratch = tank();
    scratch.write("opacert.toml", "delta = 2");
    scratch.write("tight.toml", "\u{feff}delta = 0.5\r\n");
    scratch.opacert(&["verify", "tank.toml", "--config", "tight.toml"]).exits(1);
    scratch
        .opacert(&["verify", "tank.toml", "--config", "absent.toml"])
        .is_refused("absent.toml: cannot read");
}

#[test]
fn a_bad_config_is_refused_with_its_line() {
    for (config, reason) in [
        (
            "seed = 1\nsolvers = [\"highs\"]",
            "opacert.toml, line 2: `solvers`: unknown key; did you mean `solver`?",
        ),
        ("threads = 0", "`threads`: it must be a whole number from 1"),
        ("timeout = -1", "`timeout`: it must be a positive number"),
        ("seed = 1\nsolver = 'gurobi'", "line 2: `solver`: there is no solver plugin `gurobi`"),
        ("\n\nlearner = ['neural', 'highs']", "line 3: `learner`: there is no learner plugin"),
        ("seed = ", "opacert.toml, line 1"),
        ("plugins = 1", "[plugins.NAME]"),
        ("plugin-dir = \".\"", "use --plugin-dir or OPACERT_PLUGIN_PATH"),
        ("pwl = \"unifrom\"", "did you mean `uniform`?"),
        ("[plugins.adaptive]\neror = 0.1", "unknown parameter `eror`; did you mean `error`?"),
        ("[plugins.nueral]", "did you mean `neural`?"),
    ] {
        with_config(config, &[]).is_refused(reason);
    }
}

#[test]
fn only_a_named_config_may_change_what_a_verdict_means() {
    for (key, value) in [("delta", "2"), ("assurance", "'solvers'")] {
        let config = format!("seed = 1\n{key} = {value}");
        with_config(&config, &[])
            .is_refused(&format!("opacert.toml, line 2: `{key}`: a file that only lies"));
        with_config(&config, &["--config", "opacert.toml"])
            .exits(0)
            .prints("Config file: opacert.toml");
    }
    with_config("assurance = 'none'", &["--config", "opacert.toml"])
        .is_refused("it must be `exact` or `solvers`");
}

#[test]
fn a_bad_flag_is_refused() {
    for (flag, value, reason) in [
        ("--delta", "-1", "δ must not be negative"),
        ("--delta", "0,5", "write a decimal point"),
        ("--delta", "nan", "not a number"),
        ("--timeout", "0", "a positive number of seconds"),
        ("--threads", "100000", "from 1 to 1024"),
        ("--solver", "highs,", "a name is empty"),
        ("--solver", "gurobi", "there is no solver plugin `gurobi`"),
        ("--learner", "highs", "that is a solver plugin"),
        ("--plugin-dir", "absent", "cannot read the plugin folder"),
    ] {
        with_config("", &[flag, value]).is_refused(reason);
    }
}
