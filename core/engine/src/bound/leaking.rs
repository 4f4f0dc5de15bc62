//! The lower end: leaks at ever greater δ.

use opacert_files::write_witness;
use opacert_model::{Rational, Witness};

use super::{
    Narrowing,
    scale::{part_way, shortest_within},
};
use crate::{Error, Event, Source, Verdict};

/// After a leak that could not be proved, this many easier ones are tried.
const RETREATS: usize = 4;
/// The prover's branches for a witness, per nominal second of the pass.
const NODE_RATE: f64 = 400.0;
/// How far the estimate of a witness's nearest decoy may be off, as a share of it.
const BLUR: f64 = 1e-4;
/// With no ceiling known, a run that seems to have no decoy is tried at this many times the δ.
const LEAP: i64 = 10;

impl Narrowing<'_> {
    /// Looks for harder runs for that long, and proves what they show if that is a real gain.
    pub(super) fn raise_lower_end(&mut self, effort: f64) -> Result<(), Error> {
        self.engine.report(Event::Stage("looking for runs that are hard to imitate"));
        let end = self.hunt.effort() + effort;
        while self.hunt.effort() < end && !self.is_over() {
            self.hunt.explore(&self.stop.budget(None, 1));
        }
        self.bracket.hardest = self.hunt.progress().hardest;
        let Some(estimate) = self.bracket.hardest else { return Ok(()) };
        if self.tried_estimate.is_some_and(|tried| estimate <= tried * (1.0 + BLUR)) {
            return Ok(());
        }
        self.tried_estimate = Some(estimate);
        let Some(mut delta) = self.target(estimate) else { return Ok(()) };
        let mut too_high: Option<Rational> = None;
        for _ in 0..=RETREATS {
            if self.is_over() || !self.bracket.surrounds(&delta) {
                break;
            }
            if !self.leak_at(&delta)? {
                too_high = Some(delta);
            }
            let Some(too_high) = &too_high else { break };
            delta = part_way(&self.bracket.lower(), too_high, (60, 80));
        }
        self.bracket.hardest = self.hunt.progress().hardest;
        self.hunt.set_delta(self.floor());
        Ok(())
    }

    /// The δ just under an estimate, unless the lower end is about there already.
    fn target(&self, estimate: f64) -> Option<Rational> {
        let lower = self.bracket.lower();
        let top = Rational::from_f64_rounded(estimate, 9);
        let Some(top) = top.into_iter().chain(self.bracket.opaque_at().cloned()).min() else {
            let leap =
                || part_way(&lower, &((&lower + Rational::ONE) * Rational::from(LEAP)), (50, 100));
            return Some(self.ceiling.clone().unwrap_or_else(leap));
        };
        let goal = self.bracket.goal(&top).min(top.clone());
        let is_gain = self.bracket.leaks.is_none() || &top - &lower > &goal * Rational::new(2, 5);
        (is_gain && top.is_positive()).then(|| part_way(&top, &(&top - goal), (5, 30)))
    }

    /// Returns whether a leak was proved at this δ or above.
    fn leak_at(&mut self, delta: &Rational) -> Result<bool, Error> {
        self.engine.report(Event::Stage(&format!("proving a leak at {delta}")));
        self.hunt.set_delta(delta.clone());
        let nodes = (NODE_RATE * self.effort) as u64;
        if let Some(leak) = self.hunt.prove(nodes, &self.stop.budget(None, 1)) {
            for delta in self.supported_by(&leak.witness, delta)?.iter().chain([delta]) {
                if self.adopt_witness(&leak.witness, delta)? {
                    return Ok(true);
                }
            }
        }
        self.note(delta, "unknown");
        Ok(false)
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

    fn adopt_witness(&mut self, witness: &Witness, delta: &Rational) -> Result<bool, Error> {
        let question = self.question.at(delta.clone())?;
        let source = Source::new("the witness", write_witness(question.problem(), witness));
        let judgement =
            self.engine.judge(&question, &source, Some(2.0 * self.effort), self.stop)?;
        let is_valid = judgement.assurance().is_some();
        if is_valid {
            self.settle(question, Verdict::NotOpaque(judgement), (None, Vec::new()));
        }
        Ok(is_valid)
    }

    /// The least δ at which the system may be opaque, going by the estimate where it is credible.
    pub(super) fn floor(&self) -> Rational {
        let estimate = self.bracket.hardest.and_then(|it| Rational::from_f64_rounded(it, 5));
        estimate.filter(|it| self.bracket.surrounds(it)).unwrap_or_else(|| self.bracket.lower())
    }
}
