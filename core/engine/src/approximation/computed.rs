//! A witness of a linear plant survives if its computed claim is proved for the reference too.
//!
//! The kernel leaves room for an error of 2⁻⁵⁸ in each coefficient, which is far more than a rounded
//! reference has. An integrated one may have more, so the claim must also hold as far beyond the
//! reference as the model falls short of it.

use opacert_abi::Approximation;
use opacert_model::{Problem, Rational};

use super::retrial::{Failure, Retrial};

impl Retrial<'_> {
    pub fn computed_witness(&self) -> Result<(), Failure> {
        let (model, reference) = (self.question.problem(), self.reference.problem());
        let beyond = (self.kind == Approximation::Truncation).then(|| mirrored(model, reference));
        let fails = || Failure::doubt("on a finer model its run is not proved to leak");
        for problem in [reference].into_iter().chain(&beyond) {
            for query in self.judgement.evidence().computed_claim(problem).ok_or_else(fails)? {
                if !self.proves(&query, self.effort)? {
                    return Err(fails());
                }
            }
        }
        Ok(())
    }
}

/// The problem whose step is twice the reference's, less the model's.
fn mirrored(model: &Problem, reference: &Problem) -> Problem {
    let mut beyond = reference.clone();
    let variables = 0..model.states.len() + model.inputs.len();
    let variables: Vec<_> = variables.map(|index| beyond.graph.variable(index)).collect();
    let coarse = beyond.graph.import_values(&model.graph, &model.dynamics, &variables);
    for (next, coarse) in beyond.dynamics.iter_mut().zip(coarse) {
        *next = beyond.graph.sum(vec![(2.into(), *next), (-Rational::ONE, coarse)], Rational::ZERO);
    }
    beyond
}
