//! The grammar, one method per level of precedence, from the loosest to the tightest.

use std::ops::Range;

use opacert_model::{Cond, Expr, Function, Rational, Relation};

use super::like_terms::merged;
use super::scope::{Context, Kinds, Scope};
use super::token::{Kind, Token, tokens};
use super::{fault, mistakes};
use crate::error::{Error, Result};
use crate::limits::{NESTING, NUMBER_BITS, NUMBER_CHARACTERS, POWER};
use crate::tree::exact_number;

const COMPARISONS: [&str; 6] = ["<", "<=", "==", "!=", ">=", ">"];

/// Brackets may hold either, so which is wanted is checked after a part is read.
#[derive(Clone, Copy)]
enum Meaning {
    Value(Expr),
    Truth(Cond),
}

pub(super) struct Part {
    meaning: Meaning,
    pub span: Range<usize>,
}

impl Part {
    pub fn value(&self) -> Result<Expr> {
        match self.meaning {
            Meaning::Value(value) => Ok(value),
            Meaning::Truth(_) => Err(fault(&self.span, "expected a number, found a condition")
                .with_help("`if(condition, 1, 0)` makes a number of it")),
        }
    }

    pub fn condition(&self) -> Result<Cond> {
        match self.meaning {
            Meaning::Truth(condition) => Ok(condition),
            Meaning::Value(_) => Err(fault(&self.span, "expected a condition, found a number")
                .with_help("compare it with something, as in `x <= 1`")),
        }
    }
}

pub(super) struct Parser<'a, 's> {
    pub scope: &'a mut Scope<'s>,
    pub text: &'a str,
    pub tokens: Vec<Token>,
    /// The index of the next token.
    pub at: usize,
    /// The kinds of variable that were met.
    pub used: Kinds,
    context: Context,
    depth: usize,
}

impl<'a, 's> Parser<'a, 's> {
    pub fn new(scope: &'a mut Scope<'s>, text: &'a str, context: Context) -> Result<Self> {
        let tokens = tokens(text)?;
        scope.spend(tokens.len(), &(0..text.len()))?;
        Ok(Self { scope, text, tokens, at: 0, used: Kinds::NONE, context, depth: 0 })
    }

    pub fn whole(&mut self) -> Result<Part> {
        let part = self.disjunction()?;
        if self.tokens[self.at].kind != Kind::End {
            return Err(self.unexpected("an operator or the end of the formula"));
        }
        Ok(part)
    }

    pub fn disjunction(&mut self) -> Result<Part> {
        self.joined("or", Self::conjunction)
    }

    fn conjunction(&mut self) -> Result<Part> {
        self.joined("and", Self::negation)
    }

    fn joined(
        &mut self,
        word: &'static str,
        operand: fn(&mut Self) -> Result<Part>,
    ) -> Result<Part> {
        let first = operand(self)?;
        if !self.sees(&[word]) {
            return Ok(first);
        }
        let mut parts = vec![first.condition()?];
        while self.take(&[word]).is_some() {
            parts.push(operand(self)?.condition()?);
        }
        let graph = &mut self.scope.graph;
        let joined = if word == "and" { graph.all(parts) } else { graph.any(parts) };
        Ok(self.since(first.span.start, Meaning::Truth(joined)))
    }

    fn negation(&mut self) -> Result<Part> {
        let start = self.next_span().start;
        if self.take(&["not"]).is_none() {
            return self.comparison();
        }
        let inner = self.nested(Self::negation)?.condition()?;
        let opposite = self.scope.graph.not(inner);
        Ok(self.since(start, Meaning::Truth(opposite)))
    }

    fn comparison(&mut self) -> Result<Part> {
        let first = self.sum()?;
        if !self.sees(&COMPARISONS) {
            return Ok(first);
        }
        let (mut left, mut links) = (first.value()?, Vec::new());
        while let Some(sign) = self.take(&COMPARISONS) {
            let right = self.sum()?.value()?;
            let graph = &mut self.scope.graph;
            let link = match sign {
                "<" => graph.relate(right, Relation::Above, left),
                "<=" => graph.relate(right, Relation::AtLeast, left),
                ">=" => graph.relate(left, Relation::AtLeast, right),
                ">" => graph.relate(left, Relation::Above, right),
                _ => graph.relate(left, Relation::Equal, right),
            };
            links.push(if sign == "!=" { graph.not(link) } else { link });
            left = right;
        }
        let chain = self.scope.graph.all(links);
        Ok(self.since(first.span.start, Meaning::Truth(chain)))
    }

