//! The model plugins at up to 100 states.

use opacert_abi::Dynamics;
use opacert_dynamics_platoon::Platoon;
use opacert_dynamics_rooms::Rooms;

use crate::dialogue::{certificate_for, defaults};

fn problem(model: &dyn Dynamics, size: usize, delta: &str, [initial, secret]: [&str; 2]) -> String {
    let tables = model.expand(&defaults(model).with("n", size)).unwrap().toml;
    format!("delta = {delta}\n{tables}\n[sets]\ninitial = \"{initial}\"\nsecret = \"{secret}\"\n")
}

fn for_each(
    indices: std::ops::RangeInclusive<usize>,
    condition: impl Fn(usize) -> String,
) -> String {
    indices.map(condition).collect::<Vec<_>>().join(" and ")
}

#[test]
fn rings_of_rooms() {
    // Twelve rooms keep an equality among their offsets; in a hundred the far ones hardly move.
    for size in [6, 12, 50, 100] {
        let initial = for_each(1..=size, |room| format!("19 <= t{room} <= 21"));
        certificate_for(&problem(&Rooms, size, "0.7", [&initial, "t1 >= 20.5"]));
    }
}

/// The chain of equalities makes the starts hard to sample.
#[test]
fn fifty_vehicles_that_start_in_formation() {
    let followers = for_each(2..=50, |car| format!("p{car} == p{} and v{car} == 0", car - 1));
    certificate_for(&problem(&Platoon, 50, "1", [&format!("v1 == 0 and {followers}"), "p1 < 1"]));
}
