//! Evidence for the decimal `pi`, put to the kernel again with π itself.

use opacert_files::{parse_problem_with_true_pi, read_evidence};
use opacert_model::{Function, Id, Node, Problem};
use opacert_plant::formulas;

use super::retrial::{Failure, Retrial};
use crate::effort;

impl Retrial<'_> {
    /// `false` leaves it to an estimate. Evidence that is tight at a multiple of the decimal fails
    /// here, though evidence for π lies right beside it.
    pub fn holds_for_the_true_pi(&self) -> Result<bool, Failure> {
        // A mode's values, for one, cannot be irrational.
        let problem = parse_problem_with_true_pi(self.question.text()).ok();
        let claim = problem.and_then(|problem| {
            self.judgement
                .claim_of(&read_evidence(self.judgement.evidence_text(), &problem).ok()?, &problem)
        });
        // Where no estimate can vouch for the verdict, it is worth all the time there is.
        let is_last_hope = compares_a_wave(self.question.problem());
        let seconds = if is_last_hope { self.effort } else { Some(effort::TRUE_PI) };
        let holds = claim.map_or(Ok(false), |claim| self.proves_within(&claim, seconds))?;
        if is_last_hope && !holds {
            return Err(Failure::doubt(
                "a condition, a jump or a domain depends on a trigonometric function, which may be \
                 exactly on the border for π and for no decimal",
            ));
        }
        Ok(holds)
    }
}

/// Whether a comparison, a floor or the domain of a function depends on a trigonometric function.
/// `sin(pi) == 0` is false for every decimal. An algebraic equation is no such trap: since π is
/// transcendental, one that holds for π holds for all numbers.
fn compares_a_wave(problem: &Problem) -> bool {
    let (mut graph, sets) = (problem.graph.clone(), &problem.sets);
    let sets = [sets.state, sets.input, sets.initial, sets.secret, sets.non_secret];
    let sets = sets.into_iter().chain(problem.sets.window).map(|set| set.0);
    let mut roots: Vec<Id> = sets.chain(formulas(problem)).collect();
    roots.push(graph.defined(&roots).0);
    let mut comparisons = graph.reachable(roots);
    comparisons.retain(|id| {
        matches!(graph.node(*id), Node::Compare(..) | Node::Apply(Function::Floor, _))
    });
    graph.reachable(comparisons).into_iter().any(|id| {
        matches!(
            graph.node(id),
            Node::Apply(Function::Sin | Function::Cos | Function::Tan | Function::Atan, _)
        )
    })
}
