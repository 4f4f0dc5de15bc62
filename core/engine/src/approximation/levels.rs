//! Which level of a plugin's model is proved things about, and which is its reference.

use opacert_abi::Approximation;
use opacert_model::Problem;

use super::accuracy::{StepError, Steps};
use super::measure::{is_rough, is_seen_exactly};
use crate::load::Reading;
use crate::question::Levels;
use crate::well_formed::Scrutiny;
use crate::{Approximated, Doubt, Engine, Error, Question, Stop, effort};

/// The reference is this many levels above an accurate model. A truncated one's is at no less than
/// the second figure, since the lowest look at too few moments of a step.
const REFERENCE: (usize, usize) = (3, 5);
/// No proof would get through a longer model.
const HIGHEST: usize = 7;
/// Accuracy is measured against the finest level, or the first with more nodes than this.
const MOST_NODES: usize = 20_000;
/// A model is accurate if no step is off by more than this share of the furthest step.
const ACCURATE: f64 = 1e-3;
/// Where no accurate model is to be had, the simplest stands in if no step is off by more than this
/// share of the furthest step, or of the span that runs cover.
const TOLERABLE: f64 = 0.1;
/// Its reference then has no more than this share of its error.
const MUCH_FINER: f64 = 0.03;
/// No reference is off from the next level by more than this share of its distance from the model.
const SETTLED: f64 = 0.5;

impl Engine {
    /// The lowest accurate level of a truncated model, given level 0, whose sets are sound.
    pub(crate) fn accurate_model(
        &self,
        simplest: Reading,
        levels: &mut Levels,
        stop: Stop,
    ) -> Result<Reading, Error> {
        let plugin = simplest.file.plugin.clone().unwrap_or_default();
        let mut readings = vec![simplest];
        while readings.len() <= REFERENCE.0
            || readings.len() <= HIGHEST + REFERENCE.0
                && readings.iter().all(|it| it.file.problem.graph.size() <= MOST_NODES)
        {
            readings.push(self.read_at(levels, readings.len(), stop)?);
        }
        let finest = readings.len() - 1;
        let steps = Steps::of(&readings[finest].file.problem, levels.kind);
        let error = |level: usize| steps.error_of(&readings[level].file.problem);
        let accurate = (0..=finest - REFERENCE.0).find(|&it| error(it).of_movement <= ACCURATE);
        levels.accurate = accurate.unwrap_or(finest - REFERENCE.0);
        levels.reference = (levels.accurate + REFERENCE.0).max(REFERENCE.1.min(finest));

        let rough = error(0);
        let is_tolerable = rough.of_movement.min(rough.of_span) <= TOLERABLE;
        let rough_reference = accurate.is_none().then(|| {
            let is_much_finer =
                |level: &usize| error(*level).of_range <= MUCH_FINER * rough.of_range;
            (REFERENCE.1..finest).find(is_much_finer).unwrap_or(finest)
        });
        let mut check = |level: usize| {
            let has_alternative = level > 0 && is_tolerable;
            let longest = if has_alternative { effort::DEFINED_IF_OPTIONAL } else { f64::INFINITY };
            self.show_defined(&mut readings[level], levels, longest, stop)
        };
        let why = match accurate.map(&mut check) {
            Some(Ok(())) => return Ok(readings.swap_remove(levels.accurate)),
            Some(Err(error)) if accurate == Some(0) => return Err(error),
            Some(Err(error)) if stop.is_due() || matches!(error, Error::Internal(_)) => {
                return Err(error);
            }
            Some(Err(_)) => "an inner stage of an accurate step may be undefined where a run goes",
            None => "it is too stiff for its sampling time, or it jumps within a step",
        };
        // If the simplest step is undefined too, that is the fault to name.
        self.show_defined(&mut readings[0], levels, f64::INFINITY, stop)?;
        if !is_tolerable {
            return Err(Error::Undecided(format!(
                "the `{plugin}` model cannot be made accurate: {why}. Sample faster, hold what a \
                 digital controller computes over the step, or ask about one recurrence by naming its \
                 method; `opacert plugins {plugin}` lists the parameters"
            )));
        }
        self.warn(&format!(
            "the `{plugin}` model cannot be made accurate: {why}. So a rougher step is used, whose \
             error a verdict must survive"
        ));
        levels.reference = rough_reference.unwrap_or(levels.reference);
        levels.accurate = HIGHEST;
        Ok(readings.swap_remove(0))
    }

