//! Shares the threads between the learners, the search for a leak and the backlog.
//!
//! The next turn goes to whoever has had the least. With one thread that is counted in nominal
//! seconds, so the order of turns depends on the seed alone; with more, by the clock.

use std::time::{Duration, Instant};

use opacert_outcome::Float;

use super::{
    SearchOptions, Unknown, Verdict, Verification,
    backlog::Backlog,
    learning::Learning,
    pool::{Done, Searcher, ThreadPool},
    turn::{Candidate, TurnContext},
};
use crate::{
    Engine, Error, Event, Judgement, Question, Round, Stop, Validity, effort,
    examination::Examination, settings::LINEAR_LEARNER,
};

/// How soon a turn hears that the caller has cancelled.
const TICK: Duration = Duration::from_millis(10);
/// Once time is up, turns get this long to hand in what they have.
const LAST_CALL: Duration = Duration::from_millis(250);
/// The longest that the other threads wait for the linear learner.
const ALONE: Duration = Duration::from_secs(2);
/// Past this many, every other round on record is dropped.
const MOST_ROUNDS: usize = 1 << 13;
/// The backlog's lane comes first, so that given evidence is judged first.
const BACKLOG: usize = 0;

pub struct Portfolio<'a> {
    engine: &'a Engine,
    question: &'a Question,
    lanes: Vec<Lane>,
    backlog: Backlog,
    unknown: Unknown,
    best_learner: Option<String>,
    rounds: Vec<Round>,
    work: f64,
    started: Instant,
}

struct Lane {
    name: String,
    /// `None` while it is at work, and once it has retired.
    searcher: Option<Searcher>,
    spent: f64,
    turns: usize,
}

impl Lane {
    fn new(name: &str, searcher: Searcher, spent: f64) -> Self {
        Self { name: name.into(), searcher: Some(searcher), spent, turns: 0 }
    }
}

impl<'a> Portfolio<'a> {
    pub fn new(
        engine: &'a Engine,
        question: &'a Question,
        search: &SearchOptions,
        stop: Stop,
    ) -> Result<Self, Error> {
        let mut lanes = vec![Lane::new("prover", Searcher::Revisit(None), 0.0)];
        let (mut backlog, mut start_from) = (Backlog::default(), None);
        if let Some(source) = search.start_from {
            let examination = Examination::open(question, source, stop)?;
            start_from = examination.is_certificate().then(|| source.text.clone());
            backlog.push(Candidate { examination, learner: None, looks: 0 });
        }
        let names = engine.settings.learners_for(question.problem());
        for name in names.into_iter().filter(|_| search.certificates) {
            if lanes.iter().skip(1).any(|earlier| earlier.name == name) {
                continue;
            }
            match engine.host.learner(name, &engine.settings.of_plugin(name), stop) {
                Ok(learner) => {
                    let searcher =
                        Searcher::Learn(Learning::new(learner, start_from.clone()).into());
                    // The linear learner soon decides or retires, and so keeps nobody waiting.
                    let place = lanes[1..].iter().filter(|it| it.name != LINEAR_LEARNER).count();
                    lanes.push(Lane::new(name, searcher, place as f64 * effort::HEAD_START));
                }
                Err(why) if engine.settings.learners.is_empty() => engine.warn(&why.to_string()),
                Err(why) => return Err(why.into()),
            }
        }
        if search.witnesses {
            lanes.push(Lane::new("leak search", Searcher::Hunt(None), 0.0));
        }
        let ((unknown, best_learner, rounds, work), started) = (Default::default(), Instant::now());
        Ok(Self { engine, question, lanes, backlog, unknown, best_learner, rounds, work, started })
    }

    /// Runs until something is proved, `effort` seconds of work are done, or nobody is left.
    pub fn run(mut self, effort: Option<f64>, stop: Stop) -> Result<Verification, Error> {
        let (engine, question, threads) =
            (self.engine, self.question, self.engine.settings.threads.get());
        let allowed = self.spent() + effort.unwrap_or(f64::INFINITY);
        let mut pool = ThreadPool::new();
        let mut winner = None;
        while winner.is_none() && !stop.is_due() {
            while pool.busy < threads
                && self.spent() < allowed
                && let Some((lane, searcher)) = self.next_searcher()
            {
                // The prover may have the threads that no other lane can use.
                let threads = threads.saturating_sub(pool.busy + self.ready().count()).max(1);
                pool.start(lane, searcher, TurnContext { engine, question, threads, stop });
            }
            if pool.busy == 0 {
                break;
            }
            winner = pool.wait(TICK).map(|done| self.record(done)).transpose()?.flatten();
        }
        pool.call_off();
        while winner.is_none()
            && pool.busy > 0
            && let Some(done) = pool.wait(LAST_CALL)
        {
            winner = self.record(done)?;
        }
        let (verdict, learner) = match winner {
            None => (Verdict::Unknown(self.unknown), self.best_learner),
            Some(it) => (Verdict::of(it.examination.judgement), it.learner),
        };
        let Self { rounds, work, .. } = self;
        Ok(Verification { question: question.clone(), verdict, learner, rounds, work })
    }

