//! A session: works through the schedule in small steps, and hears what became of its candidates.

use fastrand::Rng;
use opacert_abi::{Counterexample, Feedback, Proposal, Result, Session, Task};
use opacert_files::{parse_problem, read_evidence, variable_names};
use opacert_model::{Evidence, Obligation};

use crate::barrier::{Fit, Progress};
use crate::certificate;
use crate::context::Context;
use crate::decoy::{Decoy, DecoyTrainer, Formulas, demand_room, plans, score, shake};
use crate::schedule::{Attempt, Job, Schedule, Source};
use crate::settings::Settings;
use crate::system::{RunPool, System};

/// A step takes a few milliseconds on a small system. A call takes fewer on a large one, by the
/// number of nodes in its graph.
const MOST_STEPS: usize = 8;
const WORK_PER_CALL: usize = 2500;
/// Training ends after so many rounds without a better decoy.
const PATIENCE: usize = 6;
const MOST_REFUTATIONS: usize = 60;
/// A refuted candidate was close, so its barrier gets so many more rounds.
const ROUNDS_PER_REFUTATION: usize = 10;

pub fn start(task: &Task) -> Result<Box<dyn Session>> {
    let (settings, problem) = (Settings::read(&task.settings)?, parse_problem(&task.problem)?);
    let given = match task.start_from.as_deref().map(|text| read_evidence(text, &problem)) {
        Some(Ok(Evidence::Certificate(certificate))) => Some(certificate),
        Some(Ok(Evidence::Witness(_))) => return Err("a witness is nothing to start from".into()),
        Some(Err(error)) => return Err(error.into()),
        None => None,
    };
    let mut rng = Rng::with_seed(task.seed);
    let explored =
        System::new(problem).and_then(|system| Some((RunPool::new(&system, &mut rng)?, system)));
    let Some((pool, mut system)) = explored else { return Ok(Box::new(NoStart)) };
    let tiers = plans(&mut system, &pool, settings.ties, &mut rng);
    Ok(Box::new(NeuralSession {
        schedule: Schedule::new(tiers, given.is_some()),
        given: given.map(|certificate| Decoy::given(&system, &pool, &certificate)),
        context: Context { system, pool, settings, rng },
        stage: Stage::Between,
        has_offered: false,
    }))
}

struct NoStart;

impl Session for NoStart {
    fn propose(&mut self, _: &Feedback) -> Result<Proposal> {
        Ok(Proposal::GaveUp { reason: "found no secret start to simulate from".into() })
    }
}

struct NeuralSession {
    context: Context,
    schedule: Schedule,
    given: Option<Decoy>,
    stage: Stage,
    /// Whether any candidate has been proposed.
    has_offered: bool,
}

enum Stage {
    Between,
    Training(Attempt, Box<DecoyTrainer>),
    Fitting { attempt: Attempt, fit: Box<Fit>, rounds: usize, refutations: usize },
    Over(&'static str),
}

impl Session for NeuralSession {
    fn propose(&mut self, feedback: &Feedback) -> Result<Proposal> {
        match feedback {
            Feedback::None => {}
            Feedback::Refuted(counterexamples) => self.refuted(counterexamples),
            Feedback::Undecided(obligations) => self.undecided(obligations),
            Feedback::Accepted => self.stage = Stage::Over("its certificate was accepted"),
        }
        for _ in 0..(WORK_PER_CALL / self.context.system.graph.size()).clamp(1, MOST_STEPS) {
            if let Some(certificate) = self.step() {
                self.has_offered = true;
                let (loss, note) = self.progress();
                return Ok(Proposal::Candidate { certificate, loss, note });
            }
        }
        let (loss, note) = self.progress();
        Ok(match self.stage {
            Stage::Over(_) => Proposal::GaveUp { reason: note },
            _ => Proposal::Working { loss, note },
        })
    }
}

impl NeuralSession {
    /// Returns a certificate when there is one to judge.
    fn step(&mut self) -> Option<String> {
        let context = &mut self.context;
        match &mut self.stage {
            Stage::Over(_) => {}
            Stage::Between => match self.schedule.next(&context.settings) {
                Some(Job::Score(plan)) => {
                    let mut decoy = plain_decoy(&context.system, &self.schedule, plan);
                    self.schedule.scores[plan] =
                        Some(score(&context.system, &mut decoy, &context.pool));
                }
                Some(Job::Try(attempt)) => self.begin(attempt),
                None if self.schedule.has_decoy => {
                    self.stage = Stage::Over(
                        "found decoys that keep up with every run tried, but no barrier",
                    );
                }
                None => self.stage = Stage::Over("every decoy that it trained was shaken off"),
            },
            Stage::Training(attempt, trainer) => {
                let Context { system, pool, settings, rng } = context;
                trainer.round(system, pool, settings.rate / 2.0, rng);
                if trainer.rounds >= (trainer.best_round + PATIENCE).min(attempt.rounds() / 8) {
                    let (attempt, (decoy, score)) = (*attempt, trainer.best.clone());
                    self.stage = Stage::Between;
                    if score.is_kept() || !self.has_offered {
                        self.fit(attempt, decoy, score.is_kept());
                    }
                }
            }
            Stage::Fitting { fit, rounds, refutations, .. } => match fit.round(context) {
                Progress::Ready => return Some(certificate::write(&context.system, fit)),
                Progress::Training if fit.rounds < *rounds => {}
                // What is wrong with a first failure tells the user where the trouble lies.
                Progress::Training | Progress::Stalled if !self.has_offered => {
                    *refutations = MOST_REFUTATIONS;
                    fit.round_weights(&context.settings);
                    return Some(certificate::write(&context.system, fit));
                }
                Progress::Training | Progress::Stalled | Progress::Hopeless => {
                    self.stage = Stage::Between
                }
            },
        }
        None
    }

