//! One turn of one method.

use opacert_files::write_hindsight;
use opacert_model::Problem;
use opacert_plant::Run;

use super::draft::Draft;
use crate::decoy::Member;
use crate::meter::Meter;
use crate::offer::{Judge, Offers};
use crate::plant::PlantPair;
use crate::region::Region;
use crate::runs::Runner;
use crate::solution::Solution;
use crate::subproblem::Subproblem;
use crate::synthesis::Effort;
use crate::toolbox::Toolbox;

pub type Method = dyn Fn(&Trial) -> End;

/// How a turn ended, the better the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    Failed,
    /// More work might do it.
    Unfinished,
    /// A certificate was accepted, or the engine wants no more.
    Over,
}

impl End {
    /// The best of some turns, of which none is taken once the search is over.
    pub fn best(ends: impl IntoIterator<Item = Self>) -> Self {
        let (mut best, mut ends) = (Self::Failed, ends.into_iter());
        while best != Self::Over
            && let Some(end) = ends.next()
        {
            best = best.max(end);
        }
        best
    }
}

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub asked: &'a Problem,
    /// It may have another notion that comes to the same.
    pub plant: &'a PlantPair,
    pub toolbox: &'a Toolbox,
    pub meter: &'a Meter<'a>,
    pub judge: Judge<'a>,
    pub effort: Effort,
    pub seed: u64,
}

impl Trial<'_> {
    pub(super) fn runner(&self) -> Runner {
        Runner::new(self.plant, &self.plant.graph, self.plant.secret.may_start, self.seed)
    }

    pub(super) fn runs(&self) -> Vec<Run> {
        let runs = self.runner().runs();
        self.meter.spend(runs.iter().map(|run| run.points.len() * self.plant.inputs().end).sum());
        runs
    }

    /// One for each cover, with all the secret starts.
    pub(super) fn subproblems<'p>(
        &'p self,
        plant: &'p PlantPair,
    ) -> impl Iterator<Item = Subproblem<'p>> {
        Subproblem::each(plant, self.meter, plant.graph.clone(), plant.secret.may_start, self.seed)
    }

    pub(super) fn write(&self, draft: Draft) -> String {
        write_hindsight(self.asked, &draft.finish(self.asked.notion))
    }

    /// Solves another problem with these decoys, and offers what `write` makes of each solution.
    pub(super) fn solve<'p>(
        &self,
        recast: &PlantPair,
        members: Vec<Member>,
        kind: &str,
        write: impl Fn(&Solution) -> Draft<'p>,
    ) -> End {
        let barriers = self.toolbox.barriers.clone();
        let toolbox = Toolbox { members, barriers, most_splits: 0, ..*self.toolbox };
        let mut region = Region::new(self.subproblems(recast), &toolbox, None);
        let write = |solution, _| (self.write(write(&solution)), kind.into());
        match Offers::new(self.judge).make(recast, &mut region, self.effort, write) {
            true => End::Over,
            false if region.has_promise() => End::Unfinished,
            false => End::Failed,
        }
    }
}
