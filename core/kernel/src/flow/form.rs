//! Affine forms in symbols that each lie in [−1, 1].

use super::Span;
use super::merger::{Merger, PLACES};
use super::span::{BITS, LEAST_EXPONENT, ceil, excess, floor};

/// Slopes below this are rounding, or nearly.
const NUDGE: i64 = 1 << 20;
/// The binary places of a slope's share of a radius.
const SHARE_BITS: i32 = 20;
/// The bits of slopes that are to be multiplied by each other.
const COARSE_BITS: u32 = 25;

/// A quantity is within `error` of centre + Σ slopeⱼ·εⱼ, all times 2 to the `exponent`. The sizes of
/// all three add up to less than 2⁶¹.
#[derive(Clone, Debug)]
pub struct Form {
    exponent: i32,
    centre: i64,
    /// Those of later symbols are zero.
    slopes: Vec<i64>,
    error: i64,
    /// The error, and the sizes of the slopes.
    radius: i64,
}

impl Form {
    /// The sum of the constant and of each form times its weight. Weights need not be single numbers.
    pub fn sum(terms: &[(Span, &Self)], constant: Span) -> Self {
        // In these units each term is below 2⁵⁹ over their number, and is the upper word of a product.
        let largest = terms.iter().map(|(weight, form)| weight.parts().2 + form.exponent + 62);
        let headroom = terms.len().next_power_of_two().ilog2() as i32;
        let exponent = largest.fold(constant.parts().2 + 1, i32::max) + headroom;
        let halves = |(lower, upper): (i128, i128)| {
            let middle = (lower + upper) >> 1;
            (middle as i64, (upper - middle) as i64)
        };
        let (mut centre, mut error) = halves(constant.at(exponent));
        let mut slopes = vec![0; terms.iter().map(|it| it.1.slopes.len()).max().unwrap_or(0)];
        for (weight, form) in terms {
            let (factor, doubt) = halves(weight.at(exponent - 64 - form.exponent));
            let mut dropped = 0;
            let mut times = |number: i64| {
                let product = i128::from(factor) * i128::from(number);
                dropped |= product as u64;
                (product >> 64) as i64
            };
            centre += times(form.centre);
            slopes.iter_mut().zip(&form.slopes).for_each(|(sum, slope)| *sum += times(*slope));
            let spread = i128::from(factor.abs()) * i128::from(form.error)
                + i128::from(doubt) * i128::from(form.centre.abs() + form.radius);
            error += ceil(spread, 64) as i64
                + if dropped == 0 { 0 } else { 1 + form.slopes.len() as i64 };
        }
        Self::scaled_up(exponent, centre, slopes, error)
    }

    /// The same numbers with as many bits as they may have. Their sizes add up to less than 2⁶¹.
    pub(super) fn scaled_up(exponent: i32, centre: i64, mut slopes: Vec<i64>, error: i64) -> Self {
        // Neither half can wrap, and so the sums need no checks.
        let sizes = slopes.iter().map(|slope| slope.unsigned_abs());
        let halves = sizes.fold([0u64; 2], |[high, low], it| {
            [high.wrapping_add(it >> 32), low.wrapping_add(it & 0xffff_ffff)]
        });
        let radius =
            i64::try_from(halves[0] * (1 << 32) + halves[1]).expect("the form fits") + error;
        let size = centre.abs() + radius;
        assert!(size >> (BITS + 1) == 0, "the form fits");
        let (shift, exponent) = match size {
            0 => (0, LEAST_EXPONENT),
            _ => ((size.leading_zeros() as i32 - 4).max(0), exponent),
        };
        if exponent - shift < LEAST_EXPONENT {
            let slopes: Vec<i128> = slopes.into_iter().map(i128::from).collect();
            return Self::rounded(exponent, centre.into(), &slopes, error.into());
        }
        slopes.iter_mut().for_each(|slope| *slope <<= shift);
        let [centre, error, radius] = [centre, error, radius].map(|it| it << shift);
        Self { exponent: exponent - shift, centre, slopes, error, radius }
    }

    fn rounded(exponent: i32, centre: i128, slopes: &[i128], error: i128) -> Self {
        let (size, bits) = slopes
            .iter()
            .fold((centre.abs() + error, centre), |(size, bits), it| (size + it.abs(), bits | it));
        if size == 0 {
            return Self {
                exponent: LEAST_EXPONENT,
                centre: 0,
                slopes: Vec::new(),
                error: 0,
                radius: 0,
            };
        }
        let shift = excess(size.unsigned_abs(), exponent);
        let is_exact = bits == 0 || bits.trailing_zeros() as i32 >= shift;
        let lost = if is_exact { 0 } else { 1 + slopes.len() as i64 };
        let slopes: Vec<i64> = slopes.iter().map(|slope| floor(*slope, shift) as i64).collect();
        let error = ceil(error, shift) as i64 + lost;
        let radius = slopes.iter().fold(error, |sum, slope| sum + slope.abs());
        let centre = floor(centre, shift) as i64;
        Self { exponent: exponent + shift, centre, slopes, error, radius }
    }

    pub fn constant(value: Span) -> Self {
        Self::sum(&[], value)
    }

