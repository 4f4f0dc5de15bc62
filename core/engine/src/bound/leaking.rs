//! The lower end: leaks at ever greater δ.

use opacert_files::write_witness;
use opacert_kernel::Derivation;
use opacert_model::{Query, Rational, Witness};
use opacert_numeric::decimal::shortest_within;
use opacert_outcome::Verdict;

use super::{Narrowing, scale::part_way};
use crate::{Error, Event, Source, examination::Examination};

/// A pass tries no further leak once this many could not be proved.
const MOST_UNPROVED: usize = 3;
/// A δ that is smaller by this factor does not count among them.
const FAR_BELOW: i64 = 16;
/// It stops too once its dear proofs have taken this many times its effort,
const MOST_PROVING: f64 = 2.5;
/// a failure counting as no more than this many times,
const FAILURE: f64 = 1.5;
/// and a proof being dear from this many nominal seconds on.
const DEAR: f64 = 0.3;
/// Where proofs are dear, each δ leaves so many hundredths of the way from the estimate to the lower end.
const RUNG: (i64, i64) = (25, 35);
/// The work for a δ at which a witness has almost no margin, as a share of the pass's.
const RAISING_SHARE: f64 = 0.1;
/// How far the estimate of a witness's nearest decoy may be off, as a share of it.
const BLUR: f64 = 1e-4;
/// An estimate is steady if it has grown by no more than this factor.
const STEADY: f64 = 1.005;
/// With no ceiling known, a run that seems to have no decoy is tried at this many times the δ.
const LEAP: i64 = 10;

