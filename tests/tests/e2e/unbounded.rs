//! States without bounds, through every command.

use opacert_tests::{Scratch, folder_with, root, test_library};
use serde_json::json;

/// Opaque from δ = 1 on. Its position drifts without limit.
const CART: &str = r#"delta = 1.2
observed_inputs = ["push"]
state = { place = [-inf, inf], speed = ["-Inf", "inf"] }
input = { push = [-1, 1] }
dynamics = { place = "place + 0.1*speed", speed = "0.9*speed + 0.1*push" }
output = { y = "place" }
sets = { initial = "0 <= place <= 5 and speed == 0", secret = "place < 1" }
"#;

const ON_THE_GAP: &str = r#"{
  "format": "opacert-certificate/1",
  "barrier": "max(abs(place_hat - place) - 1, abs(speed_hat - speed))",
  "decoy_start": { "place": "place + 1", "speed": "speed" },
  "decoy_input": { "push": "push" }
}"#;

/// Opaque from δ = 1 on. The gap would grow beyond |x| = 2.5, where no run goes.
const CURVED: &str = r#"delta = 1.3
observed_inputs = ["u"]
state = { x = [-inf, inf] }
input = { u = [-0.2, 0.2] }
dynamics = { x = "0.5*x + 0.1*x^2 + u" }
output = { y = "x" }
sets = { initial = "abs(x) <= 1", secret = "x < 0" }
"#;

const WITH_A_BOX: &str = r#"{
  "format": "opacert-certificate/1",
  "barrier": "max(abs(x_hat - x) - 1.1, abs(x) - 1.5, abs(x_hat) - 1.5)",
  "decoy_start": { "x": "0" },
  "decoy_input": { "u": "u" }
}"#;

/// Its speed is seen, and peaks at 0.186 for a decoy that starts 4 cm nearer.
const SPRING: &str = r#"delta = 0.2
input.force = [-0.5, 0.5]
output.y = "speed"
sets = { initial = "abs(position) <= 0.1 and abs(speed) <= 0.05", secret = "position >= 0.06" }
observed_inputs = ["force"]

[model]
plugin = "linear"
time = "continuous"
dt = 0.02
states = ["position", "speed"]
inputs = ["force"]
A = "[0 1; -25 -0.5]"
B = "[0; 0.5]"
"#;

struct Folder(Scratch);

impl Folder {
    fn new() -> Self {
        Self(Scratch::with(&[
            ("cart.toml", CART),
            ("gap.json", ON_THE_GAP),
            ("curved.toml", CURVED),
            ("box.json", WITH_A_BOX),
            ("spring.toml", SPRING),
            ("tank.toml", &crate::TANK.replace("[0, 10]", "[0, inf]")),
            ("tank.json", crate::TANK_CERTIFICATE),
            (
                "wave.toml",
                &CURVED.replace("0.1*x^2", "0.3*sin(x)").replace("abs(x) <= 1", "x >= -1"),
            ),
        ]))
    }

    fn run(&self, line: &str) -> opacert_tests::Run {
        self.0.opacert(&line.split(' ').collect::<Vec<_>>())
    }

    #[track_caller]
    fn decides(&self, line: &str, verdict: &str) {
        let run = self.run(&format!("verify {line} --json --threads 1 --timeout 300"));
        let result = run.json();
        assert_eq!([&result["verdict"], &result["assurance"]], [verdict, "exact"], "{run}");
    }
}

#[test]
fn both_verdicts_are_found_with_no_bounds_and_with_one() {
    let folder = Folder::new();
    for name in ["cart", "curved", "tank", "wave"] {
        folder.decides(&format!("{name}.toml"), "opaque");
        folder.decides(&format!("{name}.toml --delta 0.8"), "not-opaque");
    }
}

#[test]
fn each_general_learner_proves_a_gap_alone_and_a_box_that_no_run_leaves() {
    let folder = Folder::new();
    for learner in ["polyhedral", "neural"] {
        for name in ["cart", "curved"] {
            folder.decides(&format!("{name}.toml --learner {learner}"), "opaque");
        }
    }
}

#[test]
fn no_learner_fails_where_runs_diverge() {
    let folder = Folder::new();
    folder.0.write("p.toml", CURVED.replace("0.1*x^2", "exp(x)"));
    let run = folder.run("verify p.toml --delta 1e6 --learner polyhedral --timeout 3");
    assert!(matches!(run.code, Some(1 | 3)) && !run.stderr.contains("panicked"), "{run}");
}

#[test]
fn a_model_needs_no_state_table_and_its_saved_problem_replays() {
    let folder = Folder::new();
    folder.run("verify spring.toml --out saved").exits(0).prints("in simulated runs");
    assert!(folder.0.read("saved/problem.toml").contains("position = [-inf, inf]"));
    assert!(folder.0.read("saved/report.html").contains("<svg"));
    folder.run("check saved/problem.toml saved/certificate.json --proof saved/proof").exits(0);
    folder.decides("spring.toml --delta 0.17", "not-opaque");
}

#[test]
fn a_barrier_must_hold_however_far_runs_go() {
    let folder = Folder::new();
    folder.run("check cart.toml gap.json").exits(0);
    folder.run("check cart.toml gap.json --delta 0.99").exits(1);
    folder.run("check curved.toml box.json").exits(0);
    folder.run("check tank.toml tank.json").exits(0);

    folder.0.write("bare.json", WITH_A_BOX.replace(", abs(x) - 1.5, abs(x_hat) - 1.5", ", -1"));
    folder.run("check curved.toml bare.json").exits(1).prints("step-related");
    // No simulated run gets to where the sensor's gain doubles.
    folder.0.write("far.toml", CART.replace("y = \"place\"", "y = \"place + relu(place - 1e7)\""));
    for assurance in ["exact", "solvers"] {
        let run = folder.run(&format!("check far.toml gap.json --assurance {assurance}"));
        run.exits(1).prints("outputs-close");
    }
}

