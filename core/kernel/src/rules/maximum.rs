//! Shortcuts for maxima. Both could be derived from `define`, at several times the length.

use opacert_model::Rational;

use super::ends;
use crate::{Fault, Inequality, Linear, Shape, Statement, Table, Term};

/// The fact with each part of a maximum in its place: all of these hold if the maximum has a
/// negative weight, and one of them if it has a positive one.
pub fn unfold(table: &Table, fact: &Inequality, maximum: Term) -> Result<Statement, Fault> {
    let Shape::Max(parts) = &*table.shape(maximum) else {
        return Err(Fault::Expected("a maximum"));
    };
    let weight = fact.value.weight_of(maximum).ok_or(Fault::Absent)?;
    let rest = fact.value.plus(&-weight, &maximum.into());
    let cases = parts.iter().map(|part| {
        table.compare(Inequality { value: rest.plus(weight, part), strict: fact.strict })
    });
    Ok(table.statement(if weight.is_positive() { table.any(cases) } else { table.all(cases) }))
}

/// `max(p, q) ≤ q + slope · (p − q) + c`, with the least c that bounds on `p − q` allow.
pub fn chord(
    table: &Table,
    maximum: Term,
    slope: &Rational,
    bounds: [&Inequality; 2],
) -> Result<Inequality, Fault> {
    let shape = table.shape(maximum);
    let (a, b) = match &*shape {
        Shape::Max(parts) if parts.len() == 2 => (&parts[0], &parts[1]),
        _ => return Err(Fault::Expected("a maximum of two")),
    };
    let rest = Rational::ONE - slope;
    if slope.is_negative() || rest.is_negative() {
        return Err(Fault::Slope);
    }
    let gaps = |p: &Linear, q| {
        let gap = p.minus(q);
        ends(&gap, &gap, bounds)
    };
    let (p, q, (lower, upper)) = match gaps(b, a) {
        Ok(gaps) => (b, a, gaps),
        Err(_) => (a, b, gaps(a, b)?),
    };
    let lift = (-(slope * lower)).max(&rest * upper);
    let (minus_one, maximum) = (-Rational::ONE, maximum.into());
    let value = Linear::sum([(slope, p), (&rest, q), (&minus_one, &maximum)], lift);
    Ok(Inequality::at_least_zero(value))
}
