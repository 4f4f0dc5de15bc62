//! Evidence that fails for the model is invalid only if it fails for the reference too.

use opacert_model::{Counterexample, Node, Query, Rational, Relation};
use opacert_plant::floats;
use opacert_prover::{Budget, Outcome, attack, decide, refute_near};

use super::comparisons::{Comparisons, Give, loosened};
use super::mirror::mirrored;
use crate::{Judgement, Question, effort};

/// Whether some violation is there on the reference, by more than half of the model's error. One
/// that shrinks with the error is the error's own.
pub fn survives(judgement: &Judgement, reference: &Question) -> bool {
    let Ok(evidence) = reference.read_evidence(&judgement.source()) else { return true };
    let Some(mut fine) = judgement.claim_of(&evidence, reference.problem()) else { return true };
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
                    Some(_) => fails_alike([fine, beyond], &it.counterexample).is_some(),
                    None => is_refuted(fine) && is_refuted(beyond),
                }
            }
        })
    })
}

/// Whether the run fails one and the same inequality of two flows at the same step. Then it fails that
/// for the models between them too, which an equality or a pair of opposite sides would not show.
fn fails_alike(queries: [&Query; 2], found: &Counterexample) -> Option<()> {
    let flows = [queries[0].flow.as_deref()?, queries[1].flow.as_deref()?];
    let values: Vec<Rational> = found.point.iter().map(|at| at.value.clone()).collect();
    let (start, inputs) = values.split_at_checked(flows[0].drawn)?;
    let last_step = |found: &Counterexample| -> Option<usize> {
        found.values.first()?.name.strip_suffix(']')?.rsplit_once('[')?.1.parse().ok()
    };
    let inputs: Vec<Vec<Rational>> = match flows[0].variables.len() - flows[0].states - 1 {
        0 => vec![Vec::new(); last_step(found)? + 1],
        each => inputs.chunks(each).map(<[_]>::to_vec).collect(),
    };
    let failing_step = |side: usize, is_step: bool, index: usize| {
        let mut flow = flows[side].clone();
        let of = if is_step { &flow.step } else { &flow.first };
        let kept = *of.required.get(index).filter(|it| it.0 == found.obligation)?;
        matches!(flow.graph.node(kept.1.0), Node::Compare(_, Relation::AtLeast | Relation::Above))
            .then_some(())?;
        [flow.first.required, flow.step.required] =
            [false, true].map(|it| Vec::from_iter((it == is_step).then_some(kept)));
        let alone = Query { flow: Some(flow.into()), ..queries[side].clone() };
        last_step(&alone.refute_along(start, &inputs)?)
    };
    let places = [(false, &flows[0].first), (true, &flows[0].step)];
    let mut places = places
        .into_iter()
        .flat_map(|(is_step, of)| (0..of.required.len()).map(move |at| (is_step, at)));
    places.find_map(|(is_step, at)| {
        (failing_step(0, is_step, at)? == failing_step(1, is_step, at)?).then_some(())
    })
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
