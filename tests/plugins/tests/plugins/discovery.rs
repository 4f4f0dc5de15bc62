//! Which libraries are loaded, and what is said of those that cannot be.

use std::{fs, os::unix::fs::symlink};

use opacert_abi::Parameters;
use opacert_host::{Error, Folders, Host, Stop, parameters};
use opacert_test_plugins::{folder_with, solver_library, test_library, workers_for};

use crate::{DEFAULTS, host_with, installed, launcher, misbehaving};

#[test]
fn each_library_gives_its_own_plugin() {
    let host = installed();
    let underlying = ["highs", "scip", "cbc"]
        .map(|name| host.solver(name, DEFAULTS, Stop::NEVER).unwrap().underlying());
    assert_eq!(underlying, ["highs", "scip", "cbc"]);
}

#[test]
fn a_solver_under_another_name_is_the_same_solver() {
    let (host, _folder) = misbehaving();
    let [first, second] =
        ["highs", "solver-again"].map(|name| host.solver(name, DEFAULTS, Stop::NEVER).unwrap());
    assert_eq!(first.underlying(), second.underlying());
}

#[test]
fn the_shared_highs_is_the_built_in_one() {
    let folder = folder_with(&[solver_library("highs")]);
    let host = host_with(&[folder.path()]);
    assert_eq!(host.find(None, "highs", Stop::NEVER).unwrap().library, None);
    assert_eq!(workers_for(folder.path()), 1, "the library was loaded");
    let catalogue = host.catalogue(Stop::NEVER).unwrap();
    assert_eq!(catalogue.plugins.iter().filter(|found| found.info.name == "highs").count(), 1);
    assert_eq!(catalogue.failures, []);
}

#[test]
fn the_installs_own_folder_is_loaded_only_as_needed() {
    let folder = folder_with(&[
        solver_library("highs"),
        solver_library("cbc"),
        test_library("crashes_on_load"),
    ]);
    let host = Host::new(
        launcher(),
        &Folders { beside_program: Some(folder.path().into()), ..Folders::default() },
    )
    .unwrap();
    host.find(None, "highs", Stop::NEVER).unwrap();
    host.find(None, "adaptive", Stop::NEVER).unwrap();
    assert_eq!((workers_for(folder.path()), host.warnings()), (0, vec![]));
    host.find(None, "cbc", Stop::NEVER).unwrap();
    assert_eq!(workers_for(folder.path()), 1);
}

#[test]
fn one_file_by_two_paths_is_no_clash_but_two_files_are() {
    let [first, copy] = [(); 2].map(|()| folder_with(&[solver_library("cbc")]));
    symlink(first.path().join("libopacert_solver_cbc.so"), first.path().join("link.so")).unwrap();
    host_with(&[first.path(), first.path()]).find(None, "cbc", Stop::NEVER).unwrap();
    let host = host_with(&[first.path(), copy.path()]);
    assert!(matches!(host.find(None, "cbc", Stop::NEVER), Err(Error::Clash { .. })));
    host.find(None, "highs", Stop::NEVER).unwrap();
}

#[test]
fn unknown_names_get_a_suggestion() {
    let host = host_with(&[]);
    for (name, message) in [
        ("hihgs", "there is no solver plugin `hihgs`; did you mean `highs`?"),
        ("gurobi", "there is no solver plugin `gurobi`; the choices are `highs`"),
        ("uniform", "there is no solver plugin `uniform`; that is a pwl plugin"),
    ] {
        assert_eq!(host.solver(name, DEFAULTS, Stop::NEVER).err().unwrap().to_string(), message);
    }
}

#[test]
fn a_truncated_library_costs_one_warning() {
    let folder = folder_with(&[]);
    fs::write(folder.path().join("half.so"), &fs::read(solver_library("cbc")).unwrap()[..100_000])
        .unwrap();
    let host = host_with(&[folder.path()]);
    for name in ["highs", "uniform"] {
        host.find(None, name, Stop::NEVER).unwrap();
    }
    let warnings = host.warnings();
    assert!(matches!(&warnings[..], [only] if only.contains("half.so")), "{warnings:?}");
}

#[test]
fn parameters_are_checked_against_their_declarations() {
    let host = host_with(&[]);
    for (plugin, text, reason) in [
        ("platoon", "top_sped = 1", "unknown parameter `top_sped`; did you mean `top_speed`?"),
        ("platoon", "n = 2.5", "`n` must be a whole number, not 2.5"),
        ("platoon", "n = -2", "`n`: expected a whole number from 0 up, found -2"),
        (
            "platoon",
            "observed = 'first'",
            "`observed` must be \"last\" or \"leader\" or \"all\", not \"first\"",
        ),
        ("platoon", "dt = nan", "`dt` must be a finite decimal number"),
        ("platoon", "dt = -inf", "`dt` must be a finite decimal number"),
        ("linear", "", "`A` is missing"),
    ] {
        let expand = |given| host.dynamics(plugin, Stop::NEVER)?.expand(&given, 0, Stop::NEVER);
        let error = parameters::from_toml(plugin, text).and_then(expand).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn numbers_keep_their_digits() {
    let given = parameters::from_toml(
        "any",
        "a = +0.100000000000000000000001\n[t]\nb = [1_000, 0x10, 1e-400]",
    )
    .unwrap();
    assert_eq!(given.get::<String>("a").unwrap(), "0.100000000000000000000001");
    assert_eq!(
        given.get::<Parameters>("t").unwrap().get::<Vec<String>>("b").unwrap(),
        ["1000", "16", "1e-400"]
    );
}
