//! Which method takes how many steps.

use opacert_abi::{Parameters, Result};

const MOST_SUBSTEPS: usize = 100;
/// RK4's substeps at each level from 2 on. Neighbours share no inner point, so a forcing that
/// happens to vanish at all of one level's points is seen by the next.
const RK4_LEVELS: [usize; 9] = [1, 2, 4, 7, 13, 25, 49, 97, 193];

/// An explicit Runge-Kutta method in which each stage goes along the slope of the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Method {
    name: &'static str,
    /// Each stage after the first goes the step divided by this.
    pub divisors: &'static [u32],
    /// The step's slope is the mean of the stages' slopes with these weights.
    pub weights: &'static [u32],
}

const EULER: Method = Method { name: "Euler's method", divisors: &[], weights: &[1] };
const MIDPOINT: Method = Method { name: "the midpoint method", divisors: &[2], weights: &[0, 1] };
const RK4: Method = Method { name: "RK4", divisors: &[2, 2, 1], weights: &[1, 2, 2, 1] };

pub(crate) struct Scheme {
    pub method: Method,
    pub substeps: usize,
    /// How many of those there are for each that the user asked for.
    pub parts: usize,
    /// Whether the user asked for this very recurrence, and not for the equations.
    pub is_named: bool,
}

impl Scheme {
    pub fn of(parameters: &Parameters, level: usize) -> Result<Self> {
        let substeps: usize = parameters.get("substeps")?;
        if !(1..=MOST_SUBSTEPS).contains(&substeps) {
            return Err(format!("`substeps` must be from 1 to {MOST_SUBSTEPS}").into());
        }
        let name: String = parameters.get("method")?;
        let (method, factor) = match (name.as_str(), level) {
            ("euler", _) | ("auto", 0) => (EULER, 1),
            ("auto", 1) => (MIDPOINT, 1),
            ("auto", _) => (RK4, *RK4_LEVELS.get(level - 2).ok_or("it has no finer model")?),
            _ => (RK4, 1),
        };
        Ok(Self { method, substeps: factor * substeps, parts: factor, is_named: name != "auto" })
    }

    /// In a single step of Euler's recurrence, nothing has time to change.
    pub fn moves_within_a_step(&self) -> bool {
        !self.is_named || self.method != EULER || self.substeps > 1
    }

    pub fn note(&self, dt: &str) -> String {
        let method = self.method.name;
        let substeps = match self.substeps {
            1 => String::new(),
            count => format!(" in {count} substeps"),
        };
        let not = if self.is_named {
            "the differential equations"
        } else {
            "what happens between samples"
        };
        format!(
            "This is about the sampled model ({method}, dt = {dt}{substeps}, inputs held over each step), \
             not about {not}."
        )
    }
}
