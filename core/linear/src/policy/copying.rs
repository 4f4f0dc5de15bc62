//! The best start for the decoy of one secret start, if it copies the inputs.

use opacert_model::Rational;

use crate::game::{Gaps, Solution, minimise};
use crate::response::Response;
use crate::sparse::floats;
use crate::starts::Polytope;
use crate::tuning::GAME_ROUNDS;

struct Copying<'a> {
    response: &'a Response,
    secret: Vec<f64>,
    samples: usize,
}

/// A secret start, and the best decoy from each piece of the non-secret ones.
#[derive(Clone)]
pub struct Reply {
    pub secret: Vec<Rational>,
    pub decoys: Vec<Solution>,
}

impl Reply {
    pub fn to(secret: Vec<Rational>, response: &Response, pieces: &[Polytope]) -> Option<Self> {
        Self::within(response.steps.len(), secret, response, pieces)
    }

    /// For an observer who sees only the first so many samples.
    pub fn within(
        samples: usize,
        secret: Vec<Rational>,
        response: &Response,
        pieces: &[Polytope],
    ) -> Option<Self> {
        let copying = Copying { response, secret: floats(&secret), samples };
        let best_in =
            |piece| minimise(&copying, &response.observer, piece, &copying.secret, GAME_ROUNDS);
        Some(Self { secret, decoys: pieces.iter().map(best_in).collect::<Option<_>>()? })
    }

    /// No decoy stays nearer than this.
    pub fn distance(&self) -> f64 {
        self.decoys.iter().map(|decoy| decoy.lower).fold(f64::INFINITY, f64::min)
    }
}

impl Gaps for Copying<'_> {
    fn samples(&self) -> usize {
        self.samples
    }

    fn gap(&self, sample: usize, decoy: &[f64], into: &mut Vec<f64>) {
        self.response.gap(sample, [&self.secret, decoy], into);
    }

    fn slope(&self, sample: usize, _: &[f64], direction: &[f64]) -> Vec<f64> {
        self.response.along(sample, direction).iter().map(|weight| -weight).collect()
    }
}
