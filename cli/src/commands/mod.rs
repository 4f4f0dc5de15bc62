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

use clap::Subcommand;

use crate::exit::{Failure, Status};

#[derive(Subcommand)]
pub enum Command {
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

impl Command {
    pub fn run(&self) -> Result<Status, Failure> {
        match self {
            Self::Verify(arguments) => verify::run(arguments),
            Self::Check(arguments) => check::run(arguments),
            Self::Bound(arguments) => bound::run(arguments),
            Self::Export(arguments) => export::run(arguments),
            Self::Plot(arguments) => plot::run(arguments),
            Self::Simulate(arguments) => simulate::run(arguments),
            Self::Plugins(arguments) => plugins::run(arguments),
            Self::Import(arguments) => import::run(arguments),
            Self::Init(arguments) => init::run(arguments),
            Self::Completions(arguments) => completions::run(arguments),
        }
    }
}
