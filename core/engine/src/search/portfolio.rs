//! Runs the learners, the search for a leak and the prover's backlog in turns, until one succeeds.

use std::time::{Duration, Instant};

use opacert_abi::Type;
use opacert_host::LearnerHandle;
use opacert_outcome::{self as outcome, Float};

use super::{
    SearchOptions, Unknown, Verdict, Verification,
    lanes::Lanes,
    learning::{Briefing, Learning},
    pool::{Done, Searcher, ThreadPool},
    turn::{Candidate, TurnContext},
};
use crate::{
    Engine, Error, Event, Judgement, Question, Round, Stop, Validity, effort, estimate::Estimate,
    examination::Examination,
};

/// How soon a turn hears that the caller has cancelled.
const TICK: Duration = Duration::from_millis(10);
/// Once time is up, turns get this long to hand in what they have.
const LAST_CALL: Duration = Duration::from_millis(250);
/// Past this many, every other round on record is dropped.
const MOST_ROUNDS: usize = 1 << 13;
/// The setting by which a learner is told to seek no certificate that could not survive.
const HINDSIGHT: &str = "hindsight";
const NO_HINDSIGHT: &str = "sought no decoy in hindsight, since such a certificate has no margin for \
    an integrator's error; name a `method` to ask about the recurrence itself";

/// The flowpipes that a search had not yet proved. A later one at the same δ can go on with them.
pub type Unfinished = Vec<Candidate>;

pub struct Portfolio<'a> {
    engine: &'a Engine,
    question: &'a Question,
    /// The most work, in seconds.
    allowed: f64,
    stop: Stop<'a>,
    lanes: Lanes,
    unknown: Unknown,
    best_learner: Option<String>,
    rounds: Vec<Round>,
    work: f64,
    started: Instant,
}

impl<'a> Portfolio<'a> {
    /// It takes up the proofs that an earlier search has `given` it.
    pub fn new(
        engine: &'a Engine,
        question: &'a Question,
        search: &SearchOptions,
        mut given: Unfinished,
        stop: Stop<'a>,
    ) -> Result<Self, Error> {
        // Whoever asks for certificates alone expects one.
        let likely =
            if search.witnesses { outcome::Verdict::Unknown } else { outcome::Verdict::Opaque };
        let (mut lanes, mut start_from) = (Lanes::new(likely), None);
        if let Some(source) = search.start_from {
            let examination = Examination::open(question, source, stop)?;
            start_from =
                examination.judgement.evidence().is_certificate().then(|| source.text.clone());
            let candidate = Candidate { examination, learner: None, looks: 0 };
            if given.iter().all(|it| it.substance() != candidate.substance()) {
                given.push(candidate);
            }
        }
        let flowpipes = given.iter().filter(|it| it.rests_on_flowpipe());
        let under_way = flowpipes.map(Candidate::substance).collect();
        let briefing = Briefing { start_from, under_way, takes_flowpipes: search.flowpipes };
        let has_offered = |name: &&str| given.iter().any(|it| it.learner.as_deref() == Some(name));
        lanes.awaited = search.leader.filter(|it| !has_offered(it)).map(Into::into);
        for mut candidate in given {
            // A flowpipe that was good enough to be handed in gets its long look at once.
            if candidate.rests_on_flowpipe() {
                (candidate.looks, lanes.has_flowpipe_led) = (0, true);
                while 2.0 * candidate.next_look() < search.effort.unwrap_or_default() {
                    candidate.looks += 1;
                }
            }
            lanes.keep(candidate);
        }
        let mut unknown = Unknown::default();
        let names = engine.settings.learners_for(question.problem());
        for (place, name) in names.iter().enumerate() {
            if names[..place].contains(name) {
                continue;
            }
            let settings = engine.settings.of_plugin(name);
            let mut learner = engine.host.learner(name, &settings, stop);
            if question.is_integrated() && learner.as_ref().is_ok_and(has_hindsight) {
                learner = engine.host.learner(name, &settings.with(HINDSIGHT, false), stop);
                unknown.retired.push(format!("learner `{name}` {NO_HINDSIGHT}"));
            }
            match learner {
                Ok(learner) => lanes.add_learner(name, Learning::new(learner, briefing.clone())),
                Err(why) if engine.settings.learners.is_empty() => engine.warn(&why.to_string()),
                Err(why) => return Err(why.into()),
            }
        }
        if search.witnesses {
            lanes.add_hunt();
        }
        Ok(Self {
            engine,
            question,
            allowed: search.effort.unwrap_or(f64::INFINITY),
            stop,
            lanes,
            unknown,
            best_learner: None,
            rounds: Vec::new(),
            work: 0.0,
            started: Instant::now(),
        })
    }

