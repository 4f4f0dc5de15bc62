//! Brackets the δ at which the verdict turns.
//!
//! One search for leaks runs throughout, since a run that is hard to imitate is so at any δ. The
//! learners are asked at one δ after another: first where success would close the bracket, and then
//! by rungs from well above the estimate down to it.

mod bracket;
mod head_start;
mod leads;
mod leaking;
mod opaque;
mod scale;
mod straight;

use std::collections::BTreeMap;
use std::time::Instant;

pub use bracket::Bracket;
pub(crate) use leads::{Lead, Leads};
use opacert_model::{Evidence, Problem, Rational};
use opacert_outcome::{self as outcome, Attempt, Float};
pub(crate) use scale::ceiling;

use crate::effort::MOST_REFINEMENTS;
use crate::estimate::hunt;
use crate::exact::exact;
use crate::search::Unfinished;
use crate::{
    Doubt, Engine, Error, Judgement, Question, Round, Source, Stop, Verdict, Verification,
};

/// The learners' work at each δ in the first pass, in nominal seconds, and its growth by pass.
const FIRST_EFFORT: f64 = 1.0;
const GROWTH: f64 = 3.0;
/// Where a step has more terms than the first, as with a network, all work is dearer in proportion,
/// up to the second factor.
const LARGE_STEP: (f64, f64) = (1000.0, 12.0);
/// The work on leaks before each δ that the learners are asked at, as a share of theirs. The second
/// holds while the estimate is steady and the upper end lags.
const LEAK_SHARE: [f64; 2] = [0.3, 0.06];
/// The work on a finer model for each verdict, as a share of theirs.
const SURVIVAL_SHARE: f64 = 2.0;
/// The most of the time left that one δ may take in the first pass, since a single turn can overrun
/// its work. Later passes allow more.
const TRY_SHARE: f64 = 0.3;
/// An end lags if it is this many times as far from the estimate as the other,
const LAG: f64 = 6.0;
/// though none counts as further than this share of it, since it may never come nearer. The
/// second holds while a proof for the upper end is under way.
const FAR: [f64; 2] = [0.12, 1.0];
/// The share of the time that the search may take. The rest is for the cross-check.
const SEARCH_SHARE: f64 = 0.97;

struct Narrowing<'a> {
    engine: &'a Engine,
    /// It moves to a finer model where the error of this one keeps the bracket open.
    question: Question,
    stop: Stop<'a>,
    bracket: Bracket,
    watcher: &'a mut dyn FnMut(&Bracket),
    started: Instant,
    hunt: opacert_leak::WitnessSearch,
    /// A δ from which on the outputs are close whatever the states, if one is known.
    ceiling: Option<Rational>,
    /// The work for each attempt in this pass.
    effort: f64,
    /// How many times the first pass's that is.
    growth: f64,
    /// The values at which a leak could not be proved in this pass.
    unproved: Vec<Rational>,
    /// The work on dear proofs of leaks in this pass.
    proving: f64,
    /// Whether the last leak took long to prove.
    are_leaks_dear: bool,
    /// Whether the last search for harder runs found next to none.
    is_estimate_steady: bool,
    /// Whether a verdict of this pass fell to an error that is large beside the bracket's goal.
    needs_finer_model: bool,
    refinements: usize,
    /// A similar problem's, for the learners to go on from until this one has its own.
    borrowed_certificate: Option<Source>,
    /// The learner that found the last evidence.
    leader: Option<String>,
    /// The proofs that were begun at each δ inside the bracket.
    unfinished: BTreeMap<Rational, Unfinished>,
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
        self.bound_from(question, precision, &Leads::default(), watcher, stop)
    }

    /// [`Self::bound`] with a head start, and with settings that have been vetted.
    pub(crate) fn bound_from(
        &self,
        question: &Question,
        precision: Option<Rational>,
        leads: &Leads,
        watcher: &mut dyn FnMut(&Bracket),
        stop: Stop,
    ) -> Result<Bracket, Error> {
        // With a δ for each output, this is the problem whose δ is the factor on them all.
        let unit = question.at(Rational::ONE)?;
        let mut narrowing = Narrowing {
            engine: self,
            question: question.clone(),
            stop: stop.share(SEARCH_SHARE),
            bracket: Bracket { precision, ..Bracket::default() },
            watcher,
            started: Instant::now(),
            hunt: hunt(&unit, question, self.settings.seed),
            ceiling: scale::ceiling(unit.problem()),
            effort: FIRST_EFFORT * dearness(question.problem()),
            growth: 1.0,
            unproved: Vec::new(),
            proving: 0.0,
            are_leaks_dear: false,
            is_estimate_steady: false,
            needs_finer_model: false,
            refinements: 0,
            borrowed_certificate: None,
            leader: None,
            unfinished: BTreeMap::new(),
        };
        leads.own.iter().try_for_each(|lead| narrowing.restore(lead))?;
        if leads.is_all || narrowing.bracket.is_settled() {
            return Ok(narrowing.bracket);
        }
        narrowing.go_straight(&unit)?;
        leads.nearby.iter().try_for_each(|lead| narrowing.borrow(lead, &unit))?;
        while !narrowing.is_over() {
            narrowing.pass()?;
        }
        let mut bracket = narrowing.bracket;
        for end in bracket.leaks.iter_mut().chain(&mut bracket.opaque) {
            self.cross_check(&mut end.verdict, stop)?;
        }
        Ok(bracket)
    }
}

