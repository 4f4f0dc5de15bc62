//! Puts a run that seems to leak to the prover.

use opacert_budget::Meter;
use opacert_kernel::Derivation;
use opacert_model::{Counterexample, Problem, Witness};
use opacert_plant::Trace;
use opacert_prover::{Budget, Outcome, Reason, decide};

use crate::context::Context;
use crate::decoy::RunPair;
use crate::episode::Standing;
use crate::following::{Following, curved_terms};
use crate::reached::ReachedStates;
use crate::rounding::rounded;
use crate::simplify::{compressed, shortened, steadied};
use crate::system::System;
use crate::tuning::{GAIN, TIE};

/// The lead over δ, as a share of it, that a witness keeps where the proof needs room.
pub const ROOM: f64 = 0.05;
const WIDE_ROOM: f64 = 0.5;
/// The work of one of the prover's nodes, per node of the run's formulas.
const NODE_WORK: u64 = 2000;
/// The nodes that a trial is charged with if it ends before the limit.
const USUAL_NODES: u64 = 16;
/// The work of finding one byte of a derivation.
const BYTE_WORK: u64 = 1000;
/// Even a small query may need a few pivots in long rationals, in nominal seconds.
const LEAST_PIVOTING: f64 = 0.25;
/// A flowpipe gets this many of its own nodes for each that is allowed,
const FLOW_NODES: u64 = 8;
/// and each is this much work.
const FLOW_NODE_WORK: u64 = 1_400_000;
/// The work of finding one set of a flowpipe, per node of the run's formulas.
const SET_WORK: u64 = 4000;
/// With so many curved terms the unrolled query seldom does more than find a decoy. It then gets one
/// node in so many, and so many nominal seconds of pivots for each.
const HOPELESS: (usize, u64, f64) = (300, 32, 0.02);
/// With so many it is not tried beside a flowpipe: its first program alone, which cannot be broken off, may take minutes.
const TOO_LARGE: usize = 1000;

/// What the prover may spend on each obligation of a witness.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub nodes: u64,
    /// The nominal seconds of its pivots, if they are to be fewer than twice the nodes' usual work.
    pub pivoting: f64,
}

/// A witness whose obligations the prover has proved.
#[derive(Clone, Debug)]
pub struct Leak {
    pub witness: Witness,
    /// One for each of the witness's obligations, under the name of its query.
    pub derivations: Vec<(String, Derivation)>,
}

pub enum ProofAttempt {
    Proved(Leak),
    Undecided,
    /// The prover found a decoy, now or before, or no exact run near this one seems to leak.
    Failed,
}

/// What earlier trials have shown.
#[derive(Default)]
pub struct Record {
    /// Decoys that the search had missed.
    pub decoys: Vec<Trace>,
    /// The trials that the prover could not settle.
    pub undecided: usize,
    /// Witnesses that failed at the present δ, each with the nodes that it cannot be proved in:
    /// `u64::MAX` if it has a decoy.
    pub failures: Vec<(Witness, u64)>,
}

impl Record {
    fn give_up(&mut self, cx: &Context, witness: Witness, nodes: u64) {
        self.undecided += 1;
        self.failures.extend((!cx.is_stopped()).then_some((witness, nodes)));
    }
}

/// Simplifies the run, and puts it to the prover.
pub fn try_leak(
    cx: &mut Context,
    problem: &Problem,
    pair: &RunPair,
    allowance: Allowance,
    record: &mut Record,
) -> ProofAttempt {
    let system = cx.system;
    let delta = problem.delta.to_f64() / system.reach;
    let lead = pair.nearest() - delta;
    // It is not known whether length or lack of room foiled the prover, so each is eased in turn.
    let room = match record.undecided % 2 {
        _ if system.is_affine() => TIE,
        0 => TIE + ROOM * delta,
        _ => TIE + WIDE_ROOM * delta,
    };
    let target =
        if lead > 2.0 * GAIN { delta + room.min(0.5 * lead) } else { pair.nearest() - GAIN };
    let known = &record.decoys;
    let short = if lead > TIE {
        let standing =
            Standing { delta: target, record: target, known, reached: &ReachedStates::default() };
        compressed(cx, pair, &standing)
    } else {
        shortened(cx, pair, known, target)
    };
    let short = steadied(cx, short, target);
    // A run that hugs a switch must move off it to be rounded, which may cost some of its room.
    let lesser = (target > delta + 2.0 * TIE).then_some(delta.midpoint(target));
    let mut targets = [target].into_iter().chain(lesser);
    let Some(witness) = targets.find_map(|target| rounded(cx, problem, &short, target)) else {
        return ProofAttempt::Failed;
    };
    match record.failures.iter().rfind(|(failed, _)| *failed == witness) {
        Some((_, u64::MAX)) => return ProofAttempt::Failed,
        Some((_, within)) if *within >= allowance.nodes => return ProofAttempt::Undecided,
        _ => {}
    }

    let attempt = put_to_prover(cx, problem, witness, allowance, record);
    let ProofAttempt::Proved(Leak { witness, .. }) = &attempt else { return attempt };
    // The last steps may be there only to give the proof room, which it may not need.
    let steps = shortened(cx, &short, &record.decoys, delta + TIE).secret.run.steps();
    if steps < witness.inputs.len() {
        let briefer = Witness { inputs: witness.inputs[..steps].to_vec(), ..witness.clone() };
        let brief = Allowance { nodes: allowance.nodes / 8, pivoting: allowance.pivoting / 8.0 };
        if let better @ ProofAttempt::Proved(_) = put_to_prover(cx, problem, briefer, brief, record)
        {
            return better;
        }
    }
    attempt
}

