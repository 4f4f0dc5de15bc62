//! Whether the step that ends a run really crosses its wall.
//!
//! A flow that dies out at a wall, as an emptying tank's does, never crosses it. If it dies out
//! within a thin layer, the model and the reference both step over that layer and agree. A step that
//! begins on the wall cannot miss it.

use opacert_model::{Cond, Instance, Problem, conjuncts};
use opacert_numeric::Tape;

use super::accuracy::{dynamics, raise};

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
/// Where only one stage of a step meets the layer, the flow there may do so many times what that shows.
const ONE_STAGE: f64 = 32.0;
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
    /// That of the step in question.
    input: Vec<f64>,
}

impl<'a> Crossings<'a> {
    pub fn new(model: &Problem, reference: &'a Problem) -> Self {
        let mut it = Instance::new(reference);
        let (x, u) = (it.declare(&reference.states, ""), it.declare(&reference.inputs, ""));
        // A run also ends where it has no input.
        let parts = vec![it.in_window(&x), it.is_input(&x, &u)];
        let inside = it.graph.all(parts);
        let walls = conjuncts(&it.graph, inside);
        let states = |wall: &Cond| {
            it.graph.variables_in([wall.0]).into_iter().filter(|at| *at < x.len()).collect()
        };
        Self {
            reference,
            steps: [model, reference].map(dynamics),
            sides: Tape::new(&it.graph, walls.iter().map(|wall| wall.0)),
            walled: walls.iter().map(states).collect(),
            input: Vec::new(),
        }
    }

    /// If the reference's step from a state and an input crosses a wall that may really hold, the
    /// error of each state: what would keep it at that wall, and what it may do there.
    pub fn doubtful(&mut self, point: &[f64]) -> Option<Vec<f64>> {
        let (now, input) = point.split_at(self.reference.states.len());
        self.input = input.to_vec();
        let change = self.change(1, now);
        let is_defined = |change: &[f64]| change.iter().all(|it| it.is_finite());
        if !is_defined(&change) {
            // Its stages overshot into where a formula is undefined, so nothing vouches for the model's step.
            return is_defined(&self.change(0, now)).then(|| vec![f64::INFINITY; now.len()]);
        }
        let sides = self.sides.run(&[&shifted(now, &change, 1.0), input].concat());
        let is_crossed = |wall: &usize| !sides.holds(*wall) && !self.walled[*wall].is_empty();
        let mut errors = None;
        for wall in Vec::from_iter((0..self.walled.len()).filter(is_crossed)) {
            let on = self.meeting(wall, now, &change);
            if !self.is_left(wall, &on, &change) {
                let errors = errors.get_or_insert_with(|| vec![0.0; now.len()]);
                raise(errors, self.errors_at(wall, &on, &change));
            }
        }
        errors
    }

    fn errors_at(&mut self, wall: usize, on: &[f64], crossing: &[f64]) -> Vec<f64> {
        let (beyond, mut errors) = (shifted(on, crossing, 1.0), vec![0.0; on.len()]);
        for state in self.walled[wall].clone() {
            errors[state] = self.way_back(wall, &beyond, state).unwrap_or(0.0);
        }
        if errors.iter().all(|it| *it == 0.0) {
            errors.fill(f64::INFINITY);
        }
        let before = self.change(0, &shifted(on, crossing, -NEARBY[0]));
        let [coarse, fine] = [0, 1].map(|which| self.change(which, on));
        raise(&mut errors, fine.iter().zip(crossing).map(|(a, b)| a - b));
        raise(&mut errors, coarse.iter().zip(before).map(|(a, b)| ONE_STAGE * (a - b)));
        errors
    }

    /// What a step of the model (0) or the reference (1) adds to each state that is no mode.
    fn change(&mut self, which: usize, state: &[f64]) -> Vec<f64> {
        let next = self.steps[which].run(&[state, &self.input].concat());
        let each = next.values().zip(state).zip(&self.reference.states);
        each.map(|((next, now), it)| if it.values.is_some() { 0.0 } else { next - now }).collect()
    }

    fn is_inside(&mut self, wall: usize, state: &[f64]) -> bool {
        self.sides.run(&[state, &self.input].concat()).holds(wall)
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
    fn is_left(&mut self, wall: usize, on: &[f64], crossing: &[f64]) -> bool {
        let [coarse, fine] = [0, 1].map(|which| self.change(which, on));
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
            are_alike(&self.change(0, &shifted(on, crossing, -share)), &coarse, STEEPEST * share)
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
