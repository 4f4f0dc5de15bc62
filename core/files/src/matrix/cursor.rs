//! The parser's place among the tokens.

use super::node::Span;
use super::slips::{never_closed, unreadable};
use super::token::{Dialect, Kind, Token};
use crate::error::{Error, Result, quoted};
use crate::formula::fault;
use crate::limits::NESTING;

/// What white space means where the parser is.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// A space can part two entries, as in `[1 -2]`.
    pub splits: bool,
    /// The end of a line is only a space.
    pub wraps: bool,
    pub is_python: bool,
}

pub(super) struct Parser<'a> {
    pub text: &'a str,
    pub tokens: &'a [Token],
    pub at: usize,
    /// Of the last token taken.
    pub end: usize,
    pub layout: Layout,
    pub depth: usize,
    pub dialect: Dialect,
}

impl<'a> Parser<'a> {
    /// All recursion goes through here, so that the stack is bounded.
    pub fn within<T>(
        &mut self,
        layout: Layout,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.descend()?;
        let outer = std::mem::replace(&mut self.layout, layout);
        let read = rule(self);
        (self.layout, self.depth) = (outer, self.depth - 1);
        read
    }

    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > NESTING {
            let message = format!("the matrix is nested too deeply: the limit is {NESTING} levels");
            return Err(fault(&self.next().span, message));
        }
        Ok(())
    }

    pub fn next(&mut self) -> &'a Token {
        while self.layout.wraps && self.tokens[self.at].kind == Kind::Sign("\n") {
            self.at += 1;
        }
        &self.tokens[self.at]
    }

    pub fn advance(&mut self) -> &'a Token {
        let token = self.next();
        self.at += usize::from(token.kind != Kind::End);
        self.end = token.span.end;
        token
    }

    pub fn sees(&mut self, signs: &[&'static str]) -> bool {
        matches!(self.next().kind, Kind::Sign(sign) if signs.contains(&sign))
    }

    pub fn sees_assignment(&mut self) -> bool {
        self.next().kind == Kind::Name && self.tokens[self.at + 1].kind == Kind::Sign("=")
    }

    pub fn take(&mut self, signs: &[&'static str]) -> Option<(&'static str, Span)> {
        let Kind::Sign(sign) = self.next().kind else { return None };
        signs.contains(&sign).then(|| (sign, self.advance().span.clone()))
    }

    pub fn close(&mut self, sign: &'static str, opening: &Span) -> Result<()> {
        match self.take(&[sign]) {
            Some(_) => Ok(()),
            None if self.next().kind == Kind::End => Err(never_closed(opening)),
            None => Err(self.unexpected(&format!("`{sign}`"))),
        }
    }

    pub fn unexpected(&mut self, wanted: &str) -> Error {
        let Token { kind, span, is_spaced } = self.next();
        let before = &self.tokens[self.at.saturating_sub(1)];
        let is_word = |kind: &Kind| matches!(kind, Kind::Number | Kind::Name);
        if self.at > 0 && is_word(kind) && is_word(&before.kind) && !is_spaced {
            return unreadable(self.text, &(before.span.start..span.end));
        }
        let help = match kind {
            Kind::End => {
                return fault(span, format!("the matrix ends too soon: expected {wanted}"));
            }
            Kind::Sign("\n") => {
                let error =
                    fault(&before.span, format!("the line ends too soon: expected {wanted}"));
                return error.with_help("to continue a row, end its line with `...`; a common factor goes before the bracket");
            }
            Kind::Sign("=") => Some("only a whole matrix can be assigned, as in `A = [1 2; 3 4]`"),
            Kind::Sign("(" | "[") => Some("a product needs its `*`"),
            Kind::Sign(",") => Some(crate::text::DECIMAL_COMMA),
            Kind::Sign("'") => Some("a transpose has no space before it"),
            _ => None,
        };
        let found = quoted(&self.text[span.clone()]);
        Error {
            help: help.map(Into::into),
            ..fault(span, format!("expected {wanted}, found {found}"))
        }
    }
}
