//! Keeps a long sum as short as its different terms.

use std::collections::HashMap;

use opacert_model::{Expr, Rational};

/// A shorter sum stays as it was written.
const LONG_SUM: usize = 16;
/// Fractions with ever new denominators would take quadratic time.
const MOST_BITS: usize = 1024;

/// Adds up the weights of each term. One whose weight comes to zero stays, since it must be defined.
pub(super) fn merged(terms: Vec<(Rational, Expr)>) -> Vec<(Rational, Expr)> {
    if terms.len() < LONG_SUM {
        return terms;
    }
    let (mut merged, mut places) = (Vec::<(Rational, Expr)>::new(), HashMap::<Expr, usize>::new());
    for (weight, term) in terms {
        match places.get(&term).filter(|place| merged[**place].0.bits() <= MOST_BITS) {
            Some(&place) => merged[place].0 += weight,
            None => {
                places.insert(term, merged.len());
                merged.push((weight, term));
            }
        }
    }
    merged
}
