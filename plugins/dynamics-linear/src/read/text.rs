//! Splits the text of a matrix into cells, and finds the other ways in which it could be meant.

use opacert_abi::Result;

pub(crate) type Cells = Vec<Vec<String>>;

/// `fits` tells whether the model has room for a matrix of some height and width. A text is refused
/// if it has a second reading that fits.
pub(crate) fn cells(typed: &str, fits: &dyn Fn(usize, usize) -> bool) -> Result<Cells> {
    let text = typed.trim().trim_end_matches(';');
    let call = ["np.array(", "numpy.array(", "array("]
        .iter()
        .find_map(|start| text.strip_prefix(start)?.strip_suffix(')'));
    let text = call.unwrap_or(text).trim();
    let body = unbracketed(text).unwrap_or(text);
    if body.contains('[') {
        let rows = bracketed_rows(if body.trim_start().starts_with('[') { body } else { text })?;
        return rows.into_iter().map(entries).collect();
    }
    let rows = plain_rows(body)?;
    let cells = rows.iter().map(|row| entries(row)).collect::<Result<Cells>>()?;
    // In Python, a comma is never a decimal point and may end any list.
    if call.is_some() {
        return Ok(cells);
    }
    let all_fit = |widths: &[usize]| {
        widths.first().is_some_and(|&width| {
            widths.iter().all(|other| *other == width) && fits(widths.len(), width)
        })
    };
    let with_last_cell: Vec<_> = rows.iter().map(|row| row.split(',').count()).collect();
    if let Some(row) = rows.iter().find(|row| row.ends_with(','))
        && all_fit(&with_last_cell)
    {
        return Err(empty_cell(row).into());
    }
    if let Some(row) = gap_between_tabs(typed) {
        return Err(empty_cell(row).into());
    }
    // A spreadsheet that writes decimal commas parts its cells by semicolons.
    let lines: Vec<_> = body.lines().filter(|line| !line.trim().is_empty()).collect();
    let has_decimal_reading = [&rows, &lines].into_iter().any(|rows| {
        let widths: Option<Vec<_>> = rows.iter().map(|row| width_in_decimals(row)).collect();
        widths.is_some_and(|widths| all_fit(&widths))
    });
    let is_identity = cells == [["1", "0"], ["0", "1"]];
    match words(body).find(|word| word.contains(',')) {
        Some(word) if has_decimal_reading && !is_identity => Err(format!(
            "`{word}` may have a decimal comma; write `{}` for one number, or `{}` for two",
            word.replace(',', "."),
            word.replace(',', ", ")
        )
        .into()),
        _ => Ok(cells),
    }
}

fn unbracketed(text: &str) -> Option<&str> {
    text.strip_prefix('[')?.strip_suffix(']')
}

/// NumPy brackets each row, and may wrap it.
fn bracketed_rows(text: &str) -> Result<Vec<&str>> {
    let (mut rows, mut rest) = (Vec::new(), text.trim());
    while !rest.is_empty() {
        let split = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let Some((row, after)) = split.filter(|_| !text.contains(';')) else {
            return Err(match rest.starts_with(',') {
                true => empty_row(rows.len()).into(),
                false => "blocks within a matrix are not read; write it out in full".into(),
            });
        };
        rows.push(row.trim());
        rest = after.trim_start().strip_prefix(',').unwrap_or(after).trim_start();
    }
    Ok(rows)
}

/// MATLAB ends a row with a semicolon, a new line or both.
fn plain_rows(text: &str) -> Result<Vec<&str>> {
    let mut rows = Vec::new();
    let text = text.trim();
    for part in text.split_terminator(';') {
        if part.trim().is_empty() {
            return Err(empty_row(rows.len()).into());
        }
        rows.extend(part.lines().map(str::trim).filter(|row| !row.is_empty()));
    }
    Ok(rows)
}

fn entries(row: &str) -> Result<Vec<String>> {
    if !row.contains(',') {
        return Ok(row.split_whitespace().map(String::from).collect());
    }
    let entry = |cell: &str| {
        match cell.split_whitespace().count() {
        0 => Err(empty_cell(row).into()),
        1 => Ok(cell.trim().into()),
        // `0,5 1,5` would silently become four entries.
        _ => Err(format!(
            "`{row}` parts some entries by commas and some by spaces; if that is a decimal comma, write a point"
        )
        .into()),
    }
    };
    row.split_terminator(',').map(entry).collect()
}

/// What stands between spaces and semicolons, less a comma at either end.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || c == ';');
    words.map(|word| word.trim_matches(',')).filter(|word| !word.is_empty())
}

/// The number of entries in a row, if each comma within a word can be a decimal point.
fn width_in_decimals(row: &str) -> Option<usize> {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_number = |word: &str| {
        word.split_once(',').is_none_or(|(whole, fraction)| {
            whole.trim_start_matches(['+', '-']).chars().all(is_digit)
                && fraction.starts_with(is_digit)
                && !fraction.contains([',', '.'])
        })
    };
    words(row).all(is_number).then(|| words(row).count())
}

/// Cells copied from a spreadsheet have as many tabs on each line. Tabs that only indent or align
/// leave no hole in a column.
fn gap_between_tabs(text: &str) -> Option<&str> {
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let blanks = |line: &&str| line.split('\t').map(|cell| cell.trim().is_empty()).collect();
    let blanks: Vec<Vec<bool>> = lines.iter().map(blanks).collect();
    let width = blanks.first()?.len();
    if text.contains(['[', ',']) || blanks.iter().any(|row| row.len() != width) {
        return None;
    }
    let mut filled = (0..width).filter(|&column| blanks.iter().any(|row| !row[column]));
    filled.find_map(|column| blanks.iter().position(|row| row[column])).map(|row| lines[row])
}

fn empty_cell(row: &str) -> String {
    format!("the row `{}` has an empty cell; write 0 there, or delete its separator", row.trim())
}

/// `index` counts from 0.
pub(crate) fn empty_row(index: usize) -> String {
    format!("row {} is empty; fill it, or delete it", index + 1)
}
