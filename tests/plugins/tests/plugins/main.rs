//! The host and the plugins, through the library's interface.

mod conformance;
mod discovery;
mod dynamics;
mod faults;
mod pwl;
mod sampling;

use std::path::Path;

use opacert_abi::Parameters;
use opacert_host::{Folders, Host};
use opacert_test_plugins::{build_folder, folder_with, test_library};
use tempfile::TempDir;
use {
    opacert_dynamics_linear as _, opacert_dynamics_ode as _, opacert_dynamics_platoon as _,
    opacert_dynamics_rooms as _, opacert_pwl_adaptive as _, opacert_pwl_uniform as _,
    opacert_solver_highs as _,
};

opacert_host::test_launcher!();

const DEFAULTS: &Parameters = &Parameters(Vec::new());

/// The built-in plugins and those in these folders.
fn host_with(folders: &[&Path]) -> Host {
    let given = folders.iter().map(|&folder| folder.to_owned()).collect();
    Host::new(launcher(), &Folders { given, ..Folders::default() }).unwrap()
}

fn installed() -> Host {
    Host::new(launcher(), &Folders { beside_program: Some(build_folder()), ..Folders::default() })
        .unwrap()
}

fn misbehaving() -> (Host, TempDir) {
    let folder = folder_with(&[test_library("misbehaving")]);
    (host_with(&[folder.path()]), folder)
}
