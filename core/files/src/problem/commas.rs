//! Commas that part two numbers, in a file that would be read as well with a point in their place.

use crate::error::{Error, Place};
use crate::formula::doubtful_comma;
use crate::text::two_readings;
use crate::tree::{Item, Table, Value};

/// Looks at what the user typed, since a plugin may rewrite the formulas of `[model]`.
pub(super) fn slips(source: &str, root: Table) -> Vec<Error> {
    let texts = root.entries.iter().flat_map(|entry| entry.item.texts());
    let in_formulas = texts.filter_map(|(text, place)| doubtful_comma(text, place, source));
    let tables = ["state", "input"].into_iter().filter_map(|key| root.section(key).ok());
    let variables = tables.flat_map(|table| table.entries);
    let modes = variables.filter_map(|entry| entry.item.table().ok()?.get("values")?.list("").ok());
    in_formulas.chain(modes.filter_map(|values| in_mode(source, values))).collect()
}

/// `[0,1,2]` and `[0, 1, 2]` are plain, but `[0,5, 1]` has commas of two kinds.
fn in_mode(source: &str, values: &[Item]) -> Option<Error> {
    let doubt = |pair: &[Item]| {
        let (Value::Number(_), Value::Number(_)) = (&pair[0].value, &pair[1].value) else {
            return None;
        };
        let (left, right) = (pair[0].place.span.clone()?, pair[1].place.span.clone()?);
        let whole = source[left.clone()].trim_start_matches(['+', '-']);
        let help = two_readings(whole, &source[right.clone()])?;
        let comma = Place::at(left.end..right.start);
        (left.end + 1 == right.start)
            .then(|| comma.error("this comma may be a decimal point").with_help(help))
    };
    let is_spaced = |pair: &[Item]| match (&pair[0].place.span, &pair[1].place.span) {
        (Some(left), Some(right)) => left.end + 1 < right.start,
        _ => false,
    };
    values.windows(2).find_map(doubt).filter(|_| values.windows(2).any(is_spaced))
}
