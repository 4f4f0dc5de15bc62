//! A state that moves one way at every step gets to its wall, however long that takes.

use opacert_model::{Cond, Expr, Instance, Obligation, Problem, Query, Rational, Relation};

use super::proof::holds;
use super::seen::Seen;
use crate::Stop;

/// The least move that is claimed, as shares of the least that was seen.
const SHARES: [f64; 3] = [1.0, 0.5, 1e-3];
/// A bound that the runs kept to is moved this share of the way to the wall.
const LEEWAY: f64 = 0.1;

/// Lower and upper bounds on each state, beside those of its range.
type Fence = Vec<[Option<Rational>; 2]>;

/// A bound on the steps of every secret run, if the kernel confirms one.
pub fn most_steps(problem: &Problem, seen: &Seen, stop: Stop) -> Option<usize> {
    let one_way = seen.moves.0.iter().enumerate().filter_map(|(state, &(least, most))| {
        Some((state, if least > 0.0 { least } else { most })).filter(|_| least > 0.0 || most < 0.0)
    });
    let mut claims: Vec<(usize, usize, Rational)> = Vec::new();
    for (state, slowest) in one_way {
        let moves =
            SHARES.iter().filter_map(|share| Rational::from_f64_rounded(share * slowest, 6));
        for least in moves.filter(|least| !least.is_zero()) {
            let steps = (problem.states[state].range.width() / least.abs()).to_f64().ceil();
            claims.extend((steps < 2f64.powi(53)).then_some((steps as usize, state, least)));
        }
    }
    claims.sort();
    let fence = (!claims.is_empty()).then(|| fence(problem, seen, stop))?;
    let mut claims = claims.into_iter().take_while(|_| !stop.is_due());
    let is_proved = |state: usize, least: &Rational| {
        let query = about_a_step(problem, &fence, |it, x, next| {
            let sign = if least.is_positive() { Rational::ONE } else { -Rational::ONE };
            let gain =
                it.graph.sum(vec![(sign.clone(), next[state]), (-sign, x[state])], -least.abs());
            it.graph.compare(gain, Relation::AtLeast)
        });
        holds(&query, stop) == Some(true)
    };
    claims.find(|(_, state, least)| is_proved(*state, least)).map(|(steps, ..)| steps)
}

/// Bounds that no secret run crosses: those that the simulated ones suggest, less any that the
/// prover cannot keep. The drift need only hold within them.
fn fence(problem: &Problem, seen: &Seen, stop: Stop) -> Fence {
    let widened = |seen: f64, wall: &Rational| {
        Rational::from_f64_rounded(seen + LEEWAY * (wall.to_f64() - seen), 6)
            .filter(|it| it != wall)
    };
    let mut fence: Fence = (seen.states.0.iter().zip(&problem.states))
        .map(|(seen, it)| [widened(seen.0, &it.range.lower), widened(seen.1, &it.range.upper)])
        .collect();
    let is_kept = |fence: &Fence, state: usize, side: usize| {
        let mut one: Fence = vec![[None, None]; fence.len()];
        one[state][side].clone_from(&fence[state][side]);
        let mut it = Instance::new(problem);
        let x = it.declare(&problem.states, "");
        let (start, inside) = (it.is_secret_start(&x), within(&mut it, &one, &x));
        let at_start = it.query(Obligation::SecretRun, &[start], inside);
        let later = about_a_step(problem, fence, |it, _, next| within(it, &one, next));
        [later, at_start].iter().all(|query| holds(query, stop) == Some(true))
    };
    loop {
        let before = fence.clone();
        for (state, side) in (0..fence.len()).flat_map(|state| [(state, 0), (state, 1)]) {
            if fence[state][side].is_some() && (stop.is_due() || !is_kept(&fence, state, side)) {
                fence[state][side] = None;
            }
        }
        if fence == before {
            return fence;
        }
    }
}

/// The claim that `conclusion` holds of the two states of every step that starts within the fence.
fn about_a_step(
    problem: &Problem,
    fence: &Fence,
    conclusion: impl FnOnce(&mut Instance, &[Expr], &[Expr]) -> Cond,
) -> Query {
    let mut it = Instance::new(problem);
    let (x, u) = (it.declare(&problem.states, ""), it.declare(&problem.inputs, ""));
    let next = it.next(&x, &u);
    let premises =
        [it.in_window(&x), within(&mut it, fence, &x), it.is_input(&x, &u), it.in_window(&next)];
    let conclusion = conclusion(&mut it, &x, &next);
    it.query(Obligation::SecretRun, &premises, conclusion)
}

fn within(it: &mut Instance, fence: &Fence, x: &[Expr]) -> Cond {
    let mut parts = Vec::new();
    for (bounds, value) in fence.iter().zip(x) {
        for (bound, sign) in bounds.iter().zip([Rational::ONE, -Rational::ONE]) {
            let Some(bound) = bound else { continue };
            let room = it.graph.sum(vec![(sign.clone(), *value)], -(sign * bound));
            parts.push(it.graph.compare(room, Relation::AtLeast));
        }
    }
    it.graph.all(parts)
}
