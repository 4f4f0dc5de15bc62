//! Runs an ONNX graph on unknown inputs, and arranges the ReLUs that it meets in layers.

mod arithmetic;
mod call;
mod circuit;
mod folder;
mod reduce;
mod reshape;
mod tensor;
mod weights;

use std::collections::HashMap;
use std::path::Path;

use opacert_model::Network;
use prost::Message;

use self::call::Call;
use self::circuit::{Circuit, Form};
use self::folder::Folder;
use self::tensor::Tensor;
use crate::{Error, Result, proto, refuse};

/// Before this version, operators broadcast by other rules.
const OLDEST_OPERATOR_SET: i64 = 7;

/// Reads an ONNX file. Neither it nor its side files may lie outside `folder`.
///
/// The network's arguments are the graph's inputs, one after another, and so are its outputs.
pub fn read_network(folder: &Path, file_name: &str) -> Result<Network> {
    let folder = Folder::new(folder)?;
    let bytes = folder.read(file_name, 0, None)?;
    let model = proto::Model::decode(bytes.as_slice()).unwrap_or_default();
    let Some(graph) = &model.graph else {
        return refuse("this is not an ONNX model; in PyTorch, write one with `torch.onnx.export`");
    };
    if model
        .opset_import
        .iter()
        .any(|set| is_standard(&set.domain) && set.version < OLDEST_OPERATOR_SET)
    {
        return refuse(format!(
            "its operator set is too old; export it with {OLDEST_OPERATOR_SET} or later"
        ));
    }
    run(graph, &folder)
}

/// [`read_network`] for a path that the user gave.
pub fn read_network_at(path: &Path) -> Result<Network> {
    let path = path.canonicalize().map_err(|why| Error(why.to_string()))?;
    match (path.parent(), path.file_name().and_then(|name| name.to_str())) {
        (Some(folder), Some(name)) => read_network(folder, name),
        _ => refuse("this is not a file with a name in UTF-8"),
    }
}

fn is_standard(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

fn run(graph: &proto::Graph, folder: &Folder) -> Result<Network> {
    let mut circuit = Circuit::default();
    let mut values: HashMap<&str, Tensor> = HashMap::new();
    for stored in &graph.initializer {
        let tensor = weights::read(stored, folder)?;
        circuit.spend(tensor.weight())?;
        values.insert(&stored.name, tensor);
    }
    for port in &graph.input {
        if !values.contains_key(port.name.as_str()) {
            values.insert(&port.name, Tensor::build(input_shape(port)?, |_| circuit.input())?);
        }
    }
    for node in &graph.node {
        let given = |name: &String| (!name.is_empty()).then(|| named(&values, name)).transpose();
        let call = Call { node, inputs: node.input.iter().map(given).collect::<Result<_>>()? };
        let operator = node.op_type.escape_debug();
        let result = apply(&call, &mut circuit, folder)
            .map_err(|why| Error(format!("at an operator `{operator}`: {why}")))?
            .ok_or_else(|| unsupported(node))?;
        circuit.spend(result.weight())?;
        values.extend(node.output.first().map(|name| (name.as_str(), result)));
    }
    let mut outputs: Vec<&Form> = Vec::new();
    for port in &graph.output {
        let tensor = named(&values, &port.name)?;
        circuit.spend(tensor.weight())?;
        outputs.extend(&tensor.entries);
    }
    circuit.layered(&outputs)
}

fn named<'a>(values: &'a HashMap<&str, Tensor>, name: &str) -> Result<&'a Tensor> {
    values
        .get(name)
        .ok_or_else(|| Error(format!("nothing gives the value `{}`", name.escape_debug())))
}

/// The first of several axes is the batch, and one sample is taken.
fn input_shape(port: &proto::Port) -> Result<Vec<usize>> {
    let name = port.name.escape_debug();
    let tensor = port.of_type.as_ref().and_then(|of_type| of_type.tensor.as_ref());
    let tensor = tensor.filter(|tensor| matches!(tensor.data_type, proto::FLOAT | proto::DOUBLE));
    let Some(proto::Shape { dim }) = tensor.and_then(|tensor| tensor.shape.as_ref()) else {
        return refuse(format!(
            "the input `{name}` must be float32 or float64, with a stated shape"
        ));
    };
    let lengths = dim.iter().enumerate().map(|(axis, dimension)| match dimension.length {
        _ if axis == 0 && dim.len() > 1 => Ok(1),
        Some(length @ 1..) => Ok(usize::try_from(length).unwrap_or(usize::MAX)),
        _ => refuse(format!("the input `{name}` has no fixed length")),
    });
    lengths.collect()
}

/// `None` if the operator is not supported.
fn apply(call: &Call, circuit: &mut Circuit, folder: &Folder) -> Result<Option<Tensor>> {
    let operator = call.node.op_type.as_str();
    if !is_standard(&call.node.domain) {
        return Ok(None);
    }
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
        "Neg" | "Relu" | "LeakyRelu" | "Abs" | "Clip" => arithmetic::entrywise(call, circuit)?,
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
    Ok(Some(Tensor { is_integer: call.input(0)?.is_integer, ..result }))
}

fn unsupported(node: &proto::Node) -> Error {
    let help = match node.op_type.as_str() {
        "Tanh" | "Sigmoid" => {
            "if it is the last step, export the network without it and write it in the formula, as in `tanh(N(x))`"
        }
        "BatchNormalization" => "fold it into the linear layer before it",
        "Dropout" => "call `eval()` on the model before exporting it",
        _ => "a network may have linear layers, ReLU, leaky ReLU, clamps and scaling by constants",
    };
    let domain =
        if is_standard(&node.domain) { String::new() } else { format!("{}.", node.domain) };
    Error(format!(
        "the operator `{}` is not supported; {help}",
        (domain + &node.op_type).escape_debug()
    ))
}
