//! Tables: MATLAB's `interp1([xs], [ys], x)` and NumPy's `interp(x, [xs], [ys])`.

use std::ops::Range;

use opacert_model::{Expr, Rational};

use super::mistakes::is_decimal_comma;
use super::parse::{Parser, Part};
use super::token::{Kind, Token};
use super::{derived, fault};
use crate::error::{Error, Result};
use crate::text::two_readings;

struct List {
    entries: Vec<Part>,
    span: Range<usize>,
}

impl Parser<'_, '_> {
    /// Reads what follows the name.
    pub fn table(&mut self, name: &str) -> Result<Expr> {
        let is_matlab = name == "interp1";
        let usage = if is_matlab { "interp1([xs], [ys], x)" } else { "interp(x, [xs], [ys])" };
        let with_usage = |error: Error| {
            let help = format!("write `{usage}`, with the table's entries in the brackets");
            error.with_help(help)
        };
        let sign = |parser: &mut Self, sign| parser.expect(sign).map_err(with_usage);
        let argument = |parser: &mut Self| match parser.tokens[parser.at].kind {
            Kind::Sign("[") => Err(with_usage(parser.unexpected("the value to look up"))),
            _ => parser.nested(Self::disjunction)?.value(),
        };
        sign(self, "(")?;
        let first = if is_matlab { None } else { Some(argument(self)?) };
        first.map_or(Ok(()), |_| sign(self, ","))?;
        let xs = sign(self, "[").and_then(|()| self.list())?;
        sign(self, ",")?;
        let ys = sign(self, "[").and_then(|()| self.list())?;
        let x = first.map_or_else(|| sign(self, ",").and_then(|()| argument(self)), Ok)?;
        sign(self, ")")?;

        let points = self.points(&xs, &ys, is_matlab)?;
        let graph = &mut self.scope.graph;
        let line = derived::broken_line(graph, &points, x);
        let ends = [&points[0].0, &points[points.len() - 1].0];
        Ok(if is_matlab { derived::only_between(graph, line, x, ends) } else { line })
    }

    /// Reads what follows a `[`. Entries are parted by commas, or else by spaces as in MATLAB.
    fn list(&mut self) -> Result<List> {
        let (start, mut entries) = (self.tokens[self.at - 1].span.start, Vec::new());
        let (spaces, commas) = self.separators();
        self.refuse_doubtful(&spaces, &commas)?;
        let is_like_a_call = |at: &&usize| {
            self.tokens[**at - 1].kind == Kind::Name && self.tokens[**at].kind == Kind::Sign("(")
        };
        if let Some(at) = spaces.iter().find(is_like_a_call) {
            return Err(fault(&self.tokens[*at].span, "this may be a call or a new entry")
                .with_help("take the space out, or put a comma between all entries"));
        }
        // An entry ends where the next one's first token is hidden.
        for &next in &spaces {
            let hidden = std::mem::replace(&mut self.tokens[next].kind, Kind::End);
            let entry = self.nested(Self::disjunction);
            self.tokens[next].kind = hidden;
            entries.push(entry?);
            if self.at != next {
                return Err(self.unexpected("an operator or the next entry"));
            }
        }
        loop {
            entries.push(self.nested(Self::disjunction)?);
            if self.take(&[","]).is_none() || self.tokens[self.at].kind == Kind::Sign("]") {
                break;
            }
        }
        self.expect("]")?;
        Ok(List { entries, span: start..self.tokens[self.at - 1].span.end })
    }

    /// The tokens of this list that start an entry after a space, and those that are its commas.
    fn separators(&self) -> (Vec<usize>, Vec<usize>) {
        let (mut spaces, mut commas, mut depth) = (Vec::new(), Vec::new(), 0);
        let are_apart = |a: &Token, b: &Token| a.span.end < b.span.start;
        for (tokens, at) in self.tokens[self.at - 1..].windows(3).zip(self.at..) {
            let (before, token, after) = (&tokens[0], &tokens[1], &tokens[2]);
            let ends_value =
                matches!(before.kind, Kind::Number | Kind::Name | Kind::Sign(")" | "]"));
            let starts_value = match token.kind {
                Kind::Number | Kind::Name | Kind::Sign("(") => true,
                Kind::Sign("+" | "-") => !are_apart(token, after),
                _ => false,
            };
            if depth == 0 && ends_value && starts_value && are_apart(before, token) {
                spaces.push(at);
            }
            match token.kind {
                Kind::Sign("(" | "[") => depth += 1,
                Kind::Sign(")" | "]") if depth == 0 => break,
                Kind::Sign(")" | "]") => depth -= 1,
                Kind::Sign(",") if depth == 0 => commas.push(at),
                _ => {}
            }
        }
        (spaces, commas)
    }

    /// `[0,5 1,5]` and `[0,5, 1,5]` may each be two numbers or four.
    fn refuse_doubtful(&self, spaces: &[usize], commas: &[usize]) -> Result<()> {
        let word = |at: usize| &self.text[self.tokens[at].span.clone()];
        let help = |at: &usize| {
            two_readings(word(at - 1), word(at + 1)).filter(|_| is_decimal_comma(&self.tokens, *at))
        };
        let helps: Vec<_> = commas.iter().map(help).collect();
        let has_two_in_one = (1..commas.len()).any(|it| {
            commas[it] == commas[it - 1] + 2 && helps[it].is_some() && helps[it - 1].is_some()
        });
        let is_loose = |at: &usize| self.tokens[*at].span.end < self.tokens[at + 1].span.start;
        let has_other_parting = !spaces.is_empty() || commas.iter().any(is_loose);
        match commas.iter().zip(helps).find_map(|(at, help)| Some((*at, help?))) {
            Some((at, help)) if has_other_parting && !has_two_in_one => {
                Err(fault(&self.tokens[at].span, "this comma may be a decimal point")
                    .with_help(help))
            }
            _ if spaces.is_empty() || commas.is_empty() => Ok(()),
            _ => Err(fault(
                &self.tokens[spaces[0]].span,
                "the list is parted both by commas and by spaces",
            )
            .with_help("put a comma between all entries")),
        }
    }

    /// In rising order. Only MATLAB takes them in falling order too.
    fn points(&self, xs: &List, ys: &List, may_fall: bool) -> Result<Vec<(Rational, Expr)>> {
        let [places, heights] = [xs, ys].map(|list| list.entries.len());
        if places != heights {
            return Err(fault(
                &ys.span,
                format!("the table has {places} places and {heights} values"),
            ));
        }
        if places < 2 {
            return Err(fault(&xs.span, "a table needs two points or more"));
        }
        let point = |(x, y): (&Part, &Part)| {
            let place = self.scope.graph.as_constant(x.value()?);
            let place = place
                .ok_or_else(|| fault(&x.span, "a table's places must be rational constants"))?;
            Ok((place.clone(), y.value()?))
        };
        let mut points: Vec<_> =
            xs.entries.iter().zip(&ys.entries).map(point).collect::<Result<_>>()?;
        let falls = may_fall && points[1].0 < points[0].0;
        let is_astray = |pair: &[(Rational, Expr)]| {
            if falls { pair[1].0 >= pair[0].0 } else { pair[1].0 <= pair[0].0 }
        };
        if let Some(before) = points.windows(2).position(is_astray) {
            let way = if falls { "fall" } else { "rise" };
            return Err(fault(
                &xs.entries[before + 1].span,
                format!("the table's places must {way} from each to the next"),
            ));
        }
        if falls {
            points.reverse();
        }
        Ok(points)
    }
}
