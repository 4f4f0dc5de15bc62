//! Decoys for a state that an input moves by whole notches, and that so keeps its residue.
//!
//! A decoy that is offset by as much as δ allows cannot follow the secret run to that state's wall.
//! One that is a whole number of notches from the wall can, but has less of an offset. Which will do
//! depends on the secret run's residue, and where neither does alone, one is selected in hindsight.

mod aim;
mod argument;
mod fit;
mod follower;
mod notches;
mod potentials;
mod space;
mod write;

use opacert_abi::Feedback;
use opacert_model::Expr;
use opacert_numeric::Tape;
use opacert_plant::Run;

use self::aim::{Aim, Residues};
use self::argument::{Argument, Candidate, argue};
use self::follower::{Fate, Follower};
pub use self::notches::Notches;
use self::space::Space;
use super::trial::{End, Trial};
use crate::algebra::convex_pieces;
use crate::covers::covers;
use crate::decoy::closest_start;
use crate::subproblem::Subproblem;

const KIND: &str = "decoys on the lattice of an input's levels";
const MOST_PIECES: usize = 16;
/// How often a range of residues may be halved.
const MOST_HALVINGS: usize = 2;
/// A turn has the work of this many barriers, since each range of residues needs its own.
const BARRIERS: f64 = 4.0;

pub fn search(trial: &Trial, notches: &Notches) -> End {
    let (plant, mut graph) = (trial.plant, trial.plant.graph.clone());
    let starts = plant.secret.may_start;
    let mut covers = covers(plant, &mut graph, starts, trial.seed);
    // No clamp leads into an initial set that offers a choice, but one does into each of its pieces.
    let pieces = convex_pieces(&mut graph, plant.decoy.may_start, MOST_PIECES);
    if pieces.len() > 1 && !plant.masks() {
        covers.extend(pieces);
    }
    End::best(covers.into_iter().map(|cover| {
        let mut subproblem =
            Subproblem::new(plant, trial.meter, graph.clone(), [starts, cover], trial.seed);
        let start = closest_start(&mut subproblem);
        let runs: Vec<&Run> = subproblem.whole_runs().collect();
        End::best(notches.offsets(plant).into_iter().map(|offsets| {
            // A smaller offset is only for where a larger one is seen to fail.
            let first = offsets.into_iter().find_map(|offset| {
                let mut space = Space::new(&subproblem, notches, &offset);
                let aim = Aim::new(&mut space, offset)?;
                Attempt::new(space, aim, &start, &runs).map(|attempt| attempt.prove(trial))
            });
            first.unwrap_or(End::Failed)
        }))
    }))
}

struct Attempt<'a> {
    space: Space<'a>,
    aim: Aim,
    followers: Vec<Follower>,
    /// For each simulated run, its first point and what became of each follower.
    outcomes: Vec<(Vec<f64>, Vec<Fate>)>,
}

impl<'a> Attempt<'a> {
    /// `None` if some run defeats all the followers.
    fn new(mut space: Space<'a>, aim: Aim, start: &[Expr], runs: &[&Run]) -> Option<Self> {
        let courses = aim.courses(&mut space).into_iter();
        let followers: Vec<_> = courses.map(|it| Follower::new(&mut space, it, start)).collect();
        let mut outcomes: Vec<_> = runs.iter().map(|run| (space.start_of(run), vec![])).collect();
        for follower in &followers {
            let fates = follower.fates(&space, runs);
            outcomes.iter_mut().zip(fates).for_each(|((_, all), fate)| all.push(fate));
        }
        let is_followed = outcomes.iter().all(|(_, fates)| fates.contains(&Fate::Lasts));
        is_followed.then_some(Self { space, aim, followers, outcomes })
    }

    fn prove(mut self, trial: &Trial) -> End {
        let find = || {
            let all =
                self.aim.residues(&self.space).into_iter().map(|it| self.cover(&it, MOST_HALVINGS));
            let all: Option<Vec<_>> = all.collect();
            all.ok_or_else(|| if trial.meter.is_up() { End::Unfinished } else { End::Failed })
        };
        let arguments = match trial.meter.within(BARRIERS * trial.effort.most_slices(), find) {
            Ok(arguments) => arguments.into_iter().flatten().collect::<Vec<_>>(),
            Err(end) => return end,
        };
        let draft = write::draft(&mut self.space, &self.aim, &self.followers, &arguments);
        match (trial.judge)(trial.write(draft), KIND.into()) {
            None | Some(Feedback::Accepted) => End::Over,
            Some(_) => End::Failed,
        }
    }

    /// Arguments for all these residues.
    fn cover(&mut self, residues: &Residues, halvings: usize) -> Option<Vec<Argument>> {
        let scope = self.aim.scope(&mut self.space, residues);
        let mut is_meant = Tape::new(&self.space.graph, [scope.starts.0]);
        let meant: Vec<_> =
            self.outcomes.iter().filter(|it| is_meant.run(&it.0).holds(0)).collect();
        let candidates = self.followers.iter().enumerate().map(|(place, follower)| Candidate {
            follower,
            fates: meant.iter().map(|(_, fates)| fates[place]).collect(),
        });
        if let Some(argument) = argue(&mut self.space, scope, &candidates.collect::<Vec<_>>()) {
            return Some(vec![argument]);
        }
        let halvings = halvings.checked_sub(1).filter(|_| !self.space.meter.is_up())?;
        let [lower, upper] = residues.halves()?;
        let mut arguments = self.cover(&lower, halvings)?;
        arguments.extend(self.cover(&upper, halvings)?);
        Some(arguments)
    }
}
