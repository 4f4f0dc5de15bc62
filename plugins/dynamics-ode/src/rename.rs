//! Replaces whole names in a formula.

use std::collections::HashMap;

pub(crate) fn rename(formula: &str, names: &HashMap<String, String>) -> String {
    let mut renamed = String::with_capacity(formula.len());
    let mut rest = formula;
    while let Some(start) = rest.find(in_word) {
        let (word, after) = rest[start..].split_at(word_length(&rest[start..]));
        renamed += &rest[..start];
        renamed += names.get(word).map_or(word, String::as_str);
        rest = after;
    }
    renamed + rest
}

/// With its indices, as in `x[0]`.
fn word_length(text: &str) -> usize {
    let mut rest = text.trim_start_matches(in_word);
    while let Some((index, after)) = rest.strip_prefix('[').and_then(|it| it.split_once(']'))
        && !index.is_empty()
        && index.bytes().all(|byte| byte.is_ascii_digit())
    {
        rest = after.trim_start_matches(in_word);
    }
    text.len() - rest.len()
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
    fn an_index_is_part_of_a_name() {
        let names = HashMap::from(["x", "x[0]"].map(|name| (name.into(), format!("_{name}"))));
        assert_eq!(rename("x[0]*x[1] + N(x)[0]", &names), "_x[0]*x[1] + N(_x)[0]");
    }

    #[test]
    fn marks_and_subscripts_are_part_of_a_name() {
        let names =
            HashMap::from(["w", "w\u{304}", "v₁"].map(|name| (name.into(), format!("_{name}"))));
        assert_eq!(rename("w\u{304}·w−v₁×w₁", &names), "_w\u{304}·_w−_v₁×w₁");
    }
}
