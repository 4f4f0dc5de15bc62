//! Problem files that are refused, each with its place and its cause.

use opacert_files::parse_problem;

use crate::problems::FULL;
use crate::{PLANT, assert_refused, edited};

/// Each row is an edit, the text that is blamed, and words of the message.
fn assert_all_refused(base: &str, rows: &[(&str, &str, &str, &str)]) {
    for (old, new, culprit, words) in rows {
        assert_refused(&edited(base, old, new), culprit, words);
    }
}

#[test]
fn unknown_keys_get_the_nearest() {
    assert_all_refused(
        PLANT,
        &[
            ("delta", "detla", "detla", "did you mean `delta`?"),
            ("[state]", "[states]", "states", "did you mean `state`?"),
            ("secret =", "secrets =", "secrets", "did you mean `secret`?"),
            ("secret =", "horizon = 3\nsecret =", "horizon", "at the top of the file"),
            ("speed = \"", "sped = \"", "sped", "did you mean `speed`?"),
            ("speed = \"", "u = \"0\"\nspeed = \"", "u", "unknown state `u`"),
        ],
    );
    assert_all_refused(
        FULL,
        &[
            ("\"max\"", "\"inf\"", "\"inf\"", "the choices are `euclidean`, `max`"),
            (
                "infinite-step",
                "infinite_step",
                "\"infinite_step\"",
                "did you mean `infinite-step`?",
            ),
            ("[\"wind\"]", "[\"wnd\"]", "\"wnd\"", "did you mean `wind`?"),
            ("range = 0.5", "rang = 0.5", "rang", "did you mean `range`?"),
            ("values", "value", "value", "did you mean `values`?"),
            ("bias = [0] ", "biases = [0] ", "biases", "did you mean `bias`?"),
        ],
    );
}

#[test]
fn keys_in_the_wrong_table() {
    assert_all_refused(
        PLANT,
        &[
            (
                "[input]",
                "[input]\nobserved_inputs = ['u']",
                "observed_inputs",
                "at the top of the file",
            ),
            ("[output]", "[output]\nnorm = 'max'", "norm", "an entry of `[output]` here"),
            ("delta = 0.5\n\n[constants]", "[constants]\ndelta = 0.5", "delta", "at the top"),
            ("[constants]", "initial = 'x < 2'\n[constants]", "initial", "under `[sets]`"),
            ("[input]", "[input]\nhorizon = [1, 0]", "[1, 0]", "reversed"),
        ],
    );
}

#[test]
fn reserved_and_repeated_names() {
    for name in ["pi", "step", "x_hat", "sin", "if", "and", "not"] {
        assert_refused(
            &edited(PLANT, "dt = 0.1", &format!("dt = 0.1\n{name} = 1")),
            name,
            "is reserved",
        );
    }
    assert_all_refused(
        PLANT,
        &[
            ("dt = 0.1", "dt = 0.1\ndt = 0.2", "dt", "repeated name"),
            ("u = [", "x = [", "x", "also in `[state]`"),
            ("push =", "dt =", "dt", "also in `[constants]`"),
            ("dt = 0.1", "time-step = 0.1", "time-step", "cannot be a name"),
            ("dt = 0.1", "2dt = 0.1", "2dt", "cannot be a name"),
            ("y =", "\"\\u001b\" =", "\"\\u001b\"", "visible text"),
        ],
    );
    assert_all_refused(
        FULL,
        &[
            ("N = ", "x = ", "x", "also in `[state]`"),
            ("[\"wind\"]", "[\"wind\", 'wind']", "'wind'", "already listed"),
        ],
    );
}

#[test]
fn bad_bounds() {
    for (bounds, culprit, words) in [
        ("[10, 0]", "[10, 0]", "reversed"),
        ("[\"sqrt(3)\", 1.7]", "[\"sqrt(3)\", 1.7]", "reversed"),
        ("[0]", "[0]", "two bounds"),
        ("[0, 0,5]", "[0, 0,5]", "decimal point"),
        ("[inf, 0]", "[inf, 0]", "reversed"),
        ("[-inf, -inf]", "[-inf, -inf]", "the same infinity"),
        ("[0, nan]", "nan", "must be finite"),
        ("[0, \"2*inf\"]", "inf", "finite"),
        ("[0, \"1/0\"]", "\"1/0\"", "undefined"),
        ("[0, \"speed\"]", "speed", "a bound cannot depend on the state"),
        ("[0, 0x10]", "0x10", "decimal"),
        ("[0, true]", "true", "found `true`"),
        ("5", "5", "expected bounds"),
        ("{ values = [] }", "[]", "at least one"),
        ("{ values = [1, 1.0] }", "[1, 1.0]", "1 is repeated"),
        ("{ values = [\"sqrt(2)\"] }", "\"sqrt(2)\"", "must be a rational"),
    ] {
        assert_refused(&edited(PLANT, "[0, 10]", bounds), culprit, words);
    }
}

