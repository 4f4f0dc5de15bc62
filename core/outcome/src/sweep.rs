//! The threshold at each point of a grid of constants.

use serde::{Deserialize, Serialize};

use crate::{
    judgement::{Assurance, ModelError},
    question::Notion,
    values::{ByName, Exact, Float, display_as_in_json},
    verdict::Verdict,
    words::{counted, listed},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    /// Row by row: the last of the varied names changes fastest.
    pub points: Vec<Point>,
    pub varied: Vec<String>,
    /// The files that the problem reads from its own folder.
    pub reads: Vec<String>,
    pub seed: u64,
}

/// It speaks of these values alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// Those that are varied, after those that are set for all points.
    pub values: ByName<Exact>,
    pub status: PointStatus,
    pub leaks_at: Option<Exact>,
    pub opaque_at: Option<Exact>,
    pub always_leaks: bool,
    /// That of the weaker end.
    pub assurance: Option<Assurance>,
    /// The problem's own δ there, if it has one, and what the bracket says about it.
    pub delta: Option<Exact>,
    pub verdict: Verdict,
    /// Whether each δ is a factor on those of the outputs.
    pub is_factor: bool,
    pub notion: Option<Notion>,
    pub look_back: Option<usize>,
    pub horizon: Option<usize>,
    /// Why it is not narrow.
    pub reason: Option<String>,
    /// That all secret runs end at a wall, if they do.
    pub lifespan: Option<String>,
    /// What the model stands for, and the errors that the ends survived.
    pub note: Option<String>,
    pub approximations: Vec<ModelError>,
    /// Whether it rests only on an earlier run's evidence, which was judged again.
    pub resumed: bool,
    /// Where its evidence goes within the sweep's folder.
    pub folder: String,
    pub seconds: Float,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PointStatus {
    /// As narrow as was asked for, or it leaks at every δ.
    Narrow,
    Wide,
    /// There is no verdict at any δ.
    Undecided,
    /// The problem is not well formed with these values.
    Refused,
    /// Its turn has not come.
    #[default]
    Pending,
}

display_as_in_json!(PointStatus);

impl Point {
    pub fn has_end(&self) -> bool {
        self.leaks_at.is_some() || self.opaque_at.is_some()
    }

    /// Its ends, or what it has in their place.
    pub fn in_words(&self) -> String {
        let leaks = self.leaks_at.iter().map(|delta| format!("leaks at {delta}"));
        let opaque = self.opaque_at.iter().map(|delta| format!("opaque at {delta}"));
        match leaks.chain(opaque).collect::<Vec<_>>() {
            _ if self.always_leaks => "leaks at every δ".into(),
            ends if ends.is_empty() => self.status.to_string(),
            ends => ends.join(", "),
        }
    }
}

impl Sweep {
    pub fn count(&self, status: PointStatus) -> usize {
        self.points.iter().filter(|point| point.status == status).count()
    }

    /// The points that are not narrow, as in `2 wide and 1 refused`.
    pub fn shortfall(&self) -> Option<String> {
        use PointStatus::{Pending, Refused, Undecided, Wide};
        let counts = [Wide, Undecided, Refused, Pending].map(|it| (self.count(it), it));
        let parts = counts.iter().filter(|it| it.0 > 0).map(|(count, it)| format!("{count} {it}"));
        Some(listed(&parts.collect::<Vec<_>>())).filter(|words| !words.is_empty())
    }

    pub(crate) fn in_words(&self) -> String {
        let all = counted(self.points.len(), "point");
        format!("a narrow bracket at {} of {all}", self.count(PointStatus::Narrow))
    }

    pub(crate) fn meaning(&self) -> Vec<String> {
        let Some((notion, first)) = self.points.iter().find_map(|it| Some((it.notion?, it))) else {
            return Vec::new();
        };
        let horizon = first.horizon.map(|steps| format!(", over {}", counted(steps, "step")));
        let look_back = first.look_back.map(|steps| format!(" with K = {steps}"));
        let mut claim = format!(
            "At each point, an observer as precise as the lower end can learn the secret, and one no \
             more precise than the upper end cannot ({notion} opacity{}{}). Nothing is claimed between \
             the points.",
            look_back.unwrap_or_default(),
            horizon.unwrap_or_default()
        );
        if first.is_factor {
            claim += " The brackets are on the factor by which each output's δ is multiplied.";
        }
        if self.points.iter().any(|point| point.assurance == Some(Assurance::Solvers)) {
            claim += " Some ends rest on solvers that work in floats, and not on an exact proof.";
        }
        let errors = || self.points.iter().flat_map(|point| &point.approximations);
        let survival = errors().next().map(|_| {
            let standing =
                if errors().all(|it| it.proved) { "is proved" } else { "is an estimate" };
            format!("That each end survives the model's error {standing}.")
        });
        let is_shared = |note: &&String| {
            let mut posed = self.points.iter().filter(|point| point.notion.is_some());
            posed.all(|point| point.note.as_ref() == Some(note))
        };
        let model = Vec::from_iter(first.note.iter().filter(is_shared).cloned().chain(survival));
        let model = (!model.is_empty()).then(|| format!("About the model: {}", model.join(" ")));
        [claim].into_iter().chain(model).collect()
    }
}
