//! Runs the graph of an ONNX file on symbolic inputs.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow};

use super::call::Call;
use super::circuit::Circuit;
use super::folder::Folder;
use super::input::Input;
use super::signature::Signature;
use super::tensor::Tensor;
use super::{arithmetic, reduce, reshape, weights};
use crate::proto;

pub fn is_standard(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

/// A graph with its weights read.
pub struct Program<'a> {
    graph: &'a proto::Graph,
    operator_set: i64,
    folder: Folder,
    weights: HashMap<&'a str, Tensor>,
    pub inputs: Vec<Input<'a>>,
}

impl<'a> Program<'a> {
    pub fn new(
        graph: &'a proto::Graph,
        operator_set: i64,
        folder: Folder,
        circuit: &mut Circuit,
    ) -> Result<Self> {
        let mut weights = HashMap::new();
        for stored in &graph.initializer {
            let tensor = weights::read(stored, &folder)
                .with_context(|| format!("the weights `{}`", stored.name.escape_debug()))?;
            circuit.spend(tensor.weight())?;
            weights.insert(stored.name.as_str(), tensor);
        }
        let free = graph.input.iter().filter(|port| !weights.contains_key(port.name.as_str()));
        let inputs = free.map(Input::new).collect::<Result<_>>()?;
        Ok(Self { graph, operator_set, folder, weights, inputs })
    }

    pub fn run(&self, inputs: &[Tensor], circuit: &mut Circuit) -> Result<Vec<Tensor>> {
        let names = self.inputs.iter().map(|input| input.name);
        let mut values: HashMap<&str, Tensor> = names.zip(inputs.iter().cloned()).collect();
        for node in &self.graph.node {
            let signature = Signature::of(&node.op_type, self.operator_set)
                .filter(|_| is_standard(&node.domain))
                .ok_or_else(|| unsupported(node))?;
            let given =
                |name: &String| (!name.is_empty()).then(|| self.named(&values, name)).transpose();
            let call = Call { node, inputs: node.input.iter().map(given).collect::<Result<_>>()? };

            let result = (signature.check(node).and_then(|()| apply(&call, circuit, &self.folder)))
                .with_context(|| format!("at an operator `{}`", node.op_type.escape_debug()))?
                .ok_or_else(|| unsupported(node))?;
            circuit.spend(result.weight())?;
            values.extend(node.output.first().map(|name| (name.as_str(), result)));
        }
        let output = |port: &proto::Port| {
            let tensor = self.named(&values, &port.name)?;
            circuit.spend(tensor.weight()).map(|()| tensor.clone())
        };
        self.graph.output.iter().map(output).collect()
    }

    fn named<'v>(&'v self, values: &'v HashMap<&str, Tensor>, name: &str) -> Result<&'v Tensor> {
        let value = values.get(name).or_else(|| self.weights.get(name));
        value.with_context(|| format!("nothing gives the value `{}`", name.escape_debug()))
    }
}

/// `None` if the operator is not supported.
fn apply(call: &Call, circuit: &mut Circuit, folder: &Folder) -> Result<Option<Tensor>> {
    let operator = call.node.op_type.as_str();
    let result = match operator {
        "Constant" => return weights::constant(call.node, folder).map(Some),
        "Shape" => return reshape::shape(call).map(Some),
        "Cast" | "CastLike" => return arithmetic::cast(call).map(Some),
        "Identity" => call.input(0)?.clone(),
        "Dropout" if call.optional(2).is_none() => call.input(0)?.clone(),
        "Gemm" => arithmetic::gemm(call, circuit)?,
        "MatMul" => arithmetic::matrix_product(call.input(0)?, call.input(1)?, circuit)?,
        "Add" | "Sub" | "Mul" | "Div" | "Min" | "Max" | "PRelu" => {
            arithmetic::pairwise(call, circuit)?
        }
        "Neg" | "Relu" | "Tanh" | "Sigmoid" | "LeakyRelu" | "Abs" | "Clip" => {
            arithmetic::entrywise(call, circuit)?
        }
        "ReduceSum" | "ReduceMean" | "ReduceMax" | "ReduceMin" => reduce::reduce(call, circuit)?,
        "Flatten" => reshape::flatten(call)?,
        "Reshape" => reshape::reshape(call)?,
        "Squeeze" => reshape::squeeze(call)?,
        "Unsqueeze" => reshape::unsqueeze(call)?,
        "Transpose" => reshape::transpose(call.input(0)?, call.integers("perm", None)?)?,
        "Concat" => reshape::concatenate(call)?,
        "Gather" => reshape::gather(call)?,
        "Slice" => reshape::slice(call)?,
        _ => return Ok(None),
    };
    let is_integer = call.input(0)?.is_integer;
    let computes =
        ["Gemm", "MatMul", "Add", "Sub", "Mul", "Div", "PRelu", "LeakyRelu", "Neg", "Abs"];
    if is_integer && computes.contains(&operator) {
        result.check_small_integers()?;
    }
    Ok(Some(Tensor { is_integer, ..result }))
}

fn unsupported(node: &proto::Node) -> anyhow::Error {
    let help = match node.op_type.as_str() {
        "BatchNormalization" => "fold it into the linear layer before it",
        "Dropout" => "call `eval()` on the model before exporting it",
        _ => {
            "a network may have linear layers, ReLU, leaky ReLU, tanh, sigmoid, clamps and scaling by constants"
        }
    };
    let domain =
        if is_standard(&node.domain) { String::new() } else { format!("{}.", node.domain) };
    anyhow!("the operator `{}` is not supported; {help}", (domain + &node.op_type).escape_debug())
}
