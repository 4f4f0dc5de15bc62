//! Whether the step that ends a run really crosses its wall.
//!
//! A flow that dies out at a wall, as an emptying tank's does, never crosses it. If it dies out
//! within a thin layer, the model and the reference both step over that layer and agree. A step that
//! begins on the wall cannot miss it.

use opacert_model::{Instance, Problem, conjuncts};
use opacert_numeric::Tape;

use super::accuracy::dynamics;

/// The way to a wall is halved so many times, and a way back from it doubled as often at most.
const HALVINGS: usize = 64;
/// The model's step from a wall must be the reference's to this share of its length.
const AGREEMENT: f64 = 0.05;
/// A step that ends within this share of the crossing one's length from the wall has stayed on it.
const STANDSTILL: f64 = 1e-4;
/// Steps also begin at these shares of that length before the wall,
const NEARBY: [f64; 5] = [1e-3, 1e-4, 1e-5, 1e-6, 1e-8];
/// and may differ from the one on it this many times as fast as steps do over the whole length.
const STEEPEST: f64 = 4.0;
/// A difference below this share of a value is a float's own.
const NOISE: f64 = 1e-12;

pub struct Crossings<'a> {
    reference: &'a Problem,
    /// The model's and the reference's.
    steps: [Tape; 2],
    /// For each wall, that a state is on its inner side.
    sides: Tape,
    /// For each wall, the states that it is about.
    walled: Vec<Vec<usize>>,
}

impl<'a> Crossings<'a> {
    pub fn new(model: &Problem, reference: &'a Problem) -> Self {
        let mut it = Instance::new(reference);
        let x = it.declare(&reference.states, "");
        let inside = it.in_window(&x);
        let walls = conjuncts(&it.graph, inside);
        let walled = walls.iter().map(|wall| Vec::from_iter(it.graph.variables_in([wall.0])));
        Self {
            reference,
            steps: [model, reference].map(dynamics),
            sides: Tape::new(&it.graph, walls.iter().map(|wall| wall.0)),
            walled: walled.collect(),
        }
    }

    /// For a state and an input, the states that the reference carries across a wall which may really
    /// hold, each with the error that would keep it there.
    pub fn doubtful(&mut self, point: &[f64]) -> Vec<(usize, f64)> {
        let (now, input) = point.split_at(self.reference.states.len());
        let change = self.change(1, now, input);
        let sides = self.sides.run(&shifted(now, &change, 1.0));
        let crossed = Vec::from_iter((0..self.walled.len()).filter(|wall| !sides.holds(*wall)));
        let mut doubtful = Vec::new();
        for wall in crossed.into_iter().filter(|_| change.iter().all(|it| it.is_finite())) {
            let on = self.meeting(wall, now, &change);
            if !self.is_left(wall, &on, input, &change) {
                let (beyond, states) = (shifted(&on, &change, 1.0), self.walled[wall].clone());
                let way = |state: &usize| Some((*state, self.way_back(wall, &beyond, *state)?));
                let ways = Vec::from_iter(states.iter().filter_map(way));
                let unknown = states.iter().map(|it| (*it, f64::INFINITY));
                doubtful.extend(if ways.is_empty() { unknown.collect() } else { ways });
            }
        }
        doubtful
    }

    /// What a step of the model (0) or the reference (1) adds to each state that is no mode.
    fn change(&mut self, which: usize, state: &[f64], input: &[f64]) -> Vec<f64> {
        let next = self.steps[which].run(&[state, input].concat());
        let each = next.values().zip(state).zip(&self.reference.states);
        each.map(|((next, now), it)| if it.values.is_some() { 0.0 } else { next - now }).collect()
    }

    fn is_inside(&mut self, wall: usize, state: &[f64]) -> bool {
        self.sides.run(state).holds(wall)
    }

    /// The last point inside the wall on the line of a step.
    fn meeting(&mut self, wall: usize, now: &[f64], change: &[f64]) -> Vec<f64> {
        let (mut inside, mut outside) = (now.to_vec(), shifted(now, change, 1.0));
        for _ in 0..HALVINGS {
            let middle = Vec::from_iter(inside.iter().zip(&outside).map(|(a, b)| a.midpoint(*b)));
            let end = if self.is_inside(wall, &middle) { &mut inside } else { &mut outside };
            *end = middle;
        }
        inside
    }

    /// Whether the flow leaves the wall from that point on it, and is as smooth there as before it.
    fn is_left(&mut self, wall: usize, on: &[f64], input: &[f64], crossing: &[f64]) -> bool {
        let [coarse, fine] = [0, 1].map(|which| self.change(which, on, input));
        let end = shifted(on, &fine, 1.0);
        let [before, after] =
            [-STANDSTILL, STANDSTILL].map(|it| self.is_inside(wall, &shifted(&end, crossing, it)));
        let states = self.walled[wall].clone();
        let are_alike = |a: &[f64], b: &[f64], share: f64| {
            states.iter().all(|&it| {
                let scale = crossing[it].abs() + (fine[it] - crossing[it]).abs();
                (a[it] - b[it]).abs() <= share * scale + NOISE * on[it].abs()
            })
        };
        let is_smooth = |share: f64| {
            // The model has the fewer stages, so that one on the wall weighs more in it.
            are_alike(
                &self.change(0, &shifted(on, crossing, -share), input),
                &coarse,
                STEEPEST * share,
            )
        };
        before == after && are_alike(&coarse, &fine, AGREEMENT) && NEARBY.into_iter().all(is_smooth)
    }

    /// About the least change in that state alone which brings a point back inside the wall.
    fn way_back(&mut self, wall: usize, beyond: &[f64], state: usize) -> Option<f64> {
        self.reference.states[state].values.is_none().then_some(())?;
        let least = (NOISE * beyond[state].abs()).max(f64::EPSILON);
        let mut point = beyond.to_vec();
        (0..HALVINGS as i32).map(|it| least * 2.0_f64.powi(it)).find(|size| {
            [-size, *size].into_iter().any(|by| {
                point[state] = beyond[state] + by;
                self.is_inside(wall, &point)
            })
        })
    }
}

fn shifted(point: &[f64], change: &[f64], share: f64) -> Vec<f64> {
    point.iter().zip(change).map(|(at, by)| at + share * by).collect()
}
