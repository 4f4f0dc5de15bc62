//! Small problems that each need one kind of decoy or of barrier.

use crate::dialogue::{case_at, certificate_for, example, learn, task};

#[test]
fn a_nonlinear_plant_is_mirrored() {
    let certificate = certificate_for(
        r#"delta = 0
        state = { x = [-2, 2], v = [-2, 2] }
        input.u = [-0.3, 0.3]
        dynamics = { x = "x + 0.1*v", v = "v + 0.1*(x - x^3 - 0.3*v + u)" }
        output.y = "x^2"
        sets = { secret = "x >= 0.5", non_secret = "x <= -0.5" }"#,
    );
    assert!(certificate.contains(r#""u": "-u""#), "{certificate}");
}

#[test]
fn an_output_is_matched_two_steps_ahead() {
    certificate_for(
        r#"delta = 0
        state = { y = [-10, 10], m = [-10, 10], z = [-10, 10] }
        input.u = [-1, 1]
        dynamics = { y = "0.5*y + 0.3*m", m = "0.6*m + 0.2*z + u", z = "0.7*z + 0.1*y" }
        output.y = "y"
        [sets]
        initial = "y == 0 and m == 0 and -1 <= z <= 1"
        secret = "z >= 0.8"
        window = "-0.5 <= m <= 0.5""#,
    );
}

#[test]
fn a_disc_is_left_on_its_nearer_side() {
    let certificate = certificate_for(
        r#"delta = 1.5
        state = { x = [-5, 5], y = [-5, 5] }
        input = { u = [-1, 1], w = [-1, 1] }
        dynamics = { x = "0.9*x + 0.2*u", y = "0.9*y + 0.2*w" }
        output = { east = "x", north = "y" }
        sets.secret = "x^2 + y^2 <= 1""#,
    );
    assert!(certificate.contains("if("), "{certificate}");
}

#[test]
fn a_growing_gap_is_bounded_step_by_step() {
    let certificate = certificate_for(
        r#"delta = 0.5
        horizon = 15
        observed_inputs = ["d"]
        state.n = [0, 100]
        input.d = [0, 0.1]
        dynamics.n = "1.1*n + d"
        output.y = "n"
        sets = { initial = "1 <= n <= 2", secret = "n <= 1.1" }"#,
    );
    assert!(certificate.contains("step"), "{certificate}");
}

#[test]
fn the_current_state_is_masked() {
    certificate_for(
        r#"delta = 1.1
        notion = "current-state"
        state = { x = [0, 10], v = [-1, 1] }
        input.a = [-1, 1]
        dynamics = { x = "x + 0.5*v", v = "v + 0.5*a" }
        output.y = "x"
        sets = { initial = "x <= 2 and v == 0", secret = "x >= 9" }"#,
    );
}

#[test]
fn an_input_limit_is_judged_at_the_decoys_state() {
    certificate_for(
        r#"delta = 1.2
        state.speed = [0, 10]
        input.torque = [0, 3]
        dynamics.speed = "0.95*speed + 0.2*torque"
        output.y = "speed"
        sets = { secret = "speed <= 1", input = "torque <= 3 - 0.25*speed" }"#,
    );
}

#[test]
fn a_lightly_damped_spring_gets_a_polygon_for_each_mode() {
    certificate_for(
        r#"delta = 0.25
        observed_inputs = ["push"]
        state = { x = [-5, 5], v = [-5, 5] }
        input.push = [-0.2, 0.2]
        dynamics = { x = "x + 0.05*v", v = "v + 0.05*(-x - 0.3*v + push)" }
        output.y = "x"
        sets = { initial = "-1 <= x <= 1 and -1 <= v <= 1", secret = "v >= 0.8" }"#,
    );
}

#[test]
fn a_controller_made_of_relus_is_followed() {
    certificate_for(
        r#"delta = 0.3
        state = { x = [-3, 3], v = [-3, 3] }
        input.w = [-0.1, 0.1]
        output.y = "x"
        sets = { initial = "-1 <= x <= 1 and -0.5 <= v <= 0.5", secret = "v >= 0.3" }
        [definitions]
        main = "0.9*relu(-x - 1.6*v + 0.1) - relu(x + 1.5*v + 0.2) + 0.11"
        trim = "0.2*relu(-v - 0.3) - 0.3*relu(x - 0.5) - 0.2*relu(0.5*x + v - 0.4)"
        [dynamics]
        x = "x + 0.1*v"
        v = "v + 0.1*(main + trim + w)""#,
    );
}

#[test]
fn an_undamped_spring_gets_an_ellipse() {
    let certificate = certificate_for(&example("further/undamped-spring.toml"));
    assert!(certificate.contains("^2"), "{certificate}");
}

#[test]
fn a_parked_decoy_will_do_for_a_blunt_observer() {
    let (_, kind) = learn(&task(&case_at("speedometer", "0.7"))).unwrap();
    assert_eq!(kind, "a decoy that ignores the secret run");
}

/// A cut down the middle leaves a part that neither side of the zone can serve.
#[test]
fn the_starts_are_cut_where_two_images_overlap() {
    let mut task = task(
        r#"delta = 2.5
        state = { x = [-10, 10], v = [-1, 1] }
        input.a = [-0.2, 0.2]
        dynamics = { x = "x + v", v = "0.9*v + a" }
        output.y = "x"
        sets = { initial = "v == 0", secret = "2 <= x <= 4" }"#,
    );
    task.settings = task.settings.with("splits", 1);
    let (certificate, _) = learn(&task).unwrap();
    assert!(certificate.contains("if(x < 3."), "{certificate}");
}

/// In resonance the mass comes within a tenth of the wall, and the decoy must not hit it.
#[test]
fn a_driven_spring_stays_clear_of_its_walls() {
    certificate_for(
        r#"delta = 0.3
        state = { p = [-2, 2], v = [-3, 3] }
        input.F = [-1, 1]
        dynamics = { p = "p + 0.1*v", v = "v + 0.1*(F - 2*p - 0.8*v)/1.5" }
        output.y = "p"
        sets = { initial = "abs(p) <= 0.5 and v == 0", secret = "p > 0.3" }"#,
    );
}
