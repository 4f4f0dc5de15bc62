//! Tries a decoy on secret runs, and looks for runs that shake it off.

use fastrand::Rng;
use opacert_plant::Run;

use super::Decoy;
use crate::numbers::{bell, greatest, pick};
use crate::system::{RunPool, System};
use crate::tuning::HAZARD_TOLERANCE;

/// A run is given up at this danger, since what follows says little.
pub const LOST: f64 = 0.5;
/// The sizes of the pushes that a decoy should survive, in units of leeway.
const PUSHES: [f64; 5] = [0.01, 0.03, 0.08, 0.15, 0.3];
const VARIATIONS: usize = 120;
const CLEARANCE: f64 = 0.002;

/// Greater is better.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Score {
    /// Some run shook the decoy off. Holds minus the mean danger.
    Lost(f64),
    /// None did. Holds the share of pushes that it survived: the room that a barrier has.
    Kept(f64),
}

impl Score {
    pub fn is_kept(self) -> bool {
        matches!(self, Self::Kept(_))
    }

    pub fn loss(self) -> f64 {
        if let Self::Lost(score) = self { -score } else { 0.0 }
    }
}

/// Steps the decoy along a run until it is lost. `visit` sees each move once it is evaluated, with
/// the number of the step's hazards that apply. Returns the greatest danger.
pub fn follow(
    decoy: &mut Decoy,
    run: &Run,
    mut visit: impl FnMut(&mut Decoy, &mut [f64], usize),
) -> f64 {
    let mut point = decoy.begin(&run.points[0]);
    let mut worst = decoy.start.worst(0..decoy.start.hazards);
    for (moment, row) in run.points.iter().enumerate() {
        point[..row.len()].copy_from_slice(row);
        let hazards =
            if moment + 1 < run.points.len() { decoy.step.hazards } else { decoy.pair_hazards };
        decoy.step.run(&mut point);
        visit(decoy, &mut point, hazards);
        worst = worst.max(decoy.step.worst(0..hazards));
        if worst > LOST {
            break;
        }
        decoy.advance(&mut point);
    }
    worst
}

/// The same runs and pushes give the same score.
pub fn score(system: &System, decoy: &mut Decoy, pool: &RunPool) -> Score {
    let runs = &pool.runs;
    let dangers = runs.iter().map(|run| follow(decoy, run, |_, _, _| {}));
    let failures = dangers.filter(|danger| *danger > HAZARD_TOLERANCE);
    let lost: f64 = failures.map(|danger| danger.min(2.0 * LOST) + 0.01).sum();
    if lost > 0.0 {
        return Score::Lost(-lost / runs.len() as f64);
    }
    let (mut rng, free) = (Rng::with_seed(0), decoy.formulas.free());
    let survives = |(index, run): &(usize, &Run)| {
        let moment = rng.usize(..run.points.len()) * (index % 2);
        let push = |decoy: &mut Decoy, point: &mut [f64], _| {
            if point[system.layout.step()] == moment as f64 {
                for &state in free.iter().filter(|state| !system.discrete[**state]) {
                    let size = PUSHES[index % PUSHES.len()] * system.leeway[state];
                    let entry = system.layout.decoy(state);
                    point[entry] = system.snap(entry, point[entry] + size * bell(&mut rng));
                }
                decoy.step.run(point);
            }
        };
        follow(decoy, run, push) <= HAZARD_TOLERANCE
    };
    let trials = runs.len().max(2 * PUSHES.len() * 8);
    let survived = runs.iter().cycle().take(trials).enumerate().filter(survives).count();
    Score::Kept(survived as f64 / trials as f64)
}

/// Every pair of every run.
pub fn reached(decoy: &mut Decoy, pool: &RunPool) -> Vec<Vec<f64>> {
    let mut pairs = Vec::new();
    for run in &pool.runs {
        follow(decoy, run, |_, point, _| pairs.push(point.to_vec()));
    }
    pairs
}

/// Asks the decoy's moves to keep clear of each wall that no run came near. A bound that holds with
/// no room can be beyond the prover where the step is not linear. False if nothing changed.
pub fn demand_room(decoy: &mut Decoy, pool: &RunPool) -> bool {
    let mut nearest = vec![f64::NEG_INFINITY; decoy.step.hazards];
    for run in &pool.runs {
        follow(decoy, run, |decoy, _, hazards| {
            for (hazard, nearest) in nearest[..hazards].iter_mut().enumerate() {
                *nearest = nearest.max(decoy.step.danger(hazard));
            }
        });
    }
    let before = decoy.step.rooms.clone();
    for (room, danger) in decoy.step.rooms.iter_mut().zip(nearest).skip(decoy.pair_hazards) {
        if *room == 0.0 && danger < -4.0 * CLEARANCE {
            *room = CLEARANCE;
        }
    }
    before != decoy.step.rooms
}

/// The run on which a hazard came closest, and when.
#[derive(Clone)]
struct Record {
    danger: f64,
    run: usize,
    moment: usize,
}

/// Varies the most dangerous runs to make them worse, and keeps those that became so.
pub fn shake(decoy: &mut Decoy, pool: &mut RunPool, rng: &mut Rng) {
    let none = Record { danger: f64::NEG_INFINITY, run: 0, moment: 0 };
    let mut records = vec![none; decoy.step.hazards];
    let mut enter = |records: &mut [Record], run: &Run, index: usize| {
        let mut moment = 0;
        follow(decoy, run, |decoy, _, hazards| {
            for (hazard, record) in records[..hazards].iter_mut().enumerate() {
                let danger = decoy.step.danger(hazard);
                if danger > record.danger + HAZARD_TOLERANCE {
                    *record = Record { danger, run: index, moment };
                }
            }
            moment += 1;
        });
    };
    let known = pool.runs.len();
    (0..known).for_each(|index| enter(&mut records, &pool.runs[index], index));
    if records.is_empty() {
        return;
    }
    for _ in 0..VARIATIONS {
        let rivals = [pick(rng, &records), pick(rng, &records)];
        let Record { run, moment, .. } = *rivals[usize::from(rivals[1].danger > rivals[0].danger)];
        let varied = pool.vary(&pool.runs[run].clone(), moment, rng);
        enter(&mut records, &varied, pool.runs.len());
        pool.runs.push(varied);
    }
    let mut found = pool.runs.split_off(known);
    for _ in 0..3 {
        let new =
            records.iter().map(|record| if record.run < known { f64::MIN } else { record.danger });
        let Some((worst, _)) = greatest(new).filter(|(_, danger)| *danger > f64::MIN) else {
            break;
        };
        let index = records[worst].run;
        pool.keep(std::mem::take(&mut found[index - known]));
        records.retain(|record| record.run != index);
    }
}
