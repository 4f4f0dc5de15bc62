//! What is known of a smooth function whose argument lacks a bound.

use opacert_model::{Function, Limits, PRECISION};

use super::curve::{Side, application, by_mean_value};
use crate::{Fault, Inequality, Linear, Table, Term};

/// The least of sign × `term` within the bounds on its argument, of which there may be none.
pub fn limit(
    table: &Table,
    term: Term,
    side: Side,
    bounds: &[&Inequality],
) -> Result<Inequality, Fault> {
    let (function, argument) = application(table, term)?;
    let mut range = Limits::default();
    for bound in bounds {
        match bound.lower_bound_on(&argument) {
            Some(lower) => range.lower = Some(lower),
            None => {
                range.upper =
                    Some(-bound.lower_bound_on(&argument.negated()).ok_or(Fault::NotABound)?)
            }
        }
    }
    if range.is_finite() {
        return Err(Fault::Expected("a bound on one side at most"));
    }
    let least = side.least(function.limits(&range, PRECISION))?;
    let strict = function == Function::Exp && side == Side::Above && least.is_zero();
    Ok(Inequality { value: Linear::from(term).scaled(&side.sign()).shifted(-least), strict })
}

/// For g(a) and g(b) with a ≥ b, the mean value theorem with the least slope of sign × g anywhere.
pub fn rise(
    table: &Table,
    terms: [Term; 2],
    side: Side,
    order: &Inequality,
) -> Result<Inequality, Fault> {
    by_mean_value(table, terms, side, order, |function, _| side.least(function.slopes_everywhere()))
}
