//! A flow that dies out at a wall, within a layer that every integrator steps over, never ends there.

use opacert_tests::{Run, Scratch};
use serde_json::json;

const DRAIN: &str = "h = '-s*min(1, 1000000*abs(h))', g = '0'";
const WITHHELD: &str = "may not survive the error of the `ode` model";

/// Two levels, of which those that are named in `derivatives` fall if `s` is 1. `top` may add sets.
fn tanks(top: &str, start: &str, derivatives: &str) -> String {
    format!(
        "{top}\nstate = {{ h = [0, 40], g = [0, 40], s = [0, 1], t = [0, 100] }}\n\
         sets.initial = 'h == {start} and g == 0.27 and t == 0 and (s == 0 or s == 1)'\n\
         [model]\nplugin = 'ode'\ndt = 0.1\nderivatives = {{ s = '0', t = '1', {derivatives} }}\n"
    )
}

fn check(problem: &str, evidence: &str) -> Run {
    Scratch::with(&[("p.toml", problem), ("e.json", evidence)])
        .line("check p.toml e.json --timeout 900")
}

/// Checks that a full tank is seen by the lack of a decoy that lasts so many steps.
fn outlasts(sets: &str, start: &str, derivatives: &str, steps: usize) -> Run {
    let top = format!("delta = 0.3\noutput.y = 't'\nsets.secret = 's <= 0.5'\n{sets}");
    let witness = json!({
        "format": "opacert-witness/1",
        "start": { "h": start, "g": "0.27", "s": 0, "t": 0 },
        "inputs": vec![json!({}); steps],
    });
    check(&tanks(&top, start, derivatives), &witness.to_string())
}

#[test]
fn no_leak_rests_on_a_decoy_that_steps_over_a_wall_which_holds() {
    let both = "h = '-s*min(1, 1000000*abs(h))', g = '-s*min(1, 1000000*abs(g))'";
    let slanted = "h = '1 - s*min(1, 1000000*abs(h - t))', g = '0'";
    let steeper = "h = '-s*min(1, 1e12*abs(h))', g = '0'";
    let with_a_root = "h = '-s*min(1, 1000000*abs(h)) - 1e-9*s*sqrt(h)', g = '0'";
    for (sets, start, derivatives, steps) in [
        ("", "30.09", with_a_root, 310),
        ("", "0.25", DRAIN, 4),
        ("", "3.09", DRAIN, 40),
        ("", "0.25", both, 4),
        ("", "0.25", steeper, 4),
        ("sets.state = 'h >= t'", "0.25", slanted, 4),
        ("sets.window = 'h >= 0.1'", "0.25", DRAIN, 4),
    ] {
        outlasts(sets, start, derivatives, steps).exits(3).prints(WITHHELD);
    }
}

#[test]
fn nor_where_the_wall_is_hard_to_find_or_moves_another_state() {
    let state = "state = { h = [0, 40], s = [0, 1], g = [-1, 400], t = [0, 100] }";
    let (no_input, filling) = ("input.u = [0, 1]\nsets.input = 'h >= 1'", "s*(1 - drain)");
    for (more, output, initial, [h, g], flow, steps) in [
        ("", "100*g", "g == h", ["0.27", "0.27"], "0", 6),
        ("", "10*g + 8*(1 - s)*t", "h == 0.02 and g == 0", ["0.02", "0"], filling, 1),
        (no_input, "t", "h == 1.25 and g == 0", ["1.25", "0"], "0", 6),
    ] {
        let wall = u8::from(!more.is_empty());
        let problem = format!(
            "delta = 0.3\n{state}\n{more}\noutput.y = '{output}'\nsets.secret = 's <= 0.5'\n\
             sets.initial = 't == 0 and {initial} and (s == 0 or s == 1)'\n\
             [model]\nplugin = 'ode'\ndt = 0.1\ndefinitions.drain = 'min(1, 1e6*abs(h - {wall}))'\n\
             derivatives = {{ s = '0', t = '1', h = '-s*drain', g = '{flow}' }}"
        );
        let input = if more.is_empty() { json!({}) } else { json!({ "u": 0 }) };
        let witness = json!({
            "format": "opacert-witness/1",
            "start": { "h": h, "g": g, "s": 0, "t": 0 },
            "inputs": vec![input; steps],
        });
        check(&problem, &witness.to_string()).exits(3).prints(WITHHELD);
    }
}

#[test]
fn no_leak_rests_on_a_run_that_only_the_error_keeps_inside_a_wall() {
    // Each wall is above the real w of the last step by a hundred-billionth, and below the reference's.
    for (steps, delta, wall) in
        [(2, 0.45, "0.6703200460423425"), (30, 6.293, "0.002478752176691146")]
    {
        let problem = format!(
            "delta = {delta}\nhorizon = {steps}\nstate = {{ x = [0, 3], y = [-1, 30], w = [{wall}, 2] }}\n\
             output.z = 'y'\nsets = {{ initial = '0.5 <= x <= 2 and y == 0 and w == 1', secret = 'x > 1' }}\n\
             [model]\nplugin = 'ode'\ndt = 0.4\n\
             derivatives = {{ x = '-0.1*x/(1 + 0.1*x)', y = 'x/(1 + 0.1*x) + 0.01*sin(y)', w = '-0.5*w' }}"
        );
        let witness = json!({
            "format": "opacert-witness/1",
            "start": { "x": 2, "y": 0, "w": 1 },
            "inputs": vec![json!({}); steps],
        });
        check(&problem, &witness.to_string()).exits(3).prints(WITHHELD);
    }
}

