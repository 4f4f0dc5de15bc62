//! What a term is, as a formula.

use opacert_model::{Function, Rational};

use super::times;
use crate::{Fault, Formula, Inequality, Linear, Shape, Statement, Table, Term};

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
        Shape::Apply(Function::Floor, argument) => {
            let to_next = this.minus(argument).shifted(Rational::ONE);
            let below_next = table.compare(Inequality { value: to_next, strict: true });
            table.all([table.at_least_zero(argument.minus(&this)), below_next])
        }
        Shape::Apply(Function::Sin | Function::Cos, angle) => {
            let [sine, cosine] =
                [Function::Sin, Function::Cos].map(|it| table.apply(it, angle.clone()));
            let squares =
                times(table, &sine, &sine)?.plus(&Rational::ONE, &times(table, &cosine, &cosine)?);
            table.is_zero(squares.shifted(-Rational::ONE))
        }
        _ => return Err(Fault::Expected("a term that has a definition")),
    };
    Ok(table.statement(formula))
}

/// A whole number is at most 0 or at least 1.
pub fn whole(table: &Table, value: &Linear) -> Result<Statement, Fault> {
    let is_whole = |(term, weight): &(Term, Rational)| {
        weight.is_integer() && matches!(*table.shape(*term), Shape::Apply(Function::Floor, _))
    };
    if !value.constant.is_integer() || !value.terms().iter().all(is_whole) {
        return Err(Fault::Expected("whole multiples of floors, plus a whole number"));
    }
    let sides = [value.negated(), value.clone().shifted(-Rational::ONE)];
    Ok(table.statement(table.any(sides.map(|side| table.at_least_zero(side)))))
}

/// An odd or even function at the negated argument.
pub fn reflect(table: &Table, term: Term) -> Result<Statement, Fault> {
    let expected = Fault::Expected("an odd or even function");
    let Shape::Apply(function, argument) = &*table.shape(term) else { return Err(expected) };
    let is_odd = match function {
        Function::Sin | Function::Tan | Function::Tanh | Function::Atan => true,
        Function::Cos => false,
        Function::Power(exponent) => exponent.to_integer().ok_or(expected)? % 2 != 0,
        Function::Exp | Function::Ln | Function::Floor => return Err(expected),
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
