//! Parts of the pairs that get bounds of their own, where one convex set would join what is apart.

use std::collections::BTreeSet;

use opacert_lp::Affine;
use opacert_model::Rational;

use super::pair::Pair;
use super::samples::Point;
use crate::tuning::CAUGHT_UP;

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

fn of_the_modes(pair: &Pair) -> Option<Vec<Cell>> {
    let (plant, mut modes) = (pair.plant, Vec::new());
    for state in plant.states() {
        let Some(values) = &plant.variables[state].values else { continue };
        let middles: Vec<f64> =
            values.windows(2).map(|two| 0.5 * (&two[0] + &two[1]).to_f64()).collect();
        let own = pair.free.contains(&state).then(|| Affine::term(state));
        let is_free = pair.free.contains(&plant.twin(state));
        let forms = own.into_iter().chain(pair.affine(pair.decoy_state[state]).filter(|_| is_free));
        modes.extend(forms.map(|form| (form, values, middles.clone())));
    }
    let levels_at = |point: &Point| {
        let values = modes.iter().map(|(form, _, middles)| (form.at(point), middles));
        values.map(|(value, middles)| middles.partition_point(|middle| *middle < value)).collect()
    };
    let seen: BTreeSet<Vec<usize>> = pair.samples.points.iter().map(levels_at).collect();
    let cell = |levels: &Vec<usize>| {
        let mut cell = Cell::new();
        for ((form, values, _), &level) in modes.iter().zip(levels) {
            let lead = |value: &Rational| form.clone().shifted(-value);
            cell.extend(values[..level].last().map(lead));
            cell.extend(values.get(level + 1).map(|above| lead(above).negated()));
        }
        cell
    };
    (seen.len() > 1).then(|| seen.iter().map(cell).collect())
}

fn while_catching_up(pair: &Pair) -> Vec<Cell> {
    let (points, [offsets, _], mut cells) = (&pair.samples.points, pair.blocks(), Vec::new());
    for offset in offsets {
        let (noise, (least, most)) =
            (CAUGHT_UP * pair.plant.width(offset), pair.samples.extent[offset]);
        let caught_up = points.iter().filter(|point| point[offset].abs() <= noise).count();
        if caught_up as f64 >= OFTEN * points.len() as f64 {
            cells.extend((least < -noise).then(|| vec![Affine::term(offset).negated()]));
            cells.extend((most > noise).then(|| vec![Affine::term(offset)]));
        }
    }
    cells
}
