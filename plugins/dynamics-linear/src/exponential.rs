//! The matrix exponential by scaling and squaring, exp(M) = exp(M/2ˢ)^(2ˢ), with each entry
//! accurate in proportion to itself, however small it is beside the others.

use dashu_int::{IBig, UBig, ops::BitTest};
use nalgebra::DMatrix;
use opacert_abi::Result;
use opacert_model::Rational;

use crate::ball::{Ball, binary_size};
use crate::product::{Balls, Factor, rows_of};

/// The series is summed for a matrix halved until its norm is below 2 to the minus this. A halving
/// costs a dense product and saves a few terms, which are cheap if the matrix is sparse.
const DENSE_NORM_BITS: i64 = 4;
const SPARSE_NORM_BITS: i64 = 1;
/// A matrix is sparse if no more than one entry in so many is not zero.
const SPARSE: usize = 8;
/// A rate of 2 to this power for each sampling time means a wrong unit.
const MOST_NORM_BITS: i64 = 192;
/// A row is multiplied out to whole numbers if its common denominator has no more bits than this.
const MOST_DENOMINATOR_BITS: usize = 256;
/// Past 2 to this power, about 1e300, the searches' floats overflow.
const LARGEST_SIZE: i64 = 1000;
/// A rate below 2 to the minus this for each sampling time gets no further bits.
const MOST_SLOWNESS: i64 = 1600;

/// An entry of the exponential.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Entry {
    /// It is that of the identity, at any sampling time.
    Unmoved,
    /// It has the bits asked for, and so has its distance from the identity's entry.
    Known(Rational),
    /// It cannot be told from this number, 0 or 1, though it moves with the sampling time.
    Near(Rational),
}

/// Whether no variable drives itself, even through others. The series then ends, as for integrators.
pub(crate) fn has_no_feedback(matrix: &DMatrix<Rational>) -> bool {
    growth_bits(matrix).is_none()
}

pub(crate) fn without_feedback(matrix: &DMatrix<Rational>) -> DMatrix<Rational> {
    let size = matrix.ncols();
    let mut sum = DMatrix::from_fn(size, size, identity);
    let (mut term, mut k, rows) = (sum.clone(), 0, rows_of(size, |i, j| link(matrix, i, j)));
    while !term.iter().all(Rational::is_zero) {
        k += 1;
        term = DMatrix::from_fn(size, size, |i, j| {
            Rational::dot(rows[i].iter().map(|(via, entry)| (*entry, &term[(*via, j)])))
                / Rational::from(k)
        });
        sum = DMatrix::from_fn(size, size, |i, j| &sum[(i, j)] + &term[(i, j)]);
    }
    sum
}

pub(crate) fn identity(row: usize, column: usize) -> Rational {
    Rational::from(i64::from(row == column))
}

pub(crate) fn to_digits(matrix: &DMatrix<Rational>, digits: usize) -> Result<DMatrix<Entry>> {
    let size = matrix.ncols();
    let norm_bits = norm_bits(matrix);
    let is_sparse = SPARSE * matrix.iter().filter(|entry| !entry.is_zero()).count() <= size * size;
    let halvings = (norm_bits + if is_sparse { SPARSE_NORM_BITS } else { DENSE_NORM_BITS }).max(0);
    if norm_bits > MOST_NORM_BITS {
        return Err("`dt` is over 1e50 times the fastest time constant; check the units".into());
    }
    let slowest = (0..size).filter_map(|i| binary_size(&matrix[(i, i)])).min().unwrap_or(0);
    let wanted = (digits as i64 * 10).div_euclid(3) + 4;
    let (longest_chain, reached) = chains(matrix);
    // A squaring loses two bits or so. A link in a chain of states takes two multiplications, in
    // each of which the estimate of the error gains up to a bit.
    let bits = wanted + 64 + 3 * halvings + 2 * longest_chain + (-slowest).clamp(0, MOST_SLOWNESS);
    let is_clear = |found: &DMatrix<Entry>| {
        found.iter().zip(&reached).all(|(entry, is_reached)| match entry {
            Entry::Known(_) => true,
            Entry::Unmoved => !is_reached,
            Entry::Near(_) => false,
        })
    };
    // Where terms cancel, more bits tell a zero from a small number.
    by_squaring(matrix, halvings, bits, wanted).ok().filter(is_clear).map_or_else(
        || {
            let longest = matrix.iter().map(Rational::bits).max().unwrap_or(0) as i64;
            by_squaring(matrix, halvings, 4 * bits + longest.min(MOST_SLOWNESS), wanted)
        },
        Ok,
    )
}

