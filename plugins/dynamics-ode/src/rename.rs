//! Replaces whole names in a formula.

use std::collections::HashMap;

pub(crate) fn rename(formula: &str, names: &HashMap<String, String>) -> String {
    // A number such as `2.e3` is one word too, so that its `e3` is never taken for a name.
    let in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    let mut renamed = String::with_capacity(formula.len());
    for piece in formula.split_inclusive(|c| !in_word(c)) {
        let word = piece.trim_end_matches(|c| !in_word(c));
        renamed += names.get(word).map_or(word, String::as_str);
        renamed += &piece[word.len()..];
    }
    renamed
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
}
