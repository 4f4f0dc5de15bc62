//! The values that one variable may take. Here alone a range becomes a box to draw from and a scale.

use fastrand::Rng;
use opacert_model::{Problem, Variable};
use opacert_numeric::{conjuncts, listed_values};

use crate::run::floats;

const MOST_LEVELS: usize = 4096;
/// Wider ranges are cut off here, so that their squares are still floats.
const LARGEST: f64 = 1e100;

pub type Bounds = (f64, f64);

#[derive(Clone, Debug)]
pub struct Domain {
    pub range: Bounds,
    /// The part of the range that is drawn from, and that sets the variable's scale.
    pub usual: Bounds,
    /// The only values, ascending, if there are finitely many. Otherwise empty.
    pub levels: Vec<f64>,
}

impl Domain {
    pub fn of(Variable { range, values, .. }: &Variable) -> Self {
        let ends = [&range.lower, &range.upper].map(|end| end.to_f64().clamp(-LARGEST, LARGEST));
        let mut levels = values.clone().unwrap_or(Vec::from_iter(range.as_point().cloned()));
        levels.retain(|level| range.contains(level));
        Self { range: ends.into(), usual: ends.into(), levels: floats(&levels) }
    }

    /// Those of the states, and then those of the inputs, with the values that the sets list.
    pub fn all(problem: &Problem) -> Vec<Self> {
        let (graph, sets) = (&problem.graph, &problem.sets);
        let mut variables = [&problem.states[..], &problem.inputs].concat();
        let parts = [sets.state, sets.input].into_iter().flat_map(|set| conjuncts(graph, set));
        let lists = parts.filter_map(|part| listed_values(graph, part));
        for (variable, mut listed) in lists.filter(|(_, listed)| listed.len() <= MOST_LEVELS) {
            let known = &mut variables[variable].values;
            listed.retain(|value| known.as_ref().is_none_or(|known| known.contains(value)));
            *known = Some(listed);
        }
        variables.iter().map(Self::of).collect()
    }

    /// Of the usual range. It is zero for a constant.
    pub fn width(&self) -> f64 {
        self.usual.1 - self.usual.0
    }

    pub fn middle(&self) -> f64 {
        self.usual.0.midpoint(self.usual.1)
    }

    /// The size against which changes are measured. It is positive.
    pub fn scale(&self) -> f64 {
        if self.width() > 0.0 { self.width() } else { 1.0 }
    }

    pub fn is_finite(&self) -> bool {
        !self.levels.is_empty()
    }

    pub fn levels_within(&self, (lower, upper): Bounds) -> &[f64] {
        let first = self.levels.partition_point(|level| *level < lower);
        &self.levels[first..self.levels.partition_point(|level| *level <= upper).max(first)]
    }

    /// The nearest value within the bounds.
    pub fn nearest(&self, value: f64, bounds: Bounds) -> f64 {
        let levels = self.levels_within(bounds).iter().copied();
        let level = levels.min_by(|a, b| (a - value).abs().total_cmp(&(b - value).abs()));
        level.unwrap_or(value.max(bounds.0).min(bounds.1))
    }

    /// A random value within the bounds, which is one of their ends with probability `on_end`.
    pub fn draw(&self, rng: &mut Rng, bounds: Bounds, on_end: f64) -> f64 {
        if rng.f64() < on_end {
            return self.nearest(if rng.bool() { bounds.0 } else { bounds.1 }, bounds);
        }
        let level = rng.choice(self.levels_within(bounds)).copied();
        level.unwrap_or_else(|| bounds.0 + rng.f64() * (bounds.1 - bounds.0))
    }

    /// The value's cell in a grid with `count` along the usual range, or one for each level.
    pub fn cell(&self, value: f64, count: f64) -> i64 {
        if self.is_finite() {
            self.levels.partition_point(|level| *level < value) as i64
        } else {
            ((value - self.usual.0) / self.scale() * count) as i64
        }
    }
}
