//! The forms of decoy that are tried for some covers, from the plainest to the richest.

use opacert_synthesis::PlantPair;

use crate::adversary::Effort;
use crate::decoy::{Cover, Extents, Form, TermLists};
use crate::tune::{Tuned, Tuner};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Rung {
    /// The nearest start, and the same inputs.
    Copy,
    /// The start is squeezed towards an end of its cover, which needs no clamp.
    Squeeze,
    /// The start is shifted.
    Shift,
    /// Each input goes a fixed share of the way to one end. That makes up for a constant secret, or
    /// keeps the decoy out of one that arises on the way, and costs a proof no more than a copy does.
    Bias,
    /// The start is an affine function of the secret one, and may be far from it.
    Leap,
    /// The inputs get feedback on the widest gaps. The gains are low, so a proof's errors do not grow.
    Nudge,
    /// They get it on all gaps.
    Feedback,
    /// They also get offsets, and departures in the first steps.
    Steer,
}

pub const RUNGS: [Rung; 8] = [
    Rung::Copy,
    Rung::Squeeze,
    Rung::Shift,
    Rung::Bias,
    Rung::Leap,
    Rung::Nudge,
    Rung::Feedback,
    Rung::Steer,
];

/// A richer decoy is built on only if it brings the cost below this share.
const WORTH_KEEPING: f64 = 0.99;
/// It is still offered if it has gained this share of its margin.
const WORTH_OFFERING: f64 = 0.1;

/// A gap is wide from this share of the widest on.
const WIDE: f64 = 0.6;
/// With more states, random changes would not find a distant start.
const MOST_LEAPING: usize = 8;

pub struct Ladder {
    /// What the next rung builds on.
    base: Form,
    extents: Extents,
    /// Whether the last rung that was tuned did no better than those below.
    pub has_stalled: bool,
}

impl Ladder {
    pub fn new(tuner: &mut Tuner, covers: Vec<Cover>) -> Self {
        let plain = Form::plain(covers);
        let mut rollout = tuner.rollout(&plain);
        tuner.adversary.fit_length(&mut rollout);
        Self { extents: tuner.adversary.extents(&mut rollout), base: plain, has_stalled: false }
    }

    /// The best decoy of a rung, which builds on those below. `None` if the rung has nothing to add.
    pub fn climb(&mut self, tuner: &mut Tuner, rung: Rung) -> Option<Tuned> {
        let (base, plant) = (self.base.clone(), tuner.ground.plant);
        let mut make =
            TermLists { ground: &mut tuner.ground, covers: &base.covers, extents: &self.extents };
        let (own, of_start) = match rung {
            Rung::Copy => return Some(tuner.attacked(base, Effort::BRIEF)),
            Rung::Squeeze => (make.squeezes(), Vec::new()),
            Rung::Shift => (make.shifts(), Vec::new()),
            Rung::Bias if !may_last(plant) => return None,
            Rung::Bias => (make.biases(), make.squeezes()),
            Rung::Leap if plant.states().len() > MOST_LEAPING => return None,
            Rung::Leap => (make.slopes(), make.shifts()),
            Rung::Nudge => (make.feedback(WIDE), make.squeezes()),
            Rung::Feedback => (make.feedback(0.0), make.squeezes()),
            Rung::Steer => (
                [make.feedback(0.0), make.offsets(), make.departures()].concat(),
                [make.shifts(), make.slopes()].concat(),
            ),
        };
        if own.is_empty() {
            return None;
        }
        let has_levels = plant.inputs().any(|it| plant.is_hidden(it) && plant.is_discrete(it));
        let wanders = tuner.adversary.runs.has_jumps
            || rung == Rung::Leap
            || rung >= Rung::Bias && has_levels;
        let tuned = tuner.extend(base.clone(), &[own, of_start].concat(), wanders);
        let before = tuner.measured(base).cost;
        self.has_stalled = tuned.cost >= WORTH_KEEPING * before;
        if !self.has_stalled {
            self.base = tuned.form.clone();
        }
        let gains = before - tuned.cost > WORTH_OFFERING * (1.0 - tuned.cost);
        (gains || !self.has_stalled).then(|| tuner.with_fewest_ends(tuned))
    }
}

/// Whether a gap that never fades is worth having. One that could fade is far easier to end a proof with.
fn may_last(plant: &PlantPair) -> bool {
    plant.problem.horizon.is_some()
        || plant.masks()
        || plant.states().any(|it| plant.is_constant(it))
}
