//! The loop with one learner: it proposes, and hears what became of its candidate.

use std::time::{Duration, Instant};

use opacert_abi::{Feedback, Proposal};
use opacert_files::is_readable_with;
use opacert_host::{Fault, LearnerHandle};

use super::turn::{Candidate, Turn, TurnContext};
use crate::{Error, QueryStatus, Validity, Violation, effort};

/// A learner that has failed this often is not started again.
const MOST_FAULTS: u64 = 3;
/// A learner that has been silent for this many seconds when the search ends is named.
const SILENT: f64 = 5.0;
/// No learner is taken to hang before one call has lasted this long.
const LEAST_CALL_TIME: Duration = Duration::from_secs(10);

/// What holds for all the learners of a search.
#[derive(Clone)]
pub struct Briefing {
    pub start_from: Option<String>,
    /// The substance of each flowpipe that the prover is already at work on.
    pub under_way: Vec<String>,
    pub takes_flowpipes: bool,
}

pub struct Learning {
    learner: LearnerHandle,
    briefing: Briefing,
    /// `None` until a session has begun.
    feedback: Option<Feedback>,
    faults: u64,
    candidates: u64,
}

impl Learning {
    pub fn new(learner: LearnerHandle, briefing: Briefing) -> Self {
        Self { learner, briefing, feedback: None, faults: 0, candidates: 0 }
    }

    pub fn take_turn(&mut self, context: &TurnContext) -> Result<Turn, Error> {
        let name = self.learner.name().to_owned();
        let turn = Turn { cost: effort::PROPOSAL, ..Turn::default() };
        let (starting, asked) = (self.feedback.is_none(), Instant::now());
        let has_settings = context.engine.settings.plugins.contains_key(&name);
        let (text, loss, note) = match self.propose(context) {
            Ok(Proposal::Candidate { certificate, loss, note }) => (certificate, loss, note),
            Ok(Proposal::Working { loss, note }) => {
                return Ok(Turn { loss: Some(loss), note, ..turn });
            }
            Ok(Proposal::GaveUp { reason }) => {
                let retired = Some(format!("learner `{name}` gave up: {reason}"));
                return Ok(Turn { note: format!("gave up: {reason}"), retired, ..turn });
            }
            Err(why) if why.is_stop() => {
                let waited = asked.elapsed().as_secs_f64();
                let why = format!("learner `{name}` had not answered for {waited:.1} s");
                return Ok(Turn { retired: (starting || waited > SILENT).then_some(why), ..turn });
            }
            Err(why) if why.is_bad_input() && starting && has_settings => {
                return Err(why.into());
            }
            Err(why) => {
                if let opacert_host::Error::Faulty { fault: Fault::Overran, .. } = why {
                    self.faults = MOST_FAULTS;
                }
                return Ok(self.fail(context, why.to_string()));
            }
        };
        let mut candidate = match context.admit(&text, Some(&name)) {
            Ok(candidate) => candidate,
            Err(why) => {
                let why = why.to_string();
                let why = why.lines().next().unwrap_or_default().trim_start_matches("error: ");
                return Ok(
                    self.fail(context, format!("plugin `{name}` gave no certificate: {why}"))
                );
            }
        };
        self.candidates += 1;
        let seed = context.engine.settings.seed.wrapping_add(self.candidates);
        let judgement = &candidate.examination.judgement;
        let Briefing { under_way, takes_flowpipes, .. } = &self.briefing;
        let is_needless = candidate.rests_on_flowpipe()
            && (!takes_flowpipes || under_way.contains(&candidate.substance()));
        // If it were proved it would end the search, in which another may still find what survives.
        if context.question.cannot_survive(judgement.evidence()) || is_needless {
            self.feedback = Some(Feedback::Undecided(Vec::new()));
            return Ok(Turn { loss: Some(loss), note, ..turn });
        }
        let is_routine = judgement.is_transient() || judgement.is_listed();
        let look = if is_routine { effort::COMPUTED } else { candidate.next_look() };
        let cost = turn.cost + context.examine(&mut candidate, seed, look)?;
        self.feedback = Some(feedback_on(&candidate));
        Ok(Turn { cost, loss: Some(loss), note, candidate: Some(candidate), retired: None })
    }

    /// After an error there is no session, and the next call begins another with a new seed.
    fn propose(&mut self, context: &TurnContext) -> Result<Proposal, opacert_host::Error> {
        self.learner.patience = patience(context);
        let feedback = self.feedback.take();
        if feedback.is_none() {
            let seed = context.engine.settings.seed.wrapping_add(self.faults << 32);
            let features = self.learner.features(context.stop)?;
            let problem = match context.question.text_for(&features) {
                Ok(problem) => problem,
                Err(reason) => return Ok(Proposal::GaveUp { reason }),
            };
            let start_from =
                self.briefing.start_from.as_deref().filter(|it| is_readable_with(it, &features));
            self.learner.start(&problem, seed, start_from, context.stop)?;
        }
        let proposal = self.learner.propose(&feedback.unwrap_or(Feedback::None), context.stop)?;
        self.feedback = Some(Feedback::None);
        Ok(proposal)
    }

    fn fail(&mut self, context: &TurnContext, why: String) -> Turn {
        context.engine.warn(&why);
        self.faults += 1;
        let retired = (self.faults >= MOST_FAULTS).then_some(why);
        Turn { cost: effort::PROPOSAL, note: "failed".into(), retired, ..Turn::default() }
    }
}

/// On one thread, a learner that hangs would hold up everyone. It may have half the time left.
fn patience(context: &TurnContext) -> Duration {
    let left = context.stop.time_left().filter(|_| context.engine.threads() == 1);
    left.map_or(Duration::MAX, |left| (left / 2).max(LEAST_CALL_TIME))
}

fn feedback_on(candidate: &Candidate) -> Feedback {
    let findings = candidate.examination.judgement.findings.iter();
    match candidate.validity() {
        Validity::Valid => Feedback::Accepted,
        Validity::Invalid => {
            Feedback::Refuted(findings.filter_map(|one| one.violation().map(in_floats)).collect())
        }
        Validity::Undecided => {
            let open = findings.filter(|one| matches!(one.status, QueryStatus::Undecided(_)));
            Feedback::Undecided(open.map(|one| one.obligation.name().into()).collect())
        }
    }
}

fn in_floats(Violation { counterexample, amount }: &Violation) -> opacert_abi::Counterexample {
    opacert_abi::Counterexample {
        obligation: counterexample.obligation.name().into(),
        point: counterexample.point.iter().map(|at| (at.name.clone(), at.value.to_f64())).collect(),
        violation: *amount,
    }
}
