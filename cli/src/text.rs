//! Lays out an outcome, paragraphs and tables for the terminal.

use comfy_table::{ContentArrangement, Row, Table, presets};
use opacert_outcome::Outcome;
use opacert_report::blocks::{self, Block, Body};

/// Paragraphs are broken to this many columns.
const WIDTH: u16 = 92;
/// A formula is broken at its commas, and elsewhere only in a longer part than this.
const LONGEST_PART: usize = 70;

pub fn of(outcome: &Outcome) -> String {
    let mut parts = vec![outcome.headline().trim_end().to_owned()];
    parts.extend(blocks::in_full(outcome).iter().map(block));
    parts.extend(outcome.circumstances.config.iter().map(|file| format!("Config file: {file}")));
    parts.join("\n\n")
}

fn block(Block { lead, body }: &Block) -> String {
    let mut lines = Vec::from_iter(lead.as_ref().map(|lead| wrapped(lead, "")));
    match body {
        Body::Nothing => {}
        Body::Table(rows) | Body::Lines(rows) => lines.push(table(&[], rows)),
        Body::Bullets(items) => lines.extend(items.iter().map(|item| wrapped(item, "  - "))),
        Body::Formulas(formulas) => {
            let width = formulas.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
            let line = |(label, text): &(String, String)| {
                wrapped(&in_whole_parts(text), &format!("  {label:width$}  "))
            };
            lines.extend(formulas.iter().map(line));
        }
    }
    lines.join("\n")
}

fn in_whole_parts(formula: &str) -> String {
    let whole = |part: &str| match part.len() {
        ..=LONGEST_PART => part.replace(' ', "\u{a0}"),
        _ => part.to_owned(),
    };
    formula.replace(char::is_control, " ").split(", ").map(whole).collect::<Vec<_>>().join(", ")
}

/// A paragraph with `lead` before its first line, and as much space before the others.
pub fn wrapped(paragraph: &str, lead: &str) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_width(WIDTH).add_row([lead, &unbroken(paragraph)]);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 0)));
    let text = table.trim_fmt().replace('\u{a0}', " ");
    // An empty column is still one space wide.
    if lead.is_empty() { text.trim_start().replace("\n ", "\n") } else { text }
}

/// Keeps each comparison, such as `x <= 1`, on one line.
fn unbroken(paragraph: &str) -> String {
    let glue =
        |text: String, sign| text.replace(&format!(" {sign} "), &format!("\u{a0}{sign}\u{a0}"));
    ["=", "==", "<", "<=", ">", ">="].into_iter().fold(paragraph.to_owned(), glue)
}

/// Aligned columns, indented, under their header unless that is empty.
pub fn table(header: &[&str], rows: impl IntoIterator<Item: Into<Row>>) -> String {
    let mut table = Table::new();
    table
        .load_preset(presets::NOTHING)
        .add_row_if(|_, _| !header.is_empty(), header)
        .add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((2, 1)));
    table.trim_fmt()
}
