//! Brackets the threshold at each point of a grid of constants.
//!
//! The points share the threads and the time. One that is still wide when its share is spent gets
//! another turn once all have had theirs, so a hard point costs the others nothing.

mod grid;
mod point;

use std::{
    path::PathBuf,
    sync::{Mutex, MutexGuard, OnceLock, PoisonError},
    time::{Duration, Instant},
};

pub use grid::{Axis, Grid};
use opacert_model::Rational;
use opacert_outcome::{Float, Point, PointStatus, Sweep, folder::Asked};

use crate::{
    Bracket, Engine, Error, Question, Source, Stop, Variants,
    bound::{Lead, Leads},
    output::asked,
    parallel,
    record::{Detail, Record, Recorder, why_stopped},
};

/// The least and the most time for a point's first turn. Both double with each round.
const TURN: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(120));

#[derive(Clone, Debug, Default)]
pub struct SweepOptions {
    /// The width of each bracket; by default a hundredth of its upper end.
    pub precision: Option<Rational>,
    /// Where the points are to be saved. Those that an earlier run saved there are judged again.
    pub folder: Option<PathBuf>,
    /// Whether to judge the saved points alone, and search for nothing.
    pub is_replay_only: bool,
}

/// News of one point.
#[derive(Debug)]
pub struct Update<'a> {
    pub index: usize,
    pub point: &'a Point,
    /// Whether its turn is over.
    pub is_done: bool,
    /// The files that it was read from.
    pub inputs: &'a [PathBuf],
    /// What to save in the point's folder, if anything is new.
    pub record: Option<(Record, Asked)>,
}

/// All that is known of one point.
#[derive(Default)]
struct Known {
    point: Point,
    /// Whether more time may help.
    is_open: bool,
    /// For its next turn.
    leads: Vec<Lead>,
    lendable: Vec<Source>,
}

struct Sweeping<'a> {
    engine: &'a Engine,
    variants: &'a Variants,
    grid: &'a Grid,
    options: &'a SweepOptions,
    watcher: &'a (dyn Fn(Update) + Sync),
    known: Mutex<Vec<Known>>,
    reads: OnceLock<Vec<String>>,
}

impl Engine {
    /// Works until every bracket is narrow, or `stop` is due. A point that is refused or undecided
    /// is marked so, unless all are refused. `watcher` is called from any thread.
    pub fn sweep(
        &self,
        variants: &Variants,
        grid: &Grid,
        options: &SweepOptions,
        watcher: &(dyn Fn(Update) + Sync),
        stop: Stop,
    ) -> Result<Sweep, Error> {
        self.vet_settings(stop)?;
        let blank = grid.pending(&variants.source, self.settings.seed);
        let open =
            |point: &Point| Known { point: point.clone(), is_open: true, ..Known::default() };
        let known = Mutex::new(blank.points.iter().map(open).collect());
        let sweeping = Sweeping {
            engine: self,
            variants,
            grid,
            options,
            watcher,
            known,
            reads: OnceLock::new(),
        };
        let mut turn = TURN;
        while sweeping.round(turn, stop)? && !stop.is_due() {
            turn = (turn.0.saturating_mul(2), turn.1.saturating_mul(2));
        }
        let points: Vec<Point> = sweeping.known().drain(..).map(|it| it.point).collect();
        if points.iter().all(|point| point.status == PointStatus::Refused) {
            return Err(Error::Input(points[0].reason.clone().unwrap_or_default()));
        }
        Ok(Sweep { points, reads: sweeping.reads.into_inner().unwrap_or_default(), ..blank })
    }
}

