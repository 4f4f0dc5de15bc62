//! The value of a matrix's text, but for its calls.

use std::collections::HashMap;

use opacert_model::{Expr, Function, Graph, Rational};

use super::constants::{Constants, ENTRY};
use super::grid::{Axes, Matrix, Shaped};
use super::node::{Form, List, Node, Span, Statement};
use super::slips::{empty_row, unreadable};
use super::token::Dialect;
use crate::error::{Error, Result, quoted};
use crate::formula::{Kinds, Symbol, comma_in_doubt, fault, is_function};
use crate::limits::{MATRIX_WORK, POWER};
use crate::tree::exact_number;

pub(super) struct Evaluator<'e, 'a> {
    pub constants: &'e mut Constants<'a>,
    pub text: &'e str,
    /// See [`Tokens::plain`](super::token::Tokens::plain).
    pub plain: &'e str,
    pub dialect: Dialect,
    /// The parameters before this one.
    pub earlier: &'e HashMap<String, Matrix>,
    pub assigned: HashMap<&'e str, Matrix>,
    /// The names that were assigned a plain list, each with whether its items are lists too.
    pub lists: HashMap<&'e str, bool>,
    /// Values that are not yet known to be defined.
    pub unchecked: Vec<(Expr, Span)>,
    pub work: usize,
}

