//! Estimates how much each of a problem's numbers moves its threshold.

use opacert_model::{Named, Rational};
use opacert_outcome::{Float, Influence, Nudge, Ranking};

use crate::{Engine, Error, Event, Stop, Variants, estimate::threshold, exact::exact, parallel};

/// Each number is moved by this share of itself, or by this much if it is 0.
const NUDGE: (i64, u64) = (1, 10);
/// A smaller effect is rounding.
const SLIGHT: f64 = 1e-6;

impl Engine {
    /// Nothing is proved by it. The numbers that `stop` leaves no time for come last, with no effect.
    pub fn rank(&self, variants: &Variants, stop: Stop) -> Result<Ranking, Error> {
        let question = variants.load(self, &[], stop)?;
        let numbers = question.origin.file.numbers();
        if numbers.is_empty() {
            return Err(Error::Input(format!(
                "{} has no constants to rank; name the numbers that you could change under [constants]",
                variants.source.name()
            )));
        }
        self.report(Event::Stage("estimating what each constant does to the threshold"));
        let (engine, seed) = (self.beside_others(1), self.settings.seed);
        let Some(before) = threshold(&question, seed, stop) else {
            return Err(Error::Undecided("the threshold could not be estimated in time".into()));
        };
        let estimate = |name: &str, value: Rational| {
            let values = [Named { name: name.into(), value }];
            let other = variants.load(&engine, &values, stop).ok()?;
            let scale = Some(question.delta().to_f64() / other.delta().to_f64());
            let scale = scale.filter(|it| it.is_normal()).unwrap_or(1.0);
            let value = exact(&values[0].value);
            Some(Nudge { value, threshold: Float::about(scale * threshold(&other, seed, stop)?) })
        };
        let names: Vec<&str> = numbers.iter().map(|it| short_name(&it.name, &numbers)).collect();
        let nudges = parallel::each(2 * numbers.len(), self.threads(), |index| {
            let (name, value) = (names[index / 2], &numbers[index / 2].value);
            let side = Rational::from(if index % 2 == 0 { -1 } else { 1 });
            let size = if value.is_zero() { Rational::ONE } else { value.abs() };
            let step = size * Rational::new(NUDGE.0, NUDGE.1);
            // A count is refused unless it stays whole.
            let whole = || estimate(name, value + &side * step.floor().max(Rational::ONE));
            (!stop.is_due()).then_some(())?;
            estimate(name, value + &side * &step).or_else(|| value.is_integer().then(whole)?)
        });
        let before = Float::about(before);
        let influence = |((name, number), pair): ((&&str, &Named<Rational>), &[Option<Nudge>])| {
            let effects = pair.iter().flatten().map(|it| share_between(before.0, it.threshold.0));
            Influence {
                name: name.to_string(),
                value: exact(&number.value),
                effect: effects.reduce(f64::max).map(Float::about),
                lower: pair[0].clone(),
                higher: pair[1].clone(),
            }
        };
        let mut ranking: Vec<_> =
            names.iter().zip(&numbers).zip(nudges.chunks(2)).map(influence).collect();
        let effect = |it: &Influence| it.effect.map_or(-1.0, |effect| effect.0);
        ranking.sort_by(|a, b| effect(b).total_cmp(&effect(a)));
        let delta = variants.own_delta(&question).map(exact);
        Ok(Ranking { ranking, threshold: Some(before).filter(|it| it.0.is_finite()), delta })
    }
}

/// As a user would type it: without its table, unless another number has the same key.
fn short_name<'a>(full: &'a str, all: &[Named<Rational>]) -> &'a str {
    let key = |name: &'_ str| name.find('.').map_or(0, |dot| dot + 1);
    let own = &full[key(full)..];
    if all.iter().filter(|it| &it.name[key(&it.name)..] == own).count() == 1 { own } else { full }
}

/// The difference, as a share of the larger.
fn share_between(a: f64, b: f64) -> f64 {
    Some(1.0 - a.min(b) / a.max(b)).filter(|share| *share > SLIGHT).unwrap_or(0.0)
}
