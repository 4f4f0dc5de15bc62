//! `opacert completions`: a completion script for a shell.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::{
    Program, console,
    exit::{Failure, Status},
};

#[derive(Args)]
pub struct Arguments {
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> Result<Status, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Program::command(), "opacert", &mut script);
    console::print(&String::from_utf8_lossy(&script))?;
    Ok(Status::Yes)
}
