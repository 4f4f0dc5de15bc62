//! A sweep as CSV: one row for each point.

use opacert_outcome::{Exact, Point, Sweep, words::rounded};

/// Columns of our own have a space in their name, so none can be taken for a constant.
const COLUMNS: [&str; 6] =
    ["leaks at", "opaque at", "always leaks", "own delta", "own verdict", "point status"];

/// A cell is a number or one of our own words, so a spreadsheet takes none for a formula.
pub fn sweep_csv(sweep: &Sweep) -> String {
    // A fraction would be read as a date.
    let cell = |number: Option<&Exact>| match number {
        Some(fraction) if fraction.0.contains('/') => rounded(fraction.to_f64(), 17),
        _ => number.map(Exact::to_string).unwrap_or_default(),
    };
    let row = |point: &Point| {
        let mut row: Vec<_> =
            sweep.varied.iter().map(|name| cell(point.values.get(name))).collect();
        row.extend([cell(point.leaks_at.as_ref()), cell(point.opaque_at.as_ref())]);
        row.extend([point.always_leaks.to_string(), cell(point.delta.as_ref())]);
        row.extend([point.verdict.to_string(), point.status.to_string()]);
        row
    };
    let header = sweep.varied.iter().cloned().chain(COLUMNS.map(String::from)).collect();
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in std::iter::once(header).chain(sweep.points.iter().map(row)) {
        writer.write_record(row).expect("each row has the header's columns");
    }
    String::from_utf8_lossy(&writer.into_inner().expect("memory takes it all")).into_owned()
}
