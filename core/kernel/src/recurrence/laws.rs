//! Coordinates that do not decay, and so must obey their step exactly: constants, and undamped pairs.

use opacert_model::{Interval, Rational, Recurrence, Vector};

use crate::Fault;

/// In bits. Fractions with unrelated denominators would add up to any length.
const LONGEST_SUM: usize = 1 << 14;

/// A 2 by 2 matrix, by rows.
pub type Turn = [Rational; 4];

/// That after any step, row · z is exactly `next` · z before it.
pub fn require_law(row: &Vector, next: &Vector, recurrence: &Recurrence) -> Result<(), Fault> {
    let times = |entry: &dyn Fn(usize) -> Interval| {
        let mut terms = row.iter().enumerate().filter(|(_, weight)| !weight.is_zero());
        terms.try_fold(Interval::default(), |sum, (i, weight)| {
            Some(sum.plus(&weight.times(&entry(i)))).filter(|it| it.lower.bits() <= LONGEST_SUM)
        })
    };
    let steps = |j: usize| times(&|i| recurrence.matrix[i][j].clone()).as_ref() == Some(&next[j]);
    let is_unfelt = |push: &Vector| times(&|i| push[i].clone()).is_some_and(|it| it.is_zero());
    let holds = (0..row.len()).all(steps) && recurrence.pushes.iter().all(is_unfelt);
    holds.then_some(()).ok_or(Fault::NotConserved)
}

/// Requires that the values of the two rows step by exactly N, and returns a bound on all ‖Nᵏ‖.
///
/// If det N = 1, a step keeps det[ξ, N ξ] = c ξ₁² + (d − a) ξ₁ξ₂ − b ξ₂². In size that lies between
/// (|c − b| ± w)/2 times ‖ξ‖², where w = |c + b| + |d − a|.
pub fn require_turn(
    rows: &[Vector],
    turn: &Turn,
    recurrence: &Recurrence,
) -> Result<Rational, Fault> {
    for (row, weights) in rows.iter().zip(turn.chunks(2)) {
        let next = rows[0]
            .iter()
            .zip(&rows[1])
            .map(|(a, b)| a.scaled(&weights[0]).plus(&b.scaled(&weights[1])));
        require_law(row, &next.collect(), recurrence)?;
    }
    let [a, b, c, d] = turn;
    let (middle, spread) = ((c - b).abs(), (c + b).abs() + (d - a).abs());
    if a * d - b * c != Rational::ONE || spread >= middle {
        return Err(Fault::NotConserved);
    }
    // It is at least 1, and so at least its own root.
    Ok(((&middle + &spread) / (middle - spread)).round_up(64))
}
