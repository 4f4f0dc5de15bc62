//! Feed-forward networks, and the formulas that they stand for.

use crate::{Expr, Function, Graph, Rational};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Network {
    pub layers: Vec<Layer>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layer {
    /// One row per neuron.
    pub weights: Vec<Vec<Rational>>,
    pub bias: Vec<Rational>,
    /// One per neuron.
    pub activations: Vec<Activation>,
    pub normalization: Option<Normalization>,
}

/// Puts (sum − mean)/√variance in the place of each neuron's weighted sum, before its bias is added.
/// The root is seldom rational, so the weights cannot hold it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Normalization {
    pub mean: Vec<Rational>,
    /// Each is above 0.
    pub variance: Vec<Rational>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activation {
    Linear,
    Relu,
    Tanh,
    Sigmoid,
}

impl Activation {
    /// That of a layer which names none.
    pub fn usual(is_last: bool) -> Self {
        if is_last { Self::Linear } else { Self::Relu }
    }

    fn of(self, graph: &mut Graph, value: Expr) -> Expr {
        match self {
            Self::Linear => value,
            Self::Relu => graph.relu(value),
            Self::Tanh => graph.apply(Function::Tanh, value),
            Self::Sigmoid => graph.sigmoid(value),
        }
    }
}

impl Layer {
    pub fn new(weights: Vec<Vec<Rational>>, bias: Vec<Rational>, activation: Activation) -> Self {
        Self { activations: vec![activation; bias.len()], weights, bias, normalization: None }
    }

    fn call(&self, graph: &mut Graph, inputs: &[Expr]) -> Vec<Expr> {
        assert_eq!(self.weights.len(), self.bias.len(), "one bias per neuron");
        let neurons = self.weights.iter().enumerate().map(|(neuron, row)| {
            assert_eq!(row.len(), inputs.len(), "one weight per input");
            let terms = row.iter().cloned().zip(inputs.iter().copied()).collect();
            let terms = match &self.normalization {
                None => terms,
                Some(Normalization { mean, variance }) => {
                    let centred = graph.sum(terms, -&mean[neuron]);
                    let variance = graph.constant(variance[neuron].clone());
                    let factor = graph.apply(Function::Power(Rational::new(-1, 2)), variance);
                    vec![(Rational::ONE, graph.product(factor, centred))]
                }
            };
            let sum = graph.sum(terms, self.bias[neuron].clone());
            self.activations[neuron].of(graph, sum)
        });
        neurons.collect()
    }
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
        self.layers.iter().fold(arguments.to_vec(), |values, layer| layer.call(graph, &values))
    }
}
