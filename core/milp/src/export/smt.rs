//! SMT-LIB 2: a query exactly as it stands, with nothing rounded or simplified.

use opacert_model::{Function, Id, Node, Query, Rational, Relation};
use rustc_hash::FxHashMap;

use super::{name_of, plain};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Theory {
    Linear,
    Polynomial,
    Transcendental,
}

struct Script {
    lines: Vec<String>,
    theory: Theory,
    has_integers: bool,
}

/// Asserts the premise and the opposite of the conclusion, so `unsat` means that the query holds.
pub fn smt_lib(query: &Query) -> String {
    let variables = (0..query.variables.len())
        .map(|it| format!("(declare-fun {} () Real)", name_of(query, it)));
    let mut script =
        Script { lines: variables.collect(), theory: Theory::Linear, has_integers: false };
    let mut names: FxHashMap<Id, String> = FxHashMap::default();
    for id in query.graph.reachable([query.premise.0, query.conclusion.0]) {
        let node = query.graph.node(id);
        let parts: Vec<String> = node.children().iter().map(|child| names[child].clone()).collect();
        let name = match node {
            Node::Variable(index) => name_of(query, *index),
            _ => script.node(node, &parts),
        };
        names.insert(id, name);
    }
    let logic = match script.theory {
        Theory::Linear if script.has_integers => "(set-logic QF_LIRA)",
        Theory::Polynomial if script.has_integers => "(set-logic QF_NIRA)",
        Theory::Linear => "(set-logic QF_LRA)",
        Theory::Polynomial => "(set-logic QF_NRA)",
        Theory::Transcendental => "; No standard logic has exp, sin or cos. Use cvc5 or dReal.",
    };
    format!(
        "; opacert: the obligation {}\n\
         ; unsat means that it holds, and a model is a counterexample. Nothing is rounded.\n\
         (set-option :produce-models true)\n{logic}\n{}\n(assert {})\n(assert (not {}))\n(check-sat)\n",
        plain(&query.name),
        script.lines.join("\n"),
        names[&query.premise.0],
        names[&query.conclusion.0],
    )
}

impl Script {
    /// The term for a node, given those of its children.
    fn node(&mut self, node: &Node, parts: &[String]) -> String {
        match node {
            Node::Constant(value) => constant(value),
            Node::Sum(terms, offset) => {
                let product =
                    |((weight, _), part): (&(_, _), _)| format!("(* {} {part})", constant(weight));
                let products: Vec<_> = terms.iter().zip(parts).map(product).collect();
                self.real(format!("(+ {} {})", products.join(" "), constant(offset)))
            }
            Node::Product(..) => self.product(&parts[0], &parts[1]),
            Node::Apply(function, _) => self.apply(function, &parts[0]),
            Node::Max(_) => {
                let larger =
                    |a: String, b: &String| self.real(format!("(ite (>= {a} {b}) {a} {b})"));
                parts[1..].iter().fold(parts[0].clone(), larger)
            }
            Node::If(..) => self.real(format!("(ite {})", parts.join(" "))),
            Node::Variable(_) | Node::Hold(_) => parts.concat(),
            Node::Compare(_, Relation::AtLeast) => format!("(>= {} 0.0)", parts[0]),
            Node::Compare(_, Relation::Above) => format!("(> {} 0.0)", parts[0]),
            Node::Compare(_, Relation::Equal) => format!("(= {} 0.0)", parts[0]),
            Node::All(_) if parts.is_empty() => "true".into(),
            Node::Any(_) if parts.is_empty() => "false".into(),
            Node::All(_) => self.define("Bool", format!("(and {})", parts.join(" "))),
            Node::Any(_) => self.define("Bool", format!("(or {})", parts.join(" "))),
            Node::Not(_) => self.define("Bool", format!("(not {})", parts[0])),
        }
    }

    /// Only `exp`, `sin` and `cos` are used, which both cvc5 and dReal know.
    fn apply(&mut self, function: &Function, x: &str) -> String {
        self.theory = self.theory.max(match function {
            Function::Floor => Theory::Linear,
            Function::Power(_) => Theory::Polynomial,
            _ => Theory::Transcendental,
        });
        match function {
            Function::Exp | Function::Sin | Function::Cos => self.real(format!("({function} {x})")),
            Function::Floor => {
                self.has_integers = true;
                self.real(format!("(to_real (to_int {x}))"))
            }
            Function::Atan => self.real(format!("(arctan {x})")),
            Function::Tan => self.real(format!("(/ (sin {x}) (cos {x}))")),
            Function::Tanh => self.real(format!("(- 1.0 (/ 2.0 (+ 1.0 (exp (* 2.0 {x})))))")),
            Function::Ln => {
                let y = self.unknown();
                self.lines.push(format!("(assert (=> (> {x} 0.0) (= (exp {y}) {x})))"));
                y
            }
            Function::Power(exponent) => {
                let degree =
                    Rational::from_parts(exponent.denominator().clone().into(), 1u8.into());
                let root = if exponent.is_integer() { x.to_owned() } else { self.root(x, &degree) };
                let power = self.power(&root, (exponent * degree).abs());
                if exponent.is_negative() { self.real(format!("(/ 1.0 {power})")) } else { power }
            }
        }
    }

    fn root(&mut self, x: &str, degree: &Rational) -> String {
        let y = self.unknown();
        let raised = self.power(&y, degree.clone());
        self.lines.push(format!("(assert (=> (>= {x} 0.0) (and (>= {y} 0.0) (= {raised} {x}))))"));
        y
    }

    /// By repeated squaring; `exponent` is a whole number and not negative.
    fn power(&mut self, x: &str, mut exponent: Rational) -> String {
        let (mut square, mut result) = (x.to_owned(), None::<String>);
        while exponent.is_positive() {
            let half = &exponent / Rational::from(2);
            if !half.is_integer() {
                result =
                    Some(result.map_or(square.clone(), |so_far| self.product(&so_far, &square)));
            }
            exponent = half.floor();
            if exponent.is_positive() {
                square = self.product(&square, &square);
            }
        }
        result.unwrap_or_else(|| "1.0".into())
    }

    fn product(&mut self, a: &str, b: &str) -> String {
        self.theory = self.theory.max(Theory::Polynomial);
        self.real(format!("(* {a} {b})"))
    }

    fn unknown(&mut self) -> String {
        let name = format!("t{}", self.lines.len());
        self.lines.push(format!("(declare-fun {name} () Real)"));
        name
    }

    fn real(&mut self, term: String) -> String {
        self.define("Real", term)
    }

    fn define(&mut self, sort: &str, term: String) -> String {
        let name = format!("t{}", self.lines.len());
        self.lines.push(format!("(define-fun {name} () {sort} {term})"));
        name
    }
}

fn constant(value: &Rational) -> String {
    let size = value.abs();
    let text = if size.is_integer() {
        format!("{size}.0")
    } else {
        format!("(/ {}.0 {}.0)", size.numerator(), size.denominator())
    };
    if value.is_negative() { format!("(- {text})") } else { text }
}
