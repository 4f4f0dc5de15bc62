//! Two ways to prove that no secret run has more than so many steps.

use opacert_model::{Cond, Expr, Instance, Obligation, Problem, Rational, Relation};
use opacert_plant::{Bounds, Domain};
use opacert_prover::{Outcome, decide};

use crate::Stop;

/// The prover's limit for one query.
const BRANCHES: u64 = 32;
/// A run is only laid out if the problem's size times its steps is below this.
const MOST_NODES: usize = 20_000;
/// The least move that is claimed, as shares of the least that was seen.
const SHARES: [f64; 3] = [1.0, 0.5, 1e-3];
/// A bound that the runs kept to is moved this share of the way to the wall.
const LEEWAY: f64 = 0.1;
const DIGITS: usize = 6;

pub enum Length {
    /// No secret run has more steps, as the kernel has confirmed.
    AtMost(usize),
    ReachesHorizon,
    /// Some secret run is far longer than the simulated ones.
    FarLonger,
    Unknown,
}

/// Asks for ever longer runs than the longest simulated one, until there is none. Simulated runs
/// may all be short only because nobody steered them.
pub fn by_unrolling(problem: &Problem, simulated: usize, stop: Stop) -> Length {
    let is_too_long = |steps: usize| {
        (problem.graph.size() * steps <= MOST_NODES && !stop.is_due()).then_some(())?;
        let mut it = Instance::new(problem);
        let mut x = it.declare(&problem.states, "[0]");
        let mut premises = vec![it.is_secret_start(&x)];
        for step in 0..steps {
            let u = it.declare(&problem.inputs, &format!("[{step}]"));
            premises.push(it.is_input(&x, &u));
            x = it.next(&x, &u).into_iter().map(|value| it.graph.hold(value)).collect();
            premises.push(it.in_window(&x));
        }
        let never = it.graph.truth(false);
        implies(&it, &premises, never, stop)
    };
    let mut found = simulated;
    while Some(found) != problem.horizon {
        let longer = (2 * found + 2).min(problem.horizon.unwrap_or(usize::MAX));
        match is_too_long(longer) {
            Some(true) if is_too_long(found + 1) == Some(true) => return Length::AtMost(found),
            Some(true) => return Length::AtMost(longer - 1),
            Some(false) => found = longer,
            None if found > simulated => return Length::FarLonger,
            None => return Length::Unknown,
        }
    }
    Length::ReachesHorizon
}

/// A state that moves one way at every step gets to its wall, however long that takes. The guesses
/// come from the extents of the `states` that were seen, and of their `moves` in one step.
pub fn by_drift(
    problem: &Problem,
    states: &[Bounds],
    moves: &[Bounds],
    stop: Stop,
) -> Option<usize> {
    let mut claims = Vec::new();
    let is_one_way = |(_, (least, most)): &(usize, &Bounds)| *least > 0.0 || *most < 0.0;
    for (state, &(least, most)) in moves.iter().enumerate().filter(is_one_way) {
        let Some(range) = problem.states[state].range.finite() else { continue };
        let slowest = if least > 0.0 { least } else { most };
        let paces = SHARES.iter().filter_map(|it| Rational::from_f64_rounded(it * slowest, DIGITS));
        for pace in paces.filter(|pace| !pace.is_zero()) {
            let steps = (range.width() / pace.abs()).to_f64().ceil();
            claims.extend((steps < 2f64.powi(53)).then_some((steps as usize, state, pace)));
        }
    }
    claims.sort();
    claims.first()?;

    let mut it = Instance::new(problem);
    let (x, u) = (it.declare(&problem.states, ""), it.declare(&problem.inputs, ""));
    let next = it.next(&x, &u);
    let start = [it.is_secret_start(&x), it.in_ranges(&problem.inputs, &u)];
    let step = [it.in_window(&x), it.is_input(&x, &u), it.in_window(&next)];
    // The drift need only hold within a fence that no run crosses: the bounds that the simulated
    // ones suggest, each before and after a step, less any that the prover cannot keep (Houdini).
    let mut fence = Vec::new();
    let domains = Domain::each(problem, &problem.states);
    for (at, seen) in states.iter().enumerate() {
        let walls = domains[at].usual;
        for (seen, wall, is_lower) in [(seen.0, walls.0, true), (seen.1, walls.1, false)] {
            let bound = Rational::from_f64_rounded(seen + LEEWAY * (wall - seen), DIGITS);
            let Some(bound) = bound.filter(|bound| bound.to_f64() != wall) else { continue };
            fence.push([x[at], next[at]].map(|value| beyond(&mut it, value, &bound, is_lower)));
        }
    }
    let changes: Vec<_> = next.iter().zip(&x).map(|(a, b)| it.graph.difference(*a, *b)).collect();
    let claims: Vec<_> = (claims.iter())
        .map(|(steps, at, pace)| (*steps, beyond(&mut it, changes[*at], pace, pace.is_positive())))
        .collect();
    let proves = |premises: &[Cond], claim| implies(&it, premises, claim, stop) == Some(true);
    fence.retain(|[before, _]| proves(&start, *before));
    loop {
        let premises: Vec<_> = fence.iter().map(|[before, _]| *before).chain(step).collect();
        fence.retain(|[_, after]| proves(&premises, *after));
        if fence.len() + step.len() == premises.len() {
            return claims.iter().find(|claim| proves(&premises, claim.1)).map(|claim| claim.0);
        }
    }
}

/// That the value is at least the bound if `above`, and else at most.
fn beyond(it: &mut Instance, value: Expr, bound: &Rational, above: bool) -> Cond {
    let bound = it.graph.constant(bound.clone());
    let (more, less) = if above { (value, bound) } else { (bound, value) };
    it.graph.relate(more, Relation::AtLeast, less)
}

/// `None` unless a short search and the kernel can tell.
fn implies(it: &Instance, premises: &[Cond], conclusion: Cond, stop: Stop) -> Option<bool> {
    let query = (!stop.is_due()).then(|| it.query(Obligation::SecretRun, premises, conclusion))?;
    match decide(&query, &stop.budget(Some(BRANCHES), 1)) {
        Outcome::Proved(proof) => opacert_kernel::replay_query(&query, &proof).ok().map(|()| true),
        Outcome::Refuted(_) => Some(false),
        Outcome::Undecided(_) => None,
    }
}
