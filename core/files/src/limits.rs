//! The most that a file may hold. Within these limits, reading takes time in proportion to size.

use crate::error::{Place, Result};

pub const FILE_BYTES: usize = 16 << 20;
/// Of brackets, calls, signs and powers within one formula.
pub const NESTING: usize = 200;
/// Of states, of inputs and of outputs, each.
pub const DIMENSION: usize = 1000;
pub const MODE_VALUES: usize = 1000;
pub const NUMBER_CHARACTERS: usize = 10_000;
/// Of a computed number: room for a numerator and a denominator of [`NUMBER_CHARACTERS`] digits.
pub const NUMBER_BITS: usize = 7 * NUMBER_CHARACTERS;
/// The size of `e` in a number such as `1e-3`.
pub const DECIMAL_EXPONENT: usize = 400;
/// The size of `n` in `x^n`.
pub const POWER: usize = 1000;
/// Of the weights and biases of one network.
pub const NETWORK_WEIGHTS: usize = 250_000;
/// Of the symbols in all of a file's formulas. A call of a network counts as its weights.
pub const TERMS: usize = 2_000_000;
/// Of the comparisons that one set is pieced together from.
pub const SET_PIECES: usize = 10_000;
/// Of the rows or the columns of a matrix.
pub const MATRIX_SIDE: usize = 2 * DIMENSION;
/// Of the entries that are computed on the way to one matrix.
pub const MATRIX_WORK: usize = 20_000_000;
/// Of a horizon.
pub const STEPS: usize = 10_000;
pub const WITNESS_STEPS: usize = 100_000;
pub const CATALOGUE_RUNS: usize = 1000;
/// Of all its runs together.
pub const CATALOGUE_STEPS: usize = 100_000;

/// Refuses a count that is past its limit. `what` is a plural, such as "states".
pub(crate) fn at_most(limit: usize, count: usize, what: &str, place: &Place) -> Result<()> {
    if count > limit {
        return Err(place.error(format!("too many {what}: {count}, and the limit is {limit}")));
    }
    Ok(())
}
