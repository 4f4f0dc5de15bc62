//! Linear plants whose walls bind, hidden by a blend of the secret run and a planned one.

use opacert_tests::{Scratch, opacert, root};

fn plant(name: &str) -> String {
    let path = root().join("benchmarks/field/walls").join(name).join("problem.toml");
    std::fs::read_to_string(path).unwrap()
}

/// The learner alone proves it opaque by a plan, and the saved proof replays.
#[track_caller]
fn is_blended(problem: &str, delta: &str) {
    let folder = Scratch::with(&[("p.toml", problem)]);
    folder
        .opacert(&["verify", "p.toml", "--learner", "blend", "--delta", delta, "--out", "out"])
        .exits(0);
    assert!(
        std::fs::read_to_string(folder.path("out/certificate.json")).unwrap().contains("clock")
    );
    folder
        .opacert(&["check", "out/problem.toml", "out/certificate.json", "--proof", "out/proof"])
        .exits(0);
}

#[track_caller]
fn cart_with(changes: &[(&str, &str)]) -> String {
    changes.iter().fold(plant("rail-cart"), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}

#[test]
fn the_quadcopter_is_bracketed_at_the_width_of_its_secret() {
    let bracket =
        opacert(&["bound", "examples/cases/quadcopter/problem.toml", "--json"]).exits(0).json();
    let [lower, upper] = ["leaks_at", "opaque_at"].map(|key| bracket[key].as_f64().unwrap());
    assert!(0.049 < lower && lower < 0.05 && (0.05..0.051).contains(&upper), "{lower}, {upper}");
}

#[test]
fn a_sampled_plant_gets_a_plan_for_each_piece_of_its_secret() {
    is_blended(&plant("canal-ship"), "5.25");
}

#[test]
fn a_wide_secret_is_cut_and_a_part_with_an_observed_input_is_copied() {
    is_blended(&plant("crane"), "0.9");
}

#[test]
fn an_unstable_plant_keeps_to_its_plan() {
    is_blended(&plant("cart-pole"), "0.17");
}

#[test]
fn a_plan_that_lasts_until_the_horizon_need_not_come_to_rest() {
    let near_a_wall = ("-1 <= place <= 1", "3 <= place <= 3.9");
    let changes = [near_a_wall, (">= 0.7", "<= 3.3"), ("[state]", "horizon = 10\n[state]")];
    is_blended(&cart_with(&changes), "0.6");
}

#[test]
fn a_plan_minds_a_drift_a_shared_input_limit_and_a_state_without_walls() {
    let changes = [
        ("[-1.5, 1.5]", "[-inf, inf]"),
        ("push = [-2, 2]", "push = [-2, 2]\nfan = [0, 1]"),
        ("0.1*push", "0.1*(push + fan) - 0.03"),
        ("[sets]", "[sets]\ninput = \"push + 2*fan <= 2.5\""),
    ];
    is_blended(&cart_with(&changes), "0.33");
}

#[test]
fn a_mode_is_exchanged_and_not_blended() {
    let changes = [
        ("[input]", "loaded = { values = [0, 1] }\n[input]"),
        ("[output]", "loaded = \"loaded\"\n[output]"),
        ("-1 <= place <= 1", "-1 <= place - 0.3*loaded <= 1"),
        ("place >= 0.7", "loaded == 1"),
    ];
    is_blended(&cart_with(&changes), "0.33");
}
