//! Whether all secret runs end at a wall, so that a verdict speaks of only so many steps.
//!
//! Simulation looks for a run that goes on. If it finds none, the prover is asked for a bound.

use std::{collections::BTreeSet, time::Duration};

use opacert_model::{
    Cond, Evidence, Instance, Interval, LinearSystem, Problem, Rational, Relation,
};
use opacert_numeric::Sampler;
use opacert_plant::{Bounds, Run, extent};

use super::proof::{Length, by_drift, by_unrolling};
use super::simulation::{MANNERS, MOST_RUNS, Manner, Simulation};
use super::wall::Wall;
use crate::Stop;

/// One run may take about this many operations, and all runs this many times as many.
const OPERATIONS: usize = 1_000_000;
const LEAST_RUNS: usize = 8;
/// A run that tries more steps than this for each that it may take is cut short.
const TRIES_PER_STEP: usize = 5;
/// The most steps that are taken back at a dead end.
const LONGEST_RETREAT: usize = 64;
/// A run is first looked at after twice this many steps, and then whenever its length has doubled.
const FIRST_STRETCH: usize = 128;
/// It has settled if each state keeps to the range of the stretch before, give or take this share.
const SETTLED: f64 = 0.01;
/// Without inputs, this many further starts are tried near that of the longest run.
const REFINEMENTS: usize = 100;
/// Such a run counts as near a state if it is within this share of each scale.
const NEAR: f64 = 0.01;
/// The prover's time for each of the two ways to a bound.
const MOST_TIME: Duration = Duration::from_millis(500);

/// Says that every secret run ends at a wall, before the horizon if there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lifespan {
    /// The steps of the longest simulated run.
    pub longest_found: usize,
    /// No run has more steps, by a proof that the kernel replayed. Without it, the end was only seen.
    pub proved_most: Option<usize>,
    /// Where simulated runs ended.
    pub walls: BTreeSet<Wall>,
}

impl Lifespan {
    /// `None` if some secret run goes on, or may well. This takes milliseconds if one is easy to
    /// find, and otherwise up to a second or two.
    pub fn of(problem: &Problem) -> Option<Self> {
        let is_open = || LinearSystem::of(problem).is_ok_and(|system| system.walls.is_empty());
        if problem.sets.window.is_none() && is_open() {
            return None;
        }
        let mut trials = Trials::new(problem);
        trials.simulate()?;
        let longest_found = trials.longest()?.steps();
        let length = match trials.all_ended && !trials.can_start_at_rest() {
            true => by_unrolling(problem, longest_found, Stop::after(MOST_TIME)),
            false => Length::FarLonger,
        };
        let most = match length {
            Length::ReachesHorizon => return None,
            Length::AtMost(steps) => Some(steps),
            Length::FarLonger | Length::Unknown => {
                let moves = trials.hull(trials.steps(), |step, at| step[1][at] - step[0][at]);
                by_drift(problem, &trials.states_seen(), &moves, Stop::after(MOST_TIME))
            }
        };
        let proved_most = most.filter(|most| problem.horizon.is_none_or(|steps| *most < steps));
        let ends = proved_most.is_some() || matches!(length, Length::Unknown) && !trials.can_rest();
        let walls = trials.simulation.walls.end_secret_runs;
        ends.then_some(Self { longest_found, proved_most, walls })
    }

    /// False if valid evidence holds a longer secret run than this allows for.
    pub fn agrees_with(&self, proved: Option<&Evidence>) -> bool {
        let most = self.proved_most.unwrap_or(self.longest_found);
        !matches!(proved, Some(Evidence::Witness(witness)) if witness.inputs.len() > most)
    }
}

/// Attempts at a long run. Each returns `None` once a run has settled or got to the horizon.
struct Trials<'a> {
    simulation: Simulation<'a>,
    runs: Vec<Run>,
    /// False once a run has outlasted the simulation.
    all_ended: bool,
    /// The most steps of one run.
    most_steps: usize,
    /// Whether the next state depends on an input.
    is_steered: bool,
}

