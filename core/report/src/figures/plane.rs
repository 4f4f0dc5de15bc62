//! A certificate's sets over pairs of states, in floating point.

use opacert_model::{Certificate, Id, Instance, Notion, Problem, Rational};
use opacert_numeric::Tape;
use opacert_plant::{TOUCH, nearly_holds};

/// Each takes a pair: the states, then the decoy's states.
pub(super) struct PairSets {
    barrier: Tape,
    domain: Tape,
    safe: Tape,
    secret_start: Tape,
    decoy_start: Tape,
    /// About how many operations one evaluation takes.
    pub cost: usize,
}

impl PairSets {
    pub fn new(problem: &Problem, certificate: &Certificate, step: usize) -> Self {
        let mut it = Instance::new(problem);
        let (x, decoy) = (it.declare(&problem.states, ""), it.declare(&problem.states, "_hat"));
        let step = it.graph.constant(Rational::from(step as i64));
        let barrier = it.barrier(certificate, &x, &decoy, step);
        let domain = vec![it.in_window(&x), it.is_state(&decoy)];
        let domain = it.graph.all(domain);
        let mut safe = vec![it.outputs_close(&x, &decoy)];
        if problem.notion != Notion::InitialState {
            let secret = it.set(problem.sets.secret, &x);
            let masked = vec![it.graph.not(secret), it.set(problem.sets.non_secret, &decoy)];
            safe.push(it.graph.any(masked));
        }
        let safe = it.graph.all(safe);
        let secret_start = it.is_secret_start(&x);
        let decoy_start = it.decoy_start(certificate, &x);
        let tape = |root: Id| Tape::new(&it.graph, [root]);
        let used = it.graph.reachable([barrier.0, domain.0, safe.0]);
        Self {
            barrier: tape(barrier.0),
            domain: tape(domain.0),
            safe: tape(safe.0),
            secret_start: tape(secret_start.0),
            decoy_start: Tape::new(&it.graph, decoy_start.iter().map(|value| value.0)),
            cost: used.into_iter().map(|id| 1 + it.graph.node(id).children().len()).sum(),
        }
    }

    /// B, or infinity outside W × X.
    pub fn barrier(&mut self, pair: &[f64]) -> f64 {
        if self.in_domain(pair) { self.barrier.run(pair).value(0) } else { f64::INFINITY }
    }

    pub fn is_related(&mut self, pair: &[f64]) -> bool {
        self.barrier(pair) <= TOUCH
    }

    pub fn in_domain(&mut self, pair: &[f64]) -> bool {
        nearly_holds(self.domain.run(pair), 0)
    }

    /// Whether the observer could tell the pair apart.
    pub fn is_unsafe(&mut self, pair: &[f64]) -> bool {
        !nearly_holds(self.safe.run(pair), 0)
    }

    pub fn is_secret_start(&mut self, pair: &[f64]) -> bool {
        nearly_holds(self.secret_start.run(pair), 0)
    }

    /// p of the pair's first half.
    pub fn decoy_start(&mut self, pair: &[f64]) -> Vec<f64> {
        self.decoy_start.run(pair).values().collect()
    }
}
