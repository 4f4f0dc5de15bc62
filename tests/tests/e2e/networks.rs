//! Networks that are more than plain ReLU layers.

use std::fs;

use opacert_tests::{Scratch, folder_with, root, test_library};

use crate::{TANK, TANK_CERTIFICATE};

/// In each of these problems, the secret is whether the outputs come from the network or from a
/// table of its values to 8 places. So it is opaque at 1e-5 only if the network is read right.
#[test]
fn each_kind_of_file_is_read_right_and_saved_whole() {
    let folders: Vec<_> = fs::read_dir(root().join("tests/inputs/networks")).unwrap().collect();
    assert_eq!(folders.len(), 7);
    for folder in folders {
        let folder = folder.unwrap().path();
        let problem = fs::read_to_string(folder.join("problem.toml")).unwrap();
        let shifted = problem.replace("if(real == 1, ", "if(real == 1, 0.001 + ");
        let scratch = Scratch::with(&[("problem.toml", &problem), ("shifted.toml", &shifted)]);
        fs::copy(folder.join("net.onnx"), scratch.path("net.onnx")).unwrap();
        scratch.opacert(&["verify", "problem.toml", "--out", "out"]).exits(0);
        scratch.opacert(&["verify", "shifted.toml"]).exits(1);
        let replay = ["check", "out/problem.toml", "out/certificate.json", "--proof", "out/proof"];
        scratch.opacert(&replay).exits(0);
    }
}

/// The tank, with a gauge that reads `level/√2` through a network.
fn normalized_tank() -> String {
    let layers =
        "[{ activation = 'relu', weights = [[1]], mean = [0], variance = [2], bias = [0] }]";
    TANK.replace("gauge = \"level\"", "gauge = 'N(level)'") + "[networks]\nN = " + layers
}

#[test]
fn a_variances_root_is_not_rounded() {
    let scratch = Scratch::with(&[("p.toml", &normalized_tank()), ("c.json", TANK_CERTIFICATE)]);
    // 1/√2 is 0.70710678118654752…, and the nearest float64 is 0.70710678118654757….
    for (delta, code) in [("0.707106781186547525", 0), ("0.707106781186547524", 1)] {
        scratch.opacert(&["check", "p.toml", "c.json", "--delta", delta]).exits(code);
    }
}

#[test]
fn a_learner_that_does_not_list_the_feature_is_not_sent_the_problem() {
    let scratch = Scratch::with(&[("p.toml", &normalized_tank())]);
    let plugins = folder_with(&[test_library("misbehaving")]);
    let line = "verify p.toml --learner learner-panics --timeout 3 --plugin-dir";
    let run = scratch.opacert(&line.split(' ').chain(plugins.path().to_str()).collect::<Vec<_>>());
    run.exits(3).prints("`N` is not a plain ReLU network");
}
