//! Enclosures of irrational functions at a rational point.
//!
//! The argument is rounded to a binary float in the safe direction, the library rounds its result
//! in the same direction, and the result is then widened by several units in its last place.

use std::cell::RefCell;

use dashu_base::{NthRoot, UnsignedAbs};
use dashu_float::FBig;
use dashu_float::round::Round;
use dashu_float::round::mode::{Down, Up};
use dashu_int::UBig;
use dashu_ratio::RBig;
use rustc_hash::FxHashMap;

use crate::{Interval, Rational};

/// No value beyond 2 to this power is enclosed, and smaller ones than its reciprocal are
/// enclosed together with zero: their digits would fill the memory.
pub(crate) const MAX_MAGNITUDE: isize = 8192;
/// `exp` of this is below `2^MAX_MAGNITUDE`.
const MAX_EXP_ARGUMENT: i64 = 5000;
/// `exp` of this is below `2^-1000`.
const NEGLIGIBLE_EXP_ARGUMENT: i64 = -700;
/// Exact powers are kept up to this size.
const MAX_EXACT_BITS: usize = 16384;
/// Roots up to this degree are taken in integers, which is exact where the root is rational.
const MAX_ROOT: usize = 16;
const GUARD_BITS: usize = 8;
const MAX_REMEMBERED: usize = 4096;

/// `value` must be a binary fraction.
fn float<R: Round>(value: Rational, precision: usize) -> Option<FBig<R>> {
    let exact = FBig::<R>::try_from(value.0).ok()?;
    let digits = exact.digits().max(precision + GUARD_BITS);
    Some(exact.with_precision(digits).value())
}

fn widened(lower: FBig<Down>, upper: FBig<Up>, precision: usize) -> Option<Interval> {
    let (lower, upper) =
        (Rational(RBig::try_from(lower).ok()?), Rational(RBig::try_from(upper).ok()?));
    let slack = Rational::from(2).pow(-(precision as isize));
    Some(Interval { lower: &lower - lower.abs() * &slack, upper: &upper + upper.abs() * &slack })
}

fn around(x: &Rational, precision: usize) -> Option<Interval> {
    let magnitude = x.magnitude();
    (magnitude.abs() <= MAX_MAGNITUDE).then(|| {
        Interval::point(x.clone()).rounded_outward(precision + magnitude.max(0).unsigned_abs())
    })
}

/// `compute` on binary fractions around `x`. The ends of a range are asked for again and again.
fn remembered(
    function: &'static str,
    x: &Rational,
    precision: usize,
    compute: impl FnOnce(Interval) -> Option<Interval>,
) -> Option<Interval> {
    type Call = (&'static str, Rational, usize);
    thread_local! {
        static KNOWN: RefCell<FxHashMap<Call, Option<Interval>>> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| {
        if known.len() >= MAX_REMEMBERED {
            known.clear();
        }
        known
            .entry((function, x.clone(), precision))
            .or_insert_with(|| compute(around(x, precision)?))
            .clone()
    })
}

pub(crate) fn exp(x: &Rational, precision: usize) -> Option<Interval> {
    if x.is_zero() {
        return Some(Interval::point(Rational::ONE));
    }
    if *x < NEGLIGIBLE_EXP_ARGUMENT.into() {
        return Some(Interval::between(Rational::ZERO, Rational::from(2).pow(-1000)));
    }
    if *x > MAX_EXP_ARGUMENT.into() {
        return None;
    }
    remembered("exp", x, precision, |x| {
        widened(float(x.lower, precision)?.exp(), float(x.upper, precision)?.exp(), precision)
    })
}

pub(crate) fn ln(x: &Rational, precision: usize) -> Option<Interval> {
    if *x == Rational::ONE {
        return Some(Interval::point(Rational::ZERO));
    }
    remembered("ln", x, precision, |x| {
        x.lower.is_positive().then_some(())?;
        widened(float(x.lower, precision)?.ln(), float(x.upper, precision)?.ln(), precision)
    })
}

pub(crate) fn atan(x: &Rational, precision: usize) -> Option<Interval> {
    if x.is_zero() {
        return Some(Interval::point(Rational::ZERO));
    }
    remembered("atan", x, precision, |x| {
        widened(float(x.lower, precision)?.atan(), float(x.upper, precision)?.atan(), precision)
    })
}

/// The sine and the cosine.
pub(crate) fn sin_cos(x: &Rational, precision: usize) -> Option<(Interval, Interval)> {
    if x.is_zero() {
        return Some((Interval::point(Rational::ZERO), Interval::point(Rational::ONE)));
    }
    let wave = |function| {
        let is_sine = function == "sin";
        remembered(function, x, precision, |x| {
            let down: FBig<Down> = float(x.lower.clone(), precision)?;
            let up: FBig<Up> = float(x.lower.clone(), precision)?;
            let (down, up) = if is_sine { (down.sin(), up.sin()) } else { (down.cos(), up.cos()) };
            // Neither function moves faster than its argument.
            let drift = Interval::between(-x.width(), x.width());
            Some(widened(down, up, precision)?.plus(&drift).clamped(-1, 1))
        })
    };
    wave("sin").zip(wave("cos"))
}

pub(crate) fn tanh(x: &Rational, precision: usize) -> Option<Interval> {
    if x.is_negative() {
        return Some(tanh(&-x, precision)?.negated());
    }
    let decay = exp(&(x * Rational::from(-2)), precision)?;
    let from_decay = |decay: &Rational| (Rational::ONE - decay) / (Rational::ONE + decay);
    let value = Interval::between(from_decay(&decay.lower), from_decay(&decay.upper));
    Some(value.rounded_outward(precision).clamped(0, 1))
}

/// `None` also where the power is undefined.
pub(crate) fn power(x: &Rational, exponent: &Rational, precision: usize) -> Option<Interval> {
    if exponent.is_zero() || *x == Rational::ONE {
        return Some(Interval::point(Rational::ONE));
    }
    if x.is_zero() {
        return exponent.is_positive().then(|| Interval::point(Rational::ZERO));
    }
    if x.is_negative() {
        let odd = exponent.to_integer()? % 2 != 0;
        let size = power(&-x, exponent, precision)?;
        return Some(if odd { size.negated() } else { size });
    }
    let small_parts = isize::try_from(exponent.numerator())
        .ok()
        .zip(usize::try_from(exponent.denominator()).ok())
        .filter(|(above, _)| above.unsigned_abs().saturating_mul(x.bits()) <= MAX_EXACT_BITS);
    match small_parts {
        Some((above, degree)) if degree <= MAX_ROOT => Some(root(&x.pow(above), degree, precision)),
        _ => {
            let logarithm = ln(x, precision)?.scaled(exponent);
            Some(exp(&logarithm.lower, precision)?.hull(&exp(&logarithm.upper, precision)?))
        }
    }
}

/// The root of a/b is that of a·b^(degree − 1), over b. `x` is positive.
fn root(x: &Rational, degree: usize, precision: usize) -> Interval {
    if degree == 1 {
        return Interval::point(x.clone());
    }
    let radicand =
        (x.numerator().unsigned_abs() * x.denominator().pow(degree - 1)) << (precision * degree);
    let floor = NthRoot::nth_root(&radicand, degree);
    let over_b = |above: UBig| Rational::from_parts(above.into(), x.denominator() << precision);
    if floor.pow(degree) == radicand {
        return Interval::point(over_b(floor));
    }
    Interval::between(over_b(floor.clone()), over_b(floor + UBig::ONE)).rounded_outward(precision)
}
