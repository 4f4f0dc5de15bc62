//! The best decoy for a secret run. Unless the decoys form convex sets, a better one may exist.

use std::ops::Range;

use opacert_plant::Trace;

use crate::choices::decoy_starts;
use crate::cloud::best_of_cloud;
use crate::context::Context;
use crate::run::Pattern;
use crate::secret::Secret;
use crate::steer::{Aim, Follow, Steered, Task, nudge, steer};
use crate::tuning::{GAIN, STRAY_PRICE, TIE};

/// The pieces of the decoy's sets that a quick look tries, and that a thorough one does.
const QUICK_PIECES: usize = 2;
const MOST_PIECES: usize = 24;
const RANDOM_STARTS: usize = 3;
/// The room from the walls that a decoy keeps for the rounding of its inputs to their levels.
const ROUNDING_ROOM: [f64; 2] = [0.0, 0.03];

/// A secret run with the best decoy that is known for it.
#[derive(Clone)]
pub struct RunPair {
    pub secret: Secret,
    pub decoy: Steered,
}

impl RunPair {
    /// Greater for a run that is harder to imitate. For an allowed decoy, its distance.
    pub fn hardness(&self) -> f64 {
        self.decoy.score.rank()
    }

    /// The decoy's distance, or infinity if it is not allowed.
    pub fn nearest(&self) -> f64 {
        if self.decoy.score.is_allowed() { self.decoy.score.distance } else { f64::INFINITY }
    }

    /// Whether the run may leak at `delta`. At 0 a tie is a perfect decoy, which is the usual case.
    pub fn is_suspect(&self, delta: f64) -> bool {
        self.nearest() > (delta - TIE).max(0.5 * delta).max(GAIN)
    }

    /// The hardness of nearby secret runs, to first order.
    pub fn forecast(&self, cx: &Context) -> Aim {
        let slope = &self.decoy.slope;
        let constant = self.decoy.score.cost - slope.value(cx.system, &self.secret.run);
        Aim { constant, terms: slope.terms.clone() }
    }

    /// A quick look, from the secret run itself and from `hint`, a decoy of a similar one. Then all
    /// other means, and the `known` decoys, until one is nearer than `enough`.
    pub fn new(
        cx: &mut Context,
        secret: Secret,
        hint: Option<&Trace>,
        known: &[Trace],
        enough: f64,
    ) -> Self {
        let mut hunt = Hunt { secret: &secret, enough: GAIN, best: None };
        if cx.system.is_finite() {
            hunt.try_cloud(cx);
        } else {
            let is_convex = cx.system.has_convex_decoys();
            hunt.try_pieces(cx, 0..QUICK_PIECES);
            hint.into_iter().filter(|_| !is_convex).for_each(|hint| hunt.try_from(cx, hint));
            hunt.enough = enough.max(GAIN);
            hunt.try_pieces(cx, QUICK_PIECES..MOST_PIECES);
            if !is_convex {
                hunt.try_same_branches(cx);
                hunt.try_between_levels(cx);
                hunt.try_cloud(cx);
                known.iter().rev().take(RANDOM_STARTS).for_each(|decoy| hunt.try_from(cx, decoy));
                hunt.try_random_starts(cx);
                hunt.try_resting(cx);
            }
        }
        Self { decoy: hunt.best.expect("the first try is always made"), secret }
    }

    /// The pair for another start and inputs, if they make a secret run of the same length that
    /// keeps its decoys `target` away.
    pub fn changed_to(&self, cx: &mut Context, plan: &Trace, target: f64) -> Option<Self> {
        let moment = self.secret.moment;
        let secret = Secret::within(cx.system, plan, moment)
            .filter(|secret| (secret.run.steps(), secret.moment) == (plan.steps(), moment))?;
        let pair = Self::new(cx, secret, Some(&self.decoy.run), &[], target);
        Some(pair).filter(|pair| pair.nearest() >= target)
    }

    /// How the secret run can keep a decoy that stays within `delta`, for the first `watched`
    /// outputs, from going far in the direction of `aim`.
    pub fn hindrance(&self, cx: &Context, aim: &Aim, watched: usize, delta: f64) -> Aim {
        let (system, secret) = (cx.system, &self.secret);
        let follow = Follow { secret: &secret.run, watched, allowance: delta, price: STRAY_PRICE };
        let task = Task {
            follow: Some(follow),
            aims: std::slice::from_ref(aim),
            is_relaxed: true,
            ..Task::around(system, &system.decoy, &self.decoy.run, secret.moment)
        };
        steer(cx, &task, &self.decoy.run, f64::NEG_INFINITY).slope
    }
}

struct Hunt<'a> {
    secret: &'a Secret,
    enough: f64,
    best: Option<Steered>,
}

