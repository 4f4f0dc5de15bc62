//! The manual's commands are true.
//!
//! Each line of a `console` block that starts with `$ opacert` is run by `sh`, page by page and in
//! order, in a folder that mirrors the repository's root. A `toml` or `json` block whose info string
//! goes on with a file name is first saved under that name. If the page shows a command's output,
//! and its first line states a result, the command must state the same.

use std::{env, fs, os::unix::fs::symlink, path::Path, process::Command};

use opacert_tests::{Run, Scratch, build_folder, root};

const RESULTS: [&str; 5] = ["opaque at", "not-opaque at", "valid:", "invalid:", "error:"];

fn run_page(page: &Path) -> usize {
    let (scratch, text) = (Scratch::default(), fs::read_to_string(page).unwrap());
    for folder in ["examples", "tests", "target"] {
        symlink(root().join(folder), scratch.path(folder)).unwrap();
    }
    let mut count = 0;
    for block in text.split("```").skip(1).step_by(2) {
        let (info, body) = block.split_once('\n').unwrap();
        match info.split_once(' ') {
            Some(("toml" | "json", name)) => scratch.write(name, body),
            _ if info == "console" => {
                for entry in format!("\n{}", body.replace("\\\n", "")).split("\n$ ") {
                    if entry.starts_with("opacert") {
                        run_entry(&scratch, page, entry);
                        count += 1;
                    }
                }
            }
            _ => {}
        }
    }
    count
}

fn run_entry(scratch: &Scratch, page: &Path, entry: &str) {
    let mut lines = entry.lines();
    let path = format!("{}:{}", build_folder().display(), env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", lines.next().unwrap()]).env("PATH", path).env("HOME", scratch.path(""));
    let run = Run::of(shell.current_dir(scratch.path("")));
    let shown = lines.find(|line| RESULTS.iter().any(|start| line.starts_with(start)));
    match shown {
        Some(line) if line.starts_with("error:") => _ = run.is_refused(line),
        _ => {
            assert!(matches!(run.code, Some(0 | 1 | 3)), "{}: {run}", page.display());
            run.prints(shown.unwrap_or_default());
        }
    }
}

#[test]
fn every_command_runs_as_shown() {
    let docs = fs::read_dir(root().join("docs")).unwrap().flatten().map(|entry| entry.path());
    let pages = docs.chain([root().join("README.md")]);
    let pages = pages.filter(|page| page.exists() && page.extension().is_some_and(|it| it == "md"));
    assert!(pages.map(|page| run_page(&page)).sum::<usize>() >= 10);
}
