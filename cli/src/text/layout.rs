//! Numbers, lists, paragraphs and tables.

use comfy_table::{ContentArrangement, Table, presets};
use opacert_model::Rational;

/// Paragraphs are broken to this many columns.
const WIDTH: u16 = 92;

/// A float to so many significant digits, with an exponent only if it is very large or small.
pub fn rounded(number: f64, digits: usize) -> String {
    match Rational::from_f64_rounded(number, digits) {
        Some(short) if number == 0.0 || (1e-4..1e7).contains(&number.abs()) => short.to_string(),
        Some(short) => format!("{:e}", short.to_f64()),
        None => number.to_string(),
    }
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.0095 => format!("{:.1} ms", 1e3 * seconds),
        ..0.9995 => format!("{:.0} ms", 1e3 * seconds),
        _ => format!("{seconds:.1} s"),
    }
}

/// As in `1 step` and `2 steps`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// As in `a, b and c`.
pub fn listed(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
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

/// A title over a list; nothing if the list is empty.
pub fn bulleted(title: &str, items: &[String]) -> String {
    let lines: Vec<String> = items.iter().map(|item| wrapped(item, "  - ")).collect();
    if lines.is_empty() { String::new() } else { format!("{title}\n{}", lines.join("\n")) }
}

/// Aligned columns, indented.
pub fn table(rows: &[Vec<String>]) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((2, 1)));
    table.trim_fmt()
}