fn link(matrix: &DMatrix<Rational>, row: usize, column: usize) -> Option<&Rational> {
    Some(&matrix[(row, column)]).filter(|entry| !entry.is_zero())
}

/// No row's absolute values add up to more than 2 to this power, in these units or in the best.
fn norm_bits(matrix: &DMatrix<Rational>) -> i64 {
    let in_best_units = growth_bits(matrix).unwrap_or(0) + i64::from(matrix.ncols().ilog2()) + 2;
    let sums = matrix.row_iter().map(|row| row.iter().map(Rational::abs).sum());
    sums.filter_map(|sum| Some(binary_size(&sum)? + 1)).max().unwrap_or(0).min(in_best_units)
}

/// The greatest mean of log₂|entry| round a cycle, by Karp's algorithm. In the best units no entry
/// is larger than that, so it measures the matrix whatever the units. `None` if there is no cycle.
fn growth_bits(matrix: &DMatrix<Rational>) -> Option<i64> {
    let size = matrix.ncols();
    let weights = rows_of(size, |i, j| binary_size(&matrix[(i, j)]));
    // The heaviest walk of each length to each variable.
    let mut walks = vec![vec![Some(0); size]];
    for length in 0..size {
        let extended = |row: &Vec<(usize, i64)>| {
            row.iter().filter_map(|(last, weight)| Some(weight + walks[length][*last]?)).max()
        };
        walks.push(weights.iter().map(extended).collect());
    }
    let mean = |end: usize| {
        let longest = walks[size][end]?;
        let means = (0..size)
            .filter_map(|k| Some((longest - walks[k][end]?).div_euclid((size - k) as i64) + 1));
        means.min()
    };
    (0..size).filter_map(mean).max()
}

/// The most links through which a variable first reaches another, and whether each is reached by each.
fn chains(matrix: &DMatrix<Rational>) -> (i64, DMatrix<bool>) {
    let size = matrix.ncols();
    let (mut longest, mut reached) = (0, DMatrix::repeat(size, size, false));
    for (end, mut is_source) in reached.row_iter_mut().enumerate() {
        let (mut front, mut links) = (vec![end], 0);
        while !front.is_empty() {
            let drives =
                |j: &usize| !is_source[*j] && front.iter().any(|&i| !matrix[(i, *j)].is_zero());
            (front, links) = ((0..size).filter(drives).collect(), links + 1);
            front.iter().for_each(|&j| is_source[j] = true);
        }
        longest = longest.max(links);
    }
    (longest, reached)
}

