//! Judges evidence that someone brings.

use std::{sync::Arc, time::Duration};

use opacert_kernel::Rejection;

use crate::{
    Assurance, Engine, Error, Event, Judgement, Question, Source, Stop, Validity, effort,
    solvers::Hearing,
    trial::{Trial, Watcher},
};

impl Engine {
    /// Decides every obligation of a certificate or a witness, and has the solvers cross-check.
    pub fn check(
        &self,
        question: &Question,
        evidence: &Source,
        stop: Stop,
    ) -> Result<Judgement, Error> {
        self.check_watched(question, evidence, |_| {}, stop)
    }

    /// [`Self::check`] for a caller that may not wait for its end, since one step of the work on a
    /// large problem can overrun `stop`. From any thread, `watcher` sees the judgement so far each
    /// time that an obligation is refuted, and once the evidence is known to be valid.
    pub fn check_watched(
        &self,
        question: &Question,
        evidence: &Source,
        watcher: impl Fn(&Judgement) + Send + Sync + 'static,
        stop: Stop,
    ) -> Result<Judgement, Error> {
        // A proof about an approximation is no finding until it has survived.
        let is_exact = question.approximated().is_empty();
        let watcher = move |so_far: &Judgement| {
            if is_exact || so_far.assurance().is_none() {
                watcher(so_far);
            }
        };
        let mut judgement = self.check_on_the_model(question, evidence, Arc::new(watcher), stop)?;
        self.require_survival(question, &mut judgement, Some(effort::BACKING), stop)?;
        Ok(judgement)
    }

    fn check_on_the_model(
        &self,
        question: &Question,
        evidence: &Source,
        watcher: Watcher,
        stop: Stop,
    ) -> Result<Judgement, Error> {
        let mut trial = Trial::open(question, evidence)?;
        trial.watcher = Some(watcher);
        self.vet_settings(stop)?;
        let panel = self.panel(stop)?;
        self.report(Event::Stage("checking the evidence"));
        trial.attack(self.settings.seed, stop);
        let threads = self.settings.threads.get();
        if self.settings.assurance == Assurance::Solvers {
            self.assure(&panel, &mut trial, stop)?;
            trial.conclude(question, threads).map_err(own_proof_rejected)?;
            return Ok(trial.judgement);
        }
        let begin = |trial: &Trial| {
            // The solvers may refute it while the prover is too busy to listen.
            let mut copy = (trial.judgement.validity == Validity::Undecided).then(|| trial.clone());
            Hearing::begin(panel.clone(), trial.queries.clone(), move |report| {
                copy.iter_mut().for_each(|trial| trial.take_refutations(report));
            })
        };
        let beside = (threads > 1).then(|| begin(&trial));
        decide_all(&mut trial, threads, stop);
        trial.conclude(question, threads).map_err(own_proof_rejected)?;
        let report = match beside {
            Some(hearing) => self.hear_out(hearing, Duration::ZERO, stop),
            None => self.hear_out(begin(&trial), trial.judgement.proving_time(), stop),
        };
        if trial.judgement.assurance().is_none() {
            trial.take_refutations(&report);
            trial.conclude(question, threads).map_err(own_proof_rejected)?;
        }
        self.confront(&mut trial.judgement, report)?;
        Ok(trial.judgement)
    }

    /// Replays a stored proof, with no prover, solver or plugin. A proof that the kernel rejects
    /// is bad input.
    pub fn replay(
        &self,
        question: &Question,
        evidence: &Source,
        proof: Source,
    ) -> Result<Judgement, Error> {
        let mut trial = Trial::open(question, evidence)?;
        self.report(Event::Stage("replaying the proof"));
        let name = proof.name();
        trial
            .replay(question, proof.text, self.settings.threads.get())
            .map_err(|why| Error::Input(format!("{name} is refused: {why}")))?;
        Ok(trial.judgement)
    }

    /// A quick, exact judgement, with no cross-check. It ends at the first refutation, and gives
    /// each obligation about `seconds` of work, counted and not clocked.
    pub(crate) fn judge(
        &self,
        question: &Question,
        evidence: &Source,
        seconds: Option<f64>,
        stop: Stop,
    ) -> Result<Judgement, Error> {
        let threads = self.settings.threads.get();
        let mut trial = Trial::open(question, evidence)?;
        trial.attack(self.settings.seed, stop);
        trial.look(seconds, threads, stop);
        trial.conclude(question, threads).map_err(own_proof_rejected)?;
        Ok(trial.judgement)
    }
}

/// No query may use up the time of those after it, one of which may be easy to refute.
fn decide_all(trial: &mut Trial, threads: usize, stop: Stop) {
    let open = trial.open_queries();
    for &index in &open {
        let stop = if open.last() == Some(&index) { stop } else { stop.share(0.7) };
        let brief = effort::nodes(&trial.queries[index], effort::AFTER_REFUTATION);
        trial.decide(index, &stop.budget(trial.is_refuted().then_some(brief), threads));
    }
}

pub(crate) fn own_proof_rejected(why: Rejection) -> Error {
    Error::Internal(format!("the kernel rejected the prover's proof: {why}"))
}
