//! Linear models as people paste them.

use opacert_tests::{Run, Scratch, root};

/// Opaque from δ = 0.25 on: the gap in `x1` is 0.2 at step 1 and at step 2, and then falls.
const PAIR: &str = "# Does the first tank tell of the second?
delta = 0.15
[constants]
leak = 0.5
[model]
plugin = 'linear'
A = '[leak 0.4; 0 leak]'
C = '[1 0]'
[state]
x1 = [-1, 1]
x2 = [-1, 1]
[sets]
initial = 'x1 == 0'
secret = 'x2 > 0.5'
";

fn verify(problem: &str, options: &[&str]) -> (Scratch, Run) {
    let scratch = Scratch::with(&[("p.toml", problem)]);
    let run = scratch
        .opacert(&[&["verify", "p.toml", "--threads", "1", "--out", "out"], options].concat());
    (scratch, run)
}

#[test]
fn each_pasted_form_gives_its_known_answer() {
    let runs = opacert_tests::run_inputs("matrices");
    let (_, caret) = runs.iter().find(|(name, _)| name == "caret").unwrap();
    caret.logs("problem.toml:8:10");
}

#[test]
fn a_file_beside_the_problem_is_read_and_never_one_elsewhere() {
    let problem = PAIR.replace("'[leak 0.4; 0 leak]'", "'A.csv'");
    let scratch =
        Scratch::with(&[("in/p.toml", &problem), ("in/A.csv", "\u{feff}0,5;0,4\r\n0;0,5\r\n")]);
    scratch.opacert(&["verify", "in/p.toml", "--out", "out"]).exits(1);
    assert!(scratch.read("out/problem.toml").contains("0.5*x1 + 0.4*x2"));
    assert!(scratch.read("out/report.html").contains("0,5;0,4"));
    scratch
        .opacert(&["simulate", "in/p.toml", "--out", "in/A.csv"])
        .is_refused("an input of this run");
    scratch.write("other/p.toml", problem.replace("A.csv", "../in/A.csv"));
    scratch.opacert(&["verify", "other/p.toml"]).is_refused("the problem's own folder");
}

#[test]
fn an_irrational_entry_of_a_discrete_model_stays_exact() {
    let problem = PAIR.replace("0.4", "sqrt(2)/4");
    let (scratch, run) = verify(&problem, &[]);
    run.exits(1);
    assert!(scratch.read("out/problem.toml").contains("sqrt(2)"));
    verify(&problem, &["--delta", "0.25"]).1.exits(0);
}

#[test]
fn an_irrational_entry_of_a_sampled_model_is_an_approximation() {
    // With no feedback, rational entries are sampled exactly.
    let problem = PAIR
        .replace(
            "A = '[leak 0.4; 0 leak]'",
            "time = 'continuous'\ndt = 'pi/10'\nA = '[0 sqrt(2); 0 0]'",
        )
        .replace("delta = 0.15", "delta = 0.15\nhorizon = 1");
    let found = verify(&problem, &["--json"]).1.exits(1).json();
    assert_eq!(found["approximations"][0]["of"], "linear");
    verify(&problem, &["--delta", "0.23"]).1.exits(0);
}

#[test]
fn a_leak_through_the_rounding_of_pi_alone_is_no_verdict() {
    // Sampled every half turn, the first state never shows the second.
    let problem = PAIR
        .replace("A = '[leak 0.4; 0 leak]'", "time = 'continuous'\ndt = 'pi'\nA = '[0 1; -1 0]'");
    let (_, run) = verify(&problem, &["--delta", "0", "--timeout", "5"]);
    assert!(matches!(run.code, Some(0 | 3)), "{run}");
}

#[test]
fn an_output_that_depends_on_the_input_is_seen_one_step_late() {
    let problem = |settings: &str| {
        format!(
            "delta = 0.1\n{settings}\ninput.u1 = [0, 1]\nstate.x1 = [0, 1]\nsets.secret = 'x1 > 0.8'\n\
             [model]\nplugin = 'linear'\nA = 0.5\nB = 0\nC = 1\nD = 0.5"
        )
    };
    // Full input on top of a start of 1 shows 1.5, and a decoy at most 1.3.
    let (scratch, run) = verify(&problem(""), &[]);
    run.exits(1).prints("one step late");
    let solved = scratch.read("out/problem.toml");
    assert!(
        solved.contains("last_y1 = \"x1 + 0.5*u1\"") && solved.contains("last_y1 == 0"),
        "{solved}"
    );
    verify(&problem(""), &["--delta", "0.25"]).1.exits(0);
    verify(&problem("notion = 'current-state'"), &[]).1.is_refused("hide the present");

    // A state of the user's keeps its name, its bounds and its free start.
    let (scratch, run) =
        verify(&(problem("").replace("x1", "last_y1") + "\nstates = ['last_y1']"), &[]);
    run.exits(1);
    let solved = scratch.read("out/problem.toml");
    assert!(solved.contains("last_y1_ = \"last_y1 + 0.5*u1\""), "{solved}");
    assert!(solved.contains("last_y1_ == 0") && !solved.contains("last_y1 == 0"), "{solved}");
}

#[test]
fn indexed_names_and_labels_with_quotes_reach_a_proof_that_replays() {
    let problem = PAIR
        .replace("\nx1 =", "\n'x[0]' =")
        .replace("\nx2 =", "\n'x[1]' =")
        .replace("x1", "x[0]")
        .replace("x2", "x[1]")
        .replace(
            "[state]",
            "states = ['x[0]', 'x[1]']\noutputs = [\"5' 3\\\" “high” \\\\\"]\n[state]",
        );
    for (delta, code, evidence) in
        [("0.15", 1, "out/witness.json"), ("0.3", 0, "out/certificate.json")]
    {
        let (scratch, run) = verify(&problem, &["--delta", delta]);
        run.exits(code);
        scratch.opacert(&["check", "out/problem.toml", evidence, "--proof", "out/proof"]).exits(0);
    }
    verify(&problem, &["--delta", "5' 3\" “high” \\=0.3"]).1.exits(0);
}

#[test]
fn the_report_has_the_question_and_the_model_before_its_expansion() {
    let (scratch, run) = verify(&PAIR.replace("second?", "<b>second</b>?"), &[]);
    run.exits(1);
    let page = scratch.read("out/report.html");
    let parts =
        ["tell of the &lt;b&gt;second", "<h1>", "[leak 0.4; 0 leak]", "leak =", "0.5*x1 + 0.4*x2"];
    let places = parts.map(|part| page.find(part).unwrap_or_else(|| panic!("no `{part}`")));
    assert!(places.is_sorted(), "{places:?}");

    let ode = root().join("examples/models/ode.toml");
    scratch.opacert(&["verify", ode.to_str().unwrap(), "--out", "ode"]).exits(0);
    assert!(scratch.read("ode/report.html").contains("/dt ="));
}
