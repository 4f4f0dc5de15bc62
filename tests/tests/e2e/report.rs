//! `report.html`, as Chromium shows it.

use std::process::Command;

use opacert_tests::{Run, Scratch, case};
use serde_json::Value;

const OFFLINE: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--allow-file-access-from-files",
];

/// Runs the program with `--out`, and checks that its page has so many figures and these words.
#[track_caller]
fn assert_shows(scratch: &Scratch, arguments: &[&str], code: i32, figures: u64, words: &[&str]) {
    let options = ["--out", "out", "--threads", "1", "--timeout", "inf"];
    scratch.opacert(&[arguments, &options].concat()).exits(code);
    scratch.write("inspect.html", include_str!("inspect.html"));
    let mut chromium = Command::new("chromium");
    chromium.args(OFFLINE).arg(format!("--user-data-dir={}", scratch.path("profile").display()));
    // Chromium will not start as root with its sandbox on.
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    let run = Run::of(chromium.arg("--dump-dom").arg(scratch.path("inspect.html")));
    let body =
        run.exits(0).stdout.split_once("<body>").and_then(|(_, rest)| rest.split_once("</body>"));
    let views: [Value; 2] =
        serde_json::from_str(body.unwrap().0).unwrap_or_else(|_| panic!("{run}"));
    for view in views {
        assert_eq!(view["faults"], Value::Array(Vec::new()));
        assert!(view["figures"].as_u64().unwrap() >= figures, "{view}");
        let text = view["text"].as_str().unwrap();
        words.iter().for_each(|words| assert!(text.contains(words), "no `{words}` in {text}"));
    }
}

#[test]
fn certificates_for_1_3_and_24_states() {
    for (name, evidence, figures) in [
        ("middle", "valid-nearer-side.json", 3),
        ("paper-three-dim", "valid-learned.json", 5),
        ("rooms-24", "valid-box.json", 4),
    ] {
        let files = ["problem.toml", evidence].map(|file| case(&format!("{name}/{file}")));
        let words =
            ["related: B ≤ 0", "its decoy", "step-related", "proved", "highs", "[dynamics]"];
        assert_shows(&Scratch::default(), &["check", &files[0], &files[1]], 0, figures, &words);
    }
}

#[test]
fn a_bracket_with_its_witness_and_its_certificate() {
    let (scratch, problem) = (Scratch::default(), case("hidden-load/problem.toml"));
    let words =
        ["Where the verdict turns", "The certificate at", "The witness at", "nearest decoy found"];
    assert_shows(&scratch, &["bound", &problem, "--precision", "0.2"], 0, 6, &words);
    assert!(scratch.read("out/leaks/report.html").contains("told apart"));
    assert!(scratch.read("out/opaque/report.html").contains("The search"));
}

#[test]
fn an_invalid_certificate_is_shown_as_unproved() {
    let files =
        ["problem.toml", "invalid-decoy-leaves.json"].map(|file| case(&format!("escape/{file}")));
    let words = ["The unproved certificate", "decoy-stays fails", "says nothing about the system"];
    assert_shows(&Scratch::default(), &["check", &files[0], &files[1]], 1, 3, &words);
}

#[test]
fn users_names_stay_text_with_a_horizon_a_mode_and_a_delta_per_output() {
    let label = "</text></svg><script>x</script> & 100% #1";
    let problem = format!(
        "delta = {{ '{label}' = 0.3, seen = 0 }}
        horizon = 6
        notion = 'current-state'
        state = {{ 'θ' = [0, 1], on = {{ values = [0, 1] }} }}
        input.u = [0, 1]
        dynamics = {{ 'θ' = 'u', on = '1 - on' }}
        output = {{ '{label}' = 'θ', seen = 'on' }}
        sets.secret = 'θ > 0.8'"
    );
    let certificate = r#"{ "format": "opacert-certificate/1", "provenance": { "by": "</pre><img src=x>" },
        "barrier": "max(abs(θ_hat - 0.8*θ), abs(on_hat - on), step - 6)",
        "decoy_start": { "θ": "0.8*θ", "on": "on" }, "decoy_input": { "u": "0.8*u" } }"#;
    let name = "<img src=x onerror=y>.toml";
    let scratch = Scratch::with(&[(name, &problem), ("c.json", certificate)]);
    let words = [
        label,
        name,
        "secret unmasked",
        "step = 0",
        "in the secret set",
        "secret-masked",
        "0.3, seen 0)",
    ];
    assert_shows(&scratch, &["check", name, "c.json"], 0, 5, &words);
}
