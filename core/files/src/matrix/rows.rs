//! The grammar of statements, rows and the spaces between entries.

use super::cursor::{Layout, Parser};
use super::node::{Form, List, Node, Span, Statement};
use super::slips::{empty_cell, empty_row};
use super::token::{Dialect, Kind, Token};
use crate::error::Result;
use crate::formula::fault;
use crate::limits::NESTING;

/// At least one statement, and the dialect with what the grammar adds to it. The text of a single
/// number has no entries to part.
pub(super) fn statements(
    text: &str,
    tokens: &[Token],
    dialect: Dialect,
    is_number: bool,
) -> Result<(Vec<Statement>, Dialect)> {
    let layout = Layout { splits: false, wraps: false, is_python: false };
    let mut parser = Parser { text, tokens, at: 0, end: 0, layout, depth: 0, dialect };
    let is_script = tokens.iter().filter(|token| token.kind == Kind::Sign("=")).count() > 1;
    let mut statements = Vec::new();
    loop {
        while parser.take(&["\n"]).is_some() {}
        let name = parser.sees_assignment().then(|| parser.tokens[parser.at].span.clone());
        parser.at += if name.is_some() { 2 } else { 0 };
        let is_code = is_number || (is_script && !parser.sees(&["\n"]));
        statements.push(Statement { name, value: parser.body(is_code)? });
        if parser.next().kind == Kind::End {
            return Ok((statements, parser.dialect));
        }
    }
}

impl Parser<'_> {
    /// One value, or rows with no brackets round them all, up to the next statement.
    fn body(&mut self, is_code: bool) -> Result<Node> {
        let mut signs = self.tokens[self.at..].iter().map(|token| token.kind);
        let first = signs.find(|kind| matches!(kind, Kind::Sign("[" | "(" | "=")));
        self.layout.splits = !is_code && matches!(first, None | Some(Kind::Sign("=")));
        let start = self.next().span.start;
        let mut list = self.rows(None)?;
        if list.rows.len() == 1 && list.rows[0].len() == 1 {
            return Ok(list.rows.remove(0).remove(0));
        }
        let is_plain = |cell: &Node| match &cell.form {
            Form::List(row) => !row.has_semicolon,
            _ => self.layout.splits && !self.text[cell.span.clone()].contains(char::is_whitespace),
        };
        let cells: Vec<&Node> = list.rows.iter().flatten().collect();
        if !cells.iter().all(|cell| is_plain(cell)) {
            let error =
                fault(&cells[1].span, "expected an operator or the end, found another value");
            return Err(error.with_help(match self.text[cells[0].span.end..].starts_with(',') {
                true => "a decimal number takes a point; a matrix of formulas goes in `[...]`",
                false => "a product needs its `*`; a matrix of formulas goes in `[...]`",
            }));
        }
        Ok(Node { form: Form::List(list.into()), span: start..self.end.max(start) })
    }

    /// Up to the closing sign, or with none, to the end of the statement.
    pub fn rows(&mut self, closing: Option<&'static str>) -> Result<List> {
        let mut list = List { is_python: self.layout.is_python, ..List::default() };
        let mut may_end_row = false;
        while !self.is_at_end(closing) {
            if self.take(&["\n"]).is_some() {
                continue;
            }
            let Some((_, span)) = self.take(&[";"]) else {
                let row = self.row(closing, &mut list.last_commas)?;
                list.rows.push(row);
                may_end_row = true;
                continue;
            };
            let is_last = closing.is_none() && self.ends_after_semicolons();
            if !may_end_row && !is_last {
                return Err(empty_row(&span, list.rows.len()));
            }
            list.has_semicolon |= !is_last;
            may_end_row = false;
        }
        Ok(list)
    }

    fn ends_after_semicolons(&mut self) -> bool {
        let mut ahead = self.tokens[self.at..].iter().take(NESTING);
        ahead
            .find(|token| !matches!(token.kind, Kind::Sign(";" | "\n")))
            .is_some_and(|it| it.kind == Kind::End)
    }

    fn is_at_end(&mut self, closing: Option<&'static str>) -> bool {
        self.next().kind == Kind::End
            || match closing {
                Some(sign) => self.sees(&[sign]),
                None => self.sees_assignment(),
            }
    }

    fn row(
        &mut self,
        closing: Option<&'static str>,
        last_commas: &mut Vec<Span>,
    ) -> Result<Vec<Node>> {
        let (mut cells, mut has_comma, mut gap) = (Vec::new(), false, None);
        loop {
            if self.sees(&[","]) {
                return Err(empty_cell(&self.next().span));
            }
            cells.push(self.sum()?);
            let comma = self.take(&[","]);
            if self.sees(&[";", "\n"]) || self.is_at_end(closing) {
                last_commas.extend(comma.map(|comma| comma.1));
                break;
            }
            has_comma |= comma.is_some();
            if comma.is_none() {
                gap = gap.or(self.gap_after(&cells[cells.len() - 1])?);
            } else {
                self.refuse_wrapped_block(&cells[cells.len() - 1], true)?;
            }
        }
        // Python reads `[a -b]` as one entry, and `0,5 1,5` would become four.
        let is_code = self.layout.is_python && cells.iter().any(|cell| !is_literal(cell));
        match gap {
            Some(gap) if has_comma || is_code => Err(fault(&gap, "only a space parts this entry from the one before")
                .with_help("put a comma between all entries of the row, or none; write a difference as `a - b`, and a decimal comma as a point")),
            _ => Ok(cells),
        }
    }

    /// A block over several lines with another beside it is MATLAB's, though it was read as NumPy's row.
    fn refuse_wrapped_block(&mut self, before: &Node, has_comma: bool) -> Result<()> {
        let next = self.next();
        let breaks_line = |span: Span| self.text[span].contains('\n');
        let is_wrapped = |cells: &[Node]| {
            let between = cells[0].span.end..cells[1].span.start;
            breaks_line(between.clone()) && !self.text[between].trim_start().starts_with(',')
        };
        if let Form::List(inner) = &before.form
            && let [row] = &inner.rows[..]
            && !inner.has_semicolon
            && if has_comma {
                row.windows(2).any(is_wrapped)
            } else {
                breaks_line(before.span.clone())
            }
            && !breaks_line(before.span.end..next.span.start)
        {
            let error =
                fault(&before.span, "these lines may be rows of a block, or one wrapped row");
            return Err(error.with_help("end each row of a block with `;`"));
        }
        Ok(())
    }

    /// The start of an entry that only a space parts from `before`, unless both are blocks.
    fn gap_after(&mut self, before: &Node) -> Result<Option<Span>> {
        let next = self.next();
        if matches!(before.form, Form::List(_)) && next.kind == Kind::Sign("[") {
            return self.refuse_wrapped_block(before, false).map(|()| None);
        }
        let starts_value = matches!(next.kind, Kind::Number | Kind::Name | Kind::Imported)
            || self.sees(&["(", "[", "+", "-"]);
        if !(starts_value && next.is_spaced) {
            return Err(self.unexpected("an operator or the next entry"));
        }
        let is_block = matches!(before.form, Form::List(_) | Form::Call(_));
        Ok((!is_block || self.layout.is_python).then(|| next.span.clone()))
    }
}

fn is_literal(node: &Node) -> bool {
    match &node.form {
        Form::Negative(inner) => is_literal(inner),
        form => matches!(form, Form::Number),
    }
}
