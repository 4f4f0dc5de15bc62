//! Finds the decoy's states that can equal their reference exactly, at every step.
//!
//! A tie takes a dimension out of the training and out of the proof.

use opacert_model::Rational;

use super::linear::drift_row;
use super::plans::Reference;
use super::targets::{Target, secret_states};
use crate::frame::variable;
use crate::system::{Explorer, System};

/// The largest set of states that can start on their reference, and whose step depends only on
/// each other and on inputs that follow theirs. The secret's own states are left to the networks.
pub fn ties(
    system: &System,
    explorer: &Explorer,
    reference: &Reference,
    target: &Target,
) -> Vec<bool> {
    let secret = secret_states(system);
    let is_copied = |index: &usize| reference.aim(system, *index) == variable(*index);
    let is_mixed = |index: &usize| reference.share != Rational::ONE && !is_copied(index);
    let reads: Vec<Vec<usize>> =
        system.dynamics.iter().map(|next| system.graph.variables_in([next.0])).collect();
    let may_tie = |state: usize| {
        let involved = || reads[state].iter().chain([&state]);
        let rests = || {
            drift_row(system, state).is_some_and(|row| row.value_at(&reference.anchor).is_zero())
        };
        !secret.contains(&state)
            && (involved().all(is_copied) || (involved().all(is_mixed) && rests()))
            && starts_in(system, explorer, reference, target, state)
    };
    let mut tied: Vec<bool> = (0..system.layout.states).map(may_tie).collect();
    let is_loose = |tied: &[bool], state: usize| {
        tied[state] && reads[state].iter().any(|read| tied.get(*read) == Some(&false))
    };
    while let Some(state) = (0..tied.len()).find(|state| is_loose(&tied, *state)) {
        tied[state] = false;
    }
    tied
}

/// Whether the state's reference begins in the target, up to the inset of a strict bound.
fn starts_in(
    system: &System,
    explorer: &Explorer,
    reference: &Reference,
    target: &Target,
    state: usize,
) -> bool {
    let aim = reference.aim(system, state);
    let (share, offset) =
        (aim.weights.get(&state).map_or(0.0, Rational::to_f64), aim.constant.to_f64());
    let inset = 1.001 * system.insets[state].to_f64();
    let spans = target.iter().flat_map(|region| &region.axes[state].0);
    let spans: Vec<_> =
        spans.map(|span| span.lower.to_f64() - inset..=span.upper.to_f64() + inset).collect();
    let is_inside = |value: f64| spans.iter().any(|span| span.contains(&value));
    explorer.starts.iter().all(|start| is_inside(share * start[state] + offset))
}
