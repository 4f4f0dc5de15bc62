//! Files that we write.

use std::fs;

use opacert_exchange::{Float, read_network, write_network};
use opacert_model::{Activation, Layer, Network, Normalization, Rational};

use crate::{assert_values, python};

const RUN_IN_ONNXRUNTIME: &str = "
import json, sys, numpy, onnxruntime
session = onnxruntime.InferenceSession(sys.argv[1])
run = lambda point: session.run(['output'], {'input': numpy.array([point], sys.argv[2])})[0][0]
print(json.dumps([run(point).tolist() for point in json.loads(sys.argv[3])]))
";

/// Its weights are multiples of one over `denominator`.
fn random_network(widths: &[usize], denominator: u64) -> Network {
    let mut random = fastrand::Rng::with_seed(denominator);
    let mut row =
        |length| (0..length).map(|_| Rational::new(random.i64(-20..=20), denominator)).collect();
    let layers = widths.windows(2).enumerate().map(|(index, pair)| {
        let weights = (0..pair[1]).map(|_| row(pair[0])).collect();
        Layer::new(weights, row(pair[1]), Activation::usual(index + 2 == widths.len()))
    });
    Network { layers: layers.collect() }
}

/// A layer of each activation, two of them normalized, then a mixed one, and tanh to end with.
fn varied_network(denominator: u64) -> Network {
    use Activation::{Linear, Relu, Sigmoid, Tanh};
    let mut network = random_network(&[3, 4, 4, 4, 4, 2], denominator);
    let kinds =
        [&[Tanh; 4][..], &[Sigmoid; 4], &[Relu; 4], &[Tanh, Tanh, Relu, Linear], &[Tanh; 2]];
    for (layer, kinds) in network.layers.iter_mut().zip(kinds) {
        layer.activations = kinds.into();
    }
    for layer in &mut network.layers[1..3] {
        let variance = (2..6).map(|it| Rational::new(it, 4)).collect();
        let mean = layer.bias.iter().rev().cloned().collect();
        layer.normalization = Some(Normalization { mean, variance });
    }
    network
}

#[test]
fn onnxruntime_gives_our_values() {
    assert_onnxruntime_agrees(&random_network(&[3, 8, 5, 2], 30));
    assert_onnxruntime_agrees(&varied_network(30));
}

fn assert_onnxruntime_agrees(network: &Network) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("network.onnx");
    let mut random = fastrand::Rng::with_seed(2);
    let points: Vec<[f64; 3]> =
        (0..20).map(|_| [(); 3].map(|()| f64::from(random.i8(..)) / 32.0)).collect();
    for (float, name, tolerance) in
        [(Float::Single, "float32", 1e-5), (Float::Double, "float64", 1e-13)]
    {
        fs::write(&path, write_network("N", network, float).unwrap().bytes).unwrap();
        let printed = python(&[
            "-c",
            RUN_IN_ONNXRUNTIME,
            path.to_str().unwrap(),
            name,
            &format!("{points:?}"),
        ]);
        let values: Vec<Vec<f64>> = serde_json::from_slice(&printed).unwrap();
        assert_eq!(values.len(), points.len());
        for (point, expected) in points.iter().zip(values) {
            assert_values(network, point, &expected, tolerance, name);
        }
    }
}

#[test]
fn binary_weights_come_back_unchanged() {
    let folder = tempfile::tempdir().unwrap();
    let mut smooth = varied_network(16);
    // A linear neuron would be read as part of the next layer's sums.
    smooth.layers[3].activations[3] = Activation::Sigmoid;
    for network in [random_network(&[2, 1], 16), random_network(&[4, 16, 16, 3], 16), smooth] {
        for float in [Float::Single, Float::Double] {
            let exported = write_network("N", &network, float).unwrap();
            assert_eq!(exported.rounding, None);
            fs::write(folder.path().join("N.onnx"), exported.bytes).unwrap();
            assert_eq!(read_network(folder.path(), "N.onnx").unwrap(), network);
        }
    }
}

#[test]
fn rounding_is_reported_and_overflow_refused() {
    let with_weight = |weight: &str| Network {
        layers: vec![Layer::new(
            vec![vec![weight.parse().unwrap()]],
            vec![Rational::ONE],
            Activation::Linear,
        )],
    };
    let rounding = write_network("N", &with_weight("0.1"), Float::Single).unwrap().rounding;
    assert_eq!(rounding.unwrap(), "1 of 2 weights are rounded to float32, by up to about 1.5e-9");
    let refusal = write_network("N", &with_weight("1e39"), Float::Single).unwrap_err();
    assert_eq!(refusal.to_string(), "a weight is too large for float32");

    let mut network = with_weight("1");
    let (mean, variance) = (vec![Rational::ZERO], vec!["1e-50".parse().unwrap()]);
    network.layers[0].normalization = Some(Normalization { mean, variance });
    let refusal = write_network("N", &network, Float::Single).unwrap_err();
    assert_eq!(refusal.to_string(), "a variance is too small for float32");
}

#[test]
fn a_network_is_read_up_to_the_limit_and_refused_past_it() {
    let folder = tempfile::tempdir().unwrap();
    let read = |widths: &[usize]| {
        let exported = write_network("N", &random_network(widths, 16), Float::Single).unwrap();
        fs::write(folder.path().join("N.onnx"), exported.bytes).unwrap();
        read_network(folder.path(), "N.onnx")
    };
    assert_eq!(read(&[4, 495, 495, 1]).unwrap().layers.len(), 3);
    assert!(
        read(&[4, 500, 500, 1]).unwrap_err().to_string().contains("the limit is 250000 weights")
    );
}
