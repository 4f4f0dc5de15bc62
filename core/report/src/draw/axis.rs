//! An axis: its range, its ticks and their labels.

use opacert_plant::extent;

use crate::markup::number;

const TICKS: f64 = 7.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Scale {
    Real,
    Whole,
    /// Values are logarithms, and ticks are labelled as powers of ten.
    Decades,
}

#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub label: String,
    low: f64,
    high: f64,
    scale: Scale,
}

impl Axis {
    /// From exactly `low` to `high`, unless that is too narrow to draw.
    pub fn new(label: &str, low: f64, high: f64) -> Self {
        let room = 0.1 * low.abs();
        let ranges = [(low, high), (low - room, high + room)];
        let (low, high) = ranges
            .into_iter()
            .find(|&(low, high)| Self::can_span(low, high))
            .unwrap_or((-1.0, 1.0));
        Self { label: label.into(), low, high, scale: Scale::Real }
    }

    pub fn can_span(low: f64, high: f64) -> bool {
        (1e-9 * low.abs().max(1e-280)..f64::MAX).contains(&(high - low))
    }

    /// Holds the finite ones of these values, with some room at both ends.
    pub fn around(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values.into_iter().filter(|value| value.is_finite()));
        let room = 0.06 * (high - low);
        Self::new(label, low - room, high + room)
    }

    /// Counts from 0 to `last`.
    pub fn steps(last: usize) -> Self {
        let room = (0.02 * last as f64).max(0.5 / (last + 1) as f64);
        Self { scale: Scale::Whole, ..Self::new("step", -room, last as f64 + room) }
    }

    /// For the logarithms of the values that are shown.
    pub fn decades(label: &str, logarithms: impl IntoIterator<Item = f64>) -> Self {
        let axis = Self::around(label, logarithms);
        let (low, high) = (axis.low.floor(), axis.high.ceil());
        Self { low, high, scale: Scale::Decades, ..axis }
    }

    /// 0 at the low end and 1 at the high one.
    pub fn share_of(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    pub fn at(&self, share: f64) -> f64 {
        (1.0 - share) * self.low + share * self.high
    }

    /// Round values within the range, with their labels.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let least = (self.high - self.low) / TICKS;
        let least = if self.scale == Scale::Real { least } else { least.max(1.0) };
        let decade = 10_f64.powf(least.log10().floor());
        let mut strides = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * decade);
        let stride = strides.find(|&stride| stride >= least).unwrap_or(10.0 * decade);
        let first = (self.low / stride - 1e-9).ceil() as i64;
        let last = (self.high / stride + 1e-9).floor() as i64;
        let label = |value| match self.scale {
            Scale::Decades => number(10_f64.powf(value), 1),
            Scale::Real | Scale::Whole => number(value, 12),
        };
        let values = (first..=last).map(|index| index as f64 * stride);
        values.map(|value| (value, label(value).replace('-', "−"))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_few_for_any_range() {
        for (axis, labels) in [
            (Axis::new("", 0.0, 10.0), "0 2 4 6 8 10"),
            (Axis::new("", -0.1, 0.35), "−0.1 0 0.1 0.2 0.3"),
            (Axis::new("", 1e-9, 3e-9), "1e−9 1.5e−9 2e−9 2.5e−9 3e−9"),
            (Axis::new("", 5.0, 5.0), "4.6 4.8 5 5.2 5.4"),
            (Axis::new("", -f64::MAX, f64::MAX), "−1 −0.5 0 0.5 1"),
            (Axis::around("", [f64::NAN]), "−1 −0.5 0 0.5 1"),
            (Axis::steps(0), "0"),
            (Axis::steps(2), "0 1 2"),
            (Axis::decades("", [-2.5, 0.5]), "0.001 0.01 0.1 1 10"),
        ] {
            let ticks: Vec<_> = axis.ticks().into_iter().map(|(_, label)| label).collect();
            assert_eq!(ticks.join(" "), labels);
        }
    }
}
