//! Each float view against exact arithmetic.

use fastrand::Rng;
use opacert_lp::{Affine, Form};
use opacert_model::{Cond, Evaluation, Graph, PRECISION, Problem, Rational};
use opacert_numeric::decimal::{
    near, recognise, roundings, shortest, shortest_within, simplest, simplest_near, with_places,
};
use opacert_numeric::{Region, Sampler, Tape, listed_values};

const SETS: [&str; 6] = [
    "not (x >= 1 and y > 0)",
    "not (x == y or not (x + y <= 1))",
    "(x < 0 or y == 1) and not (x == -1 and y >= 0)",
    "x*x + y*y <= 1 and x + y == 1",
    "(x > 0 or y > 0) and (x == -1 or ((x > 0 or y > 0) and y < 2))",
    "((x > 0 and y > 0) and x < 2) or (y < 1 and not (x > 0 and y > 0)) or (x > 0 and y > 0)",
];

fn problem(secret: &str, next: &str) -> Problem {
    let text = format!(
        "delta = 1\nstate = {{ x = [-2, 2], y = [-2, 2] }}\nsets = {{ secret = '{secret}' }}\n\
         dynamics = {{ x = '{next}', y = 'y' }}\noutput = {{ x = 'x' }}"
    );
    opacert_files::parse_problem(&text).unwrap()
}

fn number(text: &str) -> Rational {
    text.parse().unwrap()
}

fn holds(graph: &Graph, set: Cond, point: &[Rational]) -> bool {
    Evaluation::at_point(graph, &[set.0], point, PRECISION).truth(set).unwrap()
}

#[test]
fn normal_forms_are_the_same_set_borders_included() {
    for text in SETS {
        let Problem { mut graph, sets, .. } = problem(text, "x");
        let region = Region::of(&graph, sets.secret);
        let piece = |piece: Vec<_>| Region::All(piece.into_iter().map(Region::Leaf).collect());
        let union = Region::Any(region.pieces(16).unwrap().into_iter().map(piece).collect());
        let forms = [region, union].map(|form| form.build(&mut graph, &mut Graph::compare));
        for point in (-2..=2).flat_map(|x| (-2..=2).map(move |y| [x, y].map(Rational::from))) {
            let expected = holds(&graph, sets.secret, &point);
            assert_eq!(forms.map(|form| holds(&graph, form, &point)), [expected; 2], "{text}");
        }
    }
}

#[test]
fn too_many_pieces_are_refused() {
    let Problem { graph, sets, .. } = problem("(x < 0 or x > 1) and (y < 0 or y > 1)", "x");
    let count = |most| Region::of(&graph, sets.secret).pieces(most).map(|pieces| pieces.len());
    assert_eq!([count(3), count(4)], [None, Some(4)]);
}

#[test]
fn only_a_list_of_one_variables_values_is_read_as_one() {
    let listed = |text| {
        let problem = problem(text, "x");
        listed_values(&problem.graph, problem.sets.secret)
    };
    assert_eq!(listed("2*y == 1 or y == 0 or 0 == y"), Some((1, vec![number("0"), number("0.5")])));
    assert_eq!([listed("x == 0 or y == 0"), listed("x == 0 or x > 1")], [None, None]);
}

#[test]
fn samples_lie_in_their_set() {
    for text in SETS {
        let Problem { graph, sets, states, .. } = problem(text, "x");
        let (mut sampler, rng) =
            (Sampler::new(&graph, &states, sets.secret), &mut Rng::with_seed(0));
        for _ in 0..50 {
            let point = sampler.sample(rng, 0.5).unwrap();
            assert!(Tape::new(&graph, [sets.secret.0]).run(&point).value(0) > -1e-10, "{text}");
        }
    }
}

#[test]
fn gradients_agree_with_central_differences() {
    let problem = problem("x < 0", "sin(x*y) + max(x, y)^2 - exp(y)/(3 + x) + tanh(x)");
    let mut tape = Tape::new(&problem.graph, [problem.dynamics[0].0]);
    let gradient = tape.run(&[0.7, -0.4]).gradient([(0, 1.0)], 2);
    for (slope, [x, y]) in gradient.into_iter().zip([[1e-6, 0.0], [0.0, 1e-6]]) {
        let change =
            tape.run(&[0.7 + x, -0.4 + y]).value(0) - tape.run(&[0.7 - x, -0.4 - y]).value(0);
        assert!((slope - change / 2e-6).abs() < 1e-8);
    }
}

#[test]
fn equal_terms_cancel_in_linear_forms() {
    let Problem { mut graph, dynamics, .. } =
        problem("x < 0", "2*(x + sin(y) + 1) - (2*sin(y) + x)");
    assert_eq!(Affine::of(&graph, dynamics[0]), None);
    let flat = Form::of(&graph, dynamics[0]).build(&mut graph);
    assert_eq!(Affine::of(&graph, flat), Some(Affine::term(0).shifted(number("2"))));
}

#[test]
fn short_numbers_are_recognised_at_any_scale() {
    for exact in ["0", "0.1", "-4.899", "1/3", "-2000/7", "1/30000", "1500000"].map(number) {
        let error = 1e-9 * exact.to_f64().abs().max(1e-6);
        assert_eq!(recognise(exact.to_f64() + 0.5 * error, error), Some(exact));
    }
    assert_eq!(recognise(2f64.sqrt(), 1e-9), None);
}

#[test]
fn the_simplest_number_has_the_fewest_digits() {
    for [lower, upper, expected] in [
        ["0.4985", "0.503", "0.5"],
        ["0.8001", "0.85", "0.83"],
        ["950", "1200", "1000"],
        ["-1", "0.2", "0"],
    ]
    .map(|row| row.map(number))
    {
        assert_eq!(simplest(lower.to_f64(), upper.to_f64()), expected);
        assert_eq!(shortest_within(&lower, &upper), expected);
    }
    assert_eq!(simplest(-130.0, -70.0), number("-100"));
    assert_eq!(shortest(simplest_near(0.123_456, 1e-3)), number("0.123"));
    assert!(roundings(2.46, 5.0).take(4).eq(["0", "2", "2.5", "2.46"].map(number)));
}

#[test]
fn rounding_follows_the_scale_and_not_the_size() {
    assert_eq!(near(1_000.123_456, 0.5), number("1000.123"));
    assert_eq!(near(123_456.0, 50_000.0), number("123500"));
    assert_eq!(with_places(-0.0004, 3), Rational::ZERO);
    assert_eq!(with_places(f64::NAN, 3), Rational::ZERO);
}
