//! What `repair` adds to a verdict, and its ranking of the constants.

use serde::{Deserialize, Serialize};

use crate::{
    values::{ByName, Exact, Float},
    verdict::Verdict,
    words::{listed, percent, rounded},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    /// For each varied name, how the verdict's value differs from the file's.
    pub changes: Vec<Change>,
    /// The Euclidean length of the changes, each as a share of its range.
    pub distance: Float,
    /// Where simulation puts the least such distance that would do, if anywhere. It is not proved.
    pub estimated_distance: Option<Float>,
    /// Each point at which a proof was sought, the nearest first.
    pub tried: Vec<Tried>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub name: String,
    pub before: Exact,
    pub after: Exact,
    pub low: Exact,
    pub high: Exact,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tried {
    pub values: ByName<Exact>,
    pub distance: Float,
    pub verdict: Verdict,
}

/// All of it is estimated in floating point.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ranking {
    /// The most telling first.
    pub ranking: Vec<Influence>,
    /// At the file's values. Null if some run seems to have no decoy at any distance.
    pub threshold: Option<Float>,
    pub delta: Option<Exact>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Influence {
    pub name: String,
    pub value: Exact,
    /// The most by which a nudge moved the threshold, as a share of the larger of the two. Null if
    /// both were refused, or time ran out.
    pub effect: Option<Float>,
    pub lower: Option<Nudge>,
    pub higher: Option<Nudge>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Nudge {
    pub value: Exact,
    /// Where δ itself depends on the constant, this is scaled as if δ had stayed.
    pub threshold: Float,
}

/// A proved distance within this factor of the estimated one is as good as there.
const NEAR: f64 = 1.02;

impl Repair {
    fn values(&self) -> String {
        ByName(self.changes.iter().map(|it| (it.name.clone(), &it.after)).collect()).in_words()
    }

    /// What a first line says after the verdict and its δ.
    pub(crate) fn place(&self, verdict: Verdict) -> String {
        match verdict {
            Verdict::NotOpaque => " at every point tried".into(),
            Verdict::Opaque | Verdict::Unknown => format!(" with {}", self.values()),
        }
    }

    pub(crate) fn meaning(&self, verdict: Verdict) -> String {
        let at = self.values();
        match verdict {
            Verdict::Opaque => self.of_the_change(),
            Verdict::NotOpaque => format!(
                "No values were found that hide the secret. Nothing is claimed between the points \
                 that were tried. What follows is about {at}, which came nearest."
            ),
            Verdict::Unknown => format!(
                "No values were proved to hide the secret, and not all that were tried were proved \
                 to leak. What follows is about {at}."
            ),
        }
    }

    fn of_the_change(&self) -> String {
        let changed = self.changes.iter().filter(|change| change.before != change.after);
        let changed = changed.map(|it| format!("{} from {} to {}", it.name, it.before, it.after));
        let changed: Vec<String> = changed.collect();
        if changed.is_empty() {
            return "No change is needed.".into();
        }
        let ranges = if self.changes.len() == 1 { "its range" } else { "the ranges" };
        let mut words = format!(
            "Change {}, which is {} of {ranges}.",
            listed(&changed),
            percent(self.distance.0)
        );
        if let Some(less) = self.estimated_distance.filter(|it| NEAR * it.0 < self.distance.0) {
            words += &format!(
                " Simulation suggests that {} may do, but that was not proved.",
                percent(less.0)
            );
        }
        words + " Only these values are claimed: a greater change need not hide the secret."
    }
}

impl Ranking {
    pub(crate) fn in_words(&self) -> String {
        match self.ranking.first().filter(|it| it.effect.is_some()) {
            Some(first) if first.effect == Some(Float(0.0)) => {
                "no small change of one constant moves the threshold".into()
            }
            Some(first) => format!("{} moves the threshold most", first.name),
            None => "no ranking".into(),
        }
    }

    pub(crate) fn meaning(&self) -> String {
        let threshold = match self.threshold.filter(|it| it.0.is_finite()) {
            Some(threshold) => {
                format!("The verdict turns at about δ = {}", rounded(threshold.0, 4))
            }
            None => "No δ was found at which the verdict turns".into(),
        };
        let own = self.delta.as_ref().map(|delta| format!(", and δ is {delta}"));
        format!(
            "{threshold}{}. Each constant was moved a little either way, by itself. These are \
             estimates in floating point, and nothing here is proved.",
            own.unwrap_or_default()
        )
    }
}
