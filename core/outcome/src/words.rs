//! Numbers and lists in a sentence.

pub(crate) fn significant(number: f64, digits: usize) -> f64 {
    // Adding zero turns −0 into 0.
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number) + 0.0
}

/// To so many significant digits, with an exponent only if it is very large or small.
pub fn rounded(number: f64, digits: usize) -> String {
    match significant(number, digits) {
        short if short == 0.0 || (1e-4..1e7).contains(&short.abs()) => short.to_string(),
        short => format!("{short:e}"),
    }
}

pub fn percent(share: f64) -> String {
    format!("{}%", rounded(100.0 * share, 3))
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
pub fn listed(items: &[String]) -> String {
    match items {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}
