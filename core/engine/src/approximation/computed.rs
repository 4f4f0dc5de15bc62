//! Evidence whose claim is about a recurrence or a flowpipe, on the reference and on its mirror image.

use std::collections::HashSet;

use opacert_abi::Approximation;
use opacert_model::{Evidence, Expr, Function, Node, Obligation, Problem, Query, Witness};

use super::along::ErrorsAlong;
use super::disturbed;
use super::mirror::mirrored;
use super::retrial::{Failure, Retrial, SAFETY, shifted};
use super::witness::{ACROSS, Drift, Explained, is_clearly_secret};

impl Retrial<'_> {
    /// The kernel leaves room for an error of 2⁻⁵⁸ in each coefficient, which is far more than a
    /// rounded reference has. An integrated one may have more, and may leak by that alone. So the
    /// witness needs a lead of the model's whole error.
    pub fn computed_witness(&self, explained: &Explained) -> Result<Option<f64>, Failure> {
        let (model, reference) = (self.question.problem(), self.reference.problem());
        let fails = |room| Failure::Doubt {
            cause: "on a finer model its run is not proved to leak".into(),
            room,
        };
        if self.kind == Approximation::Rounding {
            return self.holds_for(reference)?.then_some(None).ok_or(fails(None));
        }
        let explanation = &**explained;
        let decoy = explanation.decoy.as_ref().ok_or(fails(None))?;
        let change = Drift::of(reference, &explanation.secret, decoy).distance;
        let harder = shifted(self.reference, change)?.ok_or(fails(None))?;
        let holds =
            self.holds_for(harder.problem())? && self.holds_for(&mirrored(model, reference))?;
        holds.then_some(Some(change)).ok_or(fails(Some(change).filter(|it| *it > 0.0)))
    }

    /// The same for a flowpipe of decoys. A run along a wall must move with the model, and one with
    /// no decoy at any distance has no error to measure, so those are judged unrolled.
    pub fn followed_witness(
        &self,
        witness: &Witness,
        explained: &Explained,
    ) -> Result<Option<f64>, Failure> {
        let (model, reference) = (self.question.problem(), self.reference.problem());
        let errors = self.errors_along(witness, explained);
        if errors.may_end_a_decoy && !self.defeats_errors(witness, &errors)? {
            return Err(Failure::doubt(ACROSS));
        }
        match self.computed_witness(explained) {
            Ok(_)
                if !is_clearly_secret([model, reference], witness)
                    || !(errors.may_end_a_decoy || self.defeats_errors(witness, &errors)?) =>
            {
                self.witness(witness, explained)
            }
            Err(Failure::Doubt { room: None, .. }) => self.witness(witness, explained),
            judged => judged,
        }
    }

    /// Whether it has no decoy even among those that may add several times the model's error to each
    /// step. A real decoy can keep to a thin set that the reference and the mirror image both miss.
    fn defeats_errors(&self, witness: &Witness, errors: &ErrorsAlong) -> Result<bool, Failure> {
        let model = self.question.problem();
        let Some(problem) = disturbed::problem(model, errors.each.iter().map(|it| SAFETY * it))
        else {
            return Ok(false);
        };
        let claim = self.claim_of(&disturbed::witness(&problem, witness), &problem);
        claim.map_or(Ok(false), |claim| self.proves_within(&claim, errors.effort(self.effort)))
    }

    /// Whether the same form of claim is proved for the same evidence and another problem.
    pub fn holds_for(&self, problem: &Problem) -> Result<bool, Failure> {
        self.proves_all(self.claim_of(self.judgement.evidence(), problem))
    }

    /// A witness's flowpipes enclose each step of its run and its decoys, and fail where its value
    /// may be undefined. So the many inner stages of a reference need not be defined anywhere else. That does
    /// not hold for a root, which a flowpipe takes to be 0 below 0.
    fn claim_of(&self, evidence: &Evidence, problem: &Problem) -> Option<Vec<Query>> {
        let mut claim = self.judgement.claim_of(evidence, problem)?;
        if self.judgement.is_followed() && !has_a_doubtful_root(problem) {
            claim.retain(|query| query.obligation != Obligation::WellFormed);
        }
        Some(claim)
    }
}

/// Whether some root's argument is not plainly at least 0, as max(x, 0), |x| and sums of squares are.
fn has_a_doubtful_root(problem: &Problem) -> bool {
    let formulas = problem.dynamics.iter().chain(problem.outputs.iter().map(|it| &it.value));
    let (mut graph, mut plain) = (problem.graph.clone(), HashSet::new());
    for id in problem.graph.reachable(formulas.map(|formula| formula.0)) {
        let holds = |value: &Expr| plain.contains(&value.0);
        let is_never_negative = match problem.graph.node(id) {
            Node::Apply(Function::Power(it), argument) if !it.is_integer() && !holds(argument) => {
                return true;
            }
            Node::Apply(Function::Power(it), base) => {
                holds(base) || it.to_integer().is_some_and(|it| it % 2 == 0)
            }
            Node::Constant(value) => !value.is_negative(),
            Node::Product(a, b) => a == b || holds(a) && holds(b),
            Node::Sum(terms, constant) => {
                !constant.is_negative()
                    && terms.iter().all(|(by, it)| !by.is_negative() && holds(it))
            }
            Node::Max(parts) => {
                parts.iter().any(|it| holds(it) || parts.contains(&graph.negated(*it)))
            }
            _ => false,
        };
        plain.extend(is_never_negative.then_some(id));
    }
    false
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_root_that_may_fail_is_doubted() {
        for (formula, is_doubtful) in [
            ("sqrt(max(x - x^2, 0))", false),
            ("sqrt(abs(x - y))", false),
            ("hypot(x, y - 1)", false),
            ("sqrt(x^2 + y^2)", false),
            ("1/x", false),
            ("sqrt(x^3)", true),
            ("sqrt(x)", true),
            ("sqrt(max(x, -0.1))", true),
            ("sqrt(min(x, 0))", true),
            ("sqrt(abs(x) - 0.1)", true),
            ("sqrt(x^2 - y^2)", true),
            ("sqrt(x*y)", true),
            ("sqrt(abs(x)) + y^1.5", true),
        ] {
            let text = format!(
                "delta = 1\nstate = {{ x = [-1, 1], y = [-1, 1] }}\noutput.z = 'x'\n\
                 dynamics = {{ x = '{formula}', y = 'y' }}\nsets = {{ initial = 'y == 0', secret = 'x > 0' }}"
            );
            let problem = opacert_files::parse_problem(&text).unwrap();
            assert_eq!(super::has_a_doubtful_root(&problem), is_doubtful, "{formula}");
        }
    }
}
