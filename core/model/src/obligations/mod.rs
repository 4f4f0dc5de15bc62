//! The obligations of evidence. `docs/opacity.md` argues that they imply the verdict.

mod catalogue;
mod certificate;
mod decoys;
mod flowpipe;
mod hindsight;
mod listed;
mod transient;
mod witness;

use crate::{Evidence, Expr, Id, Obligation, Observer, Problem, Query};

impl Evidence {
    /// The evidence is valid exactly when all of these hold.
    ///
    /// # Panics
    /// If the evidence does not have one entry per state and input of the problem, or if one of
    /// its formulas mentions a variable that it may not depend on, or if its form does not suit the problem.
    pub fn obligations(&self, problem: &Problem) -> Vec<Query> {
        match self {
            Self::Certificate(certificate) => certificate.obligations(problem),
            Self::Hindsight(certificate) => certificate.obligations(problem),
            Self::Observer(_) => self
                .listed(problem, &Observer::OBLIGATIONS)
                .expect("an observer is of a finite system"),
            Self::Catalogue(catalogue) => vec![catalogue.obligation(problem)],
            Self::Witness(witness) => witness.obligations(problem),
        }
    }

    /// All that a verdict needs: that the problem is defined, and the obligations.
    pub fn claim(&self, problem: &Problem) -> Vec<Query> {
        with_definedness(problem, self.obligations(problem))
    }

    /// For a witness of a linear plant, a claim that serves as well and is not unrolled. It may be
    /// false of a valid witness, since it lets a decoy pass through the walls.
    pub fn computed_claim(&self, problem: &Problem) -> Option<Vec<Query>> {
        let Self::Witness(witness) = self else { return None };
        Some(with_definedness(problem, witness.computed_obligations(problem)?))
    }

    /// The same for a witness of a finite system, whose decoys are listed step by step.
    pub fn listed_claim(&self, problem: &Problem) -> Option<Vec<Query>> {
        let Self::Witness(_) = self else { return None };
        let both = self.listed(problem, &[Obligation::SecretRun, Obligation::NoDecoy]).ok()?;
        Some(with_definedness(problem, both))
    }

    /// The same for a witness of any plant, with a flowpipe of its decoys.
    pub fn followed_claim(&self, problem: &Problem) -> Option<Vec<Query>> {
        let Self::Witness(witness) = self else { return None };
        Some(with_definedness(problem, witness.followed_obligations(problem)?))
    }
}

fn with_definedness(problem: &Problem, obligations: Vec<Query>) -> Vec<Query> {
    problem.definedness().into_iter().map(|(_, query)| query).chain(obligations).collect()
}

fn ids(values: &[Expr]) -> Vec<Id> {
    values.iter().map(|value| value.0).collect()
}
