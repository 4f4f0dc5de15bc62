//! Runs the graph of an ONNX file on symbolic inputs.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow};

use super::call::Call;
use super::circuit::Circuit;
use super::folder::Folder;
use super::input::{Column, Input};
use super::signature::Signature;
use super::tensor::{Kind, Tensor};
use super::{arithmetic, convolve, reduce, repeat, reshape, training, weights};
use crate::proto;

pub fn is_standard(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

/// A graph with its weights read.
pub struct Program<'a> {
    graph: &'a proto::Graph,
    operator_set: i64,
    folder: &'a Folder,
    weights: HashMap<&'a str, Tensor>,
    pub inputs: Vec<Input<'a>>,
}

impl<'a> Program<'a> {
    pub fn new(
        graph: &'a proto::Graph,
        operator_set: i64,
        folder: &'a Folder,
        column: Column,
        circuit: &mut Circuit,
    ) -> Result<Self> {
        let mut weights = HashMap::new();
        for stored in &graph.initializer {
            let tensor = weights::read(stored, folder)
                .with_context(|| format!("the weights `{}`", stored.name.escape_debug()))?;
            circuit.spend(tensor.weight())?;
            weights.insert(stored.name.as_str(), tensor);
        }
        let free = graph.input.iter().filter(|port| !weights.contains_key(port.name.as_str()));
        let inputs = free.map(|port| Input::new(port, column)).collect::<Result<_>>()?;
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
            let inputs = node.input.iter().map(given).collect::<Result<_>>()?;
            let call = Call { node, operator_set: self.operator_set, inputs };

            let results = (signature.check(node).and_then(|()| apply(&call, circuit, self.folder)))
                .with_context(|| format!("at an operator `{}`", node.op_type.escape_debug()))?;
            circuit.spend(results.iter().map(Tensor::weight).sum())?;
            values.extend(node.output.iter().map(String::as_str).zip(results));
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

/// The operator's outputs, or the first of them.
fn apply(call: &Call, circuit: &mut Circuit, folder: &Folder) -> Result<Vec<Tensor>> {
    let operator = call.node.op_type.as_str();
    let result = match operator {
        "Constant" => return Ok(vec![weights::constant(call.node, folder)?]),
        "ConstantOfShape" => return Ok(vec![repeat::constant_of_shape(call, folder)?]),
        "Shape" => return Ok(vec![reshape::shape(call)?]),
        "Cast" | "CastLike" => return Ok(vec![arithmetic::cast(call)?]),
        "Equal" => return Ok(vec![repeat::equal(call)?]),
        "Where" => return Ok(vec![repeat::choose(call)?]),
        "Split" => return reshape::split(call),
        "Identity" => call.input(0)?.clone(),
        "Dropout" => training::dropout(call)?,
        "BatchNormalization" => training::batch_normalization(call, circuit)?,
        "Conv" => convolve::convolve(call, circuit)?,
        "Gemm" => arithmetic::gemm(call, circuit)?,
        "MatMul" => arithmetic::matrix_product(call.input(0)?, call.input(1)?, circuit)?,
        "Add" | "Sub" | "Mul" | "Div" | "Sum" | "Mean" | "Min" | "Max" | "PRelu" => {
            arithmetic::pairwise(call, circuit)?
        }
        "Neg" | "Relu" | "Tanh" | "Sigmoid" | "HardSigmoid" | "LeakyRelu" | "Abs" | "Clip" => {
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
        "Expand" => repeat::expand(call)?,
        "Tile" => repeat::tile(call)?,
        other => unreachable!("`{other}` has no signature"),
    };
    let kind = call.input(0)?.kind;
    let computes = [
        "Gemm",
        "MatMul",
        "Conv",
        "BatchNormalization",
        "Sum",
        "Mean",
        "Add",
        "Sub",
        "Mul",
        "Div",
        "PRelu",
        "LeakyRelu",
        "Neg",
        "Abs",
    ];
    if kind != Kind::Float && computes.contains(&operator) {
        result.check_small_integers()?;
    }
    Ok(vec![Tensor { kind, ..result }])
}

fn unsupported(node: &proto::Node) -> anyhow::Error {
    let help = "a network may have linear layers, convolutions, batch normalization, ReLU, leaky ReLU, \
        tanh, sigmoid, clamps and scaling by constants";
    let domain =
        if is_standard(&node.domain) { String::new() } else { format!("{}.", node.domain) };
    anyhow!("the operator `{}` is not supported; {help}", (domain + &node.op_type).escape_debug())
}
