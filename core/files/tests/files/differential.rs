//! Random formulas, written with as few brackets as the grammar allows and evaluated as they are
//! made, against what the parser and the printer make of their text.

use fastrand::Rng;
use opacert_files::{formula, parse_problem, variable_names};
use opacert_model::Rational;

use crate::{PLANT, enclosure, holds, is_defined, number, with_step};

/// How tightly a text binds.
const OR: u8 = 0;
const AND: u8 = 1;
const NOT: u8 = 2;
const SUM: u8 = 3;
const PRODUCT: u8 = 4;
const SIGNED: u8 = 5;
const ATOM: u8 = 6;

/// A text, and its value where it has one.
type Sample<T> = (String, Option<T>);

struct Maker {
    random: Rng,
    point: Vec<Rational>,
}

impl Maker {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let point = (0..3).map(|_| Rational::new(random.i64(-4..=4), 2)).collect();
        Self { random, point }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn bracket(&mut self, text: String, binding: u8, least: u8) -> String {
        if binding < least || self.random.u8(..12) == 0 { format!("( {text})") } else { text }
    }

    fn value(&mut self, depth: u8, least: u8) -> Sample<Rational> {
        let inner = depth.saturating_sub(1);
        let (binding, (text, value)) =
            match if depth == 0 { self.random.u8(..2) } else { self.random.u8(..12) } {
                0 => {
                    let index = self.random.usize(..3);
                    (ATOM, (["x", "speed", "u"][index].into(), Some(self.point[index].clone())))
                }
                1 => {
                    let (text, tenths) = self.pick(&[
                        ("0", 0),
                        ("1", 10),
                        ("2.", 20),
                        (".5", 5),
                        ("1e-1", 1),
                        ("0.03E2", 30),
                    ]);
                    (ATOM, (text.into(), Some(Rational::new(tenths, 10))))
                }
                2..=4 => (SUM, self.binary(inner, &["+", " - "], SUM)),
                5..=7 => (PRODUCT, self.binary(inner, &["*", "/"], PRODUCT)),
                8 => {
                    let (text, value) = self.value(inner, SIGNED);
                    (SIGNED, (format!("-{text}"), value.map(|value| -value)))
                }
                9 => {
                    let (text, base) = self.value(inner, ATOM);
                    let (written, power) = self.pick(&[
                        ("^0", 0),
                        ("**2", 2),
                        ("^3^1", 3),
                        ("^-1", -1),
                        ("^-2^1", -2),
                        ("^(4/2)", 2),
                    ]);
                    let base = base.filter(|base| power >= 0 || !base.is_zero());
                    (SIGNED, (text + written, base.map(|base| base.pow(power))))
                }
                _ => (ATOM, self.call(inner)),
            };
        (self.bracket(text, binding, least), value)
    }

    fn binary(&mut self, depth: u8, signs: &[&str], binding: u8) -> Sample<Rational> {
        let ((left, a), sign, (right, b)) =
            (self.value(depth, binding), self.pick(signs), self.value(depth, binding + 1));
        let value = a.zip(b).and_then(|(a, b)| match sign.trim() {
            "+" => Some(a + b),
            "-" => Some(a - b),
            "*" => Some(a * b),
            _ => (!b.is_zero()).then(|| a / b),
        });
        (format!("{left}{sign}{right}"), value)
    }

    fn call(&mut self, depth: u8) -> Sample<Rational> {
        let [(first, a), (second, b), (third, c)] = [(); 3].map(|()| self.value(depth, SUM));
        let all = || Some((a.clone()?, b.clone()?, c.clone()?));
        match self.random.u8(..7) {
            0 => (format!("abs({first})"), a.map(|a| a.abs())),
            1 => (format!("relu({first})"), a.map(|a| a.max(Rational::ZERO))),
            2 => (format!("min({first}, {second})"), a.zip(b).map(|(a, b)| a.min(b))),
            3 => {
                (format!("max({first}, {second}, {third})"), all().map(|(a, b, c)| a.max(b).max(c)))
            }
            4 => (
                format!("clamp({first}, {second}, {third})"),
                all().map(|(a, b, c)| a.max(b).min(c)),
            ),
            _ => {
                let (condition, truth) = self.condition(depth, OR);
                (
                    format!("if({condition}, {first}, {second})"),
                    truth.and_then(|truth| if truth { a } else { b }),
                )
            }
        }
    }

