//! The decoy of a certificate to start from.

use opacert_lp::Affine;
use opacert_model::{Certificate, Expr, Graph, Node, Rational};
use opacert_numeric::decimal::{near, with_places};

use super::formulas::{Corrected, Formulas, decoy_states};
use super::{Decoy, reached};
use crate::system::conditions::{flattened, solve_for};
use crate::system::{RunPool, System};

impl Decoy {
    /// Keeps the certificate's start, input and ties.
    pub fn given(system: &System, pool: &RunPool, certificate: &Certificate) -> Self {
        let layout = system.layout;
        let mut source = certificate.graph.clone();
        let zeros = forced_zeros(&mut source, certificate.barrier);
        let mut graph = Graph::default();
        let mut variables: Vec<Expr> = (0..=layout.step()).map(|i| graph.variable(i)).collect();
        let mut tie = |state: usize| {
            let root = zeros.iter().find_map(|zero| {
                let (_, root) = solve_for(&mut source, *zero, layout.decoy(state))?;
                source.variables_in([root.0]).iter().all(|v| *v < layout.states).then_some(root)
            })?;
            Some(graph.import_values(&source, &[root], &variables)[0])
        };
        let ties: Vec<Option<Expr>> = (0..layout.states).map(&mut tie).collect();
        let decoy = decoy_states(&mut graph, system, &ties);
        variables[layout.decoy(0)..layout.step()].copy_from_slice(&decoy);
        let [start, input] = [&certificate.decoy_start, &certificate.decoy_input].map(|values| {
            let values = graph.import_values(&source, values, &variables);
            Corrected { values, outputs: 0, excess: graph.constant(Rational::ZERO) }
        });
        let aims = vec![Affine::default(); layout.states];
        let mut decoy = Self::new(system, Formulas { graph, start, input, ties, aims });
        let pairs = reached(&mut decoy, pool);
        decoy.formulas.aims = (0..layout.states).map(|i| fitted_aim(system, &pairs, i)).collect();
        decoy
    }
}

/// Each `v` for which `abs(v)` is one of the terms that the barrier is the largest of.
fn forced_zeros(graph: &mut Graph, barrier: Expr) -> Vec<Expr> {
    let Node::Max(parts) = graph.node(barrier.0).clone() else { return Vec::new() };
    if let [a, b] = parts[..] {
        let sum = graph.sum(vec![(Rational::ONE, a), (Rational::ONE, b)], Rational::ZERO);
        let sum = flattened(graph, sum);
        if graph.as_constant(sum).is_some_and(Rational::is_zero) {
            return vec![a];
        }
    }
    parts.into_iter().flat_map(|part| forced_zeros(graph, part)).collect()
}

/// The least-squares line from a state of the secret run to the same state of the decoy.
fn fitted_aim(system: &System, pairs: &[Vec<f64>], state: usize) -> Affine {
    let mean = |of: &dyn Fn(f64, f64) -> f64| {
        let values = pairs.iter().map(|pair| of(pair[state], pair[system.layout.decoy(state)]));
        values.sum::<f64>() / pairs.len() as f64
    };
    let (own, decoy) = (mean(&|own, _| own), mean(&|_, decoy| decoy));
    let slope = mean(&|a, b| (a - own) * (b - decoy)) / mean(&|a, _| (a - own).powi(2));
    let share = with_places(slope.clamp(-2.0, 2.0), 2);
    let constant = near(decoy - share.to_f64() * own, system.leeway[state]);
    let mut aim = Affine::constant(constant);
    aim.add(&share, &Affine::term(state));
    aim
}
