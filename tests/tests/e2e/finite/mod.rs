//! No verdict on a finite system contradicts exhaustive search, under any notion or horizon.

mod automaton;
mod observer;
mod simulation;

use std::collections::BTreeSet;

use automaton::{Automaton, INPUTS, NOTIONS, STATES};
use opacert_files::{parse_problem, read_evidence};
use opacert_kernel::replay_query;
use opacert_leak::WitnessSearch;
use opacert_model::{Evidence, Problem, Query, Rational, Witness};
use opacert_prover::{Budget, Outcome, decide};
use opacert_tests::Scratch;

fn systems(count: u64) -> impl Iterator<Item = (Automaton, Problem)> {
    (0..count).map(Automaton::random).map(|system| {
        let problem = parse_problem(&system.problem()).unwrap();
        (system, problem)
    })
}

fn is_valid(problem: &Problem, evidence: &Evidence) -> bool {
    holds(&evidence.claim(problem))
}

fn holds(claim: &[Query]) -> bool {
    claim.iter().all(|query| match decide(query, &Budget::unlimited()) {
        Outcome::Proved(derivation) => replay_query(query, &derivation).map(|()| true).unwrap(),
        Outcome::Refuted(_) => false,
        Outcome::Undecided(reason) => panic!("{} is undecided: {reason}", query.name),
    })
}

/// The kinds of system, each with an answer, that a test has met.
#[derive(Default)]
struct Coverage(BTreeSet<(&'static str, bool, bool)>);

impl Coverage {
    fn add(&mut self, system: &Automaton, answer: bool) {
        self.0.insert((system.notion, system.horizon.is_some(), answer));
    }

    #[track_caller]
    fn assert_complete(&self) {
        assert_eq!(self.0.len(), 4 * NOTIONS.len(), "some kinds were never met: {:?}", self.0);
    }
}

#[test]
fn the_search_finds_a_leak_exactly_where_there_is_one() {
    let mut coverage = Coverage::default();
    for (system, problem) in systems(150) {
        let (mut search, leaks) = (WitnessSearch::new(&problem, 0), system.leaks());
        let slices = if leaks { 50 } else { 1 };
        let found = (0..slices).any(|_| search.advance(&Budget::unlimited()).is_some());
        assert_eq!(found, leaks, "{}", system.problem());
        coverage.add(&system, leaks);
    }
    coverage.assert_complete();
}

#[test]
fn a_witness_is_valid_exactly_if_it_has_no_decoy() {
    let (mut coverage, mut rng) = (Coverage::default(), fastrand::Rng::with_seed(0));
    for (system, problem) in systems(150) {
        for _ in 0..8 {
            let start = if rng.bool() { 0 } else { rng.usize(..STATES) };
            let inputs: Vec<usize> = (0..rng.usize(..5)).map(|_| rng.usize(..INPUTS)).collect();
            let exact = |value: &usize| vec![Rational::from(*value as i64)];
            let secret_step = system.notion.ends_with("-step").then(|| rng.usize(..=inputs.len()));
            let moment = if system.notion == "initial-state" {
                0
            } else {
                secret_step.unwrap_or(inputs.len())
            };
            let witness = Witness {
                start: exact(&start),
                inputs: inputs.iter().map(exact).collect(),
                secret_step,
            };
            let (expected, shown) =
                (system.is_witness(start, &inputs, moment), format!("{witness:?}"));
            let witness = Evidence::Witness(witness);
            assert_eq!(
                [is_valid(&problem, &witness), holds(&witness.listed_claim(&problem).unwrap())],
                [expected; 2],
                "{shown}\n{}",
                system.problem()
            );
            coverage.add(&system, expected);
        }
    }
    coverage.assert_complete();
}

/// The system with one of its rules eased. Its certificate is nearly right for the system itself.
fn eased(system: &Automaton) -> [Automaton; 7] {
    let same = || system.clone();
    [
        Automaton { notion: "initial-state", ..same() },
        Automaton { horizon: system.horizon.map(|steps| steps - 1), ..same() },
        Automaton { allowed: [[true; INPUTS]; STATES], ..same() },
        Automaton { look_back: system.look_back.saturating_sub(1), ..same() },
        Automaton { is_observed: false, ..same() },
        Automaton {
            non_secret: (0..STATES).filter(|x| !system.secret.contains(x)).collect(),
            ..same()
        },
        Automaton { delta: system.delta + 1, ..same() },
    ]
}

#[test]
fn the_best_certificate_is_valid_and_none_is_where_there_is_a_leak() {
    let mut coverage = Coverage::default();
    for (system, problem) in systems(80) {
        let holds = |text: &str| is_valid(&problem, &read_evidence(text, &problem).unwrap());
        if let Some(text) = system.certificate() {
            assert!(!system.leaks() && holds(&text), "{text}\n{}", system.problem());
            coverage.add(&system, true);
        } else if system.leaks() {
            for text in eased(&system).iter().filter_map(Automaton::certificate) {
                assert!(!holds(&text), "{text}\n{}", system.problem());
                coverage.add(&system, false);
            }
        }
    }
    coverage.assert_complete();
}

#[test]
fn verify_gives_the_verdict_of_exhaustive_search() {
    let mut coverage = Coverage::default();
    for system in (0..60).map(Automaton::random) {
        let (scratch, leaks) =
            (Scratch::with(&[("finite.toml", &system.problem())]), system.leaks());
        // Where there is a leak, it starts from a certificate that is nearly right.
        let mut nearly = eased(&system).into_iter().filter(|_| leaks);
        let given = system.certificate().or_else(|| nearly.find_map(|it| it.certificate()));
        let mut arguments = vec!["verify", "finite.toml", "--threads", "1", "--timeout", "900"];
        if let Some(text) = &given {
            scratch.write("given.json", text);
            arguments.extend(["--start-from", "given.json"]);
        }
        if leaks || given.is_some() {
            let run = scratch.opacert(&arguments);
            assert_eq!(
                run.code,
                Some(leaks.into()),
                "{}
{run}",
                system.problem()
            );
            coverage.add(&system, leaks);
        }
    }
    coverage.assert_complete();
}
