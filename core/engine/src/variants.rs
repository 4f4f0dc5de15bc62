//! One problem file, to be posed with other values of its constants.

use opacert_model::{Named, Rational};
use opacert_numeric::decimal::shortest_within;

use crate::{Delta, Engine, Error, Question, Source, Stop};

#[derive(Clone, Debug)]
pub struct Variants {
    pub source: Source,
    /// Takes the place of the file's, as for [`Engine::load`].
    pub delta: Option<Delta>,
}

impl Variants {
    pub(crate) fn source_at(&self, values: &[Named<Rational>]) -> Source {
        self.source.clone().with_values(values)
    }

    /// Each variant is read from the text, and must be well formed by itself.
    pub(crate) fn load(
        &self,
        engine: &Engine,
        values: &[Named<Rational>],
        stop: Stop,
    ) -> Result<Question, Error> {
        engine.load(&self.source_at(values), self.delta.as_ref(), stop)
    }

    /// The δ that the user asks about, unless neither they nor the file gave one.
    pub(crate) fn own_delta<'a>(&self, question: &'a Question) -> Option<&'a Rational> {
        let is_made_up = matches!(self.delta, Some(Delta::IfAbsent(_)));
        (question.origin.file.states_delta || !is_made_up).then(|| question.delta())
    }
}

/// The decimal with the fewest digits between two numbers of any sign.
pub(crate) fn shortest_between(a: &Rational, b: &Rational) -> Rational {
    let (low, high) = (a.min(b), a.max(b));
    if high.is_negative() { -shortest_within(&-high, &-low) } else { shortest_within(low, high) }
}

/// Refuses a name that is varied twice.
pub(crate) fn require_distinct<'a>(names: impl Iterator<Item = &'a str>) -> Result<(), Error> {
    let names: Vec<&str> = names.collect();
    match (1..names.len()).find(|&at| names[..at].contains(&names[at])) {
        Some(at) => Err(Error::Input(format!("`{}` is varied twice", names[at]))),
        None => Ok(()),
    }
}
