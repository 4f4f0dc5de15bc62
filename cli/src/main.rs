//! The `opacert` program: arguments, progress and printing. The mathematics is in the engine.

mod account;
mod commands;
mod config;
mod console;
mod exit;
mod folder;
mod json;
mod options;
mod outlet;
mod overwrite;
mod privacy;
mod progress;
mod report;
mod session;
mod text;

use std::process::ExitCode;

use clap::Parser;
// The built-in plugins. The linker leaves out a crate that is never named.
use opacert_dynamics_linear as _;
use opacert_dynamics_ode as _;
use opacert_dynamics_platoon as _;
use opacert_dynamics_rooms as _;
use opacert_learner_neural as _;
use opacert_learner_polyhedral as _;
use opacert_pwl_adaptive as _;
use opacert_pwl_uniform as _;
use opacert_solver_highs as _;

/// Tells whether an observer of precision δ can learn a control system's secret, with a proof.
#[derive(Parser)]
#[command(name = "opacert", version, args_override_self = true, after_help = AFTER_HELP)]
struct Program {
    #[command(subcommand)]
    command: commands::Command,
}

const AFTER_HELP: &str = "\
To begin:  opacert init && opacert verify problem.toml

Exit codes: 0 opaque or valid, 1 not opaque or invalid, 2 bad input, 3 unknown, 4 internal error.";

fn main() -> ExitCode {
    opacert_host::serve_if_worker();
    exit::on_panic();
    exit::code(Program::parse().command.run()).into()
}