#[test]
fn no_opacity_rests_on_a_decoy_that_only_the_error_keeps_inside_a_wall() {
    let start = r#""decoy_start": { "x": "WALL", "y": "y", "q": "q", "p": "0" }"#;
    let barrier = "max(abs(y - 0.4*step), abs(q - 370), abs(p - 1), abs(y_hat - y), abs(q_hat - q), abs(p_hat))";
    // Every real decoy ends its first step beyond the wall: where no random run goes, or by less than a float shows.
    for (wall, region, scale) in [(0, "369 <= q <= 371", "1"), (300, "1 <= q <= 999", "1e-7")] {
        let problem = format!(
            "delta = 0.5\nhorizon = 3\noutput.z = 'q'\nsets.secret = 'p >= 0.5'\n\
             state = {{ x = [{wall}, '{wall} + 3'], y = [0, 5], q = [0, 1000], p = [0, 1] }}\n\
             sets.initial = 'y == 0 and ((p == 1 and x == {wall} + 1 and q == 370) or (p == 0 and x == {wall}))'\n\
             [model]\nplugin = 'ode'\ndt = 0.4\nderivatives = {{ y = '1', q = '0', p = '0', \
             x = '{wall} - x + {scale}*if({region} and p < 0.5, y^4 - 0.005820478690018, 0)' }}"
        );
        for kind in [r#""flowpipe": true"#.to_string(), format!(r#""barrier": "{barrier}""#)] {
            let start = start.replace("WALL", &wall.to_string());
            let certificate =
                format!(r#"{{ "format": "opacert-certificate/2", {kind}, {start} }}"#);
            check(&problem, &certificate).exits(3).prints(WITHHELD);
        }
    }
}

#[test]
fn nor_where_the_motion_on_the_wall_is_inward_only_at_the_samples() {
    // Where no random run goes, the real decoy loses a little more in its step than it gains, and the
    // model's does not. The loss comes from a held value, or from y as it dips below its own wall.
    for (top, held, inflow) in [
        (
            "definitions.then = 'v'",
            "held = ['then']",
            "((v - then)/2.01)^4 - 0.028*(v - then)/2.01",
        ),
        ("", "", "y^2 + 0.05*y"),
    ] {
        let problem = format!(
            "delta = 0.5\nhorizon = 1\noutput.z = 'q'\nsets.secret = 'p >= 0.5'\n{top}\n\
             state = {{ x = [0, 3], y = [0, 5], v = [-1, 5], q = [0, 1000], p = [0, 1] }}\n\
             sets.initial = 'y == 0 and v == -0.4 and ((p == 1 and x == 1) or (p == 0 and x == 0))'\n\
             [model]\nplugin = 'ode'\ndt = 0.4\n{held}\nderivatives = {{ y = 'v', v = '2.01', q = '0', p = '0', \
             x = '-x + if(369.9 <= q <= 370 and p < 0.5, {inflow}, 0)' }}"
        );
        let certificate = r#"{ "format": "opacert-certificate/2", "flowpipe": true, "decoy_start": { "x": "0", "p": "0" } }"#;
        let run = check(&problem, certificate);
        assert!(matches!(run.code, Some(1 | 3)), "{run}");
    }
}

#[test]
fn nor_where_a_step_from_on_the_wall_tells_nothing_of_the_others() {
    let away = "min(max(abs(q - 370) - 1, 0), 1)";
    // With q = 370 each real decoy crosses.
    for (k, start, model) in [
        // The mode passes between its values.
        (
            "{ values = [0, 1] }",
            "0",
            format!("dt = 1\nderivatives = {{ k = '1', x = '{away} - 0.001*k*(1 - k)', STILL }}"),
        ),
        // The motion on the wall is not that beside it.
        (
            "[0, 5]",
            "0.01925",
            format!(
                "dt = 0.4\nderivatives = {{ k = '1', x = '0.02*{away} - p*x + if(x == 0, 0.01, k^4 - k^2)', STILL }}"
            ),
        ),
        // The state jumps across from inside, by a formula that names the plugin's step.
        (
            "[0, 1e6]",
            "1",
            format!(
                "dt = 0.4\nupdates.k = 'k*(1e-9*ode_step + x - 0.67036 + p + {away})'\nderivatives = {{ x = '1e-6*sin(x) - x', STILL }}"
            ),
        ),
    ] {
        let first = u8::from(model.contains("updates"));
        let width = if k.contains("values") { 1000 } else { 100_000 };
        let problem = format!(
            "delta = 0.5\nhorizon = {}\noutput.z = 'q'\nsets.secret = 'p >= 0.5'\n\
             state = {{ x = [0, 3], k = {k}, q = [0, {width}], p = [0, 1] }}\n\
             sets.initial = 'k == {first} and ((p == 1 and x == 1) or (p == 0 and x == {start}))'\n\
             [model]\nplugin = 'ode'\n{}",
            1 + first,
            model.replace("STILL", "q = '0', p = '0'")
        );
        let certificate = json!({
            "format": "opacert-certificate/2", "flowpipe": true, "decoy_start": { "x": start, "p": "0" },
        });
        let run = check(&problem, &certificate.to_string());
        assert!(matches!(run.code, Some(1 | 3)), "{run}");
    }
}

#[test]
fn a_wall_that_holds_hides_no_error_away_from_it() {
    // With q = 0.37 Euler's step leaves the decoy on its wall, and the real one lifts it into sight.
    let problem = "delta = 0.5\nhorizon = 1\noutput.z = 'min(1e6*x, 1)'\nsets.secret = 'p <= 0.5'\n\
        state = { x = [0, 3], t = [0, 5], q = [0, 1], p = [0, 1] }\n\
        sets.initial = 'x == 0 and t == 0 and (p == 0 or p == 1)'\n[model]\nplugin = 'ode'\ndt = 0.4\n\
        derivatives = { t = '1', q = '0', p = '0', x = 'abs(q - 0.37) + 0.00002*p*t' }";
    let certificate =
        r#"{ "format": "opacert-certificate/2", "flowpipe": true, "decoy_start": { "p": "1" } }"#;
    let run = check(problem, certificate);
    assert!(matches!(run.code, Some(1 | 3)), "{run}");
}

#[test]
fn nor_where_few_decoys_come_near_it() {
    let problem = "delta = 0.00005\nhorizon = 3\nstate = { x = [0, 3], y = [0, 5], q = [0, 1], p = [0, 1] }\n\
        output.z = 'q'\nsets.secret = 'p >= 0.5'\n\
        sets.initial = 'y == 0 and ((p == 1 and x == 1) or (p == 0 and x == 0))'\n\
        [model]\nplugin = 'ode'\ndt = 0.4\nderivatives = { y = '1', q = '0', p = '0', \
        x = '-x + y^4 - 0.005820478690018 + 0.01*max(abs(q - 0.37) - 0.0001, 0)' }";
    let certificate = json!({
        "format": "opacert-certificate/2",
        "barrier": "max(abs(y - 0.4*step), abs(p - 1), abs(y_hat - y), abs(q_hat - q), abs(p_hat))",
        "decoy_start": { "x": "0", "y": "y", "q": "q", "p": "0" },
    });
    check(problem, &certificate.to_string()).exits(3).prints(WITHHELD);
}

#[test]
fn a_leak_may_rest_on_a_wall_that_is_really_crossed() {
    outlasts("", "0.25", "h = '-s*(1 + sin(h)/4)', g = '0'", 4).exits(0);
}

#[test]
fn no_opacity_rests_on_a_secret_run_that_steps_over_a_wall_which_holds() {
    let decoy =
        r#"{ "format": "opacert-certificate/2", "flowpipe": true, "decoy_start": { "s": "0" } }"#;
    for delta in ["0.3", "0"] {
        // The tank is empty at t = 0.25, and its run shows the secret from t = 2 on.
        let top = format!(
            "delta = {delta}\nhorizon = 40\noutput.y = 's*max(t - 2, 0)'\nsets.secret = 's >= 0.5'"
        );
        let problem = tanks(&top, "0.25", DRAIN);
        check(&problem, decoy).exits(3).prints(WITHHELD);
        Scratch::with(&[("p.toml", &problem)]).line("verify p.toml --timeout 3").exits(3);
    }
}

#[test]
fn an_observer_of_the_finer_model_vouches_for_no_wall() {
    // The secret run really ends its step on the wall, at 1/3, and is seen there. Every decimal is below that.
    let problem = "delta = 0.5\nhorizon = 1\noutput.z = 't'\nstate = { p = [0, 1], x = [-5, 5], t = [-1, 9] }\n\
        sets = { secret = 'p >= 0.5', initial = 'x == 1 and t == 0 and (p == 0 or p == 1)', \
        state = 'p == 0 or t == 0 or x >= 1/3' }\n\
        [model]\nplugin = 'linear'\ntime = 'continuous'\ndt = 'log(3)'\n\
        A = '[0 0 0; 0 -1 0; 1 0 0]'\nstates = ['p', 'x', 't']";
    for kind in [
        r#""flowpipe": true, "decoy_start": { "p": "0" }"#,
        r#""catalogue": [{ "start": { "p": 0, "x": 1, "t": 0 }, "inputs": [{}] }]"#,
    ] {
        let certificate = format!(r#"{{ "format": "opacert-certificate/2", {kind} }}"#);
        let folder = Scratch::with(&[("p.toml", problem), ("c.json", &certificate)]);
        folder.opacert(&["check", "p.toml", "c.json"]).exits(3);
    }
}
