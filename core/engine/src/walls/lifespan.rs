//! Whether all secret runs end at a wall, so that a verdict speaks of only so many steps.
//!
//! Simulation looks for a run that goes on. If it finds none, the prover is asked for a bound.

use std::{collections::BTreeSet, time::Duration};

use fastrand::Rng;
use opacert_model::{Evidence, Instance, Problem, Query, Rational, Relation};
use opacert_numeric::Sampler;
use opacert_prover::{Outcome, decide};

use super::{
    Wall, Walls, drift,
    plant::{ON_FACE, Plant, Run},
    secret::{Manner, extend},
    unrolled::{self, Length},
};
use crate::Stop;

/// One run may take about this many operations, and all runs this many times as many.
const OPERATIONS: usize = 1_000_000;
const LEAST_RUNS: usize = 8;
const MOST_RUNS: usize = 400;
const MANNERS: [Manner; 4] = [Manner::Steady, Manner::Slow, Manner::Careful, Manner::Random];
/// The most steps that are taken back at a dead end.
const LONGEST_RETREAT: usize = 64;
/// A run is first looked at after twice this many steps, and then whenever its length has doubled.
const FIRST_STRETCH: usize = 128;
/// A run has settled if each state keeps to the range of the stretch before, give or take this share.
const SETTLED: f64 = 0.01;
/// Without inputs, this many further starts are tried near that of the longest run.
const REFINEMENTS: usize = 100;
/// Such a run counts as near a state if it is within this share of each range.
const NEAR: f64 = 0.01;
/// The prover's limits: for one query, and for each of the two ways to a bound.
const BRANCHES: u64 = 32;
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

/// The least and the greatest value of each state.
#[derive(Clone)]
pub struct Hull(pub Vec<(f64, f64)>);

/// What the simulated runs have shown.
pub struct Seen {
    pub states: Hull,
    /// Of the changes in one step.
    pub moves: Hull,
    longest: usize,
    best_start: Vec<f64>,
    /// The shortest step, and where it was taken.
    stillest: (f64, Vec<f64>),
    walls: Walls,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Ended,
    /// It settled, or got to the horizon.
    GoesOn,
    StillMoving,
}

impl Lifespan {
    /// `None` if some secret run goes on, or may well. This takes milliseconds if one is easy to
    /// find, and otherwise up to a second or two.
    pub fn of(problem: &Problem) -> Option<Self> {
        let mut plant = Plant::new(problem, Rng::with_seed(0));
        let (seen, fate) = simulate(&mut plant)?;
        let lifespan = |proved_most| Self {
            longest_found: seen.longest,
            proved_most,
            walls: seen.walls.end_secret_runs.clone(),
        };
        let length = match fate {
            Fate::GoesOn => return None,
            Fate::Ended => unrolled::length(problem, seen.longest, Stop::after(MOST_TIME)),
            Fate::StillMoving => Length::FarLonger,
        };
        let most = match length {
            Length::ReachesHorizon => return None,
            Length::AtMost(steps) => Some(steps),
            Length::FarLonger | Length::Unknown => {
                drift::most_steps(problem, &seen, Stop::after(MOST_TIME))
            }
        };
        match most {
            Some(most) if problem.horizon.is_none_or(|steps| most < steps) => {
                Some(lifespan(Some(most)))
            }
            _ => (matches!(length, Length::Unknown) && !can_rest(&mut plant, &seen))
                .then(|| lifespan(None)),
        }
    }

    /// False if valid evidence holds a longer secret run than this allows for.
    pub fn agrees_with(&self, proved: Option<&Evidence>) -> bool {
        let most = self.proved_most.unwrap_or(self.longest_found);
        !matches!(proved, Some(Evidence::Witness(witness)) if witness.inputs.len() > most)
    }
}

