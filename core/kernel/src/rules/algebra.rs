//! Products, multiplied out.

use super::zero;
use crate::{Fault, Inequality, Linear, Table};

/// Limits far above any real proof's, so that a short text cannot ask for endless work.
const MAX_MONOMIALS: usize = 100_000;
const MAX_DEGREE: usize = 64;
const MAX_BITS: usize = 1 << 20;
const MAX_BITS_IN_ALL: usize = 1 << 26;

/// The product of two values that are not negative is not negative.
pub fn product(table: &Table, [a, b]: [&Inequality; 2]) -> Result<Inequality, Fault> {
    Ok(Inequality { value: times(table, &a.value, &b.value)?, strict: a.strict && b.strict })
}

pub fn square(table: &Table, value: &Linear) -> Result<Inequality, Fault> {
    times(table, value, value).map(Inequality::at_least_zero)
}

/// Zero times anything is not negative.
pub fn multiple(
    table: &Table,
    equality: [&Inequality; 2],
    factor: &Linear,
) -> Result<Inequality, Fault> {
    times(table, zero(equality)?, factor).map(Inequality::at_least_zero)
}

pub(crate) fn times(table: &Table, a: &Linear, b: &Linear) -> Result<Linear, Fault> {
    let degree = |value: &Linear| {
        value.terms().iter().map(|(term, _)| table.factors(*term).len()).max().unwrap_or(0)
    };
    let monomials = (a.terms().len() + 1) * (b.terms().len() + 1);
    if monomials > MAX_MONOMIALS
        || monomials * (a.bits() + b.bits()) > MAX_BITS_IN_ALL
        || degree(a) + degree(b) > MAX_DEGREE
    {
        return Err(Fault::TooLarge);
    }
    of_modest_size(table.expanded(a, b))
}

pub(crate) fn of_modest_size(value: Linear) -> Result<Linear, Fault> {
    if value.bits() <= MAX_BITS { Ok(value) } else { Err(Fault::TooLarge) }
}
