//! Evidence on its way to a judgement. It can be put aside and taken up again.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use opacert_kernel::{Derivation, Proof, Rejection};
use opacert_leak::{Following, curved_terms};
use opacert_model::{Counterexample, Evidence, Obligation, Query};
use opacert_numeric::Tape;
use opacert_prover::{Outcome, Progress, Reason, attack};

use crate::{
    Error, Finding, Judgement, QueryStatus, Question, Source, Stop, Validity, Violation, effort,
    proving::{go_on_within, is_for_lack_of_work},
};

pub(crate) type Watcher = Arc<dyn Fn(&Judgement) + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Examination {
    pub queries: Vec<Query>,
    /// Its findings go with the queries, by position.
    pub judgement: Judgement,
    derivations: Vec<(String, Derivation)>,
    /// How far the prover has got with each query.
    progress: Vec<Progress>,
    /// Whether a longer look would not help, or must not: a dispute is never forgotten.
    pub is_stuck: bool,
    /// Hears at once of each refutation, and that the evidence is valid.
    pub watcher: Option<Watcher>,
}

impl Examination {
    /// A long witness of a linear plant is tried on its computed claim at once. It is unrolled only
    /// if that fails, and the result would not be huge. A very long one of another plant is first
    /// given a short try on its flowpipe.
    pub fn open(question: &Question, source: &Source, stop: Stop) -> Result<Self, Error> {
        let (judgement, problem) = (Judgement::new(question, source)?, question.problem());
        if let Some(listed) = Self::listed(&judgement, stop) {
            return Ok(listed);
        }
        let terms = match judgement.evidence() {
            Evidence::Witness(witness) => effort::unrolled_terms(problem, witness),
            _ => 0,
        };
        if terms > effort::UNROLLED.0
            && let Some(queries) = judgement.evidence().computed_claim(problem)
        {
            let mut computed = Self::of_claim(judgement.clone(), queries);
            computed.look(Some(effort::COMPUTED), 1, stop);
            if computed.is_refuted()
                || computed.open_queries().is_empty()
                || terms > effort::UNROLLED.1
            {
                return Ok(computed);
            }
        }
        if let Evidence::Witness(witness) = judgement.evidence()
            && curved_terms(problem, witness) > effort::UNROLLED_CURVES
            && let Some(queries) = judgement.evidence().followed_claim(problem)
        {
            let mut followed = Self::of_claim(judgement.clone(), queries);
            followed.look_at_each(Some(effort::FIRST_FLOWPIPE_LOOK), 1, stop);
            if followed.open_queries().is_empty() {
                return Ok(followed);
            }
        }
        let queries = judgement.evidence().claim(problem);
        Ok(Self::of_claim(judgement, queries))
    }

    /// A witness of a finite system, if listing its decoys settles whether it has one. With a state
    /// that is no mode they may grow past counting, so that gets only a first look.
    fn listed(judgement: &Judgement, stop: Stop) -> Option<Self> {
        let problem = judgement.question().problem();
        let mut listed =
            Self::of_claim(judgement.clone(), judgement.evidence().listed_claim(problem)?);
        let last = listed.queries.len() - 1;
        listed.decide(last, (!problem.has_only_modes()).then_some(effort::FIRST_LOOK), 1, stop);
        (!listed.judgement.findings[last].is_open()).then_some(listed)
    }

    /// In the form that the model's definedness was shown in, and with those derivations.
    fn of_claim(judgement: Judgement, claim: Vec<Query>) -> Self {
        let question = judgement.question().clone();
        let definedness = &question.origin.definedness;
        let mut opened = Self::of(judgement, definedness.applied(question.problem(), claim));
        definedness.derivations.iter().cloned().for_each(|(name, it)| opened.adopt(name, it));
        opened
    }

    /// For a stored proof, with the claim that it is about.
    pub fn of_proof(question: &Question, source: &Source, proof: &Proof) -> Result<Self, Error> {
        let judgement = Judgement::new(question, source)?;
        let queries = proof.queries(question.problem(), judgement.evidence());
        Ok(Self::of(judgement, queries))
    }

    fn of(mut judgement: Judgement, queries: Vec<Query>) -> Self {
        let unexamined = |query: &Query| Finding {
            name: query.name.clone(),
            obligation: query.obligation,
            status: QueryStatus::Skipped,
            time: Duration::ZERO,
        };
        judgement.findings = queries.iter().map(unexamined).collect();
        let progress = queries.iter().map(|_| Progress::default()).collect();
        Self {
            queries,
            judgement,
            derivations: Vec::new(),
            progress,
            is_stuck: false,
            watcher: None,
        }
    }

