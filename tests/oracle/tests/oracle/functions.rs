//! The functions that are written with others, against mpmath: at jumps, branch cuts and the ends of domains too.

use opacert_files::parse_problem;
use opacert_model::{Evaluation, PRECISION, Rational};
use serde_json::{Value, json};

use crate::python;

const FORMULAS: [&str; 18] = [
    "atan(x)",
    "asin(x)",
    "acos(x)",
    "atan2(y, x)",
    "arctan(x)",
    "arcsin(x)",
    "arccos(x)",
    "arctan2(y, x)",
    "sinh(x)",
    "cosh(x)",
    "hypot(x, y)",
    "sigmoid(x)",
    "sign(x)",
    "floor(x)",
    "ceil(x)",
    "mod(x, y)",
    "interp1([-1, 0.25, 1, 4], [2, -3, 0.5, 1], x)",
    "interp(x, [-1, 0.25, 1, 4], [2, -3, 0.5, 1])",
];

/// Each comes with both signs. Some are in the ratio at which `atan2` changes its formula.
const SIZES: [&str; 11] = [
    "0",
    "1e-20",
    "0.25",
    "1/3",
    "0.99999999999999999999",
    "1",
    "1.00000000000000000001",
    "2.7",
    "4",
    "4.00000000000000000001",
    "40",
];

fn cases(formula: &str) -> Vec<Value> {
    let text = format!(
        "delta = 1\nstate = {{ x = [-50, 50], y = [-50, 50] }}\ndynamics = {{ x = 'x', y = 'y' }}\n\
         output.value = '{formula}'\nsets.secret = 'x > 0'"
    );
    let mut problem = parse_problem(&text).unwrap();
    let value = problem.outputs[0].value;
    let defined = problem.graph.defined(&[value.0]);
    let sizes = SIZES.iter().map(|size| size.parse::<Rational>().unwrap());
    let xs: Vec<Rational> = sizes.flat_map(|size| [-&size, size]).collect();
    let ys = if formula.contains("y,") || formula.contains("y)") { &xs[..] } else { &xs[..1] };
    let text = |it: &Rational| format!("{}/{}", it.numerator(), it.denominator());
    let points = xs.iter().flat_map(|x| ys.iter().map(move |y| [x.clone(), y.clone()]));
    let each = points.map(|point| {
        let found = Evaluation::at_point(&problem.graph, &[value.0, defined.0], &point, PRECISION);
        json!({
            "formula": formula,
            "point": point.each_ref().map(text),
            "defined": found.truth(defined),
            "bounds": found.value(value).map(|it| [text(&it.lower), text(&it.upper)]),
        })
    });
    each.collect()
}

#[test]
fn derived_functions_have_their_true_values_and_domains() {
    let cases: Vec<Value> = FORMULAS.into_iter().flat_map(cases).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!(cases).to_string()).unwrap();
    let findings = python("functions.py", &[file.path().display().to_string()]);
    assert!(findings == format!("checked {}\n", cases.len()), "{findings}");
}
