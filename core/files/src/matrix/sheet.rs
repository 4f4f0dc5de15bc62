//! A matrix of numbers in a file of its own, as spreadsheets, pandas, NumPy and MATLAB save one.

use csv::ReaderBuilder;
use opacert_model::Rational;

use super::doubts::{cell_number, disorder};
use super::grid::within_limit;
use super::printout::Rows;
use crate::error::quoted;
use crate::formula::{is_function, words_in};
use crate::limits::MATRIX_SIDE;
use crate::text::two_readings;

/// The error names the line.
type Read<T> = Result<T, String>;

pub(crate) fn is_file_name(text: &str) -> bool {
    let ending = text.trim().rsplit_once('.').map(|(_, ending)| ending.to_lowercase());
    !text.contains('\n') && matches!(ending.as_deref(), Some("csv" | "tsv" | "txt" | "dat"))
}

/// What the model says of the matrix.
pub(super) struct Expected<'a> {
    /// Whether it has room for this height and width.
    pub fits: &'a dyn Fn(usize, usize) -> bool,
    pub is_constant: &'a dyn Fn(&str) -> bool,
    /// Each list of names that it gives.
    pub names: &'a [Vec<&'a str>],
}

struct Line {
    number: usize,
    cells: Vec<String>,
}

impl Line {
    fn refuse(&self, why: impl std::fmt::Display) -> String {
        format!("line {}: {why}", self.number)
    }

    fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| is_number(cell))
    }
}

fn is_number(cell: &str) -> bool {
    cell_number(&cell.replace(',', ".")).is_ok()
}

pub(super) fn rows(text: &str, expected: &Expected) -> Read<Rows> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let delimiter = delimiter(&text);
    let mut lines = lines(&text, delimiter)?;
    let first = lines.iter().position(Line::has_number).ok_or("it has no numbers")?;
    let mut data = lines.split_off(first);
    // pandas numbers the columns, and leaves the corner above its row labels empty.
    let counts = |cells: &[String]| {
        cells.iter().zip(0..).all(|(cell, index): (_, usize)| *cell == index.to_string())
    };
    if data.len() > 1
        && data[0].cells[0].is_empty()
        && counts(&data[0].cells[1..])
        && !data[1].cells[0].is_empty()
    {
        lines.push(data.remove(0));
    }
    let width = data[0].cells.len();
    if let Some(odd) = data.iter().find(|line| line.cells.len() != width) {
        let help = if delimiter == Some(b',') {
            "; between commas, write decimals with a point"
        } else {
            ""
        };
        return Err(odd.refuse(format!(
            "it has {} cells, and line {} has {width}{help}",
            odd.cells.len(),
            data[0].number
        )));
    }
    within_limit(data.len(), width.saturating_sub(2))?;
    lines.retain(|line| line.cells.len() == width);
    lines.iter().try_for_each(|line| check_header(line, expected))?;
    let header = lines.last();
    let columns = columns(&data, header, expected)?;
    let has_points =
        |line: &Line| columns.clone().all(|at| line.cells[at].contains(['.', 'e', 'E']));
    if header.is_none()
        && data.len() > 1
        && counts(&data[0].cells)
        && data[1..].iter().all(has_points)
    {
        return Err(data[0].refuse("this may be a row, or the columns' numbers; delete it, or write its entries with points"));
    }
    check_commas(&data, header.is_some(), delimiter, expected)?;
    let row = |line: &Line| columns.clone().map(|at| number(line, at)).collect();
    data.iter().map(row).collect()
}