    fn spent(&self) -> f64 {
        self.lanes.iter().map(|lane| lane.spent).sum()
    }

    /// The lanes that could take a turn now.
    fn ready(&self) -> impl Iterator<Item = usize> {
        let has_work = |index: &usize| *index != BACKLOG || !self.backlog.is_empty();
        // The linear learner's first turn mostly decides, and any other would only have to be stopped.
        let first = self.lanes.iter().position(|it| it.name == LINEAR_LEARNER && it.turns == 0);
        let first = first.filter(|_| self.started.elapsed() < ALONE);
        let may_start =
            move |index: &usize| *index == BACKLOG || first.is_none_or(|it| it == *index);
        (0..self.lanes.len())
            .filter(may_start)
            .filter(has_work)
            .filter(|index| self.lanes[*index].searcher.is_some())
    }

    fn next_searcher(&mut self) -> Option<(usize, Searcher)> {
        let spent = |index: &usize| self.lanes[*index].spent;
        let index = self.ready().min_by(|a, b| spent(a).total_cmp(&spent(b)))?;
        let mut searcher = self.lanes[index].searcher.take()?;
        if let Searcher::Revisit(candidate) = &mut searcher {
            *candidate = self.backlog.pop().map(Box::new);
        }
        Some((index, searcher))
    }

    /// Books a finished turn, and returns its candidate if that is valid.
    fn record(&mut self, done: Done) -> Result<Option<Candidate>, Error> {
        let Done { lane, searcher, turn, time } = done;
        let turn = turn?;
        let lane = &mut self.lanes[lane];
        let counted = self.engine.settings.threads.get() == 1;
        lane.spent += if counted { turn.cost } else { time.as_secs_f64() };
        lane.turns += 1;
        self.work += turn.cost;
        if let Searcher::Hunt(Some(hunt)) = &searcher {
            self.unknown.leak = Some(hunt.progress());
        }
        lane.searcher = turn.retired.is_none().then_some(searcher);
        self.unknown.retired.extend(turn.retired);
        let worst = turn.candidate.as_ref().and_then(|one| one.examination.judgement.worst());
        let round = Round {
            searcher: lane.name.clone(),
            seconds: Float::about(self.started.elapsed().as_secs_f64()),
            loss: turn.loss.map(Float::about),
            violation: worst.map(|(_, amount)| Float::about(amount)),
            note: turn.note,
        };
        self.engine.report(Event::Round(&round, lane.turns, worst.map(|it| it.0)));
        if self.rounds.len() == MOST_ROUNDS {
            let mut keep = [true, false].into_iter().cycle();
            self.rounds.retain(|_| keep.next() == Some(true));
        }
        self.rounds.push(round);

        Ok(turn.candidate.and_then(|candidate| self.sort(candidate)))
    }

    /// Returns a valid candidate. Keeps another if it is the best, or deserves a longer look.
    fn sort(&mut self, candidate: Candidate) -> Option<Candidate> {
        if let Validity::Valid(_) = candidate.validity() {
            return Some(candidate);
        }
        let judgement = &candidate.examination.judgement;
        let is_best = self.unknown.best.as_ref().is_none_or(|best| {
            distance(judgement) <= distance(best)
                || best.evidence_text() == judgement.evidence_text()
        });
        if candidate.examination.is_certificate() && is_best {
            self.unknown.best = Some(judgement.clone());
            self.best_learner.clone_from(&candidate.learner);
        }
        if candidate.validity() == Validity::Undecided && !candidate.examination.is_stuck {
            self.backlog.push(candidate);
        }
        None
    }
}

/// Orders candidates by how near they came: first by refuted obligations, then by the worst
/// violation, then by obligations left open.
fn distance(judgement: &Judgement) -> (usize, f64, usize) {
    let open = judgement.findings.iter().filter(|finding| finding.is_open()).count();
    (judgement.violations().len(), judgement.worst().map_or(0.0, |(_, amount)| amount), open)
}
