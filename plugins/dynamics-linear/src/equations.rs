//! Exact sparse Gaussian elimination, with a say in which unknowns are solved for.

use std::collections::BTreeMap;

use opacert_model::Rational;

/// Weights of unknowns whose sum is zero, or values of unknowns. None of them is zero.
pub(crate) type Sparse = BTreeMap<usize, Rational>;

/// Equations, each solved for an unknown that the later ones do not have.
pub(crate) struct Solved(Vec<(usize, Sparse)>);

/// Solves each equation for the unknown whose weight times `preference` is largest; one whose
/// preference is zero is never solved for. `None` once a number has more than `most_bits`.
pub(crate) fn eliminate(
    equations: Vec<Sparse>,
    preference: impl Fn(usize) -> Rational,
    most_bits: usize,
) -> Option<Solved> {
    let mut solved: Vec<(usize, Sparse)> = Vec::new();
    // Each is reduced only when its turn comes, so that giving up early wastes no work on the rest.
    for mut equation in equations.into_iter().rev() {
        for (unknown, solution) in &solved {
            let Some(factor) = equation.remove(unknown) else { continue };
            for (&index, weight) in solution {
                let sum = equation.remove(&index).unwrap_or_default() + &factor * weight;
                equation.extend((!sum.is_zero()).then_some((index, sum)));
            }
        }
        let scores = equation.iter().map(|(&it, weight)| (weight.abs() * preference(it), it));
        let Some((_, unknown)) = scores.max().filter(|(score, _)| score.is_positive()) else {
            continue;
        };
        let pivot = -equation.remove(&unknown)?;
        equation.values_mut().for_each(|weight| *weight = &*weight / &pivot);
        if equation.values().any(|weight| weight.bits() > most_bits) {
            return None;
        }
        solved.push((unknown, equation));
    }
    Some(Solved(solved))
}

impl Solved {
    /// The solution in which the unknown `free` is 1, and the other free ones are 0.
    pub fn with_one(&self, free: usize) -> Sparse {
        let mut values = Sparse::from([(free, Rational::ONE)]);
        for (unknown, rest) in self.0.iter().rev() {
            let terms = rest.iter().filter_map(|(it, weight)| Some(weight * values.get(it)?));
            let value: Rational = terms.sum();
            values.extend((!value.is_zero()).then_some((*unknown, value)));
        }
        values
    }

    /// A basis of the solutions, where there are so many unknowns.
    pub fn basis(&self, unknowns: usize) -> Vec<Sparse> {
        let is_free = |unknown: &usize| self.0.iter().all(|(solved, _)| solved != unknown);
        (0..unknowns).filter(is_free).map(|free| self.with_one(free)).collect()
    }
}