fn dearness(problem: &Problem) -> f64 {
    let nodes = problem.graph.reachable(problem.dynamics.iter().map(|next| next.0));
    let terms: usize = nodes.iter().map(|id| problem.graph.node(*id).children().len()).sum();
    (terms as f64 / LARGE_STEP.0).clamp(1.0, LARGE_STEP.1)
}

impl<'a> Narrowing<'a> {
    fn stop_for_one_try(&self) -> Stop<'a> {
        self.stop.share((TRY_SHARE * self.growth.sqrt()).min(1.0))
    }

    /// The end that is much further from the estimate than the other, and so the one to work on.
    fn lagging_end(&self) -> Option<outcome::Verdict> {
        let estimate = self.floor().to_f64();
        let below = 1.0 - self.bracket.lower().to_f64() / estimate;
        let above =
            self.bracket.opaque_at().map_or(f64::INFINITY, |it| it.to_f64() / estimate - 1.0);
        if above.min(FAR[usize::from(!self.unfinished.is_empty())]) > LAG * below {
            Some(outcome::Verdict::Opaque)
        } else {
            (below > LAG * above).then_some(outcome::Verdict::NotOpaque)
        }
    }

    fn is_over(&self) -> bool {
        self.bracket.is_settled() || self.stop.is_due()
    }

    fn pass(&mut self) -> Result<(), Error> {
        let mut failures = Vec::new();
        self.needs_finer_model = false;
        loop {
            let is_spared =
                self.is_estimate_steady && self.lagging_end() == Some(outcome::Verdict::Opaque);
            self.raise_lower_end(LEAK_SHARE[usize::from(is_spared)] * self.effort)?;
            let Some(delta) = self.next_probe(&failures).filter(|_| !self.is_over()) else { break };
            // The lower end needs the next pass's effort more than this one needs a finer rung.
            let is_lower_lagging = self.lagging_end() == Some(outcome::Verdict::NotOpaque);
            if self.are_leaks_dear && is_lower_lagging {
                break;
            }
            if !self.lower_upper_end(&delta)? {
                failures.push(delta);
            } else if self.ends_in_flowpipe()
                && failures.iter().any(|it| self.unfinished.contains_key(it))
            {
                // Each rung takes a whole proof, and one is under way further down.
                break;
            }
        }
        let may_refine = self.needs_finer_model && self.refinements < MOST_REFINEMENTS;
        let doubt = self.bracket.doubt.as_ref().filter(|_| may_refine && !self.is_over());
        if let Some(finer) = doubt.and_then(|it| self.engine.refined(&self.question, it, self.stop))
        {
            self.hunt = hunt(&finer.at(Rational::ONE)?, &finer, self.engine.settings.seed);
            self.question = finer;
            self.refinements += 1;
            self.unfinished.clear();
        } else {
            self.effort *= GROWTH;
            self.growth *= GROWTH;
        }
        self.unproved.clear();
        self.proving = 0.0;
        Ok(())
    }

    fn note(&mut self, delta: &Rational, verdict: outcome::Verdict) {
        let seconds = Float::about(self.started.elapsed().as_secs_f64());
        self.bracket.attempts.push(Attempt { delta: exact(delta), verdict, seconds });
    }

    /// Makes valid evidence an end of the bracket, if it survives the model's error. It must lie
    /// inside the present one.
    fn settle(
        &mut self,
        mut judgement: Judgement,
        (learner, rounds): (Option<String>, Vec<Round>),
    ) -> Result<bool, Error> {
        let (question, effort) = (judgement.question().clone(), Some(SURVIVAL_SHARE * self.effort));
        // An unrolled witness can overrun its work by far, and there are always others.
        let is_witness = matches!(judgement.evidence(), Evidence::Witness(_));
        let stop = if is_witness { self.stop_for_one_try() } else { self.stop };
        let work = self.engine.require_survival(&question, &mut judgement, effort, stop)?;
        if is_witness {
            self.count_survival(work);
        }
        if let Some(other) = self.engine.with_more_room(&question, &judgement, effort, stop)? {
            judgement = other;
        }
        if judgement.assurance().is_none() {
            let slight = self.bracket.goal(question.delta()).to_f64() / 8.0;
            let is_large = |doubt: &Doubt| doubt.room.is_none_or(|room| room > slight);
            self.needs_finer_model |= judgement.doubt().is_some_and(is_large);
            self.bracket.doubt = judgement.doubt().cloned().or(self.bracket.doubt.take());
            return Ok(false);
        }
        let (delta, verdict) = (question.delta().clone(), Verdict::of(judgement));
        let leaks = matches!(verdict, Verdict::NotOpaque(_));
        self.note(&delta, verdict.kind());
        let end =
            Some(Verification { question, verdict, learner, rounds, work: self.bracket.work });
        if leaks {
            self.bracket.always_leaks = self.ceiling.as_ref().is_some_and(|top| delta >= *top);
            self.bracket.leaks = end;
        } else {
            self.bracket.opaque = end;
        }
        self.unfinished.retain(|delta, _| self.bracket.surrounds(delta));
        (self.watcher)(&self.bracket);
        Ok(true)
    }
}