impl<'a> Trials<'a> {
    fn new(problem: &'a Problem) -> Self {
        let used = problem.graph.variables_in(problem.dynamics.iter().map(|next| next.0));
        Self {
            simulation: Simulation::new(problem),
            runs: Vec::new(),
            all_ended: true,
            most_steps: (OPERATIONS / (problem.graph.size() + 1)).max(2 * FIRST_STRETCH),
            is_steered: used.last().is_some_and(|variable| *variable >= problem.states.len()),
        }
    }

    fn simulate(&mut self) -> Option<()> {
        for manner in MANNERS.into_iter().cycle().take(MOST_RUNS) {
            let Some(start) = self.simulation.start() else { continue };
            self.follow(start, manner)?;
            if self.simulation.plant.work() > 2 * self.most_steps && self.runs.len() >= LEAST_RUNS {
                break;
            }
        }
        let end = self.simulation.plant.work() + LEAST_RUNS * self.most_steps;
        if self.is_steered { self.refine_inputs(end) } else { self.refine_start(end) }
    }

    fn follow(&mut self, start: Vec<f64>, manner: Manner) -> Option<()> {
        // Once a run has outlasted the simulation, the others only widen what was seen.
        let most_steps = if self.all_ended { self.most_steps } else { FIRST_STRETCH };
        let (mut run, mut before) = (Run::starting_at(start), Vec::<Bounds>::new());
        // Sliding along a wall takes many tries for each step.
        let end = self.simulation.plant.work() + TRIES_PER_STEP * self.most_steps;
        loop {
            let from = run.steps();
            let steps = (2 * from).max(FIRST_STRETCH).min(most_steps);
            run = self.simulation.extend(run, manner, steps);
            let lately = self.hull(run.points[from + 1..].iter(), |point, at| point[at]);
            let keeps_to = |(now, (low, high)): (&Bounds, &Bounds)| {
                now.0 >= low - SETTLED * (high - low) && now.1 <= high + SETTLED * (high - low)
            };
            let has_doubled = from > 0 && run.steps() == 2 * from;
            let has_settled = has_doubled && lately.iter().zip(&before).all(keeps_to);
            if has_settled || run.steps() == self.simulation.plant.horizon() {
                return None;
            }
            if run.steps() < steps || steps == most_steps || self.simulation.plant.work() > end {
                self.all_ended &= run.steps() < steps;
                self.runs.push(run);
                return Some(());
            }
            before = lately;
        }
    }

    /// Steers better by trial and error: at each dead end, goes some steps back and tries anew.
    fn refine_inputs(&mut self, end: usize) -> Option<()> {
        let mut longest = self.longest()?.clone();
        let (far_longer, mut run) = (2 * longest.steps() + FIRST_STRETCH, longest.prefix(0));
        for _ in 0..MOST_RUNS {
            if !self.all_ended || self.simulation.plant.work() > end {
                break;
            }
            let manner = self.simulation.rng.choice(MANNERS).expect("there are manners");
            run = self.simulation.extend(run, manner, far_longer + 1);
            (run.steps() < self.simulation.plant.horizon()).then_some(())?;
            self.all_ended = run.steps() <= far_longer;
            if run.steps() > longest.steps() {
                longest.clone_from(&run);
            }
            let back = 1 << self.simulation.rng.u32(..=LONGEST_RETREAT.ilog2());
            run.points.truncate(run.steps().saturating_sub(back) + 1);
        }
        self.runs.push(longest);
        Some(())
    }

    /// Closes in on the starts of the longest runs, which may be too few to be drawn at random.
    fn refine_start(&mut self, end: usize) -> Option<()> {
        for _ in 0..REFINEMENTS {
            if !self.all_ended || self.simulation.plant.work() > end {
                break;
            }
            let Some(other) = self.simulation.start() else { continue };
            let share = 0.5f64.powf(8.0 * self.simulation.rng.f64());
            let pairs = self.longest()?.points[0].iter().zip(other);
            let between: Vec<_> = pairs.map(|(best, it)| best + share * (it - best)).collect();
            let Simulation { starts, rng, .. } = &mut self.simulation;
            if let Some(start) = starts.sample_with(rng, 0.0, &between) {
                self.follow(start, MANNERS[0])?;
            }
        }
        Some(())
    }

