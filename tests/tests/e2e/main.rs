//! The real program, run as a user would run it. One module for each topic.

mod approximations;
mod automata;
mod bad_plugins;
mod blending;
mod bounding;
mod catalogues;
mod checking;
mod circumstances;
mod config;
mod crossings;
mod damaged_proofs;
mod designs;
mod export;
mod features;
mod finite;
mod functions;
mod further;
mod hindsight;
mod importing;
mod invariance;
mod k_step;
mod keeping;
mod known_answers;
mod large;
mod lifespan;
mod linear;
mod manual;
mod matrices;
mod networks;
mod neural;
mod outcome;
mod plot;
mod plugins;
mod released;
mod repairing;
mod report;
mod resting_on_switches;
mod saving;
mod setting;
mod setup;
mod simulate;
mod solvers;
mod straits;
mod studies;
mod sweeping;
mod typing;
mod unbounded;
mod units;
mod unseen_errors;
mod usage;
mod verifying;
mod well_formed;

/// Opaque from δ = 1 on.
const TANK: &str = r#"delta = 1.5
state.level = [0, 10]
input.inflow = [0, 0.8]
dynamics.level = "0.9*level + inflow"

[output]
gauge = "level"

[sets]
secret = "level < 1"
"#;

const TANK_CERTIFICATE: &str = r#"{
  "format": "opacert-certificate/1",
  "barrier": "max(level - level_hat, level_hat - level - 1)",
  "decoy_start": { "level": "level + 1" },
  "decoy_input": { "inflow": "inflow" }
}"#;

/// A folder with `tank.toml` and its certificate, `tank.json`.
fn tank() -> opacert_tests::Scratch {
    opacert_tests::Scratch::with(&[("tank.toml", TANK), ("tank.json", TANK_CERTIFICATE)])
}
