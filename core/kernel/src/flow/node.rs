//! A quantity of a trail, between planes over a few earlier ones.

use super::span::BITS;
use super::value::{Plane, Unit};
use super::{Form, Span};

/// The binary places of its numbers, which are at most 2 to the [`LARGEST`] in size.
pub(super) const PLACES: i32 = 32;
pub(super) const ONE: i64 = 1 << PLACES;
const LARGEST: i32 = 20;

/// It lies in [−1, 1], and so does each of its sources.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub sources: Box<[usize]>,
    /// Row after row.
    numbers: Box<[i64]>,
}

/// The node is those multiples of its sources, plus a number between the ends.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub ends: &'a [i64; 2],
    pub multiples: &'a [i64],
}

impl Node {
    /// For the quantity that the unit scales, and that each plane over the arguments encloses. Their symbols are its sources.
    pub fn new<const N: usize>(unit: &Unit, arguments: [&Form; N], planes: &[Plane<N>]) -> Self {
        let free = || Self { sources: Box::default(), numbers: [-ONE, ONE].into() };
        Self::bounded(unit, arguments, planes).unwrap_or_else(free)
    }

    /// The same for a quantity that the form encloses.
    pub fn of(unit: &Unit, form: &Form) -> Self {
        Self::new(unit, [form], &[Plane([Span::ONE], Span::ZERO)])
    }

    /// `None` if a number would be too large.
    fn bounded<const N: usize>(
        unit: &Unit,
        arguments: [&Form; N],
        planes: &[Plane<N>],
    ) -> Option<Self> {
        let slopes = arguments.map(|it| it.parts().1);
        let is_used = |at: &usize| slopes.iter().any(|it| it.get(*at).is_some_and(|it| *it != 0));
        let sources: Box<[usize]> =
            (0..slopes.iter().map(|it| it.len()).max()?).filter(is_used).collect();
        let fixed = |number: Span| {
            let (lower, upper) =
                (number.parts().2 <= LARGEST - BITS).then(|| number.at(-PLACES))?;
            Some([lower as i64, upper as i64])
        };
        let mut numbers = Vec::with_capacity(planes.len() * (2 + sources.len()));
        for Plane(weights, offset) in planes {
            let weights = weights.map(|it| it * unit.scale);
            let sum = |part: &dyn Fn(&Form) -> Span| {
                weights.iter().zip(arguments).map(|(by, it)| *by * part(it)).reduce(|a, b| a + b)
            };
            let first = numbers.len();
            numbers.extend(fixed(sum(&Form::rest)? + unit.scale * (*offset - unit.middle))?);
            for source in &sources {
                let [lower, upper] = fixed(sum(&|it| it.slope(*source))?)?;
                numbers.push(lower);
                numbers[first] -= upper - lower;
                numbers[first + 1] += upper - lower;
                (numbers[first + 1] - numbers[first] < ONE << LARGEST).then_some(())?;
            }
        }
        Some(Self { sources, numbers: numbers.into() })
    }

    /// By the place of its plane.
    pub fn row(&self, place: usize) -> Option<Row<'_>> {
        let length = 2 + self.sources.len();
        let (ends, multiples) =
            self.numbers.get(place * length..)?.get(..length)?.split_first_chunk()?;
        Some(Row { ends, multiples })
    }
}
