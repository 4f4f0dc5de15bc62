//! What simulation suggests where a proof is missing, in words.

use crate::{
    outcome::{Answer, Bracket, Estimate, Outcome},
    question::Question,
    values::Exact,
    verdict::Verdict,
    words::rounded,
};

/// An end of a bracket within this share of the estimate is as good as there.
const NEAR: f64 = 0.03;

impl Outcome {
    pub(crate) fn outlook(&self) -> Option<String> {
        match &self.answer {
            Answer::Verify(it) => Some(it.estimate.as_ref()?.in_words(self.question()?)),
            Answer::Bound(it) if self.reason.is_some() => it.outlook(),
            _ => None,
        }
    }
}

impl Estimate {
    fn in_words(&self, question: &Question) -> String {
        let distance = match question.delta_per_output {
            Some(_) => format!("{} times δ", rounded(self.hardest.0 / question.delta.to_f64(), 3)),
            None => rounded(self.hardest.0, 3),
        };
        match self.probable {
            _ if !self.hardest.0.is_finite() => {
                "No decoy at all was found for one simulated secret \
                run, so the system is probably not opaque; the proof that it has none is missing."
                    .into()
            }
            Verdict::Opaque => format!(
                "Simulated decoys stay within {distance} of the secret runs, so the system is \
                 probably opaque; only the proof is missing."
            ),
            Verdict::NotOpaque => format!(
                "One simulated secret run keeps the best decoy found {distance} away, so the system \
                 is probably not opaque; the proof that no decoy does better is missing."
            ),
            Verdict::Unknown if self.rising => format!(
                "Simulated decoys need up to {distance} so far, and the longest runs were the \
                 hardest, so longer ones may leak."
            ),
            Verdict::Unknown => format!(
                "Simulated decoys need up to {distance}, which is too near δ to tell the verdict."
            ),
        }
    }
}

impl Bracket {
    fn outlook(&self) -> Option<String> {
        let (lower, upper) =
            (self.leaks_at.as_ref().map(Exact::to_f64), self.opaque_at.as_ref().map(Exact::to_f64));
        // An estimate above a proved certificate only shows that the simulation missed a decoy.
        let hardest = Some(self.hardest?.0).filter(|it| *it <= upper.unwrap_or(f64::MAX))?;
        let hardest = hardest.max(lower.unwrap_or_default());
        let lacks_leak = lower.unwrap_or_default() < (1.0 - NEAR) * hardest;
        let lacks_certificate = upper.is_none_or(|upper| upper > (1.0 + NEAR) * hardest);
        let missing = match (lacks_leak, lacks_certificate) {
            (true, true) => "; the proofs on both sides of it are missing",
            (true, false) => "; the proof of a leak just below it is missing",
            (false, true) => "; the proof of opacity just above it is missing",
            (false, false) => "",
        };
        Some(format!(
            "Simulated decoys need up to {}, so the verdict probably turns there{missing}.",
            rounded(hardest, 4)
        ))
    }
}
