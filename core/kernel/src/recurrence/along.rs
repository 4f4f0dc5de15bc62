//! One run stays within the limits.

use opacert_model::{Claim, Interval, Rational, Recurrence};

use super::limits::Bounds;
use super::matrix::{Matrix, two_to, whole};
use super::modes::{Basis, Modes};
use crate::Fault;

pub fn along(recurrence: &Recurrence, basis: &Basis) -> Result<(), Fault> {
    let (Claim::Along(shares), 1) = (&recurrence.claim, recurrence.points.len()) else {
        return Err(Fault::Expected("a claim about one run"));
    };
    let is_share = |share: &Rational| share.abs() <= Rational::ONE;
    let fits = recurrence.spans.is_empty() && recurrence.steps == Some(shares.len());
    if !fits || !shares.iter().flatten().all(is_share) {
        return Err(Fault::Expected("one of the recurrence's runs"));
    }
    let modes = Modes::new(recurrence, basis)?;
    let (bounds, [point, _, pushes]) = (Bounds::of(&modes), modes.kinds());
    let shares: Vec<Vec<Interval>> =
        shares.iter().map(|at| at.iter().cloned().map(Interval::point).collect()).collect();
    let shares = Matrix::of(&shares, pushes.len(), |_, _| 0);
    let (exponent, pushes) = (modes.vectors.exponent, modes.vectors.part(pushes).transposed());

    // Each step rounds two products, and has rounded shares of the pushes.
    let each = modes.rounding() * two_to(1) + &shares.error * pushes.norm();
    let drift: Rational = each * &modes.peak * whole(shares.height() as i128);
    let felt = modes.felt(|_| drift.clone())?;
    let radii: Vec<i128> = felt.iter().zip(&modes.slack).map(|(a, b)| a + b + 1).collect();
    let mut state = modes.vectors.part(point);
    for step in 0..shares.height() {
        let pushed = shares.part(step..step + 1).stepped(&pushes, exponent)?;
        state = state.stepped(&modes.step, exponent)?.plus(1, &pushed, exponent)?;
        let values = state.stepped(&modes.rows, modes.unit)?;
        bounds.require(|row| values.entry(0, row), &radii)?;
    }
    Ok(())
}
