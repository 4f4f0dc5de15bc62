//! Adam on one network, on either backend.

use super::{Batch, Net, fused, on_burn};
use crate::tuning::{EPSILON, FIRST_DECAY, SECOND_DECAY};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Fused,
    Burn,
}

impl Backend {
    pub fn outputs(self, net: &Net, arguments: &Batch) -> Batch {
        match self {
            Self::Burn if arguments.rows() > 0 => on_burn::outputs(net, arguments),
            _ => fused::outputs(net, arguments),
        }
    }

    /// The gradient over the parameters of the sum of all outputs, each times its seed.
    pub fn gradient(self, net: &Net, arguments: &Batch, seeds: &Batch) -> Vec<f64> {
        match self {
            Self::Burn if arguments.rows() > 0 => on_burn::gradient(net, arguments, seeds),
            _ => fused::gradient(net, arguments, seeds),
        }
    }
}

/// Collects a loss's slopes over a network's outputs, and then takes a step against them.
pub struct Trainer {
    arguments: Batch,
    seeds: Batch,
    backend: Backend,
    adam: Adam,
}

enum Adam {
    Fused { moments: Vec<(f64, f64)>, decayed: (f64, f64) },
    Burn(Box<on_burn::Adam>),
}

impl Trainer {
    pub fn new(net: &Net, backend: Backend) -> Self {
        let adam = match backend {
            Backend::Fused => {
                Adam::Fused { moments: vec![(0.0, 0.0); net.parameters.len()], decayed: (1.0, 1.0) }
            }
            Backend::Burn => Adam::Burn(Box::new(on_burn::Adam::new())),
        };
        let (arguments, seeds) = (Batch::new(net.inputs()), Batch::new(net.outputs()));
        Self { arguments, seeds, backend, adam }
    }

    pub fn add(&mut self, arguments: impl Iterator<Item = f64>, seeds: impl Iterator<Item = f64>) {
        self.arguments.push(arguments);
        self.seeds.push(seeds);
    }

    /// One step against all that was added since the last. An overflowed gradient is dropped.
    pub fn step(&mut self, net: &mut Net, rate: f64) {
        let gradient = self.backend.gradient(net, &self.arguments, &self.seeds);
        (self.arguments, self.seeds) = (Batch::new(net.inputs()), Batch::new(net.outputs()));
        if !gradient.iter().all(|slope| slope.is_finite()) {
            return;
        }
        match &mut self.adam {
            Adam::Burn(adam) => adam.step(net, &gradient, rate),
            Adam::Fused { moments, decayed } => {
                *decayed = (decayed.0 * FIRST_DECAY, decayed.1 * SECOND_DECAY);
                let (first_gain, second_gain) = (1.0 / (1.0 - decayed.0), 1.0 / (1.0 - decayed.1));
                let entries = net.parameters.iter_mut().zip(moments).zip(gradient);
                for ((value, (first, second)), slope) in entries {
                    *first += (1.0 - FIRST_DECAY) * (slope - *first);
                    *second += (1.0 - SECOND_DECAY) * (slope * slope - *second);
                    *value -=
                        rate * first_gain * *first / ((second_gain * *second).sqrt() + EPSILON);
                }
            }
        }
    }
}
