//! Makes a run that is a secret run up to rounding into one that is so exactly.

use opacert_model::{
    Cond, Evaluation, Instance, Obligation, PRECISION, Problem, Rational, Witness,
};
use opacert_plant::{enclosures, floats};
use opacert_prover::{Budget, refute_near};

/// The witness as it is, or with its start and inputs moved onto thin sets that they just miss.
pub fn as_secret_run(problem: &Problem, witness: Witness, budget: &Budget) -> Option<Witness> {
    if is_secret_run(problem, &witness) {
        return Some(witness);
    }
    mended(problem, witness, budget).filter(|witness| is_secret_run(problem, witness))
}

fn is_secret_run(problem: &Problem, witness: &Witness) -> bool {
    let query = witness.secret_run(problem);
    let evaluation = Evaluation::at_point(&query.graph, &[query.conclusion.0], &[], PRECISION);
    evaluation.truth(query.conclusion) == Some(true)
}

/// Mends the start and then each input in turn, for as long as the states are rational.
fn mended(problem: &Problem, mut witness: Witness, budget: &Budget) -> Option<Witness> {
    let moment = witness.secret_moment(problem);
    let placed = |it: &mut Instance, step: usize, state: &[_]| {
        let mut parts = vec![it.in_window(state)];
        parts.extend((step == moment).then(|| it.set(problem.sets.secret, state)));
        it.graph.all(parts)
    };
    let mut it = Instance::new(problem);
    let x = it.declare(&problem.states, "");
    let premises = [it.set(problem.sets.initial, &x), placed(&mut it, 0, &x)];
    witness.start = point_near(&mut it, &premises, &witness.start)?;

    let mut state = witness.start.clone();
    for (step, input) in witness.inputs.iter_mut().enumerate().take_while(|_| !budget.is_due()) {
        let mut it = Instance::new(problem);
        let (x, u) = (it.constants(&state), it.declare(&problem.inputs, ""));
        let next = it.next(&x, &u);
        let premises = [it.is_input(&x, &u), placed(&mut it, step + 1, &next)];
        *input = point_near(&mut it, &premises, input)?;
        let exact = enclosures(&it.graph, &next, input, PRECISION)
            .and_then(|all| all.iter().map(|value| value.as_point().cloned()).collect());
        let Some(exact) = exact else { break };
        state = exact;
    }
    Some(witness)
}

/// A point at which the premises hold exactly: this one, or one nearby.
fn point_near(it: &mut Instance, premises: &[Cond], point: &[Rational]) -> Option<Vec<Rational>> {
    let never = it.graph.truth(false);
    let query = it.query(Obligation::SecretRun, premises, never);
    let found = query.refute(point).or_else(|| refute_near(&query, &floats(point)))?;
    Some(found.point.into_iter().map(|coordinate| coordinate.value).collect())
}