    fn begin(&mut self, attempt: Attempt) {
        let Context { system, pool, settings, rng } = &mut self.context;
        let mut decoy = match attempt.source {
            Source::Given => self.given.clone().expect("the schedule was told of it"),
            Source::Plan(plan) if attempt.coached || attempt.together => {
                let formulas = Formulas::new(system, &self.schedule.plans[plan], true);
                let [start, input] = attempt.decoy_layers(settings);
                Decoy::new(system, formulas).with_networks(system, [&start, &input], rng)
            }
            Source::Plan(plan) => plain_decoy(system, &self.schedule, plan),
        };
        if attempt.coached && decoy.corrections().next().is_some() {
            self.stage = Stage::Training(attempt, Box::new(DecoyTrainer::new(decoy)));
            return;
        }
        shake(&mut decoy, pool, rng);
        match (score(system, &mut decoy, pool), attempt.source) {
            (score, _) if score.is_kept() => self.fit(attempt, decoy, true),
            (score, Source::Plan(plan)) => self.schedule.replace(plan, score, attempt.split),
            (_, Source::Given) => {}
        }
    }

    fn fit(&mut self, attempt: Attempt, decoy: Decoy, is_kept: bool) {
        self.schedule.has_decoy |= is_kept;
        let settings = self.context.settings.clone();
        let shape = |errors, arguments| attempt.shape(&settings, errors, arguments);
        let blind = attempt.may_be_blind(&settings);
        let fit = Box::new(Fit::new(&mut self.context, decoy, blind, attempt.together, shape));
        let rounds = if is_kept { attempt.rounds() } else { PATIENCE };
        self.stage = Stage::Fitting { attempt, fit, rounds, refutations: 0 };
    }

    /// Drops the candidate, but keeps its decoy if more room at the walls may help the prover.
    fn undecided(&mut self, obligations: &[String]) {
        let at_walls = [Obligation::InputAllowed, Obligation::DecoyStays].map(Obligation::name);
        if let Stage::Fitting { attempt, mut fit, .. } =
            std::mem::replace(&mut self.stage, Stage::Between)
            && obligations.iter().any(|name| at_walls.contains(&name.as_str()))
            && demand_room(&mut fit.decoy, &self.context.pool)
        {
            self.fit(attempt, fit.decoy, true);
        }
    }

    fn refuted(&mut self, counterexamples: &[Counterexample]) {
        let Stage::Fitting { fit, rounds, refutations, .. } = &mut self.stage else { return };
        let beyond_repair = [Obligation::Defined, Obligation::StartAllowed].map(Obligation::name);
        *refutations += 1;
        if *refutations > MOST_REFUTATIONS
            || counterexamples.iter().any(|each| beyond_repair.contains(&each.obligation.as_str()))
        {
            self.stage = Stage::Between;
            return;
        }
        *rounds = (*rounds).max(fit.rounds + ROUNDS_PER_REFUTATION);
        for counterexample in counterexamples {
            let system = &self.context.system;
            let value = |(entry, name): (usize, &String)| {
                counterexample.value(name).unwrap_or(system.bounds[entry].0)
            };
            let mut point: Vec<f64> =
                variable_names(&system.problem).iter().enumerate().map(value).collect();
            point.resize(system.layout.size(), 0.0);
            fit.refuted(&mut self.context, &counterexample.obligation, point);
        }
    }

    fn progress(&self) -> (f64, String) {
        let (loss, note) = match &self.stage {
            Stage::Between => (0.0, "trying simple decoys".into()),
            Stage::Training(_, trainer) => (trainer.best.1.loss(), "training the decoy".into()),
            Stage::Fitting { fit, .. } => {
                (fit.loss(), format!("barrier {}, round {}", fit.barrier.net.shape(), fit.rounds))
            }
            Stage::Over(reason) => (0.0, (*reason).into()),
        };
        (loss.min(f64::from(f32::MAX)), note)
    }
}

fn plain_decoy(system: &System, schedule: &Schedule, plan: usize) -> Decoy {
    Decoy::new(system, Formulas::new(system, &schedule.plans[plan], false))
}
