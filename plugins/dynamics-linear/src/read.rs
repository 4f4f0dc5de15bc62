//! Reads matrices as people have them: TOML lists, or text from MATLAB or NumPy.

use nalgebra::DMatrix;
use opacert_abi::{FromValue, Parameters, Result, Value};
use opacert_model::Rational;

mod text;

/// Whether the model has room for a matrix of this height and width.
type Fits<'a> = &'a dyn Fn(usize, usize) -> bool;

/// [A B] and C, with shapes that agree. A missing B has no columns, and a missing C no rows.
pub(crate) fn system(parameters: &Parameters) -> Result<[DMatrix<Rational>; 2]> {
    let a = matrix(parameters, "A", &|height, width| height == width)?;
    let n = a.nrows();
    if n == 0 || a.ncols() != n {
        return Err(format!("`A` must be square, but it is {n} by {}", a.ncols()).into());
    }
    // `B` has a column for each input, and `C` a row for each output. Their names tell how many.
    let fits = |names: &str, along: usize, across: usize| {
        let count =
            if along == n { Some(across) } else { ((along, across) == (1, n)).then_some(1) };
        match parameters.value(names) {
            Some(Value::List(names)) => count == Some(names.len()),
            _ => count.is_some(),
        }
    };
    let b = matrix(parameters, "B", &|height, width| fits("inputs", height, width))?;
    let c = matrix(parameters, "C", &|height, width| fits("outputs", width, height))?;
    let (b, c) = (with_rows(b, n), with_rows(c.transpose(), n));
    let b = b.map_err(|rows| format!("`B` must have {n} rows, like `A`, but it has {rows}"))?;
    let c =
        c.map_err(|columns| format!("`C` must have {n} columns, like `A`, but it has {columns}"))?;
    if !matrix(parameters, "D", &|_, _| false)?.iter().all(Rational::is_zero) {
        return Err("`D` must be zero: outputs depend on the state alone. Keep the last input as a state instead".into());
    }
    let entries = a.iter().chain(&b).cloned();
    Ok([DMatrix::from_iterator(n, n + b.ncols(), entries), c.transpose()])
}

/// A vector may lie either way, as NumPy's do. The error is the number of rows found.
fn with_rows(
    matrix: DMatrix<Rational>,
    rows: usize,
) -> std::result::Result<DMatrix<Rational>, usize> {
    match (matrix.nrows(), matrix.ncols()) {
        (height, _) if height == rows => Ok(matrix),
        (0, _) => Ok(DMatrix::from_fn(rows, 0, |_, _| Rational::ZERO)),
        (1, width) if width == rows => Ok(matrix.transpose()),
        (height, _) => Err(height),
    }
}

fn matrix(parameters: &Parameters, name: &str, fits: Fits) -> Result<DMatrix<Rational>> {
    let cells = parameters.value(name).map_or(Ok(Vec::new()), |value| cells(value, fits));
    let rows = cells.and_then(|cells| numbers(&cells));
    let rows = rows.map_err(|why| format!("`{name}`: {why}"))?;
    let width = rows.first().map_or(0, Vec::len);
    match rows.iter().position(|row| row.len() != width) {
        Some(odd) => Err(format!(
            "`{name}`: row 1 has {width} entries, but row {} has {}",
            odd + 1,
            rows[odd].len()
        )
        .into()),
        None => Ok(DMatrix::from_fn(rows.len(), width, |i, j| rows[i][j].clone())),
    }
}

fn numbers(cells: &[Vec<String>]) -> Result<Vec<Vec<Rational>>> {
    let number = |cell: &String| {
        cell.parse().map_err(|why| format!("cannot read `{cell}` as a number ({why})").into())
    };
    match cells.iter().position(Vec::is_empty) {
        Some(_) if cells.iter().all(Vec::is_empty) => Ok(Vec::new()),
        Some(empty) => Err(text::empty_row(empty).into()),
        None => cells.iter().map(|row| row.iter().map(number).collect()).collect(),
    }
}

fn cells(value: &Value, fits: Fits) -> Result<text::Cells> {
    match value {
        Value::Text(typed) => text::cells(typed, fits),
        Value::Number(number) => Ok(vec![vec![number.clone()]]),
        Value::List(items) if matches!(items.first(), Some(Value::List(_))) => {
            FromValue::from_value(value)
        }
        _ => Ok(vec![FromValue::from_value(value)?]),
    }
}
