//! One module for each subcommand.

mod completions;
mod init;

use clap::Subcommand;

use crate::exit::{Failure, Status};

#[derive(Subcommand)]
pub enum Command {
    /// Write a commented problem to start from
    Init(init::Arguments),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
}

impl Command {
    pub fn run(&self) -> Result<Status, Failure> {
        match self {
            Self::Init(arguments) => init::run(arguments),
            Self::Completions(arguments) => completions::run(arguments),
        }
    }
}
