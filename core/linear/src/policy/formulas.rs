//! What a policy puts into a certificate.

use opacert_model::{Enclosure, Expr, Graph, Interval, Rational, Weighted};

/// A policy in formulas, for the involved states alone.
pub struct Formulas {
    pub start: Vec<Expr>,
    pub gap: Enclosure,
    pub decoy: Enclosure,
}

/// The box's middle, and a span for each of its sides.
pub fn boxed(graph: &mut Graph, values: &[Expr], sides: &[Interval]) -> Enclosure {
    let weight = graph.constant(Rational::ONE);
    let middle = Weighted { vector: sides.iter().map(Interval::middle).collect(), weight };
    let spans =
        sides.iter().enumerate().filter(|(_, side)| side.as_point().is_none()).map(|(at, side)| {
            let (mut vector, half) =
                (vec![Rational::ZERO; sides.len()], side.width() / Rational::from(2));
            let weight = graph.sum(vec![(half.pow(-1), values[at])], -side.middle() / &half);
            vector[at] = half;
            Weighted { vector, weight }
        });
    Enclosure { spans: spans.collect(), points: vec![middle] }
}
