//! Whether all secret runs end at a wall, so that a verdict speaks of only so many steps.
//!
//! Simulation looks for a run that goes on. If it finds none, the prover is asked for a bound.

use std::{collections::BTreeSet, time::Duration};

use fastrand::Rng;
use opacert_model::{Evidence, Instance, Problem, Rational, Relation};
use opacert_numeric::Sampler;
use opacert_plant::{Run, secret_starts};

use super::drift;
use super::secret::{Manner, extend};
use super::seen::{Hull, Seen};
use super::simulation::{ON_FACE, Simulation};
use super::unrolled::{self, Length};
use super::wall::{Wall, Walls};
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
/// Without inputs, this many further starts are tried near that of the longest run.
const REFINEMENTS: usize = 100;
/// Such a run counts as near a state if it is within this share of each range.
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
        let mut simulation = Simulation::new(problem, Rng::with_seed(0));
        let (seen, fate) = simulate(&mut simulation)?;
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
            _ => (matches!(length, Length::Unknown) && !can_rest(&mut simulation, &seen))
                .then(|| lifespan(None)),
        }
    }

    /// False if valid evidence holds a longer secret run than this allows for.
    pub fn agrees_with(&self, proved: Option<&Evidence>) -> bool {
        let most = self.proved_most.unwrap_or(self.longest_found);
        !matches!(proved, Some(Evidence::Witness(witness)) if witness.inputs.len() > most)
    }
}

/// Simulates until a run goes on. `None` if no secret start was found.
fn simulate(simulation: &mut Simulation) -> Option<(Seen, Fate)> {
    let (problem, mut starts) = (simulation.problem, secret_starts(simulation.problem));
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
    simulation.fuel = 2 * most_steps;
    let mut overall = None;
    for (count, manner) in MANNERS.into_iter().cycle().take(MOST_RUNS).enumerate() {
        let Some(start) = starts.sample(&mut simulation.rng, ON_FACE) else { continue };
        // Once a run has outlasted the simulation, the others only widen what was seen.
        let steps = if overall == Some(Fate::StillMoving) { FIRST_STRETCH } else { most_steps };
        match follow(simulation, start, manner, steps, &mut seen) {
            Fate::GoesOn => return Some((seen, Fate::GoesOn)),
            Fate::StillMoving => overall = Some(Fate::StillMoving),
            Fate::Ended => overall = overall.or(Some(Fate::Ended)),
        }
        if simulation.fuel == 0 && count + 1 >= LEAST_RUNS {
            break;
        }
    }
    let fate = match overall? {
        Fate::Ended if simulation.is_steered() => refine_inputs(simulation, most_steps, &mut seen),
        Fate::Ended => refine_start(simulation, &mut starts, most_steps, &mut seen),
        fate => fate,
    };
    Some((seen, fate))
}

/// Steers better by trial and error: at each dead end, goes some steps back and tries anew.
fn refine_inputs(simulation: &mut Simulation, most_steps: usize, seen: &mut Seen) -> Fate {
    if seen.best_start.is_empty() {
        return Fate::Ended;
    }
    let far_longer = 2 * seen.longest + FIRST_STRETCH;
    let mut run = Run::starting_at(seen.best_start.clone());
    simulation.fuel = LEAST_RUNS * most_steps;
    for _ in 0..MOST_RUNS {
        let manner = simulation.rng.choice(MANNERS).expect("there are manners");
        while simulation.fuel > 0 && extend(simulation, &mut run, manner, &mut seen.walls) {
            seen.longest = seen.longest.max(run.steps());
            if Some(seen.longest) == simulation.problem.horizon {
                return Fate::GoesOn;
            } else if seen.longest > far_longer {
                return Fate::StillMoving;
            }
        }
        let steps = run.steps().saturating_sub(1 << simulation.rng.u32(..=LONGEST_RETREAT.ilog2()));
        run.points.truncate(steps + 1);
    }
    Fate::Ended
}

/// Closes in on the starts of the longest runs, which may be too few to be drawn at random.
fn refine_start(
    simulation: &mut Simulation,
    starts: &mut Sampler,
    most_steps: usize,
    seen: &mut Seen,
) -> Fate {
    simulation.fuel = LEAST_RUNS * most_steps;
    for _ in 0..REFINEMENTS {
        if simulation.fuel == 0 || seen.best_start.is_empty() {
            break;
        }
        let Some(other) = starts.sample(&mut simulation.rng, ON_FACE) else { continue };
        let share = 0.5f64.powf(8.0 * simulation.rng.f64());
        let between =
            seen.best_start.iter().zip(other).map(|(best, it)| best + share * (it - best));
        let Some(start) =
            starts.sample_with(&mut simulation.rng, 0.0, &between.collect::<Vec<_>>())
        else {
            continue;
        };
        match follow(simulation, start, Manner::Steady, most_steps, seen) {
            Fate::Ended => {}
            fate => return fate,
        }
    }
    Fate::Ended
}

fn follow(
    simulation: &mut Simulation,
    start: Vec<f64>,
    manner: Manner,
    most_steps: usize,
    seen: &mut Seen,
) -> Fate {
    let (mut before, mut lately) = (Hull::empty(start.len()), Hull::empty(start.len()));
    seen.states.include(start.iter().copied());
    let mut run = Run::starting_at(start.clone());
    for step in 1..=most_steps {
        if simulation.problem.horizon.is_some_and(|horizon| step > horizon) {
            return Fate::GoesOn;
        }
        if !extend(simulation, &mut run, manner, &mut seen.walls) {
            return Fate::Ended;
        }
        // Only the last point is kept.
        let last = run.points.remove(0);
        let state = &run.last()[simulation.plant.states()];
        if step > seen.longest {
            seen.longest = step;
            seen.best_start.clone_from(&start);
        }
        let stride = simulation.stride(&last, state);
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
fn can_rest(simulation: &mut Simulation, seen: &Seen) -> bool {
    let mut near = seen.states.clone();
    if !simulation.is_steered() {
        for ((near, value), (lower, upper)) in
            near.0.iter_mut().zip(&seen.stillest.1).zip(simulation.plant.ranges())
        {
            *near = (value - NEAR * (upper - lower), value + NEAR * (upper - lower));
        }
    }
    let problem = simulation.problem;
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
    Sampler::new(&it.graph, &it.variables, at_rest).sample(&mut simulation.rng, 0.0).is_some()
}
