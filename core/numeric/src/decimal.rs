//! Short decimals near floats. Evidence in round numbers is easier to read and quicker to prove.

use opacert_model::Rational;

/// A float is good for this many digits after its first.
const FURTHER_DIGITS: i32 = 14;
/// Fractions with a larger denominator are not recognised.
const LARGEST_DENOMINATOR: u64 = 200;
/// A number counts as short if its last digit is worth this many times the float's error, so that
/// about one float in a hundred is taken for a short number by chance.
const SHORT: f64 = 200.0;

/// The shortest decimal that reads back as the float; zero if that is not finite.
pub fn shortest(value: f64) -> Rational {
    format!("{value:e}").parse().unwrap_or_default()
}

/// `value` moved by `round` to a multiple of the largest power of ten that is at most `step`.
pub fn on_grid(value: f64, step: f64, round: fn(f64) -> f64) -> f64 {
    let places = -step.log10().floor();
    let scale = 10f64.powi(places.abs() as i32);
    let moved =
        if places > 0.0 { round(value * scale) / scale } else { round(value / scale) * scale };
    if moved.is_finite() { moved } else { value }
}

pub fn rounded(value: f64, digits: i32) -> f64 {
    on_grid(value, value.abs() * 10f64.powi(1 - digits), f64::round)
}

/// The decimal with the fewest digits that is within `tolerance`.
pub fn simplest_near(value: f64, tolerance: f64) -> f64 {
    let candidates = [0.0].into_iter().chain((1..16).map(|digits| rounded(value, digits)));
    candidates.into_iter().find(|near| (near - value).abs() <= tolerance).unwrap_or(value)
}

/// `value` with so many significant digits; zero if it is not finite.
pub fn significant(value: f64, digits: usize) -> Rational {
    Rational::from_f64_rounded(value, digits).unwrap_or_default()
}

/// `value` with so many decimal places, which may be negative; zero if it is not finite.
pub fn with_places(value: f64, places: i32) -> Rational {
    let units = Rational::from_f64((value * 10f64.powi(places)).round()).unwrap_or_default();
    units * Rational::from(10).pow(-places as isize)
}

/// A short decimal that is within half a percent of `scale` of `value`.
pub fn near(value: f64, scale: f64) -> Rational {
    with_places(value, 2 - scale.log10().floor().clamp(-300.0, 300.0) as i32)
}

/// `multiple` · 10^`exponent`.
#[derive(Clone, Copy)]
struct Decimal {
    multiple: f64,
    exponent: i32,
}

impl Decimal {
    fn exact(self) -> Rational {
        if self.multiple == 0.0 {
            return Rational::ZERO;
        }
        Rational::from(self.multiple as i64) * Rational::from(10).pow(self.exponent as isize)
    }
}

/// `value` rounded ever more finely, from the power of ten above `size` to a float's last digit.
pub fn roundings(value: f64, size: f64) -> impl Iterator<Item = Rational> {
    ever_finer(value, size).map(Decimal::exact)
}

fn ever_finer(value: f64, size: f64) -> impl Iterator<Item = Decimal> {
    let first = size.clamp(f64::MIN_POSITIVE, f64::MAX).log10().floor() as i32;
    let at = move |exponent| Decimal { multiple: (value / 10f64.powi(exponent)).round(), exponent };
    (first - FURTHER_DIGITS..=first + 1).rev().map(at)
}

/// The first rounding of the interval's middle that lies in it, or else the finest.
fn fewest_digits(lower: f64, upper: f64) -> Decimal {
    let mut found = Decimal { multiple: 0.0, exponent: i32::MAX };
    if (lower > 0.0 || upper < 0.0) && (lower + upper).is_finite() {
        for finer in ever_finer(lower.midpoint(upper), lower.abs().max(upper.abs())) {
            found = finer;
            if (lower..=upper).contains(&(found.multiple * 10f64.powi(found.exponent))) {
                break;
            }
        }
    }
    found
}

/// The decimal with the fewest digits in the interval, up to rounding.
pub fn simplest(lower: f64, upper: f64) -> Rational {
    fewest_digits(lower, upper).exact()
}

/// The decimal with the fewest digits from `lower` to `upper`, and of those the nearest the middle.
/// The ends are not negative, and are decimals if they are equal.
pub fn shortest_within(lower: &Rational, upper: &Rational) -> Rational {
    if lower >= upper || !lower.is_positive() {
        return lower.clone().max(Rational::ZERO);
    }
    let (ten, half) = (Rational::from(10), Rational::new(1, 2));
    let mut unit = Rational::ONE;
    while unit < *upper {
        unit = unit * &ten;
    }
    loop {
        let nearest = ((lower + upper) * &half / &unit + &half).floor() * &unit;
        if *lower <= nearest && nearest <= *upper {
            return nearest;
        }
        unit = unit / &ten;
    }
}

/// The short decimal or fraction that a float with so much error stands for, if there is one.
pub fn recognise(value: f64, error: f64) -> Option<Rational> {
    let decimal = fewest_digits(value - error, value + error);
    if 10f64.powi(decimal.exponent) >= SHORT * error {
        return Some(decimal.exact());
    }
    let exponent = value.abs().log10().floor() as i32;
    let (value, error) = (value / 10f64.powi(exponent), error / 10f64.powi(exponent));
    // Fractions with denominators up to q are about 1/q² apart.
    let below = (3..=LARGEST_DENOMINATOR)
        .map(|denominator| denominator as f64)
        .take_while(|denominator| denominator * denominator * SHORT * error < 1.0)
        .find(|below| ((value * below).round() - value * below).abs() <= error * below)?;
    let above = Decimal { multiple: (value * below).round(), exponent };
    Some(above.exact() / Rational::from(below as i64))
}

/// A number that is short beside `leeway`, if the float is within `error` of one.
pub fn recognise_within(value: f64, leeway: f64, error: f64) -> Option<Rational> {
    recognise(value, leeway).filter(|short| (short.to_f64() - value).abs() <= error)
}

/// The best guess at the exact number that a float with so much error stands for.
pub fn snap(value: f64, error: f64) -> Rational {
    recognise(value, error).unwrap_or_else(|| simplest(value - error, value + error))
}
