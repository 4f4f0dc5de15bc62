//! Calls of the functions that make matrices.

use opacert_model::Rational;

use super::builders::Builder;
use super::evaluate::{Evaluator, Join, blocks, joined};
use super::grid::{Axes, Matrix, Shaped, within_limit};
use super::node::{Call, Form, Node, Span};
use crate::error::{Result, quoted};
use crate::formula::fault;

impl Evaluator<'_, '_> {
    pub fn call(&mut self, call: &Call, span: &Span) -> Result<Matrix> {
        let name = &self.text[call.name.clone()];
        let is_own = self.assigned.contains_key(name) || self.constants.is_declared(name);
        if is_own && !self.text[..call.name.start].ends_with('.') {
            let error =
                fault(&call.name, format!("`{name}` is a value here, and cannot be indexed"));
            return Err(error.with_help("write the entry itself"));
        }
        let (mut arguments, mut offset, mut types) = (&call.arguments[..], None, Vec::new());
        for (keyword, value) in &call.keywords {
            match (&self.text[keyword.clone()], call.builder) {
                ("dtype", _) => types.push(value),
                ("k", Builder::Eye | Builder::Diagonal) => offset = Some(value),
                (other, _) => {
                    return Err(fault(keyword, format!("the option `{other}` is not read")));
                }
            }
        }
        if let (Builder::Array | Builder::Matrix, [first, of_type]) = (call.builder, arguments) {
            types.push(of_type);
            arguments = std::slice::from_ref(first);
        }
        let is_python = call.is_python || self.dialect.is_python();
        let shaped = |made: Shaped| made.map_err(|why| fault(span, why));
        let matrix = match (call.builder, arguments) {
            (Builder::Array, [inner]) => self.value(inner)?,
            (Builder::Matrix, [inner]) => self.value(inner)?.with_axes(Axes::Two),
            (Builder::Zeros | Builder::Ones, [_] | [_, _]) => {
                let entry = self.constants.whole(usize::from(call.builder == Builder::Ones));
                let (height, width, axes) = match self.sizes(arguments)?[..] {
                    [length] if is_python => (1, length, Axes::One),
                    [side] => (side, side, Axes::Two),
                    [height, width] => (height, width, Axes::Two),
                    _ => return Err(fault(span, "a matrix has two sizes")),
                };
                shaped(Matrix::from_fn(height, width, |_, _| entry))?.with_axes(axes)
            }
            (Builder::Eye, [_, _, third]) if is_python && offset.is_none() => {
                self.eye(&arguments[..2], Some(third), span)?
            }
            (Builder::Eye, [_] | [_, _]) => self.eye(arguments, offset, span)?,
            (Builder::Diagonal, [inner] | [inner, _]) => {
                let (inner, offset) =
                    (self.value(inner)?, self.offset(arguments.get(1).or(offset))?);
                if is_python && inner.axes == Axes::None {
                    return Err(fault(span, "this takes a list: write `diag([a, b])`"));
                }
                shaped(self.diagonal(&inner, offset, is_python))?
            }
            (Builder::BlockDiagonal, [_, ..]) => {
                let blocks = self.values(arguments)?;
                shaped(self.block_diagonal(&blocks))?
            }
            (Builder::Block, [inner]) => self.block(inner)?,
            (Builder::Beside, [_, ..]) => self.stack(Matrix::beside, call, arguments)?,
            (Builder::Above, [_, ..]) => {
                self.stack(Matrix::above, call, arguments)?.with_axes(Axes::Two)
            }
            (Builder::Transpose, [inner]) => match self.value(inner)? {
                flat if flat.axes < Axes::Two && call.is_python => flat,
                matrix => matrix.transposed(),
            },
            (Builder::Reshape, [inner, shape @ ..]) => {
                self.reshape(inner, shape, is_python, span)?
            }
            (Builder::Inverse, [inner]) => {
                let inner = self.value(inner)?;
                shaped(self.inverse(&inner))?
            }
            (Builder::Kronecker, [a, b]) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                let made = Matrix::from_fn(a.height * b.height, a.width * b.width, |i, j| {
                    self.graph()
                        .product(a.at(i / b.height, j / b.width), b.at(i % b.height, j % b.width))
                });
                shaped(made)?.with_axes(a.axes.max(b.axes))
            }
            (Builder::Size, [inner, axis @ ..]) if !is_python && axis.len() < 2 => {
                self.size(inner, axis.first())?
            }
            _ => {
                let count = arguments.len();
                return Err(fault(span, format!("`{name}` is not read with {count} arguments")));
            }
        };
        types.into_iter().try_for_each(|of_type| self.check_type(of_type, &matrix)).map(|()| matrix)
    }

    /// A type of floats leaves the numbers as they are written. One of integers would cut them.
    fn check_type(&mut self, of_type: &Node, matrix: &Matrix) -> Result<()> {
        let name = self.text[of_type.span.clone()].trim_matches(['\'', '"']);
        let graph = self.graph();
        let is_whole = || {
            matrix.entries.iter().all(|it| graph.as_constant(*it).is_some_and(Rational::is_integer))
        };
        let keeps = name.starts_with("float")
            || matches!(name, "double" | "single" | "longdouble" | "object" | "f4" | "f8" | "d")
            || matches!(name, "int" | "int32" | "int64") && is_whole();
        keeps.then_some(()).ok_or_else(|| {
            let error =
                fault(&of_type.span, format!("the type {} may change the entries", quoted(name)));
            error.with_help("leave it out, or write `float`")
        })
    }

    /// All the entries of these arguments.
    fn whole_numbers(&mut self, nodes: &[Node]) -> Result<Vec<(i64, Span)>> {
        let mut numbers = Vec::new();
        for node in nodes {
            for entry in self.value(node)?.entries {
                let number = self.graph().as_constant(entry).and_then(Rational::to_integer);
                let number = number.ok_or_else(|| fault(&node.span, "expected a whole number"))?;
                numbers.push((number, node.span.clone()));
            }
        }
        Ok(numbers)
    }

    fn sizes(&mut self, nodes: &[Node]) -> Result<Vec<usize>> {
        let size = |(size, span)| {
            usize::try_from(size).map_err(|_| fault(&span, "a size cannot be negative"))
        };
        self.whole_numbers(nodes)?.into_iter().map(size).collect()
    }

    /// How far a diagonal lies below the main one, and how far above.
    fn offset(&mut self, node: Option<&Node>) -> Result<(usize, usize)> {
        let Some(node) = node else { return Ok((0, 0)) };
        let [(offset, _)] = self.whole_numbers(std::slice::from_ref(node))?[..] else {
            return Err(fault(&node.span, "expected a whole number"));
        };
        let size = offset.unsigned_abs() as usize;
        within_limit(size, 0).map_err(|why| fault(&node.span, why))?;
        Ok(if offset < 0 { (size, 0) } else { (0, size) })
    }

    fn eye(&mut self, sizes: &[Node], offset: Option<&Node>, span: &Span) -> Result<Matrix> {
        let (sizes, (below, above)) = (self.sizes(sizes)?, self.offset(offset)?);
        let (&[height @ width] | &[height, width]) = &sizes[..] else {
            return Err(fault(span, "a matrix has two sizes"));
        };
        let entries = [0, 1].map(|it| self.constants.whole(it));
        Matrix::from_fn(height, width, |i, j| entries[usize::from(i + above == j + below)])
            .map_err(|why| fault(span, why))
    }

    /// The matrix with a vector on its diagonal, or the diagonal of a matrix.
    fn diagonal(
        &mut self,
        inner: &Matrix,
        (below, above): (usize, usize),
        is_python: bool,
    ) -> Shaped {
        let is_vector =
            if is_python { inner.axes < Axes::Two } else { inner.height.min(inner.width) == 1 };
        if is_vector {
            let (zero, side) = (self.constants.whole(0), inner.entries.len() + below + above);
            let entry =
                |i: usize, j| if i + above == j + below { inner.entries[i.min(j)] } else { zero };
            return Matrix::from_fn(side, side, entry);
        }
        let length = inner.height.saturating_sub(below).min(inner.width.saturating_sub(above));
        let row = Matrix::from_fn(1, length, |_, at| inner.at(at + below, at + above))?;
        Ok(if is_python { row.with_axes(Axes::One) } else { row.transposed() })
    }

    fn block_diagonal(&mut self, blocks: &[Matrix]) -> Shaped {
        let (height, width) =
            blocks.iter().fold((0, 0), |(h, w), it| (h + it.height, w + it.width));
        let zero = self.constants.whole(0);
        let (mut whole, mut corner) = (Matrix::from_fn(height, width, |_, _| zero)?, 0);
        for block in blocks {
            for (at, entry) in block.entries.iter().enumerate() {
                whole.entries[corner + at / block.width * width + at % block.width] = *entry;
            }
            corner += block.height * width + block.width;
        }
        Ok(whole)
    }

    /// `np.block` of a list of lists of blocks, or of one such list.
    fn block(&mut self, inner: &Node) -> Result<Matrix> {
        let cells =
            items(inner).ok_or_else(|| fault(&inner.span, "expected a list of rows of blocks"))?;
        let Some(rows) = cells.iter().map(items).collect::<Option<Vec<_>>>() else {
            return self.row_of(Matrix::beside, cells);
        };
        let values = rows.iter().map(|row| self.values(row));
        blocks(&rows, &mut values.collect::<Result<Vec<_>>>()?)
    }

    /// Python's functions take one list of blocks, and MATLAB's take each as an argument.
    fn stack(&mut self, join: Join, call: &Call, arguments: &[Node]) -> Result<Matrix> {
        let listed = match arguments {
            _ if !call.is_python => Some(arguments),
            [list] => items(list),
            _ => None,
        };
        self.row_of(join, listed.ok_or_else(|| fault(&call.name, "this takes one list of blocks"))?)
    }

    fn row_of(&mut self, join: Join, nodes: &[Node]) -> Result<Matrix> {
        let (values, spans) = (self.values(nodes)?, nodes.iter().map(|node| node.span.clone()));
        let axes = values.iter().map(|it| it.axes).fold(Axes::One, Axes::max);
        let matrix = joined(join, &values, &spans.collect::<Vec<_>>())?;
        let axes = if self.dialect.python && matrix.height == 1 { axes } else { Axes::Two };
        Ok(matrix.with_axes(axes))
    }

    /// NumPy fills the rows first, and MATLAB the columns.
    fn reshape(
        &mut self,
        inner: &Node,
        shape: &[Node],
        is_python: bool,
        span: &Span,
    ) -> Result<Matrix> {
        if self.nesting(inner) == Some(true) && !is_python {
            let error = fault(&inner.span, "these may be rows, or blocks side by side");
            return Err(error.with_help("write the entries in one list"));
        }
        let source = self.value(inner)?;
        let count = source.entries.len() as i64;
        let shape: Vec<i64> = self.whole_numbers(shape)?.into_iter().map(|it| it.0).collect();
        let (height, width) = match shape[..] {
            [-1, width @ (1..)] if is_python => (count / width, width),
            [height @ (1..), -1] if is_python => (height, count / height),
            [height @ (0..), width @ (0..)] => (height, width),
            _ => return Err(fault(span, "give the new number of rows and of columns")),
        };
        if height.checked_mul(width) != Some(count) {
            return Err(fault(span, format!("{count} entries do not fill that shape")));
        }
        let (height, width) = (height as usize, width as usize);
        let (entries, steps) = match is_python {
            true => (source.entries, (width, 1)),
            false => (source.transposed().entries, (1, height)),
        };
        Matrix::from_fn(height, width, |i, j| entries[i * steps.0 + j * steps.1])
            .map_err(|why| fault(span, why))
    }

    fn size(&mut self, inner: &Node, axis: Option<&Node>) -> Result<Matrix> {
        let Matrix { height, width, .. } = self.value(inner)?;
        let sizes = [height, width].map(|size| self.constants.whole(size));
        let Some(axis) = axis else {
            return Ok(Matrix { height: 1, width: 2, entries: sizes.into(), axes: Axes::Two });
        };
        match self.sizes(std::slice::from_ref(axis))?[..] {
            [axis @ (1 | 2)] => Ok(Matrix::scalar(sizes[axis - 1])),
            _ => Err(fault(&axis.span, "write 1 for the rows, or 2 for the columns")),
        }
    }
}

/// The items of a Python list.
fn items(node: &Node) -> Option<&[Node]> {
    match &node.form {
        Form::List(list) if list.rows.len() == 1 => Some(&list.rows[0]),
        _ => None,
    }
}
