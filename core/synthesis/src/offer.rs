//! Hands a region's solutions to the engine, and tells the region what became of them.

use opacert_abi::{Counterexample, Feedback};

use crate::plant::PlantPair;
use crate::region::Region;
use crate::solution::Solution;
use crate::synthesis::Effort;
use crate::toolbox::Refutation;

/// Takes a candidate and its kind, and answers `None` to end the search.
pub type Judge<'a> = &'a dyn Fn(String, String) -> Option<Feedback>;

pub struct Offers<'a> {
    judge: Judge<'a>,
    made: Vec<String>,
}

impl<'a> Offers<'a> {
    pub fn new(judge: Judge<'a>) -> Self {
        Self { judge, made: Vec::new() }
    }

    /// The engine's answer. A certificate that was offered before gets no other look.
    pub fn offer(&mut self, certificate: String, kind: String) -> Feedback {
        if self.made.contains(&certificate) {
            return Feedback::None;
        }
        self.made.push(certificate.clone());
        (self.judge)(certificate, kind).unwrap_or(Feedback::Accepted)
    }

    /// Offers all that this effort finds, and answers whether the search is over. `write` turns a
    /// solution and its kind into a certificate and its kind.
    pub fn make(
        &mut self,
        plant: &PlantPair,
        region: &mut Region,
        effort: Effort,
        write: impl Fn(Solution, String) -> (String, String),
    ) -> bool {
        while let Some((solution, kind)) = region.solve(effort) {
            let (certificate, kind) = write(solution, kind);
            match self.offer(certificate, kind) {
                Feedback::Accepted => return true,
                Feedback::Refuted(points) => {
                    let points: Vec<_> = points.iter().map(|it| refutation(plant, it)).collect();
                    if !region.refute(&points) {
                        region.withdraw(&[]);
                    }
                }
                Feedback::Undecided(obligations) => region.withdraw(&obligations),
                Feedback::None => region.withdraw(&[]),
            }
        }
        false
    }
}

pub fn refutation(plant: &PlantPair, counterexample: &Counterexample) -> Refutation {
    let values = plant.variables.iter().zip(&plant.ranges);
    let point =
        values.map(|(variable, (lower, _))| counterexample.value(&variable.name).unwrap_or(*lower));
    Refutation { point: point.collect(), obligation: counterexample.obligation.clone() }
}
