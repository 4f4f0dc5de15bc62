//! Where the search for a leak puts the threshold, and what that says about a δ. Nothing is proved by it.

use opacert_leak::Progress;
use opacert_outcome::Verdict;

use crate::Question;

/// An estimate is usually this near the threshold, as a share of it.
const ACCURACY: f64 = 0.02;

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
