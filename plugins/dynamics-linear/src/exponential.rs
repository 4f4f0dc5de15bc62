//! The matrix exponential by scaling and squaring, exp(M) = exp(M/2ˢ)^(2ˢ), with each entry
//! accurate in proportion to itself, however small it is beside the others.

use nalgebra::DMatrix;
use opacert_abi::Result;
use opacert_model::Rational;

use crate::ball::{Ball, binary_size};

/// The series is summed for a matrix halved until its norm is below 2 to the minus this.
const SERIES_NORM_BITS: i64 = 8;
/// A rate of 2 to this power for each sampling time means a wrong unit.
const MOST_HALVINGS: i64 = 200;
/// Past 2 to this power, about 1e300, the searches' floats overflow.
const LARGEST_SIZE: i64 = 1000;
/// A rate below 2 to the minus this for each sampling time gets no further bits.
const MOST_SLOWNESS: i64 = 1600;

type Balls = DMatrix<Option<Ball>>;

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
    let (mut term, mut k) = (sum.clone(), 0);
    while !term.iter().all(Rational::is_zero) {
        k += 1;
        term = DMatrix::from_fn(size, size, |i, j| {
            let links = (0..size).filter(|&via| !matrix[(i, via)].is_zero());
            links.map(|via| &matrix[(i, via)] * &term[(via, j)]).sum::<Rational>()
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
    let norm_bits = growth_bits(matrix).unwrap_or(0) + i64::from(size.ilog2()) + 2;
    let halvings = (norm_bits + SERIES_NORM_BITS).max(0);
    if halvings > MOST_HALVINGS {
        return Err("`dt` is over 1e50 times the fastest time constant; check the units".into());
    }
    let slowest = (0..size).filter_map(|i| binary_size(&matrix[(i, i)])).min().unwrap_or(0);
    let wanted = (digits as i64 * 10).div_euclid(3) + 4;
    let (longest_chain, reached) = chains(matrix);
    // A squaring loses two bits or so, and so does each link in a chain of states.
    let bits = wanted + 64 + 3 * (halvings + longest_chain) + (-slowest).clamp(0, MOST_SLOWNESS);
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

/// The greatest mean of log₂|entry| round a cycle, by Karp's algorithm. In the best units no entry
/// is larger than that, so it measures the matrix whatever the units. `None` if there is no cycle.
fn growth_bits(matrix: &DMatrix<Rational>) -> Option<i64> {
    let (size, weights) = (matrix.ncols(), matrix.map(|entry| binary_size(&entry)));
    // The heaviest walk of each length to each variable.
    let mut walks = vec![vec![Some(0); size]];
    for length in 0..size {
        let extended = |end| {
            (0..size).filter_map(|last| Some(weights[(end, last)]? + walks[length][last]?)).max()
        };
        walks.push((0..size).map(extended).collect());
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
    let scale = Rational::from(2).pow(-halvings as isize);
    let change = series(&matrix.map(|entry| Ball::of(&(entry * &scale), bits)), &one, bits);
    let start = plus_identity(&change, &one);
    let mut power = start.clone();
    for _ in 0..halvings {
        // What cancels in every term of the series does so for ever.
        let rows = power.transpose();
        power = DMatrix::from_fn(size, size, |i, j| match change[(i, j)] {
            Some(_) => product(&rows, &power, (i, j), bits).map(Ball::blurred),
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
        (Some(value), Some(moved)) if value.size() < moved.size() => Entry::Known(value.middle()),
        (Some(_), Some(moved)) => Entry::Known(moved.middle() + identity(i, j)),
        (Some(_), None) => Entry::Near(Rational::ONE),
        (None, _) => Entry::Near(Rational::ZERO),
    }))
}

/// exp(M) − I = Σ Mᵏ/k!, until a term changes no entry. An entry in which each term cancels is zero.
fn series(matrix: &Balls, one: &Ball, bits: i64) -> Balls {
    let size = matrix.ncols();
    let (mut sum, mut term, rows) = (matrix.clone(), matrix.clone(), matrix.transpose());
    for k in 2.. {
        let share = Ball::of(&Rational::new(1, k), 2 * bits).expect("not zero");
        term = DMatrix::from_fn(size, size, |i, j| {
            let entry = product(&rows, &term, (i, j), bits).filter(|it| it.has_bits(0))?;
            Ball::dot([(&entry, &share)].into_iter(), bits)
        });
        let is_lost = |(term, sum): (&Option<Ball>, &Option<Ball>)| {
            term.as_ref().is_none_or(|term| sum.as_ref().is_some_and(|sum| term.is_lost_in(sum)))
        };
        if term.iter().zip(sum.iter()).all(is_lost) {
            break;
        }
        sum = DMatrix::from_fn(size, size, |i, j| {
            Ball::dot(sum[(i, j)].iter().chain(&term[(i, j)]).map(|part| (part, one)), bits)
        });
    }
    sum
}

/// One entry of a product. The left factor is transposed, so that both are read along their memory.
fn product(rows: &Balls, right: &Balls, (i, j): (usize, usize), bits: i64) -> Option<Ball> {
    let (row, column) = (rows.column(i), right.column(j));
    let pairs = row.as_slice().iter().zip(column.as_slice());
    Ball::dot(pairs.filter_map(|(a, b)| a.as_ref().zip(b.as_ref())), bits)
}

fn within(matrix: &Balls, size: i64) -> Result<()> {
    if matrix.iter().flatten().any(|entry| entry.size() > size) {
        return Err(
            "over one sampling time a coefficient exceeds 1e300; check `dt` and the units".into()
        );
    }
    Ok(())
}
