//! Evidence whose claim is about a recurrence or a flowpipe, on the reference and on its mirror image.

use opacert_abi::Approximation;
use opacert_model::{Evidence, Obligation, Problem, Query, Witness};

use super::along::ErrorsAlong;
use super::gaps::may_pass_a_gap;
use super::retrial::{Failure, Retrial, SAFETY, shifted};
use super::witness::{ACROSS, Drift, Explained, is_clearly_secret};
use super::{disturbed, jumps};

impl Retrial<'_> {
    /// The kernel leaves room for an error of 2⁻⁵⁸ in each coefficient, which is far more than a
    /// rounded reference has. An integrated one may have more, and may leak by that alone. So the
    /// witness needs a lead of the model's whole error.
    pub fn computed_witness(&self, explained: &Explained) -> Result<Option<f64>, Failure> {
        let change = self.leads_on_the_reference(explained)?;
        change.map_or(Ok(None), |change| self.leads_on_the_mirror(change))
    }

    /// Returns the change in the distance from its closest decoy, if the reference is integrated.
    fn leads_on_the_reference(&self, explained: &Explained) -> Result<Option<f64>, Failure> {
        let reference = self.reference.problem();
        if self.kind == Approximation::Rounding {
            return self.holds_for(reference)?.then_some(None).ok_or(no_leak(None));
        }
        let explanation = &**explained;
        let decoy = explanation.decoy.as_ref().ok_or(no_leak(None))?;
        let change = Drift::of(reference, &explanation.secret, decoy).distance;
        let harder = shifted(self.reference, change)?.ok_or(no_leak(None))?;
        self.holds_for(harder.problem())?.then_some(Some(change)).ok_or(no_leak(Some(change)))
    }

    fn leads_on_the_mirror(&self, change: f64) -> Result<Option<f64>, Failure> {
        self.holds_for(self.mirror())?.then_some(Some(change)).ok_or(no_leak(Some(change)))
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
        if errors.may_end_a_decoy && !self.defeats_errors(model, witness, &errors)? {
            return Err(Failure::doubt(ACROSS));
        }
        let mut is_defeated = errors.may_end_a_decoy;
        let judged = self.leads_on_the_reference(explained).and_then(|change| {
            let Some(change) = change else { return Ok(None) };
            // Those errors reach beyond the mirror image, whose steps take many times as long to follow.
            if !is_defeated && self.spares_the_mirror(witness, explained, &errors)? {
                is_defeated = true;
                return Ok(Some(change));
            }
            self.leads_on_the_mirror(change)
        });
        match judged {
            Ok(_)
                if !is_clearly_secret([model, reference], witness)
                    || !(is_defeated || self.defeats_errors(model, witness, &errors)?) =>
            {
                self.witness(witness, explained)
            }
            Err(Failure::Doubt { room: None, .. }) => self.witness(witness, explained),
            judged => judged,
        }
    }

    /// Whether nothing can jump, it is a secret run there too, and it defeats the errors with a lead
    /// of several times the change in its own outputs.
    fn spares_the_mirror(
        &self,
        witness: &Witness,
        explained: &Explained,
        errors: &ErrorsAlong,
    ) -> Result<bool, Failure> {
        let (model, reference) = (self.question.problem(), self.reference.problem());
        if jumps::may_jump(model, &errors.each)
            || witness.followed_obligations(self.mirror()).is_none()
        {
            return Ok(false);
        }
        let own = Drift::of(reference, &explained.secret, &explained.secret).output;
        let harder = shifted(self.question, SAFETY * own)?;
        harder.map_or(Ok(false), |it| self.defeats_errors(it.problem(), witness, errors))
    }

    /// Whether it has no decoy even among those that may add several times the model's error to each
    /// step. A real decoy can keep to a thin set that the reference and the mirror image both miss.
    fn defeats_errors(
        &self,
        model: &Problem,
        witness: &Witness,
        errors: &ErrorsAlong,
    ) -> Result<bool, Failure> {
        let Some(problem) = disturbed::problem(model, &errors.each) else {
            return Ok(false);
        };
        let claim =
            self.claim_of(&Evidence::Witness(disturbed::witness(&problem, witness)), &problem);
        claim.map_or(Ok(false), |claim| self.proves_within(&claim, errors.effort(self.effort)))
    }

    /// Whether the same form of claim is proved for the same evidence and another problem.
    pub fn holds_for(&self, problem: &Problem) -> Result<bool, Failure> {
        self.proves_all(self.claim_of(self.judgement.evidence(), problem))
    }

    /// A witness's flowpipes enclose each step of its run and its decoys, and fail where its value
    /// may be undefined. So the many inner stages of a reference need not be defined anywhere else.
    fn claim_of(&self, evidence: &Evidence, problem: &Problem) -> Option<Vec<Query>> {
        let mut claim = self.judgement.claim_of(evidence, problem)?;
        if self.judgement.is_followed() && !may_pass_a_gap(problem) {
            claim.retain(|query| query.obligation != Obligation::WellFormed);
        }
        Some(claim)
    }
}

fn no_leak(change: Option<f64>) -> Failure {
    let cause = "on a finer model its run is not proved to leak".into();
    Failure::Doubt { cause, room: change.filter(|it| *it > 0.0) }
}
