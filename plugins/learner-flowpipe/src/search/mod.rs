//! The search from beginning to end: richer decoys only while the simple ones leave little margin.

mod ladder;
mod offers;

use opacert_model::Cond;
use opacert_synthesis::{Assignment, covers};

use self::ladder::{Ladder, RUNGS, Rung};
use self::offers::{Ended, Offers};
use crate::adversary::{Adversary, Runs};
use crate::decoy::{Cover, Form, Ground};
use crate::tune::Tuner;

/// The most choices of covers that are tried.
const MOST_LADDERS: usize = 3;
/// The work of a usual proof, in slices. Once tuning has taken that, half the margin will do.
const PROOF: f64 = 15.0;

/// Returns why it ended.
pub fn search(assignment: Assignment) -> &'static str {
    let Assignment { plant, seed, meter, judge, .. } = assignment;
    meter.progress.borrow_mut().1 = "tuning decoys".into();
    let ground = Ground::new(plant);
    let Some(adversary) = Adversary::new(Runs::new(&ground, meter, seed)) else {
        return "found no secret start to simulate from";
    };
    let (mut tuner, mut offers) = (Tuner { ground, adversary, meter }, Offers::new(judge));
    match climb_ladders(&mut tuner, &mut offers, seed) {
        Err(Ended) => "its certificate was accepted",
        Ok(()) if offers.has_made_any() => {
            "its decoys follow all simulated runs, but none was proved"
        }
        Ok(()) => "none of its decoys follows all simulated runs",
    }
}

fn climb_ladders(tuner: &mut Tuner, offers: &mut Offers, seed: u64) -> Result<(), Ended> {
    for covers in choices_of_covers(tuner, seed).into_iter().take(MOST_LADDERS) {
        let mut ladder = Ladder::new(tuner, covers);
        let mut rungs = RUNGS;
        if tuner.ground.plant.masks() {
            // No start helps with a secret that arises long after it.
            rungs[1..].sort_by_key(|rung| *rung != Rung::Bias);
        }
        for rung in rungs {
            if tuner.meter.is_up() {
                return Err(Ended);
            }
            if let Some(tuned) = ladder.climb(tuner, rung) {
                offers.add(tuned);
            }
            let patience = 1.0 / (1.0 + tuner.meter.slices() / PROOF);
            offers.make(tuner, patience * enough_margin(rung, ladder.has_stalled))?;
        }
    }
    Ok(())
}

/// The share of δ that a decoy must leave unused to be offered before the next rung is tried.
fn enough_margin(rung: Rung, has_stalled: bool) -> f64 {
    match rung {
        Rung::Copy => 0.3,
        Rung::Squeeze => 0.2,
        Rung::Shift | Rung::Bias => 0.15,
        Rung::Leap => 0.08,
        Rung::Feedback if has_stalled => 0.02,
        Rung::Nudge | Rung::Feedback => 0.12,
        Rung::Steer => 0.0,
    }
}

/// Each cover alone, and all of them together. The choice whose plain decoy does best is the first.
fn choices_of_covers(tuner: &mut Tuner, seed: u64) -> Vec<Vec<Cover>> {
    let (plant, starts) = (tuner.ground.plant, tuner.adversary.starts());
    let graph = &mut tuner.ground.graph;
    let sets = covers(plant, graph, plant.secret.may_start, seed).into_iter();
    let mut sets: Vec<Cond> = sets.map(|set| graph.all(vec![set, plant.decoy.may_start])).collect();
    // A decoy that has only to mask later moments may start on either side.
    sets.extend(plant.masks().then_some(plant.decoy.may_start));
    let covers: Vec<_> =
        sets.into_iter().map(|set| Cover::new(&mut tuner.ground, set, &starts)).collect();
    let together = (covers.len() > 1 && !plant.masks()).then(|| covers.clone());
    let choices = covers.into_iter().map(|cover| vec![cover]).chain(together);
    let mut choices: Vec<_> = choices.map(|covers| tuner.measured(Form::plain(covers))).collect();
    choices.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    choices.into_iter().map(|tuned| tuned.form.covers).collect()
}
