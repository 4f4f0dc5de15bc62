//! Which decoys the learner offers. Their starts are proved allowed here; whole proofs are tested
//! through the program.

use opacert_abi::{Feedback, Learner, Proposal, Task};
use opacert_files::{CertificateFile, parse_problem, read_evidence};
use opacert_learner_flowpipe::Flowpipe;
use opacert_model::Obligation;
use opacert_prover::{Budget, Outcome, decide};

/// The copying decoy needs 571 from the nearest start and 293 from the best. Steering needs 191.
const EPIDEMIC: &str = r#"
horizon = 4
state = { S = [0, 50000], I = [0, 50000] }
input = { beta = [0.3, 0.34] }
dynamics = { S = "S - 7*beta*S*I/50000", I = "0.3*I + 7*beta*S*I/50000" }
output = { cases = "I" }
sets = { initial = "30000 <= S <= 48000 and 50 <= I <= 100", secret = "S <= 35000" }
"#;

/// All that it offers while nothing is decided.
fn offers(plant: &str, delta: f64) -> Vec<CertificateFile> {
    let task = Task { problem: format!("delta = {delta}\n{plant}"), ..Task::default() };
    let (problem, mut session) =
        (parse_problem(&task.problem).unwrap(), Flowpipe.start(&task).unwrap());
    let (mut offers, mut feedback) = (Vec::new(), Feedback::None);
    loop {
        feedback = match session.propose(&feedback).unwrap() {
            Proposal::Working { .. } => Feedback::None,
            Proposal::GaveUp { .. } => return offers,
            Proposal::Candidate { certificate, .. } => {
                let queries = read_evidence(&certificate, &problem).unwrap().obligations(&problem);
                for query in queries.iter().filter(|it| it.obligation == Obligation::StartAllowed) {
                    let outcome = decide(query, &Budget::of_nodes(20_000));
                    assert!(matches!(outcome, Outcome::Proved(_)), "{certificate}");
                }
                offers.push(CertificateFile::from_json(&certificate).unwrap());
                Feedback::Undecided(vec!["step-related".into()])
            }
        };
    }
}

#[track_caller]
fn first(plant: &str, delta: f64) -> CertificateFile {
    let first = offers(plant, delta).into_iter().next().expect("an offer");
    assert!(first.is_flowpipe);
    first
}

fn copies(file: &CertificateFile) -> bool {
    file.decoy_input.iter().all(|input| input.name == input.value)
}

#[test]
fn the_plainest_decoy_with_ample_margin_comes_first() {
    let plain = first(EPIDEMIC, 2000.0);
    assert!(copies(&plain) && plain.decoy_start[1].value == "I");
    let shifted = first(EPIDEMIC, 400.0);
    assert!(copies(&shifted) && shifted.decoy_start[1].value != "I");
}

#[test]
fn steering_gets_within_two_percent_of_the_threshold_and_no_further() {
    assert!(!copies(&first(EPIDEMIC, 194.0)));
    assert!(offers(EPIDEMIC, 188.0).is_empty());
}

#[test]
fn offers_are_few_and_depend_on_the_seed_alone() {
    let texts = || offers(EPIDEMIC, 300.0).iter().map(CertificateFile::to_json).collect::<Vec<_>>();
    assert!((1..=3).contains(&texts().len()));
    assert_eq!(texts(), texts());
}

#[test]
fn an_observed_input_is_never_steered() {
    assert!(offers(&format!("observed_inputs = ['beta']{EPIDEMIC}"), 250.0).is_empty());
}

#[test]
fn a_start_may_leap_to_where_the_output_repeats() {
    let plant = r#"
        state = { x = [0, 1.6] }
        dynamics = { x = "0.1*x" }
        output = { y = "sin(2.5*pi*x)" }
        sets = { secret = "x < 0.1" }
    "#;
    first(plant, 0.5);
}

