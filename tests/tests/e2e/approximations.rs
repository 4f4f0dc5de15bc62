//! A verdict on a rounded, integrated or decimal model must hold for what the model stands for.

use std::fs;

use opacert_tests::{Run, Scratch, folder_with, root, test_library};

/// One lag, filled by a secret dose. After k steps the gap is 1 − e^(−1.5 k).
fn lag(model: &str, horizon: usize) -> String {
    format!(
        "horizon = {horizon}\nstate = {{ x = [-5, 5], dose = {{ values = [0, 1] }} }}\n\
         output.y = 'x'\nsets = {{ initial = 'x == 0', secret = 'dose == 1' }}\n[model]\ndt = 1.5\n{model}"
    )
}

const ODE: &str = "plugin = 'ode'\nderivatives = { x = 'dose - x', dose = '0' }";
const LINEAR: &str =
    "plugin = 'linear'\ntime = 'continuous'\nA = '[-1 1; 0 0]'\nstates = ['x', 'dose']";

fn verify(problem: &str, more: &[&str]) -> Run {
    verify_within("120", problem, more)
}

/// For where `unknown` is right too, and there is no need to wait long for it.
fn verify_within(seconds: &str, problem: &str, more: &[&str]) -> Run {
    let arguments = [&["verify", "problem.toml", "--json", "--timeout", seconds], more].concat();
    Scratch::with(&[("problem.toml", problem)]).opacert(&arguments)
}

#[test]
fn what_was_once_answered_wrongly_gives_a_right_exit_code() {
    opacert_tests::run_inputs("verdicts");
}

#[test]
fn no_verdict_is_wrong_however_near_the_threshold() {
    // The threshold is 1 − e^(−1.5) = 0.776869839851570171…
    let (below, above) = (["0.7", "0.7768", "0.776869"], ["0.85", "0.7769", "0.77687"]);
    let hairs = [("0.77686983985157", 1), ("0.77686983985158", 0)];
    for model in [ODE.into(), LINEAR.into(), format!("{LINEAR}\ndigits = 2")] {
        let problem = lag(&model, 1);
        for (deltas, code) in [(below, 1), (above, 0)] {
            for delta in &deltas[..2] {
                verify(&problem, &["--delta", delta]).exits(code);
            }
        }
        for (delta, code) in hairs.into_iter().chain([(below[2], 1), (above[2], 0)]) {
            let run = verify_within("3", &problem, &["--delta", delta]);
            if run.code != Some(code) {
                run.exits(3).prints("may not survive the error of the");
            }
        }
    }
}

#[test]
fn a_named_method_is_the_question() {
    let run = verify(&lag(&format!("{ODE}\nmethod = 'euler'"), 1), &["--delta", "1.4"]);
    assert_eq!(run.exits(1).json()["approximations"], serde_json::json!([]));
}

#[test]
fn a_verdict_says_how_large_the_error_was() {
    for (model, plugin, sizes) in [(ODE, "ode", 1e-7..1e-4), (LINEAR, "linear", 1e-16..1e-12)] {
        let run = verify(&lag(model, 9), &["--delta", "1.2"]);
        let error = &run.exits(0).prints("is an estimate").json()["approximations"][0];
        assert!(error["of"] == plugin && error["proved"] == false, "{run}");
        assert!(sizes.contains(&error["step_error"].as_f64().unwrap()), "{run}");
    }
}

#[test]
fn a_bracket_holds_the_true_threshold() {
    let truth = 1.0 - (-3.0_f64).exp();
    for model in [ODE.into(), format!("{LINEAR}\ndigits = 2")] {
        let scratch = Scratch::with(&[("problem.toml", &lag(&model, 2))]);
        let run = scratch.opacert(&["bound", "problem.toml", "--json", "--precision", "0.001"]);
        let json = run.exits(0).json();
        let [low, high] = ["leaks_at", "opaque_at"].map(|key| json[key].as_f64().unwrap());
        assert!(low < truth && truth < high, "{run}");
    }
}

