//! Files that PyTorch exported; `fixtures/make.py` made them.

use std::collections::BTreeMap;
use std::fs;

use opacert_exchange::read_network;
use opacert_model::{Activation, Rational};

use crate::{Samples, assert_values, fixtures};

const SIDE_FILE: &str = "plain-dynamo.onnx.data";

#[test]
fn both_exporters_give_the_values_that_pytorch_computes() {
    let text = fs::read_to_string(fixtures().join("values.json")).unwrap();
    let models: BTreeMap<String, Samples> = serde_json::from_str(&text).unwrap();
    assert_eq!(models.len(), 10);
    for (model, samples) in models {
        for name in ["dynamo", "script"].map(|exporter| format!("{model}-{exporter}.onnx")) {
            let network =
                read_network(&fixtures(), &name).unwrap_or_else(|why| panic!("{name}: {why}"));
            // These have constants such as 0.1, which the exporters round to float32.
            let tolerance = if ["controller", "pair", "actor"].contains(&model.as_str()) {
                1e-7
            } else {
                1e-14
            };
            for (point, expected) in &samples {
                assert_values(&network, point, expected, tolerance, &name);
            }
        }
    }
}

#[test]
fn plain_layers_keep_their_shapes_and_the_exact_weights_of_the_side_file() {
    let network = read_network(&fixtures(), "plain-dynamo.onnx").unwrap();
    assert_eq!(network, read_network(&fixtures(), "plain-script.onnx").unwrap());
    assert_eq!(
        network.layers.iter().map(|layer| layer.bias.len()).collect::<Vec<_>>(),
        [18, 18, 2]
    );
    let bytes = fs::read(fixtures().join(SIDE_FILE)).unwrap();
    let stored = bytes
        .as_chunks()
        .0
        .iter()
        .map(|four| Rational::from_f64(f32::from_le_bytes(*four).into()).unwrap());
    let middle = network.layers[1].weights.concat();
    assert!(stored.collect::<Vec<_>>().windows(middle.len()).any(|run| run == middle));
}

#[test]
fn a_tanh_layer_keeps_its_shape() {
    let layers = read_network(&fixtures(), "tanh.onnx").unwrap().layers;
    let activations: Vec<_> = layers.iter().map(|layer| &layer.activations[..]).collect();
    assert_eq!(activations, [&[Activation::Tanh; 3][..], &[Activation::Linear]]);
}

#[test]
fn a_side_file_must_be_whole_finite_and_in_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    let side_file = folder.path().join(SIDE_FILE);
    fs::copy(fixtures().join("plain-dynamo.onnx"), folder.path().join("renamed.onnx")).unwrap();
    let assert_refused = |reason: &str| {
        let message = read_network(folder.path(), "renamed.onnx").unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    };
    assert_refused("cannot read the side file `plain-dynamo.onnx.data`");

    let length = fs::read(fixtures().join(SIDE_FILE)).unwrap().len();
    fs::write(&side_file, vec![0; length - 1]).unwrap();
    assert_refused("values that the shape calls for");
    fs::write(&side_file, vec![0xff; length]).unwrap();
    assert_refused("a value is NaN");

    fs::remove_file(&side_file).unwrap();
    std::os::unix::fs::symlink(fixtures().join(SIDE_FILE), &side_file).unwrap();
    assert_refused("outside the folder");
}

#[test]
fn what_is_not_a_model_in_the_folder_is_refused() {
    for (name, reason) in [
        ("make.py", "not an ONNX model"),
        ("../../Cargo.toml", "outside the folder"),
        ("absent.onnx", "No such file"),
    ] {
        let message = read_network(&fixtures(), name).unwrap_err().to_string();
        assert!(message.contains(reason), "{name}: {message}");
    }
}

#[test]
fn damaged_files_are_read_or_refused_without_a_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let folder = tempfile::tempdir().unwrap();
    let (mut read, mut refused) = (0, 0);
    for name in [
        "controller-script",
        "pair-script",
        "pair-dynamo",
        "viewed-script",
        "viewed-dynamo",
        "pieces-script",
        "actor-script",
        "../../../../tests/inputs/networks/conv-dense/net",
        "../../../../tests/inputs/networks/opset-6/net",
    ] {
        let whole = fs::read(fixtures().join(format!("{name}.onnx"))).unwrap();
        for _ in 0..1500 {
            let mut bytes = whole.clone();
            for _ in 0..random.usize(1..3) {
                bytes[random.usize(..whole.len())] =
                    if random.bool() { random.u8(..6) } else { random.u8(..) };
            }
            fs::write(folder.path().join("damaged.onnx"), bytes).unwrap();
            match read_network(folder.path(), "damaged.onnx") {
                Ok(_) => read += 1,
                Err(_) => refused += 1,
            }
            // Writing over a file makes some file systems wait for the disk.
            fs::remove_file(folder.path().join("damaged.onnx")).unwrap();
        }
    }
    assert!(read > 100 && refused > 100, "{read} read, {refused} refused");
}