    fn sum(&mut self) -> Result<Part> {
        let first = self.product()?;
        if !self.sees(&["+", "-"]) {
            return Ok(first);
        }
        let (mut terms, mut constant) = (Vec::new(), Rational::ZERO);
        let mut next = Some(("+", first.value()?));
        while let Some((sign, term)) = next {
            let (weight, term) = self.scope.graph.weighted(term);
            let weight = if sign == "-" { -weight } else { weight };
            match self.scope.graph.as_constant(term) {
                Some(value) => constant += weight * value,
                None => terms.push((weight, term)),
            }
            // Fractions with ever new denominators would take quadratic time.
            if constant.bits() > NUMBER_BITS {
                let message = format!(
                    "the sum's exact value is too long: the limit is {NUMBER_CHARACTERS} digits"
                );
                return Err(fault(&self.tokens[self.at - 1].span, message));
            }
            next = self
                .take(&["+", "-"])
                .map(|sign| Ok((sign, self.product()?.value()?)))
                .transpose()?;
        }
        let sum = self.scope.graph.sum(merged(terms), constant);
        Ok(self.since(first.span.start, Meaning::Value(sum)))
    }

    fn product(&mut self) -> Result<Part> {
        let mut left = self.signed()?;
        while let Some(sign) = self.take(&["*", "/"]) {
            let (a, b) = (left.value()?, self.signed()?.value()?);
            let graph = &mut self.scope.graph;
            let value = if sign == "*" { graph.product(a, b) } else { graph.quotient(a, b) };
            left = self.since(left.span.start, Meaning::Value(value));
        }
        Ok(left)
    }

    fn signed(&mut self) -> Result<Part> {
        let start = self.next_span().start;
        let Some(sign) = self.take(&["+", "-"]) else { return self.power() };
        let value = self.nested(Self::signed)?.value()?;
        let value = if sign == "-" { self.scope.graph.negated(value) } else { value };
        Ok(self.since(start, Meaning::Value(value)))
    }

    fn power(&mut self) -> Result<Part> {
        let base = self.atom()?;
        if self.take(&["^"]).is_none() {
            return Ok(base);
        }
        let exponent = self.nested(Self::signed)?;
        let exponent = self.exponent(&exponent)?;
        let power = self.scope.graph.apply(Function::Power(exponent), base.value()?);
        Ok(self.since(base.span.start, Meaning::Value(power)))
    }

    fn exponent(&self, part: &Part) -> Result<Rational> {
        let exponent = self.scope.graph.as_constant(part.value()?).ok_or_else(|| {
            fault(&part.span, "an exponent must be a rational constant")
                .with_help("for any other power of a positive `a`, write `exp(b*ln(a))`")
        })?;
        if exponent.abs() > Rational::from(POWER as i64) {
            return Err(fault(
                &part.span,
                format!("the exponent is too large: the limit is {POWER}"),
            ));
        }
        Ok(exponent.clone())
    }

    fn atom(&mut self) -> Result<Part> {
        let Token { kind, span } = self.tokens[self.at].clone();
        if !matches!(kind, Kind::Number | Kind::Name | Kind::Sign("(")) {
            return Err(self.unexpected("a number, a name or `(`"));
        }
        self.at += 1;
        let word = &self.text[span.clone()];
        let meaning = match kind {
            Kind::Number => {
                let number = exact_number(word).map_err(|why| fault(&span, why))?;
                Meaning::Value(self.scope.graph.constant(number))
            }
            Kind::Name if self.sees(&["("]) => Meaning::Value(self.call(&span)?),
            Kind::Name => {
                let symbol = self.scope.look_up(word, self.context, &span)?;
                self.used = self.used.with(symbol.kinds);
                Meaning::Value(symbol.value)
            }
            _ => {
                let inner = self.nested(Self::disjunction)?;
                self.expect(")")?;
                inner.meaning
            }
        };
        Ok(self.since(span.start, meaning))
    }

    /// All recursion goes through here, so that the stack is bounded.
    pub fn nested(&mut self, rule: fn(&mut Self) -> Result<Part>) -> Result<Part> {
        if self.depth == NESTING {
            let message =
                format!("the formula is nested too deeply: the limit is {NESTING} levels");
            return Err(
                fault(self.next_span(), message).with_help("name its parts in `definitions`")
            );
        }
        self.depth += 1;
        let part = rule(self);
        self.depth -= 1;
        part
    }

    pub fn next_span(&self) -> &Range<usize> {
        &self.tokens[self.at].span
    }

    fn sees(&self, signs: &[&'static str]) -> bool {
        matches!(self.tokens[self.at].kind, Kind::Sign(sign) if signs.contains(&sign))
    }

    /// Moves past the next token if it is one of these.
    pub fn take(&mut self, signs: &[&'static str]) -> Option<&'static str> {
        let sign = signs.iter().find(|sign| self.sees(&[sign]))?;
        self.at += 1;
        Some(sign)
    }

    pub fn expect(&mut self, sign: &'static str) -> Result<()> {
        self.take(&[sign]).map(|_| ()).ok_or_else(|| self.unexpected(&format!("`{sign}`")))
    }

    pub fn unexpected(&self, wanted: &str) -> Error {
        mistakes::unexpected(self.text, &self.tokens, self.at, wanted)
    }

    /// The part that runs from `start` to the last token taken.
    fn since(&self, start: usize, meaning: Meaning) -> Part {
        Part { meaning, span: start..self.tokens[self.at - 1].span.end }
    }
}
