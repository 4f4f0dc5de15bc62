//! Products of terms, put together and taken apart.

use opacert_kernel::{Table, Term};

/// `None` if there are no factors.
pub fn monomial(table: &Table, factors: Vec<Term>) -> Option<Term> {
    factors.into_iter().reduce(|a, b| table.monomial(a, b))
}

/// The two terms whose product a column is taken to be.
pub fn two_factors(table: &Table, factors: &[Term]) -> [Term; 2] {
    halves(factors).map(|half| monomial(table, half).expect("a product has two factors or more"))
}

/// Two equal halves if there are such, so that a square is seen to be one; or else the last power apart.
fn halves(factors: &[Term]) -> [Vec<Term>; 2] {
    let [evens, odds] =
        [0, 1].map(|first| factors.iter().copied().skip(first).step_by(2).collect::<Vec<_>>());
    if evens == odds {
        return [evens, odds];
    }
    let last_power = factors.iter().position(|factor| Some(factor) == factors.last());
    let (left, right) =
        factors.split_at(last_power.filter(|at| *at > 0).unwrap_or(factors.len() - 1));
    [left.to_vec(), right.to_vec()]
}
