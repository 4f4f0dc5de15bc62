//! A run of a recurrence that ends beyond a limit.

use super::recurrence::{Claim, Limit, Vector};
use crate::{Counterexample, Interval, Named, PRECISION, Query, Rational};

/// A run at a corner of all that it may choose. `true` stands for 1, and `false` for −1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Corner {
    pub point: usize,
    pub spans: Vec<bool>,
    /// For each step, one for each push.
    pub pushes: Vec<Vec<bool>>,
}

impl Query {
    /// The counterexample to a claim about every run, if this one surely ends beyond a limit.
    pub fn refute_by(&self, run: &Corner) -> Option<Counterexample> {
        let (recurrence, steps) = (self.recurrence.as_deref()?, run.pushes.len());
        let Claim::Always { at_the_start } = recurrence.claim else { return None };
        let is_claimed =
            (steps > 0 || at_the_start) && recurrence.steps.is_none_or(|it| steps <= it);
        let start = recurrence.points.get(run.point).filter(|_| is_claimed)?;
        let mut z = moved(start.clone(), &recurrence.spans, &run.spans);
        // Intervals lose a bit or two at each step, even where the runs contract.
        let precision = PRECISION + 2 * steps;
        for signs in &run.pushes {
            let next = recurrence.matrix.iter().map(|row| dot(row, &z).rounded_outward(precision));
            z = moved(next.collect(), &recurrence.pushes, signs);
        }
        let values = |limit: &Limit| limit.rows.iter().map(|row| dot(row, &z)).collect::<Vec<_>>();
        let broken = recurrence.limits.iter().find(|limit| is_beyond(limit, &values(limit)))?;
        let value = |value: Interval| Named { name: broken.name.clone(), value };
        let named =
            |name: &str, value: usize| Named { name: name.into(), value: (value as i64).into() };
        Some(Counterexample {
            obligation: self.obligation,
            point: vec![named("point", run.point), named("step", steps)],
            values: match &values(broken)[..] {
                [only] => vec![value(only.clone())],
                all => {
                    vec![Named { name: format!("{} squared", broken.name), ..value(squared(all)) }]
                }
            },
        })
    }
}

fn is_beyond(Limit { bounds, .. }: &Limit, values: &[Interval]) -> bool {
    let (lower, upper) = (bounds.lower.as_ref(), bounds.upper.as_ref());
    match values {
        [only] => {
            lower.is_some_and(|it| only.upper < *it) || upper.is_some_and(|it| only.lower > *it)
        }
        _ => upper.is_some_and(|it| squared(values).lower > it.pow(2)),
    }
}

fn moved(from: Vector, vectors: &[Vector], signs: &[bool]) -> Vector {
    vectors.iter().zip(signs).fold(from, |sum, (vector, is_up)| {
        let sign = if *is_up { Rational::ONE } else { -Rational::ONE };
        sum.iter().zip(vector).map(|(sum, entry)| sum.plus(&entry.scaled(&sign))).collect()
    })
}

fn dot(row: &[Interval], z: &[Interval]) -> Interval {
    let terms = row.iter().zip(z).filter(|(weight, _)| !weight.is_zero());
    terms.fold(Interval::default(), |sum, (weight, entry)| sum.plus(&entry.times(weight)))
}

fn squared(values: &[Interval]) -> Interval {
    values.iter().fold(Interval::default(), |sum, value| sum.plus(&value.squared()))
}
