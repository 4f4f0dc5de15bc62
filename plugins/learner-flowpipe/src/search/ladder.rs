//! The forms of decoy that are tried for some covers, from the plainest to the richest.

use opacert_plant::switches;

use crate::adversary::Effort;
use crate::decoy::{Cover, Extents, Form, Law, TermLists};
use crate::tune::{Tuned, Tuner};

#[derive(Clone, Copy, PartialEq)]
pub enum Rung {
    /// The nearest start, and the same inputs.
    Copy,
    /// The start is shifted.
    Shift,
    /// The start is an affine function of the secret one, and may be far from it.
    Leap,
    /// The inputs get feedback on the gap.
    Feedback(Law),
    /// They also get offsets, and departures in the first steps.
    Steer(Law),
}

pub const RUNGS: [Rung; 7] = [
    Rung::Copy,
    Rung::Shift,
    Rung::Leap,
    Rung::Feedback(Law::Blended),
    Rung::Feedback(Law::Added),
    Rung::Steer(Law::Blended),
    Rung::Steer(Law::Added),
];

pub struct Ladder {
    /// The best so far that copies the inputs, and the best that steers by each law.
    best: Vec<Tuned>,
    extents: Extents,
    /// Whether the plant jumps, so that gradients miss much.
    has_jumps: bool,
}

impl Ladder {
    pub fn new(tuner: &mut Tuner, covers: Vec<Cover>) -> Self {
        let (plain, plant) = (Form::plain(covers), tuner.ground.plant);
        let mut rollout = tuner.rollout(&plain);
        tuner.adversary.fit_length(&mut rollout);
        let formulas = plant.secret.next.iter().chain(&plant.secret.outputs).map(|it| it.0);
        Self {
            extents: tuner.adversary.extents(&mut rollout),
            has_jumps: !switches(&plant.graph, formulas).is_empty(),
            best: vec![tuner.measured(plain)],
        }
    }

    /// The best decoy of a rung, which builds on those below. `None` if the rung has nothing to add.
    pub fn climb(&mut self, tuner: &mut Tuner, rung: Rung) -> Option<Tuned> {
        let mut form = self.best[0].form.clone();
        let mut make =
            TermLists { ground: &mut tuner.ground, covers: &form.covers, extents: &self.extents };
        let of_start = make.shifts();
        let (own, law) = match rung {
            Rung::Copy => return Some(tuner.attacked(form, Effort::BRIEF)),
            Rung::Shift => (make.shifts(), None),
            Rung::Leap => (make.slopes(), None),
            Rung::Feedback(law) => (make.feedback(), Some(law)),
            Rung::Steer(law) => {
                ([make.feedback(), make.offsets(), make.departures()].concat(), Some(law))
            }
        };
        let slopes = if matches!(rung, Rung::Steer(_)) { make.slopes() } else { Vec::new() };
        let plant = tuner.ground.plant;
        if own.is_empty() || law == Some(Law::Added) && plant.steerable().is_empty() {
            return None;
        }
        let has_levels = plant.inputs().any(|it| plant.is_hidden(it) && plant.is_discrete(it));
        let wanders = self.has_jumps || rung == Rung::Leap || law.is_some() && has_levels;
        let same_law = self.best.iter().skip(1).rfind(|it| Some(it.form.law) == law);
        form = same_law.map_or(Form { law: law.unwrap_or(form.law), ..form }, |it| it.form.clone());
        let tuned = tuner.extend(form, &[own, of_start, slopes].concat(), wanders);
        match law {
            None => self.best[0] = tuned.clone(),
            Some(_) => self.best.push(tuned.clone()),
        }
        Some(tuned)
    }
}
