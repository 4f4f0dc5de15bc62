//! Writes nodes of a graph as formulas that read back with the same meaning.

use std::collections::{HashMap, HashSet};

use opacert_model::{Cond, Expr, Function, Graph, Id, Named, Node, Problem, Rational, Relation};

use super::names_in;

/// The names of a certificate's variables, by index. Those of the problem's graph come first.
pub fn variable_names(problem: &Problem) -> Vec<String> {
    let own = problem.states.iter().chain(&problem.inputs).map(|variable| variable.name.clone());
    let decoy = problem.states.iter().map(|state| format!("{}_hat", state.name));
    own.chain(decoy).chain(["step".into()]).collect()
}

/// A value as text, with `names[i]` for variable `i`.
///
/// A node is written out wherever it is used, so the text of a deep network is long.
///
/// # Panics
/// If a variable has no name.
pub fn formula(graph: &Graph, value: Expr, names: &[impl AsRef<str>]) -> String {
    print(graph, value.0, names)
}

/// [`formula`] for a condition.
pub fn condition(graph: &Graph, condition: Cond, names: &[impl AsRef<str>]) -> String {
    print(graph, condition.0, names)
}

/// How tightly a piece of text holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Or,
    And,
    Not,
    Sum,
    Product,
    Power,
    Atom,
}

struct Printer<'a> {
    graph: &'a Graph,
    texts: HashMap<Id, (String, Binding)>,
}

fn print(graph: &Graph, root: Id, names: &[impl AsRef<str>]) -> String {
    let mut printer = Printer { graph, texts: HashMap::new() };
    for id in graph.reachable([root]) {
        let text = printer.node(graph.node(id), names);
        printer.texts.insert(id, text);
    }
    printer.text(root, Binding::Or)
}

/// Writes several formulas, in which a long part that is used again has a name.
pub(crate) struct SharingPrinter<'a> {
    printer: Printer<'a>,
    pub definitions: Vec<Named<String>>,
}

impl<'a> SharingPrinter<'a> {
    /// A part is worth a name from the first length on if it is used again, and from the second
    /// anyway, which keeps the nesting within its limit.
    const WORTH_A_NAME: (usize, usize) = (24, 400);

    /// The `known` values have names already. `fresh` makes the name of definition number so many.
    pub fn new(
        graph: &'a Graph,
        roots: &[Id],
        names: &[String],
        known: HashMap<Expr, String>,
        mut fresh: impl FnMut(usize) -> String,
    ) -> Self {
        let mut uses = vec![0_usize; graph.size()];
        roots.iter().for_each(|root| uses[root.index()] += 1);
        let all = graph.reachable(roots.iter().copied());
        for id in &all {
            graph.node(*id).children().iter().for_each(|child| uses[child.index()] += 1);
        }
        let (mut printer, mut definitions) = (Printer { graph, texts: HashMap::new() }, Vec::new());
        for id in all {
            let (node, uses) = (graph.node(id), uses[id.index()]);
            let mut text = printer.node(node, names);
            let is_value =
                !matches!(node, Node::Compare(..) | Node::All(_) | Node::Any(_) | Node::Not(_));
            let least = if uses > 1 { Self::WORTH_A_NAME.0 } else { Self::WORTH_A_NAME.1 };
            if let Some(name) = known.get(&Expr(id)) {
                text = (name.clone(), Binding::Atom);
            } else if is_value && text.0.len() >= least {
                let name = fresh(definitions.len() + 1);
                let (value, _) = std::mem::replace(&mut text, (name.clone(), Binding::Atom));
                definitions.push(Named { name, value });
            }
            printer.texts.insert(id, text);
        }
        let mut texts: Vec<String> =
            roots.iter().map(|it| printer.text(*it, Binding::Or)).collect();
        // Some were made for the parts of a known value, or of a comparison that is written another way.
        let mut needed: HashSet<String> = HashSet::new();
        definitions.reverse();
        definitions.retain(|it| {
            texts
                .drain(..)
                .for_each(|text| needed.extend(names_in(&text).into_iter().map(String::from)));
            texts.extend(needed.contains(&it.name).then(|| it.value.clone()));
            needed.contains(&it.name)
        });
        definitions.reverse();
        Self { printer, definitions }
    }

    pub fn text(&self, root: Id) -> String {
        self.printer.text(root, Binding::Or)
    }
}

