//! The user's own inputs, from CSV as spreadsheets and scripts write it.

use csv::ReaderBuilder;
use opacert_model::{Problem, Rational};

use crate::{Error, markup::shortened};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    /// The first row's values in those columns that are named after states.
    pub start: Vec<(String, Rational)>,
    pub inputs: Vec<Vec<Rational>>,
}

/// Reads one row per step. Columns are found by name and others passed over, so what
/// a [`CsvWriter`](crate::CsvWriter) wrote for one run can be read back. With no header, the columns are
/// the inputs in their order.
pub fn read_inputs(problem: &Problem, text: &str) -> Result<Script, Error> {
    let wanted: Vec<_> = problem.inputs.iter().map(|input| input.name.clone()).collect();
    if wanted.is_empty() {
        return Err(Error::BadChoice("the system has no input".into()));
    }
    let (first, mut rows) = table(text, &wanted)?;
    let header = &first.cells;
    if let Some(odd) = rows.iter().find(|row| row.cells.len() != header.len()) {
        return Err(odd.refuse(format!(
            "it has {} values, not {}; between commas, write decimals with a point",
            odd.cells.len(),
            header.len()
        )));
    }
    let column = |name: &String| {
        let mut places = (0..header.len()).filter(|&place| header[place] == *name);
        match (places.next(), places.next()) {
            (place, None) => Ok(place),
            _ => Err(first.refuse(format!("two columns are named `{name}`"))),
        }
    };
    let columns: Vec<_> =
        wanted.iter().filter_map(|name| column(name).transpose()).collect::<Result<_, _>>()?;

    let mut script = Script::default();
    for name in problem.states.iter().map(|state| &state.name) {
        if let Some((place, row)) = column(name)?.zip(rows.first()) {
            script.start.push((name.clone(), row.number(&row.cells[place])?));
        }
    }
    // A run's last state has no input.
    rows.pop_if(|row| columns.iter().all(|&place| row.cells[place].is_empty()));
    for row in &rows {
        let input = columns.iter().map(|&place| row.number(&row.cells[place]));
        script.inputs.push(input.collect::<Result<_, _>>()?);
    }
    Ok(script)
}

#[derive(Clone)]
struct Row {
    line: usize,
    cells: Vec<String>,
    /// Where `;` ends a cell, a comma is the decimal sign.
    decimal_comma: bool,
}

impl Row {
    fn number(&self, cell: &str) -> Result<Rational, Error> {
        let written = if self.decimal_comma { cell.replace(',', ".") } else { cell.into() };
        written.replace('−', "-").parse().map_err(|why| {
            self.refuse(match cell {
                "" => "a value is missing, as it may be only in the last row".into(),
                _ if written.contains(',') => format!("`{cell}` has a comma; use a decimal point"),
                _ => format!("cannot read `{cell}` ({why})"),
            })
        })
    }

    fn refuse(&self, reason: String) -> Error {
        Error::BadChoice(format!("line {}: {reason}", self.line))
    }
}

/// The header and the rows below it. A title or notes above the header are passed over.
fn table(text: &str, wanted: &[String]) -> Result<(Row, Vec<Row>), Error> {
    let mut readings = Vec::new();
    for delimiter in *b",;\t" {
        let mut rows = rows(text, delimiter)?;
        let is_header = |row: &Row| wanted.iter().all(|name| row.cells.contains(name));
        if let Some(place) = rows.iter().position(is_header) {
            let below = rows.split_off(place + 1);
            let header = rows.swap_remove(place);
            return if below.is_empty() {
                Err(header.refuse("no row follows the header".into()))
            } else {
                Ok((header, below))
            };
        }
        readings.push(rows);
    }
    let first = readings[0].first().ok_or(Error::BadChoice("the file is empty".into()))?.clone();
    let is_data = |row: &Row| row.cells.iter().all(|cell| row.number(cell).is_ok());
    match readings.into_iter().find(|rows| rows.first().is_some_and(is_data)) {
        Some(rows) => Ok((Row { cells: wanted.to_vec(), ..first }, rows)),
        None => Err(Error::BadChoice(format!(
            "no row names the inputs, `{}`, in just these letters; the first row is `{}`",
            wanted.join("`, `"),
            shortened(&first.cells.join(","), 60).escape_debug()
        ))),
    }
}

/// The rows that are not blank.
fn rows(text: &str, delimiter: u8) -> Result<Vec<Row>, Error> {
    // A quotation mark that is never closed swallows this line too, which gives it away.
    const LAST_LINE: &str = "end";
    let text = format!("{text}\n{LAST_LINE}");
    let mut reader = ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true);
    let (mut rows, mut is_closed) = (Vec::new(), false);
    for record in reader.from_reader(text.as_bytes()).records() {
        let record = record.map_err(|why| Error::BadChoice(why.to_string()))?;
        is_closed = record.iter().eq([LAST_LINE]);
        // A record's position is before the line ends that lead up to it.
        let line = record.position().map_or(1, |at| {
            let ends = text.bytes().skip(at.byte() as usize).take_while(|it| b"\r\n".contains(it));
            at.line() as usize + ends.filter(|it| *it == b'\n').count()
        });
        // NumPy writes a header as a comment.
        let cells = record.iter().map(|cell| cell.trim().trim_start_matches("# ").into());
        rows.push(Row { line, cells: cells.collect(), decimal_comma: delimiter == b';' });
    }
    if let Some(last) = rows.pop().filter(|_| !is_closed) {
        return Err(last.refuse("a quotation mark is not closed".into()));
    }
    rows.retain(|row| row.cells.iter().any(|cell| !cell.is_empty()));
    Ok(rows)
}
