//! Files that are read, though they may ask another question than was meant.

use opacert_files::{
    Error, Expansion, ModelError, Resolver, parse_problem, read_evidence, read_problem,
};
use opacert_model::Network;

use crate::outside::{Outside, tank};
use crate::{CERTIFICATE, PLANT, assert_blames, assert_refused, edited, plant, with_step};

const NETWORK: &str = "[networks]\nN = [{ weights = [[1,2, 3]], bias = [0] }]\n";
const MODEL: &str = "[model]\nplugin = 'tank'\n";

fn slips(text: &str, resolver: &mut dyn Resolver) -> Vec<Error> {
    read_problem(text, resolver).unwrap_or_else(|why| panic!("{}", why.render("file", text))).slips
}

#[track_caller]
fn assert_slip(text: &str, culprit: &str, words: &str) {
    let slips = slips(text, &mut Outside::default());
    assert_eq!(slips.len(), 1, "{slips:?} in\n{text}");
    assert_blames(&slips[0], text, culprit, words);
}

#[track_caller]
fn assert_plain(text: &str) {
    assert_eq!(slips(text, &mut Outside::default()), [], "in\n{text}");
}

fn under(table: &str, line: &str) -> String {
    edited(PLANT, &format!("[{table}]\n"), &format!("[{table}]\n{line}\n"))
}

#[test]
fn a_comma_that_could_be_a_point_is_a_slip() {
    for (formula, words) in [
        ("min(ahead, 0,9)", "write `0.9` for one number, or `0, 9`, with a space, for two"),
        ("max(-0,9,ahead)", "`0.9`"),
        ("max(ahead, 0,9*x)", "`0.9`"),
        ("max(2*0,9, ahead)", "`0.9`"),
        ("max(x^1,5, ahead)", "`1.5`"),
        ("1 + abs(min(max(0,1), 1,5e-3, ahead))", "`1.5e-3`"),
        ("min(ahead, 1,250)", "`1.250` or `1250`"),
        ("min(ahead, 1,250.5)", "write `1250.5` for one"),
        ("clamp(ahead, 0,05)", "`0.05`"),
        ("N(ahead, 1,000)", "`1000`"),
    ] {
        let text = with_step(formula) + NETWORK;
        assert_slip(&text, ",", words);
        assert!(parse_problem(&text).is_ok(), "a stored problem stays readable");
    }
    for (old, new) in [
        ("delta = 0.5", "delta = 'min(1, 0,5)'"),
        ("dt = 0.1", "dt = 'max(0,1, 0)'"),
        ("[0, 10]", "[0, 'max(1, 9,5)']"),
        ("x < 1", "x < max(speed, 0,5)"),
        ("u = [-1, 1]", "u = { values = [0,5, 1] }"),
        ("u = [-1, 1]", "u.values = [\n  -1,5,\n  2,\n]"),
    ] {
        assert_slip(&edited(PLANT, old, new), ",", "may be a decimal point");
    }
}

#[test]
fn a_comma_with_one_reading_is_none() {
    for formula in [
        "clamp(ahead,0,1)",
        "clamp(ahead, 0,1)",
        "max(0,1-ahead)",
        "if(ahead>0,1,0)",
        "N(ahead,0,5)",
        "max(0.5,1,ahead)",
        "max(1,0.5,ahead)",
        "max(ahead,0,-1)",
        "max(ahead, 0, 9)",
        "max(clamp(ahead,0,1), min(0,1), x)",
    ] {
        assert_plain(&(with_step(formula) + NETWORK));
    }
    for input in ["[0,5]", "{ values = [0,1,2] }", "{ values = [ 0,5 ] }", "{ values = [0,-1, 1] }"]
    {
        assert_plain(&edited(PLANT, "u = [-1, 1]", &format!("u = {input}")));
    }
}