#[test]
fn an_undefined_condition_makes_a_constant_undefined() {
    for formula in ["\"if(1/0 > 0, 1, 1)\"", "\"if(1 > 0 or ln(-1) > 0, 1, 2)\""] {
        for number in ["0.5", "0.1", "10"] {
            assert_refused(&edited(PLANT, number, formula), formula, "undefined");
        }
    }
    let guarded = edited(PLANT, "0.5", "'if(sqrt(2) > 1, 0.25, 1/0)'");
    assert_eq!(parse_problem(&guarded).unwrap().delta, crate::number("0.25"));
}

#[test]
fn missing_parts() {
    assert_refused("", "", "has no state");
    assert_all_refused(
        PLANT,
        &[
            ("delta = 0.5", "", "", "`delta` is missing"),
            ("speed = \"speed + push\"", "", "speed", "has no dynamics"),
            ("speed = [-1, 1]", "", "speed", "has dynamics but no bounds"),
            ("y = \"x\"", "", "[output]", "has no output"),
            ("[output]\ny = \"x\"", "", "", "has no output"),
            ("secret = \"x < 1\"", "", "[sets]", "no secret set"),
        ],
    );
    assert_refused(
        &edited(FULL, "range = 0.5, ", ""),
        "{ \"speed (m/s)\" = \"1/3\" }",
        "output `range` is missing",
    );
}

#[test]
fn bad_settings() {
    assert_all_refused(
        PLANT,
        &[
            ("0.5", "-0.5", "-0.5", "cannot be negative"),
            ("0.5", "\"sqrt(2)\"", "\"sqrt(2)\"", "must be a rational"),
            ("0.5", "[0.5]", "[0.5]", "or a table"),
        ],
    );
    assert_all_refused(
        FULL,
        &[
            ("range = 0.5", "range = -1", "-1", "cannot be negative"),
            ("\"max\"", "\"euclidean\"", "\"euclidean\"", "one by one"),
            ("12", "-1", "-1", "whole number"),
            ("12", "1.5", "1.5", "whole number"),
            ("[\"wind\"]", "\"wind\"", "\"wind\"", "a list of inputs"),
        ],
    );
}

#[test]
fn formulas_that_depend_on_what_they_may_not() {
    assert_all_refused(
        PLANT,
        &[
            ("y = \"x\"", "y = \"x + 0*u\"", "u", "add a state"),
            ("y = \"x\"", "y = \"x + push\"", "push", "an output cannot depend on an input"),
            ("x < 1", "push < 1", "push", "only the set `input`"),
            ("dt = 0.1", "dt = \"x\"", "x", "[definitions]"),
            ("dt = 0.1", "dt = \"ln(0)\"", "\"ln(0)\"", "undefined"),
            ("dt*u", "push + 1", "push", "in terms of itself"),
            ("dt = 0.1", "dt = \"ahead\"", "ahead", "in terms of itself, through `dt`"),
        ],
    );
}

#[test]
fn networks_that_do_not_fit() {
    assert_all_refused(
        FULL,
        &[
            ("N(x, u)", "N(x)", "N", "takes 2 arguments, not 1"),
            (")[1]", ")[2]", "2", "from 0 to 1"),
            (")[1]", ")[-1]", "-", "the number of an output"),
            ("[[1], [2]]", "[[1], [2, 3]]", "[2, 3]", "expected 1 weights"),
            ("[0, 0.25]", "[0.25]", "[0.25]", "expected 2 biases"),
            ("[[1], [2]]", "[]", "[]", "needs a neuron"),
            ("[[1, \"1/3\"]]", "[[]]", "[]", "needs an input"),
            ("[[1, \"1/3\"]]", "[[1, \"1/0\"]]", "\"1/0\"", "division by zero"),
        ],
    );
}

#[test]
fn a_message_shows_the_line_and_the_spot() {
    let text = edited(PLANT, "speed + push", "speed + psuh");
    let expected = r#"error: unknown name `psuh`
  --> plant.toml:19:18
   |
19 | speed = "speed + psuh"
   |                  ^^^^
   |
   = help: did you mean `push`?"#;
    assert_eq!(parse_problem(&text).unwrap_err().render("plant.toml", &text), expected);
}
