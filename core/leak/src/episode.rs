//! One attempt at a hard secret run: an opening, and then a climb against the best decoys.

use opacert_plant::Trace;

use crate::context::Context;
use crate::decoy::RunPair;
use crate::reached::ReachedStates;
use crate::secret::Secret;
use crate::steer::{Aim, Reading};
use crate::tuning::{CLIMB_GAIN, GAIN, TIE};

const MOST_CLIMBS: usize = 10;
const MOST_SETBACKS: usize = 3;

/// What an episode knows of the search around it. Distances are in shares of the system's reach.
pub struct Standing<'a> {
    pub delta: f64,
    /// The hardness of the hardest run of about this length.
    pub record: f64,
    /// Decoys that the prover found and the search had missed.
    pub known: &'a [Trace],
    pub reached: &'a ReachedStates,
}

pub struct Episode {
    pub best: RunPair,
    /// The forecasts of runs that proved easier than promised. They keep the climb from returning.
    setbacks: Vec<Aim>,
    climbs: usize,
}

impl Episode {
    /// `None` if no secret run came of the opening. `model` is a hard run to take after.
    pub fn open(
        cx: &mut Context,
        steps: usize,
        model: Option<&RunPair>,
        standing: &Standing,
    ) -> Option<Self> {
        let (draft, hint) = match model.filter(|_| cx.rng.u8(..3) == 0) {
            Some(model) => (model.secret.varied(cx, steps), Some(&model.decoy.run)),
            None => {
                let begun =
                    standing.reached.rare_way(cx.rng, steps).filter(|_| cx.rng.u8(..3) == 0);
                (Secret::wander(cx, begun, steps), None)
            }
        };
        let as_drawn = Secret::within(cx.system, &draft.run, draft.moment);
        let is_whole = as_drawn.as_ref().is_some_and(|secret| secret.run.steps() == steps);
        let aims = match cx.rng.u8(..6) {
            _ if hint.is_some() && is_whole => None,
            0 | 1 => Some(toward_an_extreme(cx, steps)),
            2 => toward_a_feature(cx, steps),
            3 if !is_whole => Some(toward_an_extreme(cx, steps)),
            _ => as_drawn.is_none().then(|| toward_an_extreme(cx, steps)),
        };
        let secret = aims.and_then(|aims| draft.steered(cx, &aims)).or(as_drawn)?;
        let mut best = assess(cx, secret, hint, standing);
        let is_flat = best.decoy.slope.terms.iter().all(|term| term.step == 0);
        if !cx.system.is_finite()
            && !best.is_suspect(standing.delta + 2.0 * TIE)
            && (is_flat || cx.rng.u8(..3) == 0)
        {
            best = cornered(cx, best, standing);
        }
        Some(Self { best, setbacks: Vec::new(), climbs: 0 })
    }

    /// Takes one step up. Returns whether another is worth taking.
    pub fn climb(&mut self, cx: &mut Context, standing: &Standing) -> bool {
        let (system, best) = (cx.system, &self.best);
        if best.nearest().is_infinite() || best.decoy.slope.terms.is_empty() {
            return false;
        }
        let aims: Vec<Aim> = [best.forecast(cx)].into_iter().chain(self.setbacks.clone()).collect();
        let Some(secret) = best.secret.steered(cx, &aims) else { return false };
        let is_whole = secret.run.steps() == best.secret.run.steps();
        let least = best.hardness() * (1.0 + CLIMB_GAIN) + GAIN;
        let promised = |aim: &Aim| aim.value(system, &secret.run) > best.hardness() + GAIN;
        if is_whole && !aims.iter().all(promised) {
            return false;
        }
        let trial = assess(cx, secret, Some(&best.decoy.run), standing);
        let has_gained = trial.hardness() > least;
        let loser = if trial.hardness() > best.hardness() {
            std::mem::replace(&mut self.best, trial)
        } else {
            trial
        };
        let is_convex =
            system.has_convex_decoys() && system.decoy.starts.len() * system.decoy.marks.len() == 1;
        if !has_gained && is_whole && !is_convex {
            self.setbacks.push(loser.forecast(cx));
        } else if !has_gained {
            return false;
        } else if !is_whole {
            self.setbacks.clear();
        }
        self.climbs += 1;
        self.climbs < MOST_CLIMBS && self.setbacks.len() <= MOST_SETBACKS
    }
}

