//! Files as people save and type them, and files past the limits.

use opacert_tests::Scratch;

use crate::{TANK, TANK_CERTIFICATE, tank};

const CHECK: [&str; 5] = ["check", "tank.toml", "tank.json", "--out", "out"];

fn as_windows_saves(text: &str) -> [Vec<u8>; 2] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into()]
}

#[test]
fn line_ends_and_encodings_leave_a_proof_good() {
    let scratch = tank();
    scratch.opacert(&CHECK).exits(0);
    let files = [
        ("tank.toml", format!("# Füllstand in m³\n{TANK}")),
        ("tank.json", TANK_CERTIFICATE.into()),
        ("proof", scratch.read("out/proof")),
    ];
    for way in 0..2 {
        files.iter().for_each(|(name, text)| scratch.write(name, &as_windows_saves(text)[way]));
        scratch
            .opacert(&["check", "tank.toml", "tank.json", "--proof", "proof"])
            .exits(0)
            .prints("exact");
    }
}

#[test]
fn other_scripts_and_spellings_reach_a_proof_that_replays() {
    let problem = TANK
        .replace("0.9*level", "9e-1*level**1 − .0")
        .replace("level", "水位")
        .replace("inflow", "φ₁");
    let certificate = TANK_CERTIFICATE.replace("level", "水位").replace("inflow", "φ₁");
    let scratch = Scratch::with(&[("tank.toml", &problem), ("tank.json", &certificate)]);
    scratch.opacert(&CHECK).exits(0);
    scratch
        .opacert(&["check", "out/problem.toml", "out/certificate.json", "--proof", "out/proof"])
        .exits(0);
    scratch.opacert(&["verify", "tank.toml", "--delta", "0.5"]).exits(1).prints("水位");
}

#[test]
fn a_slip_is_refused_with_its_line_and_its_cause() {
    for (old, new, place, cause) in [
        ("1.5", "1,5", "1:10", "a point, not a comma"),
        ("0.9*", "0,9*", "4:20", "a point, not a comma"),
        ("0.9*", "2", "4:20", "`2*level`"),
        ("0.9*level", "level(t+1)", "4:19", "no time index"),
        ("dynamics.level", "dynamics.level(t+1)", "4:", "the state's name alone"),
        ("+ inflow", "+ inlfow", "4:31", "did you mean `inflow`?"),
        ("\"level\"", "“level”", "7:9", "typographic quotes"),
        ("\"level\"", "\"level + inflow\"", "7:18", "an output cannot depend on an input"),
        ("level < 1", "level = 1", "10:17", "write `==`"),
        ("level < 1", "level < 1 && level > 0", "10:21", "write `and`"),
    ] {
        let scratch = Scratch::with(&[("tank.toml", &TANK.replace(old, new))]);
        scratch
            .opacert(&["verify", "tank.toml"])
            .is_refused(cause)
            .logs(&format!("tank.toml:{place}"));
    }
}

#[test]
fn a_slip_in_a_models_formula_is_shown_where_it_was_typed() {
    let model = "\n[model]\nplugin = \"ode\"\ndt = 1\nmethod = \"rk4\"\nderivatives.level = \"inflow - levl\"";
    let problem = TANK.replace("dynamics.level = \"0.9*level + inflow\"", "") + model;
    let scratch = Scratch::with(&[("tank.toml", &problem)]);
    scratch
        .opacert(&["verify", "tank.toml"])
        .is_refused("did you mean `level`?")
        .logs("tank.toml:16:31");
}

#[test]
fn an_unused_input_gets_a_warning_and_a_verdict() {
    let scratch = Scratch::with(&[
        ("tank.toml", &TANK.replace(" + inflow", "")),
        ("tank.json", TANK_CERTIFICATE),
    ]);
    scratch.opacert(&CHECK).exits(0).logs("warning: nothing uses the input `inflow`");
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let many = |count: usize, part: fn(usize) -> String| (0..count).map(part).collect::<String>();
    let network = format!(
        "[networks]\nN = [{{ weights = [[{}]], bias = [0] }}]\n[sets]",
        "0,".repeat(250_000)
    );
    for (old, new, reason) in [
        ("[sets]", "#".repeat(17 << 20), "the limit is 16 MiB"),
        ("0.9", "(".repeat(100_000), "the limit is 200 levels"),
        ("0.9", "1e999999999".into(), "the limit is 400"),
        ("0.9", "level^1000000".into(), "the limit is 1000"),
        (
            "[output]",
            many(1000, |i| format!("state.x{i} = [0, 1]\n")) + "[output]",
            "too many states",
        ),
        (
            "level < 1",
            many(10_001, |i| format!("level == {i} or ")) + "0 > 1",
            "too many comparisons",
        ),
        ("[sets]", network, "too many weights"),
    ] {
        let scratch = Scratch::with(&[("tank.toml", &TANK.replace(old, &new))]);
        let run = scratch.opacert(&["verify", "tank.toml"]);
        assert!(run.is_refused(reason).stderr.len() < 2000, "a long line is cut short");
    }
}

#[test]
fn long_and_doubling_definitions_reach_a_proof() {
    let chain: String =
        (1..=3000).map(|i| format!("d{i} = \"(d{0} + d{0})/2\"\n", i - 1)).collect();
    let problem =
        TANK.replace("0.9*level", "0.9*d3000") + "[definitions]\nd0 = \"level\"\n" + &chain;
    let scratch = Scratch::with(&[("tank.toml", &problem), ("tank.json", TANK_CERTIFICATE)]);
    scratch.opacert(&CHECK).exits(0).prints("exact");
}
