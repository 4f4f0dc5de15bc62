//! Brackets the δ at which the verdict turns.
//!
//! One search for leaks runs throughout, since a run that is hard to imitate is so at any δ. The
//! learners are asked at one δ after another, first where success would close the bracket.

mod bracket;
mod leaking;
mod opaque;
mod scale;

use std::time::Instant;

use opacert_model::Rational;

pub use bracket::{Attempt, Bracket, End};

use crate::{Engine, Error, Question, Round, Stop, Verdict, Verification};

/// The learners' work at each δ in the first pass, in nominal seconds, and its growth by pass.
const FIRST_EFFORT: f64 = 1.0;
const GROWTH: f64 = 3.0;
/// The work on leaks before each δ that the learners are asked at, as a share of theirs.
const LEAK_SHARE: f64 = 0.3;
/// The share of the time that the search may take. The rest is for the cross-check.
const SEARCH_SHARE: f64 = 0.97;

struct Narrowing<'a> {
    engine: &'a Engine,
    question: &'a Question,
    stop: Stop<'a>,
    bracket: Bracket,
    watcher: &'a mut dyn FnMut(&Bracket),
    started: Instant,
    hunt: opacert_leak::Search,
    /// A δ from which on the outputs are close whatever the states, if one is known.
    ceiling: Option<Rational>,
    /// The work for each attempt in this pass.
    effort: f64,
    /// The values at which a leak could not be proved in this pass.
    unproved: Vec<Rational>,
}

impl Engine {
    /// Narrows the bracket to `precision`, by default 1% of its upper end, or until `stop` is due.
    /// `watcher` sees it each time that it narrows. The question's own δ is only a first guess.
    pub fn bound(
        &self,
        question: &Question,
        precision: Option<Rational>,
        watcher: &mut dyn FnMut(&Bracket),
        stop: Stop,
    ) -> Result<Bracket, Error> {
        self.vet_settings(stop)?;
        self.panel(stop)?;
        // With a δ for each output, this is the problem whose δ is the factor on them all.
        let unit = question.at(Rational::ONE)?;
        let first = unit.problem().with_delta(question.delta().clone());
        let mut narrowing = Narrowing {
            engine: self,
            question,
            stop: stop.share(SEARCH_SHARE),
            bracket: Bracket::new(precision),
            watcher,
            started: Instant::now(),
            hunt: opacert_leak::Search::new(&first, self.settings.seed),
            ceiling: scale::ceiling(unit.problem()),
            effort: FIRST_EFFORT,
            unproved: Vec::new(),
        };
        while !narrowing.is_over() {
            narrowing.pass()?;
        }
        let mut bracket = narrowing.bracket;
        for End { question, verification } in bracket.leaks.iter_mut().chain(&mut bracket.opaque) {
            if let Verdict::Opaque(proved) | Verdict::NotOpaque(proved) = &mut verification.verdict
            {
                self.cross_check(question, proved, stop)?;
            }
        }
        Ok(bracket)
    }
}

impl Narrowing<'_> {
    fn is_over(&self) -> bool {
        self.bracket.is_settled() || self.stop.is_due()
    }

    fn pass(&mut self) -> Result<(), Error> {
        let mut failures = Vec::new();
        loop {
            self.raise_lower_end(LEAK_SHARE * self.effort)?;
            let Some(delta) = self.next_probe(&failures).filter(|_| !self.is_over()) else { break };
            if !self.lower_upper_end(&delta)? {
                failures.push(delta);
            }
        }
        self.effort *= GROWTH;
        self.unproved.clear();
        Ok(())
    }

    fn note(&mut self, delta: &Rational, verdict: &'static str) {
        let seconds = self.started.elapsed().as_secs_f64();
        self.bracket.attempts.push(Attempt { delta: delta.clone(), verdict, seconds });
    }

    /// Makes a proved verdict an end of the bracket. It must lie inside the present one.
    fn settle(
        &mut self,
        question: Question,
        verdict: Verdict,
        found: (Option<String>, Vec<Round>),
    ) {
        let (delta, (learner, rounds)) = (question.delta().clone(), found);
        self.note(&delta, verdict.name());
        let leaks = matches!(verdict, Verdict::NotOpaque(_));
        let end = Some(End { question, verification: Verification { verdict, learner, rounds } });
        if leaks {
            self.bracket.always_leaks = self.ceiling.as_ref().is_some_and(|top| delta >= *top);
            self.bracket.leaks = end;
        } else {
            self.bracket.opaque = end;
        }
        (self.watcher)(&self.bracket);
    }
}