/// The run against its best decoy. Only one that would matter gets a thorough look.
fn assess(cx: &mut Context, secret: Secret, hint: Option<&Trace>, standing: &Standing) -> RunPair {
    let matters = (standing.record + GAIN).min(standing.delta - TIE);
    RunPair::new(cx, secret, hint, standing.known, matters)
}

/// Where a decoy follows with ease, its distance has no slope. So the secret run works on something
/// else: it takes away the decoy's room on one side, at the secret moment or at the end.
fn cornered(cx: &mut Context, pair: RunPair, standing: &Standing) -> RunPair {
    let (system, steps) = (cx.system, pair.secret.run.steps());
    let (reading, sign) = (random_reading(cx), random_sign(cx));
    let is_output = matches!(reading, Reading::Output(_));
    let step = if is_output || cx.rng.bool() { steps } else { pair.secret.moment };
    let escape = Aim::at(system, step, reading, sign);
    let allowance = standing.delta.max(pair.decoy.score.distance);
    let mut aim = pair.hindrance(cx, &escape, steps + usize::from(!is_output), allowance);
    if is_output {
        aim.terms.extend(escape.terms);
    }
    if aim.terms.is_empty() {
        return pair;
    }
    let Some(secret) = pair.secret.steered(cx, &[aim]) else { return pair };
    let trial = assess(cx, secret, Some(&pair.decoy.run), standing);
    let has_slope = trial.decoy.slope.terms.iter().any(|term| term.step > 0);
    let is_harder = trial.hardness() >= pair.hardness();
    if is_harder || has_slope && !pair.is_suspect(standing.delta) { trial } else { pair }
}

fn random_sign(cx: &mut Context) -> f64 {
    if cx.rng.bool() { 1.0 } else { -1.0 }
}

/// A random state or output.
fn random_reading(cx: &mut Context) -> Reading {
    match cx.rng.bool() {
        true => Reading::Output(cx.rng.usize(..cx.system.output_weights.len())),
        false => Reading::Variable(cx.rng.usize(..cx.system.states)),
    }
}

/// To end at an extreme of some state or output, or as far as can be from where it began.
fn toward_an_extreme(cx: &mut Context, steps: usize) -> Vec<Aim> {
    let (reading, sign) = (random_reading(cx), random_sign(cx));
    let mut aim = Aim::at(cx.system, steps, reading, sign);
    let other = match cx.rng.u8(..4) {
        0 => Aim::default(),
        1 => Aim::at(cx.system, cx.rng.usize(..=steps), random_reading(cx), random_sign(cx)),
        2 => Aim::at(cx.system, cx.rng.usize(..=steps), reading, -sign),
        _ => Aim::at(cx.system, 0, reading, -0.9 * sign),
    };
    aim.terms.extend(other.terms);
    vec![aim]
}

/// To bring a formula inside the dynamics to zero or to an extreme, where a narrow feature would be.
fn toward_a_feature(cx: &mut Context, steps: usize) -> Option<Vec<Aim>> {
    let reading = Reading::Probe(cx.rng.choice(0..cx.system.probes.scales.len())?);
    let step = steps.saturating_sub(1 + cx.rng.usize(..2) * cx.rng.usize(..=steps));
    let signs = if cx.rng.u8(..3) == 0 { vec![random_sign(cx)] } else { vec![1.0, -1.0] };
    Some(signs.into_iter().map(|sign| Aim::at(cx.system, step, reading, sign)).collect())
}
