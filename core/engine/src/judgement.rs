//! What was found out about a piece of evidence.
//!
//! Only this file can make evidence valid. It has the kernel replay a proof against the judgement's
//! own question and evidence, neither of which can be changed afterwards.

use std::time::{Duration, Instant};

use opacert_kernel::{Accepted, Derivation, Rejection, replay_on, replay_query};
use opacert_model::{Counterexample, Evidence, Obligation, Problem, Query};

use crate::{Assurance, Doubt, Error, ModelError, Question, Source, Validity};

/// What valid evidence rests on.
#[derive(Clone, Debug)]
enum Grounds {
    /// With the very text that the kernel accepted.
    Exact(Accepted, String),
    Solvers,
}

#[derive(Clone, Debug)]
pub struct Judgement {
    question: Question,
    evidence_text: String,
    evidence: Evidence,
    grounds: Option<Grounds>,
    /// One per query of the claim.
    pub findings: Vec<Finding>,
    /// How long the kernel took to read and replay it.
    pub replay_time: Duration,
    /// What the solvers said, if they were asked.
    pub cross_check: opacert_milp::Report,
    /// What the verdict survived, if the model is an approximation.
    pub model_errors: Vec<ModelError>,
    doubt: Option<Doubt>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The obligation's name, and the part of it after `/`.
    pub name: String,
    pub obligation: Obligation,
    pub status: QueryStatus,
    /// Spent by the prover.
    pub time: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub enum QueryStatus {
    Proved,
    /// The solvers vouch for it; see [`Assurance::Solvers`].
    Bounded,
    Refuted(Violation),
    /// With the reason.
    Undecided(String),
    /// It was not examined, or has no meaning since a formula is undefined.
    Skipped,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    /// Replayed in exact arithmetic.
    pub counterexample: Counterexample,
    /// About how far the conclusion is from holding there; 0 where that has no measure.
    pub amount: f64,
}

impl Judgement {
    /// Reads the evidence, with no finding yet.
    pub(crate) fn new(question: &Question, source: &Source) -> Result<Self, Error> {
        Ok(Self {
            evidence: question.read_evidence(source)?,
            question: question.clone(),
            evidence_text: source.text.clone(),
            grounds: None,
            findings: Vec::new(),
            replay_time: Duration::ZERO,
            cross_check: opacert_milp::Report::default(),
            model_errors: Vec::new(),
            doubt: None,
        })
    }

    /// The only way to `exact`.
    pub(crate) fn replay(&mut self, proof: String, threads: usize) -> Result<(), Rejection> {
        let started = Instant::now();
        let accepted =
            replay_on(threads, self.question.problem(), &self.evidence, &proof.parse()?)?;
        self.replay_time = started.elapsed();
        self.findings.iter_mut().for_each(|finding| finding.status = QueryStatus::Proved);
        self.grounds = Some(Grounds::Exact(accepted, proof));
        Ok(())
    }

    /// The only way to `solvers`: each query of the claim that they do not vouch for is replayed.
    pub(crate) fn replay_the_rest(
        &mut self,
        derivations: &[(String, Derivation)],
    ) -> Result<(), Rejection> {
        for query in self.claim() {
            let is_bounded =
                |it: &Finding| it.name == query.name && it.status == QueryStatus::Bounded;
            if query.is_computed() || !self.findings.iter().any(is_bounded) {
                let found = derivations.iter().find(|(name, _)| *name == query.name);
                replay_query(&query, found.map_or(&Derivation::default(), |(_, it)| it))?;
            }
        }
        self.grounds = Some(Grounds::Solvers);
        Ok(())
    }

    /// Makes it undecided, though it is valid or invalid for the model.
    pub(crate) fn withhold(&mut self, doubt: Doubt) {
        (self.grounds, self.doubt) = (None, Some(doubt));
        self.model_errors.clear();
        for refuted in self.findings.iter_mut().filter(|it| it.violation().is_some()) {
            refuted.status = QueryStatus::Undecided("it fails within the model's error".into());
        }
    }

    /// What the evidence was judged for.
    pub fn question(&self) -> &Question {
        &self.question
    }

    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// Whether a part of its claim is a recurrence or a flowpipe, which only the kernel can judge.
    pub(crate) fn is_computed(&self) -> bool {
        self.rests_on_flowpipe()
            || self.findings.iter().any(|finding| finding.name.ends_with(Query::COMPUTED))
    }

    /// Whether it is a linear plant's, whose transient the kernel carries forward.
    pub(crate) fn is_transient(&self) -> bool {
        self.is_computed() && !self.rests_on_flowpipe()
    }

