//! Rationals as an outcome has them.

use std::cmp::Reverse;

use opacert_model::{Named, Rational};
use opacert_outcome::{ByName, Exact};

pub fn exact(number: &Rational) -> Exact {
    Exact(number.to_string())
}

pub fn by_name(values: &[Named<Rational>]) -> ByName<Exact> {
    ByName(values.iter().map(|it| (it.name.clone(), exact(&it.value))).collect())
}

/// Whether one bracket proves all that another does. Each is its lower end and its upper one.
pub fn keeps_up(new: [&Option<Exact>; 2], old: [&Option<Exact>; 2]) -> bool {
    let value = |end: &Option<Exact>| end.as_ref()?.0.parse::<Rational>().ok();
    let ([lower, upper], [old_lower, old_upper]) = (new.map(value), old.map(value));
    lower >= old_lower && upper.map(Reverse) >= old_upper.map(Reverse)
}
