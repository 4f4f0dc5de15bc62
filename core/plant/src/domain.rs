//! The values that one variable may take. Here alone a range becomes a box to draw from and a scale.

use fastrand::Rng;
use opacert_model::{Problem, Variable};
use opacert_numeric::decimal::{on_grid, shortest};
use opacert_numeric::{conjuncts, listed_values};

use crate::{reach::reach, run::floats, tuning::OPEN_ROOM};

const MOST_LEVELS: usize = 4096;
/// Wider ranges are cut off here, so that their squares are still floats.
const LARGEST: f64 = 1e100;
/// A state whose spread is below this share of its size has moved by rounding alone.
const STILL: f64 = 1e-9;

pub type Bounds = (f64, f64);

#[derive(Clone, Debug)]
pub struct Domain {
    /// An end is infinite where the variable has no bound.
    pub range: Bounds,
    /// The part of the range that is drawn from, and that sets the variable's scale. It is finite,
    /// and no wall: runs may leave it.
    pub usual: Bounds,
    /// The width of the range, or where that is infinite, of what simulated runs cover.
    pub span: f64,
    /// The only values, ascending, if there are finitely many. Otherwise empty.
    pub levels: Vec<f64>,
}

impl Domain {
    /// `seen` is the extent of the variable's values in runs. It only matters where a bound is missing.
    fn of(Variable { range, values, .. }: &Variable, seen: Option<Bounds>) -> Self {
        let cut = |end: f64| end.clamp(-LARGEST, LARGEST);
        let (lower, upper) = range.to_f64();
        let ends = [(lower, &range.lower), (upper, &range.upper)]
            .map(|(end, exact)| if exact.is_some() { cut(end) } else { end });
        let at_rest = 0f64.clamp(ends[0], ends[1]);
        let seen = seen.filter(|(low, high)| low <= high).unwrap_or((at_rest, at_rest));
        let (low, high) = (cut(seen.0), cut(seen.1));
        let size = low.abs().max(high.abs());
        let spread = [high - low, size, 1.0].into_iter().find(|it| *it > STILL * size);
        let spread = spread.unwrap_or(1.0);
        let room = OPEN_ROOM * spread;
        let grid = 10f64.powf(room.log10().floor());
        let usual = (
            if ends[0].is_finite() { ends[0] } else { on_grid(low - room, grid, f64::floor) },
            if ends[1].is_finite() { ends[1] } else { on_grid(high + room, grid, f64::ceil) },
        );
        let mut levels = values.clone().unwrap_or(Vec::from_iter(range.as_point().cloned()));
        levels.retain(|level| range.contains(level));
        let span = if range.is_finite() { ends[1] - ends[0] } else { spread };
        Self { range: ends.into(), usual, span, levels: floats(&levels) }
    }

    /// Those of variables that are the problem's own or named after them, as a query's are. If a
    /// state lacks a bound, this simulates some runs.
    pub fn each(problem: &Problem, variables: &[Variable]) -> Vec<Self> {
        let is_open = variables.iter().any(|variable| !variable.range.is_finite());
        let seen = if is_open { reach(problem) } else { Vec::new() };
        let domain = |variable: &Variable| {
            // An index is a state's own, or the step of a run.
            let whole = variable.name.as_str();
            let name =
                whole.rsplit_once('[').filter(|_| whole.ends_with(']')).map_or(whole, |it| it.0);
            let states = problem.states.iter().zip(&seen);
            let named = |name| states.clone().find(|(state, _)| state.name == name);
            let state = [whole, name, name.trim_end_matches("_hat")].into_iter().find_map(named);
            Self::of(variable, state.map(|(_, seen)| *seen))
        };
        variables.iter().map(domain).collect()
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
        Self::each(problem, &variables)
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
        let bounds = self.finite(bounds);
        if rng.f64() < on_end {
            return self.nearest(if rng.bool() { bounds.0 } else { bounds.1 }, bounds);
        }
        let level = rng.choice(self.levels_within(bounds)).copied();
        level.unwrap_or_else(|| bounds.0 + rng.f64() * (bounds.1 - bounds.0))
    }

    /// The bounds, with the usual range's end for one that is infinite, or else one a scale away.
    fn finite(&self, (lower, upper): Bounds) -> Bounds {
        let low = if upper > self.usual.0 { self.usual.0 } else { upper - self.scale() };
        let high = if lower < self.usual.1 { self.usual.1 } else { lower + self.scale() };
        (if lower.is_finite() { lower } else { low }, if upper.is_finite() { upper } else { high })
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

/// The variables with their usual ranges' ends where they have none, for a search that needs a box.
/// These are no walls: they must not get into a query. See [`Domain::each`].
pub fn boxed(problem: &Problem, variables: &[Variable]) -> Vec<Variable> {
    let mut boxed = variables.to_vec();
    for (Variable { range, .. }, domain) in boxed.iter_mut().zip(Domain::each(problem, variables)) {
        range.lower.get_or_insert_with(|| shortest(domain.usual.0));
        range.upper.get_or_insert_with(|| shortest(domain.usual.1));
    }
    boxed
}
