//! Seeds, settings, starting points and giving up.

use opacert_abi::{Counterexample, Feedback, Learner, Parameters, Proposal, Task, Value};
use opacert_files::CertificateFile;
use opacert_learner_neural::Neural;

use crate::{case, judge, learn, task};

fn with(mut task: Task, change: impl FnOnce(Parameters) -> Parameters) -> Task {
    task.settings = change(task.settings);
    task
}

fn widths(certificate: &str, name: &str) -> Vec<usize> {
    let networks = CertificateFile::from_json(certificate).unwrap().networks;
    let network = networks.iter().find(|network| network.name == name).expect(name);
    network.value.layers.iter().map(|layer| layer.bias.len()).collect()
}

#[test]
fn the_seed_settles_the_certificate() {
    let [first, again, other] =
        [4, 4, 5].map(|seed| learn(&Task { seed, ..task(case("paper-non-polynomial")) }).unwrap());
    assert_eq!(first, again);
    assert_ne!(first, other);
}

#[test]
fn the_seed_settles_a_decoy_that_burn_trained() {
    let task = with(task(case("paper-non-polynomial")), |table| table.with("schedule", "together"));
    let certificate = learn(&task).unwrap();
    assert!(certificate.contains("p("), "{certificate}");
    assert_eq!(certificate, learn(&task).unwrap());
}

#[test]
fn burn_trains_a_valid_barrier_too() {
    learn(&with(task(case("paper-non-polynomial")), |table| table.with("backend", "burn")))
        .unwrap();
}

#[test]
fn the_barrier_has_the_layers_that_were_asked_for() {
    let task = with(task(case("hidden-load")), |table| table.with("barrier_layers", [6, 3]));
    assert_eq!(widths(&learn(&task).unwrap(), "B"), [6, 3, 1]);
}

#[test]
fn a_given_decoy_and_its_ties_are_kept() {
    let given = r#"{ "format": "opacert-certificate/1", "barrier": "max(1, abs(x2_hat - x2))",
        "decoy_start": { "x1": "x1 + 0.4321", "x2": "x2" }, "decoy_input": { "u": "u" } }"#;
    let task = Task { start_from: Some(given.into()), ..task(case("paper-non-polynomial")) };
    let file = CertificateFile::from_json(&learn(&task).unwrap()).unwrap();
    assert_eq!(file.decoy_start[0].value, "x1 + 0.4321");
    assert!(file.barrier.contains("abs(x2_hat - x2)"), "{}", file.barrier);
}

#[test]
fn a_large_given_decoy_is_tried() {
    let idle: String = (1..2100).map(|slope| format!(", {slope}*x1 - 1000000")).collect();
    let given = format!(
        r#"{{ "format": "opacert-certificate/1", "barrier": "1",
        "decoy_start": {{ "x1": "x1 + 0.4321", "x2": "x2" }},
        "decoy_input": {{ "u": "u + max(0{idle})" }} }}"#
    );
    let task = Task { start_from: Some(given), ..task(case("paper-non-polynomial")) };
    let file = CertificateFile::from_json(&learn(&task).unwrap()).unwrap();
    assert_eq!(file.decoy_start[0].value, "x1 + 0.4321");
}

#[test]
fn a_given_decoy_that_is_shaken_off_is_replaced() {
    let given = r#"{ "format": "opacert-certificate/1", "barrier": "1",
        "decoy_start": { "x1": "5", "x2": "x2" }, "decoy_input": { "u": "u" } }"#;
    learn(&Task { start_from: Some(given.into()), ..task(case("paper-non-polynomial")) }).unwrap();
}

#[test]
fn a_counterexample_is_trained_on() {
    // No attack can find a hazard this thin, so only the feedback can teach it.
    let problem = "delta = 1
        state.x = [0, 10]
        dynamics.x = '0.5*x'
        output.y = 'x + if(abs(x - 0.93) <= 1e-7, 5, 0)'
        sets = { initial = 'x <= 0.1 or x == 0.9', secret = 'x <= 0.1' }";
    let task = task(problem.into());
    let (mut session, mut feedback) = (Neural.start(&task).unwrap(), Feedback::None);
    let mut refuted: Vec<Counterexample> = Vec::new();
    while feedback != Feedback::Accepted {
        feedback = match session.propose(&feedback).unwrap() {
            Proposal::Candidate { certificate, .. } => judge(&task.problem, &certificate),
            Proposal::Working { .. } => Feedback::None,
            Proposal::GaveUp { reason } => panic!("{reason}"),
        };
        if let Feedback::Refuted(found) = &feedback {
            refuted.extend(found.iter().cloned());
        }
    }
    assert!(!refuted.is_empty());
}

#[test]
fn it_gives_up_on_a_leaking_system() {
    let reason = learn(&task(case("escape"))).unwrap_err();
    assert!(reason.contains("shaken off"), "{reason}");
}

#[test]
fn bad_settings_are_refused_with_the_reason() {
    let refusals: [(&str, Value, &str); 6] = [
        ("learning_rate", 0.into(), "above 0"),
        ("barrier_layers", [16, 0].into(), "1 to 256 neurons"),
        ("start_layers", [1, 1, 1, 1, 1].into(), "up to 4 layers"),
        ("input_layers", [2.5].into(), "a whole number"),
        ("margins", [0.1, 0.1].into(), "4 numbers"),
        ("loss_weights", [1, 1, -1, 1, 1].into(), "from 0 to 1000"),
    ];
    for (name, value, reason) in refusals {
        let task = with(task(case("middle")), |table| table.with(name, value));
        let error = Neural.start(&task).err().expect(name).to_string();
        assert!(error.contains(name) && error.contains(reason), "{error}");
    }
}

#[test]
fn all_three_networks_can_be_trained_together() {
    let task = with(task(case("pendulum")), |table| {
        table.with("schedule", "together").with("start_layers", [3]).with("input_layers", [4])
    });
    let certificate = learn(&task).unwrap();
    assert_eq!([widths(&certificate, "p"), widths(&certificate, "q")], [[3, 2], [4, 1]]);
}
