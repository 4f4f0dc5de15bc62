//! The first line says so if, and only if, all secret runs end at a wall.

use opacert_tests::{Scratch, case, opacert};
use serde_json::json;

use crate::{TANK, tank};

/// Of the verdict on a system that is given a twin for each secret run, which makes it opaque.
fn first_line(problem: &str) -> String {
    let problem = problem.replace("; ", "\n").replace("secret = '", "secret = 's < 0.5 and ");
    let problem =
        format!("delta = 1\noutput.seen = '0'\nstate.s = [0, 1]\ndynamics.s = 's'\n{problem}");
    let run = Scratch::with(&[("p.toml", &problem)]).opacert(&["verify", "p.toml"]);
    run.exits(0).stdout.lines().next().unwrap().into()
}

const RAMP: &str = "state.x = [0, 10]; input.u = [1, 2]; sets.secret = 'x >= 5'";

#[test]
fn an_end_is_proved_however_late_it_comes() {
    for (problem, steps) in [
        (format!("{RAMP}; dynamics.x = 'x + u'"), "5 steps"),
        (format!("{RAMP}; dynamics.x = 'x + u'; horizon = 6"), "5 steps"),
        (format!("{RAMP}; dynamics.x = 'x + 20'"), "0 steps"),
        (format!("{RAMP}; dynamics.x = 'x + u/64'; horizon = 5000"), ""),
        (format!("{RAMP}; dynamics.x = 'x + u/1000'"), ""),
        (format!("{RAMP}; dynamics.x = 'x + u/1e7'"), ""),
        // These two rest at 0, where no secret run gets.
        (format!("{RAMP}; dynamics.x = '1.0001*x'"), ""),
        (
            "state.x = [0, 10]; state.v = [0, 1]; dynamics.x = 'x + v/100'; dynamics.v = 'v'; \
             sets.secret = 'v >= 0.5'"
                .into(),
            "",
        ),
    ] {
        let line = first_line(&problem);
        let remark =
            format!("opaque at δ = 1 (every secret run provably ends at a wall within {steps}");
        assert!(line.starts_with(&remark), "{problem}\n{line}");
    }
}

#[test]
fn an_end_that_was_only_seen_is_worded_so() {
    // It spirals outward for thousands of steps, so no state moves one way.
    let line = first_line(
        "state.x = [-10, 10]; state.y = [-10, 10]; sets.secret = 'x >= 1'; \
         dynamics.x = '0.6*x - 0.8005*y'; dynamics.y = '0.8005*x + 0.6*y'",
    );
    assert!(line.contains("(every simulated secret run ends at a wall within"), "{line}");
}

#[test]
fn nothing_is_said_if_a_secret_run_goes_on() {
    for problem in [
        format!("{RAMP}; dynamics.x = 'x + u'; horizon = 5"),
        format!("{RAMP}; dynamics.x = 'x + u/1000'; horizon = 4000"),
        format!("{RAMP}; dynamics.x = 'x + u - 1'"),
        // It slows down for ever, and never gets to the wall.
        format!("{RAMP}; dynamics.x = 'x + u*(10 - x)/1e6'"),
        // Only one start, or only careful steering, keeps these from the walls.
        format!("{RAMP}; dynamics.x = '3*x - 14.2'"),
        format!("{RAMP}; dynamics.x = '1.001*x - 0.0071'"),
        format!(
            "{RAMP}; dynamics.x = '1.002*x - 0.0142 + (y - 1)/1000'; state.y = [0, 2]; dynamics.y = '0.99*y + 0.01'"
        ),
        format!(
            "{RAMP}; state.v = [-1, 1]; dynamics.x = 'x + v/8'; dynamics.v = 'v + if(u > 1.5, 0.02, -0.03)'"
        ),
        format!("{RAMP}; dynamics.x = '50*x - 300 - 40*u'"),
    ] {
        assert!(first_line(&problem) == "opaque at δ = 1", "{problem}");
    }
    // Only switching at the right moments keeps its voltage in range.
    let converter = opacert(&["verify", "examples/studies/converter/problem.toml", "--json"]);
    assert_eq!(converter.exits(1).json()["walls"]["all_secret_runs_end"], json!(null));
    let vehicle = opacert(&["verify", &case("paper-vehicle/problem.toml")]);
    assert_eq!(vehicle.exits(0).stdout.lines().next(), Some("opaque at δ = 1"));
}

#[test]
fn check_bound_and_the_report_say_it_too() {
    let scratch = tank();
    let filling = TANK.replace("0.9*level + inflow", "level + 1 + inflow");
    scratch.write("tank.toml", format!("{filling}window = 'level <= 8'"));
    let remark = "provably ends at a wall within 8 steps";
    for command in
        [&["check", "tank.toml", "tank.json"][..], &["bound", "tank.toml", "--precision", "0.5"]]
    {
        let run = scratch.opacert(&[command, &["--out", "out"]].concat());
        assert!(run.exits(0).stdout.lines().next().unwrap().contains(remark), "{run}");
        run.prints("The input inflow is taken to be hidden");
        assert!(scratch.read("out/report.html").contains(&format!("{remark})</h1>")));
    }
    assert!(scratch.read("out/opaque/report.html").contains(&format!("{remark})</h1>")));
    let walls = &scratch.opacert(&["verify", "tank.toml", "--json"]).exits(0).json()["walls"];
    assert_eq!(
        (&walls["all_secret_runs_end"], &walls["most_secret_steps"]),
        (&json!("proved"), &json!(8))
    );
}
