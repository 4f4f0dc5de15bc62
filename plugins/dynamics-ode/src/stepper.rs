//! Writes out the stages of an explicit method as named formulas.

use std::collections::HashMap;

use crate::rename::rename;
use crate::scheme::{Method, Scheme};

/// Pairs of a name and a formula, in order.
pub(crate) type Formulas = Vec<(String, String)>;

const STEP: &str = "ode_step";

pub(crate) struct Stepper<'a> {
    derivatives: &'a Formulas,
    definitions: &'a Formulas,
    /// A formula for each state, at the time that has been reached.
    now: Vec<String>,
    written: Formulas,
    stages: usize,
    /// Each of the user's steps is taken in so many. The step's own name must mean the same at every
    /// level, since an update may use it.
    parts: usize,
}

impl<'a> Stepper<'a> {
    pub fn new(
        derivatives: &'a Formulas,
        definitions: &'a Formulas,
        dt: &str,
        scheme: &Scheme,
    ) -> Self {
        let (substeps, parts) = (scheme.substeps / scheme.parts, scheme.parts);
        let step = if substeps == 1 { dt.into() } else { format!("({dt})/{substeps}") };
        let now = derivatives.iter().map(|(state, _)| state.clone()).collect();
        Self { derivatives, definitions, now, written: vec![(STEP.into(), step)], stages: 0, parts }
    }

    pub fn step(&mut self, method: Method) {
        let (start, first) = self.stage(self.now.clone());
        let mut slopes = vec![first];
        for (last, divisor) in method.divisors.iter().enumerate() {
            slopes
                .push(self.stage(advance(&start, *divisor as usize * self.parts, &slopes[last])).1);
        }
        let sum = |state: usize| {
            let used = method.weights.iter().zip(&slopes).filter(|(weight, _)| **weight > 0);
            let terms = Vec::from_iter(used.map(|(weight, slope)| match weight {
                1 => slope[state].clone(),
                _ => format!("{weight}*{}", slope[state]),
            }));
            if terms.len() == 1 { terms.concat() } else { format!("({})", terms.join(" + ")) }
        };
        let sums = Vec::from_iter((0..start.len()).map(sum));
        self.now = advance(&start, method.weights.iter().sum::<u32>() as usize * self.parts, &sums);
    }

    /// The definitions, and the next value of each state.
    pub fn finish(self) -> (Formulas, Formulas) {
        (
            self.written,
            self.derivatives.iter().map(|(state, _)| state.clone()).zip(self.now).collect(),
        )
    }

    /// Evaluates the derivatives at a point. Returns the names of the point and of the slopes.
    fn stage(&mut self, point: Vec<String>) -> (Vec<String>, Vec<String>) {
        self.stages += 1;
        let stage = self.stages;
        // The first point is the state itself, and there the user's names stay as they are.
        let local =
            |name: &str| if stage == 1 { name.into() } else { format!("ode_{stage}_{name}") };
        let names: HashMap<_, _> = self
            .derivatives
            .iter()
            .chain(self.definitions)
            .map(|(name, _)| (name.clone(), local(name)))
            .collect();
        let point_names: Vec<_> = self.derivatives.iter().map(|(state, _)| local(state)).collect();
        let slope_names: Vec<_> =
            self.derivatives.iter().map(|(state, _)| format!("ode_d{stage}_{state}")).collect();
        if stage > 1 {
            self.written.extend(point_names.iter().cloned().zip(point));
        }
        self.written.extend(
            self.definitions.iter().map(|(name, formula)| (local(name), rename(formula, &names))),
        );
        let slopes = self.derivatives.iter().map(|(_, formula)| rename(formula, &names));
        self.written.extend(slope_names.iter().cloned().zip(slopes));
        (point_names, slope_names)
    }
}

fn advance(start: &[String], divisor: usize, slope: &[String]) -> Vec<String> {
    let time = if divisor == 1 { STEP.into() } else { format!("{STEP}/{divisor}") };
    start.iter().zip(slope).map(|(start, slope)| format!("{start} + {time}*{slope}")).collect()
}