/// Whether the query holds, if a short search and the kernel can tell.
pub fn holds(query: &Query, stop: Stop) -> Option<bool> {
    match decide(query, &stop.budget(Some(BRANCHES), 1)) {
        Outcome::Proved(proof) => opacert_kernel::replay_query(query, &proof).ok().map(|()| true),
        Outcome::Refuted(_) => Some(false),
        Outcome::Undecided(_) => None,
    }
}

/// Simulates until a run goes on. `None` if no secret start was found.
fn simulate(plant: &mut Plant) -> Option<(Seen, Fate)> {
    let (problem, mut starts) = (plant.problem, plant.secret_starts());
    let empty = Hull::empty(problem.states.len());
    let mut seen = Seen {
        states: empty.clone(),
        moves: empty,
        longest: 0,
        best_start: Vec::new(),
        stillest: (f64::INFINITY, Vec::new()),
        walls: Walls::default(),
    };
    let most_steps = (OPERATIONS / (problem.graph.size() + 1)).max(2 * FIRST_STRETCH);
    plant.fuel = 2 * most_steps;
    let mut overall = None;
    for (count, manner) in MANNERS.into_iter().cycle().take(MOST_RUNS).enumerate() {
        let Some(start) = starts.sample(&mut plant.rng, ON_FACE) else { continue };
        // Once a run has outlasted the simulation, the others only widen what was seen.
        let steps = if overall == Some(Fate::StillMoving) { FIRST_STRETCH } else { most_steps };
        match follow(plant, start, manner, steps, &mut seen) {
            Fate::GoesOn => return Some((seen, Fate::GoesOn)),
            Fate::StillMoving => overall = Some(Fate::StillMoving),
            Fate::Ended => overall = overall.or(Some(Fate::Ended)),
        }
        if plant.fuel == 0 && count + 1 >= LEAST_RUNS {
            break;
        }
    }
    let fate = match overall? {
        Fate::Ended if plant.is_steered() => refine_inputs(plant, most_steps, &mut seen),
        Fate::Ended => refine_start(plant, &mut starts, most_steps, &mut seen),
        fate => fate,
    };
    Some((seen, fate))
}

/// Steers better by trial and error: at each dead end, goes some steps back and tries anew.
fn refine_inputs(plant: &mut Plant, most_steps: usize, seen: &mut Seen) -> Fate {
    if seen.best_start.is_empty() {
        return Fate::Ended;
    }
    let far_longer = 2 * seen.longest + FIRST_STRETCH;
    let mut run = Run { states: vec![seen.best_start.clone()], inputs: Vec::new() };
    plant.fuel = LEAST_RUNS * most_steps;
    for _ in 0..MOST_RUNS {
        let manner = plant.rng.choice(MANNERS).expect("there are manners");
        while plant.fuel > 0 && extend(plant, &mut run, manner, &mut seen.walls) {
            seen.longest = seen.longest.max(run.inputs.len());
            if Some(seen.longest) == plant.problem.horizon {
                return Fate::GoesOn;
            } else if seen.longest > far_longer {
                return Fate::StillMoving;
            }
        }
        let steps = run.inputs.len().saturating_sub(1 << plant.rng.u32(..=LONGEST_RETREAT.ilog2()));
        run.inputs.truncate(steps);
        run.states.truncate(steps + 1);
    }
    Fate::Ended
}

/// Closes in on the starts of the longest runs, which may be too few to be drawn at random.
fn refine_start(
    plant: &mut Plant,
    starts: &mut Sampler,
    most_steps: usize,
    seen: &mut Seen,
) -> Fate {
    plant.fuel = LEAST_RUNS * most_steps;
    for _ in 0..REFINEMENTS {
        if plant.fuel == 0 || seen.best_start.is_empty() {
            break;
        }
        let Some(other) = starts.sample(&mut plant.rng, ON_FACE) else { continue };
        let share = 0.5f64.powf(8.0 * plant.rng.f64());
        let between =
            seen.best_start.iter().zip(other).map(|(best, it)| best + share * (it - best));
        let Some(start) = starts.sample_with(&mut plant.rng, 0.0, &between.collect::<Vec<_>>())
        else {
            continue;
        };
        match follow(plant, start, Manner::Steady, most_steps, seen) {
            Fate::Ended => {}
            fate => return fate,
        }
    }
    Fate::Ended
}