    pub(super) fn symbol(symbol: usize) -> Self {
        let slopes = (0..=symbol).map(|it| i64::from(it == symbol)).collect();
        Self::scaled_up(0, 0, slopes, 0)
    }

    /// About that number plus those multiples of symbols. Nothing may rest on how near it is.
    pub(super) fn near(constant: Span, terms: &[(Span, usize)]) -> Self {
        let exponent = terms.iter().map(|it| it.0.parts().2).fold(constant.parts().2, i32::max);
        let mut slopes = vec![0; terms.iter().map(|it| it.1 + 1).max().unwrap_or(0)];
        terms.iter().for_each(|(by, symbol)| slopes[*symbol] += by.at(exponent).0);
        Self::rounded(exponent, constant.at(exponent).0, &slopes, 0)
    }

    /// Without so many of its first symbols, and with the others numbered from `to` on.
    pub(super) fn renumbered(&self, first: usize, to: usize) -> Self {
        let later = self.slopes.get(first..).unwrap_or_default();
        let slopes = if later.is_empty() { Vec::new() } else { [&vec![0; to], later].concat() };
        Self::scaled_up(self.exponent, self.centre, slopes, self.error)
    }

    /// Its centre; the slopes of some distinct symbols, in few bits and with their exponent; and the range of what those leave.
    pub(super) fn coarsely(&self, symbols: &[usize]) -> (Span, (Vec<i64>, i32), Span) {
        let slopes = symbols.iter().map(|it| self.slopes.get(*it).copied().unwrap_or(0));
        let size: i64 = slopes.clone().map(i64::abs).sum();
        let shift = size.max(1).ilog2().saturating_sub(COARSE_BITS - 1);
        let coarse: Vec<i64> = slopes.map(|it| it.signum() * (it.abs() >> shift)).collect();
        let left = i128::from(self.radius - coarse.iter().map(|it| it.abs() << shift).sum::<i64>());
        let centre = Span::point(self.centre.into(), self.exponent);
        (centre, (coarse, self.exponent + shift as i32), Span::new(-left, left, self.exponent))
    }

    /// How far it moves as the other goes to its largest, as a multiple of that one's move. Nothing may rest on it.
    pub(super) fn along(&self, other: &Self) -> Span {
        let moved: i64 = self.slopes.iter().zip(&other.slopes).map(|(a, b)| a * b.signum()).sum();
        Span::point(moved.into(), self.exponent).roughly_over(other.radius())
    }

    pub(super) fn negated(&self) -> Self {
        Self { centre: -self.centre, slopes: self.slopes.iter().map(|it| -it).collect(), ..*self }
    }

    /// This plus the other times a weight.
    pub fn plus(&self, weight: Span, other: &Self) -> Self {
        Self::sum(&[(Span::ONE, self), (weight, other)], Span::ZERO)
    }

    /// Its values with every symbol free.
    pub fn range(&self) -> Span {
        let (centre, radius) = (i128::from(self.centre), i128::from(self.radius));
        Span::new(centre - radius, centre + radius, self.exponent)
    }

    /// The centre, the slopes and the exponent.
    pub fn parts(&self) -> (i64, &[i64], i32) {
        (self.centre, &self.slopes, self.exponent)
    }

    pub(super) fn radius(&self) -> Span {
        Span::point(self.radius.into(), self.exponent)
    }

    pub(super) fn error(&self) -> Span {
        Span::point(self.error.into(), self.exponent)
    }

    /// Its centre, give or take its error.
    pub(super) fn rest(&self) -> Span {
        let (centre, error) = (i128::from(self.centre), i128::from(self.error));
        Span::new(centre - error, centre + error, self.exponent)
    }

    pub(super) fn slope(&self, symbol: usize) -> Span {
        Span::point(self.slopes.get(symbol).copied().unwrap_or(0).into(), self.exponent)
    }

    /// Whether its error is more than the rounding of some steps.
    pub(super) fn is_blurred(&self) -> bool {
        self.error >> 24 > 0
    }

    /// Gives the error a symbol that is later than all of its own, and that no other form has.
    pub(super) fn name_error(&mut self, symbol: usize) {
        assert!(self.slopes.len() <= symbol, "the symbol is new");
        self.slopes.resize(symbol, 0);
        self.slopes.push(std::mem::take(&mut self.error));
    }

    /// Two forms whose quantities add up to this one's. The first has the centre, and is in the
    /// merger's new symbols. The second has the error, and is in the old ones.
    pub(super) fn parted(&self, Merger { kept, moved }: &Merger) -> [Self; 2] {
        let slope = |symbol: usize| i128::from(self.slopes.get(symbol).copied().unwrap_or(0));
        let symbols = kept.iter().chain(moved.iter().map(|it| &it.0)).map(|it| it + 1);
        let symbols = symbols.fold(self.slopes.len(), usize::max);
        let mut rest: Vec<i128> = (0..symbols).map(|it| slope(it) << PLACES).collect();
        let mut own: Vec<i128> = kept.iter().map(|it| std::mem::take(&mut rest[*it])).collect();
        for &(symbol, place, share) in moved {
            own[place] += slope(kept[place]) * i128::from(share.abs());
            rest[symbol] -= slope(kept[place]) * i128::from(share);
        }
        let [centre, error] = [self.centre, self.error].map(|it| i128::from(it) << PLACES);
        let exponent = self.exponent - PLACES as i32;
        [Self::rounded(exponent, centre, &own, 0), Self::rounded(exponent, 0, &rest, error)]
    }