#[test]
fn the_solvers_judge_what_a_premise_bounds_and_the_prover_the_rest() {
    let folder = Folder::new();
    let seen = |line: &str| {
        let run = folder.run(&format!("check {line} --assurance solvers --json"));
        let result = run.exits(0).json();
        let mut all = result["obligations"].as_array().unwrap().iter();
        let step = all.find(|it| it["name"] == "step-related").unwrap();
        step["solvers"].as_object().map_or(0, |it| it.len())
    };
    assert_eq!(seen("curved.toml box.json"), 2);
    assert_eq!(seen("cart.toml gap.json"), 0);
    folder.run("check cart.toml gap.json --solver highs").exits(0).prints("not asked: no bounds");
}

#[test]
fn bound_closes_and_claims_no_leak_at_every_delta() {
    let folder = Folder::new();
    for name in ["cart", "curved"] {
        let run = folder.run(&format!("bound {name}.toml --json --precision 0.1 --timeout 300"));
        let result = run.exits(0).json();
        let [low, high] = ["leaks_at", "opaque_at"].map(|key| result[key].as_f64().unwrap());
        assert!((0.9..1.0).contains(&low) && (1.0..=1.1).contains(&high), "{run}");
    }
    // The gap doubles at each step, so each δ has a leak, but no one witness shows them all.
    folder.0.write("growing.toml", CURVED.replace("0.5*x + 0.1*x^2", "2*x"));
    folder.decides("growing.toml --delta 1000", "not-opaque");
    let run = folder.run("bound growing.toml --json --timeout 3");
    assert_eq!(run.exits(3).json()["always_leaks"], false, "{run}");
}

#[test]
fn export_leaves_out_only_the_programs_that_have_no_bounds() {
    let folder = Folder::new();
    let run = folder.run("export cart.toml gap.json --out gap --json");
    assert!(run.exits(0).json()["left_out"].as_array().unwrap().contains(&json!("step-related")));
    let files = folder.0.list("gap");
    let has = |name: &str| files.iter().any(|file| file == name);
    assert!(has("step-related.smt2") && !has("step-related.lp") && has("start-related.lp"));
    let run = folder.run("export curved.toml box.json --out box --json");
    assert_eq!(run.exits(0).json()["left_out"], json!([]), "{run}");
}

#[test]
fn runs_and_figures_are_finite() {
    let folder = Folder::new();
    for (name, evidence) in [("cart", "gap"), ("tank", "tank")] {
        let run = folder.run(&format!("simulate {name}.toml {evidence}.json"));
        assert!(!run.exits(0).stdout.contains("NaN"), "{run}");
        folder.run(&format!("plot {name}.toml {evidence}.json --out {name}")).exits(0);
        for file in folder.0.list(name) {
            assert!(!folder.0.read(&format!("{name}/{file}")).contains("NaN"), "{file}");
        }
    }
}

#[test]
fn formulas_must_be_defined_at_starts_however_far_out() {
    let folder = Folder::new();
    let with = |term: &str| {
        let problem = CURVED.replace("0.1*x^2", term).replace("abs(x) <= 1", "x <= 1 or x >= 2");
        folder.0.write("p.toml", problem);
        folder.run("simulate p.toml --steps 1")
    };
    for term in ["tanh(x)*u", "1/(1 + x^2)", "1/(2 + sin(x))", "1/(1 + exp(-x))", "x/sqrt(1 + x^2)"]
    {
        with(term).exits(0);
    }
    for term in ["1/(x - 5000)", "sqrt(x + 1e6)", "tan(x)"] {
        with(term).is_refused("the next value of `x` is undefined");
    }
}

#[test]
fn networks_are_imported() {
    let (folder, example) = (Folder::new(), root().join("examples/import"));
    for name in ["problem.toml", "B.onnx", "p.onnx", "q.onnx"] {
        folder.0.write(name, std::fs::read(example.join(name)).unwrap());
    }
    folder.0.write("p.toml", folder.0.read("problem.toml").replace("[0, 4]", "[0, inf]"));
    folder
        .run("import p.toml --barrier B.onnx --start p.onnx --input q.onnx --out c.json")
        .exits(0);
    let run = folder.run("check p.toml c.json");
    assert!(matches!(run.code, Some(0 | 1)), "{run}");
}

#[test]
fn a_learner_that_does_not_list_the_feature_is_not_sent_the_problem() {
    let (folder, plugins) = (Folder::new(), folder_with(&[test_library("misbehaving")]));
    let line = "verify cart.toml --learner learner-panics --timeout 3 --plugin-dir";
    let run = folder.run(&format!("{line} {}", plugins.path().display()));
    run.exits(3)
        .prints("`place` lacks a bound, and it does not list the feature `unbounded-states`");
}

#[test]
fn slips_are_refused() {
    let folder = Folder::new();
    for (text, reason) in [
        (CART.replace("[-1, 1]", "[-1, inf]"), "the input `push` needs finite bounds"),
        (CART.replace("[-inf, inf]", "[inf, 0]"), "are reversed"),
        (CART.replace("[-inf, inf]", "[inf, inf]"), "the same infinity"),
        (CART.replace("[-inf, inf]", "[nan, inf]"), "must be finite"),
        (CART.replace("1.2", "inf"), "must be finite"),
        (CART.replace("place = [-inf, inf], ", ""), "`place` has dynamics but no bounds"),
        (format!("state.postion = [-1, 1]\n{SPRING}"), "did you mean `position`"),
    ] {
        folder.0.write("p.toml", text);
        folder.run("verify p.toml").is_refused(reason);
    }
}
