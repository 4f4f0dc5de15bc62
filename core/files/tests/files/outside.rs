//! What a problem file only names: a plugin's tables, and networks in other files.

use opacert_files::{
    Expansion, FEATURES, ModelError, Resolver, parse_problem, read_problem, reread_problem,
};
use opacert_model::{Activation, Layer, Network, Rational};

use crate::{PLANT, assert_blames, edited, exact, fingerprint, number, numbers, with_step};

/// Expands to a fixed text, and has one network.
#[derive(Default)]
pub struct Outside {
    toml: String,
    asked: Vec<String>,
    delta: Option<Rational>,
}

impl Resolver for Outside {
    fn expand(&mut self, plugin: &str, parameters: &str) -> Result<Expansion, ModelError> {
        self.asked.extend([plugin.into(), parameters.into()]);
        if parameters.contains("gian") {
            return Err(ModelError {
                reason: "unknown parameter".into(),
                parameter: Some("gian".into()),
            });
        }
        Ok(Expansion { toml: self.toml.clone(), note: Some("Sampled.\ndelta = 9".into()) })
    }

    fn network(&mut self, file_name: &str) -> Result<Network, String> {
        let layer = Layer::new(
            vec![numbers("1/3 0.100000001490116119384765625")],
            numbers("-2"),
            Activation::Linear,
        );
        (file_name == "net.onnx")
            .then(|| Network { layers: vec![layer] })
            .ok_or("no such file".into())
    }

    fn default_delta(&self) -> Option<Rational> {
        self.delta.clone()
    }
}

const MODELLED: &str = r#"delta = 1
[model]
plugin = "tank"
gain = +0.100_000_000_000_000_000_1
rows = [[1, 2e-3], ["a"]]
[model.rates]
level = "leak*levl"
[definitions]
leak = "half/2"
[state]
level = [0, 1]
[output]
y = "level"
[sets]
secret = "level < 0.5"
"#;

const EXPANSION: &str =
    "[definitions]\nhalf = 0.5\n[dynamics]\nlevel = \"leak*level + u\"\n[input]\nu = [0, 1]";

pub fn tank(toml: &str) -> Outside {
    Outside { toml: toml.into(), ..Outside::default() }
}

#[test]
fn a_plugin_gets_exact_parameters_and_its_tables_join_the_users() {
    let mut outside = tank(EXPANSION);
    let file = read_problem(MODELLED, &mut outside).unwrap();
    let parameters = "gain = 0.1000000000000000001\nrows = [\n  [1, 2e-3],\n  [\"a\"],\n]\nrates = { level = \"leak*levl\" }\n";
    assert_eq!(outside.asked, ["tank", parameters]);
    assert_eq!(exact(&file.problem.graph, file.problem.dynamics[0], "1 2"), number("2.25"));
    let solved = file.as_solved(&Rational::ONE);
    assert!(solved.contains("model_note = \"Sampled. delta = 9\"\n"), "{solved}");
    assert_eq!(fingerprint(&parse_problem(&solved).unwrap()), fingerprint(&file.problem));
}

#[test]
fn a_fault_in_an_expansion_names_the_plugin() {
    for (old, new, culprit, words) in [
        (
            "+ u",
            "+ w",
            "\"tank\"",
            "unknown name `w` (in `dynamics.level`, which the plugin `tank` wrote)",
        ),
        ("[0, 1]", "[1, 0]", "\"tank\"", "reversed (in `input.u`, which the plugin `tank` wrote)"),
        ("[0, 1]", "[0, 1", "\"tank\"", "in what the plugin `tank` wrote"),
        (
            "[input]",
            "[notion]",
            "\"tank\"",
            "unknown key `notion` (in what the plugin `tank` wrote)",
        ),
        ("u = [", "w = [", "\"tank\"", "give its bounds under `[input]`"),
        ("half =", "leak =", "leak", "the plugin `tank` supplies `leak` too"),
        ("leak*level + u", "leak*levl", "levl", "did you mean `level`?"),
    ] {
        let error = read_problem(MODELLED, &mut tank(&edited(EXPANSION, old, new))).unwrap_err();
        assert_blames(&error, MODELLED, culprit, words);
    }
}

#[test]
fn a_fault_in_the_model_table_points_at_its_key() {
    for (old, new, culprit, words) in [
        ("gain", "gian", "gian", "unknown parameter"),
        ("\"tank\"", "\"./tank.so\"", "\"./tank.so\"", "never a path"),
        ("plugin = \"tank\"", "", "[model]", "`plugin` is missing"),
    ] {
        let text = edited(MODELLED, old, new);
        assert_blames(
            &read_problem(&text, &mut tank(EXPANSION)).unwrap_err(),
            &text,
            culprit,
            words,
        );
    }
}

#[test]
fn a_networks_file_is_written_inline_as_solved() {
    let text = with_step("N(x, speed)") + "[networks]\nN = \"net.onnx\"";
    let file = read_problem(&text, &mut Outside::default()).unwrap();
    assert_eq!(
        exact(&file.problem.graph, file.problem.dynamics[0], "6 1"),
        number("0.100000001490116119384765625")
    );
    let again = parse_problem(&file.as_solved(&file.problem.delta)).unwrap();
    assert_eq!(fingerprint(&again), fingerprint(&file.problem));

    for (name, words) in [
        ("'other.onnx'", "cannot read `other.onnx`: no such file"),
        ("'../net.onnx'", "own folder"),
        ("'/net.onnx'", "own folder"),
        ("'C:\\net.onnx'", "own folder"),
    ] {
        let text = edited(&text, "\"net.onnx\"", name);
        assert_blames(
            &read_problem(&text, &mut Outside::default()).unwrap_err(),
            &text,
            name,
            words,
        );
    }
}

#[test]
fn a_default_delta_serves_only_where_the_file_has_none() {
    let mut outside = Outside { delta: Some(number("1/3")), ..Outside::default() };
    for (text, expected) in [(PLANT.into(), "0.5"), (edited(PLANT, "delta = 0.5", ""), "1/3")] {
        assert_eq!(read_problem(&text, &mut outside).unwrap().problem.delta, number(expected));
    }
}

#[test]
fn the_note_is_saved_as_a_key_but_only_for_readers_that_know_it() {
    let mut outside = Outside { toml: EXPANSION.into(), ..Outside::default() };
    let file = read_problem(MODELLED, &mut outside).unwrap();
    let note = |features: &[&str]| {
        let features: Vec<String> = features.iter().map(|name| name.to_string()).collect();
        reread_problem(&file.as_solved_for(&Rational::ONE, &features)).unwrap().note
    };
    assert_eq!(note(FEATURES).as_deref(), Some("Sampled. delta = 9"));
    assert_eq!(note(&[]), None);
}
