//! An integrator's error counts even where it is far too small for floats to show.

use opacert_tests::{Scratch, holds_for_the_recurrence_alone};
use serde_json::json;

/// Euler's first step keeps a decoy's `w` at 1, and really it grows by half of this.
const CREEP: &str = "1e-18*t*(1 - s)";

/// A term in `x` makes the finer model harder than the one that is proved things about.
fn problem(w: &str, output: &str, wall: u8, secret_w: &str, x: &str) -> String {
    format!(
        "delta = 0.5\nhorizon = 1\noutput.y = '{output}'\nsets.secret = 's >= 0.5'\n\
         state = {{ w = [0, {wall}], t = [0, 5], s = [0, 1], x = [0, 2] }}\n\
         sets.initial = 't == 0 and x == 1 and {secret_w} <= w <= 1 and \
         (s == 1 and w == {secret_w} or s == 0 and w == 1)'\n\
         [model]\nplugin = 'ode'\ndt = 1\n\
         derivatives = {{ t = '1', s = '0', w = '{w}', x = '{x}' }}"
    )
}

#[test]
fn no_opacity_rests_on_one_at_a_wall_or_in_a_magnifying_output() {
    for (output, wall, secret_w) in [("t", 1, "0.5"), ("4e18*(w - 1)", 2, "1")] {
        let start = json!({ "w": "1", "t": "t", "s": "0", "x": "x" });
        let barrier = format!(
            "max(abs(t - step), abs(t_hat - t), abs(x - x_hat), abs(s_hat), abs(s - 1), \
             abs(w - {secret_w}), abs(w_hat - 1), 1 - x, x - 1 - step/2)"
        );
        let format = "opacert-certificate/2";
        for certificate in [
            json!({ "format": format, "decoy_start": start, "flowpipe": true }),
            json!({ "format": format, "decoy_start": start, "barrier": barrier }),
        ] {
            let check = |problem: &str| {
                Scratch::with(&[("p.toml", problem), ("c.json", &certificate.to_string())])
                    .line("check p.toml c.json --timeout 900")
            };
            for x in ["0", "1e-4*sin(x)"] {
                let creeping = problem(CREEP, output, wall, secret_w, x);
                check(&creeping.replace("dt = 1", "dt = 1\nmethod = 'euler'")).exits(0);
                let refused = check(&creeping);
                assert!(matches!(refused.code, Some(1 | 3)), "{output}, {x}, {certificate}");
            }
            check(&problem("0", output, wall, secret_w, "0")).exits(0);
        }
    }
}

#[test]
fn the_leak_that_it_hid_is_found() {
    for (output, wall, secret_w) in [("t", 1, "0.5"), ("4e18*(w - 1)", 2, "1")] {
        let creeping = problem(CREEP, output, wall, secret_w, "0");
        Scratch::with(&[("p.toml", &creeping)]).line("verify p.toml --timeout 900").exits(1);
    }
}

/// `w` and `v` move by these, and a secret run has `s == 1`.
fn plant(horizon: u8, output: &str, [w, v]: [&str; 2], wall: &str, start: &str) -> String {
    format!(
        "delta = 0.5\nhorizon = {horizon}\noutput.y = '{output}'\nsets.secret = 's >= 0.5'\n\
         state = {{ w = [0, '{wall}'], v = [0, 5], t = [0, 5], q = [0, 5], s = [0, 1] }}\n\
         input.u = [0, 1]\n\
         sets.initial = 't == 0 and q == 0 and v == 1 and w == {start} and (s == 1 or s == 0)'\n\
         [model]\nplugin = 'ode'\ndt = 1\n\
         derivatives = {{ t = '1', q = '1 - s', s = '0', w = '{w}', v = '{v}' }}"
    )
}

#[test]
fn no_opacity_rests_on_one_that_is_late_or_passed_on_or_beyond_all_floats() {
    let (apart, beside) = ("1 - s/2", "1 + 1e-14*(1 - s)");
    for (problem, w) in [
        (plant(3, "t", ["1e-18*max(t - 2, 0)*(1 - s)", "0"], "1", apart), "1"),
        (plant(1, "t", ["1e-400*q", "0"], "1", apart), "1"),
        (plant(1, "t", ["w - 1", "0"], "1 + 2.5e-14", beside), "1 + 1e-14"),
        (plant(1, "w", ["4e18*(v - 1)", "1e-18*(1 - s)"], "9", "1"), "1"),
        (plant(1, "w", ["4e18*max(v - 1, 0)", "1e-18*(1 - s)"], "9", "1"), "1"),
        (plant(2, "w", ["4e18*(v - 1)", CREEP], "99", "1"), "1"),
    ] {
        let start = json!({ "w": w, "v": "v", "t": "t", "q": "q", "s": "0" });
        let certificate = json!({
            "format": "opacert-certificate/2",
            "decoy_start": start,
            "decoy_input": { "u": "u" },
            "flowpipe": true,
        });
        holds_for_the_recurrence_alone(&problem, "euler", &certificate);
    }
}

