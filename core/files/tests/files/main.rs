//! The readers and writers, through their public interface.

mod cases;
mod differential;
mod evidence;
mod formulas;
mod functions;
mod fuzz;
mod limits;
mod matrices;
mod networks;
mod outside;
mod problems;
mod refusals;
mod saved;
mod slips;

use opacert_files::{Error, parse_problem};
use opacert_model::{Cond, Evaluation, Expr, Graph, Interval, PRECISION, Problem, Rational};

const PLANT: &str = r#"delta = 0.5

[constants]
dt = 0.1

[state]
x = [0, 10]
speed = [-1, 1]

[input]
u = [-1, 1]

[definitions]
push = "dt*u"
ahead = "x + dt*speed"

[dynamics]
x = "ahead"
speed = "speed + push"

[output]
y = "x"

[sets]
secret = "x < 1"
"#;

const CERTIFICATE: &str = r#"{
  "format": "opacert-certificate/1",
  "barrier": "N(x, x_hat)",
  "decoy_start": { "x": "1", "speed": "speed" },
  "decoy_input": { "u": "u" },
  "networks": {
    "N": [{ "weights": [[1, -1], [-1, 1]], "bias": [0, 0] }, { "weights": [[1, 1], [1, -1]], "bias": [-0.5, "1/3"] }]
  }
}"#;

const WITNESS: &str = r#"{
  "format": "opacert-witness/1",
  "start": { "x": 0.1, "speed": 0 },
  "inputs": [{ "u": 5e-2 }, { "u": "1/30" }]
}"#;

fn edited(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "no `{old}` to replace");
    text.replacen(old, new, 1)
}

fn plant() -> Problem {
    parse_problem(PLANT).unwrap()
}

/// The plant, with this as the next value of `x`.
fn with_step(formula: &str) -> String {
    edited(PLANT, "\"ahead\"", &format!("\"{formula}\""))
}

fn with_secret(condition: &str) -> String {
    edited(PLANT, "x < 1", condition)
}

fn number(text: &str) -> Rational {
    text.parse().unwrap()
}

fn numbers(texts: &str) -> Vec<Rational> {
    texts.split_whitespace().map(number).collect()
}

fn enclosure(graph: &Graph, value: Expr, point: &[Rational]) -> Option<Interval> {
    Evaluation::at_point(graph, &[value.0], point, PRECISION).value(value).cloned()
}

fn exact(graph: &Graph, value: Expr, point: &str) -> Rational {
    enclosure(graph, value, &numbers(point)).unwrap().as_point().unwrap().clone()
}

fn holds(graph: &Graph, condition: Cond, point: &[Rational]) -> bool {
    Evaluation::at_point(graph, &[condition.0], point, PRECISION).truth(condition).unwrap()
}

fn is_defined(graph: &Graph, value: Expr, point: &[Rational]) -> bool {
    let mut graph = graph.clone();
    let defined = graph.defined(&[value.0]);
    holds(&graph, defined, point)
}

/// Everything about a problem, down to the ids of its nodes.
fn fingerprint(problem: &Problem) -> String {
    let (sets, graph) = (&problem.sets, &problem.graph);
    let named = problem.outputs.iter().chain(&problem.constants).chain(&problem.definitions);
    let values = named.map(|each| each.value).chain(problem.dynamics.iter().copied());
    let sets = [sets.state, sets.input, sets.initial, sets.secret, sets.non_secret]
        .into_iter()
        .chain(sets.window);
    let ids = graph.reachable(values.map(|value| value.0).chain(sets.map(|set| set.0)));
    let nodes: Vec<_> = ids.into_iter().map(|id| (id, graph.node(id))).collect();
    format!("{nodes:?} {:?}", Problem { graph: Graph::default(), ..problem.clone() })
}

/// Asserts the text that an error points at, and some of its words.
#[track_caller]
fn assert_blames(error: &Error, text: &str, culprit: &str, words: &str) {
    let shown = error.render("file", text);
    assert!(error.to_string().contains(words), "expected `{words}` in\n{shown}");
    assert_eq!(error.span.clone().map_or("", |span| &text[span]), culprit, "in\n{shown}");
}

#[track_caller]
fn assert_refused(text: &str, culprit: &str, words: &str) {
    let error = parse_problem(text).err().unwrap_or_else(|| panic!("accepted, for all `{words}`"));
    assert_blames(&error, text, culprit, words);
}
