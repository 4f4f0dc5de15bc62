//! What a method for barriers is given, and how it tells that it is done.

use super::barrier::Barrier;
use super::pair::{Clause, Pair, Stage, as_fact};
use super::style::Style;
use crate::maximiser::{Fact, Peak};
use crate::runs::Runner;
use crate::toolbox::Failure;

pub trait InvariantMethod {
    /// A method that does not apply is `Stuck`.
    fn find(&self, search: &mut BarrierSearch) -> Result<Barrier, Failure>;
}

impl<F: Fn(&mut BarrierSearch) -> Result<Barrier, Failure>> InvariantMethod for F {
    fn find(&self, search: &mut BarrierSearch) -> Result<Barrier, Failure> {
        self(search)
    }
}

/// What the methods work on, and what each leaves to the next.
pub struct BarrierSearch<'a, 'b> {
    pub pair: &'b mut Pair<'a>,
    pub runner: &'b mut Runner,
    pub style: Style,
    pub most_cuts: usize,
    /// An invariant that misses some goal.
    pub weak: Vec<Clause>,
    /// The size of the largest template so far.
    pub most_rows: usize,
}

/// A goal that is missed, those of the start first, and where.
pub fn first_missed(pair: &Pair, clauses: &[Clause]) -> Option<(Stage, Peak)> {
    let facts: Vec<Fact> = clauses.iter().map(as_fact).collect();
    let of_the_start =
        pair.goals.iter().filter(|goal| goal.stage == Stage::Start && clauses.is_empty());
    let mut goals = of_the_start.chain(pair.later_goals());
    goals.find_map(|goal| Some((goal.stage, pair.violation(goal, &facts)?)))
}