    pub fn is_refuted(&self) -> bool {
        self.judgement.validity() == Validity::Invalid
    }

    /// The positions of the queries that are neither shown nor refuted.
    pub fn open_queries(&self) -> Vec<usize> {
        (0..self.queries.len()).filter(|index| self.judgement.findings[*index].is_open()).collect()
    }

    /// Tries to refute each open query cheaply.
    pub fn attack(&mut self, seed: u64, stop: Stop) {
        for index in self.open_queries().into_iter().take_while(|_| !stop.is_due()) {
            if let Some(found) = attack(&self.queries[index], seed, effort::SAMPLES) {
                self.refute(index, found);
            }
        }
    }

    /// Decides the queries that go through a list of states, and answers whether one is false.
    pub fn refute_by_listing(&mut self, stop: Stop) -> bool {
        for index in self.open_queries() {
            if self.queries[index].listing.is_some() {
                self.decide(index, None, 1, stop);
            }
        }
        self.is_refuted()
    }

    /// Gives the prover about that long for each open query, until one is refuted. Once one has
    /// held out, the rest get no more than a first look. Returns the nominal seconds spent.
    pub fn look(&mut self, seconds: Option<f64>, threads: usize, stop: Stop) -> f64 {
        let mut spent = 0.0;
        if self.following() == Following::Second {
            let first = seconds.unwrap_or(f64::INFINITY).min(effort::FIRST_LOOK);
            spent += self.look_at_each(Some(first), threads, stop);
            if seconds == Some(first) {
                return spent + self.follow(seconds, threads, stop);
            }
        }
        spent += self.follow(seconds, threads, stop);
        spent + self.look_at_each(seconds, threads, stop)
    }

    /// Whether and when a flowpipe may take the place of an unrolled `no-decoy` that is still open.
    pub fn following(&self) -> Following {
        let is_open = |it: &Finding| it.name == Obligation::NoDecoy.name() && it.is_open();
        match self.judgement.evidence() {
            Evidence::Witness(witness)
                if !self.is_refuted() && self.judgement.findings.iter().any(is_open) =>
            {
                Following::of(self.judgement.question().problem(), witness)
            }
            _ => Following::Never,
        }
    }

    /// Changes to the claim with a flowpipe if that is proved. Returns the nominal seconds spent.
    pub fn follow(&mut self, seconds: Option<f64>, threads: usize, stop: Stop) -> f64 {
        let is_worth_it = self.following() != Following::Never;
        let Some(mut followed) = is_worth_it.then(|| self.followed()).flatten() else { return 0.0 };
        let (most, share) = effort::FOLLOWING;
        let spent = followed.look_at_each(seconds.or(Some(most)), threads, stop.share(share));
        if followed.open_queries().is_empty() {
            *self = followed;
        }
        spent
    }

    fn followed(&self) -> Option<Self> {
        let claim =
            self.judgement.evidence().followed_claim(self.judgement.question().problem())?;
        Some(Self {
            watcher: self.watcher.clone(),
            ..Self::of_claim(self.judgement.clone(), claim)
        })
    }

    /// Takes the derivations of a leak, in the form of claim that they are for.
    pub fn adopt_all(&mut self, derivations: Vec<(String, Derivation)>) {
        if derivations.iter().any(|(name, _)| name == Query::NO_DECOY_FOLLOWED)
            && let Some(followed) = self.followed()
        {
            *self = followed;
        }
        derivations.into_iter().for_each(|(name, derivation)| self.adopt(name, derivation));
    }

    fn look_at_each(&mut self, mut seconds: Option<f64>, threads: usize, stop: Stop) -> f64 {
        let mut spent = 0.0;
        for index in self.open_queries() {
            if self.is_refuted() {
                break;
            }
            spent += self.decide(index, seconds, threads, stop);
            if self.judgement.findings[index].is_open() {
                seconds = seconds.map(|seconds| seconds.min(effort::FIRST_LOOK));
            }
        }
        spent
    }