#[test]
fn check_withholds_what_holds_for_the_model_alone() {
    let certificate = r#"{ "format": "opacert-certificate/1",
        "barrier": "max(abs(dose - 1), abs(dose_hat), abs(x_hat), abs(x) - 0.63*step)",
        "decoy_start": { "x": "0", "dose": "0" } }"#;
    // 1 − 1/e is 0.632, and 0.63 to two digits.
    let problem = lag(&format!("{LINEAR}\ndigits = 2"), 1).replace("dt = 1.5", "dt = 1");
    let scratch = Scratch::with(&[("problem.toml", &problem), ("c.json", certificate)]);
    let check = |delta| {
        scratch.opacert(&["check", "problem.toml", "c.json", "--delta", delta, "--out", "r"])
    };
    check("0.631").exits(1).prints("x next = 0.63212");
    assert!(!scratch.path("r/proof").exists() && !scratch.path("r/certificate.json").exists());
    check("0.64").exits(0);
}

#[test]
fn check_refines_the_model_before_it_calls_evidence_invalid() {
    let witness =
        r#"{ "format": "opacert-witness/1", "start": { "x": 0, "dose": 1 }, "inputs": [{}] }"#;
    let scratch = Scratch::with(&[("problem.toml", &lag(ODE, 1)), ("w.json", witness)]);
    // The first model's gap is 0.77679.
    scratch
        .opacert(&["check", "problem.toml", "w.json", "--delta", "0.77686", "--out", "r"])
        .exits(0);
    scratch.opacert(&["check", "r/problem.toml", "r/witness.json", "--proof", "r/proof"]).exits(0);
    scratch.opacert(&["check", "problem.toml", "w.json", "--delta", "0.78"]).exits(1);
}

#[test]
fn a_wall_must_not_end_the_models_runs_sooner_than_the_real_ones() {
    // After a step z is at most tanh(0.4) = 0.379949, and 0.379857 in the model. A second step leaks.
    let problem = |set: &str, wall: &str| {
        format!(
            "delta = 0.5\nhorizon = 2\noutput.y = 'if(t > 0.6, on, 0)'\n\
             state = {{ z = [-1, 1], t = [0, 1], a = [0, 1], b = [0, 1], on = {{ values = [0, 1] }} }}\n\
             input.u = [0, 1]\n[sets]\ninitial = 'z == 0 and t == 0'\nsecret = 'on == 1'\n\
             {set} = 't <= 0.1 or z >= {wall}'\n[model]\nplugin = 'ode'\ndt = 0.4\n\
             [model.derivatives]\nz = '2*min(on, a, 1 - a, b, 1 - b) - z^2'\n\
             t = '1'\na = '0'\nb = '0'\non = '0'"
        )
    };
    let certificate = r#"{ "format": "opacert-certificate/1",
        "barrier": "max(step - 1, abs(z) - MOST*step, abs(t - 0.4*step), abs(t_hat - t), on_hat, abs(z_hat))",
        "decoy_start": { "z": "0", "t": "0", "a": "a", "b": "b", "on": "0" },
        "decoy_input": { "u": "u" } }"#;
    let check = |set: &str, wall: &str, most: &str| {
        let certificate = certificate.replace("MOST", most);
        let scratch = Scratch::with(&[("p.toml", &problem(set, wall)), ("c.json", &certificate)]);
        scratch.opacert(&["check", "p.toml", "c.json"])
    };
    for set in ["window", "input"] {
        let run = check(set, "0.3799", "0.37988");
        assert!(matches!(run.code, Some(1 | 3)), "{run}");
        check(set, "0.5", "0.39").exits(0);
    }
}

/// In both, the real run from the largest or the least secret start is exactly 4 after one step.
#[test]
fn a_jump_that_only_the_real_plant_reaches_gives_no_wrong_verdict() {
    let problem = |dt, rate, output, secret, others| {
        format!(
            "delta = 0.5\nhorizon = 1\nstate.x = [1, 5]\noutput.y = '{output}'\n\
             sets = {{ initial = '{secret} or {others}', secret = '{secret}' }}\n\
             model = {{ plugin = 'ode', dt = '{dt}', derivatives.x = '{rate}' }}"
        )
    };
    for output in ["floor(x/4)", "if(x >= 4, 1, 0)"] {
        let leaking = problem("ln(2)", "x", output, "1.9 <= x <= 2", "1 <= x <= 1.1");
        let opaque = problem("1", "sqrt(x)", output, "2.25 <= x <= 2.3", "2.4 <= x <= 2.5");
        let copied = opaque
            .replace(output, &output.replace('x', "z"))
            .replace("horizon = 1", "horizon = 2\nstate.z = [0, 9]")
            .replace("[1, 5]", "[1, 9]")
            .replace("initial = '", "initial = 'z == 0 and (")
            .replace("', secret", ")', secret")
            .replace("plugin =", "updates.z = 'x', plugin =");
        for (problem, right) in [(leaking, 1), (opaque, 0), (copied, 0)] {
            let run = verify_within("4", &problem, &[]);
            assert!([Some(right), Some(3)].contains(&run.code), "{problem}\n{run}");
        }
    }
}