fn by_squaring(
    matrix: &DMatrix<Rational>,
    halvings: i64,
    bits: i64,
    wanted: i64,
) -> Result<DMatrix<Entry>> {
    let size = matrix.ncols();
    let [one, minus_one] = [1, -1].map(|it| Ball::of(&it.into(), 2 * bits).expect("not zero"));
    let plus_identity = |balls: &Balls, factor: &Ball| {
        DMatrix::from_fn(size, size, |i, j| {
            let own = balls[(i, j)].iter().map(|entry| (entry, &one));
            Ball::dot(own.chain((i == j).then_some((factor, &one))), bits)
        })
    };
    let change = series(matrix, halvings, &one, bits);
    let start = plus_identity(&change, &one);
    let mut power = start.clone();
    for _ in 0..halvings {
        // What cancels in every term of the series does so for ever.
        let mut square =
            Factor::new(rows_of(size, |i, j| power[(i, j)].clone()), bits).times(&power);
        power = DMatrix::from_fn(size, size, |i, j| match change[(i, j)] {
            Some(_) => square[(i, j)].take().map(Ball::blurred),
            None => start[(i, j)].clone(),
        });
        // On the way, an entry may be far larger than it is in the end.
        within(&power, 8 * LARGEST_SIZE)?;
    }
    within(&power, LARGEST_SIZE)?;
    let moved = if halvings == 0 { change.clone() } else { plus_identity(&power, &minus_one) };
    let known = |ball: &Option<Ball>| ball.clone().filter(|ball| ball.has_bits(wanted));
    Ok(DMatrix::from_fn(size, size, |i, j| match (known(&power[(i, j)]), known(&moved[(i, j)])) {
        _ if change[(i, j)].is_none() => Entry::Unmoved,
        (Some(value), Some(moved)) if value.size < moved.size => Entry::Known(value.middle()),
        (Some(_), Some(moved)) => Entry::Known(moved.middle() + identity(i, j)),
        (Some(_), None) => Entry::Near(Rational::ONE),
        (None, _) => Entry::Near(Rational::ZERO),
    }))
}

/// exp(M) − I = Σ Mᵏ/k! for M = `matrix`/2^`halvings`, until a term changes no entry. An entry in
/// which each term cancels is zero.
fn series(matrix: &DMatrix<Rational>, halvings: i64, one: &Ball, bits: i64) -> Balls {
    let (size, scale) = (matrix.ncols(), Rational::from(2).pow(-halvings as isize));
    // A decimal needs all the bits, but times its row's denominator it needs a limb or two.
    let below: Vec<_> = matrix.row_iter().map(|row| common_denominator(row.iter())).collect();
    let rows = rows_of(size, |i, j| Ball::of(&(link(matrix, i, j)? * &below[i]), bits));
    let whole = Factor::new(rows, bits);
    let mut term = matrix.map(|entry| Ball::of(&(entry * &scale), bits));
    let mut sum = term.clone();
    for k in 2.. {
        let share = |below| Ball::of(&(&scale / (below * Rational::from(k))), 2 * bits);
        let shares: Vec<Ball> = below.iter().map(|it| share(it).expect("not zero")).collect();
        let product = whole.times(&term);
        term = DMatrix::from_fn(size, size, |i, j| {
            let entry = product[(i, j)].as_ref().filter(|it| it.has_bits(0))?;
            Ball::dot([(&shares[i], entry)].into_iter(), bits)
        });
        let is_lost = |(term, sum): (&Option<Ball>, &Option<Ball>)| {
            term.as_ref().is_none_or(|term| sum.as_ref().is_some_and(|sum| term.is_lost_in(sum)))
        };
        if term.iter().zip(sum.iter()).all(is_lost) {
            break;
        }
        for (sum, term) in sum.iter_mut().zip(term.iter()).filter(|(_, term)| term.is_some()) {
            *sum = Ball::dot(Option::iter(sum).chain(term).map(|part| (one, part)), bits);
        }
    }
    sum
}

/// The least, or 1 if that is long.
fn common_denominator<'a>(entries: impl Iterator<Item = &'a Rational>) -> Rational {
    let mut common = UBig::ONE;
    for entry in entries.filter(|entry| !entry.is_integer()) {
        let missing = Rational::from_parts(IBig::from(common.clone()), entry.denominator().clone());
        common *= missing.denominator();
        if common.bit_len() > MOST_DENOMINATOR_BITS {
            return Rational::ONE;
        }
    }
    Rational::from_parts(common.into(), UBig::ONE)
}

fn within(matrix: &Balls, size: i64) -> Result<()> {
    if matrix.iter().flatten().any(|entry| entry.size > size) {
        return Err(
            "over one sampling time a coefficient exceeds 1e300; check `dt` and the units".into()
        );
    }
    Ok(())
}
