//! The `opacert` program: arguments, progress and printing. The mathematics is in the engine.

mod commands;
mod config;
mod console;
mod exit;
mod options;
mod output;
mod progress;
mod session;
mod text;

use std::process::ExitCode;

use clap::Parser;
// The built-in plugins. The linker leaves out a crate that is never named.
use opacert_dynamics_automaton as _;
use opacert_dynamics_linear as _;
use opacert_dynamics_ode as _;
use opacert_dynamics_platoon as _;
use opacert_dynamics_rooms as _;
use opacert_learner_catalogue as _;
use opacert_learner_finite as _;
use opacert_learner_flowpipe as _;
use opacert_learner_linear as _;
use opacert_learner_neural as _;
use opacert_learner_polyhedral as _;
use opacert_pwl_adaptive as _;
use opacert_pwl_uniform as _;
use opacert_solver_highs as _;

fn main() -> ExitCode {
    opacert_host::serve_if_worker();
    exit::on_panic();
    exit::with_parent();
    exit::code(commands::Program::parse().run()).into()
}