fn follow(
    plant: &mut Plant,
    start: Vec<f64>,
    manner: Manner,
    most_steps: usize,
    seen: &mut Seen,
) -> Fate {
    let (mut before, mut lately) = (Hull::empty(start.len()), Hull::empty(start.len()));
    seen.states.include(start.iter().copied());
    let mut run = Run { states: vec![start.clone()], inputs: Vec::new() };
    for step in 1..=most_steps {
        if plant.problem.horizon.is_some_and(|horizon| step > horizon) {
            return Fate::GoesOn;
        }
        if !extend(plant, &mut run, manner, &mut seen.walls) {
            return Fate::Ended;
        }
        // Only the last state and input are kept.
        let last = run.states.remove(0);
        run.inputs.drain(..run.inputs.len() - 1);
        let state = &run.states[0];
        if step > seen.longest {
            seen.longest = step;
            seen.best_start.clone_from(&start);
        }
        let stride = plant.stride(&last, state);
        if stride < seen.stillest.0 {
            seen.stillest = (stride, last.clone());
        }
        seen.moves.include(state.iter().zip(last).map(|(now, then)| now - then));
        seen.states.include(state.iter().copied());
        lately.include(state.iter().copied());
        if step >= FIRST_STRETCH && step.is_power_of_two() {
            if lately.is_about_within(&before) {
                return Fate::GoesOn;
            }
            before = std::mem::replace(&mut lately, Hull::empty(state.len()));
        }
    }
    Fate::StillMoving
}

/// Whether some input holds some state still, among those that the runs came near. A run that was
/// started or steered better than ours might get there.
fn can_rest(plant: &mut Plant, seen: &Seen) -> bool {
    let mut near = seen.states.clone();
    if !plant.is_steered() {
        for ((near, value), (lower, upper)) in
            near.0.iter_mut().zip(&seen.stillest.1).zip(&plant.ranges)
        {
            *near = (value - NEAR * (upper - lower), value + NEAR * (upper - lower));
        }
    }
    let problem = plant.problem;
    let mut it = Instance::new(problem);
    let (x, u) = (it.declare(&problem.states, ""), it.declare(&problem.inputs, ""));
    // An input may lie between its values and a mode may change, since switching can hold a mean.
    let mut parts = vec![it.in_window(&x), it.set(problem.sets.input, &[&x[..], &u].concat())];
    let steps = it.next(&x, &u).into_iter().enumerate();
    for (index, next) in steps.filter(|(index, _)| problem.states[*index].values.is_none()) {
        let range = &mut it.variables[index].range;
        // The sampler's tolerance is absolute.
        let scale =
            if range.width().is_zero() { Rational::ONE } else { Rational::ONE / range.width() };
        if let (Some(least), Some(most)) =
            (Rational::from_f64(near.0[index].0), Rational::from_f64(near.0[index].1))
        {
            (range.lower, range.upper) = (least, most);
        }
        let change = it.graph.sum(vec![(scale.clone(), next), (-scale, x[index])], Rational::ZERO);
        parts.push(it.graph.compare(change, Relation::Equal));
    }
    let at_rest = it.graph.all(parts);
    Sampler::new(&it.graph, &it.variables, at_rest).sample(&mut plant.rng, 0.0).is_some()
}

impl Hull {
    fn empty(states: usize) -> Self {
        Self(vec![(f64::INFINITY, f64::NEG_INFINITY); states])
    }

    fn include(&mut self, point: impl Iterator<Item = f64>) {
        for ((least, most), value) in self.0.iter_mut().zip(point) {
            (*least, *most) = (least.min(value), most.max(value));
        }
    }

    fn is_about_within(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|((least, most), (lower, upper))| {
            let slack = SETTLED * (upper - lower).max(0.0);
            *least >= lower - slack && *most <= upper + slack
        })
    }
}
