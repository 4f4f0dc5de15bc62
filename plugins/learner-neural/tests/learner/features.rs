//! One small system for each part of the problem format that a decoy must reckon with.

use opacert_files::CertificateFile;

use crate::{case, learn, read, task};

fn proved(name: &str) -> CertificateFile {
    let problem = read(&format!("tests/learner/problems/{name}.toml"));
    CertificateFile::from_json(&learn(&task(problem)).unwrap()).unwrap()
}

#[test]
fn a_decoy_jumps_to_the_nearer_side() {
    assert!(proved("jump").decoy_start[0].value.contains("if("));
    assert!(learn(&task(case("middle"))).unwrap().contains("if("));
}

#[test]
fn a_decoy_starts_in_the_nearest_of_several_pieces() {
    assert!(proved("pieces").decoy_start.iter().any(|start| start.value.contains("if(")));
}

#[test]
fn a_decoy_starts_outside_a_disc() {
    assert_eq!(proved("curved-secret").decoy_input.len(), 2);
}

#[test]
fn a_decoy_switches_among_finite_inputs() {
    assert!(proved("finite-inputs").decoy_input[0].value.contains("if("));
}

#[test]
fn a_visible_mode_is_tied() {
    assert!(proved("modes").barrier.contains("abs(gear_hat - gear)"));
}

#[test]
fn an_observed_input_is_copied_while_another_steers() {
    let inputs = proved("observed-input").decoy_input;
    assert_eq!(inputs[0].value, "outside");
    assert!(inputs[1].value.contains("room_hat"));
}

#[test]
fn an_input_limit_is_met_at_the_decoys_own_state() {
    assert_ne!(proved("input-limit").decoy_input[0].value, "draw");
}

#[test]
fn a_window_leaves_the_decoy_room() {
    learn(&task(case("speedometer-window"))).unwrap();
}

#[test]
fn a_barrier_counts_the_steps_to_a_horizon() {
    assert!(proved("horizon").barrier.contains("step"));
}

#[test]
fn the_other_notions_are_masked() {
    proved("current-state");
    proved("infinite-step");
    assert!(proved("shift").barrier.contains("abs(speed_hat - speed)"));
}

#[test]
fn units_and_names_do_not_matter() {
    assert_eq!(proved("bad-units").networks[0].name, "B_net");
}

#[test]
fn an_oscillator_gets_a_round_set_for_its_run_and_one_for_the_errors() {
    assert!(proved("spring").barrier.contains(")[1]"));
}

#[test]
fn a_very_thin_input_set_is_copied() {
    let problem = read("tests/learner/problems/jump.toml") + "sets.input = '0 < u < 1e-6'";
    learn(&task(problem)).unwrap();
}

#[test]
fn a_slower_decoy_starts_ahead() {
    assert_ne!(proved("head-start").decoy_start[0].value, "x");
}

#[test]
fn feedback_makes_up_for_a_stronger_drive() {
    assert!(proved("unknown-gain").decoy_input[0].value.contains("speed_hat"));
}
