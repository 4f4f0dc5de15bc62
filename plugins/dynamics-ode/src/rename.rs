//! Replaces whole names in a formula.

use std::collections::HashMap;

pub(crate) fn rename(formula: &str, names: &HashMap<String, String>) -> String {
    let mut renamed = String::with_capacity(formula.len());
    for piece in formula.split_inclusive(|c| !in_word(c)) {
        let word = piece.trim_end_matches(|c| !in_word(c));
        renamed += names.get(word).map_or(word, String::as_str);
        renamed += &piece[word.len()..];
    }
    renamed
}

/// Names must end where the reader of formulas ends them: one that is missed would keep its first
/// stage's value. A number such as `2.e3` is one word too, so that its `e3` is no name.
fn in_word(c: char) -> bool {
    (unicode_ident::is_xid_continue(c) && c != '·') || matches!(c, '₀'..='₉' | '.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_names_are_replaced() {
        let names = HashMap::from(["x", "e", "θ"].map(|name| (name.into(), format!("new_{name}"))));
        assert_eq!(
            rename("exp(x)*x2+1e-3 - 2.e+1*e^x/θ", &names),
            "exp(new_x)*x2+1e-3 - 2.e+1*new_e^new_x/new_θ"
        );
    }

    #[test]
    fn marks_and_subscripts_are_part_of_a_name() {
        let names =
            HashMap::from(["w", "w\u{304}", "v₁"].map(|name| (name.into(), format!("_{name}"))));
        assert_eq!(rename("w\u{304}·w−v₁×w₁", &names), "_w\u{304}·_w−_v₁×w₁");
    }
}