impl Sweeping<'_> {
    fn known(&self) -> MutexGuard<'_, Vec<Known>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives each open point a turn. Returns whether there was any.
    fn round(&self, (least, most): (Duration, Duration), stop: Stop) -> Result<bool, Error> {
        let is_open = |index: &usize| self.known()[*index].is_open;
        let open: Vec<usize> = (0..self.grid.size()).filter(is_open).collect();
        let threads = self.engine.threads();
        // A bug ends the sweep.
        let failure = OnceLock::new();
        parallel::each(open.len(), threads, |place| {
            if stop.is_due() || failure.get().is_some() {
                return;
            }
            let waves = (open.len() - place).div_ceil(threads) as u32;
            let share = stop.time_left().map_or(most, |left| (left / waves).clamp(least, most));
            // With nobody waiting, there is no reason to break off.
            let are_few = open.len() <= threads;
            let own =
                if are_few || self.options.is_replay_only { stop } else { stop.within(share) };
            let engine =
                self.engine.beside_others(if are_few { (threads + place) / open.len() } else { 1 });
            if let Err(error) = self.take_turn(&engine, open[place], own, stop) {
                failure.get_or_init(|| error);
            }
        });
        failure.into_inner().map_or(Ok(!open.is_empty()), Err)
    }

    /// `own` ends the turn, and `whole` the sweep.
    fn take_turn(
        &self,
        engine: &Engine,
        index: usize,
        own: Stop,
        whole: Stop,
    ) -> Result<(), Error> {
        let (started, before) = (Instant::now(), self.known()[index].point.clone());
        let source = self.variants.source_at(&self.grid.values(index));
        let loaded = engine.load(&source, self.variants.delta.as_ref(), own);
        let inputs = loaded.as_ref().map_or(Vec::new(), |question| question.paths().to_vec());
        let tell = |point: &Point, is_done, record| {
            (self.watcher)(Update { index, point, is_done, inputs: &inputs, record });
        };
        let found = loaded.and_then(|question| {
            let names = inputs.iter().skip(1).filter_map(|path| path.file_name());
            self.reads.get_or_init(|| names.map(|name| name.display().to_string()).collect());
            let (leads, delta) = (self.leads_for(index), self.variants.own_delta(&question));
            let mut watcher = |bracket: &Bracket| {
                let so_far = point::summary(&before, &question, bracket, delta);
                if point::keeps_up(&so_far, &before) {
                    tell(&so_far, false, None);
                }
            };
            let precision = self.options.precision.clone();
            let bracket = engine.bound_from(&question, precision, &leads, &mut watcher, own)?;
            let recorder =
                Recorder::new(started, engine.settings.seed, self.options.folder.is_some());
            let recorder = recorder.with_values(&source.values);
            let (known, record) =
                self.conclude(&before, &question, &leads, &bracket, &recorder, whole);
            let asked = asked("bound", &source, self.variants.delta.as_ref(), Some(&question));
            Ok((known, record.map(|record| (record, asked))))
        });
        let (mut now, record) = match found {
            Ok(found) => found,
            Err(Error::Input(why)) => (marked(&before, PointStatus::Refused, why, false), None),
            Err(Error::Undecided(why)) => {
                (marked(&before, PointStatus::Undecided, why, own.is_due()), None)
            }
            Err(error) => return Err(error),
        };
        // A turn that was cut short may not even have restored what the last one proved.
        let is_kept = point::keeps_up(&now.point, &before);
        if is_kept {
            now.point.seconds = Float::about(before.seconds.0 + started.elapsed().as_secs_f64());
            tell(&now.point, true, record);
            self.known()[index] = now;
        } else {
            self.known()[index].is_open = now.is_open;
        }
        Ok(())
    }

    fn leads_for(&self, index: usize) -> Leads {
        let known = self.known();
        let lenders = (0..known.len()).filter(|&it| it != index && !known[it].lendable.is_empty());
        let nearest = lenders.min_by_key(|&other| self.grid.steps_between(index, other));
        let nearby = nearest.map(|other| known[other].lendable.clone()).unwrap_or_default();
        let (mut own, folder) = (known[index].leads.clone(), known[index].point.folder.clone());
        drop(known);
        if let (true, Some(top)) = (own.is_empty(), &self.options.folder) {
            own = point::saved_leads(&top.join(folder));
        }
        let is_all = self.options.is_replay_only;
        own.retain(|lead| lead.proof.is_some() || !is_all);
        Leads { own, nearby, is_all }
    }

    /// What is known after a turn that started from these leads, and the record if it is to be saved.
    fn conclude(
        &self,
        before: &Point,
        question: &Question,
        leads: &Leads,
        bracket: &Bracket,
        recorder: &Recorder,
        stop: Stop,
    ) -> (Known, Option<Record>) {
        let mut point =
            point::summary(before, question, bracket, self.variants.own_delta(question));
        let is_new = point::is_new(bracket, &leads.own);
        let is_saved = is_new && self.options.folder.is_some();
        let detail = if is_saved && !stop.is_due() { Detail::Full } else { Detail::Brief };
        if !stop.is_due() {
            // An earlier turn's may be that of a coarser model.
            point.lifespan = None;
            bracket.ends().for_each(|end| end.question.survey_lifespan());
        }
        let reason =
            if leads.is_all { "no further proof is saved that replays" } else { why_stopped(stop) };
        let record = recorder.bracket(bracket, detail, reason);
        (point.reason, point.lifespan) =
            (record.outcome.reason.clone(), record.outcome.lifespan().or(point.lifespan));
        point.resumed =
            point.has_end() && !is_new && (before.resumed || before.status == PointStatus::Pending);
        let is_open = !bracket.is_settled() && !leads.is_all;
        let own = if is_open { point::leads(bracket) } else { Vec::new() };
        let known = Known { point, is_open, leads: own, lendable: point::lendable(bracket) };
        (known, is_saved.then_some(record))
    }
}

/// A point that has no bracket.
fn marked(before: &Point, status: PointStatus, reason: String, is_open: bool) -> Known {
    let Point { values, folder, .. } = before.clone();
    let point = Point { values, folder, status, reason: Some(reason), ..Point::default() };
    Known { point, is_open, ..Known::default() }
}
