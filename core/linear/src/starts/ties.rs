//! The equalities that all starts obey, solved, so that a fixed or tied state costs nothing.

use std::collections::HashSet;

use opacert_lp::Affine;
use opacert_model::Rational;

use super::pieces::Side;

pub struct Ties {
    /// The states that are left, ascending.
    pub free: Vec<usize>,
    /// Each state in terms of those.
    pub values: Vec<Affine>,
}

impl Ties {
    /// Each equality that all the pieces have is solved for its last state.
    pub fn of<'a>(pieces: impl Iterator<Item = &'a Vec<Side>> + Clone, states: usize) -> Self {
        let common = common(pieces.clone());
        let mut this =
            Self { free: (0..states).collect(), values: (0..states).map(Affine::term).collect() };
        for side in pieces.take(1).flatten().filter(|side| !side.is_strict && common.contains(side))
        {
            let opposite = Side { value: side.value.negated(), is_strict: false };
            let mut rest = side.value.composed(&this.values);
            if common.contains(&opposite)
                && let Some((state, weight)) = rest.weights.pop_last()
            {
                let value = rest.scaled(&-weight.pow(-1));
                let users = this.values.iter_mut().filter(|it| it.weights.contains_key(&state));
                users.for_each(|it| *it = it.replacing(state, &value));
                this.free.retain(|it| *it != state);
            }
        }
        this
    }

    /// The piece in the free states. `None` if the ties leave nothing of it.
    pub fn reduced(&self, piece: &[Side]) -> Option<Vec<Side>> {
        let sides =
            piece.iter().map(|side| Side { value: side.value.composed(&self.values), ..*side });
        let (fixed, open): (Vec<Side>, Vec<Side>) =
            sides.partition(|it| it.value.weights.is_empty());
        fixed.iter().all(Side::holds_at_zero).then_some(open)
    }

    /// All the states, where these free ones have these values and the others are zero.
    pub fn point(&self, free: &[usize], values: &[Rational]) -> Vec<Rational> {
        let mut point = vec![Rational::ZERO; self.values.len()];
        free.iter().zip(values).for_each(|(state, value)| point[*state] = value.clone());
        self.values.iter().map(|value| value.exactly_at(&point)).collect()
    }

    /// How all the states move when these free ones move by so much.
    pub fn change(&self, free: &[usize], by: &[Rational]) -> Vec<Rational> {
        let moved = self.point(free, by).into_iter().zip(&self.values);
        moved.map(|(moved, value)| moved - &value.constant).collect()
    }

    pub fn direction(&self, free: usize) -> Vec<Rational> {
        self.values.iter().map(|value| value.weight(free)).collect()
    }
}

/// The sides that every piece has.
pub fn common<'a>(pieces: impl Iterator<Item = &'a Vec<Side>>) -> HashSet<&'a Side> {
    pieces.map(HashSet::from_iter).reduce(|a, b| &a & &b).unwrap_or_default()
}
