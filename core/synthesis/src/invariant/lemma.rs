//! One row that cuts off a pair and needs no further rows, since no step crosses it.
//!
//! The row's numbers are the unknowns of a linear program. Each step that crosses the last guess
//! adds the demand that the row's value does not grow along that step.

use opacert_lp::{Affine, Lp, Row, Status};
use opacert_model::Rational;
use opacert_numeric::decimal::{recognise, recognise_within, simplest};

use super::pair::{Clause, Pair, Stage, as_fact};
use super::samples::highest;
use super::style::Style;
use crate::maximiser::Fact;
use crate::numbers::fix_at_short_numbers;
use crate::tuning::{LEAST_DEPTH, NOISE};

const MOST_COORDINATES: usize = 12;
/// The guesses per coordinate.
const GUESSES: usize = 3;
const MOST_ROWS: usize = 120;
/// A lemma has to cut this deep, beside a row that only has to keep the samples.
const WORTHWHILE: f64 = 0.3;
/// The share of the deepest cut that is kept when the numbers are made short.
const KEPT_DEPTH: f64 = 0.8;
/// Along a curved step the row has to fall by this share of what the last guess rose.
const CURVED_ROOM: f64 = 0.05;

/// A row that holds at the samples, fails at `point`, and is kept by steps on which the facts hold.
pub fn lemma(pair: &Pair, point: &[f64], facts: &[Fact], style: Style) -> Option<Clause> {
    let [offsets, _] = pair.blocks();
    let is_small = |free: &&Vec<usize>| (1..=MOST_COORDINATES).contains(&free.len());
    let mut choices = [&offsets, &pair.free].into_iter().filter(is_small);
    choices.find_map(|free| among(pair, free, point, facts, style))
}

fn among(pair: &Pair, free: &[usize], at: &[f64], facts: &[Fact], style: Style) -> Option<Clause> {
    // The row is `weights · (z − at) + depth ≤ 0`.
    let (samples, depth) = (&pair.samples, free.len());
    let bounds = free.iter().map(|&variable| {
        let (least, most) = samples.extent[variable];
        let reach =
            (most.max(at[variable]) - least.min(at[variable])).max(samples.spread(variable));
        (-1.0 / reach, 1.0 / reach)
    });
    let mut lp = Lp::new(&bounds.chain([(0.0, depth as f64)]).collect::<Vec<_>>());
    let descent = |from: &[f64], to: &[f64], by: f64| {
        let weights = free.iter().map(|variable| from[*variable] - to[*variable]).enumerate();
        Row::at_least_zero(weights.chain([(depth, -by)]).collect(), 0.0)
    };
    let (mut guesses, mut least) = (0, LEAST_DEPTH);
    for _ in (0..MOST_ROWS).take_while(|_| !pair.meter.is_up()) {
        pair.meter.spend(samples.points.len() / 8 + 20 * free.len());
        if lp.maximize(&[(depth, 1.0)]) != Status::Optimal || lp.value(depth) < least {
            return None;
        }
        let (mut rounding, kept) = (lp.clone(), KEPT_DEPTH * lp.value(depth));
        rounding.set_bounds(depth, kept, kept);
        let weights = fix_at_short_numbers(&mut rounding, free.len())?;
        let form: Affine = free.iter().copied().zip(weights).collect();
        let row = form.row();
        let (nearest, top) = highest(&row, &samples.points);
        if row.value_at(at) - top < 0.9 * kept {
            lp.add_row(&descent(at, nearest, 1.0));
            continue;
        }
        if guesses == 0 {
            least = least.max(WORTHWHILE * kept);
        }
        // A weight that has no room and is not short is only near the one that would do.
        row.weights
            .iter()
            .try_for_each(|(_, it)| recognise(*it, 10.0 * NOISE * it.abs()).map(drop))?;
        let clause = vec![form.shifted(-edge(top, kept, NOISE * pair.span(&row), style))];
        let facts = [facts, &[as_fact(&clause)]].concat();
        let Some(peak) = pair.violation(&pair.goal_for(Stage::Step, &clause), &facts) else {
            return Some(clause);
        };
        let after: Vec<f64> = pair.next.borrow_mut().run(&peak.point).values().collect();
        let rise = if peak.curved { row.value_at(&after) - row.value_at(&peak.point) } else { 0.0 };
        lp.add_row(&descent(&peak.point, &after, 0.0).shifted(-CURVED_ROOM * rise));
        guesses += 1;
        if guesses == GUESSES * (2 + free.len()) {
            break;
        }
    }
    None
}

/// A short number at `top`, or a little way into the cut.
fn edge(top: f64, depth: f64, noise: f64, style: Style) -> Rational {
    match recognise_within(top, 1e3 * noise, noise) {
        _ if style == Style::Roomy => simplest(top + 0.04 * depth, top + 0.1 * depth),
        Some(short) => short,
        None => simplest(top - noise, top + 0.02 * depth),
    }
}
