//! Which level of a plugin's model is proved things about, and which is its reference.

use opacert_abi::Approximation;

use super::accuracy::StepError;
use crate::load::Reading;
use crate::question::Levels;
use crate::{Approximated, Doubt, Engine, Error, Question, Stop};

/// The reference is this many levels above an accurate model.
const REFERENCE: usize = 3;
/// No proof would get through a longer model.
const HIGHEST: usize = 7;
/// A model is accurate if no step is off by more than this share of the furthest step.
const ACCURATE: f64 = 1e-3;
/// Where the accurate model is undefined, the simplest stands in for it if it is this good.
const TOLERABLE: f64 = 0.1;

impl Engine {
    /// The lowest accurate level of a truncated model, given level 0, which is well formed.
    pub(crate) fn accurate_model(
        &self,
        simplest: Reading,
        levels: &mut Levels,
        stop: Stop,
    ) -> Result<Reading, Error> {
        let plugin = simplest.file.plugin.clone().unwrap_or_default();
        let refuse = |why: &str| {
            Error::Undecided(format!(
                "the `{plugin}` model cannot be made accurate: {why}. Sample faster, or ask about \
                 one recurrence by naming its method; `opacert plugins {plugin}` lists the parameters"
            ))
        };
        let error = |model: &Reading, reference: &Reading| {
            StepError::between(&model.file.problem, &reference.file.problem, levels.kind)
                .of_movement
        };
        let (mut readings, mut level) = (vec![simplest], 0);
        loop {
            while readings.len() <= level + REFERENCE {
                readings.push(self.read_at(levels, readings.len(), stop)?);
            }
            match error(&readings[level], &readings[level + REFERENCE]) {
                share if share <= ACCURATE => break,
                _ if level < HIGHEST => level += 1,
                _ => return Err(refuse("it is too stiff for its sampling time, or it jumps")),
            }
        }
        let check = |file| self.require_well_formed(file, &levels.source, stop);
        let chosen = match if level == 0 { Ok(()) } else { check(&readings[level].file) } {
            Ok(()) => level,
            Err(Error::Input(_) | Error::Undecided(_)) if !stop.is_due() => {
                let why =
                    "an inner stage of the accurate step may be undefined somewhere in the bounds";
                if error(&readings[0], &readings[level + REFERENCE]) > TOLERABLE {
                    return Err(refuse(why));
                }
                self.warn(&format!(
                    "{why}, so a rougher step is used; a verdict must survive its error"
                ));
                0
            }
            Err(error) => return Err(error),
        };
        levels.accurate = level;
        Ok(readings.swap_remove(chosen))
    }

    /// The same question about a much finer model, and how that one differs.
    pub(super) fn reference(
        &self,
        question: &Question,
        stop: Stop,
    ) -> Result<(Question, Approximation), Error> {
        let origin = &question.origin;
        let levels = origin.levels.as_ref().expect("only an approximation has a reference");
        let reference = match origin.reference.get() {
            Some(known) => known,
            None => {
                let reading = self.read_at(levels, levels.accurate + REFERENCE, stop)?;
                let read = reading.into_origin(levels.delta.as_ref(), None)?;
                origin.reference.get_or_init(|| read)
            }
        };
        Ok((Question::new(reference.clone(), question.delta().clone())?, levels.kind))
    }

    /// The same question about the next finer model, if one is well formed and may dispel the doubt.
    pub(crate) fn refined(
        &self,
        question: &Question,
        doubt: &Doubt,
        stop: Stop,
    ) -> Option<Question> {
        (doubt.of != Approximated::Pi && !stop.is_due()).then_some(())?;
        let levels = question.origin.levels.as_ref().filter(|it| it.accurate < HIGHEST)?;
        let finer = Levels { accurate: levels.accurate + 1, ..levels.clone() };
        let reading = self.read_at(levels, finer.accurate, stop).ok()?;
        self.require_well_formed(&reading.file, &levels.source, stop).ok()?;
        let origin = reading.into_origin(levels.delta.as_ref(), Some(finer)).ok()?;
        Question::new(origin, question.delta().clone()).ok()
    }

    fn read_at(&self, levels: &Levels, level: usize, stop: Stop) -> Result<Reading, Error> {
        self.read(&levels.source, levels.delta.as_ref(), level, stop)
    }
}
