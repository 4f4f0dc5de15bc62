//! Parts of the pairs that get bounds of their own, where one convex set would join what is apart.

use std::collections::BTreeSet;

use opacert_lp::Affine;
use opacert_model::Rational;

use super::directions::{offsets, unit};
use super::pair::Pair;
use crate::maximiser::float_row;
use crate::tuning::NOISE;

const MOST_CELLS: usize = 8;
/// An offset that is zero at this share of the samples belongs to a decoy that catches up.
const OFTEN: f64 = 0.2;

/// Where all of its forms are above zero.
pub type Cell = Vec<Affine>;

/// The combinations of modes that were seen, or else where the decoy has yet to catch up.
pub fn cells(pair: &Pair) -> Vec<Cell> {
    let cells = of_the_modes(pair).unwrap_or_else(|| while_catching_up(pair));
    if cells.len() <= MOST_CELLS { cells } else { Vec::new() }
}

/// `sign` times the form's lead over a value.
fn beyond(form: &Affine, sign: i64, value: &Rational) -> Affine {
    let mut lead = Affine::constant(-value * Rational::from(sign));
    lead.add(&sign.into(), form);
    lead
}

fn of_the_modes(pair: &Pair) -> Option<Vec<Cell>> {
    let (plant, mut modes) = (pair.plant, Vec::new());
    for (state, levels) in
        plant.states().filter_map(|state| Some((state, plant.variables[state].values.as_ref()?)))
    {
        let own = pair.free.contains(&state).then(|| unit(state));
        let decoy = Affine::of(pair.maximiser.graph(), pair.decoy_state[state])
            .filter(|_| pair.free.contains(&plant.twin(state)));
        modes
            .extend(own.into_iter().chain(decoy).map(|form| (float_row(&form, 1.0), form, levels)));
    }
    let middles: Vec<Vec<f64>> = modes
        .iter()
        .map(|(_, _, levels)| {
            levels.windows(2).map(|two| 0.5 * (&two[0] + &two[1]).to_f64()).collect()
        })
        .collect();
    let levels_at = |point: &Vec<f64>| -> Vec<usize> {
        modes
            .iter()
            .zip(&middles)
            .map(|((row, ..), middles)| {
                middles.partition_point(|middle| *middle < row.value_at(point))
            })
            .collect()
    };
    let seen: BTreeSet<Vec<usize>> = pair.samples.points.iter().map(levels_at).collect();
    let cell = |levels: &Vec<usize>| {
        let sides = modes.iter().zip(levels).flat_map(|((_, form, values), level)| {
            let below = level.checked_sub(1).map(|below| beyond(form, 1, &values[below]));
            below.into_iter().chain(values.get(level + 1).map(|above| beyond(form, -1, above)))
        });
        sides.collect()
    };
    (seen.len() > 1).then(|| seen.iter().map(cell).collect())
}

fn while_catching_up(pair: &Pair) -> Vec<Cell> {
    let (points, mut cells) = (&pair.samples.points, Vec::new());
    for offset in offsets(pair) {
        let noise = 1e-4 * NOISE * pair.plant.width(offset);
        let (least, most) = pair.samples.extent[offset];
        if points.iter().filter(|point| point[offset].abs() <= noise).count() as f64
            >= OFTEN * points.len() as f64
        {
            let signs = [(-1, -least), (1, most)].into_iter().filter(|(_, reach)| *reach > noise);
            cells.extend(signs.map(|(sign, _)| vec![beyond(&unit(offset), sign, &Rational::ZERO)]));
        }
    }
    cells
}
