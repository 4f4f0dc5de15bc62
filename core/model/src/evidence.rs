//! Evidence either way: a certificate of opacity, or a witness of a leak.

use crate::{Expr, Graph, Rational};

#[derive(Clone, Debug)]
pub enum Evidence {
    Certificate(Certificate),
    Witness(Witness),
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
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    pub start: Vec<Rational>,
    /// The inputs of each step.
    pub inputs: Vec<Vec<Rational>>,
    /// For infinite-step opacity, the moment that is given away. By default the last.
    pub secret_step: Option<usize>,
}

/// Layers with a ReLU after all but the last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Network {
    pub layers: Vec<Layer>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layer {
    /// One row per neuron.
    pub weights: Vec<Vec<Rational>>,
    pub bias: Vec<Rational>,
}

impl Network {
    pub fn inputs(&self) -> usize {
        self.layers.first().and_then(|layer| layer.weights.first()).map_or(0, Vec::len)
    }

    pub fn outputs(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.bias.len())
    }

    /// The network's outputs as formulas.
    ///
    /// # Panics
    /// If the layers' shapes do not fit each other and the arguments.
    pub fn call(&self, graph: &mut Graph, arguments: &[Expr]) -> Vec<Expr> {
        let mut values = arguments.to_vec();
        for (index, layer) in self.layers.iter().enumerate() {
            assert_eq!(layer.weights.len(), layer.bias.len(), "one bias per neuron");
            let neurons = layer.weights.iter().zip(&layer.bias).map(|(row, bias)| {
                assert_eq!(row.len(), values.len(), "one weight per input");
                let terms = row.iter().cloned().zip(values.iter().copied()).collect();
                let sum = graph.sum(terms, bias.clone());
                if index + 1 == self.layers.len() { sum } else { graph.relu(sum) }
            });
            values = neurons.collect();
        }
        values
    }
}
