//! Propagates the goals backwards through the step, until the clauses are an invariant.

use super::barrier::Barrier;
use super::cut::Cutter;
use super::lemma::lemma;
use super::method::{BarrierSearch, InvariantMethod};
use super::pair::{Clause, Goal, Pair, Stage, as_fact};
use super::{Failure, Request, Style};
use crate::maximiser::Fact;
use crate::runs::Runner;
use crate::tuning::NOISE;

/// The first cuts give up this share of their margin, and later ones less and less.
const FIRST_ADVANCE: f64 = 0.2;
/// How far from the samples a cut may lie, in their spreads: for the outputs, and for the walls.
const LEASHES: [f64; 2] = [3.0, 0.5];
/// Lemmas are tried until there is no credit left. One that is found earns some.
const LEMMA_CREDIT: usize = 4;
const MOST_LEMMAS: usize = 12;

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

pub struct Backward<'a, 'b> {
    pair: &'b mut Pair<'a>,
    runner: &'b mut Runner,
    duties: Vec<Duty>,
    facts: Vec<Fact>,
    lemma_credit: usize,
    lemmas: usize,
    style: Style,
}

impl<'a, 'b> Backward<'a, 'b> {
    /// Begins from an invariant that is too weak for the goals.
    pub fn new(
        pair: &'b mut Pair<'a>,
        runner: &'b mut Runner,
        invariant: Vec<Clause>,
        style: Style,
    ) -> Self {
        let goals = pair.goals.iter().filter(|goal| goal.stage != Stage::Start);
        let duties = goals
            .map(|goal| Duty {
                goal: goal.clone(),
                clause: None,
                origin: Origin { depth: 0, is_about_walls: goal.stage == Stage::Step },
                is_met: false,
            })
            .collect();
        let mut backward = Self {
            pair,
            runner,
            duties,
            facts: Vec::new(),
            lemma_credit: LEMMA_CREDIT,
            lemmas: 0,
            style,
        };
        invariant.into_iter().for_each(|clause| backward.adopt(clause, Origin::default(), true));
        backward
    }

    fn adopt(&mut self, clause: Clause, origin: Origin, is_met: bool) {
        self.facts.push(as_fact(&clause));
        self.duties.push(Duty {
            goal: self.pair.goal_for(Stage::Step, &clause),
            clause: Some(clause),
            origin,
            is_met,
        });
    }

    /// An invariant that meets the goals, after at most so many cuts.
    pub fn run(mut self, most_cuts: usize) -> Result<Vec<Clause>, Failure> {
        let (mut cuts, mut index) = (0, 0);
        while cuts <= most_cuts && !self.pair.meter.is_up() {
            let count = self.duties.len();
            let open = (index..index + count)
                .map(|index| index % count)
                .filter(|index| !self.duties[*index].is_met);
            let Some(open) = open.min_by_key(|index| self.duties[*index].origin.is_about_walls)
            else {
                return Ok(self.duties.into_iter().filter_map(|duty| duty.clause).collect());
            };
            cuts += usize::from(self.attend_to(open)?);
            index = open + 1;
        }
        Err(Failure::Unfinished)
    }

    /// Returns whether the duty was not yet met.
    fn attend_to(&mut self, index: usize) -> Result<bool, Failure> {
        let Duty { goal, origin: Origin { depth, is_about_walls }, .. } = &self.duties[index];
        let (goal, depth, origin) =
            (goal.clone(), *depth, Origin { depth: depth + 1, is_about_walls: *is_about_walls });
        let Some(peak) = self.pair.violation(&goal, &self.facts) else {
            self.duties[index].is_met = true;
            return Ok(false);
        };
        if self.lemma_credit > 0 && self.lemmas < MOST_LEMMAS {
            if let Some(clause) = lemma(self.pair, &peak.point, &self.facts, self.style) {
                (self.lemma_credit, self.lemmas) = (self.lemma_credit + 1, self.lemmas + 1);
                return self.propose(clause, origin, true);
            }
            self.lemma_credit -= 1;
        }
        let advance = FIRST_ADVANCE / (1.0 + depth as f64 / 4.0).powf(1.5);
        let cutter = Cutter::new(
            self.pair,
            &goal,
            &peak,
            advance,
            LEASHES[usize::from(origin.is_about_walls)],
        );
        let is_mask = goal.objective.given.is_some();
        let simple = is_mask.then(|| cutter.verbatim()).flatten().or_else(|| cutter.row());
        let clause = match simple
            .or_else(|| cutter.two_rows())
            .map_or_else(|| cutter.clause(), |row| Ok(Some(row)))
        {
            Ok(Some(clause)) => Some(clause),
            doubt => {
                let otherwise = cutter.row_at_the_point().or_else(|| cutter.clause_at_the_point());
                if let Err(suspect) = doubt {
                    let mut steps = self.pair.samples.way_to(suspect.sample);
                    let last = steps.len() - 1;
                    steps[last][self.pair.plant.inputs()].copy_from_slice(&suspect.inputs);
                    if self.explore(&steps)? {
                        return Ok(true);
                    }
                }
                otherwise
            }
        };
        self.propose(clause.ok_or(Failure::Stuck)?, origin, false)
    }

    /// Adopts a clause, unless a start lies outside it. Then that start is explored.
    fn propose(&mut self, clause: Clause, origin: Origin, is_met: bool) -> Result<bool, Failure> {
        match self.pair.violation(&self.pair.goal_for(Stage::Start, &clause), &[]) {
            Some(peak) => {
                _ = self.explore(&[peak.point[..self.pair.plant.inputs().end].to_vec()])?
            }
            None => self.adopt(clause, origin, is_met),
        }
        Ok(true)
    }

    /// Samples runs that begin with these steps. Returns whether a clause had to go.
    fn explore(&mut self, steps: &[Vec<f64>]) -> Result<bool, Failure> {
        let (first, pair) = (self.pair.samples.points.len(), &mut *self.pair);
        for run in self.runner.continuations(steps) {
            let points = pair.samples.add(&run).map_err(Failure::Defeated)?;
            if !pair.ties.iter().all(|tie| tie.holds_at(pair.plant, points)) {
                return Err(Failure::Defeated(run));
            }
        }
        let holds = |clause: &Clause| {
            let rows: Vec<_> =
                as_fact(clause).into_iter().map(|row| (NOISE * pair.span(&row), row)).collect();
            pair.samples.points[first..]
                .iter()
                .all(|point| rows.iter().any(|(noise, row)| row.value_at(point) >= -noise))
        };
        let before = self.duties.len();
        self.duties.retain(|duty| duty.clause.as_ref().is_none_or(holds));
        if self.duties.len() < before {
            self.facts =
                self.duties.iter().filter_map(|duty| duty.clause.as_ref()).map(as_fact).collect();
            self.duties.iter_mut().for_each(|duty| duty.is_met = false);
        }
        Ok(self.duties.len() < before)
    }
}

pub struct Propagation {
    pub most_cuts: usize,
}

impl InvariantMethod for Propagation {
    fn find(&self, search: &mut BarrierSearch) -> Result<Barrier, Failure> {
        let Request { style, most_cuts, .. } = search.request;
        let backward = Backward::new(search.pair, search.runner, search.weak.clone(), style);
        backward.run(self.most_cuts.min(most_cuts)).map(Barrier::from)
    }
}