#[test]
fn no_leak_rests_on_one_that_a_decoy_can_steer_by() {
    let start = json!({ "w": 1, "v": 1, "t": 0, "q": 0, "s": 1 });
    let witness = json!({ "format": "opacert-witness/1", "start": start, "inputs": [{ "u": 0 }] });
    let narrow = "1e-18*t*max(0, 1 - 100*abs(u - 0.3))";
    for motion in [["1e-18*t*u", "0"], ["1e-18*(v - 1)", "u"], [narrow, "0"]] {
        holds_for_the_recurrence_alone(
            &plant(1, "4e18*(w - 1) - 2*q", motion, "2", "1"),
            "euler",
            &witness,
        );
    }
}

#[test]
fn an_offset_that_both_runs_keep_exactly_has_no_error() {
    let tie = "delta = 0.5\noutput.y = 'x'\nstate = { x = [-20, 20], r = [0, 2] }\n\
               sets = { initial = 'x == r - 1', secret = 'r < 0.5' }\n\
               model = { plugin = 'ode', dt = 0.1, derivatives = { x = 'r - x', r = '0' } }";
    Scratch::with(&[("p.toml", tie)]).line("verify p.toml --timeout 900").exits(0);
}

fn verify(problem: &str) -> Option<i32> {
    Scratch::with(&[("p.toml", problem)]).line("verify p.toml --timeout 900").code
}

#[test]
fn one_counts_though_a_single_step_of_many_has_it() {
    let late = problem("1e-18*max(t - 29, 0)*(1 - s)", "t", 1, "0.5", "0")
        .replace("horizon = 1", "horizon = 30")
        .replace("t = [0, 5]", "t = [0, 99]");
    let certificate = json!({
        "format": "opacert-certificate/1",
        "decoy_start": { "w": "1", "t": "t", "s": "0", "x": "x" },
        "barrier": "max(abs(w - 0.5), abs(t - step), abs(s - 1), abs(w_hat - 1), abs(t_hat - t), \
                    abs(s_hat), abs(x_hat - x))",
    });
    holds_for_the_recurrence_alone(&late, "euler", &certificate);
}

#[test]
fn no_leak_rests_on_an_error_of_any_size_that_a_decoy_can_steer_by() {
    let start = json!({ "v": 0, "a": 0, "t": 0, "z": 0, "q": 0, "p": 0, "s": 1 });
    let inputs = [json!({ "u": 0 }), json!({ "u": 0 })];
    let witness = json!({ "format": "opacert-witness/1", "start": start, "inputs": inputs });
    for digits in [6, 10, 14] {
        // A real decoy that begins with `u = 1` matches exactly.
        let problem = format!(
            "delta = 0.5\nhorizon = 2\noutput.y = 'z - 2*p'\ninput.u = [0, 1]\n\
             state = {{ v = [0, 5], a = [-5, 5], t = [0, 5], z = [-9, 9], q = [0, 5], p = [0, 5], s = [0, 1] }}\n\
             [sets]\ninitial = 'v == 0 and a == 0 and t == 0 and z == 0 and q == 0 and p == 0'\n\
             secret = 's >= 1'\nnon_secret = 's <= 0'\ninput = 'u <= 1 - s'\n\
             [model]\nplugin = 'ode'\ndt = 1\n\
             derivatives = {{ v = '1 + 1e-{digits}*a', a = 'u', t = '1', s = '0' }}\n\
             updates = {{ z = '4e{digits}*(v - t)', q = '1 - s', p = 'q' }}"
        );
        holds_for_the_recurrence_alone(&problem, "euler", &witness);
    }
}

/// A secret run has `x` at 1 and then at e^-0.1 = 0.90483741803596, where finer models have a little more.
fn decaying(output: &str, set: &str) -> String {
    format!(
        "delta = 0.5\nhorizon = 2\noutput.y = '{output}'\ninput.u = [0, 1]\n\
         state = {{ x = [-1, 3], t = [0, 9], q = [-1, 9], s = [0, 1], z = [-1, 1] }}\n\
         model = {{ plugin = 'ode', dt = 0.1, derivatives = {{ x = '-x', t = '1', q = '1 - s', s = '0', z = '-z' }} }}\n\
         [sets]\nsecret = 's >= 0.5'\n{set}\n\
         initial = 't == 0 and q == 0 and 0 <= z <= 1e-30 and (s == 1 and x == 1 or s == 0 and x == 0.5)'"
    )
}

