//! Makes the record of each command.

use std::{sync::Arc, time::Instant};

use opacert_files::Written;
use opacert_model::{Evidence, Named, Rational};
use opacert_outcome::words::counted;
use opacert_outcome::{self as outcome, Answer, Float, Outcome, PaperCondition, Statement, folder};

use super::{advice, decoy, evidence, findings, setting};
use crate::{
    Bracket, Judgement, Question, Round, Stop, Validity, Verdict, Verification, Walls,
    estimate::Estimate,
    exact::{by_name, exact},
};

/// A longer search is thinned evenly.
const MOST_ROUNDS: usize = 500;

/// An outcome, and the files that back it up.
#[derive(Clone, Debug)]
pub struct Record {
    pub outcome: Outcome,
    /// Each one's path within an output folder, and its text.
    pub files: Vec<(String, String)>,
    /// For the report, since a saved problem has its model written out.
    pub written: Arc<Written>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Runs are simulated, to find the walls and to explain a leak.
    Full,
    /// Nothing more is worked out, so it is quick.
    Brief,
}

/// It serves one run on one problem.
#[derive(Clone, Debug)]
pub struct Recorder {
    started: Instant,
    seed: u64,
    is_saved: bool,
    values: Vec<Named<Rational>>,
}

/// Why the work was cut short, given that it was.
pub fn why_stopped(stop: Stop) -> &'static str {
    if stop.is_cancelled() { "the run was interrupted" } else { "time ran out" }
}

impl Recorder {
    /// A record that is to be saved also names its problem's file, and has the search's rounds.
    pub fn new(started: Instant, seed: u64, is_saved: bool) -> Self {
        Self { started, seed, is_saved, values: Vec::new() }
    }

    /// For the problem with these numbers in the place of the file's.
    #[must_use]
    pub fn with_values(&self, values: &[Named<Rational>]) -> Self {
        Self { values: values.to_vec(), ..Self::new(self.started, self.seed, self.is_saved) }
    }

    /// `stop` is the one that the search ran under.
    pub fn verification(&self, found: &Verification, detail: Detail, stop: Stop) -> Record {
        let Verification { question, verdict, learner, .. } = found;
        let judgement = match verdict {
            Verdict::Opaque(judgement) | Verdict::NotOpaque(judgement) => Some(judgement),
            Verdict::Unknown(unknown) => unknown.best.as_ref(),
        };
        let mut answer = outcome::Verification {
            verdict: verdict.kind(),
            statement: self.statement(question, judgement, detail),
            seed: self.seed,
            work: Some(Float::about(found.work)),
            search: self.is_saved.then(|| rounds(&found.rounds)),
            ..Default::default()
        };
        let (mut reason, mut advice) = (None, Vec::new());
        match verdict {
            Verdict::Opaque(_) => answer.learner.clone_from(learner),
            Verdict::NotOpaque(_) => advice.push(advice::for_leak(question)),
            Verdict::Unknown(unknown) => {
                reason = Some(match verdict.doubt() {
                    Some(doubt) => doubt.to_string(),
                    None if stop.is_due() => why_stopped(stop).into(),
                    None => "every searcher gave up".into(),
                });
                advice = vec![advice::for_unknown(question, unknown, stop.is_due(), self.is_saved)];
                let estimate = unknown.leak.as_ref().and_then(|it| Estimate::of(question, it));
                answer.estimate = estimate.map(|it| outcome::Estimate {
                    hardest: Float::about(it.threshold),
                    probable: it.probable(),
                    rising: it.is_rising,
                });
                answer.candidate_from = judgement.and(learner.clone());
                if verdict.doubt().is_none() {
                    answer.searchers = advice::how_searchers_fared(unknown);
                }
            }
        }
        let outcome = Outcome { advice, ..self.outcome(Answer::Verify(answer.into()), reason) };
        Record { outcome, files: files(question, judgement), written: question.written() }
    }

    /// With the paper's conditions, if they were asked for.
    pub fn check(
        &self,
        judged: &Judgement,
        paper_conditions: Option<Vec<PaperCondition>>,
        detail: Detail,
    ) -> Record {
        let question = judged.question();
        let facts =
            |claim: &str| Statement { claim: claim.into(), ..self.facts(question, Some(judged)) };
        let result = judged.validity();
        let statement = match result {
            Validity::Valid => self.statement(question, Some(judged), detail),
            Validity::Invalid => facts("Invalid evidence says nothing about the system itself."),
            Validity::Undecided => facts(""),
        };
        let reason = statement.judgement.doubt.clone();
        let answer = Answer::Check(outcome::Check { result, statement, paper_conditions }.into());
        Record {
            outcome: self.outcome(answer, reason),
            files: files(question, Some(judged)),
            written: question.written(),
        }
    }

