//! Finds the decoy's states that can equal their reference exactly, at every step.
//!
//! A tie takes a dimension out of the training and out of the proof.

use opacert_lp::Affine;
use opacert_model::Rational;

use super::reference::Reference;
use super::targets::{Target, secret_states};
use crate::system::{RunPool, System};

/// One or two sets of tied states. The secret's own states are left to the networks. The second
/// set also leaves those that may have to move with them, for the decoy's start to be allowed.
pub fn ties(
    system: &System,
    pool: &RunPool,
    reference: &Reference,
    target: &Target,
) -> Vec<Vec<bool>> {
    let aims: Vec<Affine> =
        (0..system.axes.len()).map(|index| reference.aim(system, index)).collect();
    let may_tie = |state: usize| {
        step_keeps(system, &aims, state) && starts_in(system, pool, &aims[state], target, state)
    };
    let mut tied: Vec<bool> = (0..system.layout.states).map(may_tie).collect();
    let secret = secret_states(system);
    let couplings = target.iter().flat_map(|region| &region.coupled);
    let touched =
        couplings.filter(|coupling| coupling.variables.iter().any(|v| secret.contains(v)));
    let companions: Vec<usize> = touched.flat_map(|coupling| coupling.variables.clone()).collect();
    let mut options = Vec::new();
    for loose in [&secret, &companions] {
        loose.iter().for_each(|state| tied[*state] = false);
        loosen_dependants(system, &mut tied);
        options.push(tied.clone());
    }
    options.dedup();
    options
}

/// Unties each state whose step reads one that is not tied.
fn loosen_dependants(system: &System, tied: &mut [bool]) {
    let reads: Vec<Vec<usize>> =
        system.dynamics.iter().map(|next| system.graph.variables_in([next.0])).collect();
    let is_loose = |tied: &[bool], state: usize| {
        tied[state] && reads[state].iter().any(|read| tied.get(*read) == Some(&false))
    };
    while let Some(state) = (0..tied.len()).find(|state| is_loose(tied, *state)) {
        tied[state] = false;
    }
}

/// Whether the state's step lands on its aim, if all that it reads is on its own.
fn step_keeps(system: &System, aims: &[Affine], state: usize) -> bool {
    let next = system.dynamics[state];
    let Some(step) = Affine::of(&system.graph, next) else {
        let mut involved = system.graph.variables_in([next.0]).into_iter().chain([state]);
        return involved.all(|index| aims[index] == Affine::term(index));
    };
    let mut landed = Affine::constant(step.constant.clone());
    step.weights.iter().for_each(|(index, weight)| landed.add(weight, &aims[*index]));
    let mut aimed = Affine::constant(aims[state].constant.clone());
    aims[state].weights.values().for_each(|share| aimed.add(share, &step));
    landed == aimed
}

/// Whether the state's aim begins in the target, up to the inset of a strict bound.
fn starts_in(system: &System, pool: &RunPool, aim: &Affine, target: &Target, state: usize) -> bool {
    let share = aim.weights.get(&state).map_or(0.0, Rational::to_f64);
    let (offset, inset) = (aim.constant.to_f64(), 1.001 * system.insets[state].to_f64());
    let spans = target.iter().flat_map(|region| &region.axes[state].0);
    let spans: Vec<_> =
        spans.map(|span| span.lower.to_f64() - inset..=span.upper.to_f64() + inset).collect();
    let is_inside = |value: f64| spans.iter().any(|span| span.contains(&value));
    pool.starts.iter().all(|start| is_inside(share * start[state] + offset))
}
