//! The points at which a proof was sought, and what came of it.

use opacert_model::{Named, Rational};
use opacert_outcome::{self as outcome, Change, Float, Tried};

use super::space::{Point, Space};
use crate::{
    Engine, Error, Event, Judgement, SearchOptions, Stop, Unknown, Variants, Verdict, Verification,
    exact::{by_name, exact},
};

/// The most of the time left that one point may take with the least effort. More effort allows more.
const TRY_SHARE: f64 = 0.25;

/// What `repair` found: opacity at the nearest values at which it was proved; or else a leak, if every
/// point tried has one; or else no verdict.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Repair {
    pub found: Verification,
    /// All that differs from the file there.
    pub values: Vec<Named<Rational>>,
    pub course: outcome::Repair,
}

pub struct Trial {
    values: Vec<Named<Rational>>,
    pub point: Point,
    pub verdict: outcome::Verdict,
    effort: f64,
}

/// The one of its verdict that is worth telling: that with the least `rank`.
struct Kept {
    rank: f64,
    values: Vec<Named<Rational>>,
    found: Verification,
}

pub struct Trials<'a> {
    engine: &'a Engine,
    variants: &'a Variants,
    space: &'a Space,
    watcher: &'a mut dyn FnMut(&Repair),
    pub stop: Stop<'a>,
    pub all: Vec<Trial>,
    pub estimated_distance: Option<f64>,
    kept: Vec<Kept>,
    /// Why the first point that was not well formed was refused.
    refusal: Option<Error>,
    /// Whether some point was neither refused nor shown to be well formed.
    has_unposed: bool,
    work: f64,
}

impl<'a> Trials<'a> {
    pub fn new(
        engine: &'a Engine,
        variants: &'a Variants,
        space: &'a Space,
        watcher: &'a mut dyn FnMut(&Repair),
        stop: Stop<'a>,
    ) -> Self {
        Self {
            engine,
            variants,
            space,
            watcher,
            stop,
            all: Vec::new(),
            estimated_distance: None,
            kept: Vec::new(),
            refusal: None,
            has_unposed: false,
            work: 0.0,
        }
    }

    fn kept(&self, verdict: outcome::Verdict) -> Option<&Kept> {
        self.kept.iter().find(|kept| kept.found.verdict.kind() == verdict)
    }

    /// The nearest point that is proved opaque.
    pub fn best(&self) -> Option<Point> {
        self.kept(outcome::Verdict::Opaque).map(|best| self.space.point_of(&best.values))
    }

    pub fn all_leak(&self) -> bool {
        !self.has_unposed
            && self.all.iter().all(|trial| trial.verdict == outcome::Verdict::NotOpaque)
    }

    /// Seeks a proof either way, at short decimals between two points. `excess` is the estimate
    /// there, if there is one. A point that is refused counts as unknown, and is not listed.
    pub fn attempt(
        &mut self,
        [from, to]: [&[f64]; 2],
        excess: Option<f64>,
        effort: f64,
    ) -> Result<(Point, outcome::Verdict), Error> {
        let values = self.space.values_between(from, to);
        let (point, unknown) = (self.space.point_of(&values), outcome::Verdict::Unknown);
        let earlier = self.all.iter().find(|trial| trial.values == values);
        if let Some(trial) = earlier.filter(|it| it.verdict != unknown || it.effort >= effort) {
            return Ok((point, trial.verdict));
        }
        self.engine.report(Event::Stage(&format!("trying {}", by_name(&values).in_words())));
        let stop = self.stop.share((TRY_SHARE * effort.sqrt()).min(1.0));
        let question = match self.variants.load(self.engine, &values, self.stop) {
            Err(error @ (Error::Input(_) | Error::Undecided(_))) => {
                self.has_unposed |= matches!(error, Error::Undecided(_));
                self.refusal.get_or_insert(error);
                return Ok((point, unknown));
            }
            question => question?,
        };
        let last = self.kept(outcome::Verdict::Opaque).and_then(|it| it.found.verdict.proved());
        let last = last.and_then(Judgement::to_go_on_from);
        let start_from = last.as_ref().filter(|it| question.read_evidence(it).is_ok());
        let search = SearchOptions { start_from, effort: Some(effort), ..SearchOptions::default() };
        let mut found = self.engine.search_refining(&question, &search, stop)?;
        let (verdict, distance) = (found.verdict.kind(), self.space.distance(&point));
        if let (Verdict::Opaque(_), None, Some(last)) =
            (&found.verdict, &found.learner, self.kept(verdict))
        {
            // The last certificate holds here too.
            found.learner.clone_from(&last.found.learner);
        }
        self.work += found.work;
        self.all.retain(|trial| trial.values != values);
        self.kept.retain(|kept| kept.values != values);
        self.all.push(Trial { values: values.clone(), point: point.clone(), verdict, effort });
        let rank =
            if verdict == outcome::Verdict::Opaque { distance } else { excess.unwrap_or(0.0) };
        if self.kept(verdict).is_none_or(|kept| rank < kept.rank) {
            self.kept.retain(|kept| kept.found.verdict.kind() != verdict);
            self.kept.push(Kept { rank, values, found });
            if verdict == outcome::Verdict::Opaque {
                let so_far = self.result()?;
                (self.watcher)(&so_far);
            }
        }
        Ok((point, verdict))
    }

    pub fn result(&self) -> Result<Repair, Error> {
        use outcome::Verdict::{NotOpaque, Opaque, Unknown as Neither};
        let Some(kept) = [Opaque, Neither, NotOpaque].into_iter().find_map(|it| self.kept(it))
        else {
            return Err(self.refusal.clone().unwrap_or(Error::Undecided("time ran out".into())));
        };
        let mut found = Verification { work: self.work, ..kept.found.clone() };
        // A search that was cut short has not tried the points that it meant to.
        if found.verdict.kind() == NotOpaque && (self.stop.is_due() || !self.all_leak()) {
            found.verdict = Verdict::Unknown(Unknown::default());
        }
        let values = self.variants.source_at(&kept.values).values;
        Ok(Repair { found, values, course: self.course(&kept.values) })
    }

    fn course(&self, values: &[Named<Rational>]) -> outcome::Repair {
        let space = self.space;
        let changes =
            space.ranges.iter().zip(&space.own).zip(values).map(|((range, own), now)| Change {
                name: range.name.clone(),
                before: exact(own),
                after: exact(&now.value),
                low: exact(&range.low),
                high: exact(&range.high),
            });
        let tried = self.all.iter().map(|trial| Tried {
            values: by_name(&trial.values),
            distance: Float::about(space.distance(&trial.point)),
            verdict: trial.verdict,
        });
        let mut tried: Vec<Tried> = tried.collect();
        tried.sort_by(|a, b| a.distance.0.total_cmp(&b.distance.0));
        outcome::Repair {
            changes: changes.collect(),
            distance: Float::about(space.distance(&space.point_of(values))),
            estimated_distance: self.estimated_distance.map(Float::about),
            tried,
        }
    }
}
