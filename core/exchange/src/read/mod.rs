//! Runs an ONNX graph on unknown inputs, and arranges the neurons that it meets in layers.

mod arithmetic;
mod batch;
mod call;
mod circuit;
mod folder;
mod input;
mod program;
mod reduce;
mod reshape;
mod signature;
mod tensor;
mod weights;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use opacert_model::Network;
use prost::Message;

use self::circuit::Circuit;
use self::folder::Folder;
use self::program::{Program, is_standard};
use self::tensor::Tensor;
use crate::{Error, proto};

/// Before this version, operators broadcast by other rules.
const OLDEST_OPERATOR_SET: i64 = 7;

/// Reads an ONNX file. Neither it nor its side files may lie outside `folder`.
///
/// The network's arguments are the graph's inputs, one after another, and so are its outputs.
pub fn read_network(folder: &Path, file_name: &str) -> Result<Network, Error> {
    let folder = Folder::new(folder)?;
    let bytes = folder.read(file_name, 0, None)?;
    let model = proto::Model::decode(bytes.as_slice()).unwrap_or_default();
    let advice = "this is not an ONNX model; in PyTorch, write one with `torch.onnx.export`";
    let graph = model.graph.as_ref().context(advice)?;
    check_names(&model, graph)?;
    let mut circuit = Circuit::default();
    let program = Program::new(graph, operator_set(&model)?, folder, &mut circuit)?;
    let inputs =
        program.inputs.iter().map(|it| Tensor::build(it.shape.clone(), |_| circuit.input()));
    let inputs: Vec<Tensor> = inputs.collect::<Result<_>>()?;
    let outputs = program.run(&inputs, &mut circuit)?;
    batch::check(&program)?;
    Ok(circuit.layered(&outputs.iter().flat_map(|tensor| &tensor.entries).collect::<Vec<_>>())?)
}

/// [`read_network`] for a path that the user gave.
pub fn read_network_at(path: &Path) -> Result<Network, Error> {
    let path = path.canonicalize().map_err(|why| Error(why.to_string()))?;
    let parts = path.parent().zip(path.file_name().and_then(|name| name.to_str()));
    let (folder, name) = parts.context("this is not a file with a name in UTF-8")?;
    read_network(folder, name)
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
    bail!("{fault}; export it with {OLDEST_OPERATOR_SET} or later")
}

/// Where a name has two meanings, programs differ in which one they take.
fn check_names(model: &proto::Model, graph: &proto::Graph) -> Result<()> {
    if let Some(function) = model.functions.iter().find(|it| is_standard(&it.domain)) {
        let name = function.name.escape_debug();
        bail!("it defines an operator `{name}` of its own, among ONNX's");
    }
    ensure!(
        graph.sparse_initializer.is_empty(),
        "sparse weights are not read; export them as dense ones"
    );
    let (mut ports, mut values) = (HashSet::new(), HashSet::new());
    let mut inputs = graph.input.iter().map(|port| &port.name);
    let mut stored = graph.initializer.iter().map(|tensor| &tensor.name);
    let mut computed = graph.node.iter().flat_map(|node| &node.output).filter(|it| !it.is_empty());
    // Old files list their weights among the inputs too.
    let repeated = (inputs.find(|name| !ports.insert(*name)))
        .or_else(|| stored.find(|name| !values.insert(*name)))
        .or_else(|| computed.find(|name| ports.contains(name) || !values.insert(*name)));
    repeated.map_or(Ok(()), |name| bail!("two values are named `{}`", name.escape_debug()))
}