#[test]
fn no_opacity_rests_on_a_wall_or_a_limit_that_only_the_real_run_is_within() {
    let limit = "'x <= 0.904837418036 + 20*max(0.1 - t, 0)'";
    for (output, set) in [("6*q + 2e10*z", "state"), ("3*q", "input")] {
        let problem = decaying(output, &format!("{set} = {limit}"));
        let barrier = "max(abs(t - step/10), abs(t_hat - t), abs(q), abs(q_hat - t), abs(z_hat - z), \
                       abs(s - 1), abs(s_hat), abs(x_hat - x/2), x - 1, 1 - 0.0951625819639*step - x, step - ";
        let certificate = json!({
            "format": "opacert-certificate/2",
            "decoy_start": { "x": "0.5", "t": "t", "q": "q", "s": "0", "z": "z" },
            "decoy_input": { "u": "u" },
            "barrier": format!("{barrier}{})", u8::from(set == "input")),
        });
        let check = |problem: &str| {
            Scratch::with(&[("p.toml", problem), ("c.json", &certificate.to_string())])
                .line("check p.toml c.json --timeout 900")
        };
        check(&problem.replace("dt = 0.1", "dt = 0.1, method = 'rk4'")).exits(0);
        check(&problem).exits(3);
    }
}

#[test]
fn an_exact_observer_sees_the_far_end_of_a_long_chain() {
    let listed = |each: &dyn Fn(usize) -> String, by| Vec::from_iter((1..32).map(each)).join(by);
    let problem = format!(
        "delta = 0\nhorizon = 1\noutput.y = 'x31'\nstate = {{ x0 = [-9, 9], {} }}\n\
         sets = {{ initial = '0 <= x0 <= 1 and {}', secret = 'x0 > 0.5' }}\n\
         [model]\nplugin = 'ode'\ndt = 0.001\nderivatives = {{ x0 = '-x0', {} }}",
        listed(&|it| format!("x{it} = [-9, 9]"), ", "),
        listed(&|it| format!("0 <= x{it} <= 1"), " and "),
        listed(&|it| format!("x{it} = 'x{} - x{it}'", it - 1), ", "),
    );
    let barrier = format!(
        "max(step - 1, abs(x31 - x31_hat), abs(x0) - 1, abs(x0_hat), {})",
        listed(
            &|it| format!("max(abs(x{it}), abs(x{it}_hat)) - 1, abs(x{it} - x{it}_hat) - step"),
            ", "
        )
    );
    let copied = (1..32).map(|it| (format!("x{it}"), json!(format!("x{it}"))));
    let start = serde_json::Map::from_iter(copied.chain([("x0".into(), json!("0"))]));
    let format = "opacert-certificate/2";
    let certificate = json!({ "format": format, "decoy_start": start, "barrier": barrier });
    holds_for_the_recurrence_alone(&problem, "euler", &certificate);
}

#[test]
fn states_at_rest_and_slow_ones_cost_no_verdict() {
    for (delta, state, initial, derivatives) in [
        ("1.2", "x = [-inf, inf], v = [0, 40]", "v == 20", "x = 'v', v = '-0.5*(v - 20)'"),
        ("0.3", "x = [-inf, inf], v = [-1, 1]", "v == 0", "x = 'u + v', v = '-v'"),
        ("0.3", "x = [0, 1], v = [-5, 5]", "v == 0", "x = '-1e-7*x', v = 'u/10 - v'"),
    ] {
        let problem = format!(
            "delta = {delta}\noutput.y = 'x'\ninput.u = [-1, 1]\nstate = {{ {state} }}\n\
             sets = {{ initial = '0.4 <= x <= 0.9 and {initial}', secret = 'x > 0.8' }}\n\
             model = {{ plugin = 'ode', dt = 0.1, derivatives = {{ {derivatives} }} }}"
        );
        assert_eq!(verify(&problem), Some(0), "{problem}");
    }
}

#[test]
fn a_kink_that_no_run_reaches_costs_no_verdict() {
    let alarm = "delta = 0.3\nstate = { x = [-3, 3], d = [0, 1] }\ninput.u = [-1, 1]\n\
        output = { x = 'x', alarm = 'if(d > 0, 1, 0)' }\n\
        sets = { initial = '0 <= x <= 1 and d == 0', secret = 'x > 0.8' }\n\
        model = { plugin = 'ode', dt = 0.1, derivatives = { x = 'u - x', d = 'max(x - 2, 0)' } }";
    assert_eq!(verify(alarm), Some(0));
}

#[test]
fn a_short_leak_need_not_bear_the_error_of_long_runs() {
    let growing = "delta = 0.5\nstate.x = [-inf, inf]\noutput.y = 'x'\n\
        sets = { initial = '0 <= x <= 1', secret = 'x > 0.8' }\n\
        model = { plugin = 'ode', dt = 0.1, derivatives.x = 'x' }";
    assert_eq!(verify(growing), Some(1));
}

#[test]
fn a_mode_that_is_integrated_has_one_too() {
    let mode = problem(CREEP, "t", 1, "0.5", "0").replace("w = [0, 1]", "w.values = [0.5, 1]");
    assert_eq!(verify(&format!("{mode}\nmethod = 'euler'")), Some(0));
    assert!(matches!(verify(&mode), Some(1 | 3)));
}