#[test]
fn a_jump_of_a_nonlinear_plants_output_needs_a_margin_of_its_own() {
    // The state reaches tanh(1) = 0.761594 at the most, and only from the middle of a and b.
    let problem = |level: &str| {
        format!(
            "delta = 0.5\nhorizon = 1\noutput.alarm = 'if(x >= {level}, 1, 0)'\n\
             state = {{ x = [-1, 1], a = [0, 1], b = [0, 1], on = {{ values = [0, 1] }} }}\n\
             sets = {{ initial = 'x == 0', secret = 'on == 1' }}\n[model]\nplugin = 'ode'\ndt = 1\n\
             derivatives = {{ x = '2*min(on, a, 1 - a, b, 1 - b) - x^2', a = '0', b = '0', on = '0' }}"
        )
    };
    let certificate = r#"{ "format": "opacert-certificate/1",
        "barrier": "max(on_hat, abs(x_hat), abs(x) - MOST*step)",
        "decoy_start": { "x": "0", "a": "a", "b": "b", "on": "0" } }"#;
    let check = |level: &str, most: &str| {
        let certificate = certificate.replace("MOST", most);
        let scratch = Scratch::with(&[("p.toml", &problem(level)), ("c.json", &certificate)]);
        scratch.opacert(&["check", "p.toml", "c.json"])
    };
    // The model gets to 0.76153, so this holds for it.
    let run = check("0.76159", "0.76158");
    assert!(matches!(run.code, Some(1 | 3)), "{run}");
    check("0.8", "0.77").exits(0);
}

#[test]
fn a_plain_nonlinear_plant_needs_no_method() {
    let stock = "state.x = [0.5, 1.5]\ninput.u = [0, 0.1]\noutput.y = 'x'\n\
        sets = { initial = '0.7 <= x <= 1', secret = 'x >= 0.9' }\n\
        [model]\nplugin = 'ode'\ndt = 0.2\nderivatives.x = 'x*(1 - x) - u'";
    verify(stock, &["--delta", "0.5"]).exits(0).prints("is an estimate");
    verify(stock, &["--delta", "0.05"]).exits(1);
}

#[test]
fn a_relay_that_switches_within_a_step_is_not_refused() {
    let relay = "state.T = [10, 30]\noutput.y = 'T'\nsets = { initial = '18 <= T <= 22', secret = 'T >= 21' }\n\
        [model]\nplugin = 'ode'\ndt = 0.05\nderivatives.T = '-0.1*(T - 10) + if(T < 20, 2, 0)'";
    verify(relay, &["--delta", "0.5"]).exits(1).logs("a rougher step is used");
}

#[test]
fn a_wall_that_only_the_error_crosses_ends_no_run() {
    // Runs stay on the line, or the circle, for ever; and they leak.
    let line = "delta = 0.3\nstate = { x1 = [0, 3], x2 = [0, 9], x3 = [0, 9] }\n\
        sets = { state = 'x2 == 3*x1', initial = 'x3 == 0', secret = 'x1 >= 2', non_secret = 'x1 <= 1' }\n\
        [model]\nplugin = 'linear'\ntime = 'continuous'\ndt = 0.1\n\
        A = '[-4 1 0; 3 -2 0; 1 0 0]'\nC = [0, 0, 1]";
    let circle = "delta = 0.3\nstate = { x = [-2, 2], y = [-2, 2], spin = { values = [0, 1] } }\n\
        output.y = 'y'\nsets = { state = 'x^2 + y^2 == 1', initial = 'x == 1', secret = 'spin == 1' }\n\
        [model]\nplugin = 'ode'\ndt = 0.1\nderivatives = { x = '-spin*y', y = 'spin*x', spin = '0' }";
    for problem in [line, circle] {
        let run = verify_within("5", problem, &[]);
        if run.code != Some(1) {
            run.exits(3).prints("may not survive");
        }
    }
}

