//! Writes the exponential in short numbers that keep what a verdict can turn on: which entries are
//! zero, which states decay, which sums are conserved, and the plain equilibria.

use dashu_int::{UBig, ops::UnsignedAbs};
use nalgebra::DMatrix;
use opacert_model::Rational;

use crate::ball::binary_size;
use crate::equations::{Sparse, eliminate};
use crate::exponential::{Entry, identity};

/// A coefficient that is not zero is at least 10 to the minus this and its digits: the reader folds
/// no longer numbers. It so shrinks with the rest of the error, and counts as one.
const MOST_PLACES: isize = 420;
/// Conserved sums and equilibria are looked for in numbers of up to this size.
const MOST_BITS: usize = 1024;
/// An equilibrium is plain if its ratios are of whole numbers below this, but for factors 2 and 5.
const PLAIN: u32 = 1000;

/// The first `states` rows of `exponential`, which is that of `matrix`.
pub(crate) fn rounded(
    matrix: &DMatrix<Rational>,
    exponential: &DMatrix<Entry>,
    states: usize,
    digits: usize,
) -> DMatrix<Rational> {
    let width = matrix.ncols();
    let least = Rational::from(10).pow(-MOST_PLACES - digits as isize);
    let alone = DMatrix::from_fn(states, width, |i, j| {
        round(&exponential[(i, j)], identity(i, j), digits, &least)
    });
    let place = |index: usize| (index / width, index % width);

    // The unknowns are the corrections to the entries, and one more that stands for 1.
    let one = states * width;
    let equation = |(weights, total): (Sparse, Rational)| -> Sparse {
        let sum: Rational = weights.iter().map(|(it, weight)| weight * &alone[place(*it)].0).sum();
        let all = weights.into_iter().chain([(one, sum - total)]);
        all.filter(|(_, weight)| !weight.is_zero()).collect()
    };
    let equations = invariants(matrix, states).into_iter().map(equation).collect();
    // The entry that was rounded the most takes the correction; among equals, the diagonal.
    let preference = |index: usize| match place(index) {
        _ if index == one => Rational::ZERO,
        (i, j) => &alone[(i, j)].1 * (Rational::ONE + identity(i, j)),
    };
    let corrections = eliminate(equations, preference, usize::MAX).map(|it| it.with_one(one));
    let corrections = corrections.unwrap_or_default();
    DMatrix::from_fn(states, width, |i, j| {
        &alone[(i, j)].0 + corrections.get(&(i * width + j)).unwrap_or(&Rational::ZERO)
    })
}

/// Weighted sums of entries of X = exp(M), by their positions row by row, whose totals are known.
///
/// If cᵀA = 0, then cᵀX = cᵀ(I + M): the sum cᵀx changes by the inputs alone. If Mv = 0, then Xv = v.
fn invariants(matrix: &DMatrix<Rational>, states: usize) -> Vec<(Sparse, Rational)> {
    let width = matrix.ncols();
    let null_space = |rows: &DMatrix<Rational>, unknowns: usize| {
        let sparse = |row| {
            let entries = (0..unknowns).map(|column| (column, rows[(row, column)].clone()));
            entries.filter(|(_, entry)| !entry.is_zero()).collect()
        };
        // Inputs are left free wherever they can be.
        let last_resort = Rational::from(2).pow(-(MOST_BITS as isize));
        let preference = |index| if index < states { Rational::ONE } else { last_resort.clone() };
        let equations = (0..states).map(sparse).collect();
        eliminate(equations, preference, MOST_BITS).map_or(Vec::new(), |it| it.basis(unknowns))
    };
    let mut invariants = Vec::new();
    // Other equilibria would turn short decimals into long fractions. Units are mostly powers of ten.
    let is_short = |whole: &UBig| {
        let mut rest = whole.clone();
        [2_u8, 5].into_iter().for_each(|factor| _ = rest.remove(&factor.into()));
        rest < UBig::from(PLAIN)
    };
    let is_plain =
        |it: &Rational| is_short(&it.numerator().unsigned_abs()) && is_short(it.denominator());
    for rest in null_space(matrix, width).iter().filter(|rest| rest.values().all(is_plain)) {
        invariants.extend((0..states).map(|i| {
            let weights = rest.iter().map(|(j, weight)| (i * width + j, weight.clone()));
            (weights.collect(), rest.get(&i).cloned().unwrap_or_default())
        }));
    }
    for sum in null_space(&matrix.transpose(), states) {
        invariants.extend((0..width).map(|j| {
            let weights = sum.iter().map(|(i, weight)| (i * width + j, weight.clone()));
            let total = sum.iter().map(|(&i, weight)| weight * (identity(i, j) + &matrix[(i, j)]));
            (weights.collect(), total.sum())
        }));
    }
    invariants
}

/// The entry by itself, and the unit that it was rounded to: 0 if it must stay as it is.
fn round(
    entry: &Entry,
    unmoved: Rational,
    digits: usize,
    least: &Rational,
) -> (Rational, Rational) {
    let value = match entry {
        Entry::Unmoved => return (unmoved, Rational::ZERO),
        Entry::Near(whole) if whole.is_zero() => return (least.clone(), Rational::ZERO),
        Entry::Near(whole) => return (whole - least, Rational::ZERO),
        Entry::Known(value) => value,
    };
    let moved = value - &unmoved;
    for (small, whole) in [(value, Rational::ZERO), (&moved, unmoved.clone())] {
        if small.abs() < *least {
            let nearest = if small.is_negative() { whole - least } else { whole + least };
            return (nearest, Rational::ZERO);
        }
    }
    let mut unit = last_place(value, digits);
    if !unmoved.is_zero() {
        // A slow state's own coefficient is nearly 1, and its decay is in the difference.
        unit = unit.min(last_place(&moved, digits.div_ceil(2)));
    }
    ((value / &unit + Rational::new(1, 2)).floor() * &unit, unit)
}

/// The worth of the last of so many significant digits.
fn last_place(value: &Rational, digits: usize) -> Rational {
    let power = |exponent: isize| Rational::from(10).pow(exponent);
    let too_high = (binary_size(value).unwrap_or(0) * 30_103).div_euclid(100_000) as isize + 2;
    let leading = (isize::MIN..=too_high).rev().find(|&exponent| power(exponent) <= value.abs());
    power(leading.expect("it is not zero") + 1 - digits as isize)
}