    fn condition(&mut self, depth: u8, least: u8) -> Sample<bool> {
        let inner = depth.saturating_sub(1);
        let (binding, (text, truth)) = match if depth == 0 { 3 } else { self.random.u8(..5) } {
            binding @ (OR | AND) => {
                let [(left, a), (right, b)] = [(); 2].map(|()| self.condition(inner, binding));
                let truth = a.zip(b).map(|(a, b)| if binding == OR { a || b } else { a && b });
                (
                    binding,
                    (format!("{left} {} {right}", if binding == OR { "or" } else { "and" }), truth),
                )
            }
            NOT => {
                let (text, truth) = self.condition(inner, NOT);
                (NOT, (format!("not {text}"), truth.map(|truth| !truth)))
            }
            _ => (NOT, self.chain(inner)),
        };
        (self.bracket(text, binding, least), truth)
    }

    fn chain(&mut self, depth: u8) -> Sample<bool> {
        let ((mut text, mut left), mut truth) = (self.value(depth, SUM), Some(true));
        for _ in 0..self.random.u8(1..3) {
            // The orderings in which each holds.
            let (sign, orders) = self.pick(&[
                ("<", "l"),
                ("<=", "le"),
                ("==", "e"),
                ("!=", "lg"),
                (">=", "eg"),
                (">", "g"),
            ]);
            let (next, right) = self.value(depth, SUM);
            let order = left
                .zip(right.clone())
                .map(|(a, b)| ['l', 'e', 'g'][(a.cmp(&b) as i8 + 1) as usize]);
            truth = truth.zip(order).map(|(truth, order)| truth && orders.contains(order));
            (text, left) = (format!("{text}{sign}{next}"), right);
        }
        (text, truth)
    }
}

#[test]
fn parsed_and_printed_formulas_have_the_value_that_they_were_made_with() {
    let mut undefined = 0;
    for seed in 0..4000 {
        let mut maker = Maker::new(seed);
        let (mut text, expected) = maker.value(4, SUM);
        undefined += usize::from(expected.is_none());
        for _ in ["as made", "as printed"] {
            let problem =
                parse_problem(&with_step(&text)).unwrap_or_else(|why| panic!("{text}: {why}"));
            let (graph, step) = (&problem.graph, problem.dynamics[0]);
            assert_eq!(is_defined(graph, step, &maker.point), expected.is_some(), "{text}");
            if expected.is_some() {
                let found = enclosure(graph, step, &maker.point).unwrap();
                assert_eq!(found.as_point(), expected.as_ref(), "{text} at {:?}", maker.point);
            }
            text = formula(graph, step, &variable_names(&problem));
        }
    }
    assert!((200..2000).contains(&undefined), "{undefined}");
}

#[test]
fn sets_have_the_truth_that_they_were_made_with() {
    for seed in 0..6000 {
        let mut maker = Maker::new(seed);
        let (text, expected) = maker.condition(3, OR);
        let mut problem = parse_problem(&format!("{PLANT}input = '{text}'")).unwrap();
        let (graph, set) = (&mut problem.graph, problem.sets.input);
        let defined = graph.defined(&[set.0]);
        let found = holds(graph, defined, &maker.point).then(|| holds(graph, set, &maker.point));
        assert_eq!(found, expected, "{text} at {:?}", maker.point);
    }
}

#[test]
fn each_function_is_the_one_of_its_name() {
    let x = 0.7_f64;
    for (name, expected) in [
        ("exp", x.exp()),
        ("ln", x.ln()),
        ("log", x.ln()),
        ("sqrt", x.sqrt()),
        ("sin", x.sin()),
        ("cos", x.cos()),
        ("tan", x.tan()),
        ("tanh", x.tanh()),
    ] {
        let problem = parse_problem(&with_step(&format!("{name}(x)"))).unwrap();
        let found = enclosure(&problem.graph, problem.dynamics[0], &[number("0.7")]).unwrap();
        assert!((found.lower.to_f64() - expected).abs() < 1e-14, "{name}");
        let printed = formula(&problem.graph, problem.dynamics[0], &["x"]);
        assert_eq!(printed, format!("{}(x)", name.replace("log", "ln")));
    }
}
