//! Finds certificates that choose their decoy in hindsight.
//!
//! Each method makes a problem that the families and the barriers can solve as they are. Either the
//! secret run is told a part of its future ([`moment`], [`lookahead`]), or many decoys are carried
//! along and one is shown to last ([`several`], [`range`]). [`lattice`] has decoys and an
//! invariant of its own, for inputs that take a few levels.

mod draft;
mod lattice;
mod lookahead;
mod loose;
mod moment;
mod narrow;
mod pinned;
mod range;
mod recast;
mod several;
mod trial;
mod watch;

use opacert_model::{Notion, Problem};

use self::lattice::Notches;
use self::moment::Moment;
pub use self::trial::Trial;
use self::trial::{End, Method};
use crate::plant::PlantPair;

/// The most states, and the most nodes in the step, for which it is tried at all.
const MOST_STATES: usize = 24;
const MOST_NODES: usize = 600;
/// The same for the methods that multiply the states or nest the step.
const FEW_STATES: usize = 8;
/// How many steps before the secret moment a decoy may leave the secret run, beside none.
const LEADS: [usize; 3] = [1, 2, 4];
const LONGEST_LOOKAHEAD: usize = 3;

pub struct HindsightSearch {
    /// The methods that have not yet failed, the cheapest first.
    open: Vec<Box<Method>>,
    /// The plant under the initial-state notion, if it has another and its secret never changes.
    about_the_start: Option<PlantPair>,
}

impl HindsightSearch {
    pub fn new(plant: &PlantPair) -> Self {
        let mut search = Self { open: Vec::new(), about_the_start: None };
        let nodes = plant.graph.reachable(plant.secret.next.iter().map(|next| next.0)).len();
        let is_finite = (0..plant.inputs().end).all(|variable| plant.is_discrete(variable));
        if is_finite || plant.states().len() > MOST_STATES || nodes > MOST_NODES {
            return search;
        }
        let mut notion = plant.problem.notion;
        if plant.masks() && plant.has_constant_secret() {
            notion = Notion::InitialState;
            search.about_the_start =
                Some(PlantPair::new(Problem { notion, ..plant.problem.clone() }));
        }
        search.add_moments(notion, 0, false);
        search.add_moments(notion, 0, true);
        if plant.states().len() <= FEW_STATES {
            for notches in Notches::all(plant) {
                search.open.push(Box::new(move |trial| lattice::search(trial, &notches)));
            }
            search.open.push(Box::new(range::search));
            search.open.push(Box::new(several::search));
            LEADS.into_iter().for_each(|lead| search.add_moments(notion, lead, false));
            for steps in 1..=LONGEST_LOOKAHEAD {
                search.open.push(Box::new(move |trial| lookahead::search(trial, steps)));
            }
        }
        search
    }

    fn add_moments(&mut self, notion: Notion, lead: usize, restarts: bool) {
        for moment in Moment::each(notion, lead, restarts) {
            self.open.push(Box::new(move |trial| moment.search(trial)));
        }
    }

    /// Gives each method a turn, and answers whether the search is over.
    pub fn run(&mut self, trial: &Trial) -> bool {
        let trial =
            &Trial { plant: self.about_the_start.as_ref().unwrap_or(trial.plant), ..*trial };
        if self.open.is_empty() || trial.runs().is_empty() {
            return false;
        }
        for method in std::mem::take(&mut self.open) {
            match method(trial) {
                End::Over => return true,
                End::Unfinished => self.open.push(method),
                End::Failed => {}
            }
        }
        false
    }
}
