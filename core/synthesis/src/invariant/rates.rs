//! Directions that bound how fast something grows against a budget, such as fuel or time.

use opacert_lp::Affine;
use opacert_model::Rational;
use opacert_numeric::decimal::{recognise, simplest};

use super::directions::of_the_states;
use super::pair::Pair;
use crate::tuning::{NOISE, STRICT};

const MOST_BUDGETS: usize = 2;
/// A rate that is no short number is rounded up by at most this share.
const ROUNDING: f64 = 0.01;

/// For each coordinate that moves only one way, and each state: the state less the least multiple of
/// that coordinate with which it has never been seen to grow.
pub fn rates(pair: &Pair) -> Vec<Affine> {
    let (plant, samples) = (pair.plant, &pair.samples);
    let changes = |form: &Affine| -> Vec<f64> {
        let row = form.row();
        let steps = samples.points.windows(2).filter(|two| !samples.is_start(&two[1]));
        pair.meter.spend(samples.points.len() / 8);
        steps.map(|two| row.value_at(&two[1]) - row.value_at(&two[0])).collect()
    };
    let is_continuous = |variable: &usize| !plant.is_discrete(*variable);
    let own = pair.free.iter().filter(|it| is_continuous(it) && !plant.decoy_states().contains(it));
    let budgets =
        own.flat_map(|it| [Affine::term(*it), Affine::term(*it).negated()]).filter_map(|form| {
            let (spent, span) = (changes(&form), pair.span(&form.row()));
            let grows = spent.iter().all(|it| *it >= -NOISE * span)
                && spent.iter().any(|it| *it > STRICT * span);
            grows.then_some((form, spent, span))
        });
    let budgets: Vec<_> = budgets.take(MOST_BUDGETS).collect();
    let mut rates = Vec::new();
    for form in of_the_states(pair).iter().filter(|form| form.weights.keys().all(is_continuous)) {
        let (grown, least) = (changes(form), STRICT * pair.span(&form.row()));
        for (budget, spent, span) in &budgets {
            let rate = |(grown, spent): (&f64, &f64)| match *spent > STRICT * span {
                true => grown / spent,
                false if *grown > 100.0 * least => f64::INFINITY,
                false => f64::NEG_INFINITY,
            };
            let rate = grown.iter().zip(spent).map(rate).fold(f64::NEG_INFINITY, f64::max);
            if rate.is_finite() && rate.abs() * span > least {
                let direction = form.clone().plus(&-short(rate), budget);
                rates.extend(Some(direction).filter(|it| !it.weights.is_empty()));
            }
        }
    }
    rates
}

fn short(rate: f64) -> Rational {
    recognise(rate, NOISE * rate.abs())
        .unwrap_or_else(|| simplest(rate, rate + ROUNDING * rate.abs()))
}