#[test]
fn a_secret_in_the_middle_is_left_by_the_nearer_side() {
    let plant = r#"
        state = { x = [0, 10] }
        dynamics = { x = "0.9*x" }
        output = { y = "x" }
        sets = { secret = "4 <= x <= 6" }
    "#;
    assert!(first(plant, 1.1).decoy_start[0].value.starts_with("if("));
}

#[test]
fn a_sloping_secret_is_left_by_moving_the_unseen_state_as_far_as_it_goes() {
    let plant = r#"
        state = { a = [-1, 2], b = [-1, 2] }
        dynamics = { a = "0.5*a", b = "0.5*b" }
        output = { y = "a" }
        sets = { initial = "0 <= a <= 1 and 0 <= b <= 1", secret = "a + 3*b >= 0.8" }
    "#;
    first(plant, 0.22);
    assert!(offers(plant, 0.19).is_empty());
}

#[test]
fn the_adversary_finds_a_resonance_that_random_inputs_miss() {
    // The gap is 0.1·x. Steady inputs keep x below 1, and those in step with it take it to 9.74.
    let plant = r#"
        observed_inputs = ["u"]
        state = { x = [-99, 99], v = [-99, 99], gain = [0, 2] }
        input = { u = [-1, 1] }
        dynamics = { x = "0.95*v", v = "-0.95*x + u", gain = "gain" }
        output = { y = "gain*x" }
        sets = { initial = "x == 0 and v == 0 and 0.5 <= gain <= 1.1", secret = "gain > 1" }
    "#;
    assert!(offers(plant, 0.96).is_empty());
    first(plant, 1.0);
}

#[test]
fn a_decoy_that_would_pass_a_wall_is_not_offered() {
    let plant = r#"
        observed_inputs = ["u"]
        state = { x = [0, 10] }
        input = { u = [-1, 1] }
        dynamics = { x = "x + u" }
        output = { y = "x" }
        sets = { initial = "4 <= x <= 6", secret = "x < 5" }
    "#;
    assert!(offers(plant, 3.0).is_empty());
}

#[test]
fn a_decoy_steers_clear_of_a_wall_that_only_a_long_run_reaches() {
    // The cooler decoy would get to 0 first, after some 300 steps with no heating.
    let plant = r#"
        state = { t = [0, 50] }
        input = { u = [0, 1] }
        dynamics = { t = "t + 0.01*(-1 - t) + 0.004*u*(50 - t)" }
        output = { y = "t" }
        sets = { initial = "21 <= t <= 22", secret = "t >= 21.5" }
    "#;
    assert!(!copies(&first(plant, 1.0)));
}

#[test]
fn a_box_on_the_gap_is_offered_as_a_tail_only_where_it_holds() {
    let plant = |step: &str| {
        format!(
            "state = {{ a = [-1, 1], b = [-1, 1] }}
            dynamics = {{ {step} }}
            output = {{ y = 'a' }}
            sets = {{ initial = 'a == 0 and 0 <= b <= 0.5', secret = 'b > 0.4' }}"
        )
    };
    let tails = |step| {
        offers(&plant(step), 0.2).iter().map(|it| !it.barrier.is_empty()).collect::<Vec<_>>()
    };
    assert_eq!(tails("a = '0.6*a + 0.3*b', b = '0.3*a + 0.6*b'"), [true, false]);
    assert_eq!(tails("a = '0.6*a + 0.6*b', b = '0.6*b - 0.6*a'"), [false]);
}

#[test]
fn a_discrete_input_departs_and_is_then_copied() {
    // Only a push at once keeps the decoy up with a run that starts faster.
    let plant = r#"
        state = { x = [-99, 99], v = [-9, 9] }
        input = { push = { values = [0, 1] } }
        dynamics = { x = "0.9*x + v", v = "0.9*v + if(v > 0.5, 0, push)" }
        output = { y = "x" }
        sets = { initial = "x == 0 and (v == 0 or v == 1)", secret = "v > 0.5" }
    "#;
    for horizon in ["", "horizon = 6"] {
        assert!(!copies(&first(&format!("{horizon}{plant}"), 2.5)));
    }
}
