//! A certificate survives rounding if the reference is proved opaque too, and truncation if its
//! decoy works in simulated runs of the reference with a proved margin to spare.

use std::sync::Arc;

use opacert_kernel::Proof;
use opacert_model::{Certificate, Evidence, Instance, Obligation, Problem, Query, Rational};
use opacert_plant::exact_point;
use opacert_prover::attack;

use super::comparisons::{Comparisons, Give, OTHER_SHAPE, loosened};
use super::margins::{self, Errors};
use super::measure::{
    DIGITS, anywhere, are_bounded, is_seen_exactly, nonlinear_nodes, stay_bounded,
};
use super::mirror::grow_alike;
use super::retrial::{Failure, Retrial, SAFETY, shifted};
use super::{disturbed, following, jumps, pairs};
use crate::examination::Examination;
use crate::{Judgement, Question, SearchOptions, Verdict, effort};

/// A violation counts if it is this share of the value's size, and this many times its error.
const REAL_VIOLATION: (f64, i64) = (1e-8, 100);

const FINER_LEAKS: &str = "a finer model leaks";
const ACROSS: &str = "it may carry a run or its decoy across a wall or a switch";
const AT_A_WALL: &str = "it may hold only because that error ends runs at a wall";

impl Retrial<'_> {
    /// For an integrated model. Returns how far the distance between a run and its decoy moved.
    pub fn certificate(&self, certificate: &Certificate) -> Result<Option<f64>, Failure> {
        let model = self.question.problem();
        let change = self.change_under(certificate)?;
        if certificate.transient.is_some() {
            return self.with_margin(certificate, &change);
        }
        let errors = self.step.each.iter().zip(&change.of_a_step);
        let errors: Vec<f64> = errors.map(|(early, late)| early.max(*late)).collect();
        let off_the_walls = |change| {
            self.clears_the_walls(certificate, &errors)?
                .then_some(change)
                .ok_or(Failure::doubt(ACROSS))
        };
        let failure = match certificate.is_flowpipe {
            true => Failure::doubt(
                "its decoy was not proved to work with an error of that size in every step",
            ),
            false => match self.with_margin(certificate, &change).and_then(off_the_walls) {
                Err(Failure::Doubt { cause, room }) if cause != FINER_LEAKS => {
                    Failure::Doubt { cause, room }
                }
                settled => return settled,
            },
        };
        // An error that is added to each step cannot stand for a growth that the integrator damps.
        let has_followed = change.farthest <= model.delta.to_f64()
            && (model.horizon.is_some()
                || grow_alike(
                    model,
                    self.reference.problem(),
                    certificate.is_flowpipe && certificate.has_barrier(),
                ));
        match has_followed && self.bears_errors(certificate, &errors)? {
            true => Ok(Some(change.later)),
            false => Err(failure),
        }
    }

    /// What simulated pairs show, unless a decoy fails in them.
    pub fn change_under(&self, certificate: &Certificate) -> Result<pairs::Change, Failure> {
        let problems = [self.question.problem(), self.reference.problem()];
        following::follow(problems, certificate, &self.step.unseen, self.stop)
            .map_err(on_a_finer_model)
    }

    /// Whether a flowpipe shows that the decoy works with several times these errors in each step.
    fn bears_errors(&self, certificate: &Certificate, errors: &[f64]) -> Result<bool, Failure> {
        let (model, reference) = (self.question.problem(), self.reference.problem());
        // A flowpipe's own sets are bounded, and an integrator is accurate only so far out.
        let has_tail = certificate.is_flowpipe && certificate.has_barrier();
        if is_seen_exactly(model) || has_tail && !stay_bounded(reference, certificate) {
            return Ok(false);
        }
        let Some(problem) = disturbed::problem(model, errors) else { return Ok(false) };
        let mut claim = disturbed::flowpipe([model, &problem], certificate).obligations(&problem);
        for flow in claim.iter_mut().filter_map(|query| query.flow.as_mut()) {
            disturbed::excuse(Arc::make_mut(flow), &self.walls_that_hold()?);
        }
        let least = if certificate.is_flowpipe { effort::BACKING } else { effort::MARGIN };
        self.proves_disturbed(&problem, claim, least)
    }

    /// Whether a claim about the disturbed model is proved, with at least that effort.
    pub fn proves_disturbed(
        &self,
        problem: &Problem,
        mut claim: Vec<Query>,
        least: f64,
    ) -> Result<bool, Failure> {
        claim
            .extend(self.question.origin.definedness.is_on_runs.then(|| problem.defined_on_runs()));
        let like_its_own = |query: &Query| {
            Some(effort::like_flowpipe(query.flow.as_deref()?, self.own_derivation(query)?))
        };
        self.proves_within(
            &claim,
            Some(claim.iter().filter_map(like_its_own).fold(least, f64::max)),
        )
    }

    /// A barrier or a transient survives truncation by its own margin.
    fn with_margin(
        &self,
        certificate: &Certificate,
        change: &pairs::Change,
    ) -> Result<Option<f64>, Failure> {
        let model = self.question.problem();
        // Floats cannot show that a change is none at all, which an exact observer would need.
        let is_as_easy = nonlinear_nodes(self.reference.problem()) <= nonlinear_nodes(model);
        if !is_as_easy && !stay_bounded(self.reference.problem(), certificate) {
            return Err(Failure::doubt(
                "it was measured on some runs, and others may go arbitrarily far away; bound the \
                 states that enter a nonlinear term, or bound their starts and give a `horizon`",
            ));
        }
        if model.horizon.is_none() && !grow_alike(model, self.reference.problem(), true) {
            return Err(Failure::doubt(
                "an oscillation may decay or grow, within that error; give a `horizon`",
            ));
        }
        if is_seen_exactly(model)
            && !self.engine.reaches_all(self.question, self.reference.problem(), self.stop)?
        {
            return Err(Failure::doubt(
                "an output is seen exactly, and a change travels further in one step than a finer \
                 model carries it",
            ));
        }
        if self.judgement.is_computed() && !self.holds_for(self.mirror())? {
            return Err(short_of_room(change));
        }
        let has_unseen = self.step.has_unseen() || change.unseen_offsets.iter().any(|it| *it > 0.0);
        let may_lie_between = jumps::may_lie_between(model, &self.step.each);
        if may_lie_between && (is_seen_exactly(model) || self.judgement.is_computed()) {
            return Err(Failure::doubt(ACROSS));
        }
        if is_as_easy || is_seen_exactly(model) {
            if change.may_end_a_run {
                return Err(Failure::doubt(AT_A_WALL));
            }
            let none = [(); 3].map(|()| vec![0.0; model.states.len()]);
            // The reference has an error of its own, for which one of the two needs room.
            let has_room = change.later == 0.0
                || self.keeps_close(certificate, &none, change.later, change)?;
            let room = if has_room { 0.0 } else { change.later / pairs::GAIN as f64 };
            let finer = self.opaque_on(
                &shifted(self.reference, -room)?.ok_or_else(|| short_of_room(change))?,
            )?;
            let is_room_in_vain = has_unseen
                || change.farthest > model.delta.to_f64()
                || jumps::may_jump(model, &self.step.each);
            if is_room_in_vain && !self.judgement.is_computed() {
                self.require_both_sides(&finer)?;
            }
            if !may_lie_between {
                return Ok(Some(change.later));
            }
        }
        self.despite_largest_errors(certificate, change.clone(), has_unseen)
    }

    /// A barrier's margin is proved to cover several times each state's largest error in simulated pairs.
    fn despite_largest_errors(
        &self,
        certificate: &Certificate,
        mut change: pairs::Change,
        has_unseen: bool,
    ) -> Result<Option<f64>, Failure> {
        let model = self.question.problem();
        if !are_bounded(model, Instance::is_secret_start) {
            return Err(Failure::doubt(
                "it was measured on some runs, and others may start arbitrarily far away; \
                 bound each state in `initial`",
            ));
        }
        if has_unseen {
            let problems = [model, self.reference.problem()];
            change =
                following::with_unseen(problems, certificate, &self.step.unseen, change, self.stop)
                    .map_err(on_a_finer_model)?;
        }
        let change = &change;
        let errors =
            change.states.each_ref().map(|it| it.iter().map(|size| SAFETY * size).collect());
        // An output may magnify an error that is too small to show in its states.
        if change.farthest > model.delta.to_f64()
            || !self.keeps_close(certificate, &errors, change.at_start, change)?
        {
            return Err(short_of_room(change));
        }
        if !self.steps_alike(certificate, &errors)? {
            return Err(Failure::doubt(ACROSS));
        }
        Ok(Some(change.later))
    }

    /// No room in δ makes up for a jump or a wall that the reference only just misses, or for an error
    /// that was not measured. So the certificate, or the reference's, must hold on the other side of
    /// the real plant too.
    fn require_both_sides(&self, finer: &Judgement) -> Result<(), Failure> {
        let is_mended = finer.evidence_text() != self.judgement.evidence_text();
        let holds = self.holds_for(self.mirror())?
            || is_mended && self.proves_all(finer.claim_of(finer.evidence(), self.mirror()))?;
        holds.then_some(()).ok_or(Failure::doubt(ACROSS))
    }

    /// A certificate that is tight for the model may fail by a hair; the learners then mend it.
    pub fn opaque_on(&self, reference: &Question) -> Result<Judgement, Failure> {
        let (engine, given) = (self.engine, self.judgement.source());
        if let Some(same) = self.by_the_same_proof(reference) {
            return Ok(same);
        }
        let same = engine.judge(reference, &given, self.effort, self.stop)?;
        if same.assurance().is_some() {
            return Ok(same);
        }
        let search = SearchOptions {
            start_from: Some(&given),
            effort: self.effort,
            ..SearchOptions::default()
        };
        match engine.search(reference, &search, self.stop)?.verdict {
            Verdict::Opaque(mended) => Ok(mended),
            Verdict::NotOpaque(_) => Err(Failure::doubt(FINER_LEAKS)),
            Verdict::Unknown(_) => {
                Err(Failure::doubt("no certificate was found for a finer model"))
            }
        }
    }

    /// A transient's proof has only hints about the step, and those seldom turn on its last digits.
    fn by_the_same_proof(&self, reference: &Question) -> Option<Judgement> {
        let proof: Proof =
            self.judgement.proof().filter(|_| self.judgement.is_computed())?.parse().ok()?;
        let given = self.judgement.source();
        let proof = proof.about(reference.problem(), &reference.read_evidence(&given).ok()?);
        let mut same = Examination::of_proof(reference, &given, &proof).ok()?.judgement;
        same.replay(proof.to_string(), self.engine.threads()).ok().map(|()| same)
    }

    /// Rounding can end a run at a wall that it really stays on, and so at any number of digits.
    /// So a step that only just crosses a wall must not break the certificate by far.
    pub fn require_real_walls(&self, finer: &Judgement) -> Result<(), Failure> {
        let if_so = |holds: bool| holds.then_some(()).ok_or(Failure::doubt(AT_A_WALL));
        match finer.evidence() {
            // A transient covers the runs that cross a wall too.
            Evidence::Certificate(it) if it.transient.is_some() => return Ok(()),
            Evidence::Certificate(it) if it.is_flowpipe => {
                return if_so(self.bears_errors(it, &self.step.each)?);
            }
            Evidence::Catalogue(it) => return if_so(self.covers_errors(it, &self.step.each)?),
            // A list of states has no comparison to loosen.
            Evidence::Observer(_) | Evidence::Witness(_) => return if_so(false),
            Evidence::Certificate(_) | Evidence::Hindsight(_) => {}
        }
        let [coarse, fine] =
            [self.question, self.reference].map(|it| finer.evidence().obligations(it.problem()));
        let of_a_step = |(_, query): &(Query, Query)| query.obligation >= Obligation::InputAllowed;
        for (coarse, mut query) in coarse.into_iter().zip(fine).filter(of_a_step) {
            let points = anywhere(self.question.problem(), &query.variables);
            let slacks = |conditions, factor: i64, share| {
                let mut comparisons = Comparisons::of([&coarse.graph, &query.graph], conditions)?;
                for point in
                    points.iter().filter_map(|it| exact_point(&query.variables, it, DIGITS))
                {
                    comparisons.measure(&point);
                }
                Some(comparisons.slacks(1, &factor.into(), share, &points))
            };
            let (share, factor) = REAL_VIOLATION;
            let slacks = slacks([coarse.premise, query.premise], 1, 0.0).zip(slacks(
                [coarse.conclusion, query.conclusion],
                factor,
                share,
            ));
            let (mut wall, violation) = slacks.ok_or(Failure::doubt(OTHER_SHAPE))?;
            // The reference's own error is far smaller than the one that was measured.
            wall.values_mut().for_each(|slack| *slack = &*slack / Rational::from(factor));
            let premise = loosened(&mut query.graph, query.premise, &wall, Give::All);
            if premise == std::mem::replace(&mut query.premise, premise) {
                continue;
            }
            query.conclusion = loosened(&mut query.graph, query.conclusion, &violation, Give::All);
            if !self.proves(&query, self.effort)? {
                return Err(Failure::doubt(AT_A_WALL));
            }
        }
        Ok(())
    }

    /// Whether real pairs are proved closer than δ by several times `distance`.
    fn keeps_close(
        &self,
        certificate: &Certificate,
        errors: &Errors,
        distance: f64,
        change: &pairs::Change,
    ) -> Result<bool, Failure> {
        let Some(closer) = shifted(self.question, -SAFETY * distance)? else { return Ok(false) };
        for after_a_step in
            [false, true].into_iter().take(if change.at_start == 0.0 { 2 } else { 1 })
        {
            if let Some(query) =
                margins::keeps_close(closer.problem(), certificate, errors, after_a_step)
                && self.proves(&query, Some(effort::MARGIN))?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The queries have the model's step, so the reference's own is at least searched for a fault.
    fn steps_alike(&self, certificate: &Certificate, errors: &Errors) -> Result<bool, Failure> {
        let model = self.question.problem();
        for query in [margins::steps_alike, margins::lasts_as_long] {
            let Some(query) = query(model, certificate, errors) else {
                return Ok(model.horizon == Some(0));
            };
            if !self.proves(&query, self.effort)? {
                return Ok(false);
            }
        }
        let mut finer = certificate.obligations(self.reference.problem()).into_iter();
        let stays = finer.find(|query| query.obligation == Obligation::DecoyStays);
        Ok(stays.is_none_or(|it| attack(&it, 0, effort::SAMPLES).is_none()))
    }
}

fn on_a_finer_model(fault: &str) -> Failure {
    Failure::doubt(format!("on a finer model {fault}"))
}

fn short_of_room(change: &pairs::Change) -> Failure {
    Failure::Doubt {
        cause: format!(
            "that error moves a decoy by about {:.1e}, and the certificate has too little margin",
            change.later
        ),
        room: Some(SAFETY * change.later).filter(|room| *room > 0.0),
    }
}
