//! The matrix exponential in whole-number arithmetic, so that every machine gets the same digits.

use dashu_int::{IBig, UBig, ops::BitTest};
use opacert_abi::Result;
use opacert_model::Rational;

use crate::matrix::Matrix;

/// The work grows with the cube of the size; this takes a few seconds.
const LARGEST_SIZE: usize = 128;
/// Binary places of the working numbers: 96 decimal places, of which squaring may spoil some.
const PLACES: usize = 320;
/// The series is summed for a matrix halved until its norm is below 2 to the minus this.
const SERIES_NORM_BITS: usize = 10;
/// Past 2 to this power, about 1e15, an entry means a wrong unit or sampling time.
const LARGEST_BITS: usize = 50;
/// An entry below 10 to the minus this becomes 0.
const NEGLIGIBLE_PLACES: isize = 30;

/// The exponential, and whether it was rounded to `digits` significant digits.
pub(crate) fn exponential(
    matrix: &Matrix<Rational>,
    digits: usize,
) -> Result<(Matrix<Rational>, bool)> {
    if matrix.width() > LARGEST_SIZE {
        return Err(format!(
            "a continuous system may have at most {LARGEST_SIZE} states and inputs together"
        )
        .into());
    }
    let unit = Rational::from(2).pow(PLACES as isize);
    let fixed = within_range(matrix.map(|entry| (entry * &unit).floor().numerator().clone()))?;
    if has_no_feedback(matrix) {
        return Ok((
            matrix.exponential_series(&Rational::ONE, |entry, k| entry / &Rational::from(k as i64)),
            false,
        ));
    }
    let exact = |entry: &IBig| Rational::from_parts(entry.clone(), UBig::ONE << PLACES);
    Ok((by_squaring(&fixed)?.map(|entry| round(&exact(entry), digits)), true))
}

/// Whether no variable drives itself, even through others. The series then ends, as for integrators.
fn has_no_feedback(matrix: &Matrix<Rational>) -> bool {
    let mut left: Vec<usize> = (0..matrix.width()).collect();
    while let Some(undriven) =
        left.iter().position(|&i| left.iter().all(|&j| matrix[(i, j)].is_zero()))
    {
        left.swap_remove(undriven);
    }
    left.is_empty()
}

fn by_squaring(matrix: &Matrix<IBig>) -> Result<Matrix<IBig>> {
    let norm_bits = largest_bits(matrix) + matrix.width().bit_len();
    let halvings = (norm_bits + SERIES_NORM_BITS).saturating_sub(PLACES);
    // Division rounds towards zero, so that the terms do reach zero.
    let next_term = |entry: &IBig, k: usize| entry / (IBig::from(k) << (PLACES + halvings));
    let mut result = matrix.exponential_series(&(IBig::ONE << PLACES), next_term);
    for _ in 0..halvings {
        result = within_range(result.times(&result).map(|entry| entry >> PLACES))?;
    }
    Ok(result)
}

fn largest_bits(matrix: &Matrix<IBig>) -> usize {
    matrix.entries().map(BitTest::bit_len).max().unwrap_or(0)
}

fn within_range(matrix: Matrix<IBig>) -> Result<Matrix<IBig>> {
    if largest_bits(&matrix) > PLACES + LARGEST_BITS {
        return Err(
            "over one sampling time a coefficient exceeds 1e15; check `dt` and the units".into()
        );
    }
    Ok(matrix)
}

/// To the nearest number of so many significant digits.
fn round(value: &Rational, digits: usize) -> Rational {
    let power = |exponent: isize| Rational::from(10).pow(exponent);
    let size = value.abs();
    let Some(leading) =
        (-NEGLIGIBLE_PLACES..).take_while(|&exponent| power(exponent) <= size).last()
    else {
        return Rational::ZERO;
    };
    let unit = power(leading + 1 - digits as isize);
    &(&(value / &unit) + &Rational::new(1, 2)).floor() * &unit
}
