//! Reads a parameter in whichever form it is given, and moves its errors to their place in the file.

use std::collections::HashMap;

use opacert_model::Expr;

use super::constants::Constants;
use super::doubts::{gap_between_tabs, span_of, with_decimal_commas};
use super::evaluate::Evaluator;
use super::grid::{Matrix, within_limit};
use super::node::{Form, List, Span, Statement};
use super::numbers::{Number, first_undefined, numbers};
use super::printout::{Printout, Rows};
use super::rows::statements;
use super::sheet::{self, Expected};
use super::slips::{empty_cell, empty_row};
use super::token::{Kind, Token, Tokens, tokens};
use crate::error::{Error, Result, quoted};
use crate::formula::{fault, locate, no_value};
use crate::tree::{Entry, Item, Table, Value};

/// NumPy wraps a line only once it is about this long.
const WRAPPED_LINE: usize = 50;

/// Whether the model has room for a matrix of this height and width.
pub(crate) type Fits<'a> = &'a dyn Fn(usize, usize) -> bool;

pub(crate) struct Reader<'a> {
    source: &'a str,
    model: Table<'a>,
    constants: Constants<'a>,
    /// The matrices that have been read, which a later one may name.
    earlier: HashMap<String, Matrix>,
}

/// The text of a parameter, or of one entry of it.
struct Typed<'t> {
    key: &'t str,
    text: &'t str,
    /// `None` for a single number.
    fits: Option<Fits<'t>>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a str, root: Table<'a>, model: Table<'a>) -> Result<Self> {
        Ok(Self {
            source,
            model,
            constants: Constants::new(source, root)?,
            earlier: HashMap::new(),
        })
    }

    pub fn number(&mut self, key: &str, item: &Item) -> Result<Expr> {
        item.formula().map_err(|_| item.expected("a number, or a formula in quotes"))?;
        let matrix = self.typed(key, item, None)?;
        matrix.as_scalar().ok_or_else(|| {
            item.place
                .error(format!("expected one number, found a matrix that is {}", matrix.shape()))
        })
    }

    pub fn matrix(&mut self, key: &str, item: &Item, fits: Fits) -> Result<Matrix> {
        let matrix = match &item.value {
            Value::List(items) if items.iter().any(|it| it.value.has_parts()) => {
                self.listed(key, items)?
            }
            Value::List(_) => self.listed(key, std::slice::from_ref(item))?,
            Value::Number(_) | Value::Text(_) => self.typed(key, item, Some(fits))?,
            _ => return Err(item.expected("a matrix: a list of rows, or its text in quotes")),
        };
        within_limit(matrix.height, matrix.width).map_err(|why| item.place.error(why))?;
        self.earlier.insert(key.into(), matrix.clone());
        Ok(matrix)
    }

    /// `text` is that of the file which `item` names.
    pub fn sheet(&mut self, key: &str, item: &Item, text: &str, fits: Fits) -> Result<Matrix> {
        let is_constant = |name: &str| self.constants.is_declared(name);
        let rows =
            sheet::rows(text, &Expected { fits, is_constant: &is_constant, names: &self.names() });
        let name = quoted(item.formula()?);
        let matrix = rows.and_then(|rows| self.of_rows(&rows));
        let matrix =
            matrix.map_err(|why| item.place.error(format!("cannot read {name}: {why}")))?;
        self.earlier.insert(key.into(), matrix.clone());
        Ok(matrix)
    }

    /// For the model at this level of accuracy.
    pub fn values(&self, item: &Item, entries: &[Expr], level: usize) -> Result<Vec<Number>> {
        numbers(&self.constants.scope.graph, entries, level).ok_or_else(|| {
            item.place.error("an irrational entry is too long, once its constants are written out")
        })
    }

    /// Each list of names among the parameters.
    fn names(&self) -> Vec<Vec<&'a str>> {
        let names = |entry: &'a Entry| {
            entry.item.list("").ok()?.iter().map(|it| it.text("").ok()).collect()
        };
        self.model.entries.iter().filter_map(names).collect()
    }

    fn of_rows(&mut self, rows: &Rows) -> std::result::Result<Matrix, String> {
        let graph = &mut self.constants.scope.graph;
        Matrix::from_fn(rows.len(), rows.first().map_or(0, Vec::len), |i, j| {
            graph.constant(rows[i][j].clone())
        })
    }

    fn listed(&mut self, key: &str, rows: &[Item]) -> Result<Matrix> {
        let mut read = Vec::new();
        for row in rows {
            let entry = |item: &Item| match &item.value {
                Value::Number(_) => Ok(self.constants.scope.graph.constant(item.number()?)),
                _ => self.number(key, item),
            };
            let entries: Vec<Expr> = row.list("a row")?.iter().map(entry).collect::<Result<_>>()?;
            read.push(
                Matrix::from_fn(1, entries.len(), |_, at| entries[at])
                    .map_err(|why| row.place.error(why))?,
            );
        }
        let is_empty = |row: &Matrix| row.entries.is_empty();
        if let Some(index) = read.iter().position(is_empty).filter(|_| !read.iter().all(is_empty)) {
            return Err(Error {
                span: rows[index].place.span.clone(),
                ..empty_row(&(0..0), index)
            });
        }
        Matrix::above(&read).map_err(|(index, why)| rows[index].place.error(why))
    }

    fn typed(&mut self, key: &str, item: &Item, fits: Option<Fits>) -> Result<Matrix> {
        let (text, source) = (item.formula()?, self.source);
        let (typed, located) =
            (Typed { key, text, fits }, |error| locate(error, text, &item.place, source));
        let is_value = |name: &str| self.constants.is_declared(name);
        if let Some(printout) = fits.and_then(|_| Printout::of(text, is_value)) {
            let name = printout.name.map(|name| span_of(name, text));
            let rows =
                self.check_name(&typed, name.as_ref()).and_then(|()| printout.rows(&self.names()));
            return self.of_rows(&rows.map_err(located)?).map_err(|why| item.place.error(why));
        }
        let tokens = tokens(text).map_err(located)?;
        let names = tokens.all.iter().filter(|token| token.kind == Kind::Name);
        let names = names.filter(|token| !text[..token.span.start].ends_with('.'));
        self.constants.require(names.map(|token| &text[token.span.clone()]))?;
        self.unambiguous(&typed, &tokens).map_err(located)
    }

    fn unambiguous(&mut self, typed: &Typed, tokens: &Tokens) -> Result<Matrix> {
        let fits = |it: &Matrix| {
            typed.fits.map_or(it.entries.len() == 1, |fits| fits(it.height, it.width))
        };
        let read = self.reading(typed, tokens, &tokens.all);
        let [zero, one] = [0, 1].map(|it| self.constants.whole(it));
        let is_identity =
            read.as_ref().is_ok_and(|it| it.width == 2 && it.entries == [one, zero, zero, one]);
        if let Some((others, doubt)) =
            with_decimal_commas(typed.text, tokens).filter(|_| !is_identity)
            && others
                .iter()
                .any(|other| self.reading(typed, tokens, other).is_ok_and(|it| fits(&it)))
        {
            return Err(doubt);
        }
        gap_between_tabs(typed.text).map_or(read, |line| Err(empty_cell(&line)))
    }

    /// The value of `all`, which are the tokens or another reading of them.
    fn reading(&mut self, typed: &Typed, tokens: &Tokens, all: &[Token]) -> Result<Matrix> {
        let (mut statements, dialect) =
            statements(typed.text, all, tokens.dialect, typed.fits.is_none())?;
        let may_be_python = !dialect.matlab && statements.len() > 1 && has_list_of_lists(all);
        if let Some(doubt) = tokens.if_python.as_ref().filter(|_| dialect.python || may_be_python) {
            return Err(doubt.clone());
        }
        let is_script = statements.len() > 1;
        let Statement { name, value } = statements.last_mut().expect("a text has a statement");
        self.check_name(typed, name.as_ref())?;
        if let Some(span) =
            name.as_ref().filter(|it| is_script && typed.text[(*it).clone()] != *typed.key)
        {
            let error = fault(span, format!("the last statement does not give `{}`", typed.key));
            return Err(error.with_help("end with the statement for this parameter"));
        }
        if let (Form::List(list), Some(fits)) = (&mut value.form, typed.fits) {
            settle_line_ends(list, typed.text, fits)?;
        }
        let mut evaluator = Evaluator {
            lists: HashMap::new(),
            constants: &mut self.constants,
            text: typed.text,
            plain: &tokens.plain,
            dialect,
            earlier: &self.earlier,
            assigned: HashMap::new(),
            unchecked: Vec::new(),
            work: 0,
        };
        let matrix = evaluator.script(&statements)?;
        let (values, spans): (Vec<Expr>, Vec<Span>) = evaluator.unchecked.into_iter().unzip();
        match first_undefined(&self.constants.scope.graph, &values) {
            Some(index) => Err(no_value(&crate::Place::at(spans[index].clone()))),
            None => Ok(matrix),
        }
    }

    /// `Ad = [...]` may give `A`, but `B = [...]` was pasted in the wrong place.
    fn check_name(&self, Typed { key, text, .. }: &Typed, name: Option<&Span>) -> Result<()> {
        let is_other = |name: &str| {
            name != *key
                && (self.model.get(name).is_some() || name.len() == 1 && "ABCD".contains(name))
        };
        match name.filter(|span| is_other(&text[(*span).clone()])) {
            Some(span) => Err(fault(
                span,
                format!("this is the statement for `{}`, given as `{key}`", &text[span.clone()]),
            )
            .with_help("if it is the right matrix, delete its name")),
            None => Ok(()),
        }
    }
}

