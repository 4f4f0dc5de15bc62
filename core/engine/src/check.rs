//! Judges evidence that someone brings.

use std::{sync::Arc, time::Duration};

use opacert_kernel::Rejection;
use opacert_leak::Following;

use crate::{
    Assurance, Engine, Error, Event, Judgement, Question, Source, Stop, Validity, effort,
    examination::{Examination, Watcher},
    solvers::CrossCheck,
};

impl Engine {
    /// Decides every obligation of a certificate or a witness, and has the solvers cross-check.
    /// The judgement's question is about a finer model if the first one left a doubt.
    ///
    /// One step of the work on a large problem can overrun `stop`, and the caller may not wait. So
    /// `watcher` sees the judgement so far, from any thread, each time that an obligation is refuted
    /// and once the evidence is known to be valid.
    pub fn check(
        &self,
        question: &Question,
        evidence: &Source,
        watcher: impl Fn(&Judgement) + Send + Sync + 'static,
        stop: Stop,
    ) -> Result<Judgement, Error> {
        // A proof about an approximation is no finding until it has survived.
        let is_exact = question.approximated().is_empty();
        let watcher: Watcher = Arc::new(move |so_far: &Judgement| {
            if is_exact || so_far.assurance().is_none() {
                watcher(so_far);
            }
        });
        let check = |question: &Question| -> Result<Judgement, Error> {
            let mut judgement =
                self.check_on_the_model(question, evidence, watcher.clone(), stop)?;
            self.require_real_violation(&mut judgement, stop);
            self.require_survival(question, &mut judgement, Some(effort::BACKING), stop)?;
            Ok(judgement)
        };
        let mut judgement = check(question)?;
        for _ in 0..effort::MOST_REFINEMENTS {
            let finer =
                judgement.doubt().and_then(|it| self.refined(judgement.question(), it, stop));
            match finer.map(|finer| check(&finer)) {
                Some(Err(error @ Error::Internal(_))) => return Err(error),
                Some(Ok(again)) if !stop.is_due() || again.assurance().is_some() => {
                    judgement = again
                }
                _ => break,
            }
        }
        Ok(judgement)
    }

    fn check_on_the_model(
        &self,
        question: &Question,
        evidence: &Source,
        watcher: Watcher,
        stop: Stop,
    ) -> Result<Judgement, Error> {
        let mut examination = Examination::open(question, evidence, stop)?;
        examination.watcher = Some(watcher);
        self.vet_settings(stop)?;
        let panel = self.panel(stop)?;
        self.report(Event::Stage("checking the evidence"));
        examination.attack(self.settings.seed, stop);
        let threads = self.threads();
        if self.settings.assurance == Assurance::Solvers {
            self.assure(&panel, &mut examination, stop)?;
            examination.conclude(threads).map_err(Error::own_proof_rejected)?;
            return Ok(examination.judgement);
        }
        if examination.following() == Following::Second {
            examination.look(Some(effort::FIRST_LOOK), threads, stop);
        }
        examination.follow(None, threads, stop);
        let begin = |examination: &Examination| {
            // The solvers may refute it while the prover is too busy to listen.
            let mut copy = (examination.judgement.validity() == Validity::Undecided)
                .then(|| examination.clone());
            CrossCheck::begin(panel.clone(), examination.queries.clone(), move |report| {
                copy.iter_mut().for_each(|examination| examination.take_refutations(report));
            })
        };
        let beside = (threads > 1).then(|| begin(&examination));
        decide_all(&mut examination, threads, stop);
        examination.conclude(threads).map_err(Error::own_proof_rejected)?;
        let report = match beside {
            Some(cross_check) => self.wait_for(cross_check, Duration::ZERO, stop),
            // The solvers cannot change a refutation, so they get no longer for the prover's time.
            None if examination.is_refuted() => {
                self.wait_for(begin(&examination), Duration::ZERO, stop)
            }
            None => self.wait_for(begin(&examination), examination.judgement.proving_time(), stop),
        };
        if examination.judgement.assurance().is_none() {
            examination.take_refutations(&report);
            examination.conclude(threads).map_err(Error::own_proof_rejected)?;
        }
        self.compare(&mut examination.judgement, report)?;
        Ok(examination.judgement)
    }

    /// Replays a stored proof, with no prover, solver or plugin. A proof that the kernel rejects
    /// is bad input.
    pub fn replay(
        &self,
        question: &Question,
        evidence: &Source,
        proof: Source,
    ) -> Result<Judgement, Error> {
        self.replay_unless(question, evidence, proof, |_, _| false)
    }

    /// [`Self::replay`], but evidence is invalid if an obligation that the kernel decides by a list
    /// of states is false. The proof has no part in such a one.
    pub fn check_by_proof(
        &self,
        question: &Question,
        evidence: &Source,
        proof: Source,
        stop: Stop,
    ) -> Result<Judgement, Error> {
        let mut judgement = self.replay_unless(question, evidence, proof, |examination, why| {
            matches!(why, Rejection::Unfinished(_)) && examination.refute_by_listing(stop)
        })?;
        self.require_real_violation(&mut judgement, stop);
        Ok(judgement)
    }

    fn replay_unless(
        &self,
        question: &Question,
        evidence: &Source,
        proof: Source,
        is_refuted: impl FnOnce(&mut Examination, &Rejection) -> bool,
    ) -> Result<Judgement, Error> {
        let name = proof.name();
        let refuse = |why| Error::Input(format!("{name} is refused: {why}"));
        let parsed = proof.text.parse().map_err(refuse)?;
        let mut examination = Examination::of_proof(question, evidence, &parsed)?;
        self.report(Event::Stage("replaying the proof"));
        match examination.judgement.replay(proof.text, self.threads()) {
            Err(why) if !is_refuted(&mut examination, &why) => Err(refuse(why)),
            _ => Ok(examination.judgement),
        }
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
        let threads = self.threads();
        let mut examination = Examination::open(question, evidence, stop)?;
        examination.attack(self.settings.seed, stop);
        examination.look(seconds, threads, stop);
        examination.conclude(threads).map_err(Error::own_proof_rejected)?;
        Ok(examination.judgement)
    }
}

/// No query may use up the time of those after it, one of which may be easy to refute.
fn decide_all(examination: &mut Examination, threads: usize, stop: Stop) {
    let open = examination.open_queries();
    let mut left = effort::AFTER_REFUTATION;
    for &index in &open {
        let stop = if open.last() == Some(&index) { stop } else { stop.share(0.7) };
        // One that holds out so leaves half of what there is to the rest.
        let brief = examination.is_refuted().then_some(left / 2.0);
        let spent = examination.decide(index, brief, threads, stop);
        left -= brief.map_or(0.0, |brief| spent.min(brief));
    }
}
