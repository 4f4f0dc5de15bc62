//! Shares the threads between the learners, the search for a leak and the backlog.
//!
//! The next turn goes to whoever has had the least. With one thread that is counted in nominal
//! seconds, so the order of turns depends on the seed alone; with more, by the clock.

use std::time::{Duration, Instant};

use opacert_model::Evidence;

use super::{
    Impasse, Search, Verdict, Verification,
    backlog::Backlog,
    crew::{Crew, Done, Job},
    learning::Learning,
    turn::Candidate,
};
use crate::{
    Engine, Error, Event, Judgement, Question, Round, Stop, Validity, effort, trial::Trial,
};

const DEFAULT_LEARNERS: [&str; 2] = ["polyhedral", "neural"];
/// How soon a turn hears that the caller has cancelled.
const TICK: Duration = Duration::from_millis(10);
/// Once time is up, turns get this long to hand in what they have.
const LAST_CALL: Duration = Duration::from_millis(250);
/// Past this many, every other round on record is dropped.
const MOST_ROUNDS: usize = 1 << 13;
/// The backlog's lane comes first, so that given evidence is judged first.
const BACKLOG: usize = 0;

pub struct Portfolio<'a> {
    engine: &'a Engine,
    question: &'a Question,
    lanes: Vec<Lane>,
    backlog: Backlog,
    impasse: Impasse,
    best_learner: Option<String>,
    rounds: Vec<Round>,
    started: Instant,
}

struct Lane {
    name: String,
    /// `None` while it is at work, and once it has retired.
    job: Option<Job>,
    spent: f64,
    turns: usize,
}

impl<'a> Portfolio<'a> {
    pub fn new(
        engine: &'a Engine,
        question: &'a Question,
        search: &Search,
        stop: Stop,
    ) -> Result<Self, Error> {
        let lane =
            |name: &str, job, spent| Lane { name: name.into(), job: Some(job), spent, turns: 0 };
        let mut lanes = vec![lane("prover", Job::Revisit(None), 0.0)];
        let (mut backlog, mut start_from) = (Backlog::default(), None);
        if let Some(source) = search.start_from {
            let trial = Trial::open(question, source)?;
            start_from = trial.is_certificate().then(|| source.text.clone());
            backlog.push(Candidate { trial, learner: None, looks: 0 });
        }
        let mut names: Vec<&str> = engine.settings.learners.iter().map(String::as_str).collect();
        if names.is_empty() {
            names.extend(DEFAULT_LEARNERS);
        }
        for (place, name) in names.into_iter().enumerate().filter(|_| search.certificates) {
            if lanes.iter().skip(1).any(|earlier| earlier.name == name) {
                continue;
            }
            match engine.host.learner(name, &engine.settings.of_plugin(name), stop.limit()) {
                Ok(learner) => {
                    let job = Job::Learn(Learning::new(learner, start_from.clone()).into());
                    lanes.push(lane(name, job, place as f64 * effort::HEAD_START));
                }
                Err(why) if engine.settings.learners.is_empty() => engine.warn(&why.to_string()),
                Err(why) => return Err(why.into()),
            }
        }
        if search.witnesses {
            let hunt = opacert_leak::Search::new(question.problem(), engine.settings.seed);
            lanes.push(lane("leak search", Job::Hunt(hunt.into()), 0.0));
        }
        let (impasse, rounds, started) = (Impasse::default(), Vec::new(), Instant::now());
        Ok(Self { engine, question, lanes, backlog, impasse, best_learner: None, rounds, started })
    }

