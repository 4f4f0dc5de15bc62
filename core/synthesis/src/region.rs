//! A part of the secret starts. One that no single decoy serves is cut in two.

use opacert_model::Rational;
use opacert_numeric::Tape;

use crate::algebra::is_below;
use crate::cut::cut;
use crate::decoy::Decoy;
use crate::solution::Solution;
use crate::subproblem::Subproblem;
use crate::synthesis::{Effort, Synthesis};
use crate::toolbox::{Refutation, Toolbox};
use crate::tuning::STRICT;

pub struct Region<'a> {
    toolbox: &'a Toolbox,
    /// One for each cover.
    syntheses: Vec<Synthesis<'a>>,
    /// A solution for all of the region: its synthesis, itself and its kind.
    solved: Option<(usize, Solution, String)>,
    halves: Option<Box<Halves<'a>>>,
    /// How many cuts made it.
    depth: usize,
}

struct Halves<'a> {
    /// The first half is where this state is below this value.
    cut: (usize, Rational),
    regions: [Region<'a>; 2],
}

impl<'a> Region<'a> {
    /// The subproblems differ in their covers. The given decoy is in their graphs.
    pub fn new(
        subproblems: impl Iterator<Item = Subproblem<'a>>,
        toolbox: &'a Toolbox,
        mut given: Option<Decoy>,
    ) -> Self {
        let subproblems = subproblems.filter(|subproblem| subproblem.whole_runs().next().is_some());
        let syntheses = subproblems
            .map(|subproblem| Synthesis::new(subproblem, toolbox, given.take()))
            .collect();
        Self { toolbox, syntheses, solved: None, halves: None, depth: 0 }
    }

    /// A solution and its kind.
    pub fn solve(&mut self, effort: Effort) -> Option<(Solution, String)> {
        if self.solved.is_none() {
            let solve = |(index, synthesis): (usize, &mut Synthesis)| {
                synthesis.solve(effort).map(|(solution, kind)| (index, solution, kind))
            };
            self.solved = self.syntheses.iter_mut().enumerate().find_map(solve);
        }
        if let Some((_, solution, kind)) = &self.solved {
            return Some((solution.clone(), kind.clone()));
        }
        // Cutting seldom helps with a barrier, so it waits while some decoy lacks only that.
        if !effort.is_last_resort && self.syntheses.iter().any(|synthesis| synthesis.has_promise())
        {
            return None;
        }
        let may_cut = self.depth < self.toolbox.most_splits;
        let Subproblem { plant, meter, .. } =
            self.syntheses.first().filter(|_| may_cut)?.subproblem;
        if self.halves.is_none() && !meter.is_up() {
            self.halves = self.halved().map(Box::new);
        }
        let effort = Effort { round: effort.round - 1, ..effort };
        let Halves { cut, regions: [low, high] } = &mut **self.halves.as_mut()?;
        let ((low, _), (high, _)) = (low.solve(effort)?, high.solve(effort)?);
        Some((low.or_else(plant, cut, &high), "several decoys, chosen by the start".into()))
    }

    fn halved(&mut self) -> Option<Halves<'a>> {
        let subproblems = self.syntheses.iter_mut().map(|synthesis| &mut synthesis.subproblem);
        let cut = cut(&mut subproblems.collect::<Vec<_>>(), self.depth)?;
        let Subproblem { plant, meter, starts, seed, ref graph, .. } = self.syntheses[0].subproblem;
        let mut graph = graph.clone();
        let below = is_below(&mut graph, cut.0, cut.1.clone());
        let halves = [below, graph.not(below)].map(|side| graph.all(vec![starts, side]));
        let regions = halves.map(|starts| {
            let subproblems = Subproblem::each(plant, meter, graph.clone(), starts, seed);
            Self { depth: self.depth + 1, ..Self::new(subproblems, self.toolbox, None) }
        });
        Some(Halves { cut, regions })
    }

    /// Withdraws the solutions that fail at one of the points. Returns whether there was one.
    pub fn refute(&mut self, refutations: &[Refutation]) -> bool {
        let Some((index, solution, _)) = &self.solved else {
            return self.halves().fold(false, |any, half| half.refute(refutations) | any);
        };
        let synthesis = &mut self.syntheses[*index];
        let mut starts = Tape::new(&synthesis.subproblem.graph, [synthesis.subproblem.starts.0]);
        let is_own = |refutation: &&Refutation| match refutation.is_at_the_start() {
            _ if self.depth == 0 => true,
            true => starts.run(&refutation.point).value(0) >= -STRICT,
            false => solution.relates(&refutation.point),
        };
        let own: Vec<_> = refutations.iter().filter(is_own).collect();
        if !own.is_empty() {
            synthesis.refuted(&own);
            self.solved = None;
        }
        self.solved.is_none()
    }

    /// Withdraws every solution in use, since together they left these obligations open.
    pub fn withdraw(&mut self, obligations: &[String]) {
        match self.solved.take() {
            Some((index, ..)) => self.syntheses[index].undecided(obligations),
            None => self.halves().for_each(|half| half.withdraw(obligations)),
        }
    }

    /// Whether decoys follow all the runs, and more work might find their barriers.
    pub fn has_promise(&self) -> bool {
        let in_halves = |halves: &Halves<'a>| halves.regions.iter().all(Self::has_promise);
        self.solved.is_some()
            || self.syntheses.iter().any(Synthesis::has_promise)
            || self.halves.as_deref().is_some_and(in_halves)
    }

    /// Whether decoys have followed all the runs. `None` if there are no runs.
    pub fn has_had_decoy(&mut self) -> Option<bool> {
        let whole = self.syntheses.iter().map(Synthesis::has_decoy).max()?;
        Some(whole || self.halves().filter_map(Self::has_had_decoy).min() == Some(true))
    }

    fn halves(&mut self) -> impl Iterator<Item = &mut Self> {
        self.halves.iter_mut().flat_map(|halves| &mut halves.regions)
    }
}
