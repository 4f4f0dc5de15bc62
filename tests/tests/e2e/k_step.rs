//! K-step opacity lies between current-state and infinite-step opacity.

use opacert_files::reread_problem;
use opacert_model::Notion;
use opacert_tests::Scratch;

/// The hidden state reaches the output two steps later.
fn pipe(settings: &str) -> String {
    format!(
        "delta = 0.1\n{settings}\nstate = {{ a = [0, 1], b = [0, 1], c = [0, 1] }}\ninput.u = [0, 1]\n\
         dynamics = {{ a = 'u', b = 'a', c = 'b' }}\noutput.y = 'c'\nsets.secret = 'a > 0.5'"
    )
}

fn looking_back(steps: usize) -> String {
    pipe(&format!("notion = 'k-step'\nlook_back = {steps}"))
}

#[test]
fn a_leak_counts_only_if_it_comes_soon_enough() {
    let witness = r#"{ "format": "opacert-witness/1", "start": { "a": 1, "b": 0, "c": 0 },
        "inputs": [{ "u": 0 }, { "u": 0 }], "secret_step": 0 }"#;
    let files = [("1.toml", &*looking_back(1)), ("2.toml", &looking_back(2)), ("w.json", witness)];
    let scratch = Scratch::with(&files);
    scratch.opacert(&["check", "2.toml", "w.json"]).exits(0).prints("(2-step opacity)");
    scratch.opacert(&["check", "1.toml", "w.json"]).exits(1).prints("more than `look_back` steps");
    let found = scratch.opacert(&["verify", "2.toml", "--json"]).exits(1).json();
    assert_eq!((&found["notion"], &found["look_back"]), (&"k-step".into(), &2.into()));
}

#[test]
fn a_decoy_need_only_last_as_long_as_the_observer_looks_back() {
    let certificate = r#"{ "format": "opacert-certificate/2", "hindsight": {
        "decoy": { "a": "if(age == 0, 0, a)", "b": "if(age == 1, 0, b)" },
        "decoy_input": { "u": "if(age_next == 0, 0, u)" } } }"#;
    for (steps, code) in [(0, 0), (1, 0), (2, 1)] {
        let scratch = Scratch::with(&[("p.toml", &looking_back(steps)), ("c.json", certificate)]);
        scratch.opacert(&["check", "p.toml", "c.json"]).exits(code);
    }
}

#[test]
fn a_barrier_serves_for_every_k() {
    let scratch = Scratch::with(&[("p.toml", &looking_back(3))]);
    scratch
        .opacert(&["verify", "p.toml", "--delta", "0.6"])
        .exits(0)
        .prints("at most 3 steps before its end");
}

#[test]
fn a_plugin_that_does_not_know_it_is_asked_about_infinite_step_opacity() {
    let file = reread_problem(&looking_back(3)).unwrap();
    let sent = |features: &[String]| {
        reread_problem(&file.as_solved_for(&file.problem.delta, features)).unwrap().problem.notion
    };
    assert_eq!([sent(&[]), sent(&["k-step".into()])], [Notion::InfiniteStep, Notion::KStep(3)]);
}

#[test]
fn the_two_settings_go_together_and_the_name_is_not_reserved() {
    let verify = |text: &str| Scratch::with(&[("p.toml", text)]).opacert(&["verify", "p.toml"]);
    verify(&pipe("notion = 'k-step'")).is_refused("`look_back` is missing");
    verify(&pipe("look_back = 2")).is_refused("only for `notion = \"k-step\"`");
    verify(&pipe("notion = 'k-step'\nlook_back = -1")).is_refused("a whole number of steps");
    verify(&pipe("constants.look_back = 2")).exits(1);
}

/// The output shows the secret two steps late, so only an observer who looks back that far learns it.
#[test]
fn a_delta_for_each_output_keeps_the_look_back() {
    let problem = "delta = 0.1\nnotion = 'k-step'\nlook_back = 1\nhorizon = 4\ninput.u.values = [0, 1]\n\
        state = { a.values = [0, 1], b.values = [0, 1], c.values = [0, 1] }\n\
        dynamics = { a = 'u', b = 'a', c = 'b' }\noutput.y = 'c'\n\
        sets = { initial = 'a + b + c == 0', secret = 'a == 1' }";
    let scratch = Scratch::with(&[("p.toml", problem)]);
    let run =
        scratch.opacert(&["verify", "p.toml", "--delta", "y=0.1", "--json", "--timeout", "10"]);
    assert!(run.code != Some(1) && run.json()["look_back"] == 1, "{run}");
}
