//! The upper end: certificates at ever smaller δ.

use opacert_model::{Evidence, Obligation, Rational};
use opacert_numeric::decimal::shortest_within;
use opacert_prover::Outcome;

use super::{Narrowing, scale::part_way};
use crate::{
    Error, Event, Judgement, SearchOptions, Stop, Verdict, effort, proving::decide_within,
    search::Portfolio,
};

/// The first pass ends after the learners have failed at this many values.
const MOST_FAILURES: usize = 5;
/// Failures in later ones, or below a flowpipe, are dear, and more work then promises more than another value does. So
/// they end after so many: with a certificate to improve on, and without.
const MOST_LATER_FAILURES: [usize; 2] = [2, 3];
/// The most values tried in lowering one certificate, and the work on them as a share of the pass's.
const MOST_CUTS: usize = 16;
const LOWERING_SHARE: f64 = 1.5;
/// With no certificate yet, each δ is this many times the last that failed.
const LEAP: i64 = 4;
/// A proof gets steeply dearer towards the threshold, so that is approached by rungs. The first is so
/// many hundredths of the threshold above it,
const FIRST_RUNG: (i64, i64) = (42, 55);
/// and each further one so many hundredths of the way from there to the upper end.
const RUNG: (i64, i64) = (24, 32);

impl Narrowing<'_> {
    /// The next δ to ask the learners at, given those that they failed at in this pass.
    pub(super) fn next_probe(&self, failures: &[Rational]) -> Option<Rational> {
        let fresh = self.fresh_probe(failures)?;
        let distance = |delta: &&Rational| (*delta - &fresh).abs();
        let is_near =
            |delta: &&Rational| distance(delta) * Rational::from(3) <= &fresh - self.floor();
        let is_above_failures = |delta: &&Rational| failures.iter().all(|failed| failed < delta);
        // A proof that has been begun is sooner ended than a new one, and the highest soonest.
        // It is worth that up to the geometric mean of the estimate and the upper end.
        let begun = self.unfinished.keys().filter(is_above_failures);
        let is_gain = |delta: &&Rational| {
            let upper = self.bracket.opaque_at();
            upper.is_some_and(|upper| *delta * *delta <= upper * self.floor())
        };
        let highest = begun.clone().rfind(is_gain).filter(|it| **it > fresh);
        let nearest = || begun.filter(is_near).min_by_key(distance);
        Some(highest.or_else(nearest).unwrap_or(&fresh).clone())
    }

    pub(super) fn ends_in_flowpipe(&self) -> bool {
        self.bracket.certificate().is_some_and(Judgement::rests_on_flowpipe)
    }

    fn fresh_probe(&self, failures: &[Rational]) -> Option<Rational> {
        let (bracket, floor) = (&self.bracket, self.floor());
        let most = match self.growth == 1.0 && !self.ends_in_flowpipe() {
            true => MOST_FAILURES,
            false => MOST_LATER_FAILURES[usize::from(bracket.opaque.is_none())],
        };
        let highest = failures.iter().filter(|failed| bracket.surrounds(failed)).max();
        // The very first try is a bold one: where a tight certificate is easy, it ends the search.
        let is_first = self.growth == 1.0 && failures.is_empty();
        let closing = self.closing(&floor);
        let next = if is_first { closing } else { closing.max(self.next_rung(&floor)) };
        // A rung that is hardly above a failure would fail too.
        let is_untried = |failed: &Rational| &next - failed > (&next - &floor) / Rational::from(3);
        let Some(highest) = highest.filter(|failed| next <= **failed || !is_untried(failed)) else {
            return (bracket.surrounds(&next) && failures.len() < most).then_some(next);
        };
        let guess = self.question.delta();
        let probe = match bracket.opaque_at() {
            _ if failures.len() >= most => return None,
            Some(upper) if upper - highest <= bracket.goal(upper) => return None,
            // More work at each δ now promises more than finer steps do.
            Some(upper) if (upper - highest) * Rational::from(8) <= upper - &floor => return None,
            // A wide bracket is cut nearer its lower end, which is usually nearer the truth.
            Some(upper) if *upper > highest * Rational::from(LEAP) => {
                part_way(highest, upper, (20, 35))
            }
            Some(upper) => part_way(highest, upper, (35, 60)),
            None if guess > highest && guess.to_decimal().is_some() => guess.clone(),
            None => {
                let leap = part_way(highest, &(highest * Rational::from(LEAP)), (70, 100));
                let is_last = failures.len() + 1 == MOST_FAILURES || leap.is_zero();
                match self.ceiling.clone() {
                    Some(ceiling) if is_last || ceiling < leap => ceiling,
                    _ if leap.is_zero() => Rational::ONE,
                    _ => leap,
                }
            }
        };
        (probe > *highest && bracket.surrounds(&probe)).then_some(probe)
    }

    fn next_rung(&self, floor: &Rational) -> Rational {
        let first = part_way(floor, &(floor * Rational::from(2)), FIRST_RUNG);
        let below_upper = self.bracket.opaque_at().map(|upper| part_way(floor, upper, RUNG));
        below_upper.into_iter().fold(first, Rational::min)
    }

    /// About the greatest δ that would close the bracket, if its lower end were at `floor`.
    fn closing(&self, floor: &Rational) -> Rational {
        let (lower, goal) = (self.bracket.lower(), self.bracket.goal(floor));
        let from = if floor - &lower < &goal * Rational::new(2, 5) { &lower } else { floor };
        part_way(from, &(from + goal), (60, 100))
    }

    /// Makes what the learners prove at this δ an end of the bracket. Returns whether that is the upper one.
    pub(super) fn ask_learners(
        &mut self,
        delta: &Rational,
        effort: f64,
        stop: Stop,
    ) -> Result<bool, Error> {
        let question = self.question.at(delta.clone())?;
        let last = self.bracket.certificate().and_then(Judgement::to_go_on_from);
        let search = SearchOptions {
            start_from: last.as_ref().or(self.borrowed_certificate.as_ref()),
            leader: self.leader.as_deref().filter(|_| self.ends_in_flowpipe()),
            effort: Some(effort),
            witnesses: false,
            ..SearchOptions::default()
        };
        let begun = self.unfinished.remove(delta).unwrap_or_default();
        let (found, unfinished) =
            Portfolio::new(self.engine, &question, &search, begun, stop)?.run()?;
        if !unfinished.is_empty() {
            self.unfinished.insert(delta.clone(), unfinished);
        }
        self.bracket.work += found.work;
        let is_settled = match found.verdict {
            Verdict::Opaque(proved) | Verdict::NotOpaque(proved) => {
                self.leader = found.learner.clone().or(self.leader.take());
                // With no learner it is the last certificate again.
                let last = self.bracket.opaque.as_ref().and_then(|end| end.learner.clone());
                self.settle(proved, (found.learner.or(last), found.rounds))?
            }
            Verdict::Unknown(_) => false,
        };
        if !is_settled {
            self.note(delta, opacert_outcome::Verdict::Unknown);
        }
        Ok(self.bracket.opaque_at() == Some(delta))
    }

    /// Returns whether a certificate was proved at this δ or below.
    pub(super) fn lower_upper_end(&mut self, delta: &Rational) -> Result<bool, Error> {
        self.engine.report(Event::Stage(&format!("looking for a certificate at {delta}")));
        if !self.ask_learners(delta, self.effort, self.stop_for_one_try())? {
            return Ok(false);
        }
        if self.ends_in_flowpipe() {
            // Each δ takes a whole proof, so the next rung is the way down.
            return Ok(true);
        }
        let end = self.bracket.opaque.as_ref().expect("it was just proved");
        let proved = end.verdict.proved().expect("an end is proved");
        let (source, evidence) = (proved.source(), proved.evidence().clone());
        let origin = (end.learner.clone(), end.rounds.clone());
        let least = self.least_supported(&evidence, delta.clone())?;
        if least < *delta {
            let question = self.question.at(least)?;
            let seconds = Some(2.0 * self.effort);
            let judgement = self.engine.judge(&question, &source, seconds, self.stop)?;
            self.settle(judgement, origin)?;
        }
        Ok(true)
    }

    /// About the least δ at which a certificate that holds at `holds` still does. Only one of its
    /// obligations depends on δ.
    fn least_supported(&self, evidence: &Evidence, mut holds: Rational) -> Result<Rational, Error> {
        let (mut fails, mut spent) = (self.bracket.lower(), 0.0);
        if self.bracket.leaks.is_none() && self.keeps_close(evidence, &fails, &mut spent)? {
            return Ok(fails);
        }
        for cut in 0..MOST_CUTS {
            let is_fine = (&holds - &fails) * Rational::from(8) <= self.bracket.goal(&holds);
            // The last cut looks for a round number, which is where a tight certificate often ends.
            let margin =
                (&holds - &fails) / Rational::from(if is_fine || cut == 0 { 1000 } else { 5 });
            let delta = shortest_within(&(&fails + &margin), &(&holds - &margin));
            if self.stop.is_due()
                || spent > LOWERING_SHARE * self.effort
                || !self.bracket.surrounds(&delta)
            {
                break;
            }
            if self.keeps_close(evidence, &delta, &mut spent)? {
                holds = delta;
            } else {
                fails = delta;
            }
            if is_fine {
                break;
            }
        }
        Ok(holds)
    }

    fn keeps_close(
        &self,
        evidence: &Evidence,
        delta: &Rational,
        spent: &mut f64,
    ) -> Result<bool, Error> {
        let queries = evidence.obligations(self.question.at(delta.clone())?.problem());
        let mut close = queries.iter().filter(|query| query.obligation == Obligation::OutputsClose);
        Ok(close.all(|query| {
            let seconds = Some(effort::FIRST_LOOK * self.effort);
            let (outcome, work) = decide_within(query, seconds, 1, self.stop);
            *spent += work;
            matches!(outcome, Outcome::Proved(_))
        }))
    }
}
