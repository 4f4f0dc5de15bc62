//! Reads matrices as people have them: TOML lists, or text from MATLAB or NumPy.

use opacert_abi::{FromValue, Parameters, Result, Value};
use opacert_model::Rational;

use crate::matrix::Matrix;

/// A, B and C, with shapes that agree. A missing B has no columns, and a missing C no rows.
pub(crate) fn system(parameters: &Parameters) -> Result<[Matrix<Rational>; 3]> {
    let a = matrix(parameters, "A")?;
    let n = a.height();
    if n == 0 || a.width() != n {
        return Err(format!("`A` must be square, but it is {n} by {}", a.width()).into());
    }
    let (b, c) = (
        with_rows(matrix(parameters, "B")?, n),
        with_rows(matrix(parameters, "C")?.transposed(), n),
    );
    let b = b.map_err(|rows| format!("`B` must have {n} rows, like `A`, but it has {rows}"))?;
    let c =
        c.map_err(|columns| format!("`C` must have {n} columns, like `A`, but it has {columns}"))?;
    if !matrix(parameters, "D")?.is_zero() {
        return Err("`D` must be zero: outputs depend on the state alone. Keep the last input as a state instead".into());
    }
    Ok([a, b, c.transposed()])
}

/// A vector may lie either way, as NumPy's do. The error is the number of rows found.
fn with_rows(
    matrix: Matrix<Rational>,
    rows: usize,
) -> std::result::Result<Matrix<Rational>, usize> {
    match (matrix.height(), matrix.width()) {
        (height, _) if height == rows => Ok(matrix),
        (0, _) => Ok(Matrix::from_fn(rows, 0, |_, _| Rational::ZERO)),
        (1, width) if width == rows => Ok(matrix.transposed()),
        (height, _) => Err(height),
    }
}

fn matrix(parameters: &Parameters, name: &str) -> Result<Matrix<Rational>> {
    let rows =
        parameters.value(name).map_or(Ok(Vec::new()), cells).and_then(|cells| numbers(&cells));
    let rows = rows.map_err(|why| format!("`{name}`: {why}"))?;
    let width = rows.first().map_or(0, Vec::len);
    match rows.iter().position(|row| row.len() != width) {
        Some(odd) => Err(format!(
            "`{name}`: row 1 has {width} entries, but row {} has {}",
            odd + 1,
            rows[odd].len()
        )
        .into()),
        None => Ok(Matrix::from_fn(rows.len(), width, |i, j| rows[i][j].clone())),
    }
}

fn numbers(cells: &[Vec<String>]) -> Result<Vec<Vec<Rational>>> {
    let number = |cell: &String| {
        cell.parse().map_err(|why| format!("cannot read `{cell}` as a number ({why})").into())
    };
    cells.iter().filter(|row| !row.is_empty()).map(|row| row.iter().map(number).collect()).collect()
}

fn cells(value: &Value) -> Result<Vec<Vec<String>>> {
    match value {
        Value::Text(text) => cells_of_text(text),
        Value::Number(number) => Ok(vec![vec![number.clone()]]),
        Value::List(items) if matches!(items.first(), Some(Value::List(_))) => {
            FromValue::from_value(value)
        }
        _ => Ok(vec![FromValue::from_value(value)?]),
    }
}

fn cells_of_text(text: &str) -> Result<Vec<Vec<String>>> {
    let text = text.trim().trim_end_matches(';');
    let call = ["np.array(", "numpy.array(", "array("]
        .iter()
        .find_map(|start| text.strip_prefix(start)?.strip_suffix(')'));
    let text = call.unwrap_or(text).trim();
    let body = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    // NumPy brackets each row and may wrap it. MATLAB ends a row with a semicolon or a new line.
    let rows: Vec<&str> = match (body.contains('['), body.contains(';')) {
        (false, _) => body.split([';', '\n']).collect(),
        (true, false) => body.split(['[', ']']).collect(),
        (true, true) => {
            return Err("blocks within a matrix are not read; write it out in full".into());
        }
    };
    // `0,5 1,5` would silently become four entries.
    let mixed = |row: &&&str| {
        row.contains(',') && row.split(',').any(|cell| cell.split_whitespace().count() > 1)
    };
    if let Some(row) = rows.iter().find(mixed) {
        return Err(format!(
            "`{}` parts some entries by commas and some by spaces; if that is a decimal comma, write a point",
            row.trim()
        )
        .into());
    }
    let entries = |row: &str| row.replace(',', " ").split_whitespace().map(String::from).collect();
    Ok(rows.into_iter().map(entries).collect())
}