#[test]
fn only_the_users_own_commas_are_doubted() {
    let rewritten = "definitions.rate = '2*min(x, 0,9)'";
    let typed = format!("{PLANT}{MODEL}[model.rates]\nx = 'min(x, 0,9)'");
    let found = slips(&typed, &mut tank(rewritten));
    assert_eq!(
        found.iter().map(|it| it.line(&typed)).collect::<Vec<_>>(),
        [Some(typed.lines().count())]
    );
    assert_eq!(slips(&format!("{PLANT}{MODEL}"), &mut tank(rewritten)), []);
    // However a certificate is read, it is that reading which is proved.
    let certificate = edited(CERTIFICATE, "N(x, x_hat)", "min(x, 0,9)");
    assert!(read_evidence(&certificate, &plant()).is_ok());
}

#[test]
fn a_setting_that_nothing_uses_is_a_slip() {
    for table in ["constants", "definitions", "output"] {
        for line in ["horizon = 3", "horizon = '3'", "delta = '1/3'", "delta = '2*dt'"] {
            let words = format!("of `[{table}]` here, and not the setting");
            assert_slip(&under(table, line), line.split(' ').next().unwrap(), &words);
        }
    }
    for line in ["horizon = 3", "norm = 'max'", "observed_inputs = ['u']", "delta = { y = 1 }"] {
        for table in ["[model.definitions]", "[model.updates]", "[model.a.b]", "[[model.parts]]"] {
            let text = format!("{PLANT}{MODEL}{table}\n{line}");
            assert_slip(&text, line.split(' ').next().unwrap(), "not the setting");
        }
    }
    assert_slip(&format!("{PLANT}{MODEL}[model.a]\nwindow = 'x < 5'"), "window", "under `[sets]`");
    // An output's label is no name, so a use of the name does not excuse it.
    let steered = under("output", "delta = 0.1").replace("speed", "delta");
    assert_slip(&steered, "delta", "of `[output]`");
}

#[test]
fn a_name_that_is_used_is_none() {
    assert_plain(&PLANT.replace("speed", "delta"));
    assert_plain(&PLANT.replace("dt", "horizon"));
    assert_plain(&PLANT.replace("push", "norm"));
    assert_plain(&under("output", "norm = 'abs(x)'\ndelta = 'x - speed'"));
    assert_plain(&under("definitions", "norm = 'abs(x)'"));
    let for_evidence = edited(
        &under("constants", "Delta = 1"),
        "[definitions]",
        "[definitions]\ngap = 'x - Delta'",
    );
    assert_plain(&for_evidence);
    assert_plain(&under("constants", "window = 5\ninitial = '1/3'"));
    assert_plain(&edited(&under("constants", "delta = 1"), "0.5", "'delta/2'"));
    assert_plain(&format!("{PLANT}{MODEL}horizon = 3"));
    assert_plain(&format!("{PLANT}{MODEL}definitions.delta = 3\nrates.x = 'delta*x'"));
    let for_the_plugin = under("constants", "delta = 1") + MODEL;
    assert_eq!(slips(&for_the_plugin, &mut tank("definitions.rate = 'delta*x'")), []);
}

#[test]
fn a_plugin_may_give_its_own_meaning_to_a_settings_name() {
    struct Geared;
    impl Resolver for Geared {
        fn expand(&mut self, _: &str, given: &str) -> Result<Expansion, ModelError> {
            let gain = if given.contains("delta = 3") { 3 } else { 1 };
            tank(&format!("definitions.gain = {gain}")).expand("", "")
        }

        fn network(&mut self, _: &str) -> Result<Network, String> {
            unreachable!("these problems have no network")
        }
    }
    let text = format!("{PLANT}{MODEL}[model.gains]\ndelta = 3\nhorizon = 3");
    let found = slips(&text, &mut Geared);
    assert_eq!(found.len(), 1);
    assert_blames(&found[0], &text, "horizon", "of `[model.gains]`");
}

#[test]
fn a_misplaced_key_is_named_as_the_cause_of_a_refusal() {
    for table in ["constants", "state", "input", "definitions", "dynamics", "output"] {
        assert_refused(&under(table, "initial = 'x == 0'"), "initial", "a set goes under `[sets]`");
        assert_refused(&under(table, "norm = 'max'"), "norm", "a setting goes at the top");
    }
    let mode = edited(PLANT, "[input]\nu = [-1, 1]", "[input.u]\nvalues = [0, 1]\nhorizon = 3");
    assert_refused(&mode, "horizon", "of `[input.u]` here");
}
