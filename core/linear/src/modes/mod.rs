//! Coordinates in which a recurrence's step is block diagonal, and each block contracts.

mod contract;
mod laws;
mod separate;
mod turns;

use nalgebra::DMatrix;
use opacert_model::{Rational, Recurrence};

pub use self::separate::growing_modes;
use self::separate::{Kind, Mode, separate};
use crate::Unsuited;
use crate::groups::groups;
use crate::sparse::{float, floats};

const BALANCING_ROUNDS: usize = 30;

pub struct Modes {
    /// T and its inverse, where ξ = T z.
    pub forward: DMatrix<f64>,
    pub inverse: DMatrix<f64>,
    /// The first rows of T, exactly: so many whose values no step changes, and two for each turn.
    pub exact: Vec<Vec<Rational>>,
    pub conserved: usize,
    /// The exact steps of the undamped pairs, by rows.
    pub turns: Vec<[Rational; 4]>,
    /// The blocks of the step after the conserved rows, the turns first.
    pub blocks: Vec<DMatrix<f64>>,
}

impl Modes {
    pub fn of(recurrence: &Recurrence) -> Result<Self, Unsuited> {
        let size = recurrence.matrix.len();
        let step = DMatrix::from_fn(size, size, |i, j| float(&recurrence.matrix[i][j]));
        let scales = scales(&step, recurrence);
        let step = DMatrix::from_fn(size, size, |i, j| step[(i, j)] * scales[j] / scales[i]);
        let (mut constant, mut turning, mut moving) = (Vec::new(), Vec::new(), Vec::new());
        let (mut turns, mut undamped, mut blocks) = (Vec::new(), Vec::new(), Vec::new());
        // The sets of entries that no step mixes with each other.
        for states in groups(size, |i, j| step[(i, j)] != 0.0 || step[(j, i)] != 0.0) {
            let part = step.select_rows(&states).select_columns(&states);
            for Mode { rows, block, kind } in separate(&part, recurrence.steps)? {
                let rows = rows.row_iter().map(|row| {
                    let mut whole = vec![0.0; size];
                    states.iter().zip(&row).for_each(|(at, it)| whole[*at] = it / scales[*at]);
                    whole
                });
                match kind {
                    Kind::Constant => constant.extend(rows),
                    Kind::Undamped => {
                        let exact =
                            turns::exact(recurrence, &states, &rows.collect::<Vec<_>>(), &block);
                        let (rows, turn) = exact.ok_or(Unsuited::Unsettled)?;
                        turning.extend(rows);
                        turns.push(turn);
                        undamped.push(block);
                    }
                    Kind::Other => {
                        moving.extend(rows);
                        blocks.push(block);
                    }
                }
            }
        }
        let mut exact = laws::exact(recurrence, constant, &scales).ok_or(Unsuited::Unsettled)?;
        let (conserved, blocks) = (exact.len(), [undamped, blocks].concat());
        exact.extend(turning);
        let rows: Vec<Vec<f64>> = exact.iter().map(|row| floats(row)).chain(moving).collect();
        let forward = DMatrix::from_fn(size, size, |i, j| rows[i][j]);
        let balanced = DMatrix::from_fn(size, size, |i, j| rows[i][j] * scales[j]);
        let inverse = balanced.lu().try_inverse().ok_or(Unsuited::Numerics)?;
        let inverse = DMatrix::from_fn(size, size, |i, j| inverse[(i, j)] * scales[i]);
        let is_finite = forward.iter().chain(&inverse).all(|it| it.is_finite());
        is_finite
            .then_some(Self { forward, inverse, exact, conserved, turns, blocks })
            .ok_or(Unsuited::Numerics)
    }
}

/// Osborne's balancing, by powers of two: each entry of z gets a unit in which as much flows into
/// it, from the others and the vectors, as out of it, to the others and the limits.
fn scales(step: &DMatrix<f64>, recurrence: &Recurrence) -> Vec<f64> {
    let size = step.nrows();
    let vectors = || recurrence.points.iter().chain(&recurrence.spans).chain(&recurrence.pushes);
    let fed: Vec<f64> = (0..size).map(|i| vectors().map(|it| float(&it[i]).abs()).sum()).collect();
    let mut felt = vec![0.0; size];
    for limit in &recurrence.limits {
        let ends = limit.bounds.lower.iter().chain(&limit.bounds.upper).map(|it| it.to_f64().abs());
        if let Some(room) = ends.reduce(f64::max).filter(|room| *room > 0.0) {
            let entries = limit.rows.iter().flat_map(|row| row.iter().enumerate());
            entries.for_each(|(j, entry)| felt[j] += float(entry).abs() / room);
        }
    }
    let mut scales: Vec<f64> = fed.iter().map(|it| if *it > 0.0 { *it } else { 1.0 }).collect();
    for _ in 0..BALANCING_ROUNDS {
        for i in 0..size {
            let others = || (0..size).filter(|j| *j != i);
            let inward = fed[i] + others().map(|j| step[(i, j)].abs() * scales[j]).sum::<f64>();
            let outward = felt[i] + others().map(|j| step[(j, i)].abs() / scales[j]).sum::<f64>();
            scales[i] = Some(inward.sqrt() / outward.sqrt())
                .filter(|it| it.is_normal())
                .unwrap_or(scales[i]);
        }
    }
    scales.into_iter().map(|scale| scale.log2().round().exp2()).collect()
}
