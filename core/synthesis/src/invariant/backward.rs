//! Propagates the goals backwards through the step, until the clauses are an invariant.

use super::barrier::Barrier;
use super::cut::Cutter;
use super::goals::Goal;
use super::lemma::lemma;
use super::method::BarrierSearch;
use super::pair::{Clause, Pair, Stage, as_fact};
use super::samples::Point;
use super::style::Style;
use crate::maximiser::{Fact, Peak};
use crate::runs::Runner;
use crate::toolbox::Failure;
use crate::tuning::NOISE;

/// The first cuts give up this share of their margin, and later ones less and less.
const FIRST_ADVANCE: f64 = 0.2;
/// How far from the samples a cut may lie, in their spreads: for the outputs, and for the walls.
const LEASHES: [f64; 2] = [3.0, 0.5];
/// Lemmas are tried until so many more have failed than have been found.
const LEMMA_CREDIT: usize = 4;
const MOST_LEMMAS: usize = 12;

/// Begins from the invariant that was too weak for the goals.
pub fn propagate(search: &mut BarrierSearch, most_cuts: usize) -> Result<Barrier, Failure> {
    let (style, most_cuts) = (search.style, most_cuts.min(search.most_cuts));
    let BarrierSearch { pair, runner, weak, .. } = search;
    let duty = |goal: &Goal| {
        let origin = Origin { depth: 0, is_about_walls: goal.stage == Stage::Step };
        Duty { goal: goal.clone(), clause: None, origin, is_met: false }
    };
    let (duties, facts) = (pair.later_goals().map(duty).collect(), Vec::new());
    let mut it = Backward { pair, runner, duties, facts, lemmas: 0, misses: 0, style };
    weak.iter().for_each(|clause| it.adopt(clause.clone(), Origin::default(), true));
    it.run(most_cuts).map(Barrier::from)
}

#[derive(Clone, Copy, Default)]
struct Origin {
    /// How many cuts lie between a duty and a goal of the problem.
    depth: usize,
    /// That goal is not about the outputs. It waits, since bounded offsets often settle it.
    is_about_walls: bool,
}

/// A goal of the problem, or that a clause is kept by a step.
struct Duty {
    goal: Goal,
    clause: Option<Clause>,
    origin: Origin,
    is_met: bool,
}

struct Backward<'a, 'b> {
    pair: &'b mut Pair<'a>,
    runner: &'b mut Runner,
    duties: Vec<Duty>,
    facts: Vec<Fact>,
    /// The lemmas that were found, and the tries that found none.
    lemmas: usize,
    misses: usize,
    style: Style,
}

impl Backward<'_, '_> {
    fn adopt(&mut self, clause: Clause, origin: Origin, is_met: bool) {
        let goal = self.pair.goal_for(Stage::Step, &clause);
        self.facts.push(as_fact(&clause));
        self.duties.push(Duty { goal, clause: Some(clause), origin, is_met });
    }

    /// An invariant that meets the goals, after at most so many cuts.
    fn run(mut self, most_cuts: usize) -> Result<Vec<Clause>, Failure> {
        let (mut cuts, mut next) = (0, 0);
        while cuts <= most_cuts && !self.pair.meter.is_up() {
            let duties = &self.duties;
            let in_turn = (0..duties.len()).map(|index| (next + index) % duties.len());
            let open = in_turn.filter(|index| !duties[*index].is_met);
            let Some(index) = open.min_by_key(|index| duties[*index].origin.is_about_walls) else {
                return Ok(self.duties.into_iter().filter_map(|duty| duty.clause).collect());
            };
            let peak = self.pair.violation(&duties[index].goal, &self.facts);
            (self.duties[index].is_met, next) = (peak.is_none(), index + 1);
            if let Some(peak) = peak {
                self.cut_off(&peak, index)?;
                cuts += 1;
            }
        }
        Err(Failure::Unfinished)
    }

    /// Deals with a point at which a duty is not met.
    fn cut_off(&mut self, peak: &Peak, duty: usize) -> Result<(), Failure> {
        let Duty { ref goal, origin, .. } = self.duties[duty];
        let deeper = Origin { depth: origin.depth + 1, ..origin };
        if self.misses < LEMMA_CREDIT + self.lemmas && self.lemmas < MOST_LEMMAS {
            if let Some(clause) = lemma(self.pair, &peak.point, &self.facts, self.style) {
                self.lemmas += 1;
                return self.propose(clause, deeper, true);
            }
            self.misses += 1;
        }
        let advance = FIRST_ADVANCE / (1.0 + origin.depth as f64 / 4.0).powf(1.5);
        let leash = LEASHES[usize::from(origin.is_about_walls)];
        let (clause, suspect) = Cutter::new(self.pair, goal, peak, advance, leash).cut(goal);
        if let Some(steps) = suspect
            && self.explore(&steps)?
        {
            return Ok(());
        }
        self.propose(clause.ok_or(Failure::Stuck)?, deeper, false)
    }

    /// Adopts a clause, unless a start lies outside it. Then that start is explored.
    fn propose(&mut self, clause: Clause, origin: Origin, is_met: bool) -> Result<(), Failure> {
        match self.pair.violation(&self.pair.goal_for(Stage::Start, &clause), &[]) {
            Some(at) => _ = self.explore(&[at.point[..self.pair.plant.inputs().end].to_vec()])?,
            None => self.adopt(clause, origin, is_met),
        }
        Ok(())
    }

    /// Samples runs that begin with these steps. Returns whether a clause had to go.
    fn explore(&mut self, steps: &[Point]) -> Result<bool, Failure> {
        let (first, pair) = (self.pair.samples.points.len(), &mut *self.pair);
        for run in self.runner.continuations(steps) {
            let points = pair.samples.add(&run).map_err(Failure::Defeated)?;
            if !pair.ties.iter().all(|tie| tie.holds_at(pair.plant, points)) {
                return Err(Failure::Defeated(run));
            }
        }
        let holds = |clause: &Clause| {
            let excess = pair.excess(&as_fact(clause));
            pair.samples.points[first..].iter().all(|point| excess(point) <= NOISE)
        };
        let before = self.duties.len();
        self.duties.retain(|duty| duty.clause.as_ref().is_none_or(holds));
        if self.duties.len() < before {
            self.facts = self.duties.iter().flat_map(|duty| &duty.clause).map(as_fact).collect();
            self.duties.iter_mut().for_each(|duty| duty.is_met = false);
        }
        Ok(self.duties.len() < before)
    }
}
