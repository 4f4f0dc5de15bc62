//! The first run that goes beyond a limit.

use opacert_model::{Corner, Limit, Rational, Recurrence};

use crate::sparse::{Sparse, dot, float};

/// A limit counts as crossed by this share of its bound, which is more than a float's error.
const CLEARLY: f64 = 1e-12;

/// Looks at the steps from `first` to `last`. It may miss a run where several rows have spans.
pub fn first_breach(recurrence: &Recurrence, first: usize, last: usize) -> Option<Corner> {
    let step = Sparse::of(&recurrence.matrix);
    let vectors = [&recurrence.points, &recurrence.spans, &recurrence.pushes].map(Sparse::of);
    let mut watches: Vec<Watch> = recurrence.limits.iter().map(Watch::of).collect();
    (0..=last).find_map(|at| {
        watches.iter_mut().find_map(|watch| {
            let found = (at >= first).then(|| watch.breach(&vectors)).flatten();
            watch.gains.push(vectors[2].times(watch.rows.first()?));
            watch.rows.iter_mut().for_each(|row| *row = step.pulled(row));
            found
        })
    })
}

struct Watch<'a> {
    limit: &'a Limit,
    /// Its rows times Aᵏ, and what each push adds to the first row after each number of steps.
    rows: Vec<Vec<f64>>,
    gains: Vec<Vec<f64>>,
}

impl<'a> Watch<'a> {
    fn of(limit: &'a Limit) -> Self {
        let rows = limit.rows.iter().map(|row| row.iter().map(float).collect()).collect();
        Self { limit, rows, gains: Vec::new() }
    }

    fn breach(&self, [points, spans, _]: &[Sparse; 3]) -> Option<Corner> {
        let values = |vectors: &Sparse| -> Vec<Vec<f64>> {
            let by_row: Vec<Vec<f64>> = self.rows.iter().map(|row| vectors.times(row)).collect();
            (0..by_row.first().map_or(0, Vec::len))
                .map(|at| by_row.iter().map(|it| it[at]).collect())
                .collect()
        };
        let (points, spans) = (values(points), values(spans));
        let forced: f64 = self.gains.iter().flatten().map(|gain| gain.abs()).sum();
        let ends = [(&self.limit.bounds.upper, 1.0), (&self.limit.bounds.lower, -1.0)];
        for (point, (end, side)) in (0..points.len()).flat_map(|it| ends.map(|end| (it, end))) {
            let Some(end) = end.as_ref().map(Rational::to_f64) else { continue };
            let (mut sum, mut signs) = (points[point].clone(), Vec::new());
            for span in &spans {
                let is_up =
                    if let [only] = span[..] { only * side > 0.0 } else { dot(span, &sum) > 0.0 };
                sum.iter_mut()
                    .zip(span)
                    .for_each(|(sum, it)| *sum += if is_up { *it } else { -it });
                signs.push(is_up);
            }
            let size =
                if let [only] = sum[..] { only * side + forced } else { dot(&sum, &sum).sqrt() };
            if size > end * side + CLEARLY * end.abs() {
                let pushes = self
                    .gains
                    .iter()
                    .rev()
                    .map(|it| it.iter().map(|gain| gain * side > 0.0).collect());
                return Some(Corner { point, spans: signs, pushes: pushes.collect() });
            }
        }
        None
    }
}
