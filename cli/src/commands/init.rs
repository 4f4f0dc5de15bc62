//! `opacert init`: a commented problem to start from.

use std::path::PathBuf;

use clap::Args;
use opacert_engine::output::{Writer, exists};
use opacert_outcome::folder;

use crate::{
    console,
    exit::{Error, Status, bad_input},
};

const STARTER: &str = include_str!("starter.toml");

#[derive(Args)]
pub struct Arguments {
    /// The file to write, or a folder in which to write problem.toml
    #[arg(default_value = folder::PROBLEM)]
    path: PathBuf,
}

pub fn run(Arguments { path }: &Arguments) -> Result<Status, Error> {
    let is_folder = path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
    let file = if is_folder { path.join(folder::PROBLEM) } else { path.clone() };
    let name = file.display();
    // A problem is the input of later runs, which would take the starter for the user's own.
    if exists(&file) {
        return Err(bad_input(format!("{name} exists already; name another file")));
    }
    Writer::default().write_all(vec![(file.clone(), STARTER.as_bytes())])?;
    console::print(&format!(
        "Wrote {name}. Try it, then make it yours:\n\n  opacert verify {name}"
    ))?;
    Ok(Status::Yes)
}
