//! What a verdict says about a model that stands for something else.

use opacert_engine::{Approximated, ModelError, Question};

use super::rounded;

/// The model's note, and then each error that the verdict survived.
pub fn about_the_model(question: &Question, errors: &[ModelError]) -> Option<String> {
    let mut sentences: Vec<String> = question.note().into_iter().map(String::from).collect();
    if question.is_written_out() {
        sentences.push("This file has the model written out, and is taken as it stands.".into());
    }
    sentences.extend(errors.iter().map(survived));
    (!sentences.is_empty()).then(|| format!("About the model: {}", sentences.join(" ")))
}

fn survived(error: &ModelError) -> String {
    let mut sentence = match error.of {
        Approximated::Pi => "`pi` is 2.4e-16 short of π".into(),
        Approximated::Plugin(_) => format!(
            "Against a much finer model, a step is off by up to {} of a state's range",
            rounded(error.step, 2)
        ),
    };
    if let Some(distance) = error.distance {
        sentence += &format!(", which moves a decoy by about {}", rounded(distance, 2));
    }
    let standing = if error.is_proved { "is proved" } else { "is an estimate" };
    format!("{sentence}; that the verdict survives this {standing}.")
}
