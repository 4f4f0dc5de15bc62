//! A real run may stay right on a switch that every model of it misses, to one side or the other.

use opacert_tests::holds_for_the_recurrence_alone;
use serde_json::json;

#[test]
fn no_leak_rests_on_a_body_that_has_really_stopped() {
    let moves = "t >= 1.45 and abs(v) > 0";
    let (seen, latched) = (format!("if({moves}, s, 0)"), format!("if({moves}, 1, 0)"));
    let [friction, root] = ["if(v > 0, -1, if(v < 0, 1, 0))", "-2*sqrt(max(v, 0))"];
    for (v, output, z) in [(friction, &*seen, "z"), (root, &seen, "z"), (root, "s*z", &latched)] {
        let problem = format!(
            "delta = 0.5\nhorizon = 20\noutput.y = '{output}'\n\
             state = {{ v = [-2, 2], t = [0, 9], s = [0, 1], z.values = [0, 1] }}\n\
             [sets]\ninitial = '1.1 <= v <= 1.2 and t == 0 and z == 0'\n\
             secret = 's > 0.9'\nnon_secret = 's < 0.1'\n\
             [model]\nplugin = 'ode'\ndt = 0.1\nupdates.z = '{z}'\n\
             derivatives = {{ v = '{v}', t = '1', s = '0' }}"
        );
        let start = json!({ "v": "1.16", "t": 0, "s": 1, "z": 0 });
        let inputs = vec![json!({}); 16];
        let witness = json!({ "format": "opacert-witness/1", "start": start, "inputs": inputs });
        holds_for_the_recurrence_alone(&problem, "euler", &witness);
    }
}

#[test]
fn no_opacity_rests_on_leaving_a_circle_that_the_run_really_keeps() {
    let problem = "delta = 0.5\nnotion = 'current-state'\nhorizon = 1\noutput.y = 't'\n\
        state = { a = [-2, 2], b = [-2, 2], t = [0, 9] }\n\
        sets = { initial = 'a == 1 and b == 0 and t == 0', secret = 't >= 0.05 and a^2 + b^2 == 1' }\n\
        [model]\nplugin = 'ode'\ndt = 0.1\nderivatives = { a = 'b', b = '-a', t = '1' }";
    let certificate = json!({
        "format": "opacert-certificate/2",
        "decoy_start": { "a": "a", "b": "b", "t": "t" },
        "barrier": "max(abs(t - step/10), abs(t_hat - t), abs(a_hat - a), abs(b_hat - b), \
                    abs(a - 1) - step, abs(b) - step, step - 1, min(step, 1e-20 - abs(a^2 + b^2 - 1)))",
    });
    holds_for_the_recurrence_alone(problem, "rk4", &certificate);
}

#[test]
fn nor_on_leaving_it_with_sampled_copies_of_the_states() {
    let problem = "delta = 0.5\nnotion = 'current-state'\nhorizon = 2\noutput.y = 't'\n\
        state = { a = [-2, 2], b = [-2, 2], p = [-2, 2], q = [-2, 2], t = [0, 9] }\n\
        [sets]\ninitial = 'a == 1 and b == 0 and p == 0 and q == 0 and t == 0'\n\
        secret = 't >= 0.15 and p^2 + q^2 == 1'\n\
        [model]\nplugin = 'ode'\ndt = 0.1\nupdates = { p = 'a', q = 'b' }\n\
        derivatives = { a = 'b', b = '-a', t = '1' }";
    let certificate = json!({
        "format": "opacert-certificate/2",
        "decoy_start": { "a": "a", "b": "b", "p": "p", "q": "q", "t": "t" },
        "barrier": "max(abs(t-step/10), abs(t_hat-t), abs(a_hat-a), abs(b_hat-b), abs(p_hat-p), \
                    abs(q_hat-q), abs(a-1)-step, abs(b)-step, step-2, min(step, 2-step, \
                    1e-20-abs(a^2+b^2-1)), min(step-1, 1e-20-abs(p^2+q^2-1)))",
    });
    holds_for_the_recurrence_alone(problem, "rk4", &certificate);
}

#[test]
fn an_equation_does_not_spare_the_proof_on_a_finer_model() {
    // An input that no simulated run has takes `x` to 95.981313, which one step of RK4 falls short of.
    let problem = "delta = 0.5\nhorizon = 2\noutput.y = 'if(x > 95.98128 or x == -2, s, 0)'\n\
        state = { x = [-5, 200], g = [-1, 1001], s = [0, 1] }\ninput.u = [0, 1]\n\
        sets = { initial = '0 <= x <= 1 and g == 0', secret = 's > 0.9', non_secret = 's < 0.1' }\n\
        [model]\nplugin = 'ode'\ndt = 0.1\nderivatives = { x = 'g - x', s = '0' }\n\
        updates.g = 'if(0.3 <= u <= 0.30001, 1000, 0)'";
    let certificate = json!({
        "format": "opacert-certificate/2",
        "decoy_start": { "x": "x", "g": "g", "s": "0" },
        "decoy_input": { "u": "u" },
        "barrier": "max(abs(x_hat - x), abs(g_hat - g), -x, -g, g - 1000*step, g - 1000, step - 2, \
                    x - 1 + 0.09516*step - max(step - 1, 0)*95.17157)",
    });
    holds_for_the_recurrence_alone(problem, "rk4", &certificate);
}
