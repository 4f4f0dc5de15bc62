//! What a family of decoys gives to the search.

use super::straighten::straighten;
use super::tune::tune;
use super::{Decoy, Parameters};
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;

pub trait DecoyFamily {
    /// Nothing, if the family does not apply to the plant.
    fn members(&self, plant: &PlantPair) -> Vec<Member>;
}

/// The work of tuning a decoy and of proving it right. Each level counts as twice the last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    /// Little enough for many parts of the starts.
    Low,
    Medium,
    High,
}

type Build = dyn Fn(&mut Subproblem, &mut Parameters) -> Option<Decoy>;

/// A decoy with open numbers. Its form may depend on the runs, so it is built for each tuning.
pub struct Member {
    pub name: String,
    pub cost: Cost,
    /// It is to be sound all over the window, with no bound on where the runs go.
    pub holds_everywhere: bool,
    build: Box<Build>,
}

impl Member {
    pub fn new(
        name: &str,
        cost: Cost,
        build: impl Fn(&mut Subproblem, &mut Parameters) -> Option<Decoy> + 'static,
    ) -> Self {
        Self { name: name.into(), cost, holds_everywhere: false, build: Box::new(build) }
    }

    /// The decoy, if there are numbers with which it follows all of the runs, and its margin.
    pub fn tuned(&self, subproblem: &mut Subproblem) -> Option<(Decoy, f64)> {
        let mut parameters = Parameters::new(subproblem.plant);
        let open = (self.build)(subproblem, &mut parameters)?;
        let (decoy, margin) = tune(subproblem, open, &parameters, self.holds_everywhere)?;
        Some((if decoy.is_anchored { decoy } else { straighten(subproblem, decoy) }, margin))
    }
}
