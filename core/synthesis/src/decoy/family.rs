//! What a family of decoys gives to the search.

use std::mem::replace;
use std::rc::Rc;

use opacert_plant::Run;

use super::tune::{Tuned, tune};
use super::{Decoy, Parameters};
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;

pub trait DecoyFamily {
    /// Nothing, if the family does not apply to the plant.
    fn members(&self, plant: &PlantPair) -> Vec<Member>;
}

impl<F: Fn(&PlantPair) -> Vec<Member>> DecoyFamily for F {
    fn members(&self, plant: &PlantPair) -> Vec<Member> {
        self(plant)
    }
}

pub fn members_of(families: &[&dyn DecoyFamily], plant: &PlantPair) -> Vec<Member> {
    families.iter().flat_map(|family| family.members(plant)).collect()
}

/// The work of tuning a decoy and of proving it right. Each level counts as twice the last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    /// Little enough for many parts of the starts.
    Low,
    Medium,
    High,
}

type Tune = dyn Fn(&mut Subproblem, &mut Option<Tuned>, bool) -> Option<(Decoy, f64)>;

/// A decoy with open numbers. Its form may depend on the runs, so it is built for each tuning.
#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub cost: Cost,
    /// It is to be sound all over the window, with no bound on where the runs go.
    pub holds_everywhere: bool,
    tune: Rc<Tune>,
}

impl Member {
    pub fn new(
        name: &str,
        cost: Cost,
        build: impl Fn(&mut Subproblem, &mut Parameters) -> Option<Decoy> + 'static,
    ) -> Self {
        let tune = move |subproblem: &mut Subproblem, best: &mut Option<Tuned>, everywhere| {
            let mut parameters = Parameters::new(subproblem.plant);
            let open = build(subproblem, &mut parameters)?;
            let tuned = tune(subproblem, open, &parameters, everywhere)?;
            let found = tuned.margin().map(|margin| (tuned.decoy(subproblem), margin));
            if best.as_ref().is_none_or(|best| tuned.is_better_than(best)) {
                *best = Some(tuned);
            }
            found
        };
        Self { name: name.into(), cost, holds_everywhere: false, tune: Rc::new(tune) }
    }

    /// A member that makes a better decoy of the best so far, and gives its margin too.
    pub fn improving(
        name: &str,
        improve: impl Fn(&mut Subproblem, Decoy) -> Option<(Decoy, f64)> + 'static,
    ) -> Self {
        let tune = move |subproblem: &mut Subproblem, best: &mut Option<Tuned>, _| {
            let decoy = best.as_ref()?.decoy(subproblem);
            improve(subproblem, decoy)
        };
        Self { name: name.into(), cost: Cost::High, holds_everywhere: false, tune: Rc::new(tune) }
    }

    /// The decoy, if there are numbers with which it follows all of the runs, and its margin.
    /// `best` is kept at the decoy that has done best, even if none has followed them.
    pub fn tuned(
        &self,
        subproblem: &mut Subproblem,
        best: &mut Option<Tuned>,
    ) -> Option<(Decoy, f64)> {
        (self.tune)(subproblem, best, self.holds_everywhere)
    }

    /// The decoy for these runs in the place of the subproblem's own.
    pub(crate) fn tuned_on(&self, subproblem: &mut Subproblem, runs: Vec<Run>) -> Option<Decoy> {
        let own = replace(&mut subproblem.runs, runs);
        let tuned = self.tuned(subproblem, &mut None);
        subproblem.runs = own;
        tuned.map(|(decoy, _)| decoy)
    }
}
