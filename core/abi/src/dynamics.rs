//! Plugins that write part of a problem.

use serde::{Deserialize, Serialize};

use crate::{Parameters, Plugin, Quantity, Result};

pub trait Dynamics: Plugin {
    /// The system for these parameters. The same parameters must give the same text.
    fn expand(&self, parameters: &Parameters) -> Result<Expansion>;

    /// The parameters that the user may write as formulas of the problem's constants, or as
    /// matrices in any form. One may name the matrices before it.
    fn quantities(&self) -> Vec<Quantity> {
        Vec::new()
    }

    /// How the system differs from the one that the user asks about, if it does. opacert then gives
    /// only verdicts that survive the difference, which it measures with [`Self::refine`].
    fn approximation(&self, _parameters: &Parameters) -> Result<Option<Approximation>> {
        Ok(None)
    }

    /// The same states, inputs and outputs, in the same order, and more accurately. Level 0 is what
    /// [`Self::expand`] gives, and each further level should cut the error tenfold or more.
    fn refine(&self, _parameters: &Parameters, _level: usize) -> Result<Expansion> {
        Err("it says that its model is approximate, and has no finer one".into())
    }

    /// A whole problem file that uses the plugin. `opacert plugins NAME` shows it, and
    /// `opacert plugins test NAME` tries it.
    fn example(&self) -> Option<String> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Approximation {
    /// Numbers are cut short. A finer model has the same formulas, so it is as easy to prove things about.
    Rounding,
    /// A limit is cut short, as by a step of an integrator. A finer model has longer formulas, so
    /// opacert takes the lowest level that is accurate, and only simulates the others.
    Truncation,
    /// A truncation whose level 0 is a single step of Euler's method, for differential equations in
    /// which only the inputs are held, and the states that jump at the samples. Their jumps are the same
    /// at every level. That step tells which walls the equations never cross.
    Integration,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expansion {
    /// Any of `[state]`, `[input]`, `[definitions]`, `[dynamics]`, `[output]` and `[sets]`, as in a problem file.
    pub toml: String,
    /// A caveat that every verdict repeats, such as that it is about a sampled model.
    pub note: Option<String>,
}

impl Expansion {
    pub fn new(toml: impl Into<String>) -> Self {
        Self { toml: toml.into(), note: None }
    }

    #[must_use]
    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }
}