/// That of the lines of bare numbers and of the last line, since a title may have any. `None` for spaces.
fn delimiter(text: &str) -> Option<u8> {
    let filled = || text.lines().filter(|line| !is_blank(line));
    let is_bare =
        |line: &&str| !line.contains(|c: char| c.is_alphabetic() && !matches!(c, 'e' | 'E'));
    let last = filled().rfind(|line| line.contains(|c: char| c.is_ascii_digit()));
    let lines: Vec<&str> = filled().filter(is_bare).take(MATRIX_SIDE).chain(last).collect();
    let is_spaced = |line: &&str| {
        !line.contains(", ") && line.split_whitespace().filter(|word| is_number(word)).count() > 1
    };
    let is_used = |mark: &u8| lines.iter().any(|line| line.contains(char::from(*mark)));
    let comma = (!lines.iter().any(is_spaced)).then_some(b',');
    [b';', b'\t'].into_iter().chain(comma).find(is_used)
}

/// Those that are neither blank nor comments.
fn lines(text: &str, delimiter: Option<u8>) -> Read<Vec<Line>> {
    let mut reader = ReaderBuilder::new();
    reader.has_headers(false).delimiter(delimiter.unwrap_or(b' '));
    let mut lines = Vec::new();
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !is_blank(line)) {
        let record = reader.from_reader(line.as_bytes()).into_records().next().transpose();
        let record = record.map_err(|why| format!("line {number}: {why}"))?.unwrap_or_default();
        let cells = record.iter().map(|cell| cell.trim().trim_matches('"').to_owned());
        let cells: Vec<String> =
            cells.filter(|cell| delimiter.is_some() || !cell.is_empty()).collect();
        lines.push(Line { number, cells });
        within_limit(lines.len() / 2, 0)?;
    }
    Ok(lines)
}

/// Or Markdown's fence, or a comment, which a spreadsheet's `#DIV/0!`, `#N/A` and `###` are not.
fn is_blank(line: &str) -> bool {
    let remark = line.strip_prefix('#');
    remark.is_some_and(|it| !it.starts_with(|c: char| c.is_uppercase() || "#¡¿".contains(c)))
        || line.starts_with('%')
        || line.strip_prefix("```").is_some_and(|it| it.trim().chars().all(char::is_alphabetic))
        || line.chars().all(|c| c.is_whitespace() || ",;\"".contains(c))
}

/// A first row of formulas or of missing values must not pass for labels.
fn check_header(header: &Line, expected: &Expected) -> Read<()> {
    let is_entry = |cell: &&String| {
        matches!(
            cell.trim_start_matches(['-', '+']).to_lowercase().as_str(),
            "nan" | "inf" | "na" | "n/a"
        ) || cell.starts_with(['#', '=', '-', '.'])
            || cell.starts_with(|c: char| c.is_ascii_digit()) && !is_number(cell)
            || has_call(cell)
            || words_in(cell).next().is_some_and(expected.is_constant)
    };
    header.cells.iter().find(is_entry).map_or(Ok(()), |cell| Err(header.refuse(not_a_number(cell))))
}

fn has_call(cell: &str) -> bool {
    words_in(cell).any(|word| is_function(word) && cell.contains(&format!("{word}(")))
}

/// The columns of numbers: not those that are empty at either end, nor labels or remarks.
fn columns(
    data: &[Line],
    header: Option<&Line>,
    expected: &Expected,
) -> Read<std::ops::Range<usize>> {
    let column = |at: usize| data.iter().map(move |line| line.cells[at].as_str());
    let mut filled = (0..data[0].cells.len()).filter(|&at| column(at).any(|cell| !cell.is_empty()));
    let first = filled.next().unwrap_or(0);
    let end = filled.next_back().unwrap_or(first) + 1;
    let has_corner = header.is_some_and(|it| {
        it.cells[first].is_empty() && it.cells[first + 1..end].iter().all(|it| !it.is_empty())
    });
    let is_label = |cell: &str| {
        cell.starts_with(char::is_alphabetic)
            && !cell.eq_ignore_ascii_case("nan")
            && !has_call(cell)
            && !words_in(cell).any(expected.is_constant)
    };
    let has_labels = end > first + 1 && (has_corner || column(first).all(is_label));
    let start = first + usize::from(has_labels);
    let has_remarks = header.is_some()
        && end > start + 1
        && column(end - 1).all(|it| it.is_empty() || is_label(it));
    let columns = start..end - usize::from(has_remarks);
    if let Some(why) =
        has_labels.then(|| disorder(&column(first).collect::<Vec<_>>(), expected.names)).flatten()
    {
        return Err(data[0].refuse(why));
    }
    let Some(header) = header else { return Ok(columns) };
    let labels: Vec<&str> = header.cells[columns.clone()].iter().map(String::as_str).collect();
    disorder(&labels, expected.names).map_or(Ok(columns), |why| Err(header.refuse(why)))
}

