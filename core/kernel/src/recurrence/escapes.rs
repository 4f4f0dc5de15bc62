//! No run stays within the limits: a weighted sum of them, carried backward, cuts off the starts.

use std::collections::BTreeMap;

use opacert_model::{Claim, Interval, Query, Rational, Recurrence, Relation};

use super::matrix::{BITS, Matrix, root, two_to, whole};
use super::modes::{Basis, Modes};
use crate::Fault;

/// For some steps, a multiplier for each row of the limits.
pub type Multipliers = BTreeMap<usize, Vec<Rational>>;

/// An ordinary query that implies this one: wherever the premise holds, each factor is within its
/// radius, and the start is cut off.
pub fn escapes(
    query: &Query,
    basis: &Basis,
    radii: &[Rational],
    cuts: &[Multipliers],
) -> Result<Query, Fault> {
    let Some(recurrence @ Recurrence { claim: Claim::Escapes { factors, ranges }, .. }) =
        query.recurrence.as_deref()
    else {
        return Err(Fault::Expected("a claim that no run stays"));
    };
    let is_share = |it: &Interval| it.lower >= -Rational::ONE && it.upper <= Rational::ONE;
    let fits = recurrence.points.is_empty() && recurrence.steps == Some(ranges.len());
    if !fits || !ranges.iter().flatten().all(is_share) {
        return Err(Fault::Expected("some of the recurrence's runs"));
    } else if radii.len() != factors.len() {
        return Err(Fault::Expected("a radius for each state"));
    }
    let bounded = recurrence.within(radii);
    let (modes, mut graph) = (Modes::new(&bounded, basis)?, query.graph.clone());
    let mut needs = Vec::new();
    for (factor, radius) in factors.iter().zip(radii) {
        for sign in [1, -1] {
            let room = graph.sum(vec![(sign.into(), *factor)], radius.clone());
            needs.push(graph.compare(room, Relation::AtLeast));
        }
    }
    let mut cut_off = Vec::new();
    for multipliers in cuts {
        let (weights, most) = cut(&modes, ranges, multipliers)?;
        let terms = weights.into_iter().zip(radii).zip(factors);
        let terms = terms.filter(|((_, radius), _)| radius.is_positive());
        let terms = terms.map(|((weight, radius), factor)| (weight / radius, *factor));
        let excess = graph.sum(terms.collect(), -most);
        cut_off.push(graph.compare(excess, Relation::Above));
    }
    needs.push(graph.any(cut_off));
    Ok(Query { conclusion: graph.all(needs), graph, recurrence: None, ..query.clone() })
}

/// Weights for the spans' shares, and the most that their sum can be in a run within the limits.
///
/// With qₖ = Mᵀqₖ₊₁ + Cᵀλₖ + rounding, Σ λₖ·Cξₖ = q₀·ξ₀ + Σ qₖ₊₁·(pushes at k) − Σ rounding·ξₖ.
fn cut(
    modes: &Modes,
    ranges: &[Vec<Interval>],
    multipliers: &Multipliers,
) -> Result<(Vec<Rational>, Rational), Fault> {
    let (rows, limits) = (modes.rows.height(), &modes.recurrence.limits);
    let last = multipliers.keys().next_back().copied().filter(|last| *last <= ranges.len());
    let last = last.filter(|_| multipliers.values().all(|each| each.len() == rows));
    let last = last.ok_or(Fault::Expected("a multiplier for each row, at steps of the run"))?;
    let sizes = limits.iter().zip(&modes.sizes);
    let shifts: Vec<isize> = sizes.flat_map(|(it, size)| vec![*size; it.rows.len()]).collect();
    let given =
        multipliers.values().map(|each| each.iter().cloned().map(Interval::point).collect());
    // The multipliers are whatever they round to.
    let mut given = Matrix::of(&given.collect::<Vec<_>>(), rows, |_, row| shifts[row]);
    given.error = Rational::ZERO;

    let mut most = Rational::ZERO;
    for index in 0..given.height() {
        let mut first = 0;
        for (limit, size) in limits.iter().zip(&modes.sizes) {
            let ends = limit.bounds.lower.as_ref().zip(limit.bounds.upper.as_ref());
            let radius = ends.map(|(a, b)| a.abs().max(b.abs())).ok_or(Fault::Unbounded)?;
            let length = given.length(index, first..first + limit.rows.len());
            most += whole(length) * radius * two_to(-size);
            first += limit.rows.len();
        }
        let slack = |row: usize| whole(given.entry(index, row).abs() * modes.slack[row]);
        most += (0..rows).map(slack).sum::<Rational>() * two_to(modes.unit);
    }
    most = most * two_to(given.exponent);

    let sources = given.by(&modes.rows.transposed());
    let longest = sources.norm() * root(given.height()) * &modes.peak;
    let exponent = longest.magnitude() + 2 - BITS;
    let (sources, [_, spans, pushes]) = (sources.at_exponent(exponent)?, modes.kinds());
    let rounding = two_to(exponent) * root(modes.step.height()) + &sources.error;
    most += rounding * &modes.reach * whole(last as i128 + 1);

    let (back, pushes) = (modes.step.transposed(), modes.vectors.part(pushes));
    let (mut pull, mut index) = (sources.like([1, back.height()], |_, _| 0), given.height());
    let mut pushed = Rational::ZERO;
    for step in (0..=last).rev() {
        let gains = pull.dots(&pushes).swap_remove(0);
        for (gain, range) in gains.into_iter().zip(ranges.get(step).into_iter().flatten()) {
            let least = whole(gain) * if gain > 0 { &range.lower } else { &range.upper };
            pushed = if least.is_zero() { pushed } else { (pushed + least).round_down(96) };
        }
        pull = pull.stepped(&back, exponent)?;
        if multipliers.contains_key(&step) {
            index -= 1;
            pull = pull.plus(1, &sources.part(index..index + 1), exponent)?;
        }
    }
    let unit = two_to(exponent + modes.vectors.exponent);
    let weights = pull.dots(&modes.vectors.part(spans)).swap_remove(0);
    Ok((weights.into_iter().map(|it| whole(it) * &unit).collect(), most - pushed * unit))
}