    /// The same question about a much finer model, and how that one differs.
    pub(super) fn reference(
        &self,
        question: &Question,
        stop: Stop,
    ) -> Result<(Question, Approximation), Error> {
        let origin = &question.origin;
        let levels = origin.levels.as_ref().expect("only an approximation has a reference");
        // Rounding can make two numbers equal, and an exact observer would tell them apart.
        let is_exact =
            levels.kind == Approximation::Rounding && is_seen_exactly(question.problem());
        let least = REFERENCE.0 + if is_exact { HIGHEST } else { 0 };
        let reference = match origin.references[usize::from(is_exact)].get() {
            Some(known) => known,
            None => {
                let mut reading = self.read_at(levels, levels.reference.max(least), stop)?;
                reading.definedness = origin.definedness.of_the_same_form();
                let read = reading.into_origin(levels.delta.as_ref(), None)?;
                origin.references[usize::from(is_exact)].get_or_init(|| read)
            }
        };
        Ok((Question::new(reference.clone(), question.delta().clone())?, levels.kind))
    }

    /// One step of Euler's method, if that is level 0. It need not be defined everywhere.
    pub(super) fn euler_step(
        &self,
        question: &Question,
        stop: Stop,
    ) -> Result<Option<Problem>, Error> {
        let levels = question.origin.levels.as_ref().filter(|it| it.begins_with_euler);
        levels.map(|it| Ok(self.read_at(it, 0, stop)?.file.problem)).transpose()
    }

    /// Whether the reference is much nearer to the next level than to the model, whose error that is. Over a kink
    /// more substeps need not do better, and the two could share an error that their difference does not show.
    pub(super) fn settles(
        &self,
        question: &Question,
        steps: &Steps,
        error: &StepError,
        stop: Stop,
    ) -> Result<bool, Error> {
        let Problem { graph, dynamics, .. } = question.problem();
        if !is_rough(graph, dynamics) {
            return Ok(true);
        }
        let next = self.beside_the_reference(question, stop)?;
        let Some(steps) = steps.where_defined(&next) else { return Ok(false) };
        let rest = steps.error_of(&next);
        Ok(rest.each.iter().zip(&error.each).all(|(rest, error)| *rest <= SETTLED * error))
    }

    /// Whether more substeps would make no state depend on a further variable. Each stage carries a
    /// change one link along a chain, and really it reaches the far end at once.
    pub(super) fn reaches_all(
        &self,
        question: &Question,
        reference: &Problem,
        stop: Stop,
    ) -> Result<bool, Error> {
        let reach = |it: &Problem| {
            Vec::from_iter(it.dynamics.iter().map(|next| it.graph.variables_in([next.0])))
        };
        let own = reach(reference);
        Ok(own == reach(question.problem())
            || own == reach(&self.beside_the_reference(question, stop)?))
    }

    /// The next level. The finest has only a coarser one beside it.
    fn beside_the_reference(&self, question: &Question, stop: Stop) -> Result<Problem, Error> {
        let levels =
            question.origin.levels.as_ref().expect("only an approximation has a reference");
        let is_finest = levels.reference >= HIGHEST + REFERENCE.0;
        let level = if is_finest { levels.reference - 1 } else { levels.reference + 1 };
        Ok(self.read_at(levels, level, stop)?.file.problem)
    }

    /// The same question about the next finer model, if one is well formed and may dispel the doubt.
    pub(crate) fn refined(
        &self,
        question: &Question,
        doubt: &Doubt,
        stop: Stop,
    ) -> Option<Question> {
        (doubt.of != Approximated::Pi && !stop.is_due()).then(|| self.finer(question, stop))?
    }

    /// The same question about the next finer model, if there is one that is soon shown to be defined.
    pub(crate) fn finer(&self, question: &Question, stop: Stop) -> Option<Question> {
        let levels = question.origin.levels.as_ref().filter(|it| it.accurate < HIGHEST)?;
        let accurate = levels.accurate + 1;
        let reference = levels.reference.max(accurate + REFERENCE.0);
        let levels = Levels { accurate, reference, ..levels.clone() };
        let mut reading = self.read_at(&levels, accurate, stop).ok()?;
        self.show_defined(&mut reading, &levels, effort::DEFINED_IF_OPTIONAL, stop).ok()?;
        let origin = reading.into_origin(levels.delta.clone().as_ref(), Some(levels)).ok()?;
        Question::new(origin, question.delta().clone()).ok()
    }

    fn show_defined(
        &self,
        reading: &mut Reading,
        levels: &Levels,
        longest: f64,
        stop: Stop,
    ) -> Result<(), Error> {
        let scrutiny = Scrutiny { file: &reading.file, source: &levels.source, stop };
        reading.definedness = self.definedness(scrutiny, longest)?;
        Ok(())
    }

    fn read_at(&self, levels: &Levels, level: usize, stop: Stop) -> Result<Reading, Error> {
        self.read(&levels.source, levels.delta.as_ref(), level, stop)
    }
}