/// A comma within a cell is a decimal point, unless it could part thousands. One between cells must
/// not be able to be a decimal point.
fn check_commas(
    data: &[Line],
    has_header: bool,
    delimiter: Option<u8>,
    expected: &Expected,
) -> Read<()> {
    let cells = || {
        data.iter()
            .flat_map(|line| line.cells.iter().map(move |cell| (line, cell)))
            .filter(|it| is_number(it.1))
    };
    let may_be_thousands = |cell: &str, mark: char| {
        let parts = cell.trim_start_matches(['-', '+', '−']).split_once(mark);
        parts.is_some_and(|(whole, rest)| {
            (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
        })
    };
    let with_commas = || cells().filter(|(_, cell)| cell.contains(','));
    if let Some((line, cell)) = with_commas().next() {
        if let Some((line, other)) = cells().find(|(_, cell)| cell.contains('.')) {
            return Err(line.refuse(format!(
                "{} has a point, and {} a comma; use one of them",
                quoted(other),
                quoted(cell)
            )));
        }
        if delimiter == Some(b';') && !has_header && may_be_matlabs_rows(data, expected) {
            return Err(line.refuse(format!(
                "the comma of {} may be a decimal point, or part two entries; write a point, or each row on a line with no `;`",
                quoted(cell)
            )));
        }
        if delimiter != Some(b';') && with_commas().all(|(_, cell)| may_be_thousands(cell, ',')) {
            return Err(line.refuse(format!(
                "the comma of {} may part thousands or decimals; write a point, or none",
                quoted(cell)
            )));
        }
    }
    let as_decimal = |line: &Line| match &line.cells[..] {
        [whole, fraction] => two_readings(whole.trim_start_matches(['-', '+', '−']), fraction),
        _ => None,
    };
    let is_identity = data.iter().map(|line| &line.cells).eq(&[["1", "0"], ["0", "1"]]);
    match as_decimal(&data[0]) {
        Some(_)
            if delimiter == Some(b',')
                && !is_identity
                && data.iter().all(|line| as_decimal(line).is_some())
                && (expected.fits)(data.len(), 1) =>
        {
            let [whole, fraction] = [0, 1].map(|at| &data[0].cells[at]);
            Err(data[0].refuse(format!("this may be a decimal comma; write `{whole}.{fraction}` for one number, or `{whole}.0,{fraction}.0` for two")))
        }
        _ => Ok(()),
    }
}

/// Whether it also fits if each `;` ends a row, as in `1,0;0,1`, on one line or on a line each.
fn may_be_matlabs_rows(data: &[Line], expected: &Expected) -> bool {
    let rows = Vec::from_iter(data.iter().flat_map(|line| &line.cells).filter(|it| !it.is_empty()));
    (data.len() == 1 || data.len() == rows.len())
        && rows.iter().all(|row| is_number(row) && row.contains(','))
        && (expected.fits)(rows.len(), 2)
}

fn number(line: &Line, at: usize) -> Read<Rational> {
    let cell = &line.cells[at];
    cell_number(&cell.replace(',', ".")).map_err(|_| match cell.is_empty() {
        true => line.refuse(format!("cell {} is empty; write 0 there", at + 1)),
        false => line.refuse(not_a_number(cell)),
    })
}

fn not_a_number(cell: &str) -> String {
    format!(
        "cannot read {} as a number; a matrix of formulas goes in the problem file",
        quoted(cell)
    )
}
