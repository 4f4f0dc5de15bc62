//! The solutions of sparse linear equations, exactly.

use std::collections::BTreeMap;

use opacert_lp::Affine;
use opacert_model::Rational;

/// A sparse vector.
pub type Vector = BTreeMap<usize, Rational>;

/// Homogeneous equations in reduced form. Each is solved for its unknown of the highest index.
#[derive(Default)]
pub struct Equations {
    /// Each solved unknown in terms of those that are free.
    solved: BTreeMap<usize, Affine>,
}

impl Equations {
    fn reduced(&self, weights: &Vector) -> Affine {
        let mut rest = Affine::default();
        for (unknown, weight) in weights {
            let itself = Affine::term(*unknown);
            rest.add(weight, self.solved.get(unknown).unwrap_or(&itself));
        }
        rest
    }

    /// Whether the vector is a combination of the equations' weights.
    pub fn spans(&self, weights: &Vector) -> bool {
        self.reduced(weights).weights.is_empty()
    }

    /// Adds `weights · unknowns = 0`.
    pub fn add(&mut self, weights: &Vector) {
        let mut rest = self.reduced(weights);
        let Some((unknown, pivot)) = rest.weights.pop_last() else { return };
        let value = rest.scaled(&(-Rational::ONE / pivot));
        for other in self.solved.values_mut() {
            if let Some(weight) = other.weights.remove(&unknown) {
                other.add(&weight, &value);
            }
        }
        self.solved.insert(unknown, value);
    }

    /// An unknown in terms of those that are free.
    pub fn solution(&self, unknown: usize) -> Vector {
        self.reduced(&[(unknown, Rational::ONE)].into()).weights
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vector(entries: &[(usize, i64)]) -> Vector {
        entries.iter().map(|(index, value)| (*index, Rational::from(*value))).collect()
    }

    #[test]
    fn later_unknowns_are_expressed_in_earlier_ones() {
        let mut equations = Equations::default();
        equations.add(&vector(&[(1, 3), (2, -1)]));
        equations.add(&vector(&[(0, 2), (1, -1)]));
        assert_eq!(equations.solution(2), vector(&[(0, 6)]));
        assert!(equations.spans(&vector(&[(0, 6), (2, -1)])));
        assert!(!equations.spans(&vector(&[(0, 1)])));
    }
}
