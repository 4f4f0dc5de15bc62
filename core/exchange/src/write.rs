//! Writes a network with `Gemm` and `Relu` alone, which is what other verifiers read.

use opacert_model::{Network, Rational};
use prost::Message;

use crate::{Error, Result, proto};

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
pub fn write_network(name: &str, network: &Network, float: Float) -> Result<Exported> {
    let mut writer = Writer { float, graph: proto::Graph::default(), changes: Vec::new() };
    let last = network.layers.len() - 1;
    let mut value = "input".to_owned();
    for (index, layer) in network.layers.iter().enumerate() {
        let shape = [layer.weights.len(), layer.weights[0].len()];
        let weights =
            writer.store(format!("weights{index}"), &shape, layer.weights.iter().flatten())?;
        let bias = writer.store(format!("bias{index}"), &shape[..1], &layer.bias)?;
        let sum = if index == last { "output".into() } else { format!("sum{index}") };
        value = writer.apply("Gemm", vec![value, weights, bias], sum);
        if index < last {
            value = writer.apply("Relu", vec![value], format!("relu{index}"));
        }
    }
    let rounding = writer.rounding();
    let graph = proto::Graph {
        name: name.into(),
        input: vec![float.port("input", network.layers[0].weights[0].len())],
        output: vec![float.port("output", network.layers[last].bias.len())],
        ..writer.graph
    };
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
}

struct Writer {
    float: Float,
    graph: proto::Graph,
    /// How far each weight was moved.
    changes: Vec<Rational>,
}

impl Writer {
    fn store<'a>(
        &mut self,
        name: String,
        shape: &[usize],
        values: impl IntoIterator<Item = &'a Rational>,
    ) -> Result<String> {
        let mut raw_data = Vec::new();
        for value in values {
            let stored = Rational::from_f64(self.float.put(value.to_f64(), &mut raw_data));
            let stored = stored
                .ok_or_else(|| Error(format!("a weight is too large for {}", self.float.name())))?;
            self.changes.push((stored - value).abs());
        }
        let (dims, data_type) =
            (shape.iter().map(|length| *length as i64).collect(), self.float.data_type());
        self.graph.initializer.push(proto::Tensor {
            name: name.clone(),
            dims,
            data_type,
            raw_data,
            ..Default::default()
        });
        Ok(name)
    }

    fn apply(&mut self, operator: &str, input: Vec<String>, output: String) -> String {
        let transposed = proto::Attribute {
            name: "transB".into(),
            integer: 1,
            kind: proto::AttributeKind::Integer as i32,
            ..Default::default()
        };
        self.graph.node.push(proto::Node {
            op_type: operator.into(),
            input,
            output: vec![output.clone()],
            attribute: if operator == "Gemm" { vec![transposed] } else { Vec::new() },
            domain: String::new(),
        });
        output
    }

    fn rounding(&self) -> Option<String> {
        let largest = self.changes.iter().max().filter(|largest| largest.is_positive())?.to_f64();
        let rounded = self.changes.iter().filter(|change| change.is_positive()).count();
        let (all, float) = (self.changes.len(), self.float.name());
        Some(format!(
            "{rounded} of {all} weights are rounded to {float}, by up to about {largest:.1e}"
        ))
    }
}