    /// The first of the longest.
    fn longest(&self) -> Option<&Run> {
        self.runs.iter().rev().max_by_key(|run| run.steps())
    }

    /// Each with its two points.
    fn steps(&self) -> impl Iterator<Item = &[Vec<f64>]> + Clone {
        self.runs.iter().flat_map(|run| run.points.windows(2))
    }

    /// For each state, the extent of a value over some items.
    fn hull<T>(
        &self,
        items: impl Iterator<Item = T> + Clone,
        value: fn(T, usize) -> f64,
    ) -> Vec<Bounds> {
        let states = self.simulation.plant.states();
        states.map(|at| extent(items.clone().map(|item| value(item, at)))).collect()
    }

    fn states_seen(&self) -> Vec<Bounds> {
        self.hull(self.runs.iter().flat_map(|run| &run.points), |point, at| point[at])
    }

    /// Such a run is easy to miss by simulation, and dear to find by unrolling.
    fn can_start_at_rest(&self) -> bool {
        let mut it = Instance::new(self.simulation.problem);
        let (x, u) = (it.declare(&it.problem.states, ""), it.declare(&it.problem.inputs, ""));
        let sets = vec![it.is_secret_start(&x), it.is_input(&x, &u)];
        self.finds_rest(it, sets, self.simulation.plant.states())
    }

    /// Whether some input holds some state still, among those that the runs came near. A run that
    /// was started or steered better than ours might get there.
    fn can_rest(&self) -> bool {
        let (problem, plant) = (self.simulation.problem, &self.simulation.plant);
        let stride = |step: &[Vec<f64>]| plant.stride(&step[0], &step[1]);
        let stillest = self.steps().min_by(|a, b| stride(a).total_cmp(&stride(b)));
        let mut it = Instance::new(problem);
        let (x, u) = (it.declare(&problem.states, ""), it.declare(&problem.inputs, ""));
        // An input may lie between its values and a mode may change, since switching can hold a mean.
        let sets = vec![it.in_window(&x), it.set(problem.sets.input, &[&x[..], &u].concat())];
        let held = plant.states().filter(|at| problem.states[*at].values.is_none());
        let seen = self.states_seen();
        for at in held.clone() {
            let near = match stillest.filter(|_| !self.is_steered) {
                Some(step) => [-NEAR, NEAR].map(|share| step[0][at] + share * plant.scale(at)),
                None => seen[at].into(),
            };
            if let [Some(lower), Some(upper)] = near.map(Rational::from_f64) {
                it.variables[at].range = Interval { lower, upper }.into();
            }
        }
        self.finds_rest(it, sets, held)
    }

    /// Whether a point of the sets is found at which the `held` states do not move.
    fn finds_rest(
        &self,
        mut it: Instance,
        mut sets: Vec<Cond>,
        held: impl Iterator<Item = usize>,
    ) -> bool {
        let point: Vec<_> = (0..it.variables.len()).map(|at| it.graph.variable(at)).collect();
        let next = it.next(&point, &[]);
        for at in held {
            // The sampler's tolerance is absolute.
            let unit = Rational::from_f64(self.simulation.plant.scale(at).recip())
                .unwrap_or(Rational::ONE);
            let terms = vec![(unit.clone(), next[at]), (-unit, point[at])];
            let change = it.graph.sum(terms, Rational::ZERO);
            sets.push(it.graph.compare(change, Relation::Equal));
        }
        let (at_rest, rng) = (it.graph.all(sets), &mut self.simulation.rng.clone());
        Sampler::new(&it.graph, &it.variables, at_rest).sample(rng, 0.0).is_some()
    }
}
