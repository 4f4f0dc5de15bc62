//! Evidence that fails for the model is invalid only if it fails for the reference too.

use std::collections::BTreeSet;

use opacert_model::{Counterexample, Flow, Node, Query, Rational, Relation};
use opacert_plant::floats;
use opacert_prover::{Budget, Outcome, attack, decide, refute_near};

use super::comparisons::{Comparisons, Give, loosened};
use super::mirror::mirrored;
use crate::{Judgement, Question, effort};

/// A run is also looked at with its last input held for one part in so many of its length.
const LATER: usize = 8;
/// It must fail by 2 to minus this, which is far more than a reference's rounding.
const ROUNDING_BITS: isize = 64;

/// Whether some violation is there on the reference, by more than half of the model's error. One
/// that shrinks with the error is the error's own.
pub fn survives(judgement: &Judgement, reference: &Question) -> bool {
    let Ok(evidence) = reference.read_evidence(&judgement.source()) else { return true };
    let Some(mut fine) = judgement.claim_of(&evidence, reference.problem()) else {
        return !judgement.findings.iter().any(|it| it.name.ends_with(Query::FOLLOWED));
    };
    let coarse = judgement.claim();
    coarse.iter().zip(&judgement.findings).any(|(coarse, finding)| {
        let fine = fine.iter_mut().find(|query| query.name == coarse.name);
        finding.violation().zip(fine).is_some_and(|(it, fine)| match fine.is_computed() {
            false => fails(coarse, fine, &it.counterexample),
            true => {
                let beyond = mirrored(judgement.question().problem(), reference.problem());
                let claim = judgement.claim_of(&evidence, &beyond).unwrap_or_default();
                let Some(beyond) = claim.iter().find(|it| it.name == fine.name) else {
                    return false;
                };
                let is_refuted = |query: &Query| {
                    matches!(decide(query, &Budget::of_nodes(1)), Outcome::Refuted(_))
                };
                match fine.flow {
                    Some(_) => fails_alike([fine, coarse, beyond], &it.counterexample).is_some(),
                    None => is_refuted(fine) && is_refuted(beyond),
                }
            }
        })
    })
}

/// Whether the run fails one and the same inequality of all three flows, at its end or a little later. Then it
/// fails that for the models between them too, which an equality or two opposite sides would not show.
fn fails_alike(queries: [&Query; 3], found: &Counterexample) -> Option<()> {
    let flow = queries[0].flow.as_deref()?;
    let values: Vec<Rational> = found.point.iter().map(|at| at.value.clone()).collect();
    let (start, inputs) = values.split_at_checked(flow.drawn)?;
    let steps: usize =
        found.values.first()?.name.strip_suffix(']')?.rsplit_once('[')?.1.parse().ok()?;
    let each = flow.variables.len() - flow.states - 1;
    let input =
        |step: usize| inputs.get(step.min(steps - 1) * each..)?.get(..each).map(<[_]>::to_vec);
    let later = (steps + steps.div_ceil(LATER)).min(flow.last.unwrap_or(usize::MAX));
    let counts = |flow: &Flow| [&flow.first, &flow.step].map(|it| it.required.len());
    let is_alike =
        |query: &&Query| query.flow.as_deref().is_some_and(|it| counts(it) == counts(flow));
    queries.iter().all(is_alike).then_some(())?;
    let places = 0..counts(flow).into_iter().max()?;
    [steps, later].into_iter().find_map(|steps| {
        let inputs: Vec<_> = (0..steps).map(input).collect::<Option<_>>()?;
        let fails = |query, place| only_at(query, place, steps)?.refute_along(start, &inputs);
        places.clone().find(|place| queries.iter().all(|query| fails(query, *place).is_some()))
    })?;
    Some(())
}

/// The flow that requires just one of its inequalities, of the move to that step alone.
fn only_at(query: &Query, place: usize, step: usize) -> Option<Query> {
    let mut flow = query.flow.as_deref()?.clone();
    let [first, later] =
        [&mut flow.first, &mut flow.step].map(|it| std::mem::take(&mut it.required));
    let (obligation, holds) = *if step == 0 { &first } else { &later }.get(place)?;
    let graph = &mut flow.graph;
    let Node::Compare(value, Relation::AtLeast | Relation::Above) = *graph.node(holds.0) else {
        return None;
    };
    // A square or an `abs` can be too large on both sides of the real plant.
    let next = if step == 0 { &flow.first.next } else { &flow.step.next };
    let (mut open, mut seen) = (vec![value.0], BTreeSet::from_iter(next.iter().map(|it| it.0)));
    while let Some(id) = open.pop() {
        match graph.node(id) {
            _ if !seen.insert(id) => {}
            Node::Sum(terms, _) => open.extend(terms.iter().map(|it| it.1.0)),
            Node::Variable(_) | Node::Constant(_) => {}
            _ => return None,
        }
    }
    let eased = graph.sum(vec![(Rational::ONE, value)], Rational::from(2).pow(-ROUNDING_BITS));
    let holds = graph.compare(eased, Relation::AtLeast);
    if step == 0 {
        flow.first.required.push((obligation, holds));
    } else {
        let (now, last) =
            (graph.variable(flow.variables.len() - 1), graph.constant((step as i64 - 1).into()));
        let is_earlier = graph.relate(last, Relation::Above, now);
        flow.step.required.push((obligation, graph.any(vec![is_earlier, holds])));
    }
    Some(Query { flow: Some(flow.into()), ..query.clone() })
}

fn fails(coarse: &Query, fine: &mut Query, found: &Counterexample) -> bool {
    let point: Vec<Rational> = found.point.iter().map(|at| at.value.clone()).collect();
    let slacks =
        Comparisons::of([&coarse.graph, &fine.graph], [coarse.conclusion, fine.conclusion])
            .and_then(|mut it| {
                it.measure(&point).map(|()| it.slacks(1, &Rational::new(1, 2), 0.0, &[]))
            });
    if let Some(slacks) = slacks {
        fine.conclusion = loosened(&mut fine.graph, fine.conclusion, &slacks, Give::Closed);
    }
    let near = || refute_near(fine, &floats(&point)).or_else(|| attack(fine, 0, effort::SAMPLES));
    fine.refute(&point).or_else(near).is_some()
}
