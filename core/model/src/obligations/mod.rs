//! The obligations of evidence. `docs/opacity.md` argues that they imply the verdict.

mod certificate;
mod witness;

use crate::{Evidence, Problem, Query};

impl Evidence {
    /// The evidence is valid exactly when all of these hold.
    ///
    /// # Panics
    /// If the evidence does not have one entry per state and input of the problem, or if one of
    /// its formulas mentions a variable that it may not depend on.
    pub fn obligations(&self, problem: &Problem) -> Vec<Query> {
        match self {
            Self::Certificate(certificate) => certificate.obligations(problem),
            Self::Witness(witness) => witness.obligations(problem),
        }
    }

    /// All that a verdict needs: that the problem is defined, and the obligations.
    pub fn claim(&self, problem: &Problem) -> Vec<Query> {
        let defined = problem.definedness().into_iter().map(|(_, query)| query);
        defined.chain(self.obligations(problem)).collect()
    }
}
