//! What the linearised system tells: where it can rest, and how to steer after a reference.

use nalgebra::DMatrix;
use opacert_lp::{Affine, Row, solve_equations};
use opacert_model::Rational;
use opacert_numeric::Tape;
use opacert_numeric::decimal::near;

use crate::system::System;
use crate::tuning::{DAMPING, NEGLIGIBLE, SETTLED_GAIN};

/// Keeps the cost finite where an error cannot be steered away.
const DISCOUNT: f64 = 0.99;
const RICCATI_STEPS: usize = 100;
const NEWTON_STEPS: usize = 20;

/// The step and its derivatives over the states and inputs, all in units of leeway.
///
/// The discounted Riccati iteration: K = (BᵀPB + price·I)⁻¹BᵀP, and P ← I + γ·Aᵀ(P − PBK)A.
fn linearise(system: &System, point: &[f64]) -> (Vec<f64>, DMatrix<f64>) {
    let mut tape = Tape::new(&system.graph, system.dynamics.iter().map(|next| next.0));
    let next = tape.run(point).values().collect();
    let mut slopes = DMatrix::zeros(system.layout.states, point.len());
    for state in 0..system.layout.states {
        let gradient = tape.gradient([(state, 1.0)], point.len());
        for (variable, slope) in gradient.into_iter().enumerate() {
            let scaled = slope * system.leeway[variable] / system.leeway[state];
            slopes[(state, variable)] = if scaled.abs() < 1e6 { scaled } else { 0.0 };
        }
    }
    (next, slopes)
}

/// A state and an input near `goal` at which the system rests, or as nearly as it can. The states
/// with an affine step rest exactly if possible.
///
/// Newton's method with the least step: z ← z − Jᵀ(JJᵀ)⁻¹(f(z) − x), where J = [A − I, B].
pub fn equilibrium(system: &System, goal: &[f64]) -> Vec<Rational> {
    let (states, leeway) = (system.layout.states, &system.leeway);
    let ranges: Vec<_> = system.axes.iter().map(|axis| axis.hull()).collect();
    let (mut point, mut pinned) = (goal.to_vec(), vec![false; goal.len()]);
    for _ in 0..NEWTON_STEPS {
        let (next, mut slopes) = linearise(system, &point);
        (0..states).for_each(|state| slopes[(state, state)] -= 1.0);
        (0..goal.len()).filter(|v| pinned[*v]).for_each(|v| slopes.column_mut(v).fill(0.0));
        let drift = DMatrix::from_fn(states, 1, |i, _| (next[i] - point[i]) / leeway[i]);
        let normal = &slopes * slopes.transpose() + DMatrix::identity(states, states) * DAMPING;
        let Some(inverse) = normal.try_inverse() else { break };
        let change = slopes.transpose() * (inverse * drift);
        if !change.iter().all(|value| value.is_finite()) || change.amax() < NEGLIGIBLE {
            break;
        }
        for (variable, range) in ranges.iter().enumerate() {
            let moved = point[variable] - change[variable] * leeway[variable];
            point[variable] = moved.clamp(range.lower.to_f64(), range.upper.to_f64());
            pinned[variable] |= point[variable] != moved;
        }
    }
    let round = |variable: usize| {
        let range = &ranges[variable];
        near(point[variable], leeway[variable]).clamp(range.lower.clone(), range.upper.clone())
    };
    let rounded: Vec<Rational> = (0..goal.len()).map(round).collect();
    let exact = exact_rest(system, rounded.clone(), &Rational::ONE);
    if exact.iter().zip(&ranges).all(|(value, range)| range.contains(value)) {
        exact
    } else {
        rounded
    }
}

/// Changes the guess a little, if that makes every affine step leave it exactly where it is. The
/// steps' constants count with the given weight: 1 for a point, and 0 for a shift.
pub fn exact_rest(system: &System, guess: Vec<Rational>, weight: &Rational) -> Vec<Rational> {
    let rows = system.dynamics.iter().enumerate().filter_map(|(state, next)| {
        let mut drift = Affine::of(&system.graph, *next)?;
        drift.add(&-Rational::ONE, &Affine::term(state));
        Some(Row::equal_to_zero(drift.weights.into_iter().collect(), drift.constant * weight))
    });
    let exact = solve_equations(rows.collect(), guess.clone());
    let is_near =
        |index: usize| (&exact[index] - &guess[index]).to_f64().abs() < 0.2 * system.leeway[index];
    if (0..guess.len()).all(is_near) { exact } else { guess }
}

/// The linear-quadratic regulator at a point: how much of each input (a row) to add for each unit
/// by which a state (a column) is about to fall short of its reference, all in units of leeway.
///
/// The discounted Riccati iteration: K = (BᵀPB + price·I)⁻¹BᵀP, and P ← I + γ·Aᵀ(P − PBK)A.
pub fn gain(
    system: &System,
    point: &[f64],
    states: &[usize],
    inputs: &[usize],
    price: f64,
) -> Option<DMatrix<f64>> {
    let slopes = linearise(system, point).1.select_rows(states);
    let (a, b) = (slopes.select_columns(states), slopes.select_columns(inputs));
    let identity = |size| DMatrix::<f64>::identity(size, size);
    let (mut cost, mut gain) = (identity(states.len()), b.transpose());
    for _ in 0..RICCATI_STEPS {
        let pull = b.transpose() * &cost;
        let better = (&pull * &b + identity(inputs.len()) * price).try_inverse()? * &pull;
        let change = (&better - &gain).amax();
        gain = better;
        if change < SETTLED_GAIN * gain.amax() {
            break;
        }
        let left = &cost - pull.transpose() * &gain;
        cost = identity(states.len()) + a.transpose() * left * &a * DISCOUNT;
        cost = (&cost + cost.transpose()) * 0.5;
    }
    (gain.iter().all(|value| value.is_finite()) && gain.amax() > NEGLIGIBLE).then_some(gain)
}