#[test]
fn a_slow_drift_is_not_rounded_away() {
    // One tank keeps its level, and the other loses it over 1e15 steps.
    let problem = "delta = 0.5\nstate = { x1 = [0, 1], x2 = [0, 1] }\n\
        sets = { initial = 'x1 + x2 == 1', secret = 'x1 == 1', non_secret = 'x1 == 0' }\n\
        [model]\nplugin = 'linear'\ntime = 'continuous'\ndt = 1\nA = '[0 0; 0 -1e-15]'\nC = [1, 1]";
    verify_within("3", problem, &[]).exits(3);
}

#[test]
fn a_model_too_stiff_to_integrate_gets_no_verdict() {
    let problem = lag(ODE, 1).replace("dose - x", "1e6*(dose - x)");
    verify(&problem, &["--delta", "2"]).exits(3).prints("too stiff");
}

#[test]
fn an_undefined_inner_stage_does_not_refuse_a_defined_plant() {
    let tank = "delta = 0.5\nstate.level = [0, 4]\ninput.inflow = [0.25, 0.5]\noutput.y = 'level'\n\
        sets = { initial = '1 <= level <= 3', secret = 'level >= 2.8' }\n\
        [model]\nplugin = 'ode'\ndt = 0.2\nderivatives.level = 'inflow - 0.25 - 0.3*sqrt(level)*(1 + 0.1*level)'";
    verify(tank, &["--delta", "0.1"]).exits(1).logs("a rougher step is used");
}

fn with_pi(output: &str, sets: &str) -> String {
    format!(
        "state.x = {{ values = [0, 1, 2] }}\ndynamics.x = 'x'\noutput.y = '{output}'\nsets = {{ {sets} }}"
    )
}

#[test]
fn the_decimal_pi_decides_nothing() {
    // The verdict for π itself, of which the decimal gives the opposite.
    for (problem, delta, code) in [
        (with_pi("sin(pi*x)", "secret = 'x == 1'"), "0", 0),
        (with_pi("cos(pi*x)", "secret = 'x == 2'"), "0", 0),
        (with_pi("if(sin(pi*x) == 0, x, 0)", "secret = 'x == 2'"), "0.5", 1),
        (with_pi("if(sin(pi*x) > 0, 9, 0)", "secret = 'x == 1'"), "0.5", 0),
        (with_pi("pi*x", "secret = 'x == 2'"), "3.141592653589793", 1),
    ] {
        let run = verify_within("3", &problem, &["--delta", delta]);
        assert!(run.code == Some(code) || run.code == Some(3), "{problem}\n{run}");
    }
}

#[test]
fn a_verdict_with_room_is_proved_for_pi_itself() {
    let problem = with_pi("sin(pi*x/4)", "secret = 'x == 2'");
    for (delta, code) in [("0.29", 1), ("0.3", 0)] {
        let run = verify(&problem, &["--delta", delta]);
        let error = &run.exits(code).json()["approximations"][0];
        assert!(error["of"] == "pi" && error["proved"] == true, "{run}");
    }
}

#[test]
fn a_run_may_start_at_pi() {
    let problem = "state = { angle = ['-pi', 'pi'], load = [0, 1] }\noutput.y = 'angle'\n\
        dynamics = { angle = '0.5*angle + load', load = 'load' }\n\
        sets = { initial = 'angle == pi', secret = 'load > 0.5' }";
    verify(problem, &["--delta", "0.7"]).exits(1);
    verify(problem, &["--delta", "1.3"]).exits(0);
}

#[test]
fn a_plugin_from_outside_is_held_to_the_same() {
    let folder = folder_with(&[test_library("approximate")]);
    let problem = "model.plugin = 'third'\n\
        sets = { initial = 'shown == 0', secret = 'dose == 3', non_secret = 'dose == 0' }";
    let run = |delta| {
        verify(problem, &["--delta", delta, "--plugin-dir", folder.path().to_str().unwrap()])
    };
    // Its first model is opaque from 0.999 on, and the real one from 1.
    run("0.9995").exits(1);
    assert_eq!(run("1.1").exits(0).json()["approximations"][0]["of"], "third");
    let folder = folder.path().to_str().unwrap();
    Scratch::default().opacert(&["plugins", "test", "third", "--plugin-dir", folder]).exits(0);
}

