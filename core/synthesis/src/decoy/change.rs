//! Formulas whose coefficients are linear in some unknowns.

use std::collections::BTreeMap;

use opacert_lp::{Affine, Form};
use opacert_model::{Expr, Rational};

/// By how much a formula differs between the decoy and the secret run: for each atom, and for the
/// constant, a combination of the unknowns.
#[derive(Clone, Default)]
pub struct Change(pub BTreeMap<Option<Expr>, Affine>);

impl Change {
    pub fn add(&mut self, factor: &Rational, other: &Self) {
        other
            .0
            .iter()
            .for_each(|(atom, unknowns)| self.0.entry(*atom).or_default().add(factor, unknowns));
    }

    /// Adds `factor` times an unknown times a form.
    pub fn add_multiple(&mut self, factor: &Rational, unknown: usize, form: &Form) {
        let unknown = Affine { weights: [(unknown, factor.clone())].into(), ..Affine::default() };
        let terms = form.weights.iter().map(|(atom, weight)| (Some(*atom), weight));
        for (atom, weight) in terms.chain([(None, &form.constant)]) {
            self.0.entry(atom).or_default().add(weight, &unknown);
        }
    }
}
