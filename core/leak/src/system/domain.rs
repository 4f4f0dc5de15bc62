//! The values that one variable may take.

use fastrand::Rng;
use opacert_model::{Node, Problem, Rational};
use opacert_numeric::{conjuncts, listed_values, threshold};

const MOST_LEVELS: usize = 4096;
/// Wider ranges are cut off here, so that their squares are still floats.
const LARGEST: f64 = 1e100;

pub type Bounds = (f64, f64);

#[derive(Clone, Debug)]
pub struct Domain {
    pub range: Bounds,
    /// The part of the range that sets the variable's scale.
    pub usual: Bounds,
    /// The only values, ascending, if there are finitely many. Otherwise empty.
    pub levels: Vec<f64>,
    /// The exact numbers that the problem compares the variable with.
    pub landmarks: Vec<Rational>,
    /// Whether it is an input with levels, between which the dynamics still make sense.
    pub can_relax: bool,
}

impl Domain {
    /// Those of the states, and then those of the inputs.
    pub fn all(problem: &Problem) -> Vec<Self> {
        let (graph, sets) = (&problem.graph, &problem.sets);
        let variables = || problem.states.iter().chain(&problem.inputs);
        let mut levels: Vec<_> = variables().map(|variable| variable.values.clone()).collect();
        for part in [sets.state, sets.input].into_iter().flat_map(|set| conjuncts(graph, set)) {
            if let Some((variable, mut listed)) = listed_values(graph, part)
                && listed.len() <= MOST_LEVELS
            {
                let known = &mut levels[variable];
                listed.retain(|value| known.as_ref().is_none_or(|known| known.contains(value)));
                *known = Some(listed);
            }
        }
        let nodes = |roots: Vec<_>| graph.reachable(roots).into_iter().map(|id| graph.node(id));
        let steps = || problem.dynamics.iter().map(|next| next.0);
        let tested = graph.variables_in(nodes(steps().collect()).filter_map(|node| match node {
            Node::If(condition, ..) => Some(condition.0),
            _ => None,
        }));
        let conditions = [sets.state, sets.input, sets.initial, sets.secret];
        let conditions = conditions.into_iter().chain(sets.window).map(|set| set.0);
        let marks: Vec<_> = nodes(conditions.chain(steps()).collect())
            .filter_map(|node| match node {
                Node::Compare(value, _) => threshold(graph, *value),
                _ => None,
            })
            .collect();

        let domains = variables().zip(levels).enumerate().map(|(index, (variable, levels))| {
            let range = &variable.range;
            let mut levels =
                levels.unwrap_or_else(|| range.as_point().cloned().into_iter().collect());
            levels.retain(|level| range.contains(level));
            levels.sort();
            let own = marks.iter().filter(|mark| mark.0 == index).map(|mark| mark.1.clone());
            let ends = [range.lower.clone(), range.upper.clone()];
            let [lower, upper] = ends.each_ref().map(|end| end.to_f64().clamp(-LARGEST, LARGEST));
            Self {
                range: (lower, upper),
                usual: (lower, upper),
                can_relax: index >= problem.states.len()
                    && levels.len() > 1
                    && !tested.contains(&index),
                landmarks: levels.iter().cloned().chain(ends).chain(own).collect(),
                levels: levels.iter().map(Rational::to_f64).collect(),
            }
        });
        domains.collect()
    }

    pub fn width(&self) -> f64 {
        if self.usual.1 > self.usual.0 { self.usual.1 - self.usual.0 } else { 1.0 }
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
}
