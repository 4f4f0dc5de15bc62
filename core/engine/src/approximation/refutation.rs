//! Evidence that fails for the model is invalid only if it fails for the reference too.

use opacert_model::{Counterexample, Query, Rational};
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
                let beyond = evidence.claim(&beyond).into_iter().find(|it| it.name == fine.name);
                let is_refuted = |query: &Query| {
                    along(query, &it.counterexample).is_some()
                        || matches!(decide(query, &Budget::of_nodes(1)), Outcome::Refuted(_))
                };
                is_refuted(fine) && beyond.as_ref().is_some_and(is_refuted)
            }
        })
    })
}

/// The same run as a counterexample to another model's flow.
fn along(query: &Query, found: &Counterexample) -> Option<Counterexample> {
    let flow = query.flow.as_deref()?;
    let values: Vec<Rational> = found.point.iter().map(|at| at.value.clone()).collect();
    let (start, inputs) = values.split_at_checked(flow.drawn)?;
    let each = flow.variables.len() - flow.states - 1;
    let inputs: Vec<Vec<Rational>> = inputs.chunks(each.max(1)).map(<[_]>::to_vec).collect();
    query.refute_along(start, &inputs)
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
