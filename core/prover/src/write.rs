//! Writes the steps that a contradiction needs, each under the fewest assumptions that will do.

use std::fmt::{self, Write};
use std::sync::Arc;

use opacert_kernel::rules::Side;
use opacert_kernel::{Derivation, Formula, Inequality, Linear, Shape, Statement, Table, Term};
use opacert_model::{Function, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fact::{Argument, Claim, Fact, MAX_DEPTH, Rule};
use crate::number::Number;

pub fn derivation(table: &Table, variables: &[Variable], contradiction: &Fact) -> Derivation {
    let mut writer = Writer {
        table,
        variables,
        definitions: String::new(),
        defined: FxHashSet::default(),
        forms: FxHashMap::default(),
        labels: FxHashMap::default(),
        scopes: vec![String::new(); MAX_DEPTH + 1],
    };
    writer.label(contradiction).expect("a string can be written to");
    Derivation(writer.definitions + &writer.scopes[0])
}

struct Writer<'a> {
    table: &'a Table,
    variables: &'a [Variable],
    definitions: String,
    defined: FxHashSet<Term>,
    /// The numbers in the names of sums, by address.
    forms: FxHashMap<usize, usize>,
    /// By address.
    labels: FxHashMap<usize, usize>,
    /// The lines under each open assumption.
    scopes: Vec<String>,
}

