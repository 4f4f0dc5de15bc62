//! How the outputs respond to each coordinate of the start: C Aᵏ at some steps k.

use nalgebra::DMatrix;
use opacert_model::Recurrence;

use crate::modes::Modes;
use crate::observer::Observer;
use crate::sparse::{Sparse, dot, float};
use crate::tuning::{BEND, MOST_GROWTH, MOST_SAMPLES, SETTLED};

/// The stride and the rest of the response are looked at once in so many samples.
const STAGE: usize = 32;

pub struct Response {
    pub observer: Observer,
    /// Ascending.
    pub steps: Vec<usize>,
    /// By sample, then by output, then by coordinate.
    values: Vec<f64>,
    coordinates: usize,
}

impl Response {
    /// At every step up to `last`, for these spans in the place of the recurrence's.
    pub fn whole(recurrence: &Recurrence, spans: &Sparse, last: usize) -> Self {
        let step = Sparse::of(&recurrence.matrix);
        let rows = recurrence.limits.iter().flat_map(|limit| &limit.rows);
        let mut rows: Vec<Vec<f64>> = rows.map(|row| row.iter().map(float).collect()).collect();
        let mut this = Self { coordinates: spans.height(), ..Self::empty(recurrence) };
        for at in 0..=last {
            this.steps.push(at);
            for row in &mut rows {
                this.values.extend(spans.times(row));
                *row = step.pulled(row);
            }
        }
        this
    }

    /// At steps that lie further apart as the fast modes die, until the rest is negligible. Each
    /// coordinate counts as much as its width.
    pub fn sampled(
        recurrence: &Recurrence,
        modes: &Modes,
        widths: &[f64],
        is_due: &dyn Fn() -> bool,
    ) -> Self {
        let size = recurrence.matrix.len();
        let dense =
            |rows: Vec<&Vec<_>>| DMatrix::from_fn(rows.len(), size, |i, j| float(&rows[i][j]));
        let rows =
            dense(recurrence.limits.iter().flat_map(|it| &it.rows).collect()) * &modes.inverse;
        let starts = &modes.forward * dense(recurrence.spans.iter().collect()).transpose();
        let mut states: Vec<Vec<f64>> =
            starts.column_iter().map(|it| it.iter().copied().collect()).collect();
        let output = Sparse::new(
            rows.row_iter().map(|row| row.iter().copied().enumerate().collect::<Vec<_>>()),
        );

        let mut this = Self::empty(recurrence);
        let (mut blocks, mut stride, mut at) = (modes.blocks.clone(), 1, 0);
        let last = recurrence.steps.unwrap_or(usize::MAX);
        let (mut peak, mut first_bound) = (0.0_f64, None);
        loop {
            let power = diagonal(modes.conserved, &blocks);
            for _ in 0..STAGE {
                let outputs: Vec<Vec<f64>> =
                    states.iter().map(|state| output.times(state)).collect();
                let sizes =
                    outputs.iter().zip(widths).map(|(it, width)| width * this.observer.size(it));
                peak = peak.max(sizes.sum());
                this.steps.push(at);
                this.values
                    .extend((0..rows.nrows()).flat_map(|i| outputs.iter().map(move |it| it[i])));
                let has_grown = first_bound.is_some_and(|first| peak > MOST_GROWTH * first);
                if last - at < stride || has_grown || this.steps.len() == MOST_SAMPLES {
                    return this;
                }
                first_bound.get_or_insert_with(|| this.bound(&rows, modes, &states, widths, 0));
                states.iter_mut().for_each(|state| *state = power.times(state));
                at += stride;
            }
            if is_due()
                || recurrence.steps.is_none()
                    && this.bound(&rows, modes, &states, widths, 1) <= SETTLED * peak
            {
                return this;
            }
            let change = |state: &Vec<f64>| {
                power.times(state).iter().zip(state).map(|(a, b)| a - b).collect()
            };
            let bends: Vec<Vec<f64>> = states.iter().map(|state| change(&change(state))).collect();
            // A horizon's last step must be a sample.
            let fits = recurrence.steps.is_none_or(|last| (last - at) % (2 * stride) == 0);
            if fits && 4.0 * this.bound(&rows, modes, &bends, widths, 1) <= BEND * peak {
                blocks.iter_mut().for_each(|block| *block = &*block * &*block);
                stride *= 2;
            }
        }
    }

    fn empty(recurrence: &Recurrence) -> Self {
        let (observer, coordinates) = (Observer::of(&recurrence.limits), recurrence.spans.len());
        Self { observer, steps: Vec::new(), values: Vec::new(), coordinates }
    }

    /// The largest gap that these states could show if no block grew, the first `skipped` aside.
    /// The conserved coordinates count as the first block.
    fn bound(
        &self,
        rows: &DMatrix<f64>,
        modes: &Modes,
        states: &[Vec<f64>],
        widths: &[f64],
        skipped: usize,
    ) -> f64 {
        let (mut bounds, mut first) = (vec![0.0; rows.nrows()], 0);
        let sizes = [modes.conserved].into_iter().chain(modes.blocks.iter().map(DMatrix::nrows));
        for (index, size) in sizes.enumerate() {
            let length =
                |state: &Vec<f64>| dot(&state[first..][..size], &state[first..][..size]).sqrt();
            let amplitude: f64 =
                states.iter().zip(widths).map(|(it, width)| width * length(it)).sum();
            for (row, bound) in bounds.iter_mut().enumerate().filter(|_| index >= skipped) {
                *bound += amplitude * rows.view((row, first), (1, size)).norm();
            }
            first += size;
        }
        self.observer.size(&bounds)
    }

    /// The rows of C Aᵏ at a sample.
    pub fn rows(&self, sample: usize) -> impl Iterator<Item = &[f64]> {
        let (outputs, width) = (self.observer.outputs(), self.coordinates);
        (sample * outputs..(sample + 1) * outputs)
            .map(move |row| &self.values[row * width..][..width])
    }

    /// The gap in the outputs at a sample between the runs from two starts.
    pub fn gap(&self, sample: usize, [from, other]: [&[f64]; 2], into: &mut Vec<f64>) {
        let gap = || from.iter().zip(other).map(|(a, b)| a - b);
        into.clear();
        into.extend(
            self.rows(sample).map(|row| row.iter().zip(gap()).map(|(a, b)| a * b).sum::<f64>()),
        );
    }

    /// The weights of the start's coordinates in a weighted sum of the outputs at a sample.
    pub fn along(&self, sample: usize, direction: &[f64]) -> Vec<f64> {
        let mut sum = vec![0.0; self.coordinates];
        for (row, weight) in self.rows(sample).zip(direction) {
            sum.iter_mut().zip(row).for_each(|(sum, entry)| *sum += weight * entry);
        }
        sum
    }
}

fn diagonal(conserved: usize, blocks: &[DMatrix<f64>]) -> Sparse {
    let mut rows: Vec<Vec<(usize, f64)>> = (0..conserved).map(|at| vec![(at, 1.0)]).collect();
    for block in blocks {
        let first = rows.len();
        rows.extend(block.row_iter().map(|row| (first..).zip(row.iter().copied()).collect()));
    }
    Sparse::new(rows)
}
