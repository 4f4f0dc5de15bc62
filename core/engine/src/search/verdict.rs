//! How a search ends.

use opacert_model::Evidence;
use opacert_outcome as outcome;

use crate::{Doubt, Judgement, Question, Round};

#[derive(Clone, Debug)]
pub struct Verification {
    /// The one that was asked, or the same about a finer model.
    pub question: Question,
    pub verdict: Verdict,
    /// Whose certificate it is, proved or not.
    pub learner: Option<String>,
    /// The course of the search.
    pub rounds: Vec<Round>,
    /// The work of the searchers, in nominal seconds. On one thread it depends on the seed alone.
    pub work: f64,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// With a valid certificate.
    Opaque(Judgement),
    /// With a valid witness.
    NotOpaque(Judgement),
    Unknown(Unknown),
}

/// Where a search stood when it ended with no verdict.
#[derive(Clone, Debug, Default)]
pub struct Unknown {
    /// The certificate that came nearest, or evidence that did not survive its model's error.
    pub best: Option<Judgement>,
    /// Whether a longer look might yet prove that certificate.
    pub was_cut_short: bool,
    /// For each learner that left early, a sentence that says why.
    pub retired: Vec<String>,
    /// How far the search for a leak got.
    pub leak: Option<opacert_leak::Progress>,
}

impl Verdict {
    /// Valid evidence names the verdict by its kind. Any other leaves it unknown.
    pub(crate) fn of(judgement: Judgement) -> Self {
        match (judgement.assurance(), judgement.evidence()) {
            (None, _) => Self::Unknown(Unknown { best: Some(judgement), ..Unknown::default() }),
            (
                Some(_),
                Evidence::Certificate(_)
                | Evidence::Hindsight(_)
                | Evidence::Observer(_)
                | Evidence::Catalogue(_),
            ) => Self::Opaque(judgement),
            (Some(_), Evidence::Witness(_)) => Self::NotOpaque(judgement),
        }
    }

    pub fn kind(&self) -> outcome::Verdict {
        match self {
            Self::Opaque(_) => outcome::Verdict::Opaque,
            Self::NotOpaque(_) => outcome::Verdict::NotOpaque,
            Self::Unknown(_) => outcome::Verdict::Unknown,
        }
    }

    /// The valid evidence behind the verdict.
    pub fn proved(&self) -> Option<&Judgement> {
        match self {
            Self::Opaque(judgement) | Self::NotOpaque(judgement) => Some(judgement),
            Self::Unknown(_) => None,
        }
    }

    /// Why there is no verdict, if one was proved for the model.
    pub fn doubt(&self) -> Option<&Doubt> {
        let Self::Unknown(unknown) = self else { return None };
        unknown.best.as_ref()?.doubt()
    }
}
