//! A result records its warnings and its config file, and not where the user's files lie.

use std::{fs, path::Path};

use opacert_tests::{Scratch, folder_with, test_library};
use serde_json::{Value, json};

use crate::{TANK, TANK_CERTIFICATE, tank};

const HOME: &str = "client acme/secret project";

fn assert_never_named(folder: &Path) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            assert_never_named(&path);
            continue;
        }
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        for part in ["acme", "secret project", "/tmp"] {
            assert!(!text.contains(part), "{} has `{part}`:\n{text}", path.display());
        }
    }
}

#[test]
fn warnings_and_the_config_are_saved_without_their_folders() {
    let scratch = Scratch::default();
    let file = |name: &str, text: &str| {
        scratch.write(&format!("{HOME}/{name}"), text);
        scratch.path(&format!("{HOME}/{name}")).display().to_string()
    };
    let (problem, evidence) = (file("tank.toml", TANK), file("tank.json", TANK_CERTIFICATE));
    let config = file("mine.toml", "seed = 1");
    let library = file("plugins/notes.so", "These are notes.");
    let plugins = library.strip_suffix("/notes.so").unwrap();
    let out = scratch.path(&format!("{HOME}/out")).display().to_string();
    let options = ["--config", &config, "--plugin-dir", plugins, "--out", &out];
    for (command, inner) in [
        (&["verify", &problem][..], ""),
        (&["check", &problem, &evidence], ""),
        (&["bound", &problem, "--precision", "0.5"], "opaque/"),
    ] {
        let run = scratch.opacert(&[command, &options].concat());
        run.exits(0).prints(&format!("Config file: {config}"));
        for folder in ["", inner] {
            let read = |name| scratch.read(&format!("{HOME}/out/{folder}{name}"));
            let (result, page) =
                (read("result.json").parse::<Value>().unwrap(), read("report.html"));
            assert_eq!(result["config"], "mine.toml");
            assert!(result["warnings"][0].as_str().unwrap().contains("notes.so"), "{result}");
            for words in ["<h2>Warnings", "notes.so", "mine.toml", "tank.toml"] {
                assert!(page.contains(words), "no `{words}` in {page}");
            }
        }
    }
    scratch.opacert(&[&["plot", &problem, &evidence][..], &options].concat()).exits(0);
    scratch.opacert(&[&["export", &problem, &evidence][..], &options].concat()).exits(0);
    // The reason for having no verdict quotes the problem file.
    let doubtful = file("doubtful.toml", &TANK.replace("level < 1", "level^2 == 2"));
    scratch.opacert(&[&["verify", &doubtful][..], &options].concat()).exits(3);
    assert!(scratch.read(&format!("{HOME}/out/report.html")).contains("doubtful.toml"));
    assert_never_named(Path::new(&out));
}

#[test]
fn a_run_that_is_stopped_keeps_its_warnings() {
    let (scratch, plugins) = (tank(), folder_with(&[test_library("misbehaving")]));
    fs::write(plugins.path().join("notes.so"), "These are notes.").unwrap();
    scratch.write("opacert.toml", "timeout = 3");
    scratch
        .write("hangs.toml", "delta = 1\nsets.secret = 'x1 < 1'\nmodel.plugin = 'dynamics-hangs'");
    for command in [
        &["verify", "hangs.toml"][..],
        &["check", "hangs.toml", "tank.json"],
        &["bound", "hangs.toml"],
    ] {
        let options = ["--json", "--out", "out", "--plugin-dir", plugins.path().to_str().unwrap()];
        let result = scratch.opacert(&[command, &options].concat()).exits(3).json();
        assert_eq!(result["config"], "opacert.toml");
        assert!(result["warnings"].to_string().contains("notes.so"), "{result}");
        assert!(scratch.read("out/report.html").contains("notes.so"));
    }
}

#[test]
fn every_command_names_its_config() {
    let scratch = tank();
    let plain = scratch.opacert(&["check", "tank.toml", "tank.json", "--json"]).exits(0).json();
    assert_eq!((&plain["config"], &plain["warnings"]), (&json!(null), &json!([])));
    scratch.write("opacert.toml", "seed = 2");
    for command in
        [&["simulate", "tank.toml"][..], &["plot", "tank.toml", "tank.json"], &["plugins"]]
    {
        let run = scratch.opacert(&[command, &["--json"]].concat());
        assert_eq!(run.exits(0).logs("options from opacert.toml").json()["config"], "opacert.toml");
    }
}
