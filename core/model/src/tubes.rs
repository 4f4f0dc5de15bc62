//! The outputs that some fixed runs are decoys for.

use crate::{Interval, Rational};

/// An output is in a run's tube at a step if the run lasts that long, and its own output is close.
#[derive(Clone, Debug)]
pub struct Tubes {
    /// By run, step and output.
    pub centres: Vec<Vec<Vec<Interval>>>,
    /// How far each output may be from its centre.
    pub radii: Vec<Rational>,
    /// If set, the squares of those distances may add up to no more than this.
    pub most_squares: Option<Rational>,
    /// Whether each run that ends early surely cannot go on. If not, leaving all tubes refutes nothing.
    pub are_whole: bool,
}

impl Tubes {
    pub fn all(&self) -> Vec<usize> {
        (0..self.centres.len()).collect()
    }

    /// False only if outputs in those ranges are surely outside the tube.
    pub(crate) fn may_hold(&self, tube: usize, step: usize, seen: &[&Interval]) -> bool {
        let Some(centre) = self.centres[tube].get(step) else { return false };
        let least =
            |(own, other): (&Interval, &&Interval)| own.plus(&other.negated()).squared().lower;
        let squares: Vec<Rational> = centre.iter().zip(seen).map(least).collect();
        let sum = squares.iter().fold(Rational::ZERO, |sum, square| sum + square);
        squares.iter().zip(&self.radii).all(|(square, radius)| *square <= radius.pow(2))
            && self.most_squares.as_ref().is_none_or(|most| sum <= *most)
    }
}
