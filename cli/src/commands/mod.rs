//! One module for each subcommand.

mod bound;
mod check;
mod completions;
mod export;
mod import;
mod init;
mod plot;
mod plugins;
mod runs;
mod simulate;
mod verify;

use clap::{CommandFactory, Parser, Subcommand};

use crate::exit::{Error, Status};

/// Tells whether an observer of precision δ can learn a control system's secret, with a proof.
#[derive(Parser)]
#[command(name = "opacert", version, args_override_self = true, after_help = AFTER_HELP)]
pub struct Program {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
To begin:  opacert init && opacert verify problem.toml

Exit codes: 0 opaque or valid, 1 not opaque or invalid, 2 bad input, 3 unknown, 4 internal error.";

#[derive(Subcommand)]
enum Command {
    /// Search for a proof that the system is opaque, or that it leaks
    Verify(verify::Arguments),
    /// Judge a certificate or a witness
    Check(check::Arguments),
    /// Bracket the δ at which the verdict turns
    Bound(bound::Arguments),
    /// Write the obligations as SMT-LIB, MPS and LP, and the networks as ONNX
    Export(export::Arguments),
    /// Draw a barrier, runs and their decoys as SVG files
    Plot(plot::Arguments),
    /// Write secret runs and their decoys as CSV
    Simulate(simulate::Arguments),
    /// List the plugins, show one's parameters, or test one
    Plugins(plugins::Arguments),
    /// Make a certificate of networks in ONNX files, such as PyTorch exports
    Import(import::Arguments),
    /// Write a commented problem to start from
    Init(init::Arguments),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
}

impl Program {
    pub fn run(&self) -> Result<Status, Error> {
        match &self.command {
            Command::Verify(arguments) => verify::run(arguments),
            Command::Check(arguments) => check::run(arguments),
            Command::Bound(arguments) => bound::run(arguments),
            Command::Export(arguments) => export::run(arguments),
            Command::Plot(arguments) => plot::run(arguments),
            Command::Simulate(arguments) => simulate::run(arguments),
            Command::Plugins(arguments) => plugins::run(arguments),
            Command::Import(arguments) => import::run(arguments),
            Command::Init(arguments) => init::run(arguments),
            Command::Completions(arguments) => completions::run(arguments, Self::command()),
        }
    }
}
