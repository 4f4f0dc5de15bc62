//! Runs an ONNX graph on unknown inputs, and arranges the neurons that it meets in layers.

mod arithmetic;
mod batch;
mod call;
mod circuit;
mod convolve;
mod folder;
mod form;
mod input;
mod layers;
mod program;
mod reduce;
mod repeat;
mod reshape;
mod signature;
mod tensor;
mod training;
mod weights;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use opacert_model::Network;
use prost::Message;

use self::circuit::Circuit;
use self::folder::Folder;
use self::input::{Column, column_height};
use self::program::{Program, is_standard};
use self::tensor::Tensor;
use crate::{Error, proto};

const OLDEST_OPERATOR_SET: i64 = 6;

/// The bytes of any file that a problem names. It may not lie outside `folder`.
pub fn read_in_folder(folder: &Path, file_name: &str) -> Result<Vec<u8>, Error> {
    Ok(Folder::new(folder)?.read(file_name, 0, None)?)
}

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
    let operator_set = operator_set(&model)?;
    let read = |column| network(graph, operator_set, &folder, column);
    let has_column = graph.input.iter().any(|port| column_height(port).is_some());
    match read(Column::Batch) {
        Err(_) if has_column => Ok(read(Column::Sample)?),
        first => Ok(first?),
    }
}

fn network(
    graph: &proto::Graph,
    operator_set: i64,
    folder: &Folder,
    column: Column,
) -> Result<Network> {
    let mut circuit = Circuit::default();
    let program = Program::new(graph, operator_set, folder, column, &mut circuit)?;
    let inputs =
        program.inputs.iter().map(|it| Tensor::build(it.shape.clone(), |_| circuit.input()));
    let inputs: Vec<Tensor> = inputs.collect::<Result<_>>()?;
    let outputs = program.run(&inputs, &mut circuit)?;
    batch::check(&program)?;
    let outputs: Vec<_> = outputs.iter().flat_map(|tensor| &tensor.entries).collect();
    layers::layered(&circuit, &outputs)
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