    /// The same quantity where a symbol lies in a range, with a new symbol for that range in its place.
    pub(super) fn confined(&self, symbol: usize, range: Span) -> Self {
        let Some(slope) = self.slopes.get(symbol).filter(|it| **it != 0) else {
            return self.clone();
        };
        let (lower, upper) = range.at(1 - BITS);
        let widened = |number: i64| i128::from(number) << BITS;
        let mut slopes: Vec<i128> = self.slopes.iter().copied().map(widened).collect();
        slopes[symbol] = i128::from(*slope) * (upper - lower);
        let centre = widened(self.centre) + i128::from(*slope) * (upper + lower);
        Self::rounded(self.exponent - BITS, centre, &slopes, widened(self.error))
    }

    /// With each form divided by a number that is at least its radius: no more than the sum of the
    /// smaller of their slopes' sizes, over the symbols where the two have one sign, and where not.
    pub(super) fn shared(forms: [(&Self, Span); 2]) -> Option<[Span; 2]> {
        let [a, b] = forms.map(|(form, size)| {
            let (factor, _, exponent) = size.reciprocal()?.parts();
            let shift = u32::try_from(-(form.exponent + exponent + 64 + SHARE_BITS)).ok()?;
            let share = move |slope: &i64| {
                let product = u128::from(slope.unsigned_abs()) * u128::from(factor.unsigned_abs());
                (product >> 64) as u64 >> shift.min(63)
            };
            Some(form.slopes.iter().map(move |slope| (*slope, share(slope))))
        });
        let (mut both, mut unlike) = (0, 0);
        for ((first, a), (second, b)) in a?.zip(b?) {
            both += a.min(b);
            unlike += a.min(b) & ((first ^ second) >> 63) as u64;
        }
        Some([both - unlike, unlike].map(|sum| Span::point(sum.into(), -SHARE_BITS)))
    }

    /// The same quantity with so many slopes, none of them zero, so that no pivot stands still.
    pub(super) fn perturbed(&self, symbols: usize) -> Self {
        let mut this = self.clone();
        this.slopes.resize(symbols.max(self.slopes.len()), 0);
        for (symbol, slope) in this.slopes.iter_mut().enumerate() {
            let nudge =
                if slope.abs() < NUDGE { 2 * NUDGE + symbol as i64 * 7919 % NUDGE } else { 0 };
            (*slope, this.error) = (*slope + nudge, this.error + nudge);
        }
        this.radius = this.slopes.iter().fold(this.error, |sum, slope| sum + slope.abs());
        this
    }

    /// The row's value at the corner where this form is largest, and the room that the row has there
    /// in its error and its basic symbol.
    fn at_corner(&self, row: &Self, basic: Option<usize>) -> (i64, i64) {
        // The sum is no larger than the row's size, so it cannot wrap.
        let term =
            |(own, other): (&i64, &i64)| ((own >> 63) | i64::from(*own != 0)).wrapping_mul(*other);
        let terms = self.slopes.iter().zip(&row.slopes).map(term);
        let own = basic.and_then(|at| self.slopes.get(at).zip(row.slopes.get(at))).map_or(0, term);
        let value = terms.fold(row.centre, i64::wrapping_add) - own;
        (value, row.error + basic.map_or(0, |at| row.slopes[at].abs()))
    }

    /// By how much that corner breaks the row, if it does. Nothing may rest on its value.
    pub(super) fn pressure(&self, row: &Self, basic: Option<usize>) -> Option<i64> {
        let (value, room) = self.at_corner(row, basic);
        let (excess, unit) = (value.abs() - room, (row.radius >> 20) + 1);
        (excess >= unit).then(|| excess / unit)
    }

    /// The symbol whose slope is best cancelled by a row that the corner breaks. Nothing may rest on it.
    pub(super) fn entering(&self, row: &Self, basic: Option<usize>) -> Option<usize> {
        let (value, room) = self.at_corner(row, basic);
        let pairs = self.slopes.iter().zip(&row.slopes).enumerate();
        let to_blame = pairs
            .filter(|(at, (a, b))| a.signum() * b.signum() == value.signum() && Some(*at) != basic);
        let mut kinks: Vec<_> = to_blame.map(|(at, (a, b))| (at, a.abs(), b.abs())).collect();
        let cross = |a: i64, b: i64| i128::from(a) * i128::from(b);
        kinks.sort_unstable_by(|a, b| cross(a.1, b.2).cmp(&cross(b.1, a.2)).then(a.0.cmp(&b.0)));
        let mut excess = value.abs() - room;
        let turn = kinks.iter().find(|(.., size)| {
            excess -= 2 * size;
            excess <= 0
        });
        turn.map(|it| it.0)
    }
}