impl Narrowing<'_> {
    /// Looks for harder runs for that long, and proves what they show if that is a real gain.
    pub(super) fn raise_lower_end(&mut self, effort: f64) -> Result<(), Error> {
        self.engine.report(Event::Stage("looking for runs that are hard to imitate"));
        let before = self.hunt.effort();
        while self.hunt.effort() < before + effort && !self.is_over() {
            self.hunt.explore(&self.stop.budget(None, 1));
        }
        // Short witnesses come first: they are quick to prove, and long ones may not be provable.
        // Where even they are dear, they wait until a long one has failed.
        for estimate in self.hunt.estimates() {
            let is_dear = self.are_leaks_dear || !self.question.approximated().is_empty();
            if is_dear && self.bracket.leaks.is_some() && self.unproved.is_empty() {
                break;
            }
            let delta = self.safely_under(estimate);
            let is_gain = delta > self.bracket.lower() * Rational::new(11, 10);
            if is_gain && self.is_worth_trying(&delta) {
                self.leak_at(&delta)?;
            }
        }
        self.close_in()?;
        self.bracket.work += self.hunt.effort() - before;
        let (before, now) = (self.bracket.hardest, self.hunt.progress());
        self.is_estimate_steady =
            !now.is_rising && before.zip(now.hardest).is_some_and(|(a, b)| b <= STEADY * a);
        self.bracket.hardest = now.hardest;
        self.hunt.set_delta(self.floor());
        Ok(())
    }

    /// Tries just under the best estimate, and falls back toward the lower end if that fails.
    fn close_in(&mut self) -> Result<(), Error> {
        let hardest = self.hunt.progress().hardest.unwrap_or(0.0);
        if let Some(top) = Rational::from_f64_rounded(hardest, 9).filter(Rational::is_positive) {
            let top = self.bracket.opaque_at().map_or(&top, |upper| upper.min(&top)).clone();
            let goal = self.bracket.goal(&top).min(top.clone());
            let closing = self.just_under(&top);
            let is_gain = |lower: &Rational| &top - lower > &goal * Rational::new(2, 5);
            while self.bracket.leaks_at().is_none_or(is_gain) {
                let rung = self.are_leaks_dear.then(|| part_way(&top, &self.bracket.lower(), RUNG));
                let delta = rung.into_iter().fold(closing.clone(), Rational::min);
                if !self.is_worth_trying(&delta) {
                    break;
                }
                self.leak_at(&delta)?;
            }
        }
        while let Some(too_high) =
            self.unproved_near(&self.floor()).min().filter(|it| self.bracket.surrounds(it))
        {
            let delta = part_way(&self.bracket.lower(), too_high, (40, 70));
            if too_high - self.bracket.lower() <= self.bracket.goal(too_high)
                || !self.is_worth_trying(&delta)
            {
                break;
            }
            self.leak_at(&delta)?;
        }
        // A leak with no margin at all shows only at 0.
        if hardest > 0.0
            && !self.unproved.contains(&Rational::ZERO)
            && !self.is_over()
            && self.bracket.surrounds(&Rational::ZERO)
        {
            self.leak_at(&Rational::ZERO)?;
        }
        Ok(())
    }

    /// A δ at which a leak would all but close a bracket that ends at `top`.
    pub(super) fn just_under(&self, top: &Rational) -> Rational {
        part_way(top, &(top - self.bracket.goal(top).min(top.clone())), (5, 30))
    }

    fn is_worth_trying(&self, delta: &Rational) -> bool {
        !self.is_over()
            && self.bracket.surrounds(delta)
            && self.unproved_near(delta).count() < MOST_UNPROVED
            && self.proving < MOST_PROVING * self.effort
            && !(self.are_leaks_dear && self.lagging_end() == Some(Verdict::Opaque))
            && self.unproved_near(delta).all(|it| delta < it || !self.bracket.surrounds(it))
    }

    /// A failure far below a δ says nothing about it, since it was another run's.
    fn unproved_near(&self, delta: &Rational) -> impl Iterator<Item = &Rational> + use<'_> {
        let least = delta / Rational::from(FAR_BELOW);
        self.unproved.iter().filter(move |it| **it >= least)
    }

    /// A δ far enough under an estimate to leave a proof some room. For a run that seems to have no decoy, the ceiling.
    fn safely_under(&self, estimate: f64) -> Rational {
        let leap = || (self.bracket.lower() + Rational::ONE) * Rational::from(LEAP);
        match Rational::from_f64_rounded(estimate, 9) {
            Some(top) => part_way(&Rational::ZERO, &top, (90, 96)),
            None => self.ceiling.clone().unwrap_or_else(leap),
        }
    }

    /// Tries to prove a leak at this δ, and then to raise its witness.
    fn leak_at(&mut self, delta: &Rational) -> Result<(), Error> {
        self.engine.report(Event::Stage(&format!("proving a leak at {delta}")));
        self.hunt.set_delta(delta.clone());
        let (before, threads) = (self.hunt.effort(), self.engine.threads());
        let leak = self.hunt.prove(self.effort, &self.stop_for_one_try().budget(None, threads));
        let work = self.hunt.effort() - before;
        if work > DEAR {
            // One failure must leave room to fall back to a δ with more margin.
            self.proving +=
                work.min(if leak.is_some() { f64::INFINITY } else { FAILURE * self.effort });
        }
        if let Some(leak) = leak {
            self.are_leaks_dear = work > DEAR;
            // With no margin left, a dear proof would only be dearer, and a flowpipe needs some.
            let is_followed = leak.derivations.iter().any(|it| it.0 == Query::NO_DECOY_FOLLOWED);
            let raised = if self.are_leaks_dear || is_followed {
                Vec::new()
            } else {
                self.supported_by(&leak.witness, delta)?
            };
            for higher in raised {
                let seconds = RAISING_SHARE * self.effort;
                if self.adopt_witness(&leak.witness, &higher, Vec::new(), seconds)? {
                    return Ok(());
                }
            }
            if self.adopt_witness(&leak.witness, delta, leak.derivations, self.effort)? {
                return Ok(());
            }
        }
        self.note(delta, Verdict::Unknown);
        self.unproved.push(delta.clone());
        Ok(())
    }

    /// A leak that is soon proved may still take long to judge on a finer model.
    pub(super) fn count_survival(&mut self, work: f64) {
        if work > DEAR {
            (self.proving, self.are_leaks_dear) = (self.proving + work, true);
        }
    }

    /// Values above `delta` at which the witness may still hold, the greatest first: its nearest
    /// decoy's distance, which a decoy from an open set never attains, and just under that.
    fn supported_by(&self, witness: &Witness, delta: &Rational) -> Result<Vec<Rational>, Error> {
        let unit = self.question.at(Rational::ONE)?;
        let nearest = opacert_leak::explain(unit.problem(), witness).nearest;
        let around = |(below, above): (f64, f64)| {
            let at = |share: f64| Rational::from_f64(nearest? * (1.0 + share * BLUR));
            Some(shortest_within(&at(below)?, &at(above)?))
        };
        let mut values: Vec<_> = match nearest {
            Some(_) => [(-1.0, 0.1), (-10.0, -1.0)].into_iter().filter_map(around).collect(),
            None => self.ceiling.iter().cloned().collect(),
        };
        values.retain(|value| value > delta && self.bracket.surrounds(value));
        Ok(values)
    }

    /// Proves what `derivations` leave open within that much work, and replays it all.
    pub(super) fn adopt_witness(
        &mut self,
        witness: &Witness,
        delta: &Rational,
        derivations: Vec<(String, Derivation)>,
        seconds: f64,
    ) -> Result<bool, Error> {
        let question = self.question.at(delta.clone())?;
        let source = Source::new("the witness", write_witness(question.problem(), witness));
        let mut examination = Examination::open(&question, &source, self.stop)?;
        examination.adopt_all(derivations);
        examination.look(Some(seconds), self.engine.threads(), self.stop);
        examination.conclude(self.engine.threads()).map_err(Error::own_proof_rejected)?;
        self.settle(examination.judgement, (None, Vec::new()))
    }

    /// The least δ at which the system may be opaque, going by the estimate where it is credible.
    pub(super) fn floor(&self) -> Rational {
        let estimate = self.bracket.hardest.and_then(|it| Rational::from_f64_rounded(it, 5));
        estimate.filter(|it| self.bracket.surrounds(it)).unwrap_or_else(|| self.bracket.lower())
    }
}
