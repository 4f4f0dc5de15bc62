//! The user's own question and model, before any plugin has written them out.

use maud::{Markup, html};
use opacert_files::Written;

use crate::markup::shortened;

const LONGEST_QUESTION: usize = 2000;
const MOST_PARAGRAPHS: usize = 10;
/// The rest is in the problem as solved.
const LONGEST_VALUE: usize = 20_000;
const MOST_VALUES: usize = 300;

pub(super) fn question(written: &Written) -> Markup {
    html! {
        @if !written.question.is_empty() {
            .question {
                @for paragraph in written.question.iter().take(MOST_PARAGRAPHS) {
                    p { (shortened(paragraph, LONGEST_QUESTION)) }
                }
            }
        }
    }
}

/// `None` for a problem with no `[model]`, which is solved in the user's own formulas.
pub(super) fn own_model(written: &Written) -> Option<Markup> {
    let Written { model, constants, definitions, .. } = written;
    let (_, plugin) = model.iter().find(|(key, _)| key == "plugin")?;
    let label = |key: &str| match key.split_once('.') {
        Some(("derivatives", state)) if plugin == "ode" => format!("d{state}/dt"),
        Some(("updates", state)) if plugin == "ode" => format!("next {state}"),
        Some(("definitions", name)) if plugin == "ode" => name.into(),
        _ => key.into(),
    };
    let model: Vec<_> = model.iter().map(|(key, value)| (label(key), value.clone())).collect();
    Some(html! {
        h3 { "As written" }
        (equations(&model))
        @if !(constants.is_empty() && definitions.is_empty()) {
            p { "with" }
            (equations(&[&constants[..], definitions].concat()))
        }
    })
}

/// A text of several lines keeps its columns.
fn equations(values: &[(String, String)]) -> Markup {
    html! {
        .formulas {
            @for (name, value) in values.iter().take(MOST_VALUES) {
                span { (name) " =" }
                @let value = shortened(value, LONGEST_VALUE);
                @if value.contains('\n') { pre { (value) } } @else { code { (value) } }
            }
        }
        @if values.len() > MOST_VALUES { p.aside { (values.len() - MOST_VALUES) " more are left out." } }
    }
}
