//! Runs: as they are generated, and as they are shown.

use opacert_model::Rational;

/// At each step a *point*: the state, and then the input. The last point's input is not applied.
/// It is the one that the run would take next, and is missing if the state has none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub points: Vec<Vec<f64>>,
    /// It begins anywhere in the window, and not where runs start.
    pub is_fragment: bool,
}

impl Run {
    /// `start` is a state or a point.
    pub fn starting_at(start: Vec<f64>) -> Self {
        Self { points: vec![start], is_fragment: false }
    }

    pub fn steps(&self) -> usize {
        self.points.len() - 1
    }

    pub fn last(&self) -> &[f64] {
        &self.points[self.steps()]
    }

    /// The first so many steps, or all if there are fewer.
    pub fn prefix(&self, steps: usize) -> Self {
        Self { points: self.points[..=steps.min(self.steps())].to_vec(), ..*self }
    }

    /// Adds a step. `taken` is the last state with the input that leads to `next`.
    pub fn push(&mut self, taken: Vec<f64>, next: Vec<f64>) {
        self.points.pop();
        self.points.extend([taken, next]);
    }
}

/// A run with its outputs. There is one input fewer than there are states.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace<Number = f64> {
    pub states: Vec<Vec<Number>>,
    pub inputs: Vec<Vec<Number>>,
    pub outputs: Vec<Vec<Number>>,
}

impl<Number: Clone> Trace<Number> {
    pub fn starting_at(start: Vec<Number>) -> Self {
        Self { states: vec![start], inputs: Vec::new(), outputs: Vec::new() }
    }

    pub fn steps(&self) -> usize {
        self.inputs.len()
    }

    pub fn last(&self) -> &[Number] {
        &self.states[self.steps()]
    }

    pub fn prefix(&self, steps: usize) -> Self {
        Self {
            states: self.states[..=steps].to_vec(),
            inputs: self.inputs[..steps].to_vec(),
            outputs: self.outputs[..=steps].to_vec(),
        }
    }
}

pub fn floats(values: &[Rational]) -> Vec<f64> {
    values.iter().map(Rational::to_f64).collect()
}