/// The usual work of one of the prover's nodes, for a run of so many steps.
pub fn node_work(system: &System, steps: usize) -> u64 {
    NODE_WORK * system.size() * (steps as u64 + 1)
}

fn put_to_prover(
    cx: &Context,
    problem: &Problem,
    witness: Witness,
    allowance: Allowance,
    record: &mut Record,
) -> ProofAttempt {
    let following = Following::of(problem, &witness);
    let at =
        |turn| (following == turn).then(|| followed(cx, problem, &witness, allowance.nodes))?;
    if let Some(leak) = at(Following::First) {
        return ProofAttempt::Proved(leak);
    }
    let terms = curved_terms(problem, &witness);
    if terms > TOO_LARGE && witness.followed_obligations(problem).is_some() {
        record.give_up(cx, witness, allowance.nodes);
        return ProofAttempt::Undecided;
    }
    let allowance = match terms > HOPELESS.0 {
        true => {
            let nodes = allowance.nodes / HOPELESS.1;
            Allowance { nodes, pivoting: allowance.pivoting.min(nodes as f64 * HOPELESS.2) }
        }
        false => allowance,
    };
    match unrolled(cx, problem, witness.clone(), allowance, record) {
        ProofAttempt::Undecided => {
            at(Following::Second).map_or(ProofAttempt::Undecided, ProofAttempt::Proved)
        }
        decided => decided,
    }
}

fn followed(cx: &Context, problem: &Problem, witness: &Witness, nodes: u64) -> Option<Leak> {
    let nodes = nodes.saturating_mul(FLOW_NODES);
    let budget = Budget { nodes: Some(nodes), meter: None, ..*cx.budget };
    let size = cx.system.size() * witness.inputs.len() as u64;
    let mut derivations = Vec::new();
    for query in witness.followed_obligations(problem)? {
        let Outcome::Proved(derivation) = decide(&query, &budget) else {
            cx.system.charge(nodes.saturating_mul(FLOW_NODE_WORK));
            return None;
        };
        cx.system.charge(SET_WORK * size * derivation.0.matches("done").count() as u64);
        derivations.push((query.name, derivation));
    }
    Some(Leak { witness: witness.clone(), derivations })
}

fn unrolled(
    cx: &Context,
    problem: &Problem,
    witness: Witness,
    Allowance { nodes, pivoting }: Allowance,
    record: &mut Record,
) -> ProofAttempt {
    let system = cx.system;
    let node_work = node_work(system, witness.inputs.len());
    let usual_work = nodes.saturating_mul(node_work);
    let meter = Meter::up_to(pivoting.min(2e-9 * usual_work as f64).max(LEAST_PIVOTING));
    let budget = Budget { nodes: Some(nodes), meter: Some(&meter), ..*cx.budget };
    let mut derivations = Vec::new();
    system.charge(USUAL_NODES * node_work);
    // `no-decoy` is the one that may fail.
    for query in witness.obligations(problem).into_iter().rev() {
        match decide(&query, &budget) {
            Outcome::Proved(derivation) => {
                system.charge(BYTE_WORK * derivation.0.len() as u64);
                derivations.push((query.name, derivation));
            }
            Outcome::Refuted(point) => {
                record.decoys.extend(decoy_at(problem, &witness, &point));
                record.failures.push((witness, u64::MAX));
                return ProofAttempt::Failed;
            }
            Outcome::Undecided(reason) => {
                let is_used_up = matches!(reason, Reason::Nodes | Reason::Deadline);
                let pivots = (1e9 * meter.seconds()) as u64;
                system.charge(if is_used_up { usual_work.max(pivots) } else { pivots });
                record.give_up(cx, witness, nodes);
                return ProofAttempt::Undecided;
            }
        }
    }
    ProofAttempt::Proved(Leak { witness, derivations })
}

/// The start and the inputs of the decoy in a counterexample to `no-decoy`.
fn decoy_at(problem: &Problem, witness: &Witness, point: &Counterexample) -> Option<Trace> {
    let mut values = point.point.iter().map(|coordinate| coordinate.value.to_f64());
    let start = problem.states.iter().map(|_| values.next()).collect::<Option<_>>()?;
    let inputs = witness.inputs.iter().map(|input| {
        let pairs = input.iter().zip(&problem.observed);
        pairs
            .map(|(own, is_seen)| if *is_seen { Some(own.to_f64()) } else { values.next() })
            .collect()
    });
    Some(Trace { states: vec![start], inputs: inputs.collect::<Option<_>>()?, outputs: Vec::new() })
}
