//! How large a gap in the outputs looks, as a multiple of its limits.

use std::ops::Range;

use opacert_model::{Limit, Rational};

/// An output that is seen exactly counts this many times more than the sharpest of the others.
const EXACT: f64 = 1e6;

pub struct Observer {
    /// The rows of each limit, and the weight of their Euclidean length.
    groups: Vec<(Range<usize>, f64)>,
    /// The size up to which a gap is within the limits.
    pub allowed: f64,
}

impl Observer {
    pub fn of(limits: &[Limit]) -> Self {
        let radius = |limit: &Limit| limit.bounds.upper.as_ref().map_or(0.0, Rational::to_f64);
        let least = limits.iter().map(radius).filter(|it| *it > 0.0).reduce(f64::min);
        let mut end = 0;
        let groups = limits.iter().map(|limit| {
            end += limit.rows.len();
            let radius = least.map_or(1.0, |least| radius(limit).max(least / EXACT));
            (end - limit.rows.len()..end, 1.0 / radius)
        });
        Self { groups: groups.collect(), allowed: if least.is_some() { 1.0 } else { 0.0 } }
    }

    pub fn outputs(&self) -> usize {
        self.groups.last().map_or(0, |(rows, _)| rows.end)
    }

    pub fn size(&self, gap: &[f64]) -> f64 {
        self.groups.iter().map(|group| length(group, gap)).fold(0.0, f64::max)
    }

    /// The gradient of the size. Its product with any gap is at most that gap's size.
    pub fn direction(&self, gap: &[f64]) -> Vec<f64> {
        let mut direction = vec![0.0; gap.len()];
        let size = self.size(gap);
        if let Some((rows, weight)) =
            self.groups.iter().find(|it| size > 0.0 && length(it, gap) == size)
        {
            rows.clone().for_each(|row| direction[row] = gap[row] * weight * (weight / size));
        }
        direction
    }
}

fn length((rows, weight): &(Range<usize>, f64), gap: &[f64]) -> f64 {
    gap[rows.clone()].iter().map(|it| (it * weight).powi(2)).sum::<f64>().sqrt()
}
