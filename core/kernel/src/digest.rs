//! A fingerprint of what is claimed, which no order of variables, terms or queries changes.
//!
//! It lets a proof of something else be refused by name. Soundness does not rest on it.

use opacert_model::{Query, Variable};
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::{Formula, Linear, Shape, Table, Term};

/// A query and the formula that must be refuted.
pub(crate) struct Goal<'a> {
    pub query: &'a Query,
    pub table: Table,
    pub formula: Formula,
}

impl<'a> Goal<'a> {
    pub fn new(query: &'a Query) -> Self {
        let table = Table::default();
        Self { formula: table.all(crate::lower(query, &table)), table, query }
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
        format!("{}:{}", goal.query.name, digests.formula(goal.formula))
    });
    hash(&unordered(named))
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
