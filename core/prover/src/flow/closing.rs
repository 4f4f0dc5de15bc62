//! Ends many pipes at once, in one cell that leads back into itself or goes on to the horizon.
//!
//! The cell is around the sets at some step, and has a grace of as many moves. The pipes have gone
//! twice as far, and so answer for those. The cell can then be generous, since its corners have faded
//! before anything is required of it.

use std::sync::Arc;

use fastrand::Rng;
use nalgebra::DVector;
use opacert_kernel::flow::{Cell, Set};

use super::axes::Room;
use super::carrier::Carrier;
use super::pipe::Goal;
use super::route::{Cells, Route, Word, open_sets, opened_earlier};
use super::stepping::Stepping;
use super::tree::Tree;

/// With a horizon, a cell need lead back only if that is so many times as far.
pub const FAR_HORIZON: usize = 16;
/// Else it is worth having for so many pipes.
const MANY: usize = 4;
/// The room of a cell that is to lead back, as a share of each width.
const ROOM: f64 = 0.12;
/// A gap has this share of its size as room, so that no set need wait for it to vanish.
const GAP_ROOM: f64 = 0.03;
/// The cell holds so many runs with held inputs, at so many times that double.
const RUNS: (usize, u32) = (18, 4);
/// The extremes of held inputs have this share of a set around them.
const AROUND_EXTREMES: f64 = 0.25;
/// So many cells are tried, each around what came out of the last too.
const GROWINGS: usize = 3;
const HALVINGS: usize = 10;

/// The whole derivation, given the start's route to twice that step.
pub fn close(carrier: &Carrier, route: Route, step: usize, mark: u64) -> Option<(Route, Cells)> {
    let route = opened_earlier(route, step);
    let sets = open_sets([&route]);
    let is_far = carrier.flow.last.is_none_or(|last| last > FAR_HORIZON * step);
    let returns = is_far && !carrier.stepper.is_timed();
    let has_time = carrier.flow.last.is_some_and(|last| last > 3 * step);
    (returns || has_time && sets.len() >= MANY).then_some(())?;

    let centres: Vec<DVector<f64>> = sets.iter().map(|set| carrier.centre(set)).collect();
    let points = if returns { later_points(carrier, &centres, step) } else { Vec::new() };
    let least = |state: usize| match returns && state >= carrier.flow.drawn {
        true => GAP_ROOM * centres.iter().map(|it| it[state].abs()).fold(0.0, f64::max),
        false => 0.0,
    };
    let least: Vec<f64> = (0..carrier.flow.states).map(least).collect();
    let room = Room { share: if returns { ROOM } else { 0.0 }, least: &least, points: &points };
    let (number, symbols) = (carrier.new_cell(), sets.iter().map(|it| it.keeps).max()?);
    let mut outside: Vec<Set> = Vec::new();
    for _ in 0..GROWINGS {
        let held: Vec<&Set> = sets.iter().copied().chain(&outside).collect();
        let cell = Arc::new(Cell { grace: step, ..carrier.balanced_cell(&held, &room, step)? });
        sets.iter().all(|set| carrier.enters(set, &cell)).then_some(())?;
        let goal = match returns {
            true => Goal { home: Some((number, &cell)), ..Goal::until(3 * step) },
            false => Goal::until(usize::MAX),
        };
        let mut tree = Tree::new(carrier.stepper.open(&cell)?, symbols, HALVINGS);
        let found = tree.extend(carrier, goal, mark);
        let (own, before) = (tree.route(), outside.len());
        outside.extend(open_sets([&own]).into_iter().cloned());
        found.ok()?;
        if outside.len() == before {
            let entering = |word: &Word| match word {
                Word::Open(_) => Word::Enter(number),
                word => word.clone(),
            };
            let start = route.iter().map(entering).collect();
            return Some((start, Cells::from_iter([(number, (cell, own))])));
        }
    }
    None
}

/// Where the sets are heading. Held inputs take the slow directions furthest, and those matter most.
fn later_points(
    carrier: &Carrier,
    centres: &[DVector<f64>],
    step: usize,
) -> Vec<(DVector<f64>, f64)> {
    let (mut stepping, mut rng, mut points) =
        (Stepping::new(carrier), Rng::with_seed(0), Vec::new());
    let inputs = carrier.flow.variables.len() - carrier.flow.states - 1;
    for run in 0..RUNS.0 / 3 {
        let corner: Vec<f64> = (0..inputs).map(|_| f64::from(rng.bool())).collect();
        let opposite = corner.iter().map(|it| 1.0 - it).collect();
        for (shares, around) in
            [(Vec::new(), 1.0), (corner, AROUND_EXTREMES), (opposite, AROUND_EXTREMES)]
        {
            let mut point = centres[run * (centres.len() - 1) / (RUNS.0 / 3 - 1)].clone();
            for times in 0..RUNS.1 {
                let Some(later) = stepping.after(&point, &shares, 0..step << times) else { break };
                points.push((later.clone(), around));
                point = later;
            }
        }
    }
    carrier.spend_in_floats(RUNS.0 * (step << RUNS.1));
    points
}
