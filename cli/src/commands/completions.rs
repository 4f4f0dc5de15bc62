//! `opacert completions`: a completion script for a shell.

use clap::Args;
use clap_complete::Shell;

use crate::{
    console,
    exit::{Error, Status},
};

#[derive(Args)]
pub struct Arguments {
    shell: Shell,
}

pub fn run(arguments: &Arguments, mut program: clap::Command) -> Result<Status, Error> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut program, "opacert", &mut script);
    console::print(&String::from_utf8_lossy(&script))?;
    Ok(Status::Yes)
}
