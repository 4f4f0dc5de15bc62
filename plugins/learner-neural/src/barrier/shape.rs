//! The size and the structure of a barrier's network.

use crate::settings::Settings;

/// A nearly round set in more dimensions takes too many neurons to prove.
const MOST_ROUNDED: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub hidden: Vec<usize>,
    /// The barrier is the largest of so many outputs.
    pub outputs: usize,
    /// Whether the weights past the first layer stay positive, which keeps the barrier convex.
    pub convex: bool,
    /// Whether one output sees only the errors and another only the secret run, each through a
    /// hidden layer of its own. That suits a run that stays clear of the walls by itself.
    pub split: bool,
    /// The neurons that a single hidden layer may gain when training stalls.
    pub spare: usize,
    /// The share of the learning rate that it is trained at.
    pub haste: f64,
}

/// A try at a barrier. The easiest to prove come first, and then ever larger ones.
#[derive(Clone, Copy)]
pub struct Try {
    pub restart: usize,
    /// Whether the barrier looks at the errors and at the secret run apart.
    pub split: bool,
}

impl Try {
    pub fn next(self) -> Self {
        Self { restart: self.restart + usize::from(self.split), split: !self.split }
    }

    /// The rounds that the barrier may take.
    pub fn rounds(self) -> usize {
        (120 + 50 * self.restart) / if self.split { 2 } else { 1 }
    }

    pub fn may_be_blind(self, settings: &Settings) -> bool {
        settings.barrier_layers.is_none() && (self.restart % 3 != 1 || self.split)
    }

    pub fn shape(self, settings: &Settings, errors: usize, arguments: usize) -> Shape {
        let width = (2 * errors + (2 + 2 * self.restart) * (arguments - 1).min(3)).max(2);
        let haste = if self.restart % 2 == 1 { 0.3 } else { 1.0 };
        let largest_view = errors.max(arguments - errors);
        let convex = self.restart % 3 != 2 || self.split;
        let plain =
            Shape { hidden: vec![width], outputs: 1, convex, split: false, spare: 0, haste };
        let spare = 10 + 4 * self.restart;
        match &settings.barrier_layers {
            Some(hidden) if hidden.is_empty() => {
                Shape { hidden: Vec::new(), outputs: width, ..plain }
            }
            Some(hidden) => Shape { hidden: hidden.clone(), ..plain },
            None if self.split && largest_view <= MOST_ROUNDED => {
                let width = 6 * largest_view + 3 + 4 * self.restart;
                // Long steps would scramble the even spread that the neurons begin with.
                Shape { hidden: vec![width], split: true, spare, haste: 0.05, ..plain }
            }
            None => Shape { spare, ..plain },
        }
    }
}
