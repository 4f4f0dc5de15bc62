//! Turns a plan in floats into one that obeys the step exactly.
//!
//! Every few steps, tiny changes to the inputs land the offset on short decimals. That keeps its
//! numbers short, and an unstable plant on its course.

use opacert_lp::{Affine, Equations};
use opacert_model::Rational;
use opacert_numeric::decimal::simplest;

use super::part::Part;

/// Values are rounded by this share of ε times their variable's range.
const ROUNDING: f64 = 1e-13;
/// Longer numbers are too slow to prove anything with.
const MOST_BITS: usize = 12_000;

pub struct Draft {
    pub share: Rational,
    pub first: Vec<Rational>,
    /// The offset and then its input, at each step.
    pub course: Vec<Vec<f64>>,
    /// Whether the last of those is to stay for ever, and not to be at the horizon.
    pub rests: bool,
}

/// A [`Draft`] in exact numbers.
pub struct Plan {
    pub share: Rational,
    /// The offset's step, over the offset and its input.
    pub next: Vec<Affine>,
    pub course: Vec<Vec<Rational>>,
    pub rests: bool,
}

impl Plan {
    pub fn steps(&self) -> usize {
        self.course.len() - 1
    }
}

/// `None` if it cannot come to rest exactly.
pub fn plan(part: &Part, draft: &Draft) -> Option<Plan> {
    let Draft { share, rests, .. } = draft;
    let (states, last) = (part.states(), draft.course.len() - 1);
    let next = part.next.iter().map(|it| Affine { constant: share * &it.constant, ..it.clone() });
    let next: Vec<Affine> = next.collect();
    let short = |step: usize, at: usize| {
        let (value, slack) = (draft.course[step][at], ROUNDING * share.to_f64() * part.scales[at]);
        simplest(value - slack, value + slack)
    };
    let (stride, size) = (steps_to_steer(part), part.variables.len());
    let mut offset: Vec<Affine> = draft.first.iter().cloned().map(Affine::constant).collect();
    let mut course: Vec<Vec<Rational>> = Vec::new();
    while course.len() <= last {
        let from = course.len();
        let end = if from + 2 * stride > last { last + 1 } else { from + stride };
        // The unknowns are the changes, numbered by step and variable.
        let mut stretch: Vec<Vec<Affine>> = Vec::new();
        for step in from..end {
            offset.extend(
                (states..size).map(|at| Affine::term(step * size + at).shifted(short(step, at))),
            );
            stretch.push(offset.clone());
            offset = next.iter().map(|it| it.composed(&offset)).collect();
        }
        let miss = |(at, value): (usize, &Affine)| match end <= last {
            true => value.clone().shifted(-short(end, at)),
            false => value.minus(&stretch[last - from][at]),
        };
        let misses = offset.iter().enumerate().map(miss).filter(|_| end <= last || *rests);
        let (changes, is_met) = solved(misses.collect(), |at| part.scales[at % size]);
        let value = |form: &Affine| {
            changes.iter().fold(form.clone(), |form, (at, it)| form.replacing(*at, it)).constant
        };
        course.extend(stretch.iter().map(|values| values.iter().map(value).collect::<Vec<_>>()));
        offset = offset.iter().map(|it| Affine::constant(value(it))).collect();
        let is_short = course[from..].iter().flatten().all(|it| it.bits() <= MOST_BITS);
        (is_short && (is_met || end <= last)).then_some(())?;
    }
    Some(Plan { share: share.clone(), next, course, rests: *rests })
}

/// The steps in which the inputs get to all that they ever can: the controllability index.
fn steps_to_steer(part: &Part) -> usize {
    let (mut reached, mut steps) = (Equations::default(), 0);
    let inputs = part.states()..part.variables.len();
    let mut effects: Vec<Affine> = inputs.map(Affine::term).collect();
    loop {
        let moved = |effect: &Affine| -> Affine {
            let row =
                |next: &Affine| effect.weights.iter().map(|(at, it)| next.weight(*at) * it).sum();
            part.next.iter().map(row).enumerate().collect()
        };
        effects = effects.iter().map(moved).collect();
        effects.retain(|it| !reached.spans(&it.weights));
        if effects.is_empty() {
            return steps.max(1);
        }
        effects.iter().for_each(|it| reached.add(&it.weights));
        steps += 1;
    }
}

/// Small values that make a form for each state zero, and whether all of them are. Each unknown that
/// is listed is in terms of later ones, and the others are zero. The pivots are the largest by scale.
fn solved(forms: Vec<Affine>, scale: impl Fn(usize) -> f64) -> (Vec<(usize, Affine)>, bool) {
    let (mut open, mut found): (Vec<_>, _) = (forms.into_iter().enumerate().collect(), Vec::new());
    loop {
        let pivots = open.iter().enumerate().flat_map(|(place, (state, form))| {
            let size =
                |at: usize, weight: &Rational| weight.to_f64().abs() * scale(at) / scale(*state);
            form.weights.iter().map(|(at, it)| (size(*at, it), place, *at)).collect::<Vec<_>>()
        });
        let Some((_, place, at)) = pivots.max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return (found, open.iter().all(|(_, form)| form.constant.is_zero()));
        };
        let (_, form) = open.swap_remove(place);
        let value = Affine::term(at).plus(&-form.weight(at).pow(-1), &form);
        open.iter_mut().for_each(|(_, other)| *other = other.replacing(at, &value));
        found.push((at, value));
    }
}