    /// Runs until something is proved, the allowed work is done, or nobody is left.
    pub fn run(mut self) -> Result<(Verification, Unfinished), Error> {
        let Self { engine, question, allowed, stop, .. } = self;
        let mut pool = ThreadPool::new();
        let mut winner = None;
        while winner.is_none() && !stop.is_due() {
            while self.lanes.spent() < allowed
                && let Some((lane, searcher, threads)) = self.lanes.next(engine.threads())
            {
                // What an awaited learner offers must not have to wait for a long look at something worse.
                let longest =
                    self.lanes.awaited.as_ref().map_or(allowed, |_| effort::FIRST_FLOWPIPE_LOOK);
                let context = TurnContext { engine, question, threads, longest, stop };
                pool.start(lane, searcher, context);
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
        let Self { rounds, work, lanes, .. } = self;
        let found = Verification { question: question.clone(), verdict, learner, rounds, work };
        Ok((found, lanes.into_unfinished()))
    }

    /// Books a finished turn, and returns its candidate if that is valid.
    fn record(&mut self, done: Done) -> Result<Option<Candidate>, Error> {
        let Done { lane, searcher, turn, time } = done;
        let turn = turn?;
        self.work += turn.cost;
        if let Searcher::Hunt(Some(hunt)) = &searcher {
            self.unknown.leak = Some(hunt.progress());
            let estimate = Estimate::of(self.question, &hunt.progress());
            let estimate = estimate.filter(|_| hunt.effort() >= effort::ESTIMATE);
            self.lanes.likely = estimate.map(|it| it.side()).unwrap_or_default();
        }
        let is_counted = self.engine.threads() == 1;
        let seconds = if is_counted { turn.cost } else { time.as_secs_f64() };
        let lane = self.lanes.book(lane, seconds, turn.retired.is_none().then_some(searcher));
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

        let Some(candidate) = turn.candidate else { return Ok(None) };
        self.lanes.awaited.take_if(|it| candidate.learner.as_ref() == Some(it));
        Ok(self.sort(candidate))
    }

    /// Returns a valid candidate. Keeps another if it is the best, or deserves a longer look.
    fn sort(&mut self, candidate: Candidate) -> Option<Candidate> {
        if candidate.validity() == Validity::Valid {
            return Some(candidate);
        }
        let judgement = &candidate.examination.judgement;
        let is_best = self.unknown.best.as_ref().is_none_or(|best| {
            distance(judgement) <= distance(best)
                || best.evidence_text() == judgement.evidence_text()
        });
        let may_go_on =
            candidate.validity() == Validity::Undecided && !candidate.examination.is_stuck;
        if judgement.evidence().is_certificate() && is_best {
            self.unknown.was_cut_short = may_go_on;
            self.unknown.best = Some(judgement.clone());
            self.best_learner.clone_from(&candidate.learner);
        }
        if may_go_on {
            self.lanes.keep(candidate);
        }
        None
    }
}

fn has_hindsight(learner: &LearnerHandle) -> bool {
    learner.info().parameters.iter().any(|it| it.name == HINDSIGHT && it.of_type == Type::Boolean)
}

/// Orders candidates by how near they came: first by refuted obligations, then by the worst
/// violation, then by obligations left open.
fn distance(judgement: &Judgement) -> (usize, f64, usize) {
    let open = judgement.findings.iter().filter(|finding| finding.is_open()).count();
    (judgement.violations().len(), judgement.worst().map_or(0.0, |(_, amount)| amount), open)
}