    /// Whether it is a witness whose decoys are followed in a flowpipe.
    pub(crate) fn is_followed(&self) -> bool {
        self.findings.iter().any(|finding| finding.name == Query::NO_DECOY_FOLLOWED)
    }

    /// Whether it is about a finite system, whose states the kernel goes through.
    pub(crate) fn is_listed(&self) -> bool {
        self.findings.iter().any(|finding| finding.name.rsplit('/').next() == Some(Query::LISTED))
    }

    /// Whether its runs are carried forward in cells, by one long proof. A catalogue's are too.
    pub(crate) fn rests_on_flowpipe(&self) -> bool {
        matches!(&self.evidence, Evidence::Certificate(it) if it.is_flowpipe)
            || matches!(self.evidence, Evidence::Catalogue(_))
    }

    /// The queries of its findings; or those of the same form, for other evidence and problem.
    pub(crate) fn claim_of(&self, evidence: &Evidence, problem: &Problem) -> Option<Vec<Query>> {
        let claim = match evidence {
            Evidence::Witness(_) if self.is_computed() => evidence.computed_claim(problem)?,
            Evidence::Witness(_) if self.is_followed() => evidence.followed_claim(problem)?,
            Evidence::Witness(_) if self.is_listed() => evidence.listed_claim(problem)?,
            _ => evidence.claim(problem),
        };
        let is_on_runs = self.findings.iter().any(|it| it.name == Query::DEFINED_ON_RUNS);
        Some(if is_on_runs { problem.on_runs(claim) } else { claim })
    }

    pub(crate) fn claim(&self) -> Vec<Query> {
        self.claim_of(&self.evidence, self.question.problem()).expect("its findings came from it")
    }

    /// The evidence file, from which the evidence was read.
    pub fn evidence_text(&self) -> &str {
        &self.evidence_text
    }

    pub(crate) fn source(&self) -> Source {
        Source::new("the evidence", self.evidence_text.clone())
    }

    /// Its evidence, unless that is a linear plant's, which is found anew sooner than it is mended.
    pub(crate) fn to_go_on_from(&self) -> Option<Source> {
        (!self.is_transient()).then(|| self.source())
    }

    /// Invalid evidence says nothing about the system.
    pub fn validity(&self) -> Validity {
        match self.grounds {
            _ if self.findings.iter().any(|it| it.violation().is_some()) => Validity::Invalid,
            Some(_) => Validity::Valid,
            None => Validity::Undecided,
        }
    }

    /// `None` unless it is valid.
    pub fn assurance(&self) -> Option<Assurance> {
        match self.grounds.as_ref().filter(|_| self.validity() == Validity::Valid)? {
            Grounds::Exact(..) => Some(Assurance::Exact),
            Grounds::Solvers => Some(Assurance::Solvers),
        }
    }

    /// The kernel's word, and the very text that it accepted.
    pub fn accepted(&self) -> Option<(&Accepted, &str)> {
        let Some(Grounds::Exact(accepted, proof)) = &self.grounds else { return None };
        Some((accepted, proof))
    }

    pub fn proof(&self) -> Option<&str> {
        self.accepted().map(|(_, proof)| proof)
    }

    /// Why it is undecided, though it is valid or invalid for the model.
    pub fn doubt(&self) -> Option<&Doubt> {
        self.doubt.as_ref()
    }

    /// The first violation of each obligation that was refuted.
    pub fn violations(&self) -> Vec<&Violation> {
        let mut violations: Vec<_> = self.findings.iter().filter_map(Finding::violation).collect();
        violations.dedup_by_key(|violation| violation.counterexample.obligation);
        violations
    }

    /// How long the prover worked on it.
    pub fn proving_time(&self) -> Duration {
        self.findings.iter().map(|finding| finding.time).sum()
    }

    /// The largest violation, and its obligation.
    pub fn worst(&self) -> Option<(Obligation, f64)> {
        let violations = self.findings.iter().filter_map(Finding::violation);
        let worst = violations.max_by(|a, b| a.amount.total_cmp(&b.amount))?;
        Some((worst.counterexample.obligation, worst.amount))
    }
}

impl Finding {
    pub fn violation(&self) -> Option<&Violation> {
        if let QueryStatus::Refuted(violation) = &self.status { Some(violation) } else { None }
    }

    pub(crate) fn is_open(&self) -> bool {
        matches!(self.status, QueryStatus::Undecided(_) | QueryStatus::Skipped)
    }
}
