//! The largest gap that a certificate's pairs show at each step, for people to look at.

use opacert_model::{LinearSystem, Problem, Rational, Transient};

use crate::modes::Modes;
use crate::response::Response;

pub struct Envelope {
    /// Steps through the whole transient, and the distance at each, comparable with the problem's δ.
    pub samples: Vec<(usize, f64)>,
}

impl Envelope {
    pub fn of(problem: &Problem, transient: &Transient) -> Option<Self> {
        let (points, spans) = (&transient.gap.points, &transient.gap.spans);
        let vectors: Vec<_> = points.iter().chain(spans).map(|it| it.vector.clone()).collect();
        let unit = problem.with_delta(Rational::ONE);
        let gap = LinearSystem::of(&unit).ok()?.gap(&[], &vectors);
        let response =
            Response::sampled(&gap, &Modes::of(&gap).ok()?, &vec![1.0; vectors.len()], &|| false);
        let largest = |sample: usize| {
            let spread = |row: &[f64]| row[points.len()..].iter().map(|it| it.abs()).sum::<f64>();
            let from = |point: usize| {
                let outputs = response.rows(sample).map(|row| row[point].abs() + spread(row));
                response.observer.size(&outputs.collect::<Vec<_>>())
            };
            (0..points.len()).map(from).fold(0.0, f64::max)
        };
        let samples =
            response.steps.iter().enumerate().map(|(sample, step)| (*step, largest(sample)));
        Some(Self { samples: samples.collect() })
    }

    /// The first of the highest samples.
    pub fn peak(&self) -> (usize, f64) {
        self.samples.iter().fold((0, 0.0), |peak, next| if next.1 > peak.1 { *next } else { peak })
    }
}
