//! The manual's commands are true.
//!
//! Each line of a `console` block that starts with `$ ` is run by `sh`, page by page and in order,
//! in a folder that mirrors the repository's root. A `toml` or `json` block whose info string goes
//! on with a file name is first saved under that name.
//!
//! Every command must be followed by the beginning of its output, which it must then print word for
//! word. `...` stands for any words. The first line shown also says what the exit code must be.

use std::{env, fs, os::unix::fs::symlink, path::Path, process::Command};

use opacert_tests::{Run, Scratch, build_folder, root};

/// How a result begins, and its exit code. Any other output goes with 0.
const EXIT_CODES: [(&str, i32); 5] =
    [("not-opaque", 1), ("invalid", 1), ("error", 2), ("unknown", 3), ("undecided", 3)];

fn run_page(page: &Path) -> usize {
    let (scratch, text) = (Scratch::default(), fs::read_to_string(page).unwrap());
    for folder in ["benchmarks", "examples", "tests", "target"] {
        symlink(root().join(folder), scratch.path(folder)).unwrap();
    }
    let mut count = 0;
    for block in text.split("```").skip(1).step_by(2) {
        let (info, body) = block.split_once('\n').unwrap();
        match info.split_once(' ') {
            Some(("toml" | "json", name)) => scratch.write(name, body),
            _ if info == "console" => {
                for entry in format!("\n{}", body.replace("\\\n", "")).split("\n$ ").skip(1) {
                    run_entry(&scratch, page, entry);
                    count += 1;
                }
            }
            _ => {}
        }
    }
    count
}

fn run_entry(scratch: &Scratch, page: &Path, entry: &str) {
    let (page, (line, shown)) = (page.display(), entry.split_once('\n').unwrap_or((entry, "")));
    assert!(shown.contains(char::is_alphanumeric), "{page} shows no output of `{line}`");
    let run = run_line(scratch, line);
    let code = exit_code(shown);
    let printed = if code == 2 { &run.stderr } else { &run.stdout };
    let is_true = run.code == Some(code) && begins_as(printed, shown);
    assert!(is_true, "{page} shows, with exit code {code}:\n{shown}\n{run}");
}

fn run_line(scratch: &Scratch, line: &str) -> Run {
    // With more threads, which of several right answers comes first is a race.
    let searches = ["verify", "bound", "sweep", "repair"]
        .iter()
        .any(|it| line.starts_with(&format!("opacert {it} ")));
    let steady = if searches && !line.contains("--threads") { " --threads 1" } else { "" };
    let tools = build_folder().with_file_name("venv/bin");
    let path = [build_folder(), tools].map(|folder| folder.display().to_string()).join(":");
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{line}{steady}")]).current_dir(scratch.path(""));
    shell.env("PATH", format!("{path}:{}", env::var("PATH").unwrap()));
    Run::of(shell.env("HOME", scratch.path("")).env_remove("OPACERT_PLUGIN_PATH"))
}

fn exit_code(shown: &str) -> i32 {
    EXIT_CODES.iter().find(|(start, _)| shown.starts_with(start)).map_or(0, |(_, code)| *code)
}

/// Whether the text begins with the words shown, however its lines are broken.
fn begins_as(printed: &str, shown: &str) -> bool {
    fn begins(printed: &[&str], shown: &[&str]) -> bool {
        match shown {
            [] => true,
            [gap, rest @ ..] if gap.starts_with("...") => {
                (0..=printed.len()).any(|skipped| begins(&printed[skipped..], rest))
            }
            [word, rest @ ..] => printed.first() == Some(word) && begins(&printed[1..], rest),
        }
    }
    let [printed, shown] = [printed, shown].map(|text| Vec::from_iter(text.split_whitespace()));
    begins(&printed, &shown)
}

#[test]
fn every_command_runs_as_shown() {
    let docs = fs::read_dir(root().join("docs")).unwrap().flatten().map(|entry| entry.path());
    let pages = docs.chain(["README.md", "examples/further/README.md"].map(|it| root().join(it)));
    let pages = pages.filter(|page| page.extension().is_some_and(|it| it == "md"));
    assert!(pages.map(|page| run_page(&page)).sum::<usize>() >= 36);
}

#[test]
fn other_output_is_not_taken_for_what_is_shown() {
    let printed = "opaque at δ = 1.5\n\nEvery run\nhas a decoy.";
    assert!(begins_as(printed, "opaque at δ = 1.5\n...\nrun has a"));
    for shown in ["opaque at δ = 1", "at δ = 1.5", "opaque ... decoy. Every", "... no decoy."] {
        assert!(!begins_as(printed, shown), "{shown}");
    }
    assert!(!begins_as("not-opaque at δ = 1", "opaque at δ = 1"));
}
