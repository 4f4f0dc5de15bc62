//! A fingerprint of what is claimed, which no order of variables, terms or queries in a formula changes.
//!
//! It lets a proof of something else be refused by name. Soundness does not rest on it.

use std::fmt::Write;

use opacert_model::{Claim, Flow, Node, Query, Rational, Recurrence, Variable};
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::{Formula, Linear, Shape, Sums, Table, Term};

/// A query, the formula that must be refuted, and the lines that set out to.
pub(crate) struct Goal<'a> {
    pub query: &'a Query,
    pub table: Table,
    pub formula: Formula,
    pub lines: &'a str,
}

impl<'a> Goal<'a> {
    pub fn new(query: &'a Query, derivation: &'a str) -> Self {
        let (table, (sums, lines)) = (Table::default(), Sums::of(derivation));
        Self { formula: table.all(crate::lower(query, &table, sums)), table, query, lines }
    }
}

pub(crate) fn of_claim(goals: &[Goal]) -> String {
    let named = goals.iter().map(|goal| {
        let mut digests = Digests(FxHashMap::default());
        for term in goal.table.below(vec![goal.formula.entry()], |_| false) {
            let text = digests.describe(&goal.table.shape(term), &goal.query.variables);
            // A short one is enough inside, and keeps the texts short.
            digests.0.insert(term, hash(&text)[..16].to_owned());
        }
        let recurrence = goal.query.recurrence.as_deref().map(of_recurrence).unwrap_or_default();
        let flow = goal.query.flow.as_deref().map(of_flow).unwrap_or_default();
        format!("{}:{}{recurrence}{flow}", goal.query.name, digests.formula(goal.formula))
    });
    hash(&unordered(named))
}

/// Its numbers in their order, since a derivation about it depends on that too.
fn of_recurrence(recurrence: &Recurrence) -> String {
    let Recurrence { matrix, points, spans, pushes, limits, steps, claim } = recurrence;
    let mut text = format!("{steps:?}");
    let mut add = |numbers: &mut dyn Iterator<Item = &Rational>| {
        for (at, number) in numbers.enumerate().filter(|(_, number)| !number.is_zero()) {
            _ = write!(text, " {at}:{}/{}", number.numerator(), number.denominator());
        }
        text.push(';');
    };
    let rows = limits.iter().map(|limit| &limit.rows);
    for vectors in [matrix, points, spans, pushes].into_iter().chain(rows) {
        add(&mut vectors.iter().flatten().map(|entry| &entry.lower));
    }
    add(&mut limits.iter().flat_map(|it| it.bounds.lower.iter().chain(&it.bounds.upper)));
    match claim {
        Claim::Always { .. } => {}
        Claim::Along(shares) => add(&mut shares.iter().flatten()),
        Claim::Escapes { ranges, .. } => add(&mut ranges.iter().flatten().map(|it| &it.lower)),
    }
    hash(&text)
}

/// Its horizon, and the numbers in its formulas.
fn of_flow(Flow { graph, first, step, tail, last, schedule, tubes, .. }: &Flow) -> String {
    let nodes = graph.reachable([first, step].iter().flat_map(|it| {
        let conditions = it.given.iter().chain(it.required.iter().map(|(_, it)| it)).chain(tail);
        conditions.map(|it| it.0).chain(it.next.iter().chain(&it.seen).map(|it| it.0))
    }));
    let numbers = nodes.iter().flat_map(|id| match graph.node(*id) {
        Node::Constant(value) => vec![value],
        Node::Sum(terms, constant) => terms.iter().map(|it| &it.0).chain([constant]).collect(),
        _ => Vec::new(),
    });
    let ranges =
        schedule.iter().map(|step| unordered(step.iter().flatten().map(|it| it.lower.to_string())));
    let ranges: String = ranges.map(|step| format!(";{step}")).collect();
    let tubes = tubes.iter().flat_map(|it| {
        let centres = it.centres.iter().flatten().flatten().map(|centre| &centre.lower);
        [unordered(centres.chain(&it.radii).chain(&it.most_squares).map(Rational::to_string))]
    });
    let ranges: String = tubes.chain([ranges]).collect();
    hash(&format!("{last:?} {}{ranges}", unordered(numbers.map(Rational::to_string))))
}

struct Digests(FxHashMap<Term, String>);

impl Digests {
    fn describe(&self, shape: &Shape, variables: &[Variable]) -> String {
        match shape {
            Shape::Variable(index) => format!("variable {}", variables[*index].name),
            Shape::Group(value) => format!("group {}", self.sum(value)),
            Shape::Product(factors) => {
                format!("product {}", unordered(factors.iter().map(|term| self.0[term].clone())))
            }
            Shape::Max(parts) => {
                format!("max {}", unordered(parts.iter().map(|part| self.sum(part))))
            }
            Shape::Apply(function, argument) => format!("{function} {}", self.sum(argument)),
            Shape::If(condition, a, b) => {
                format!("if {} {} {}", self.formula(*condition), self.sum(a), self.sum(b))
            }
            Shape::AtLeastZero(value) => format!("at-least-zero {}", self.sum(value)),
            Shape::All(parts) => {
                format!("all {}", unordered(parts.iter().map(|part| self.formula(*part))))
            }
        }
    }

    fn sum(&self, value: &Linear) -> String {
        let terms = value.terms().iter().map(|(term, weight)| {
            format!("{}*{}/{}", self.0[term], weight.numerator(), weight.denominator())
        });
        format!("({} {})", unordered(terms), value.constant)
    }

    fn formula(&self, formula: Formula) -> String {
        format!("{}{}", if formula.is_negated() { "!" } else { "" }, self.0[&formula.entry()])
    }
}

fn unordered(texts: impl Iterator<Item = String>) -> String {
    let mut texts: Vec<String> = texts.collect();
    texts.sort_unstable();
    texts.join(" ")
}

fn hash(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}
