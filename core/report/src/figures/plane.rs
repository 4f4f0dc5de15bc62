//! A certificate's sets over pairs of states, in floating point.

use opacert_model::{Certificate, ClosedLoop, Id, Instance, Problem, Rational, Stage};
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
        let mut system = ClosedLoop::of(problem, certificate);
        let safe = system.is_safe(Stage::Now);
        let [secret_start, domain, _] = system.domains;

        let mut it = Instance::new(problem);
        let (x, decoy) = (it.declare(&problem.states, ""), it.declare(&problem.states, "_hat"));
        let step = it.graph.constant(Rational::from(step as i64));
        // No set mentions the inputs.
        let arguments = [x, vec![step; problem.inputs.len()], decoy, vec![step]].concat();
        let mut cost = 1;
        let mut tape = |roots: &[Id]| {
            let roots = it.graph.import(&system.graph, roots, &arguments);
            let used = it.graph.reachable(roots.iter().copied()).into_iter();
            cost += used.map(|id| 1 + it.graph.node(id).children().len()).sum::<usize>();
            Tape::new(&it.graph, roots)
        };
        let decoy_start = system.pairs[Stage::Start as usize].decoy.iter().map(|value| value.0);
        Self {
            barrier: tape(&[certificate.barrier.0]),
            domain: tape(&[domain.0]),
            safe: tape(&[safe.0]),
            secret_start: tape(&[secret_start.0]),
            decoy_start: tape(&decoy_start.collect::<Vec<_>>()),
            cost,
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
