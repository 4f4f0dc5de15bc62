//! What a term is, as a formula.

use opacert_model::{Function, Rational};

use super::times;
use crate::{Fault, Formula, Linear, Shape, Statement, Table, Term};

/// Powers and roots up to this degree have a definition.
const MAX_DEGREE: i64 = 8;

pub fn define(table: &Table, term: Term) -> Result<Statement, Fault> {
    let this = Linear::from(term);
    let equals = |value: &Linear| table.is_zero(this.minus(value));
    let formula = match &*table.shape(term) {
        Shape::Group(value) => equals(value),
        Shape::Max(parts) => {
            let attained = parts.iter().map(|part| table.at_least_zero(part.minus(&this)));
            let above = parts.iter().map(|part| table.at_least_zero(this.minus(part)));
            table.all(above.chain([table.any(attained)]))
        }
        Shape::If(condition, a, b) => {
            table.any([table.all([*condition, equals(a)]), table.all([!*condition, equals(b)])])
        }
        Shape::Apply(Function::Power(exponent), base) => power(table, &this, exponent, base)?,
        _ => return Err(Fault::Expected("a term that has a definition")),
    };
    Ok(table.statement(formula))
}

/// An odd or even function at the negated argument.
pub fn reflect(table: &Table, term: Term) -> Result<Statement, Fault> {
    let expected = Fault::Expected("an odd or even function");
    let Shape::Apply(function, argument) = &*table.shape(term) else { return Err(expected) };
    let is_odd = match function {
        Function::Sin | Function::Tan | Function::Tanh | Function::Atan => true,
        Function::Cos => false,
        Function::Power(exponent) => exponent.to_integer().ok_or(expected)? % 2 != 0,
        Function::Exp | Function::Ln => return Err(expected),
    };
    let image = table.apply(function.clone(), argument.negated());
    let value = if is_odd { image.negated() } else { image };
    Ok(table.statement(table.is_zero(value.minus(&term.into()))))
}

/// With the exponent m/n in lowest terms, `this`ⁿ = `base`ᵐ wherever the power is defined.
fn power(
    table: &Table,
    this: &Linear,
    exponent: &Rational,
    base: &Linear,
) -> Result<Formula, Fault> {
    let parts =
        i64::try_from(exponent.numerator()).ok().zip(i64::try_from(exponent.denominator()).ok());
    let is_small = |(m, n): &(i64, i64)| (-MAX_DEGREE..=MAX_DEGREE).contains(m) && *n <= MAX_DEGREE;
    let (m, n) = parts.filter(is_small).ok_or(Fault::TooLarge)?;
    let one = Linear::from(Rational::ONE);
    let raised = |start: Linear, factor: &Linear, count: i64| {
        (0..count).try_fold(start, |so_far, _| times(table, &so_far, factor))
    };
    let factor = table.factor(base);
    let left = raised(raised(one.clone(), this, n)?, &factor, -m)?;
    let identity = table.is_zero(left.minus(&raised(one, &factor, m)?));
    Ok(match (n == 1, m < 0) {
        (true, false) => identity,
        (true, true) => table.any([table.is_zero(base.clone()), identity]),
        (false, false) => table.any([!table.at_least_zero(base.clone()), identity]),
        (false, true) => table.any([table.at_least_zero(base.negated()), identity]),
    })
}
