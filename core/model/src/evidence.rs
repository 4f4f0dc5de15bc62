//! Evidence either way: a certificate of opacity, or a witness of a leak.

use std::sync::Arc;

use crate::{Expr, Graph, Hindsight, Rational};

#[derive(Clone, Debug)]
pub enum Evidence {
    Certificate(Certificate),
    Hindsight(Box<Hindsight>),
    Observer(Arc<Observer>),
    Catalogue(Arc<Catalogue>),
    Witness(Witness),
}

impl Evidence {
    /// Whether it is offered for opacity, in whatever form.
    pub fn is_certificate(&self) -> bool {
        !matches!(self, Self::Witness(_))
    }

    /// The certificate, if it is one and rests on its barrier alone.
    pub fn with_barrier(&self) -> Option<&Certificate> {
        match self {
            Self::Certificate(certificate) if certificate.is_by_barrier() => Some(certificate),
            _ => None,
        }
    }
}

/// In `graph`, the variables are the states, the inputs, the decoy's states, and `step`.
///
/// `step` counts from 0, and may be used only if the problem has a horizon.
#[derive(Clone, Debug)]
pub struct Certificate {
    pub graph: Graph,
    /// B, over both states and `step`.
    pub barrier: Expr,
    /// p, one formula per state, over the states and `step`, which is 0.
    pub decoy_start: Vec<Expr>,
    /// q, one formula per input, over all the variables.
    pub decoy_input: Vec<Expr>,
    /// If set, it stands in for the barrier, and the decoy copies every input.
    pub transient: Option<Transient>,
    /// Whether the pairs are followed from their starts, so that they need to be related only later,
    /// or never.
    pub is_flowpipe: bool,
}

impl Certificate {
    /// Whether every pair is to be related by the barrier, from the start.
    pub fn is_by_barrier(&self) -> bool {
        self.transient.is_none() && !self.is_flowpipe
    }

    /// A flowpipe may have one for its tail. If not, the barrier is a constant that relates no pair.
    pub fn has_barrier(&self) -> bool {
        let relates_none = self.graph.as_constant(self.barrier).is_some_and(Rational::is_positive);
        self.is_by_barrier() || self.is_flowpipe && !relates_none
    }
}

/// Where the pairs of a linear plant start. The kernel carries them forward from there.
#[derive(Clone, Debug)]
pub struct Transient {
    /// Holds x − p(x).
    pub gap: Enclosure,
    /// Holds p(x). It is needed only if a step can cross a wall.
    pub decoy: Enclosure,
}

/// The sums of a convex mixture of the points, and of each span times a number in [−1, 1].
#[derive(Clone, Debug, Default)]
pub struct Enclosure {
    pub points: Vec<Weighted>,
    pub spans: Vec<Weighted>,
}

#[derive(Clone, Debug)]
pub struct Weighted {
    /// One entry per state.
    pub vector: Vec<Rational>,
    /// How much of it a start takes: a formula of both states.
    pub weight: Expr,
}

/// A certificate for a finite system: which decoys a run has, for all runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observer {
    pub states: Vec<Vec<Rational>>,
    pub estimates: Vec<Estimate>,
}

/// Some runs, and states at each of which a decoy for each of them ends. All lists hold positions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Estimate {
    /// See [`crate::Notion::ages`].
    pub age: i64,
    /// The first step from which on it serves.
    pub step: usize,
    /// The states that the runs are at.
    pub runs: Vec<usize>,
    pub decoys: Vec<usize>,
    /// The estimates that serve after one more step.
    pub next: Vec<usize>,
}

impl Estimate {
    /// Once the moment has come, a younger estimate has only more steps ahead of it.
    pub fn serves(&self, age: i64) -> bool {
        self.age == age || (0..age).contains(&self.age)
    }
}

/// A certificate that lists runs, of which one is a decoy for each secret run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Catalogue {
    pub decoys: Vec<FixedRun>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FixedRun {
    pub start: Vec<Rational>,
    /// The inputs of each step.
    pub inputs: Vec<Vec<Rational>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    pub start: Vec<Rational>,
    /// The inputs of each step.
    pub inputs: Vec<Vec<Rational>>,
    /// For K-step and infinite-step opacity, the moment that is given away. By default the last.
    pub secret_step: Option<usize>,
}
