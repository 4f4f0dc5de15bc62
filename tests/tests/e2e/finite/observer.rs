//! The `finite` learner decides every finite system, and the kernel takes no observer of one that leaks.

use opacert_files::{parse_problem, read_evidence};
use opacert_kernel::Proof;
use opacert_model::{Evidence, Observer, Problem};
use opacert_tests::Scratch;
use serde_json::{Value, json};

use super::{Automaton, Coverage, eased, is_valid};

/// The evidence that `verify` saves with this learner alone, and whether it is a witness.
fn decided(system: &Automaton) -> (Evidence, bool) {
    let scratch = Scratch::with(&[("p.toml", &system.problem())]);
    let run = scratch.opacert(&[
        "verify",
        "p.toml",
        "--learner",
        "finite",
        "--threads",
        "1",
        "--out",
        "out",
    ]);
    let leaks = system.leaks();
    assert_eq!(run.code, Some(leaks.into()), "{}\n{run}", system.problem());
    let file = if leaks { "out/witness.json" } else { "out/certificate.json" };
    scratch.opacert(&["check", "out/problem.toml", file, "--proof", "out/proof"]).exits(0);
    (read_evidence(&scratch.read(file), &problem_of(system)).unwrap(), leaks)
}

fn problem_of(system: &Automaton) -> Problem {
    parse_problem(&system.problem()).unwrap()
}

#[test]
fn it_gives_the_verdict_of_exhaustive_search_and_a_shortest_witness() {
    let mut coverage = Coverage::default();
    for system in (0..160).map(Automaton::random) {
        let (evidence, leaks) = decided(&system);
        if let Evidence::Witness(witness) = evidence
            && let Some(fewer) = witness.inputs.len().checked_sub(1)
        {
            assert!(
                !Automaton { horizon: Some(fewer), ..system.clone() }.leaks(),
                "{}",
                system.problem()
            );
        }
        coverage.add(&system, leaks);
    }
    coverage.assert_complete();
}

#[test]
fn the_observer_of_an_easier_system_is_invalid_where_there_is_a_leak() {
    let mut tried = 0;
    for system in (0..120).map(Automaton::random).filter(Automaton::leaks) {
        for easier in eased(&system).iter().filter(|it| !it.leaks()) {
            let (Evidence::Observer(observer), _) = decided(easier) else { panic!("an observer") };
            let observer = Evidence::Observer(Observer::clone(&observer).into());
            assert!(
                !is_valid(&problem_of(&system), &observer),
                "{observer:?}\n{}",
                system.problem()
            );
            tried += 1;
        }
    }
    assert!(tried > 30, "only {tried} were tried");
}

/// From the secret 0 a run goes to 2, and from 1 to 3. Only the last two are told apart.
const FORK: &str = "delta = 0\nstate.q.values = [0, 1, 2, 3]\ndynamics.q = 'if(q < 2, q + 2, q)'\n\
    output.y = 'if(q == 2, 1, 0)'\nsets.initial = 'q < 2'\nsets.secret = 'q == 0'";

fn observer(estimates: Value) -> String {
    let states = [0, 1, 2, 3].map(|q| json!({ "q": q }));
    json!({ "format": "opacert-certificate/2", "observer": { "states": states, "estimates": estimates } }).to_string()
}

fn estimate(age: i64, runs: &str, decoys: &str, next: &str) -> Value {
    json!({ "age": age, "runs": runs, "decoys": decoys, "next": next })
}

#[test]
fn each_obligation_alone_stands_between_a_leak_and_a_wrong_verdict() {
    let (first, real) = (estimate(0, "0", "1", "1"), estimate(1, "2", "2", "1"));
    for (obligation, estimates) in [
        ("start-tracked", json!([estimate(1, "2", "2", "0")])),
        ("outputs-close", json!([first, estimate(1, "2", "3", "1")])),
        ("secret-masked", json!([estimate(0, "0", "0", "1"), real])),
        ("decoy-exists", json!([first, estimate(1, "2", "", "1")])),
        ("step-tracked", json!([first, real])),
    ] {
        let scratch = Scratch::with(&[("p.toml", FORK), ("c.json", &observer(estimates))]);
        let checked = scratch.opacert(&["check", "p.toml", "c.json", "--json"]).exits(1).json();
        assert_eq!(checked["failed"], json!([obligation]));

        // A listing has no steps, so its proof cannot be what is wrong.
        let problem = parse_problem(FORK).unwrap();
        let evidence = read_evidence(&scratch.read("c.json"), &problem).unwrap();
        std::fs::write(
            scratch.path("proof"),
            Proof::new(&problem, &evidence, Vec::new()).to_string(),
        )
        .unwrap();
        let replayed =
            scratch.opacert(&["check", "p.toml", "c.json", "--proof", "proof", "--json"]);
        assert_eq!(replayed.exits(1).json()["counterexamples"], checked["counterexamples"]);
    }
}

#[test]
fn a_replay_does_not_call_invalid_what_fails_only_for_the_decimal_pi() {
    let text = FORK.replace("if(q == 2, 1, 0)", "sin(pi*q)");
    let evidence = observer(json!([estimate(0, "0", "1", "1"), estimate(1, "2", "3", "1")]));
    let problem = parse_problem(&text).unwrap();
    let proof = Proof::new(&problem, &read_evidence(&evidence, &problem).unwrap(), Vec::new());
    let files = [("p.toml", &*text), ("c.json", &evidence), ("proof", &proof.to_string())];
    Scratch::with(&files).line("check p.toml c.json --proof proof").exits(3);
}

#[test]
fn an_observer_must_fit_its_problem() {
    let check = |problem: &str, estimate: Value| {
        Scratch::with(&[("p.toml", problem), ("c.json", &observer(json!([estimate])))])
            .opacert(&["check", "p.toml", "c.json"])
    };
    check(FORK, estimate(0, "4", "1", "")).is_refused("not the position of a state");
    check(FORK, estimate(0, "0", "1", "1")).is_refused("not the position of an estimate");
    check(FORK, estimate(-1, "0", "1", "")).is_refused("a whole number from 0 to 1");
    let continuous = FORK.replace("q.values = [0, 1, 2, 3]", "q = [0, 3]");
    check(&continuous, estimate(0, "0", "1", "")).is_refused("an observer is for a finite system");
}

#[test]
fn simulate_shows_a_decoy_that_needs_hindsight() {
    let problem =
        opacert_tests::root().join("benchmarks/field/hindsight/parcel-sorter/problem.toml");
    let (scratch, problem) = (Scratch::default(), problem.to_str().unwrap());
    scratch.opacert(&["verify", problem, "--out", "out"]).exits(0).prints("an observer with");
    let run = scratch.opacert(&["simulate", problem, "out/certificate.json", "--steps", "20"]);
    let rows: Vec<Vec<&str>> =
        run.exits(0).stdout.lines().map(|it| it.split(',').collect()).collect();
    let column = |name| rows[0].iter().position(|it| *it == name).unwrap();
    for row in &rows[1..] {
        assert_eq!([row[column("camera_hat")], row[column("observed distance")]], ["0", "0"]);
    }
}

#[test]
fn past_its_limit_it_says_so() {
    let problem =
        opacert_tests::root().join("benchmarks/field/hindsight/parcel-sorter/problem.toml");
    let scratch = Scratch::with(&[("opacert.toml", "[plugins.finite]\nlimit = 1")]);
    let run = scratch.opacert(&[
        "verify",
        problem.to_str().unwrap(),
        "--learner",
        "finite",
        "--timeout",
        "3",
    ]);
    run.exits(3).prints("the observer has more than 1 estimates");
}
