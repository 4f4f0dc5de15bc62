//! How closely a set is followed: the order of its steps, and how many symbols it keeps.

use nalgebra::DVector;
use opacert_kernel::flow::{MOST_SYMBOLS, Set};

use super::carrier::Carrier;
use super::numbers::{added_slopes, matrix, width};
use super::route::{Word, keeping};

/// The error of a move is measured without condensing.
pub const ALL_SYMBOLS: usize = 1 << 20;
/// The order is chosen at the first of these ages, and again whenever that has grown by the second.
const CHOICES: (usize, usize) = (2, 4);
/// An error is weighed by what it becomes in the first of these times the age, and no fewer steps than the second.
const FORESIGHT: (usize, usize) = (8, 128);
/// The second order is taken if it leaves less than this share of the first's error.
const WORTHWHILE: f64 = 0.95;
/// From this age on a set keeps twice the symbols, since a plant that is still moving has a long memory.
const OLD: usize = 24;

impl Carrier<'_> {
    /// Chooses anew at some ages of a pipe, and returns the words for what has changed.
    pub fn adjust_precision(&self, set: &mut Set, age: usize) -> Vec<Word> {
        let (mut words, more) = (Vec::new(), (2 * self.symbols).min(MOST_SYMBOLS));
        let is_due =
            age >= CHOICES.0 && age == CHOICES.0 * CHOICES.1.pow((age / CHOICES.0).ilog(CHOICES.1));
        let steps = (FORESIGHT.0 * age).max(FORESIGHT.1);
        if is_due && self.is_second_order_better(set, steps) == Some(!set.is_quadratic) {
            set.is_quadratic ^= true;
            words.push(Word::Order(set.is_quadratic));
        }
        if age == OLD && set.keeps < more {
            set.keeps = more;
            words.push(Word::Keep(more));
        }
        words
    }

    /// Neither always is: shared products let errors cancel, but take a product of sums apart.
    fn is_second_order_better(&self, set: &Set, steps: usize) -> Option<bool> {
        (self.curves > 0).then_some(())?;
        let [first, second] = [false, true].map(|is_quadratic| {
            let mut set = keeping(set.clone(), ALL_SYMBOLS);
            set.is_quadratic = is_quadratic;
            self.advance(&set).next
        });
        let (first, second) = (first?, second?);
        let states = self.flow.states;
        let sizes = DVector::from_fn(states, |it, _| width(self.coordinate(&first, it).range()));
        let future = self.future(&self.centre(&first), &sizes, first.step()?, steps);
        let error = |next: &Set| {
            let shares = |state: usize| {
                let scale = if sizes[state] > 0.0 && !self.is_fixed(state) {
                    sizes[state].recip()
                } else {
                    0.0
                };
                added_slopes(set, &self.coordinate(next, state)).map(|it| it * scale).collect()
            };
            let errors = matrix(&Vec::from_iter((0..states).map(shares)));
            (&future * &errors).component_mul(&errors).row_sum().map(|it| it.abs().sqrt()).sum()
        };
        Some(error(&second) < WORTHWHILE * error(&first))
    }
}