    /// `reason` says why the search ended, if the bracket is not yet as narrow as was asked for.
    pub fn bracket(&self, bracket: &Bracket, detail: Detail, reason: &str) -> Record {
        let mut files = Vec::new();
        let mut end = |name: &str, found: &Option<Verification>| {
            let mut end = self.verification(found.as_ref()?, detail, Stop::NEVER);
            files
                .extend(end.files.into_iter().map(|(file, text)| (format!("{name}/{file}"), text)));
            end.outcome.advice.clear();
            end.outcome.manifest.format = Some(folder::FORMAT.into());
            Some(end.outcome)
        };
        let answer = Answer::Bound(Box::new(outcome::Bracket {
            always_leaks: bracket.always_leaks,
            leaks_at: bracket.leaks_at().map(exact),
            opaque_at: bracket.opaque_at().map(exact),
            width: bracket.width().as_ref().map(exact),
            hardest: bracket.hardest.map(Float::about),
            leaks: end(folder::LEAKS, &bracket.leaks),
            opaque: end(folder::OPAQUE, &bracket.opaque),
            attempts: bracket.attempts.clone(),
            seed: self.seed,
            work: Some(Float::about(bracket.work)),
        }));
        let mut outcome = self.outcome(answer, None);
        if !bracket.is_settled() {
            (outcome.reason, outcome.advice) = (Some(reason.into()), advice::for_bracket(bracket));
        }
        let written = bracket.ends().next().map(|end| end.question.written());
        Record { outcome, files, written: written.unwrap_or_default() }
    }

    /// For a run that has nothing to tell but the reason. `answer` is the command's, with no finding.
    pub fn stopped(&self, mut answer: Answer, reason: &str) -> Record {
        match &mut answer {
            Answer::Verify(verification) => verification.seed = self.seed,
            Answer::Bound(bracket) => bracket.seed = self.seed,
            Answer::Check(_) | Answer::Sweep(_) | Answer::Rank(_) => {}
        }
        let outcome = Outcome { stopped_early: true, ..self.outcome(answer, Some(reason.into())) };
        Record { outcome, files: Vec::new(), written: Arc::default() }
    }

    pub(super) fn outcome(&self, answer: Answer, reason: Option<String>) -> Outcome {
        Outcome {
            answer,
            values: by_name(&self.values),
            reason,
            stopped_early: false,
            advice: Vec::new(),
            seconds: Float::about(self.started.elapsed().as_secs_f64()),
            version: env!("CARGO_PKG_VERSION").into(),
            circumstances: Default::default(),
            manifest: Default::default(),
        }
    }

    /// A statement that claims nothing.
    fn facts(&self, question: &Question, judgement: Option<&Judgement>) -> Statement {
        let file = question.paths().first().filter(|_| self.is_saved);
        Statement {
            question: Some(setting::asked(question)),
            judgement: judgement.map(findings::judgement).unwrap_or_default(),
            problem: file.map(|path| path.display().to_string()),
            ..Statement::default()
        }
    }

    /// It claims what valid evidence proves, and otherwise that the question is open.
    fn statement(
        &self,
        question: &Question,
        judged: Option<&Judgement>,
        detail: Detail,
    ) -> Statement {
        let (problem, asked) = (question.problem(), setting::asked(question));
        let mut statement = self.facts(question, judged);
        let proved = judged.filter(|it| it.assurance().is_some()).map(Judgement::evidence);
        let claim = match proved {
            Some(Evidence::Witness(witness)) => {
                statement.leak = (detail == Detail::Full).then(|| evidence::leak(problem, witness));
                asked.claim_of_leak(witness.inputs.len(), witness.secret_moment(problem))
            }
            Some(_) => asked.claim_of_opacity(),
            None => asked.open_claim(),
        };
        let survived = proved.map_or(&[][..], |_| &statement.judgement.approximations);
        let model = asked.about_the_model(question.is_written_out(), survived);

        let mut walls = Walls::default();
        if detail == Detail::Full {
            question.survey_lifespan();
            walls = Walls::survey(problem, proved);
        }
        let lifespan = question.lifespan().filter(|lifespan| lifespan.agrees_with(proved));
        lifespan.inspect(|lifespan| walls.add_ends(lifespan));
        let walls = setting::walls(problem, &walls, lifespan);
        let longest = lifespan.filter(|it| !it.walls.is_empty()).map(|it| it.longest_found);

        let decoy = match proved {
            Some(Evidence::Certificate(it)) => decoy::in_words(problem, it, detail == Detail::Full),
            Some(Evidence::Observer(it)) => Some(format!(
                "The certificate is an observer with {} over {}.",
                counted(it.estimates.len(), "estimate"),
                counted(it.states.len(), "state")
            )),
            Some(Evidence::Catalogue(it)) => Some(format!(
                "The certificate lists {}, of which one is a decoy for each secret run.",
                counted(it.decoys.len(), "fixed run")
            )),
            _ => None,
        };
        let paragraphs = [Some(claim), decoy, model, walls.in_words(longest)].into_iter().flatten();
        Statement { claim: Vec::from_iter(paragraphs).join("\n"), walls: Some(walls), ..statement }
    }
}

fn files(question: &Question, judgement: Option<&Judgement>) -> Vec<(String, String)> {
    let problem = (folder::PROBLEM.into(), question.text().into());
    [problem].into_iter().chain(judgement.into_iter().flat_map(evidence::files)).collect()
}

/// The last round is always there.
fn rounds(rounds: &[Round]) -> Vec<Round> {
    rounds.iter().rev().step_by(rounds.len().div_ceil(MOST_ROUNDS).max(1)).rev().cloned().collect()
}
