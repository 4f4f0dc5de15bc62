//! Both sides of the game, for a search that collects decoys and not leaks.

use fastrand::Rng;
use opacert_model::{Catalogue, FixedRun, Problem, Rational};
use opacert_numeric::Sampler;
use opacert_plant::{Trace, floats, secret_starts};
use opacert_prover::Budget;

use crate::context::Context;
use crate::decoy::RunPair;
use crate::rounding::{EXACT_WORK, ROUNDINGS, in_round_numbers, landmarks};
use crate::run::Pattern;
use crate::secret::Secret;
use crate::steer::Task;
use crate::system::System;

/// Rounding may take a decoy further from its run by this share of δ.
const ROUNDING_LOSS: f64 = 0.005;
/// How often a coordinate of a start is drawn at an end of its range.
const ON_FACE: f64 = 0.6;

/// For a secret at the start. All distances are shares of δ, which is positive.
pub struct Imitator<'a> {
    problem: &'a Problem,
    system: System,
    starts: Sampler,
    landmarks: Vec<Vec<Rational>>,
    /// δ as a share of the system's reach.
    unit: f64,
    pub rng: Rng,
}

/// A run that is shown to be allowed to a decoy, with its outputs.
#[derive(Clone)]
pub struct Imitation {
    pub run: FixedRun,
    pub outputs: Vec<Vec<f64>>,
}

impl<'a> Imitator<'a> {
    pub fn new(problem: &'a Problem, seed: u64) -> Self {
        let (system, landmarks) = (System::new(problem), landmarks(problem));
        let unit = problem.delta.to_f64() / system.reach;
        Self {
            problem,
            system,
            starts: secret_starts(problem),
            landmarks,
            unit,
            rng: Rng::with_seed(seed),
        }
    }

    /// The work so far, in about nanoseconds.
    pub fn work(&self) -> u64 {
        self.system.work()
    }

    /// The greatest distance of a decoy's outputs from a run's. It is infinite if the decoy ends
    /// first, and any number above `enough` once it gets past that.
    pub fn distance(&self, decoy: &[Vec<f64>], run: &Trace, enough: f64) -> f64 {
        let mut most = if decoy.len() < run.outputs.len() { f64::INFINITY } else { 0.0 };
        // Runs are mostly furthest apart at their ends.
        for (own, other) in decoy.iter().zip(&run.outputs).rev() {
            if most > enough {
                break;
            }
            self.system.charge(4 * own.len() as u64);
            most = most.max(self.system.distance(own, other) / self.unit);
        }
        most
    }

    /// The longest beginning of the run with this start and these inputs that is a secret run.
    pub fn secret_run(&self, plan: &Trace) -> Option<Trace> {
        Secret::within(&self.system, plan, 0).map(|it| it.run)
    }

    /// A random secret run of up to so many steps, or a random change of one.
    pub fn draw(&mut self, like: Option<&Trace>, steps: usize) -> Option<Trace> {
        let drawn = match like.cloned() {
            Some(run) => self.in_context(|cx| Secret { run, moment: 0 }.varied(cx, steps)),
            None => {
                let start = Trace::starting_at(self.starts.sample(&mut self.rng, ON_FACE)?);
                self.in_context(|cx| Secret::wander(cx, Some(start), steps))
            }
        };
        self.secret_run(&drawn.run)
    }

    /// The nearest decoy that is found for a secret run. It tries harder until one is nearer than `enough`.
    pub fn imitate(&mut self, run: &Trace, enough: f64) -> Option<Imitation> {
        let (secret, share) = (Secret { run: run.clone(), moment: 0 }, enough * self.unit);
        let pair = self.in_context(|cx| RunPair::new(cx, secret, None, &[], share));
        let most = pair.nearest() / self.unit + ROUNDING_LOSS;
        most.is_finite().then_some(())?;
        let (system, budget, decoy) = (&self.system, Budget::unlimited(), &pair.decoy.run);
        let (cx, pattern) = (
            Context { system, rng: &mut self.rng.fork(), budget: &budget },
            Pattern::of(system, decoy),
        );
        let task = Task { held: Some(&pattern), ..Task::around(system, &system.decoy, decoy, 0) };
        ROUNDINGS.into_iter().find_map(|rounding| {
            let rounded = in_round_numbers(&cx, task, decoy, &self.landmarks, rounding)?;
            let (start, input) =
                (floats(&rounded.start), |at: usize, _: &[f64]| floats(&rounded.inputs[at]));
            let in_floats = system.simulate(&system.decoy, (start, run.steps()), None, input).0;
            (self.distance(&in_floats.outputs, run, f64::INFINITY) <= most).then_some(())?;
            let found = self.as_far_as_shown(rounded);
            (self.distance(&found.outputs, run, f64::INFINITY) <= most).then_some(found)
        })
    }

    fn as_far_as_shown(&self, run: FixedRun) -> Imitation {
        self.system.charge(EXACT_WORK * self.system.size() * (run.inputs.len() as u64 + 1));
        let centres = Catalogue { decoys: vec![run.clone()] }.tubes(self.problem).centres.concat();
        let outputs =
            centres.iter().map(|step| step.iter().map(|it| it.middle().to_f64()).collect());
        Imitation { run, outputs: outputs.collect() }
    }

    fn in_context<T>(&mut self, work: impl FnOnce(&mut Context) -> T) -> T {
        work(&mut Context {
            system: &self.system,
            rng: &mut self.rng,
            budget: &Budget::unlimited(),
        })
    }
}
