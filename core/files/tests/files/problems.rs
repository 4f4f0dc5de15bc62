//! What a problem file's keys mean.

use opacert_files::{ProblemFile, parse_problem, read_problem};
use opacert_model::{Instance, Norm, Notion, Part, Requirement};

use crate::outside::Outside;
use crate::{
    PLANT, assert_blames, edited, exact, fingerprint, holds, number, numbers, plant, with_step,
};

/// Uses every key.
pub const FULL: &str = r#"delta = { range = 0.5, "speed (m/s)" = "1/3" }
norm = "max"
observed_inputs = ["wind"]
notion = "infinite-step"
horizon = 12

[constants]
half = "whole/2"
whole = 1_000e-3

[state]
x = ["-pi/2", "sqrt(2)"]
gear = { values = [2, "half", -1] }

[input]
u = ["-exp(1)", +1]
wind = [0, 0]

[definitions]
next = "x + push"
push = "N(x, u)[1] + wind"

[dynamics]
gear = 2
x = "next"

[output]
range = "x"
"speed (m/s)" = "gear"

[sets]
secret = "x^2 + gear^2 < 1"
non_secret = "gear == 2"
initial = "x <= 1"
state = "x >= -gear - 5"
input = "u <= x"
window = "x > -1"

[networks]
N = [{ weights = [[1, "1/3"]], bias = [0] }, { weights = [[1], [2]], bias = [0, 0.25] }]
"#;

fn read(text: &str) -> ProblemFile {
    read_problem(text, &mut Outside::default()).unwrap()
}

#[test]
fn what_is_left_out_has_its_default() {
    let problem = plant();
    assert_eq!(
        (&problem.norm, problem.notion, problem.horizon),
        (&Norm::Euclidean, Notion::InitialState, None)
    );
    assert_eq!((&problem.delta, &problem.observed), (&number("1/2"), &vec![false]));
    for set in [problem.sets.state, problem.sets.input, problem.sets.initial] {
        assert_eq!(problem.graph.as_truth(set), Some(true));
    }
    assert_eq!(problem.sets.window, None);
}

#[test]
fn every_key_is_read() {
    let ProblemFile { problem, warnings, .. } = read(FULL);
    assert_eq!(warnings, []);
    assert_eq!(
        (&problem.delta, &problem.norm),
        (&number("1"), &Norm::PerOutput(numbers("1/2 1/3")))
    );
    assert_eq!((problem.notion, problem.horizon), (Notion::InfiniteStep, Some(12)));
    assert_eq!(problem.observed, [false, true]);
    assert_eq!(problem.states[0].interval().lower, number("-1.5707963267948965"));
    assert_eq!(problem.states[1].values, Some(numbers("-1 0.5 2")));
    assert_eq!(
        (&problem.states[1].interval().lower, &problem.states[1].interval().upper),
        (&number("-1"), &number("2"))
    );
    let next: Vec<_> =
        problem.dynamics.iter().map(|next| exact(&problem.graph, *next, "1 2 1 0")).collect();
    assert_eq!(next, numbers("47/12 2"));
    let sets = &problem.sets;
    for (set, inside, outside) in [
        (sets.secret, "0 0.5", "0 -1"),
        (sets.non_secret, "0 2", "0 -1"),
        (sets.initial, "1 2", "1.1 2"),
        (sets.state, "-4 -1", "-4.1 -1"),
        (sets.input, "0 2 0 0", "0 2 0.1 0"),
        (sets.window.unwrap(), "0 2", "-1 2"),
    ] {
        assert!(holds(&problem.graph, set, &numbers(inside)), "{inside}");
        assert!(!holds(&problem.graph, set, &numbers(outside)), "{outside}");
    }
}

#[test]
fn an_irrational_bound_is_neither_widened_nor_narrowed() {
    let problem = read(FULL).problem;
    let allows = |x: &str, u: &str| {
        let mut it = Instance::new(&problem);
        let (x, u) =
            (it.constants(&numbers(&format!("{x} 2"))), it.constants(&numbers(&format!("{u} 0"))));
        let parts = vec![it.is_state(&x), it.is_input(&x, &u)];
        let both = it.graph.all(parts);
        holds(&it.graph, both, &[])
    };
    assert!(allows("1.414213562373095048", "-2.718281828459045235"));
    assert!(!allows("1.414213562373095049", "0"));
    assert!(!allows("0", "-2.718281828459045236"));
}

#[test]
fn the_file_as_solved_is_the_same_problem_at_another_delta() {
    for delta in numbers("0 0.25 1/7") {
        let file = read(PLANT);
        let again = parse_problem(&file.as_solved(&delta)).unwrap();
        assert_eq!(fingerprint(&again), fingerprint(&file.problem.with_delta(delta.clone())));

        let file = read(FULL);
        let mut expected = file.problem.clone();
        expected.norm = Norm::PerOutput(vec![&delta * number("1/2"), &delta * number("1/3")]);
        assert_eq!(
            fingerprint(&parse_problem(&file.as_solved(&delta)).unwrap()),
            fingerprint(&expected)
        );
    }
    assert_eq!(read(PLANT).as_solved(&number("0.5")), PLANT);
}

#[test]
fn each_part_knows_its_line() {
    let file = read(PLANT);
    for (requirement, culprit) in [
        (Requirement::Defined(Part::Dynamics(1)), "\"speed + push\""),
        (Requirement::Defined(Part::Output(0)), "\"x\""),
        (Requirement::SomeDecoyStart, "\"x < 1\""),
        (Requirement::SomeInput, ""),
    ] {
        assert_blames(&file.place_of(requirement).error("why"), PLANT, culprit, "why");
    }
}

#[test]
fn what_is_probably_a_slip_gets_a_warning() {
    for (text, culprit, words) in [
        (edited(PLANT, "speed + push", "speed"), "u", "nothing uses the input `u`"),
        (with_step("x"), "speed", "nothing uses the state `speed`"),
    ] {
        let warnings = read(&text).warnings;
        assert_eq!(warnings.len(), 1, "{warnings:?}");
        assert_blames(&warnings[0], &text, culprit, words);
    }
    for text in
        [PLANT.into(), with_step("clamp(ahead,0,5)"), with_step("x") + "input = \"u <= speed\""]
    {
        assert_eq!(read(&text).warnings, []);
    }
}
