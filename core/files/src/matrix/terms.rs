//! The grammar of one entry or block. A call of a function of numbers is left to the reader of formulas.

use super::builders::{self, Builder};
use super::cursor::{Layout, Parser};
use super::node::{Call, Form, List, Node, Span};
use super::slips::never_closed;
use super::token::{Kind, Token};
use crate::error::{Error, Result};
use crate::formula::fault;

impl Parser<'_> {
    pub fn sum(&mut self) -> Result<Node> {
        self.chain(&["+", "-"], Self::product)
    }

    fn product(&mut self) -> Result<Node> {
        self.chain(&["*", "/", ".*", "./", "@", "\\"], Self::signed)
    }

    fn chain(
        &mut self,
        signs: &[&'static str],
        operand: fn(&mut Self) -> Result<Node>,
    ) -> Result<Node> {
        let (first, mut links) = (operand(self)?, Vec::new());
        while !self.sees_signed_entry()
            && let Some((sign, span)) = self.take(signs)
        {
            while !self.layout.splits && self.take(&["\n"]).is_some() {}
            links.push((sign, span, operand(self)?));
        }
        Ok(self.linked(first, links))
    }

    fn linked(&self, first: Node, links: Vec<(&'static str, Span, Node)>) -> Node {
        if links.is_empty() {
            return first;
        }
        Node { span: first.span.start..self.end, form: Form::Chain(first.into(), links) }
    }

    /// MATLAB's rule: `[a -b]` has two entries, and `[a - b]` and `[a-b]` have one.
    fn sees_signed_entry(&mut self) -> bool {
        self.layout.splits
            && self.sees(&["+", "-"])
            && self.tokens[self.at].is_spaced
            && !self.tokens[self.at + 1].is_spaced
    }

    fn signed(&mut self) -> Result<Node> {
        self.with_sign(Self::power)
    }

    fn with_sign(&mut self, operand: fn(&mut Self) -> Result<Node>) -> Result<Node> {
        let (start, mut is_negative) = (self.next().span.start, false);
        while let Some((sign, _)) = self.take(&["+", "-"]) {
            is_negative ^= sign == "-";
        }
        let inner = operand(self)?;
        let span = start..self.end;
        Ok(if is_negative { Node { form: Form::Negative(inner.into()), span } } else { inner })
    }

    fn power(&mut self) -> Result<Node> {
        const POWERS: [&str; 3] = ["^", ".^", "**"];
        let base = self.postfix()?;
        let Some((sign, span)) = self.take(&POWERS) else { return Ok(base) };
        let exponent = self.with_sign(Self::postfix)?;
        if let Token { kind: Kind::Sign("'"), span, .. } = &self.tokens[self.at - 1] {
            let error = fault(span, "this may transpose the power, or its exponent");
            return Err(error.with_help("write `(A.^2)'`"));
        }
        if let Some((_, span)) = self.take(&POWERS) {
            return Err(power_of_a_power(&span));
        }
        Ok(self.linked(base, vec![(sign, span, exponent)]))
    }

    /// A value with its transposes and methods.
    fn postfix(&mut self) -> Result<Node> {
        let (depth, mut node) = (self.depth, self.atom()?);
        while !(self.layout.splits && self.next().is_spaced)
            && let Some((sign, span)) = self.take(&["'", "."])
        {
            self.descend()?;
            let start = node.span.start;
            let mut call = Call::new(Builder::Transpose, span, false);
            if sign == "." {
                let name = self.advance().span.clone();
                let (builder, _) = Builder::named(&self.text[name.clone()]).ok_or_else(|| {
                    let error = fault(&name, "this is no method of a matrix");
                    error.with_help(
                        "there are `.T`, `.transpose()`, `.reshape(...)` and `.astype(float)`",
                    )
                })?;
                call = Call::new(builder, name, true);
            }
            call.arguments.push(node);
            if sign == "." && &self.text[call.name.clone()] != "T" {
                self.arguments(&mut call)?;
            }
            node = Node { form: Form::Call(call.into()), span: start..self.end };
        }
        self.depth = depth;
        Ok(node)
    }

    fn atom(&mut self) -> Result<Node> {
        let Token { kind, span, .. } = self.next();
        if !matches!(kind, Kind::Number | Kind::Name | Kind::Imported | Kind::Quoted)
            && !self.sees(&["(", "["])
        {
            return Err(self.unexpected("a number, a name or a bracket"));
        }
        self.advance();
        let is_call = self.tokens[self.at].kind == Kind::Sign("(")
            && !(self.layout.splits && self.tokens[self.at].is_spaced);
        let form = match kind {
            Kind::Number => Form::Number,
            Kind::Quoted => Form::Quoted,
            Kind::Sign("[") => Form::List(self.list(span)?.into()),
            Kind::Sign(_) => self.within(self.in_round_brackets(), |it| it.round(span))?,
            _ if is_call => self.call(span, *kind == Kind::Imported)?,
            _ => Form::Name,
        };
        Ok(Node { form, span: span.start..self.end })
    }

    fn in_round_brackets(&self) -> Layout {
        Layout { splits: false, wraps: true, ..self.layout }
    }

    /// A value in round brackets, or in a Python call, a tuple.
    fn round(&mut self, opening: &Span) -> Result<Form> {
        let mut cells = vec![self.sum()?];
        let is_tuple = self.layout.is_python && self.sees(&[","]);
        while is_tuple && self.take(&[","]).is_some() && !self.sees(&[")"]) {
            cells.push(self.sum()?);
        }
        self.close(")", opening)?;
        Ok(match is_tuple {
            true => {
                Form::List(List { rows: vec![cells], is_python: true, ..List::default() }.into())
            }
            false => Form::Chain(cells.remove(0).into(), Vec::new()),
        })
    }

    /// NumPy brackets each row, and wraps a long one. MATLAB ends a row with its line.
    fn list(&mut self, opening: &Span) -> Result<List> {
        let is_row = !self.dialect.matlab
            && self.layout.splits
            && self.depth > 0
            && self.is_in_list_of_lists();
        let wraps = self.layout.is_python || is_row;
        self.within(Layout { splits: true, wraps, ..self.layout }, |it| {
            let list = it.rows(Some("]"))?;
            it.close("]", opening).map(|()| list)
        })
    }

    /// Whether the bracket just taken follows another, with only a comma or a line's end between.
    fn is_in_list_of_lists(&self) -> bool {
        let mut before = self.tokens[..self.at - 1].iter().rev().map(|token| token.kind);
        matches!(
            before.find(|kind| !matches!(kind, Kind::Sign("," | "\n"))),
            Some(Kind::Sign("[" | "]"))
        )
    }

    fn call(&mut self, name: &Span, is_imported: bool) -> Result<Form> {
        let word = &self.text[name.clone()];
        if let Some(help) = builders::foreign(word) {
            return Err(fault(name, format!("unknown function `{word}`")).with_help(help));
        }
        // `T` is only a method.
        let named = Builder::named(word).filter(|_| word != "T");
        let Some((builder, is_python)) = named else { return self.formula() };
        // Only Python gives a shape as a tuple, which `from numpy import *` leaves as its one sign.
        let has_tuple = self.tokens[self.at + 1..].get(..3).is_some_and(|it| {
            matches!(builder, Builder::Zeros | Builder::Ones)
                && [it[0].kind, it[2].kind] == [Kind::Sign("("), Kind::Sign(",")]
        });
        let mut call = Call::new(builder, name.clone(), is_python || is_imported || has_tuple);
        self.dialect.python |= call.is_python;
        self.arguments(&mut call)?;
        Ok(Form::Call(call.into()))
    }

    /// Passes over the arguments of a function of numbers.
    fn formula(&mut self) -> Result<Form> {
        let opening = self.advance().span.clone();
        // For each open bracket, whether its term so far has a power.
        let mut open = vec![false];
        while let Some(has_power) = open.last_mut() {
            let before = self.tokens[self.at - 1].kind;
            let Token { kind, span, .. } = self.advance();
            match kind {
                Kind::Sign("(") => open.push(false),
                Kind::Sign(")") => _ = open.pop(),
                Kind::Sign("^" | ".^") if *has_power => return Err(power_of_a_power(span)),
                Kind::Sign("^" | ".^") => *has_power = true,
                Kind::Sign("+" | "-") if matches!(before, Kind::Sign("^" | ".^" | "+" | "-")) => {}
                Kind::Sign(_) => *has_power = false,
                Kind::End => return Err(never_closed(&opening)),
                _ => {}
            }
        }
        Ok(Form::Formula)
    }

    fn arguments(&mut self, call: &mut Call) -> Result<()> {
        let (_, opening) = self.take(&["("]).ok_or_else(|| self.unexpected("`(`"))?;
        let layout = Layout {
            is_python: call.is_python || self.layout.is_python,
            ..self.in_round_brackets()
        };
        self.within(layout, |it| {
            while !it.sees(&[")"]) {
                if it.sees_assignment() {
                    let keyword = it.advance().span.clone();
                    it.advance();
                    call.keywords.push((keyword, it.sum()?));
                } else {
                    call.arguments.push(it.sum()?);
                }
                if it.take(&[","]).is_none() {
                    break;
                }
            }
            it.close(")", &opening)
        })
    }
}

fn power_of_a_power(sign: &Span) -> Error {
    fault(sign, "MATLAB and Python group a power of a power differently")
        .with_help("write `(a^b)^c` or `a^(b^c)`")
}
