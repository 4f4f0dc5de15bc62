//! The grammar of matrices. A call of a function of numbers is left to the reader of formulas.

use std::ops::Range;

use super::builders::{self, Builder};
use super::token::{Dialect, Kind, Token};
use crate::error::{Error, Result, quoted};
use crate::formula::fault;
use crate::limits::NESTING;

pub(super) type Span = Range<usize>;

pub(super) struct Node {
    pub form: Form,
    pub span: Span,
}

pub(super) enum Form {
    Number,
    Name,
    Quoted,
    /// Such as `sqrt(k/m)`.
    Formula,
    Negative(Box<Node>),
    /// Operators of one precedence, from the left, each with its place and its right operand.
    Chain(Box<Node>, Vec<(&'static str, Span, Node)>),
    List(Box<List>),
    Call(Box<Call>),
}

#[derive(Default)]
pub(super) struct List {
    pub rows: Vec<Vec<Node>>,
    pub has_semicolon: bool,
    /// Whether it stands in a call of a Python function.
    pub is_python: bool,
    /// The commas that end a row.
    pub last_commas: Vec<Span>,
}

pub(super) struct Call {
    pub builder: Builder,
    pub name: Span,
    pub is_python: bool,
    pub arguments: Vec<Node>,
    pub keywords: Vec<(Span, Node)>,
}

/// `name = value`, or a value alone.
pub(super) struct Statement {
    pub name: Option<Span>,
    pub value: Node,
}

/// What white space means where the parser is.
#[derive(Clone, Copy)]
struct Layout {
    /// A space can part two entries, as in `[1 -2]`.
    splits: bool,
    /// The end of a line is only a space.
    wraps: bool,
    is_python: bool,
}

struct Parser<'a> {
    text: &'a str,
    tokens: &'a [Token],
    at: usize,
    /// Of the last token taken.
    end: usize,
    layout: Layout,
    depth: usize,
    dialect: Dialect,
}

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

impl<'a> Parser<'a> {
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
    fn rows(&mut self, closing: Option<&'static str>) -> Result<List> {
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

    /// The start of an entry that only a space parts from `before`, unless both are blocks.
    fn gap_after(&mut self, before: &Node) -> Result<Option<Span>> {
        let next = self.next();
        let opens = next.kind == Kind::Sign("[");
        if let Form::List(inner) = &before.form
            && opens
        {
            let breaks_line = |span: Span| self.text[span].contains('\n');
            if inner.rows.len() == 1
                && !inner.has_semicolon
                && breaks_line(before.span.clone())
                && !breaks_line(before.span.end..next.span.start)
            {
                let error =
                    fault(&before.span, "these lines may be rows of a block, or one wrapped row");
                return Err(error.with_help("end each row of a block with `;`"));
            }
            return Ok(None);
        }
        let starts_value = matches!(next.kind, Kind::Number | Kind::Name | Kind::Imported)
            || self.sees(&["(", "[", "+", "-"]);
        if !(starts_value && next.is_spaced) {
            return Err(self.unexpected("an operator or the next entry"));
        }
        let is_block = matches!(before.form, Form::List(_) | Form::Call(_));
        Ok((!is_block || self.layout.is_python).then(|| next.span.clone()))
    }

    fn sum(&mut self) -> Result<Node> {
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
        if let Some((_, span)) = self.take(&POWERS) {
            let error = fault(&span, "MATLAB and Python group a power of a power differently");
            return Err(error.with_help("write `(a^b)^c` or `a^(b^c)`"));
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
        let Some((builder, is_python)) = Builder::named(word) else { return self.formula() };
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
        let (opening, mut open) = (self.advance().span.clone(), 1);
        while open > 0 {
            match self.advance().kind {
                Kind::Sign("(") => open += 1,
                Kind::Sign(")") => open -= 1,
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

    /// All recursion goes through here, so that the stack is bounded.
    fn within<T>(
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

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > NESTING {
            let message = format!("the matrix is nested too deeply: the limit is {NESTING} levels");
            return Err(fault(&self.next().span, message));
        }
        Ok(())
    }

    fn next(&mut self) -> &'a Token {
        while self.layout.wraps && self.tokens[self.at].kind == Kind::Sign("\n") {
            self.at += 1;
        }
        &self.tokens[self.at]
    }

    fn advance(&mut self) -> &'a Token {
        let token = self.next();
        self.at += usize::from(token.kind != Kind::End);
        self.end = token.span.end;
        token
    }

    fn sees(&mut self, signs: &[&'static str]) -> bool {
        matches!(self.next().kind, Kind::Sign(sign) if signs.contains(&sign))
    }

    fn sees_assignment(&mut self) -> bool {
        self.next().kind == Kind::Name && self.tokens[self.at + 1].kind == Kind::Sign("=")
    }

    fn take(&mut self, signs: &[&'static str]) -> Option<(&'static str, Span)> {
        let Kind::Sign(sign) = self.next().kind else { return None };
        signs.contains(&sign).then(|| (sign, self.advance().span.clone()))
    }

    fn close(&mut self, sign: &'static str, opening: &Span) -> Result<()> {
        match self.take(&[sign]) {
            Some(_) => Ok(()),
            None if self.next().kind == Kind::End => Err(never_closed(opening)),
            None => Err(self.unexpected(&format!("`{sign}`"))),
        }
    }

    fn unexpected(&mut self, wanted: &str) -> Error {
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

impl Call {
    fn new(builder: Builder, name: Span, is_python: bool) -> Self {
        Self { builder, name, is_python, arguments: Vec::new(), keywords: Vec::new() }
    }
}

fn is_literal(node: &Node) -> bool {
    match &node.form {
        Form::Negative(inner) => is_literal(inner),
        form => matches!(form, Form::Number),
    }
}

fn never_closed(opening: &Span) -> Error {
    fault(opening, "this bracket is never closed")
}

/// For a word that is neither a number nor a name.
pub(super) fn unreadable(text: &str, span: &Span) -> Error {
    let word = &text[span.clone()];
    let help = match word {
        _ if word.ends_with(['i', 'j']) => "entries are real, and a product needs its `*`",
        _ if word.contains(['O', 'o', 'l'])
            && word.replace(['O', 'o', 'l'], "0").parse::<f64>().is_ok() =>
        {
            "it has a letter in the place of a digit"
        }
        _ if word.contains(',') => crate::text::DECIMAL_COMMA,
        _ => "a decimal has one point, and a product needs its `*`",
    };
    fault(span, format!("cannot read {} as a number", quoted(word))).with_help(help)
}

pub(super) fn empty_cell(span: &Span) -> Error {
    fault(span, "there is an empty cell here").with_help("write 0 there, or delete its separator")
}

/// `index` counts from 0.
pub(super) fn empty_row(span: &Span, index: usize) -> Error {
    fault(span, format!("row {} is empty", index + 1)).with_help("fill it, or delete it")
}
