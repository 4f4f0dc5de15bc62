//! One point of a sweep: what an earlier run left for it, and what its bracket comes to.

use std::path::Path;

use opacert_model::Rational;
use opacert_outcome::{
    Assurance, Outcome, Point, PointStatus, Verdict,
    folder::{CERTIFICATE, LEAKS, OPAQUE, PROOF, RESULT, WITNESS},
};

use crate::{Bracket, Question, Source, Verification, bound::Lead, exact::exact, record::asked};

/// The ends that a folder of `bound` holds. Whatever cannot be read is left out.
pub fn saved_leads(folder: &Path) -> Vec<Lead> {
    let end = |(inner, evidence): (&str, &str)| {
        let file = |name: &str| folder.join(inner).join(name);
        let outcome = Outcome::from_json(&Source::read(file(RESULT)).ok()?.text).ok()?;
        Some(Lead {
            delta: outcome.question()?.delta.0.parse().ok()?,
            evidence: Source::read(file(evidence)).ok()?,
            proof: Source::read_proof(file(PROOF)).ok(),
            learner: outcome.verification()?.learner.clone(),
        })
    };
    [(LEAKS, WITNESS), (OPAQUE, CERTIFICATE)].into_iter().filter_map(end).collect()
}

/// What a further turn of the same point goes on from.
pub fn leads(bracket: &Bracket) -> Vec<Lead> {
    let lead = |end: &Verification| {
        let proved = end.verdict.proved()?;
        Some(Lead {
            delta: end.question.delta().clone(),
            evidence: proved.source(),
            proof: proved.proof().map(|proof| Source::new("the proof", proof)),
            learner: end.learner.clone(),
        })
    };
    bracket.ends().filter_map(lead).collect()
}

/// What its neighbours go on from.
pub fn lendable(bracket: &Bracket) -> Vec<Source> {
    bracket.ends().filter_map(|end| end.verdict.proved()?.to_go_on_from()).collect()
}

/// Whether the bracket has an end that none of the leads gave it.
pub fn is_new(bracket: &Bracket, leads: &[Lead]) -> bool {
    let is_from = |end: &Verification, lead: &Lead| {
        lead.delta == *end.question.delta()
            && end.verdict.proved().is_some_and(|it| {
                it.evidence_text() == lead.evidence.text
                    && lead.proof.as_ref().is_none_or(|proof| it.proof() == Some(&proof.text))
            })
    };
    bracket.ends().any(|end| !leads.iter().any(|lead| is_from(end, lead)))
}

/// Whether `new` proves all that `old` does.
pub fn keeps_up(new: &Point, old: &Point) -> bool {
    crate::exact::keeps_up([&new.leaks_at, &new.opaque_at], [&old.leaks_at, &old.opaque_at])
}

/// `blank` with what is proved of the question. `delta` is the one that the user asks about.
pub fn summary(
    blank: &Point,
    question: &Question,
    bracket: &Bracket,
    delta: Option<&Rational>,
) -> Point {
    let (lower, upper, asked) = (bracket.leaks_at(), bracket.opaque_at(), asked(question));
    let proved = || bracket.ends().filter_map(|end| end.verdict.proved());
    Point {
        status: match (lower, upper) {
            _ if bracket.is_settled() => PointStatus::Narrow,
            (None, None) => PointStatus::Undecided,
            _ => PointStatus::Wide,
        },
        leaks_at: lower.map(exact),
        opaque_at: upper.map(exact),
        always_leaks: bracket.always_leaks,
        assurance: proved()
            .filter_map(|it| it.assurance())
            .max_by_key(|it| *it != Assurance::Exact),
        delta: delta.map(exact),
        verdict: match delta {
            Some(delta) if upper.is_some_and(|upper| upper <= delta) => Verdict::Opaque,
            Some(delta) if bracket.always_leaks || lower >= Some(delta) => Verdict::NotOpaque,
            _ => Verdict::Unknown,
        },
        is_factor: asked.delta_per_output.is_some(),
        notion: Some(asked.notion),
        look_back: asked.look_back,
        horizon: asked.horizon,
        note: asked.note,
        approximations: proved().flat_map(|it| it.model_errors.clone()).collect(),
        ..blank.clone()
    }
}