impl<'a> Hunt<'a> {
    fn is_over(&self, cx: &Context) -> bool {
        self.best.as_ref().is_some_and(|best| best.score.rank() < self.enough || cx.is_stopped())
    }

    fn following(&self, task: Task<'a>) -> Task<'a> {
        let run = &self.secret.run;
        let follow = Follow { secret: run, watched: run.steps() + 1, allowance: 0.0, price: 1.0 };
        Task { follow: Some(follow), ..task }
    }

    fn keep(&mut self, found: Steered) {
        self.best = self.best.take().into_iter().chain([found]).reduce(Steered::better);
    }

    /// Runs `attempt` on pairs of a piece of the starts and one of the marks, by their place in the
    /// order of nearness to the secret run.
    fn over_pieces(
        &mut self,
        cx: &Context,
        places: Range<usize>,
        attempt: impl Fn(Task, f64) -> Steered,
    ) {
        let (role, Secret { run, moment }) = (&cx.system.decoy, self.secret);
        let mut pairs = Vec::new();
        for (i, start) in role.starts.iter().enumerate() {
            let breach = start.breach(&run.states[0]);
            for (j, mark) in role.marks.iter().enumerate() {
                pairs.push((breach + mark.breach(&run.states[*moment]), (i, j)));
            }
        }
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, pieces) in pairs.into_iter().take(places.end).skip(places.start) {
            if !self.is_over(cx) {
                let task = Task::new(cx.system, role, pieces, *moment);
                self.keep(attempt(self.following(task), self.enough));
            }
        }
    }

    fn try_pieces(&mut self, cx: &Context, places: Range<usize>) {
        let run = &self.secret.run;
        self.over_pieces(cx, places, |task, enough| steer(cx, &task, run, enough));
    }

    fn try_same_branches(&mut self, cx: &Context) {
        if cx.system.has_switches() {
            let run = &self.secret.run;
            let pattern = Pattern::of(cx.system, run);
            self.over_pieces(cx, 0..2 * QUICK_PIECES, |task, enough| {
                let held = steer(cx, &Task { held: Some(&pattern), ..task }, run, enough);
                if held.score.rank() < enough {
                    return held;
                }
                steer(cx, &task, &held.run, enough).better(held)
            });
        }
    }

    fn try_between_levels(&mut self, cx: &Context) {
        if !cx.system.relaxable.is_empty() {
            let run = &self.secret.run;
            for inset in ROUNDING_ROOM {
                self.over_pieces(cx, 0..QUICK_PIECES, |task, enough| {
                    let mut relaxed = steer(cx, &Task { is_relaxed: true, ..task }, run, GAIN).run;
                    if inset > 0.0 {
                        let away = Task { is_relaxed: true, inset, ..task };
                        relaxed = nudge(cx, &away, &relaxed, f64::INFINITY).unwrap_or(relaxed);
                    }
                    cx.system.round_to_levels(&mut relaxed.inputs);
                    steer(cx, &task, &relaxed, enough)
                });
            }
        }
    }

    fn try_cloud(&mut self, cx: &mut Context) {
        if !self.is_over(cx) {
            let plan = best_of_cloud(cx, self.secret, self.enough);
            self.try_from(cx, &plan);
        }
    }

    fn try_random_starts(&mut self, cx: &mut Context) {
        let mut starts = decoy_starts(cx, &self.secret.run.states[0], 4 * RANDOM_STARTS);
        cx.rng.shuffle(&mut starts);
        for start in starts.into_iter().take(RANDOM_STARTS) {
            self.try_from(cx, &Trace::starting_at(start));
        }
    }

    /// If no decoy so far is even allowed, one that moves as little as it can.
    fn try_resting(&mut self, cx: &Context) {
        let Some(best) = self.best.as_ref().filter(|best| !best.score.is_allowed()) else { return };
        let rest = cx.system.input_domains().map(|(domain, bounds)| domain.nearest(0.0, bounds));
        let inputs = vec![rest.collect(); self.secret.run.steps()];
        self.try_from(cx, &Trace { inputs, ..best.run.clone() });
    }

    /// From the start and the inputs of `plan`. Past its end, the secret run's inputs are copied.
    fn try_from(&mut self, cx: &Context, plan: &Trace) {
        if self.is_over(cx) {
            return;
        }
        let (system, Secret { run, moment }) = (cx.system, self.secret);
        let input =
            |step: usize, _: &[f64]| plan.inputs.get(step).unwrap_or(&run.inputs[step]).clone();
        let from =
            system.simulate(&system.decoy, (plan.states[0].clone(), run.steps()), None, input).0;
        let task = self.following(Task::around(system, &system.decoy, &from, *moment));
        self.keep(steer(cx, &task, &from, self.enough));
    }
}
