//! Writes a network with `Gemm` and activations alone where it can, which is what other verifiers read.

use anyhow::Context;
use opacert_model::{Activation, Network, Normalization, Rational};
use prost::Message;

use crate::{Error, proto};

const IR_VERSION: i64 = 8;
const OPERATOR_SET: i64 = 13;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Float {
    Single,
    Double,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exported {
    pub bytes: Vec<u8>,
    /// Says how many weights were rounded and by how much, if any were. The file says it too.
    pub rounding: Option<String>,
}

/// An ONNX model with an input `input` of shape [1, n] and an output `output` of shape [1, m].
///
/// # Panics
/// If the network has no layer, or a layer has no neuron.
pub fn write_network(name: &str, network: &Network, float: Float) -> Result<Exported, Error> {
    let mut graph = proto::Graph {
        name: name.into(),
        input: vec![float.port("input", network.inputs())],
        output: vec![float.port("output", network.outputs())],
        ..Default::default()
    };
    let (mut value, mut changes) = ("input".to_owned(), Vec::new());
    for (index, layer) in network.layers.iter().enumerate() {
        let mut store = |name: &str, dims: &[i64], values: &[Rational]| {
            let name = format!("{name}{index}");
            graph.initializer.push(float.tensor(&name, dims, values, &mut changes)?);
            anyhow::Ok(name)
        };
        let (count, sum) = (layer.bias.len(), format!("sum{index}"));
        let dims = [count as i64, layer.weights[0].len() as i64];
        let weights = store("weights", &dims, &layer.weights.concat())?;
        let bias = store("bias", &dims[..1], &layer.bias)?;
        if let Some(Normalization { mean, variance }) = &layer.normalization {
            let vanishes = |it: &Rational| float.put(it.to_f64(), &mut Vec::new()) == 0.0;
            if variance.iter().any(vanishes) {
                return Err(Error(format!("a variance is too small for {}", float.name())));
            }
            let scale = store("scale", &dims[..1], &vec![Rational::ONE; count])?;
            let mean = store("mean", &dims[..1], mean)?;
            let variance = store("variance", &dims[..1], variance)?;
            let product = format!("product{index}");
            graph.node.push(node("Gemm", &[&value, &weights], &product).with("transB", 1));
            let normalize =
                node("BatchNormalization", &[&product, &scale, &bias, &mean, &variance], &sum);
            graph.node.push(normalize.with_zero("epsilon"));
        } else {
            graph.node.push(node("Gemm", &[&value, &weights, &bias], &sum).with("transB", 1));
        }
        value = activated(&mut graph, sum, &layer.activations);
    }
    graph.node.last_mut().expect("a network has a layer").output = vec!["output".into()];
    let rounding = float.rounding(&changes);
    let model = proto::Model {
        ir_version: IR_VERSION,
        producer_name: "opacert".into(),
        doc_string: rounding.clone().unwrap_or_default(),
        graph: Some(graph),
        opset_import: vec![proto::OperatorSet { domain: String::new(), version: OPERATOR_SET }],
        functions: Vec::new(),
    };
    Ok(Exported { bytes: model.encode_to_vec(), rounding })
}

/// Adds the nodes that apply a layer's activations, and names their result. A mixed layer is split
/// into runs of like neurons, and joined again.
fn activated(graph: &mut proto::Graph, sum: String, activations: &[Activation]) -> String {
    let runs: Vec<_> = activations.chunk_by(PartialEq::eq).collect();
    if let [only] = runs[..] {
        return applied(graph, only[0], sum);
    }
    let (lengths, joined) = (format!("{sum}_lengths"), format!("{sum}_joined"));
    let parts: Vec<_> = (0..runs.len()).map(|index| format!("{sum}_{index}")).collect();
    graph.initializer.push(proto::Tensor {
        name: lengths.clone(),
        dims: vec![runs.len() as i64],
        data_type: proto::INT64,
        int64_data: runs.iter().map(|run| run.len() as i64).collect(),
        ..Default::default()
    });
    let split = node("Split", &[&sum, &lengths], "").with("axis", 1);
    graph.node.push(proto::Node { output: parts.clone(), ..split });
    let results = runs.iter().zip(parts).map(|(run, part)| applied(graph, run[0], part));
    let input = results.collect();
    graph.node.push(proto::Node { input, ..node("Concat", &[], &joined).with("axis", 1) });
    joined
}

fn applied(graph: &mut proto::Graph, activation: Activation, value: String) -> String {
    let operator = match activation {
        Activation::Linear => return value,
        Activation::Relu => "Relu",
        Activation::Tanh => "Tanh",
        Activation::Sigmoid => "Sigmoid",
    };
    let result = format!("{value}_{}", operator.to_lowercase());
    graph.node.push(node(operator, &[&value], &result));
    result
}

impl Float {
    fn name(self) -> &'static str {
        match self {
            Self::Single => "float32",
            Self::Double => "float64",
        }
    }

    fn data_type(self) -> i32 {
        match self {
            Self::Single => proto::FLOAT,
            Self::Double => proto::DOUBLE,
        }
    }

    /// Appends a number's bytes, and gives the value that they hold.
    fn put(self, number: f64, bytes: &mut Vec<u8>) -> f64 {
        match self {
            Self::Single => {
                bytes.extend((number as f32).to_le_bytes());
                (number as f32).into()
            }
            Self::Double => {
                bytes.extend(number.to_le_bytes());
                number
            }
        }
    }

    fn port(self, name: &str, width: usize) -> proto::Port {
        let dim = [1, width as i64].map(|length| proto::Dimension { length: Some(length) }).into();
        let tensor =
            proto::TensorType { data_type: self.data_type(), shape: Some(proto::Shape { dim }) };
        proto::Port { name: name.into(), of_type: Some(proto::Type { tensor: Some(tensor) }) }
    }

    /// Notes in `changes` how far each value is moved.
    fn tensor(
        self,
        name: &str,
        dims: &[i64],
        values: &[Rational],
        changes: &mut Vec<Rational>,
    ) -> anyhow::Result<proto::Tensor> {
        let (name, dims, data_type) = (name.into(), dims.into(), self.data_type());
        let mut tensor = proto::Tensor { name, dims, data_type, ..Default::default() };
        for value in values {
            let stored = Rational::from_f64(self.put(value.to_f64(), &mut tensor.raw_data));
            let stored =
                stored.with_context(|| format!("a weight is too large for {}", self.name()))?;
            changes.push((stored - value).abs());
        }
        Ok(tensor)
    }

    fn rounding(self, changes: &[Rational]) -> Option<String> {
        let largest = changes.iter().max().filter(|largest| largest.is_positive())?.to_f64();
        let rounded = changes.iter().filter(|change| change.is_positive()).count();
        let (all, float) = (changes.len(), self.name());
        Some(format!(
            "{rounded} of {all} weights are rounded to {float}, by up to about {largest:.1e}"
        ))
    }
}

fn node(operator: &str, inputs: &[&str], output: &str) -> proto::Node {
    proto::Node {
        op_type: operator.into(),
        input: inputs.iter().map(ToString::to_string).collect(),
        output: vec![output.into()],
        ..Default::default()
    }
}

impl proto::Node {
    fn with(mut self, name: &str, integer: i64) -> Self {
        let (name, kind) = (name.into(), proto::AttributeKind::Integer as i32);
        self.attribute.push(proto::Attribute { name, kind, integer, ..Default::default() });
        self
    }

    fn with_zero(mut self, name: &str) -> Self {
        let (name, kind) = (name.into(), proto::AttributeKind::Float as i32);
        self.attribute.push(proto::Attribute { name, kind, ..Default::default() });
        self
    }
}
