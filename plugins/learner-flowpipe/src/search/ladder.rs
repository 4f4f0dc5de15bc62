//! The forms of decoy that are tried for some covers, from the plainest to the richest.

use crate::adversary::Effort;
use crate::decoy::{Cover, Extents, Form, Law, TermLists};
use crate::tune::{Tuned, Tuner};

#[derive(Clone, Copy, PartialEq)]
pub enum Rung {
    /// The nearest start, and the same inputs.
    Copy,
    /// The start is squeezed towards an end of its cover, which needs no clamp.
    Squeeze,
    /// The start is shifted.
    Shift,
    /// The start is an affine function of the secret one, and may be far from it.
    Leap,
    /// The inputs get feedback on the gap.
    Feedback(Law),
    /// They also get offsets, and departures in the first steps.
    Steer(Law),
}

pub const RUNGS: [Rung; 8] = [
    Rung::Copy,
    Rung::Squeeze,
    Rung::Shift,
    Rung::Leap,
    Rung::Feedback(Law::Blended),
    Rung::Feedback(Law::Added),
    Rung::Steer(Law::Blended),
    Rung::Steer(Law::Added),
];

/// A richer start is built on only if it brings the cost below this share.
const WORTH_KEEPING: f64 = 0.99;

pub struct Ladder {
    /// What the higher rungs build on: a decoy that copies the inputs, and those that steer.
    copying: Form,
    steering: Vec<Form>,
    extents: Extents,
}

impl Ladder {
    pub fn new(tuner: &mut Tuner, covers: Vec<Cover>) -> Self {
        let plain = Form::plain(covers);
        let mut rollout = tuner.rollout(&plain);
        tuner.adversary.fit_length(&mut rollout);
        Self {
            extents: tuner.adversary.extents(&mut rollout),
            copying: plain,
            steering: Vec::new(),
        }
    }

    /// The best decoy of a rung, which builds on those below. `None` if the rung has nothing to add.
    pub fn climb(&mut self, tuner: &mut Tuner, rung: Rung) -> Option<Tuned> {
        let (copying, plant) = (self.copying.clone(), tuner.ground.plant);
        let mut make = TermLists {
            ground: &mut tuner.ground,
            covers: &copying.covers,
            extents: &self.extents,
        };
        let (own, of_start, law) = match rung {
            Rung::Copy => return Some(tuner.attacked(copying, Effort::BRIEF)),
            Rung::Squeeze => (make.squeezes(), Vec::new(), None),
            Rung::Shift => (make.shifts(), Vec::new(), None),
            Rung::Leap => (make.slopes(), make.shifts(), None),
            Rung::Feedback(law) => (make.feedback(), make.squeezes(), Some(law)),
            Rung::Steer(law) => (
                [make.feedback(), make.offsets(), make.departures()].concat(),
                [make.shifts(), make.slopes()].concat(),
                Some(law),
            ),
        };
        if own.is_empty() || law == Some(Law::Added) && plant.steerable().is_empty() {
            return None;
        }
        let has_levels = plant.inputs().any(|it| plant.is_hidden(it) && plant.is_discrete(it));
        let wanders =
            tuner.adversary.runs.has_jumps || rung == Rung::Leap || law.is_some() && has_levels;
        let same_law = self.steering.iter().rfind(|it| Some(it.law) == law).cloned();
        let form = same_law.unwrap_or(Form { law: law.unwrap_or(copying.law), ..copying.clone() });
        let tuned = tuner.extend(form, &[own, of_start].concat(), wanders);
        if law.is_some() {
            self.steering.push(tuned.form.clone());
        } else if tuned.cost < WORTH_KEEPING * tuner.measured(copying).cost {
            self.copying = tuned.form.clone();
        }
        Some(tuned)
    }
}
