//! Secret runs, and the walls that they meet.

use std::collections::BTreeMap;

use super::{
    Wall, Walls,
    plant::{ON_FACE, Plant, Run},
};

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
pub fn survey(plant: &mut Plant, walls: &mut Walls) -> Vec<Run> {
    let problem = plant.problem;
    let mut starts = plant.secret_starts();
    let most_steps = problem.horizon.map_or(LONGEST, |horizon| horizon.min(LONGEST));

    plant.refuel();
    let mut kept = Vec::new();
    let manners = [Manner::Steady, Manner::Careful, Manner::Steady, Manner::Random];
    for manner in manners.into_iter().cycle().take(MOST_RUNS) {
        let Some(start) = starts.sample(&mut plant.rng, ON_FACE) else { continue };
        let mut run = Run { states: vec![start], inputs: Vec::new() };
        while run.inputs.len() < most_steps && extend(plant, &mut run, manner, walls) {}
        if kept.len() < KEPT_RUNS {
            kept.push(run);
        }
        if plant.fuel == 0 {
            break;
        }
    }
    walls.restrict_secret_runs = &walls.restrict_secret_runs - &walls.end_secret_runs;
    kept
}

/// Adds a step, unless every input tried leads past a wall.
pub fn extend(plant: &mut Plant, run: &mut Run, manner: Manner, walls: &mut Walls) -> bool {
    let state = run.states.last().expect("a run has a start");
    let mut held = run.inputs.last().filter(|_| manner != Manner::Random).cloned();
    let has_choice = !plant.problem.inputs.is_empty();
    let wanted = if matches!(manner, Manner::Careful | Manner::Slow) && has_choice { 4 } else { 1 };
    let mut options = Vec::new();
    let mut crossings = BTreeMap::<Wall, usize>::new();
    for _ in 0..if has_choice { TRIES } else { 1 } {
        let Some(input) = held.take().or_else(|| plant.random_input(state)) else { continue };
        let Some(mut next) = plant.step(state, &input) else { continue };
        let crossed = plant.crossed(&mut next, true);
        walls.restrict_secret_runs.extend(&crossed);
        if crossed.is_empty() {
            let cost = match manner {
                Manner::Slow => plant.stride(state, &next),
                _ => plant.eccentricity(&next),
            };
            options.push((cost, input, next));
        }
        crossed.into_iter().for_each(|wall| *crossings.entry(wall).or_default() += 1);
        if options.len() == wanted {
            break;
        }
    }
    let Some((_, input, next)) = options.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) else {
        let most = crossings.values().max();
        let in_the_way = crossings.iter().filter(|(_, count)| Some(*count) == most);
        walls.end_secret_runs.extend(in_the_way.map(|(wall, _)| wall));
        return false;
    };
    run.inputs.push(input);
    run.states.push(next);
    true
}