impl<'e> Evaluator<'e, '_> {
    pub fn graph(&mut self) -> &mut Graph {
        &mut self.constants.scope.graph
    }

    /// The last statement's value.
    pub fn script(&mut self, statements: &[Statement]) -> Result<Matrix> {
        let (last, before) = statements.split_last().expect("a text has a statement");
        let done = before.iter().try_for_each(|statement| self.assign(statement));
        let value = done.and_then(|()| self.value(&last.value));
        self.assigned.keys().for_each(|name| _ = self.constants.scope.symbols.remove(*name));
        value
    }

    fn assign(&mut self, Statement { name, value }: &Statement) -> Result<()> {
        let span = name.as_ref().ok_or_else(|| fault(&value.span, "nothing uses this value"))?;
        let name = &self.text[span.clone()];
        if self.constants.is_declared(name) {
            let error = fault(span, format!("`{name}` is a constant of the problem already"));
            return Err(error.with_help("give its value in one place"));
        }
        if is_function(name) {
            let error = fault(span, format!("`{name}` is a function"));
            return Err(error.with_help("give the value another name"));
        }
        let matrix = self.value(value)?;
        match self.nesting(value) {
            Some(is_nested) => self.lists.insert(name, is_nested),
            None => self.lists.remove(name),
        };
        let symbols = &mut self.constants.scope.symbols;
        match matrix.as_scalar() {
            Some(value) => symbols.insert(name.into(), Symbol { value, kinds: Kinds::NONE }),
            None => symbols.remove(name),
        };
        self.assigned.insert(name, matrix);
        Ok(())
    }

    /// For a plain list or its name, whether its items are lists too.
    pub fn nesting(&self, node: &Node) -> Option<bool> {
        match &node.form {
            Form::List(list) => Some(
                !list.has_semicolon
                    && list.rows.iter().flatten().all(|it| matches!(it.form, Form::List(_))),
            ),
            Form::Name => self.lists.get(&self.text[node.span.clone()]).copied(),
            _ => None,
        }
    }

    pub fn value(&mut self, node: &Node) -> Result<Matrix> {
        let (span, word) = (&node.span, &self.text[node.span.clone()]);
        let matrix = match &node.form {
            // A comma is in a number only in the reading that takes it for a point.
            Form::Number => {
                let number =
                    exact_number(&word.replace(',', ".")).map_err(|why| fault(span, why))?;
                Matrix::scalar(self.graph().constant(number))
            }
            Form::Name => self.named(word, span)?,
            Form::Formula => self.formula(span)?,
            Form::Quoted => return Err(fault(span, "expected a number, found text in quotes")),
            Form::Negative(inner) => {
                let mut matrix = self.value(inner)?;
                matrix.entries.iter_mut().for_each(|entry| *entry = self.graph().negated(*entry));
                matrix
            }
            Form::Chain(first, links) => self.chain(first, links)?,
            Form::List(list) => self.list(list)?,
            Form::Call(call) => self.call(call, span)?,
        };
        spend(&mut self.work, matrix.entries.len()).map_err(|why| fault(span, why))?;
        Ok(matrix)
    }

    fn named(&mut self, name: &str, span: &Span) -> Result<Matrix> {
        let earlier = self.earlier.get(name).filter(|_| !self.constants.is_declared(name));
        if let Some(matrix) = self.assigned.get(name).or(earlier) {
            return Ok(matrix.clone());
        }
        if name.replace(['O', 'o', 'l'], "0").parse::<u64>().is_ok()
            && name.len() > 1
            && !self.constants.is_declared(name)
        {
            return Err(unreadable(self.text, span));
        }
        self.formula(span).map_err(|error| match error.help.as_deref() {
            // Most constants have not been read, so the reader of formulas cannot suggest them.
            Some(help) if help.starts_with("the choices") || help.starts_with("did you mean") => {
                let error = error.with_help("give its value under `[constants]`");
                error.suggesting(name, self.constants.names())
            }
            _ => error,
        })
    }

    fn formula(&mut self, span: &Span) -> Result<Matrix> {
        let text = &self.plain[span.clone()];
        let shifted = |error: Error| Error {
            span: error.span.map(|inner| span.start + inner.start..span.start + inner.end),
            ..error
        };
        let value = self.constants.scope.value_of(text, ENTRY).map_err(shifted)?;
        if let Some(doubt) = comma_in_doubt(text) {
            return Err(shifted(doubt));
        }
        Ok(Matrix::scalar(self.pending(value, span)))
    }

    fn pending(&mut self, value: Expr, span: &Span) -> Expr {
        if self.graph().as_constant(value).is_none() {
            self.unchecked.push((value, span.clone()));
        }
        value
    }

    fn chain(&mut self, first: &Node, links: &[(&'static str, Span, Node)]) -> Result<Matrix> {
        let mut left = self.value(first)?;
        for (index, (sign, span, operand)) in links.iter().enumerate() {
            let is_mark = &self.text[operand.span.clone()] == "T"
                && !self.constants.is_declared("T")
                && !self.assigned.contains_key("T");
            if *sign == "^" && left.entries.len() > 1 && is_mark {
                return Ok(left.transposed());
            }
            let is_list = |node: &Node| matches!(&node.form, Form::List(list) if list.is_python);
            let is_bare = |node| self.dialect.is_python() && self.nesting(node).is_some();
            let (left_is_bare, right_is_bare) = (index == 0 && is_bare(first), is_bare(operand));
            let is_of_lists = match *sign {
                "*" => left_is_bare || right_is_bare,
                _ => left_is_bare && right_is_bare,
            };
            if matches!(*sign, "*" | "+")
                && (is_of_lists || is_list(operand) || index == 0 && is_list(first))
            {
                let error =
                    fault(span, "Python repeats or joins lists with this, and does not compute");
                return Err(
                    error.with_help("write the entries out, or put the list in `np.array(...)`")
                );
            }
            let right = self.value(operand)?;
            left =
                self.apply(sign, &left, &right, &operand.span).map_err(|why| fault(span, why))?;
            spend(&mut self.work, left.entries.len()).map_err(|why| fault(span, why))?;
        }
        Ok(left)
    }

    /// `operand` is the place of `right`.
    fn apply(&mut self, sign: &str, left: &Matrix, right: &Matrix, operand: &Span) -> Shaped {
        let [left_is_number, right_is_number] = [left, right].map(|it| it.entries.len() == 1);
        match sign {
            "+" => left.zip(right, |a, b| {
                self.graph().sum(vec![(Rational::ONE, a), (Rational::ONE, b)], Rational::ZERO)
            }),
            "-" => left.zip(right, |a, b| self.graph().difference(a, b)),
            "*" if !(left_is_number || right_is_number) => {
                // Both languages read a column times a row alike, and NumPy refuses most other shapes.
                let spreads = |a: usize, b: usize| a == b || a == 1 || b == 1;
                let has_two_readings = spreads(left.height, right.height)
                    && spreads(left.width, right.width)
                    && (left.width, right.height) != (1, 1);
                if has_two_readings && !self.dialect.is_matlab() {
                    return Err("NumPy multiplies entry by entry here, and MATLAB does not; write `@` for the product of matrices, or `.*`".into());
                }
                self.product(left, &right.clone().with_axes(Axes::Two))
            }
            "*" | ".*" => left.zip(right, |a, b| self.graph().product(a, b)),
            "@" => self.product(left, right),
            "/" if !right_is_number => {
                Err("to divide by a matrix, write `./` for its entries, or `inv(...)` for its inverse".into())
            }
            "/" | "./" => left.zip(right, |a, b| {
                let reciprocal = self.graph().apply(Function::Power(-Rational::ONE), b);
                self.pending(reciprocal, operand);
                self.graph().product(a, reciprocal)
            }),
            "\\" if left_is_number => self.apply("./", right, left, operand),
            "\\" => self.inverse(left).and_then(|inverse| self.product(&inverse, right)),
            "^" | "**" if !left_is_number => {
                Err("write a power of a matrix as a product, with `inv(...)`, or with `.^` for its entries".into())
            }
            _ => {
                let exponent = right.as_scalar().and_then(|it| self.graph().as_constant(it).cloned());
                let exponent = exponent.filter(|it| it.abs() <= Rational::from(POWER as i64));
                let exponent = exponent.ok_or(format!("an exponent must be a rational number of at most {POWER}"))?;
                left.zip(right, |base, _| {
                    let power = self.graph().apply(Function::Power(exponent.clone()), base);
                    self.pending(power, operand)
                })
            }
        }
    }

    fn product(&mut self, left: &Matrix, right: &Matrix) -> Shaped {
        let graph = &mut self.constants.scope.graph;
        let terms: usize = (0..left.height).map(|row| left.not_zero_in(row, graph).len()).sum();
        spend(&mut self.work, terms * right.width)?;
        left.times(right, graph)
    }

    pub fn inverse(&mut self, matrix: &Matrix) -> Shaped {
        matrix.inverse(&mut self.constants.scope.graph, |work| spend(&mut self.work, work))
    }

    fn list(&mut self, list: &List) -> Result<Matrix> {
        let rows = list.rows.iter().map(|row| self.values(row));
        let mut rows: Vec<Vec<Matrix>> = rows.collect::<Result<_>>()?;
        let cells = || list.rows.iter().flatten().zip(rows.iter().flatten());
        let is_row = |(node, value): (&Node, &Matrix)| match &node.form {
            Form::List(inner) => value.height <= 1 && !inner.has_semicolon,
            _ => value.axes == Axes::One,
        };
        // `[[1, 2], [3, 4]]` is NumPy's list of rows, and not MATLAB's two blocks.
        if !list.has_semicolon && !rows.is_empty() && cells().all(is_row) {
            let has_entries = cells().any(|(_, row)| !row.entries.is_empty());
            let empty =
                cells().enumerate().find(|(_, (_, row))| has_entries && row.entries.is_empty());
            if let Some((index, (node, _))) = empty {
                return Err(empty_row(&node.span, index));
            }
            let spans: Vec<Span> = cells().map(|(node, _)| node.span.clone()).collect();
            return joined(Matrix::above, &rows.concat(), &spans);
        }
        let block = cells().find(|(_, value)| value.axes != Axes::None);
        if let Some((node, _)) = block.filter(|_| list.is_python && !list.has_semicolon) {
            let error = fault(
                &node.span,
                format!("{} is not one entry", quoted(&self.text[node.span.clone()])),
            );
            return Err(
                error.with_help("`np.block` joins blocks, and `np.array` takes a list of rows")
            );
        }
        let is_flat =
            block.is_none() && rows.len() == 1 && (list.is_python || self.dialect.is_python());
        let matrix = blocks(&list.rows, &mut rows)?;
        Ok(matrix.with_axes(if is_flat { Axes::One } else { Axes::Two }))
    }

    pub fn values(&mut self, nodes: &[Node]) -> Result<Vec<Matrix>> {
        nodes.iter().map(|node| self.value(node)).collect()
    }
}

pub(super) type Join = fn(&[Matrix]) -> std::result::Result<Matrix, (usize, String)>;

pub(super) fn joined(join: Join, blocks: &[Matrix], spans: &[Span]) -> Result<Matrix> {
    join(blocks).map_err(|(index, why)| fault(&spans[index], why))
}

/// Rows of blocks, each from its node.
pub(super) fn blocks(nodes: &[impl AsRef<[Node]>], values: &mut [Vec<Matrix>]) -> Result<Matrix> {
    let (mut rows, mut spans) = (Vec::new(), Vec::new());
    for (nodes, values) in nodes.iter().zip(values) {
        let each: Vec<Span> = nodes.as_ref().iter().map(|node| node.span.clone()).collect();
        rows.push(joined(Matrix::beside, &std::mem::take(values), &each)?);
        spans.push(
            each.first().zip(each.last()).map_or(0..0, |(first, last)| first.start..last.end),
        );
    }
    joined(Matrix::above, &rows, &spans)
}

fn spend(work: &mut usize, entries: usize) -> Shaped<()> {
    *work += entries;
    if *work > MATRIX_WORK {
        return Err(format!(
            "the matrix takes too long to compute: the limit is {MATRIX_WORK} steps; give it as numbers"
        ));
    }
    Ok(())
}
