//! Graphs that no exporter at hand writes; `graphs.py` makes them.

use std::path::Path;

use opacert_exchange::read_network;
use serde_json::Value;
use tempfile::TempDir;

use crate::{Samples, assert_values, python};

/// A folder of files named by their numbers, and what to expect of each.
fn graphs(kind: &str) -> (TempDir, Vec<Value>) {
    let folder = tempfile::tempdir().unwrap();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/exchange/graphs.py");
    let printed = python(&[script.to_str().unwrap(), kind, folder.path().to_str().unwrap()]);
    (folder, serde_json::from_slice(&printed).unwrap())
}

#[test]
fn random_graphs_have_the_values_that_onnxruntime_computes() {
    let (folder, expected) = graphs("random");
    let (mut batches_read, mut batches_refused, mut columns) = (0, 0, 0);
    for (index, expected) in expected.into_iter().enumerate() {
        let (batch, samples, as_column): (usize, Samples, Samples) =
            serde_json::from_value(expected).unwrap();
        let name = format!("{index}.onnx");
        match read_network(folder.path(), &name) {
            Ok(network) => {
                let is_column = !as_column.is_empty() && network.inputs() == batch;
                for (point, values) in if is_column { &as_column } else { &samples } {
                    assert_values(&network, point, values, 1e-4, &name);
                }
                batches_read += usize::from(batch > 1 && !is_column);
                columns += usize::from(is_column);
            }
            Err(why) => {
                assert!(batch > 1 && as_column.is_empty(), "{name}: {why}");
                batches_refused += 1;
            }
        }
    }
    assert!(batches_read > 50 && batches_refused > 20, "{batches_read}, {batches_refused}");
    assert!(columns > 50, "{columns}");
}

#[test]
fn operator_set_6_broadcasts_by_its_own_rules() {
    let (folder, expected) = graphs("old");
    assert!(!expected.is_empty());
    for (index, samples) in expected.into_iter().enumerate() {
        let name = format!("{index}.onnx");
        let network =
            read_network(folder.path(), &name).unwrap_or_else(|why| panic!("{name}: {why}"));
        for (point, values) in serde_json::from_value::<Samples>(samples).unwrap() {
            assert_values(&network, &point, &values, 1e-5, &name);
        }
    }
}

#[test]
fn what_could_be_taken_for_another_function_is_refused_by_name() {
    let (folder, reasons) = graphs("odd");
    assert!(!reasons.is_empty());
    for (index, reason) in reasons.iter().map(|reason| reason.as_str().unwrap()).enumerate() {
        let message = read_network(folder.path(), &format!("{index}.onnx")).expect_err(reason);
        assert!(message.to_string().contains(reason), "expected `{reason}`: {message}");
    }
}