impl Writer<'_> {
    /// Writes the fact's step, if that has not been done.
    fn label(&mut self, fact: &Fact) -> Result<usize, fmt::Error> {
        if let Some(label) = self.labels.get(&fact.address()) {
            return Ok(*label);
        }
        let mut text = String::new();
        let outer = match fact.rule {
            Rule::Given => return Ok(0),
            Rule::Close(depth) => std::mem::take(&mut self.scopes[depth]),
            _ => String::new(),
        };
        let cited: Vec<usize> =
            fact.cited.iter().map(|cited| self.label(cited)).collect::<Result<_, _>>()?;
        if let Rule::Close(depth) = fact.rule {
            text = std::mem::replace(&mut self.scopes[depth], outer);
        }
        let label = self.labels.len() + 1;
        self.labels.insert(fact.address(), label);
        if !matches!(fact.rule, Rule::Bundle) {
            write!(text, "{label} ")?;
            self.step(&mut text, fact, &cited)?;
            self.scopes[fact.depths.deepest()].extend([&text, "\n"]);
        }
        Ok(label)
    }

    fn step(&mut self, out: &mut String, fact: &Fact, cited: &[usize]) -> fmt::Result {
        match &fact.rule {
            Rule::Given | Rule::Bundle => unreachable!("these have no line"),
            Rule::Assume(_) => write!(out, "assume {}", self.statement(fact.statement())),
            Rule::Close(_) => return write!(out, "close {}", cited[1]),
            Rule::Part => {
                return write!(out, "part {} {}", cited[0], self.statement(fact.statement()));
            }
            Rule::Resolve => write!(out, "resolve"),
            Rule::Define(term) => write!(out, "define {}", self.term(*term)),
            Rule::Reflect(term) => write!(out, "reflect {}", self.term(*term)),
            Rule::Whole(value) => write!(out, "whole {}", self.sum(value)),
            Rule::Unfold(term) => return write!(out, "unfold {} {}", cited[0], self.term(*term)),
            Rule::Equate(terms) => {
                write!(out, "equate")?;
                return terms.iter().zip(cited.chunks(2)).try_for_each(|(term, halves)| {
                    write!(out, " {} {} {}", self.term(*term), halves[0], halves[1])
                });
            }
            Rule::Rewrite => write!(out, "rewrite"),
            Rule::Sum(claim, multipliers) => {
                match claim {
                    Some(claim) => self.claim(out, claim)?,
                    None => write!(out, "sum {}", self.statement(fact.statement()))?,
                }
                let mut premises = multipliers.iter().zip(cited);
                return premises.try_for_each(|(weight, label)| write!(out, " {weight}*{label}"));
            }
            Rule::Chord { term, slope, .. } => {
                write!(out, "chord {} {}", self.term(*term), Number::Decimal(*slope))
            }
            Rule::Product => write!(out, "product"),
            Rule::Square(value) => write!(out, "square {}", self.sum(value)),
            Rule::Multiple(factor) => {
                return write!(out, "multiple {} {} {}", cited[0], cited[1], self.sum(factor));
            }
            Rule::Line(boxed) => {
                let (line, argument) = &**boxed;
                let (term, side) = (self.term(line.term), name_of(line.side));
                let line = format!("{term} {side} {} {}", line.slope, line.offset);
                match argument {
                    Argument::Range => write!(out, "range {line}"),
                    Argument::Secant => write!(out, "secant {line}"),
                    Argument::Tangent(point) => write!(out, "tangent {line} {point}"),
                }
            }
            Rule::Parabola(term, side) => {
                write!(out, "parabola {} {}", self.term(*term), name_of(*side))
            }
            Rule::Limit(term, side) => write!(out, "limit {} {}", self.term(*term), name_of(*side)),
            Rule::Rise([a, b], side) => {
                write!(out, "rise {} {} {}", self.term(*a), self.term(*b), name_of(*side))
            }
            Rule::Slope([a, b], side, slope) => {
                write!(out, "slope {} {} {} {slope}", self.term(*a), self.term(*b), name_of(*side))
            }
        }?;
        cited.iter().try_for_each(|label| write!(out, " {label}"))
    }

    /// A long sum is bounded again and again, so it gets a name.
    fn claim(&mut self, out: &mut String, Claim { form, side, least }: &Claim) -> fmt::Result {
        let (address, next) = (Arc::as_ptr(form).addr(), self.forms.len());
        let name = match form.exact.as_term() {
            Some(term) => self.term(term),
            None => format!("s{}", self.forms.entry(address).or_insert(next)),
        };
        if self.forms.len() > next {
            let sum = self.sum(&form.exact);
            writeln!(self.definitions, "{name} = sum {sum}")?;
        }
        let constant = Number::Decimal(-least);
        write!(out, "sum {}*{name} {constant} >= 0", if *side == Side::Above { 1 } else { -1 })
    }

    fn statement(&mut self, statement: &Statement) -> String {
        match statement {
            Statement::Inequality(Inequality { value, strict }) => {
                format!("{} {} 0", self.sum(value), if *strict { ">" } else { ">=" })
            }
            _ => self.formula(self.table.formula(statement)),
        }
    }

    fn sum(&mut self, value: &Linear) -> String {
        let terms = value.terms().iter();
        let terms = terms.map(|(term, weight)| format!("{weight}*{} ", self.term(*term)));
        terms.collect::<String>() + &value.constant.to_string()
    }

    fn formula(&mut self, formula: Formula) -> String {
        self.define(formula.entry());
        format!("{}c{}", if formula.is_negated() { "!" } else { "" }, formula.entry().index())
    }

    fn term(&mut self, term: Term) -> String {
        self.define(term);
        format!("t{}", term.index())
    }

    fn define(&mut self, term: Term) {
        if !self.defined.insert(term) {
            return;
        }
        let (letter, meaning) = match &*self.table.shape(term) {
            Shape::Variable(index) => ('t', format!("variable {}", self.variables[*index].name)),
            Shape::Group(value) => ('t', format!("group {}", self.sum(value))),
            Shape::Product(factors) => {
                let names: Vec<_> = factors.iter().map(|factor| self.term(*factor)).collect();
                ('t', format!("product {}", names.join(" ")))
            }
            Shape::Max(parts) => {
                let sums: Vec<_> = parts.iter().map(|part| self.sum(part)).collect();
                ('t', format!("max {}", sums.join(" , ")))
            }
            Shape::Apply(Function::Power(exponent), base) => {
                ('t', format!("power {exponent} , {}", self.sum(base)))
            }
            Shape::Apply(function, x) => ('t', format!("{function} {}", self.sum(x))),
            Shape::If(condition, a, b) => (
                't',
                format!("if {} , {} , {}", self.formula(*condition), self.sum(a), self.sum(b)),
            ),
            Shape::AtLeastZero(value) => ('c', format!("compare {} >= 0", self.sum(value))),
            Shape::All(parts) => {
                let names: Vec<_> = parts.iter().map(|part| self.formula(*part)).collect();
                ('c', format!("all {}", names.join(" ")))
            }
        };
        self.definitions += &format!("{letter}{} = {meaning}\n", term.index());
    }
}

fn name_of(side: Side) -> &'static str {
    if side == Side::Above { "above" } else { "below" }
}
