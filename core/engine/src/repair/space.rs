//! The box of values that a repair may choose from, with each range scaled to run from 0 to 1.

use opacert_model::{Named, Rational};

use crate::variants::shortest_between;

/// A repair is as good as the best once a change this share smaller would not do.
const GOAL: f64 = 0.01;
/// No finer share of a range is told apart.
const FINEST: f64 = 1e-9;
/// With more names than this, the box has too many corners to look at each.
const MOST_FOR_CORNERS: usize = 3;
/// Floats have no more digits to gain.
const HALVINGS: usize = 60;

/// The values that one constant may take.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Range {
    pub name: String,
    pub low: Rational,
    pub high: Rational,
}

pub type Point = Vec<f64>;

pub struct Space {
    pub ranges: Vec<Range>,
    /// The file's values, which may lie outside the ranges.
    pub own: Vec<Rational>,
    pub origin: Point,
    /// The nearest point of the box.
    pub start: Point,
}

impl Range {
    fn share_of(&self, value: &Rational) -> f64 {
        ((value - &self.low) / (&self.high - &self.low)).to_f64()
    }

    fn at(&self, share: f64) -> Rational {
        let share = Rational::from_f64(share.clamp(0.0, 1.0)).unwrap_or_default();
        &self.low + share * (&self.high - &self.low)
    }
}

pub fn clamped(point: impl Iterator<Item = f64>) -> Point {
    point.map(|share| share.clamp(0.0, 1.0)).collect()
}

pub fn between(a: &[f64], b: &[f64], share: f64) -> Point {
    clamped(a.iter().zip(b).map(|(a, b)| a + share * (b - a)))
}

fn apart(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

/// About the least number up to `most` from which on `holds` does.
pub fn first_where(most: f64, holds: impl Fn(f64) -> bool) -> f64 {
    let halve = |(no, yes): (f64, f64), _| match no.midpoint(yes) {
        middle if holds(middle) => (no, middle),
        middle => (middle, yes),
    };
    (0..HALVINGS).fold((0.0, most), halve).1
}

impl Space {
    pub fn new(ranges: Vec<Range>, own: Vec<Rational>) -> Self {
        let origin: Point =
            ranges.iter().zip(&own).map(|(range, own)| range.share_of(own)).collect();
        Self { start: clamped(origin.iter().copied()), ranges, own, origin }
    }

    /// How great a change it is.
    pub fn distance(&self, point: &[f64]) -> f64 {
        apart(point, &self.origin)
    }

    pub fn point_of(&self, values: &[Named<Rational>]) -> Point {
        self.ranges.iter().zip(values).map(|(range, it)| range.share_of(&it.value)).collect()
    }

    /// The shortest decimals between two points. What stays at the file's value or at an end of its
    /// range is exactly that.
    pub fn values_between(&self, a: &[f64], b: &[f64]) -> Vec<Named<Rational>> {
        let value = |(at, range): (usize, &Range)| {
            let (low, high) = (a[at].min(b[at]), a[at].max(b[at]));
            let value = match low == high {
                true if low == self.origin[at] => self.own[at].clone(),
                true if low == 0.0 || low == 1.0 => range.at(low),
                _ => shortest_between(&range.at(low - FINEST), &range.at(high + FINEST)),
            };
            Named { name: range.name.clone(), value }
        };
        self.ranges.iter().enumerate().map(value).collect()
    }

    /// The furthest that each name can go by itself, and the corners if they are few.
    pub fn extremes(&self) -> Vec<Point> {
        let (count, mut all) = (self.start.len(), Vec::<Point>::new());
        let ends =
            (0..2 * count).map(|it| self.moved(&self.start, it / 2, (it % 2) as f64 * 2.0 - 1.0));
        let corners = 0..if count <= MOST_FOR_CORNERS { 1 << count } else { 0 };
        let corners =
            corners.map(|bits: u32| (0..count).map(|at| f64::from(bits >> at & 1)).collect());
        for point in ends.chain(corners) {
            if point != self.start && !all.contains(&point) {
                all.push(point);
            }
        }
        all
    }

    /// As far along one axis as the box allows.
    pub fn moved(&self, point: &[f64], axis: usize, by: f64) -> Point {
        clamped(point.iter().enumerate().map(|(at, it)| if at == axis { it + by } else { *it }))
    }

    pub fn ray_through(&self, point: &[f64]) -> Option<Ray<'_>> {
        let length = Some(apart(point, &self.start)).filter(|length| *length > FINEST)?;
        let direction = point.iter().zip(&self.start).map(|(to, from)| (to - from) / length);
        Some(Ray { space: self, direction: direction.collect(), through: length })
    }
}

/// Ever greater changes: a straight way from the start, which slides along the faces of the box.
#[derive(Clone)]
pub struct Ray<'a> {
    space: &'a Space,
    direction: Point,
    /// How far along it the point is that it was drawn through.
    pub through: f64,
}

impl Ray<'_> {
    pub fn at(&self, length: f64) -> Point {
        clamped(self.space.start.iter().zip(&self.direction).map(|(from, way)| from + length * way))
    }

    /// Where it stops moving, or has hardly any way left to make.
    pub fn end(&self) -> f64 {
        let far = 4.0 * (self.direction.len() as f64).sqrt();
        let last = self.at(far);
        first_where(far, |length| self.at(length) == last)
    }

    /// Where the change is that great, or its end.
    pub fn reaching(&self, distance: f64) -> f64 {
        first_where(self.end(), |length| self.space.distance(&self.at(length)) >= distance)
    }

    /// The stretch that need not be resolved there: a small share of the change, and of each value
    /// that has a large part in it.
    pub fn goal(&self, length: f64) -> f64 {
        let each = self.space.ranges.iter().zip(self.at(length)).zip(&self.direction);
        let sizes = each.map(|((range, share), way)| {
            (share - range.share_of(&Rational::ZERO)).abs() / (way * way)
        });
        // Neither a value nor a change that is nearly 0 can be found to a share of itself.
        (GOAL * sizes.fold(length, f64::min).max(GOAL * length)).max(1e3 * FINEST)
    }
}