/// For rows of single entries: joins the lines of a wrapped vector, and refuses a last comma that
/// could hide a cell.
fn settle_line_ends(list: &mut List, text: &str, fits: Fits) -> Result<()> {
    let is_block = |form: &Form| matches!(form, Form::List(_) | Form::Call(_));
    if list.rows.is_empty() || list.rows.iter().flatten().any(|cell| is_block(&cell.form)) {
        return Ok(());
    }
    let (height, first) = (list.rows.len(), &list.rows[0]);
    let is_even = list.rows.iter().all(|row| row.len() == first.len());
    let count: usize = list.rows.iter().map(Vec::len).sum();
    let hidden_width = (count + list.last_commas.len()) / height;
    let has_hidden_cells = (count + list.last_commas.len()).is_multiple_of(height)
        && (list.last_commas.len() == height || !is_even)
        && fits(height, hidden_width);
    if let Some(comma) = list.last_commas.first().filter(|_| has_hidden_cells) {
        return Err(empty_cell(comma));
    }
    let is_long = text[first[0].span.start..first[first.len() - 1].span.end].len() >= WRAPPED_LINE;
    let may_wrap = !list.has_semicolon && (is_long || list.last_commas.len() + 1 >= height);
    if may_wrap && !(is_even && fits(height, first.len())) && fits(1, count) {
        list.rows = vec![std::mem::take(&mut list.rows).into_iter().flatten().collect()];
    }
    Ok(())
}

/// Whether it has `], [` right within square brackets, and not between the arguments of a call.
fn has_list_of_lists(all: &[Token]) -> bool {
    let mut open = Vec::new();
    all.windows(3).any(|three| {
        match three[0].kind {
            Kind::Sign(sign @ ("[" | "(")) => open.push(sign),
            Kind::Sign("]" | ")") => _ = open.pop(),
            _ => {}
        }
        open.last() == Some(&"[")
            && three.iter().map(|it| it.kind).eq(["]", ",", "["].map(Kind::Sign))
    })
}
