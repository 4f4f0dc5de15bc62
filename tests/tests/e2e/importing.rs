//! Networks that PyTorch exported, as certificates and within a plant.

use std::fs;

use opacert_tests::{Run, Scratch, root};
use serde_json::json;

const EXAMPLE: &str = "examples/import";
const FIXTURES: &str = "core/exchange/tests/fixtures";

fn copy(scratch: &Scratch, folder: &str, names: &[&str]) {
    for name in names {
        scratch.write(name, fs::read(root().join(folder).join(name)).unwrap());
    }
}

fn example() -> Scratch {
    let scratch = Scratch::default();
    copy(&scratch, EXAMPLE, &["problem.toml", "B.onnx", "p.onnx", "q.onnx"]);
    scratch
}

fn import(scratch: &Scratch, options: &str) -> Run {
    scratch.opacert(
        &["import", "problem.toml"].into_iter().chain(options.split(' ')).collect::<Vec<_>>(),
    )
}

#[test]
fn trained_networks_are_imported_and_judged() {
    let scratch = example();
    import(&scratch, "--barrier B.onnx --start p.onnx --input q.onnx --out c.json")
        .exits(0)
        .prints("opacert check problem.toml c.json");
    let check =
        |delta| scratch.opacert(&["check", "problem.toml", "c.json", "--json", "--delta", delta]);
    assert_eq!(check("1.5").exits(0).json()["assurance"], "exact");
    assert_eq!(check("0.9").exits(1).json()["failed"], json!(["outputs-close"]));
}

#[test]
fn arguments_can_be_named_and_inputs_copied() {
    let run = import(
        &example(),
        "--barrier B.onnx --start p.onnx --barrier-args -level/4,level_hat-level",
    );
    let certificate = run.exits(0).json();
    assert_eq!(certificate["barrier"], "B(-level/4, level_hat-level)");
    assert_eq!(certificate["decoy_input"], json!({ "inflow": "inflow" }));
}

#[test]
fn a_network_may_give_only_the_inputs_that_are_not_observed() {
    let scratch = example();
    let problem = scratch.read("problem.toml").replace("[input]", "[input]\nrain = [0, 0.1]");
    scratch.write(
        "problem.toml",
        format!("observed_inputs = ['rain']\n{}", problem.replace("+ inflow", "+ inflow + rain")),
    );
    let run = import(
        &scratch,
        "--barrier B.onnx --start p.onnx --input q.onnx --input-args level,level_hat,inflow",
    );
    assert_eq!(
        run.exits(0).json()["decoy_input"],
        json!({ "inflow": "q(level, level_hat, inflow)" })
    );
}

#[test]
fn what_does_not_fit_is_refused_and_nothing_is_written() {
    let scratch = example();
    copy(&scratch, FIXTURES, &["controller-script.onnx"]);
    let before = scratch.list("");
    for (options, reason) in [
        ("--barrier q.onnx", "takes 3 values, which does not fit `B(level, level_hat)`"),
        ("--barrier controller-script.onnx", "gives 2 values, and must give 1"),
        ("--barrier B.onnx --barrier-args level,inflow", "the barrier cannot depend on an input"),
        ("--barrier problem.toml", "not an ONNX model"),
        ("--barrier absent.onnx", "cannot read absent.onnx"),
    ] {
        import(&scratch, &format!("{options} --start p.onnx --out c.json")).is_refused(reason);
    }
    import(&scratch, "--barrier B.onnx --start p.onnx --out p.onnx").is_refused("p.onnx");
    assert_eq!(scratch.list(""), before);
}

#[test]
fn a_plants_network_is_read_from_its_folder_and_saved_inline() {
    let scratch = example();
    let problem = scratch.read("problem.toml").replace("+ inflow", "+ valve(level, 2, inflow)");
    scratch.write("plant/problem.toml", problem + "[networks]\nvalve = \"q.onnx\"");
    let verify = ["verify", "plant/problem.toml", "--delta", "0.5", "--out", "out"];
    scratch.opacert(&verify).is_refused("cannot read `q.onnx`");

    fs::rename(scratch.path("q.onnx"), scratch.path("plant/q.onnx")).unwrap();
    scratch.opacert(&verify).exits(1);
    fs::remove_dir_all(scratch.path("plant")).unwrap();
    scratch
        .opacert(&["check", "out/problem.toml", "out/witness.json", "--proof", "out/proof"])
        .exits(0);
}