#[test]
fn a_saved_problem_keeps_its_note() {
    let scratch = Scratch::with(&[("problem.toml", &lag(ODE, 3))]);
    scratch.opacert(&["verify", "problem.toml", "--delta", "1.2", "--out", "r"]).exits(0);
    let saved: toml::Table = scratch.read("r/problem.toml").parse().unwrap();
    assert!(saved["model_note"].as_str().unwrap().contains("RK4"));
    let replay = ["check", "r/problem.toml", "r/certificate.json", "--proof", "r/proof"];
    scratch.opacert(&replay).exits(0).prints("RK4, dt = 1.5").prints("taken as it stands");
}

#[test]
fn slips_in_a_model_are_refused_at_their_line() {
    for (from, to, reason) in [
        ("dt = 1.5", "dt = '-1/10'", "`dt` must be above 0"),
        ("dt = 1.5", "dt = '1 - 1'", "`dt` must be above 0"),
        ("dt = 1.5", "dt = 'x'", "cannot depend on the state"),
        ("dt = 1.5", "definitions.horizon = 3\ndt = 1.5", "and not the setting"),
        ("dt = 1.5", "held = ['x']\ndt = 1.5", "follows the state within a step"),
        ("dt = 1.5", "held = ['psuh']\ndt = 1.5", "`psuh` is held, but is not in [definitions]"),
        ("dt = 1.5", "definitions.ode_d1_x = '1'\ndt = 1.5", "has its own use for the name"),
        ("dt = 1.5", "definitions.ode_2_x = '1'\ndt = 1.5", "has its own use for the name"),
    ] {
        let run = verify(&lag(ODE, 1).replace(from, to), &["--delta", "1"]);
        run.is_refused(reason).logs("problem.toml:6:");
    }
}

#[test]
fn a_flowpipe_must_bear_an_error_that_grows_late() {
    // Euler's step is nearly exact at first. The real gap ends at 121.11, and Euler's at 120.61.
    let problem = "horizon = 1000\nstate = { t = [0, 2000], x = [-500, 500], s = { values = [0, 1] } }\n\
        output.y = 'x'\nsets = { initial = 't == 0 and x == 0', secret = 's == 1' }\n\
        [model]\nplugin = 'ode'\ndt = 1\nupdates.s = 's'\n\
        derivatives = { t = '1', x = 's*(0.01 + (t/1000)^8)' }";
    let decoy =
        r#"{ "format": "opacert-certificate/2", "flowpipe": true, "decoy_start": { "s": "0" } }"#;
    let folder = Scratch::with(&[("problem.toml", problem), ("decoy.json", decoy)]);
    let check =
        |delta| folder.opacert(&["check", "problem.toml", "decoy.json", "--delta", delta]).code;
    assert_ne!(check("120.9"), Some(0));
    assert_eq!(check("150"), Some(0));
    assert_eq!(check("60"), Some(1));
}

#[test]
fn a_barrier_stands_in_for_a_flowpipe_that_runs_along_a_wall_of_the_state_set() {
    // With no input x stays on its wall, and an error of either sign would end the decoy alone.
    let problem = "delta = 1.5\nobserved_inputs = ['u']\nstate = { x = [-1, 2], y = [-3, 3], s = [0.5, 1.5] }\n\
        input.u = [0, 1]\noutput.z = 'y'\nsets = { state = 'x >= 0', initial = 'x == 0 and y == 0', secret = 's < 0.8' }\n\
        [model]\nplugin = 'ode'\ndt = 0.2\nupdates.s = 's'\nderivatives = { x = 's*u - x', y = 'x - y' }";
    let run = verify(problem, &["--learner", "flowpipe,polyhedral", "--threads", "1"]);
    assert_eq!(run.code, Some(0), "{run}");
}

