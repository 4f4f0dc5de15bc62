//! How a decoy's start depends on the secret run's, and the certificate that says so.

mod clamp;
mod copying;
mod formulas;
mod mixture;
mod simplices;

use opacert_model::{Certificate, Enclosure, Expr, Graph, Problem, Rational, Transient};

pub use self::clamp::Clamp;
pub use self::copying::Reply;
use self::formulas::{Formulas, boxed};
pub use self::mixture::Mixture;
use self::simplices::interpolated;
use crate::starts::Starts;

pub enum Policy {
    Mixture(Mixture),
    Clamp(Clamp),
}

impl Policy {
    pub fn largest_gap(&self) -> f64 {
        match self {
            Self::Mixture(mixture) => mixture.largest_gap(),
            Self::Clamp(clamp) => clamp.solution.upper,
        }
    }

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
        let Formulas { start, mut gap, mut decoy } = match self {
            Self::Mixture(mixture) => {
                interpolated(&mut graph, &involved, &mixture.simplices(&starts.decoy)?)
            }
            Self::Clamp(clamp) => clamp.formulas(&mut graph, &involved),
        };
        let Starts { ties, involved, .. } = starts;
        let mut free = decoy_start.clone();
        involved.iter().zip(start).for_each(|(state, start)| free[*state] = start);
        for (start, value) in decoy_start.iter_mut().zip(&ties.values) {
            if involved.iter().any(|state| value.weights.contains_key(state)) {
                *start = value.build_over(&mut graph, &free);
            }
        }

        let mut copied = boxed(&mut graph, &rest, &starts.common[0].bounds);
        let moves = gap.points.iter_mut().chain(&mut gap.spans).chain(&mut decoy.spans);
        moves.for_each(|it| it.vector = ties.change(involved, &it.vector));
        copied.spans.iter_mut().for_each(|it| it.vector = ties.change(&starts.rest, &it.vector));
        let (all, middle) = ([&involved[..], &starts.rest].concat(), &copied.points[0].vector);
        for point in &mut decoy.points {
            point.vector = ties.point(&all, &[&point.vector[..], middle].concat());
        }
        decoy.spans.extend(copied.spans);
        let decoy = if has_walls { decoy } else { Enclosure::default() };
        let inputs = (0..problem.inputs.len()).map(|it| graph.variable(problem.input_variable(it)));
        let (decoy_input, barrier) = (inputs.collect(), graph.constant(Rational::ZERO));
        let transient = Some(Transient { gap, decoy });
        Some(Certificate {
            graph,
            barrier,
            decoy_start,
            decoy_input,
            transient,
            is_flowpipe: false,
        })
    }
}
