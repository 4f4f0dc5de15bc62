//! Weighted sums of inequalities: the rule that nearly all of a proof's time goes to.

use dashu_base::Gcd;
use dashu_int::{IBig, UBig};
use opacert_model::{Limits, Rational};
use rustc_hash::FxHashMap;

use crate::{Fault, Inequality, Term};

/// An inequality over one denominator, so that sums need no division.
pub struct Cleared {
    terms: Vec<(Term, IBig)>,
    constant: IBig,
    denominator: UBig,
    strict: bool,
}

impl Cleared {
    pub fn new(Inequality { value, strict }: &Inequality) -> Self {
        let numbers = value.terms().iter().map(|(_, weight)| weight).chain([&value.constant]);
        let denominator = least_common_multiple(numbers.map(Rational::denominator));
        let cleared =
            |number: &Rational| number.numerator() * (&denominator / number.denominator());
        Self {
            terms: value.terms().iter().map(|(term, weight)| (*term, cleared(weight))).collect(),
            constant: cleared(&value.constant),
            strict: *strict,
            denominator,
        }
    }
}

/// `stated` follows if, less the weighted premises, it is not negative within the terms' bounds.
pub fn sum(
    stated: &Cleared,
    premises: &[(Rational, &Cleared)],
    bounds: &FxHashMap<Term, Limits>,
) -> Result<(), Fault> {
    if !premises.iter().all(|(multiplier, _)| multiplier.is_positive()) {
        return Err(Fault::Multiplier);
    }
    let mut parts = vec![(IBig::ONE, stated.denominator.clone(), stated)];
    parts.extend(premises.iter().map(|(multiplier, premise)| {
        (-multiplier.numerator(), multiplier.denominator() * &premise.denominator, *premise)
    }));
    let common = least_common_multiple(parts.iter().map(|(_, below, _)| below));

    // What is left over, times `common`.
    let mut left: FxHashMap<Term, IBig> = FxHashMap::default();
    let mut constant = IBig::ZERO;
    for (above, below, part) in parts {
        let factor = above * (&common / below);
        constant += &factor * &part.constant;
        for (term, weight) in &part.terms {
            *left.entry(*term).or_default() += &factor * weight;
        }
    }
    let mut extremes = Vec::new();
    for (term, weight) in left.into_iter().filter(|(_, weight)| !weight.is_zero()) {
        let limits = bounds.get(&term).ok_or(Fault::Unbounded)?;
        let bound = if weight > IBig::ZERO { &limits.lower } else { &limits.upper };
        extremes.push((weight, bound.as_ref().ok_or(Fault::Unbounded)?));
    }
    let common = least_common_multiple(extremes.iter().map(|(_, bound)| bound.denominator()));
    let least = extremes.into_iter().fold(constant * &common, |sum, (weight, bound)| {
        sum + weight * bound.numerator() * (&common / bound.denominator())
    });

    if least < IBig::ZERO {
        Err(Fault::FallsShort)
    } else if least.is_zero() && stated.strict && !premises.iter().any(|(_, fact)| fact.strict) {
        Err(Fault::NotStrict)
    } else {
        Ok(())
    }
}

fn least_common_multiple<'a>(numbers: impl Iterator<Item = &'a UBig>) -> UBig {
    numbers.fold(UBig::ONE, |common, number| match &common % number {
        rest if rest.is_zero() => common,
        rest => common * (number / rest.gcd(number)),
    })
}
