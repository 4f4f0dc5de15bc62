//! Finds the barrier for a given decoy: a set of pairs that no step leaves, and that meets the goals.

mod backward;
mod barrier;
mod bounds;
mod cells;
mod cut;
mod directions;
mod ellipsoid;
mod goals;
mod lemma;
mod method;
mod pair;
mod quadratic;
mod rates;
mod samples;
mod style;
mod template;
mod ties;
mod timed;

use opacert_plant::Run;

use self::backward::propagate;
use self::barrier::{Barrier, needed};
use self::bounds::{bounds, bounds_on_rates, bounds_per_cell};
use self::method::{BarrierSearch, InvariantMethod, first_missed};
use self::pair::{Pair, Stage};
use self::samples::Samples;
use self::style::Style;
use crate::decoy::Decoy;
use crate::runs::Runner;
use crate::solution::Solution;
use crate::subproblem::Subproblem;
use crate::toolbox::{BarrierFinder, Failure, Refutation};

/// How often the engine may refute the polyhedra of one family.
const MOST_REFUTATIONS: usize = 8;

/// Those that give short barriers quickly come first.
const METHODS: &[&dyn InvariantMethod] = &[
    &|search: &mut BarrierSearch| bounds(search, directions::of_the_offsets),
    &|search: &mut BarrierSearch| bounds(search, directions::of_the_states),
    &|search: &mut BarrierSearch| propagate(search, 12),
    &|search: &mut BarrierSearch| bounds(search, directions::of_the_modes),
    &bounds_per_cell,
    &bounds_on_rates,
    &quadratic::ellipsoids,
    &|search: &mut BarrierSearch| propagate(unless_affine(search)?, 40),
    &|search: &mut BarrierSearch| bounds(unless_affine(search)?, directions::of_the_planes),
    &|search: &mut BarrierSearch| propagate(search, usize::MAX),
];

/// An affine step can do without some methods, since propagation to the end is exact for it.
fn unless_affine<'s, 'a, 'b>(
    search: &'s mut BarrierSearch<'a, 'b>,
) -> Result<&'s mut BarrierSearch<'a, 'b>, Failure> {
    let pair = &search.pair;
    let is_affine = pair.free.iter().all(|at| pair.affine(pair.value(Stage::Step, *at)).is_some());
    if is_affine { Err(Failure::Stuck) } else { Ok(search) }
}

/// Finds exact barriers by one method after another.
pub struct Polyhedra {
    style: Style,
    most_cuts: usize,
    refutations: usize,
}

impl Polyhedra {
    pub fn new(most_cuts: usize) -> Self {
        Self { style: Style::Short, most_cuts, refutations: 0 }
    }

    fn invariant(&self, pair: &mut Pair, runner: &mut Runner) -> Result<Barrier, Failure> {
        let Self { style, most_cuts, .. } = *self;
        let mut search =
            BarrierSearch { pair, runner, style, most_cuts, weak: Vec::new(), most_rows: 0 };
        let mut failure = Failure::Unfinished;
        for method in METHODS {
            match method.find(&mut search) {
                Err(other @ (Failure::Unfinished | Failure::Stuck)) => failure = other,
                settled => return settled,
            }
            if search.pair.meter.is_up() {
                return Err(Failure::Unfinished);
            }
        }
        Err(failure)
    }
}

impl BarrierFinder for Polyhedra {
    fn find(
        &mut self,
        subproblem: &mut Subproblem,
        decoy: &Decoy,
        everywhere: bool,
    ) -> Result<Solution, Failure> {
        let samples = Samples::new(subproblem, decoy).map_err(Failure::Defeated)?;
        let mut pair = Pair::new(subproblem, decoy, samples, everywhere);
        let mut barrier = match first_missed(&pair, &[]) {
            None => Barrier::default(),
            Some((stage, peak)) if stage == Stage::Start || everywhere => {
                let first = peak.point[..pair.plant.inputs().end].to_vec();
                let run = subproblem.runner.continuations(&[first])[0].prefix(1);
                return Err(Failure::Defeated(Run { is_fragment: stage != Stage::Start, ..run }));
            }
            Some(_) => self.invariant(&mut pair, &mut subproblem.runner)?,
        };
        if self.style != Style::Full && barrier.ellipsoids.is_empty() {
            barrier.clauses = needed(&pair, &barrier.clauses, &[]).unwrap_or(barrier.clauses);
        }
        Ok(barrier.solution(&pair, decoy))
    }

    fn refuted(&mut self, _: &[&Refutation]) -> bool {
        self.refutations += 1;
        self.refutations <= MOST_REFUTATIONS
    }

    fn undecided(&mut self, _: &[String]) -> bool {
        self.style.next().map(|style| self.style = style).is_some()
    }
}
