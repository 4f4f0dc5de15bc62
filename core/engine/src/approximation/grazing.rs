//! A decoy's step that the model keeps within the walls, and that the real plant may not.
//!
//! The real step lies between the model's and the mirror image's. A wall that the decoy rests on leaves no
//! margin, so the error is taken at each step that comes near one.

use std::cell::LazyCell;

use opacert_model::{
    Certificate, ClosedLoop, Cond, Counterexample, Evaluation, Graph, Instance, Interval,
    Obligation, PRECISION, Problem, Rational, Variable,
};
use opacert_numeric::Tape;
use opacert_plant::{enclosures, exact_point};
use opacert_prover::Outcome;

use super::comparisons::{Comparisons, Give, loosened};
use super::margins;
use super::measure::{DIGITS, anywhere};
use super::mirror::mirrored_in;
use super::retrial::{Failure, Retrial, SAFETY};
use crate::effort;

/// Floats tell no side of a wall that is nearer than this share of a value's size.
const NOISE: f64 = 1e-10;
/// So many such steps are taken exactly.
const EXACT_STEPS: usize = 24;
/// A barrier's pairs are searched for steps that come within these multiples of the largest error of a wall.
const NEARNESS: [f64; 3] = [SAFETY, 1.0, 1.0 / 64.0];

pub struct Grazes {
    /// The model's and the reference's.
    loops: [ClosedLoop; 2],
    /// That a state is within the walls,
    walls: (Graph, Cond),
    /// and the same in floats: as it is, and giving way by their noise.
    tape: Tape,
    exact_steps: usize,
}

impl Retrial<'_> {
    /// Whether a barrier's decoy is proved to keep clear of the walls by those errors of a step. A state
    /// that rests on a wall cannot be, so its steps that the prover finds near one must be harmless instead.
    pub fn clears_the_walls(
        &self,
        certificate: &Certificate,
        errors: &[f64],
    ) -> Result<bool, Failure> {
        let model = self.question.problem();
        let ask = |nearness: f64, states: &[usize]| {
            let own = |(at, error)| if states.contains(&at) { nearness * error } else { 0.0 };
            let errors = errors.iter().copied().enumerate().map(own).collect();
            let query = margins::clears_the_walls(model, certificate, errors);
            query.map(|it| self.decides(&it, Some(effort::MARGIN))).transpose()
        };
        let grazes = LazyCell::new(|| Grazes::new([model, self.reference.problem()], certificate));
        let states = Vec::from_iter((0..errors.len()).filter(|it| errors[*it] != 0.0));
        match ask(SAFETY, &states)? {
            None => return Ok(model.horizon == Some(0)),
            Some(Outcome::Refuted(found)) if grazes.is_harmless(&found) => {}
            Some(other) => return Ok(matches!(other, Outcome::Proved(_))),
        }
        let mut clear = Vec::new();
        for state in states {
            for nearness in NEARNESS {
                match ask(nearness, &[state])? {
                    Some(Outcome::Refuted(found)) if grazes.is_harmless(&found) => {}
                    Some(Outcome::Proved(_)) if nearness >= 1.0 => {
                        clear.push(state);
                        break;
                    }
                    _ => return Ok(false),
                }
            }
        }
        // Simulated steps are in floats, so they do not show which way an unseen error goes.
        let is_unseen = |it: &usize| self.step.unseen[*it] > 0.0 && !clear.contains(it);
        let unseen = Vec::from_iter((0..errors.len()).filter(is_unseen));
        if !unseen.is_empty() && !self.stays_on_the_mirror(certificate, &unseen)? {
            return Ok(false);
        }
        // At a slanted wall their errors add up.
        Ok(clear.len() < 2 || matches!(ask(1.0, &clear)?, Some(Outcome::Proved(_))))
    }

    /// Whether the decoy is proved to stay within the walls when those states step as the mirror image's do.
    fn stays_on_the_mirror(
        &self,
        certificate: &Certificate,
        states: &[usize],
    ) -> Result<bool, Failure> {
        let problem = mirrored_in(self.question.problem(), self.mirror(), states);
        let mut claim = certificate.obligations(&problem);
        claim.retain(|query| query.obligation == Obligation::DecoyStays);
        self.proves_within(&claim, Some(effort::MARGIN))
    }
}

impl Grazes {
    pub fn new(problems: [&Problem; 2], certificate: &Certificate) -> Self {
        let mut it = Instance::new(problems[0]);
        let state = it.declare(&problems[0].states, "");
        let inside = it.is_state(&state);
        let points = anywhere(problems[0], &it.variables);
        let slacks = Comparisons::of([&it.graph; 2], [inside; 2])
            .map(|it| it.slacks(1, &Rational::ZERO, NOISE, &points));
        let nearly = loosened(&mut it.graph, inside, &slacks.unwrap_or_default(), Give::Closed);
        Self {
            loops: problems.map(|it| ClosedLoop::of(it, certificate)),
            tape: Tape::new(&it.graph, [inside.0, nearly.0]),
            walls: (it.graph, inside),
            exact_steps: 0,
        }
    }

    /// For a point of the closed loop, and the decoy's next states by the model and by the reference.
    /// Only the states that have `errors` count.
    pub fn may_cross(
        &mut self,
        point: &[f64],
        [coarse, fine]: [&[f64]; 2],
        errors: &[f64],
    ) -> bool {
        let beyond = |share: f64| -> Vec<f64> {
            let each = coarse.iter().zip(fine).zip(errors);
            each.map(|((a, b), error)| b + (b - a) + if *error > 0.0 { share * b } else { 0.0 })
                .collect()
        };
        if !self.tape.run(coarse).holds(1) {
            return false;
        } else if !self.tape.run(&beyond(0.0)).holds(1) {
            return true;
        }
        let is_near = [-NOISE, 0.0, NOISE].iter().any(|it| !self.tape.run(&beyond(*it)).holds(0));
        let is_due = is_near && self.exact_steps < EXACT_STEPS;
        self.exact_steps += usize::from(is_due);
        let exact = is_due.then(|| exact_point(&self.loops[0].variables, point, DIGITS)).flatten();
        exact.and_then(|it| self.crosses(&it, 1)) == Some(true)
    }

    /// Whether the step from that pair stays inside when it is moved on by several times its own error.
    fn is_harmless(&self, found: &Counterexample) -> bool {
        let value = |like: &Variable| found.point.iter().find(|it| it.name == like.name);
        let point = self.loops[0]
            .variables
            .iter()
            .map(|it| value(it).map_or(Rational::ZERO, |it| it.value.clone()));
        self.crosses(&Vec::from_iter(point), SAFETY as i64) == Some(false)
    }

    /// Whether the model's step stays inside, and one that is so many times its error beyond the reference's does not.
    fn crosses(&self, point: &[Rational], times: i64) -> Option<bool> {
        let [coarse, fine] = self
            .loops
            .each_ref()
            .map(|it| enclosures(&it.graph, &it.pairs[2].decoy, point, 2 * PRECISION));
        let (coarse, (graph, inside)) = (coarse?, &self.walls);
        let beyond = coarse
            .iter()
            .zip(fine?)
            .map(|(a, b)| b.plus(&b.plus(&a.negated()).scaled(&times.into())));
        let truth = |state: &[Interval]| {
            Evaluation::new(graph, &[inside.0], state, 2 * PRECISION).truth(*inside)
        };
        Some(truth(&coarse)? && !truth(&Vec::from_iter(beyond))?)
    }
}
