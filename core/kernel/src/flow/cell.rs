//! Polytopes in which sets are gathered, so that they go on as one, or end in one that is done.

use opacert_model::{Interval, Rational};

use super::symbols::Symbols;
use super::{Span, Value};

/// The states that are within all the faces.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    /// With a horizon, the step that its states are at.
    pub step: usize,
    /// It does not answer for so many moves, in which its corners may fade. Whoever enters it does.
    pub grace: usize,
    /// Sums of multiples of states. To its faces they are further states, after the flow's.
    pub axes: Vec<Vec<(Span, usize)>>,
    /// So many more come after the axes. Whoever enters says what they are, so the cell holds a state
    /// if it is within the faces for any values of these. Sums of them round its corners off.
    pub spares: usize,
    /// So many of its last symbols are not pinned.
    pub loose: usize,
    /// The first face about each state gives its form, and may lean only on states that have one.
    pub faces: Vec<Face>,
    /// Whoever enters must have stayed in all of these.
    pub tubes: Vec<usize>,
}

/// What a set that enters a cell takes for one of its spares: a number, and multiples of its own symbols.
pub type Spare = (Span, Vec<(Span, usize)>);

/// A state, less multiples of others, lies in a range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Face {
    pub state: usize,
    /// Each multiple is a single number.
    pub others: Vec<(Span, usize)>,
    pub range: Span,
}

impl Face {
    pub(super) fn value<'a>(&self, state: impl Fn(usize) -> Option<&'a Value>) -> Option<Value> {
        if self.others.is_empty() {
            return state(self.state).cloned();
        }
        let terms = self.others.iter().map(|(by, other)| Some((-by.middle(), state(*other)?)));
        let terms = terms.chain([state(self.state).map(|own| (Span::ONE, own))]);
        Some(Value::sum(&terms.collect::<Option<Vec<_>>>()?, Span::ZERO))
    }

    /// The multiples of states whose sum it bounds, and the range.
    pub fn exactly(&self) -> (Vec<(Rational, usize)>, Interval) {
        let others = self.others.iter().map(|(by, other)| (-by.middle().exactly().lower, *other));
        (others.chain([(Rational::ONE, self.state)]).collect(), self.range.exactly())
    }

    pub(super) fn states(&self) -> impl Iterator<Item = usize> {
        self.others.iter().map(|(_, other)| *other).chain([self.state])
    }

    pub(super) fn implies(&self, other: &Self) -> bool {
        (self.state, &self.others) == (other.state, &other.others)
            && other.range.contains(self.range)
    }
}

impl Cell {
    /// Its states as values. `None` unless the faces give so many, and are about those, the axes and the spares alone.
    pub(super) fn values(&self, states: usize, symbols: &mut Symbols) -> Option<Vec<Value>> {
        let mut values: Vec<Option<Value>> = vec![None; states + self.axes.len() + self.spares];
        for face in &self.faces {
            let known = |at: usize| values.get(at)?.as_ref();
            if known(face.state).is_none() {
                let own = symbols.anywhere_in(face.range);
                let terms =
                    face.others.iter().map(|(by, other)| Some((by.middle(), known(*other)?)));
                let terms: Vec<_> =
                    terms.chain([Some((Span::ONE, &own))]).collect::<Option<_>>()?;
                let sum = Value::sum(&terms, Span::ZERO);
                *values.get_mut(face.state)? = Some(sum).filter(|it| !it.range.is_too_large());
                continue;
            }
            symbols.require(&face.value(known)?.form, face.range);
            if let Some(value) = values[face.state].as_mut().filter(|_| face.others.is_empty()) {
                value.narrow(face.range);
            }
        }
        values.into_iter().take(states).collect()
    }
}