    /// Returns the nominal seconds spent.
    pub fn decide(
        &mut self,
        index: usize,
        seconds: Option<f64>,
        threads: usize,
        stop: Stop,
    ) -> f64 {
        let (query, started) = (&self.queries[index], Instant::now());
        let (outcome, spent) =
            go_on_within(query, &mut self.progress[index], seconds, threads, stop);
        self.judgement.findings[index].time += started.elapsed();
        match outcome {
            Outcome::Proved(derivation) => self.adopt(query.name.clone(), derivation),
            Outcome::Refuted(found) => self.refute(index, found),
            Outcome::Undecided(reason) => {
                self.is_stuck |= !is_for_lack_of_work(&reason);
                self.judgement.findings[index].status = QueryStatus::Undecided(say(query, &reason));
            }
        }
        spent
    }

    /// Takes a derivation for the query of that name. Nothing rests on it until it is replayed.
    pub fn adopt(&mut self, name: String, derivation: Derivation) {
        let mut open = self.judgement.findings.iter_mut().filter(|one| one.is_open());
        if let Some(finding) = open.find(|one| one.name == name) {
            finding.status = QueryStatus::Proved;
            self.derivations.push((name, derivation));
        }
    }

    /// Takes the solvers' counterexamples, which have been replayed exactly.
    pub fn take_refutations(&mut self, report: &opacert_milp::Report) {
        for (index, row) in report.rows.iter().enumerate() {
            if let opacert_milp::Finding::Refuted(found) = &row.finding
                && self.judgement.findings[index].violation().is_none()
            {
                self.refute(index, found.clone());
            }
        }
    }

    fn refute(&mut self, index: usize, counterexample: Counterexample) {
        let query = &self.queries[index];
        let point: Vec<f64> = counterexample.point.iter().map(|at| at.value.to_f64()).collect();
        let margin = Tape::new(&query.graph, [query.conclusion.0]).run(&point).value(0);
        let amount = if margin.is_finite() && margin < 0.0 { -margin } else { 0.0 };
        let violation = Violation { counterexample, amount };
        self.judgement.findings[index].status = QueryStatus::Refuted(violation);
        self.announce();
    }

    fn announce(&self) {
        if let Some(watcher) = &self.watcher {
            let mut so_far = self.judgement.clone();
            withdraw_where_undefined(&mut so_far.findings);
            watcher(&so_far);
        }
    }

    /// If nothing is open or refuted, has the kernel replay what the prover found. If the kernel
    /// rejects any of it, none of it counts.
    pub fn conclude(&mut self, threads: usize) -> Result<(), Rejection> {
        if self.is_refuted() {
            withdraw_where_undefined(&mut self.judgement.findings);
            return Ok(());
        }
        let findings = &self.judgement.findings;
        let leans_on_solvers = findings.iter().any(|one| one.status == QueryStatus::Bounded);
        let disputed = leans_on_solvers && !self.judgement.cross_check.disagreements.is_empty();
        if disputed || findings.iter().any(Finding::is_open) {
            return Ok(());
        }
        let derivations = std::mem::take(&mut self.derivations);
        let replayed = if leans_on_solvers {
            self.judgement.replay_the_rest(&derivations)
        } else {
            let (problem, evidence) =
                (self.judgement.question().problem(), self.judgement.evidence());
            self.judgement.replay(Proof::new(problem, evidence, derivations).to_string(), threads)
        };
        replayed.inspect(|()| self.announce()).inspect_err(|_| {
            self.is_stuck = true;
            for one in self.judgement.findings.iter_mut() {
                if one.status == QueryStatus::Proved {
                    one.status = QueryStatus::Undecided("the kernel rejected the proof".into());
                }
            }
        })
    }
}

/// A proof about formulas that are undefined somewhere means nothing. A violation still does.
fn withdraw_where_undefined(findings: &mut [Finding]) {
    let undefined =
        |one: &Finding| one.obligation == Obligation::Defined && one.violation().is_some();
    if findings.iter().any(undefined) {
        let later = findings.iter_mut().filter(|one| one.obligation > Obligation::Defined);
        for finding in later.filter(|finding| finding.violation().is_none()) {
            finding.status = QueryStatus::Skipped;
        }
    }
}

fn say(query: &Query, reason: &Reason) -> String {
    let Reason::Stuck(point) = reason else { return reason.to_string() };
    let coordinates = query.variables.iter().zip(point);
    let near: Vec<_> = coordinates.map(|(at, value)| format!("{} = {value:.6}", at.name)).collect();
    format!("{reason}, near {}", near.join(", "))
}
