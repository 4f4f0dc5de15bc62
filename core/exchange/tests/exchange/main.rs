//! Networks in and out of ONNX, with PyTorch and onnxruntime as the judges.

mod export;
mod graphs;
mod import;

use std::path::{Path, PathBuf};
use std::process::Command;

use opacert_model::{Evaluation, Graph, Network, PRECISION, Rational};

/// Points, each with a network's values there.
type Samples = Vec<(Vec<f64>, Vec<f64>)>;

/// What a run of Python prints.
fn python(arguments: &[&str]) -> Vec<u8> {
    // The tests run from TARGET/PROFILE/deps, and the set-up puts Python in TARGET/venv.
    let python =
        std::env::current_exe().unwrap().ancestors().nth(3).unwrap().join("venv/bin/python");
    let output =
        Command::new(python).args(arguments).output().expect("scripts/test.sh installs it");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

/// Asserts that the network's exact values at a point are near the expected ones.
fn assert_values(network: &Network, point: &[f64], expected: &[f64], tolerance: f64, name: &str) {
    let mut graph = Graph::default();
    let arguments: Vec<_> =
        point.iter().map(|x| graph.constant(Rational::from_f64(*x).unwrap())).collect();
    let outputs = network.call(&mut graph, &arguments);
    assert_eq!(outputs.len(), expected.len(), "{name}");
    let roots: Vec<_> = outputs.iter().map(|output| output.0).collect();
    let values = Evaluation::at_point(&graph, &roots, &[], PRECISION);
    for (output, expected) in outputs.into_iter().zip(expected) {
        let value = values.value(output).unwrap().middle().to_f64();
        assert!(
            (value - expected).abs() <= tolerance,
            "{name} at {point:?}: {value}, not {expected}"
        );
    }
}
