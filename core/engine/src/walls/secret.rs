//! Secret runs, and the walls that they meet.

use std::collections::BTreeMap;

use opacert_plant::{Run, secret_starts};

use super::simulation::{ON_FACE, Simulation};
use super::wall::{Wall, Walls};

/// A run is followed for this many steps at most.
const LONGEST: usize = 250;
/// A run has ended once this many inputs in a row lead past a wall.
const TRIES: usize = 24;
const MOST_RUNS: usize = 400;
/// How many runs are kept, to see whether decoys can follow them.
const KEPT_RUNS: usize = 6;

/// How a run picks its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    /// Holds one for as long as it can, which finds the far walls.
    Steady,
    /// Takes the best of a few for staying in the middle, which finds the long runs.
    Careful,
    /// Takes the best of a few for moving little, which finds the places of rest.
    Slow,
    Random,
}

/// Fills in what secret runs show, and returns a few of them.
pub fn survey(simulation: &mut Simulation, walls: &mut Walls) -> Vec<Run> {
    let problem = simulation.problem;
    let mut starts = secret_starts(problem);
    let most_steps = problem.horizon.map_or(LONGEST, |horizon| horizon.min(LONGEST));

    simulation.refuel();
    let mut kept = Vec::new();
    let manners = [Manner::Steady, Manner::Careful, Manner::Steady, Manner::Random];
    for manner in manners.into_iter().cycle().take(MOST_RUNS) {
        let Some(start) = starts.sample(&mut simulation.rng, ON_FACE) else { continue };
        let mut run = Run::starting_at(start);
        while run.steps() < most_steps && extend(simulation, &mut run, manner, walls) {}
        if kept.len() < KEPT_RUNS {
            kept.push(run);
        }
        if simulation.fuel == 0 {
            break;
        }
    }
    walls.restrict_secret_runs = &walls.restrict_secret_runs - &walls.end_secret_runs;
    kept
}

/// Adds a step, unless every input tried leads past a wall.
pub fn extend(
    simulation: &mut Simulation,
    run: &mut Run,
    manner: Manner,
    walls: &mut Walls,
) -> bool {
    let state = run.last();
    let has_input = state.len() == simulation.plant.inputs().end;
    let mut held = (has_input && manner != Manner::Random).then(|| state.to_vec());
    let has_choice = !simulation.problem.inputs.is_empty();
    let wanted = if matches!(manner, Manner::Careful | Manner::Slow) && has_choice { 4 } else { 1 };
    let mut options = Vec::new();
    let mut crossings = BTreeMap::<Wall, usize>::new();
    for _ in 0..if has_choice { TRIES } else { 1 } {
        let Some(point) = held.take().or_else(|| simulation.with_input(state)) else { continue };
        let Some(mut next) = simulation.step(&point) else { continue };
        let crossed = simulation.crossed(&mut next, true);
        walls.restrict_secret_runs.extend(&crossed);
        if crossed.is_empty() {
            let cost = match manner {
                Manner::Slow => simulation.stride(state, &next),
                _ => simulation.eccentricity(&next),
            };
            options.push((cost, point, next));
        }
        crossed.into_iter().for_each(|wall| *crossings.entry(wall).or_default() += 1);
        if options.len() == wanted {
            break;
        }
    }
    let Some((_, point, next)) = options.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) else {
        let most = crossings.values().max();
        let in_the_way = crossings.iter().filter(|(_, count)| Some(*count) == most);
        walls.end_secret_runs.extend(in_the_way.map(|(wall, _)| wall));
        return false;
    };
    run.push(point, next);
    true
}
