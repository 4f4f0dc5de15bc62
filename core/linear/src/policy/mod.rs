//! How a decoy's start depends on the secret run's, and the certificate that says so.

mod clamp;
mod copying;
mod formulas;
mod mixture;
mod simplices;

use opacert_model::{Certificate, Enclosure, Expr, Graph, Problem, Rational, Transient, Weighted};

pub use self::clamp::Clamp;
pub use self::copying::{Copying, Reply};
use self::formulas::{Formulas, boxed};
pub use self::mixture::Mixture;
use crate::starts::Starts;

pub enum Policy {
    Mixture(Mixture),
    Clamp(Clamp),
}

impl Policy {
    pub fn certificate(
        &self,
        problem: &Problem,
        starts: &Starts,
        has_walls: bool,
    ) -> Option<Certificate> {
        let (mut graph, size) = (Graph::default(), problem.states.len());
        let mut decoy_start: Vec<Expr> = (0..size).map(|state| graph.variable(state)).collect();
        let [involved, rest] = [&starts.involved, &starts.rest]
            .map(|states| states.iter().map(|state| decoy_start[*state]).collect::<Vec<_>>());
        let Formulas { start, gap, decoy } = match self {
            Self::Mixture(mixture) => mixture.formulas(&mut graph, &involved)?,
            Self::Clamp(clamp) => clamp.formulas(&mut graph, &involved),
        };
        starts.involved.iter().zip(start).for_each(|(state, start)| decoy_start[*state] = start);

        let gap = spread(gap, &starts.involved, size);
        let mut decoy = spread(decoy, &starts.involved, size);
        let copied = spread(boxed(&mut graph, &rest, &starts.common[0].bounds), &starts.rest, size);
        for point in &mut decoy.points {
            point
                .vector
                .iter_mut()
                .zip(&copied.points[0].vector)
                .for_each(|(sum, it)| *sum += it.clone());
        }
        decoy.spans.extend(copied.spans);
        let decoy = if has_walls { decoy } else { Enclosure::default() };
        let inputs = (0..problem.inputs.len()).map(|it| graph.variable(problem.input_variable(it)));
        let (decoy_input, barrier) = (inputs.collect(), graph.constant(Rational::ZERO));
        let transient = Some(Transient { gap, decoy });
        Some(Certificate { graph, barrier, decoy_start, decoy_input, transient })
    }
}

/// An enclosure in some states as one in all.
fn spread(mut enclosure: Enclosure, states: &[usize], size: usize) -> Enclosure {
    for Weighted { vector, .. } in enclosure.points.iter_mut().chain(&mut enclosure.spans) {
        let own = std::mem::replace(vector, vec![Rational::ZERO; size]);
        states.iter().zip(own).for_each(|(state, entry)| vector[*state] = entry);
    }
    enclosure
}
