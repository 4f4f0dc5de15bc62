//! Runs an ONNX graph on unknown inputs, and arranges the ReLUs that it meets in layers.

mod arithmetic;
mod batch;
mod call;
mod circuit;
mod folder;
mod reduce;
mod reshape;
mod signature;
mod tensor;
mod weights;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use opacert_model::Network;
use prost::Message;

use self::batch::Input;
use self::call::Call;
use self::circuit::{Circuit, Form};
use self::folder::Folder;
use self::signature::Signature;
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
    check_names(&model, graph)?;
    let mut circuit = Circuit::default();
    let program = Program::new(graph, operator_set(&model)?, folder, &mut circuit)?;
    let inputs =
        program.inputs.iter().map(|it| Tensor::build(it.shape.clone(), |_| circuit.input()));
    let inputs: Vec<Tensor> = inputs.collect::<Result<_>>()?;
    let outputs = program.run(&inputs, &mut circuit)?;
    batch::check(&program)?;
    circuit.layered(&outputs.iter().flat_map(|tensor| &tensor.entries).collect::<Vec<&Form>>())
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

fn operator_set(model: &proto::Model) -> Result<i64> {
    let standard = model.opset_import.iter().filter(|set| is_standard(&set.domain));
    let mut versions: Vec<i64> = standard.map(|set| set.version).collect();
    versions.dedup();
    let fault = match versions[..] {
        [version] if version >= OLDEST_OPERATOR_SET => return Ok(version),
        [_] => "its operator set is too old",
        [] => "it names no operator set",
        _ => "it names several operator sets",
    };
    refuse(format!("{fault}; export it with {OLDEST_OPERATOR_SET} or later"))
}

/// Where a name has two meanings, programs differ in which one they take.
fn check_names(model: &proto::Model, graph: &proto::Graph) -> Result<()> {
    if let Some(function) = model.functions.iter().find(|it| is_standard(&it.domain)) {
        let name = function.name.escape_debug();
        return refuse(format!("it defines an operator `{name}` of its own, among ONNX's"));
    }
    if !graph.sparse_initializer.is_empty() {
        return refuse("sparse weights are not read; export them as dense ones");
    }
    let (mut ports, mut values) = (HashSet::new(), HashSet::new());
    let mut inputs = graph.input.iter().map(|port| &port.name);
    let mut stored = graph.initializer.iter().map(|tensor| &tensor.name);
    let mut computed = graph.node.iter().flat_map(|node| &node.output).filter(|it| !it.is_empty());
    // Old files list their weights among the inputs too.
    let repeated = (inputs.find(|name| !ports.insert(*name)))
        .or_else(|| stored.find(|name| !values.insert(*name)))
        .or_else(|| computed.find(|name| ports.contains(name) || !values.insert(*name)));
    repeated
        .map_or(Ok(()), |name| refuse(format!("two values are named `{}`", name.escape_debug())))
}

/// A graph with its weights read.
struct Program<'a> {
    graph: &'a proto::Graph,
    operator_set: i64,
    folder: Folder,
    weights: HashMap<&'a str, Tensor>,
    inputs: Vec<Input<'a>>,
}

impl<'a> Program<'a> {
    fn new(
        graph: &'a proto::Graph,
        operator_set: i64,
        folder: Folder,
        circuit: &mut Circuit,
    ) -> Result<Self> {
        let mut weights = HashMap::new();
        for stored in &graph.initializer {
            let tensor = weights::read(stored, &folder)?;
            circuit.spend(tensor.weight())?;
            weights.insert(stored.name.as_str(), tensor);
        }
        let free = graph.input.iter().filter(|port| !weights.contains_key(port.name.as_str()));
        let inputs = free.map(Input::new).collect::<Result<_>>()?;
        Ok(Self { graph, operator_set, folder, weights, inputs })
    }

    fn run(&self, inputs: &[Tensor], circuit: &mut Circuit) -> Result<Vec<Tensor>> {
        let names = self.inputs.iter().map(|input| input.name);
        let mut values: HashMap<&str, Tensor> = names.zip(inputs.iter().cloned()).collect();
        for node in &self.graph.node {
            let signature = Signature::of(&node.op_type, self.operator_set)
                .filter(|_| is_standard(&node.domain))
                .ok_or_else(|| unsupported(node))?;
            let given =
                |name: &String| (!name.is_empty()).then(|| self.named(&values, name)).transpose();
            let call = Call { node, inputs: node.input.iter().map(given).collect::<Result<_>>()? };
            let operator = node.op_type.escape_debug();
            let result = (signature.check(node).and_then(|()| apply(&call, circuit, &self.folder)))
                .map_err(|why| Error(format!("at an operator `{operator}`: {why}")))?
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
        value.ok_or_else(|| Error(format!("nothing gives the value `{}`", name.escape_debug())))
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
    let is_integer = call.input(0)?.is_integer;
    let computes =
        ["Gemm", "MatMul", "Add", "Sub", "Mul", "Div", "PRelu", "LeakyRelu", "Neg", "Abs"];
    if is_integer && computes.contains(&operator) {
        result.check_small_integers()?;
    }
    Ok(Some(Tensor { is_integer, ..result }))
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
