//! Solutions in short numbers of equations whose exact elimination would take very long ones:
//! Gauss-Jordan elimination modulo a prime, rational reconstruction, and an exact check.

use dashu_int::IBig;
use opacert_model::Rational;

use crate::equations::Sparse;

const PRIME: u64 = (1 << 61) - 1;
/// A residue stands for at most one fraction of whole numbers below this.
const SHORT: i128 = 1 << 30;

/// Those of a basis of the solutions that are short. The last unknowns are left free if they can be.
pub(crate) fn short_solutions(equations: &[Sparse], unknowns: usize) -> Vec<Sparse> {
    let dense = |row: &Sparse| (0..unknowns).map(|at| row.get(&at).map_or(0, residue)).collect();
    let (mut rows, mut pivots): (Vec<Vec<u64>>, _) =
        (equations.iter().map(dense).collect(), Vec::new());
    for column in 0..unknowns {
        let Some(found) = (pivots.len()..rows.len()).find(|row| rows[*row][column] != 0) else {
            continue;
        };
        let (pivot, unit) = (rows.swap_remove(found), pivots.len());
        let inverse = inverse(pivot[column]);
        let pivot: Vec<u64> = pivot.iter().map(|entry| times(*entry, inverse)).collect();
        for row in rows.iter_mut().filter(|row| row[column] != 0) {
            let factor = PRIME - row[column];
            let pairs = row.iter_mut().zip(&pivot).skip(column);
            pairs.for_each(|(entry, pivot)| *entry = (*entry + times(factor, *pivot)) % PRIME);
        }
        rows.insert(unit, pivot);
        pivots.push(column);
    }
    let solution = |free: usize| {
        let solved = pivots.iter().zip(&rows).filter(|(_, row)| row[free] != 0);
        let solved = solved.map(|(unknown, row)| (*unknown, -fraction(row[free])));
        solved.chain([(free, Rational::ONE)]).collect()
    };
    let solves = |values: &Sparse, equation: &Sparse| {
        let terms = equation.iter().filter_map(|(at, weight)| Some(weight * values.get(at)?));
        terms.sum::<Rational>().is_zero()
    };
    let free = (0..unknowns).filter(|unknown| !pivots.contains(unknown));
    free.map(solution).filter(|values| equations.iter().all(|it| solves(values, it))).collect()
}

fn residue(value: &Rational) -> u64 {
    let of = |whole: IBig| {
        let rest = i128::try_from(whole % IBig::from(PRIME)).expect("it is a remainder");
        rest.rem_euclid(PRIME.into()) as u64
    };
    times(of(value.numerator().clone()), inverse(of(value.denominator().clone().into())))
}

fn times(a: u64, b: u64) -> u64 {
    // 2⁶¹ is 1, so the upper bits add to the lower ones.
    let product = u128::from(a) * u128::from(b);
    ((product as u64 & PRIME) + (product >> 61) as u64) % PRIME
}

/// By Fermat's little theorem.
fn inverse(value: u64) -> u64 {
    (0..61).rev().fold(1, |power, bit| {
        times(times(power, power), if (PRIME - 2) >> bit & 1 == 1 { value } else { 1 })
    })
}

/// Euclid's algorithm, stopped halfway. The result is arbitrary if no short fraction fits.
fn fraction(residue: u64) -> Rational {
    let (mut last, mut now) = ((i128::from(PRIME), 0), (i128::from(residue), 1));
    while now.0 >= SHORT {
        let quotient = last.0 / now.0;
        (last, now) = (now, (last.0 - quotient * now.0, last.1 - quotient * now.1));
    }
    Rational::from(now.0 as i64) / Rational::from(now.1 as i64)
}