impl Printer<'_> {
    fn node(&self, node: &Node, names: &[impl AsRef<str>]) -> (String, Binding) {
        match node {
            Node::Constant(value) => number(value),
            Node::Variable(index) => (names[*index].as_ref().into(), Binding::Atom),
            Node::Sum(terms, constant) => self.sum(terms, constant),
            Node::Product(a, b) => {
                let (sign, b) = match self.graph.node(b.0) {
                    Node::Apply(Function::Power(n), below) if *n == -Rational::ONE => ("/", below),
                    _ => ("*", b),
                };
                let (a, b) = (self.text(a.0, Binding::Product), self.text(b.0, Binding::Power));
                (format!("{a}{sign}{b}"), Binding::Product)
            }
            Node::Apply(Function::Power(n), base) if *n == Rational::new(1, 2) => {
                self.call("sqrt", &[base.0])
            }
            Node::Apply(Function::Power(n), base) => {
                let exponent = bracketed(&number(n), Binding::Atom);
                (format!("{}^{exponent}", self.text(base.0, Binding::Atom)), Binding::Power)
            }
            Node::Apply(function, argument) => self.call(&function.to_string(), &[argument.0]),
            Node::Max(parts) => match parts[..] {
                [a, b] if self.negation_of(b) == Some(a) => self.call("abs", &[a.0]),
                _ => self.call("max", &node.children()),
            },
            Node::If(..) => self.call("if", &node.children()),
            Node::Hold(value) => self.texts[&value.0].clone(),
            Node::Compare(value, relation) => (self.comparison(*value, *relation), Binding::Not),
            Node::All(parts) if parts.is_empty() => ("0 == 0".into(), Binding::Not),
            Node::Any(parts) if parts.is_empty() => ("0 == 1".into(), Binding::Not),
            Node::All(_) => (self.joined(&node.children(), " and ", Binding::And), Binding::And),
            Node::Any(_) => (self.joined(&node.children(), " or ", Binding::Or), Binding::Or),
            Node::Not(inner) => (format!("not {}", self.text(inner.0, Binding::Sum)), Binding::Not),
        }
    }

    fn sum(&self, terms: &[(Rational, Expr)], constant: &Rational) -> (String, Binding) {
        let products = terms.iter().map(|(weight, term)| {
            let (weight, text) = match self.parts_of_minimum(*term) {
                Some(parts) => (-weight, format!("min({})", parts.join(", "))),
                None => (weight.clone(), self.text(term.0, Binding::Product)),
            };
            let size = weight.abs();
            (weight, if size == Rational::ONE { text } else { format!("{size}*{text}") })
        });
        let last = (!constant.is_zero()).then(|| (constant.clone(), constant.abs().to_string()));
        let mut text = String::new();
        for (weight, product) in products.chain(last) {
            text += match (text.is_empty(), weight.is_negative()) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            text += &product;
        }
        let is_product = terms.len() == 1 && constant.is_zero() && !text.starts_with('-');
        (text, if is_product { Binding::Product } else { Binding::Sum })
    }

    /// The graph holds `min(a, b)` as `-max(-a, -b)`. This takes the `max`, and gives `a` and `b`.
    fn parts_of_minimum(&self, value: Expr) -> Option<Vec<String>> {
        let Node::Max(parts) = self.graph.node(value.0) else { return None };
        let opposite = |part: &Expr| match self.graph.as_constant(*part) {
            Some(constant) => Some((-constant).to_string()),
            None => self.negation_of(*part).map(|inner| self.text(inner.0, Binding::Or)),
        };
        parts.iter().map(opposite).collect()
    }

    fn negation_of(&self, value: Expr) -> Option<Expr> {
        let (weight, inner) = self.graph.weighted(value);
        (weight == -Rational::ONE).then_some(inner)
    }

    /// A sum's constant goes to the right: `x <= 1`, and not `-x + 1 >= 0`.
    fn comparison(&self, value: Expr, relation: Relation) -> String {
        let (sign, mirrored) = match relation {
            Relation::AtLeast => (">=", "<="),
            Relation::Above => (">", "<"),
            Relation::Equal => ("==", "=="),
        };
        match self.graph.node(value.0) {
            Node::Sum(terms, constant) if terms[0].0.is_negative() => {
                let terms: Vec<_> = terms.iter().map(|(weight, term)| (-weight, *term)).collect();
                format!("{} {mirrored} {constant}", self.sum(&terms, &Rational::ZERO).0)
            }
            Node::Sum(terms, constant) => {
                format!("{} {sign} {}", self.sum(terms, &Rational::ZERO).0, -constant)
            }
            _ => format!("{} {sign} 0", self.text(value.0, Binding::Sum)),
        }
    }

    fn call(&self, name: &str, arguments: &[Id]) -> (String, Binding) {
        (format!("{name}({})", self.joined(arguments, ", ", Binding::Or)), Binding::Atom)
    }

    fn joined(&self, parts: &[Id], separator: &str, least: Binding) -> String {
        parts.iter().map(|part| self.text(*part, least)).collect::<Vec<_>>().join(separator)
    }

    fn text(&self, id: Id, least: Binding) -> String {
        bracketed(&self.texts[&id], least)
    }
}

fn bracketed((text, binding): &(String, Binding), least: Binding) -> String {
    if *binding < least { format!("({text})") } else { text.clone() }
}

fn number(value: &Rational) -> (String, Binding) {
    let text = value.to_string();
    let binding = if text.contains(['-', '/']) { Binding::Sum } else { Binding::Atom };
    (text, binding)
}