    /// Runs until something is proved, `effort` seconds of work are done, or nobody is left.
    pub fn run(mut self, effort: Option<f64>, stop: Stop) -> Result<Verification, Error> {
        let threads = self.engine.settings.threads.get();
        let allowed = self.spent() + effort.unwrap_or(f64::INFINITY);
        let mut crew = Crew::new(self.engine, self.question, stop);
        let mut winner = None;
        while winner.is_none() && !stop.is_due() {
            while crew.busy() < threads
                && self.spent() < allowed
                && let Some((lane, job)) = self.next_job()
            {
                // The prover may have the threads that no other lane can use.
                let spare = threads.saturating_sub(crew.busy() + self.ready().count());
                crew.start(lane, job, spare.max(1));
            }
            if crew.busy() == 0 {
                break;
            }
            winner = crew.wait(TICK).map(|done| self.record(done)).transpose()?.flatten();
        }
        crew.call_off();
        while winner.is_none()
            && crew.busy() > 0
            && let Some(done) = crew.wait(LAST_CALL)
        {
            winner = self.record(done)?;
        }
        self.engine.flush_warnings();
        Ok(self.verification(winner))
    }

    fn spent(&self) -> f64 {
        self.lanes.iter().map(|lane| lane.spent).sum()
    }

    /// The lanes that could take a turn now.
    fn ready(&self) -> impl Iterator<Item = usize> {
        let has_work = |index: &usize| *index != BACKLOG || !self.backlog.is_empty();
        (0..self.lanes.len()).filter(has_work).filter(|index| self.lanes[*index].job.is_some())
    }

    fn next_job(&mut self) -> Option<(usize, Job)> {
        let spent = |index: &usize| self.lanes[*index].spent;
        let index = self.ready().min_by(|a, b| spent(a).total_cmp(&spent(b)))?;
        let mut job = self.lanes[index].job.take()?;
        if let Job::Revisit(candidate) = &mut job {
            *candidate = self.backlog.pop().map(Box::new);
        }
        Some((index, job))
    }

    /// Books a finished turn, and returns its candidate if that is valid.
    fn record(&mut self, done: Done) -> Result<Option<Candidate>, Error> {
        let Done { lane, job, turn, time } = done;
        let turn = turn?;
        let lane = &mut self.lanes[lane];
        let counted = self.engine.settings.threads.get() == 1;
        lane.spent += if counted { turn.cost } else { time.as_secs_f64() };
        lane.turns += 1;
        if let Job::Hunt(hunt) = &job {
            self.impasse.leak = Some(hunt.progress());
        }
        lane.job = turn.retired.is_none().then_some(job);
        self.impasse.retired.extend(turn.retired);
        let round = Round {
            searcher: lane.name.clone(),
            number: lane.turns,
            seconds: self.started.elapsed().as_secs_f64(),
            loss: turn.loss,
            worst: turn.candidate.as_ref().and_then(|one| one.trial.judgement.worst()),
            note: turn.note,
        };
        self.engine.report(Event::Round(&round));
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
        let judgement = &candidate.trial.judgement;
        let is_best =
            self.impasse.best.as_ref().is_none_or(|best| distance(judgement) <= distance(best));
        let is_best_again = self.impasse.best.as_ref().map(|best| &best.evidence_text)
            == Some(&judgement.evidence_text);
        if candidate.trial.is_certificate() && (is_best || is_best_again) {
            self.impasse.best = Some(judgement.clone());
            self.best_learner.clone_from(&candidate.learner);
        }
        if candidate.validity() == Validity::Undecided && !candidate.trial.is_stuck {
            self.backlog.push(candidate);
        }
        None
    }

    fn verification(self, winner: Option<Candidate>) -> Verification {
        let (verdict, learner) = match winner {
            None => (Verdict::Unknown(self.impasse), self.best_learner),
            Some(Candidate { trial, learner, .. }) => match trial.judgement.evidence {
                Evidence::Certificate(_) => (Verdict::Opaque(trial.judgement), learner),
                Evidence::Witness(_) => (Verdict::NotOpaque(trial.judgement), learner),
            },
        };
        Verification { question: self.question.clone(), verdict, learner, rounds: self.rounds }
    }
}

/// Orders candidates by how near they came: first by refuted obligations, then by the worst
/// violation, then by obligations left open.
fn distance(judgement: &Judgement) -> (usize, f64, usize) {
    let open = judgement.findings.iter().filter(|finding| finding.is_open()).count();
    (judgement.violations().len(), judgement.worst().map_or(0.0, |(_, amount)| amount), open)
}
