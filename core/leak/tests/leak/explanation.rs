use opacert_files::read_evidence;
use opacert_leak::{Explanation, explain};
use opacert_model::Evidence;

use crate::{case, read};

fn explained(name: &str, delta: &str, file: &str) -> Explanation {
    let problem = case(name, delta);
    let text = read(&format!("../../examples/cases/{name}/{file}.json"));
    let Ok(Evidence::Witness(witness)) = read_evidence(&text, &problem) else { panic!("{file}") };
    explain(&problem, &witness)
}

#[test]
fn the_nearest_decoy_of_a_smoothed_meter_is_as_by_hand() {
    // The loads differ by 0.5 once the decoy masks all it can, and the meter closes in by a tenth.
    let explanation = explained("hidden-load", "0.3", "witness-full-load");
    let gap = |step: i32| 0.5 * (1.0 - 0.9_f64.powi(step));
    assert!((explanation.nearest.unwrap() - gap(22)).abs() < 1e-6);
    assert!((explanation.distances[22] - gap(22)).abs() < 1e-6);
    assert_eq!(explanation.lost_at, (0..22).position(|step| gap(step) > 0.3));
}

#[test]
fn a_decoy_that_hits_a_wall_is_shown_while_it_lasts() {
    let explanation = explained("escape", "2", "witness-rest");
    assert_eq!((explanation.lost_at, explanation.decoy.unwrap().steps()), (Some(1), 1));

    let problem = case("escape", "2");
    let rest = opacert_model::Witness {
        start: vec![0.into()],
        inputs: vec![vec![0.into()]; 6],
        secret_step: None,
    };
    let explanation = explain(&problem, &rest);
    // From just above 1, doubling passes 10 at the fourth step.
    assert_eq!((explanation.nearest, explanation.decoy.unwrap().steps()), (None, 3));
}

#[test]
fn a_run_with_a_decoy_is_never_lost() {
    let explanation = explained("paper-non-polynomial", "0.95", "invalid-witness-has-a-decoy");
    assert_eq!(explanation.lost_at, None);
    assert!(explanation.nearest.unwrap() <= 0.95);
}

#[test]
fn an_open_set_loses_its_decoy_without_a_margin() {
    assert_eq!(explained("paper-vehicle-closed", "1", "witness-at-start").lost_at, Some(0));
    assert_eq!(explained("paper-vehicle", "1", "witness-at-start").lost_at, None);
}