#[test]
fn a_decoy_may_rest_on_a_wall_from_which_an_input_lifts_it() {
    let certificate =
        r#"{ "format": "opacert-certificate/2", "flowpipe": true, "decoy_start": { "s": "0.8" } }"#;
    let problem = "delta = 0.9\nhorizon = 30\nobserved_inputs = ['u']\ninput.u = [0, 1]\noutput.z = 'y'\n\
        state = { x = [0, 2], y = [-3, 3], s = [0.5, 1.5] }\nsets = { initial = 'x == 0 and y == 0', secret = 's < 0.8' }\n\
        [model]\nplugin = 'ode'\ndt = 0.2\nupdates.s = 's'\nderivatives = { x = 's*u - x', y = 'x - y' }";
    let files = [("p.toml", problem), ("c.json", certificate)];
    Scratch::with(&files).line("check p.toml c.json --timeout 900").exits(0);
}

#[test]
fn a_decoy_may_fade_towards_a_wall_but_not_reach_it() {
    let certificate = r#"{ "format": "opacert-certificate/2", "flowpipe": true, "decoy_start": { "x": "0.99" } }"#;
    let check = |outflow: &str| {
        let problem = format!(
            "delta = 1.2\nhorizon = 40\nstate = {{ x = [0, 3], y = [-1, 5] }}\noutput.z = 'y'\n\
             sets = {{ initial = '0.5 <= x <= 2 and y == 0', secret = 'x >= 1' }}\n\
             [model]\nplugin = 'ode'\ndt = 0.4\nderivatives = {{ x = '-{outflow}', y = 'x/(1 + 0.1*x) - 0.1*y' }}"
        );
        let files = [("p.toml", problem.as_str()), ("c.json", certificate)];
        Scratch::with(&files).line("check p.toml c.json --timeout 900")
    };
    check("x/(1 + 0.1*x)").exits(0);
    // The real decoy crosses in its last step, and the model's does not.
    assert_ne!(check("x - 1.117e-7").code, Some(0));
}

#[test]
fn an_error_that_the_model_and_the_reference_share_at_a_kink_gives_no_leak() {
    // The real gap is (0.4 − 0.0663)²/2, and 2 and 13 substeps both add about 1.3e-5.
    let problem = "delta = 0.055682845\nhorizon = 1\nstate = { p = [0, 1], t = [0, 5], w = [-1, 2] }\noutput.z = 'w'\n\
        sets = { initial = 't == 0 and w == 0 and (p == 0 or p == 1)', secret = 'p > 0.5' }\n\
        [model]\nplugin = 'ode'\ndt = 0.4\nderivatives = { p = '0', t = '1', w = 'p*max(t - 0.0663, 0)' }";
    let run = verify_within("20", problem, &[]);
    assert!(matches!(run.code, Some(0 | 3)), "{run}");
}

#[test]
fn a_step_that_blows_up_where_no_run_goes_costs_no_verdict() {
    let path = root().join("benchmarks/field/nonlinear/cstr-jacket/problem.toml");
    let problem = fs::read_to_string(path).unwrap().replace("method = \"euler\"", "");
    let run = verify(&problem, &["--threads", "1"]);
    assert_eq!(run.code, Some(0), "{run}");
}

#[test]
fn an_error_inside_an_abs_refutes_no_flowpipe() {
    // The real plant keeps x² + v² at 1, so this decoy copies the input.
    let problem = "delta = 0.5\nhorizon = 5\nstate = { x = [-2, 2], v = [-2, 2], s = [0, 1], w = [-2, 2] }\n\
        input.u = [0, 1]\noutput.y = 'w'\nsets = { initial = 'x == 1 and v == 0 and w == 0', secret = 's > 0.5' }\n\
        [model]\nplugin = 'ode'\ndt = 0.5\nderivatives = { x = 'v', v = '-x', s = '0', w = 'u - w' }";
    let decoy = r#"{ "format": "opacert-certificate/2", "flowpipe": true, "decoy_start": { "s": "0" },
        "decoy_input": { "u": "u + abs(x^2 + v^2 - 1)" } }"#;
    let folder = Scratch::with(&[("problem.toml", problem), ("decoy.json", decoy)]);
    let code = folder.line("check problem.toml decoy.json").code;
    assert!(matches!(code, Some(0 | 3)), "{code:?}");
}
