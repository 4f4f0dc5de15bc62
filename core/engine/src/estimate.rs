//! Where the search for a leak puts the threshold, and what that says about a δ. Nothing is proved by it.

use opacert_files::limits::WITNESS_STEPS;
use opacert_leak::{Progress, WitnessSearch};
use opacert_linear::{Options, Threshold};
use opacert_model::Rational;
use opacert_outcome::Verdict;

use crate::{Question, Stop};

/// An estimate is usually this near the threshold, as a share of it.
const ACCURACY: f64 = 0.02;
/// The work on an estimate that stands alone, in nominal seconds; and the most, while it still rises.
const WORK: (f64, f64) = (0.25, 1.0);

/// The two sides of a linear plant's threshold, by its formula, which heeds no walls. `unit` has δ = 1.
pub fn linear_threshold(unit: &Question, stop: Stop) -> Option<[f64; 2]> {
    let options = Options { is_rough: false, longest: WITNESS_STEPS, is_due: &|| stop.is_due() };
    let threshold = Threshold::of(unit.problem(), options).ok()?;
    Some([threshold.lower(), threshold.upper()?])
}

/// A search for leaks whose distances are on the scale of the question's δ. `unit` has δ = 1.
pub fn hunt(unit: &Question, question: &Question, seed: u64) -> WitnessSearch {
    WitnessSearch::new(&unit.problem().with_delta(question.delta().clone()), seed)
}

/// The threshold, on the scale of the question's δ: by the formula if there is one, and otherwise by
/// simulation. `None` if time ran out.
pub fn threshold(question: &Question, seed: u64, stop: Stop) -> Option<f64> {
    let unit = question.at(Rational::ONE).ok()?;
    let simulated = || {
        let mut hunt = hunt(&unit, question, seed);
        let work = |hunt: &WitnessSearch| if hunt.progress().is_rising { WORK.1 } else { WORK.0 };
        while hunt.effort() < work(&hunt) && !stop.is_due() {
            hunt.explore(&stop.budget(None, 1));
        }
        hunt.progress().hardest
    };
    let found = linear_threshold(&unit, stop).map(|[_, upper]| upper).or_else(simulated);
    found.filter(|it| !it.is_nan() && !stop.is_due())
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// On the scale of the question's δ. Infinite if some run seems to have no decoy at all.
    pub threshold: f64,
    pub delta: f64,
    /// Whether the longest runs were clearly the hardest, so that longer ones may be harder still.
    pub is_rising: bool,
}

impl Estimate {
    /// `progress` is that of a search on the question's own problem.
    pub fn of(question: &Question, progress: &Progress) -> Option<Self> {
        // With a δ for each output, the problem's own is 1 and the question's is a factor.
        let (delta, own) = (question.delta().to_f64(), question.problem().delta.to_f64());
        let unit = if own == delta { 1.0 } else { delta / own };
        let threshold = Some(unit * progress.hardest?).filter(|it| !it.is_nan())?;
        Some(Self { threshold, delta, is_rising: progress.is_rising })
    }

    /// The side of the estimate that δ is on.
    pub fn side(&self) -> Verdict {
        if self.threshold > self.delta { Verdict::NotOpaque } else { Verdict::Opaque }
    }

    /// [`Self::side`], unless the estimate's error could change it.
    pub fn probable(&self) -> Verdict {
        let is_clear = (self.threshold - self.delta).abs() > ACCURACY * self.delta;
        match self.side() {
            Verdict::Opaque if self.is_rising => Verdict::Unknown,
            side if is_clear => side,
            _ => Verdict::Unknown,
        }
    }
}
