//! The error of the step that ends a run.
//!
//! A flow that dies out at a wall, as an emptying tank's does, never crosses it. If it dies out
//! within a thin layer, the model and the reference both step over that layer and agree. A step that
//! begins on the wall cannot miss it.

use opacert_model::{Instance, Problem};
use opacert_numeric::Tape;

use super::accuracy::dynamics;

/// The way to the wall is halved so many times.
const HALVINGS: usize = 64;
/// A wall is really crossed if the two steps from it agree to this share of their length,
const AGREEMENT: f64 = 0.05;
/// and that is not this far below the length of the step which crossed it.
const STANDSTILL: f64 = 1e-6;

pub struct Crossings<'a> {
    reference: &'a Problem,
    /// The model's and the reference's.
    steps: [Tape; 2],
    is_inside: Tape,
}

impl<'a> Crossings<'a> {
    pub fn new(model: &Problem, reference: &'a Problem) -> Self {
        let mut it = Instance::new(reference);
        let x = it.declare(&reference.states, "");
        let mut walls = vec![it.is_state(&x)];
        walls.extend(reference.sets.window.map(|window| it.set(window, &x)));
        let inside = it.graph.all(walls);
        let is_inside = Tape::new(&it.graph, [inside.0]);
        Self { reference, steps: [model, reference].map(dynamics), is_inside }
    }

    /// For a state and an input, the states that the reference carries across a wall which may really
    /// hold, each with the error that would keep it there.
    pub fn doubtful(&mut self, point: &[f64]) -> Vec<(usize, f64)> {
        let (now, input) = point.split_at(self.reference.states.len());
        let stepped = self.steps[1].run(point).values().zip(now).zip(&self.reference.states);
        let next: Vec<f64> = stepped
            .map(|((next, now), it)| if it.values.is_some() { *now } else { next })
            .collect();
        if self.is_inside.run(&next).holds(0) {
            return Vec::new();
        }
        let (mut wall, mut outside) = (now.to_vec(), next.clone());
        for _ in 0..HALVINGS {
            let middle = Vec::from_iter(wall.iter().zip(&outside).map(|(a, b)| a.midpoint(*b)));
            let end = if self.is_inside.run(&middle).holds(0) { &mut wall } else { &mut outside };
            *end = middle;
        }
        let from_wall = [&wall, input].concat();
        let [coarse, fine] =
            self.steps.each_mut().map(|it| it.run(&from_wall).values().collect::<Vec<_>>());
        let mut doubtful = Vec::new();
        for index in 0..now.len() {
            let mut alone = wall.clone();
            alone[index] = next[index];
            let (length, on) = ((next[index] - now[index]).abs(), fine[index] - wall[index]);
            let is_real =
                (coarse[index] - fine[index]).abs() + STANDSTILL * length < AGREEMENT * on.abs();
            if length > 0.0 && !is_real && !self.is_inside.run(&alone).holds(0) {
                doubtful.push((index, length));
            }
        }
        doubtful
    }
}
