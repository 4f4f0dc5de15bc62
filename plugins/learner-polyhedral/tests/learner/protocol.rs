//! What the engine may rely on.

use opacert_abi::{Feedback, Learner, Proposal, Task};
use opacert_learner_polyhedral::Polyhedral;

use crate::dialogue::{case_at, example, learn, next_candidate, task};

#[test]
fn the_same_task_gets_the_same_proposals() {
    let proposals = || {
        let mut session = Polyhedral.start(&task(&case_at("sprint", "6.5"))).unwrap();
        (0..8).map(|_| session.propose(&Feedback::None).unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(proposals(), proposals());
}

#[test]
fn no_candidate_is_proposed_twice() {
    let mut session = Polyhedral.start(&task(&case_at("quadruple-tank", "0.3"))).unwrap();
    let (mut feedback, mut seen) = (Feedback::None, Vec::new());
    while seen.len() < 4 {
        let (certificate, _) = next_candidate(&mut *session, feedback).unwrap();
        assert!(!seen.contains(&certificate), "{certificate}");
        seen.push(certificate);
        feedback = Feedback::Undecided(vec!["step-related".into()]);
    }
}

#[test]
fn a_given_decoy_gets_a_new_barrier() {
    let start_from = Some(example("cases/rooms-5/valid-box.json"));
    let (certificate, kind) =
        learn(&Task { start_from, ..task(&case_at("rooms-5", "0.3")) }).unwrap();
    assert_eq!(kind, "the given decoy");
    assert!(certificate.contains(r#""t1": "20.4""#), "{certificate}");
}

#[test]
fn without_splits_the_start_cannot_jump() {
    let mut task = task(&case_at("middle", "1.2"));
    task.settings = task.settings.with("splits", 0);
    assert_eq!(learn(&task), None);
}

#[test]
fn it_stays_given_up() {
    let mut session = Polyhedral.start(&task(&case_at("escape", "2"))).unwrap();
    assert_eq!(next_candidate(&mut *session, Feedback::None), None);
    assert!(matches!(session.propose(&Feedback::None), Ok(Proposal::GaveUp { .. })));
}

#[test]
fn an_effort_of_zero_is_refused() {
    let mut task = task(&case_at("middle", "1.2"));
    task.settings = task.settings.with("effort", 0.0);
    let refusal = Polyhedral.start(&task).err().unwrap();
    assert_eq!(refusal.to_string(), "`effort` must be above 0");
}
