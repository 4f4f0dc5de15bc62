//! The centres of a flow's tubes in floats, and distances as shares of their radius.

use opacert_model::Tubes;

/// An output that is seen exactly counts as one that is seen to this.
const FINEST: f64 = 1e-12;

pub struct Centres {
    /// By step, output and tube, each over its radius. A tube that has ended is infinitely far away.
    scaled: Vec<Vec<Vec<f64>>>,
    /// The reciprocals of the radii.
    pub scales: Vec<f64>,
    is_round: bool,
    count: usize,
}

impl Centres {
    pub fn of(Tubes { centres, radii, most_squares, .. }: &Tubes) -> Self {
        let scales: Vec<f64> = radii.iter().map(|it| it.to_f64().max(FINEST).recip()).collect();
        let row = |step: usize, output: usize| {
            let own = centres.iter().map(|tube| Some(tube.get(step)?[output].lower.to_f64()));
            own.map(|it| it.map_or(f64::INFINITY, |it| it * scales[output])).collect()
        };
        let steps = 0..centres.iter().map(Vec::len).max().unwrap_or(0);
        Self {
            scaled: steps.map(|step| (0..scales.len()).map(|it| row(step, it)).collect()).collect(),
            is_round: most_squares.is_some() && scales.len() > 1,
            count: centres.len(),
            scales,
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Raises a run's distance from each tube to what it is at a step with those outputs.
    pub fn pass(&self, step: usize, seen: impl Iterator<Item = f64>, distances: &mut [f64]) {
        let Some(rows) = self.scaled.get(step) else { return distances.fill(f64::INFINITY) };
        let raise = |most: &mut f64, gap: f64| *most = if gap > *most { gap } else { *most };
        let mut squares = vec![0.0; if self.is_round { self.count } else { 0 }];
        for ((row, own), scale) in rows.iter().zip(seen).zip(&self.scales) {
            let gaps = row.iter().map(|centre| (centre - own * scale).abs());
            match self.is_round {
                true => squares.iter_mut().zip(gaps).for_each(|(sum, gap)| *sum += gap * gap),
                false => distances.iter_mut().zip(gaps).for_each(|(most, gap)| raise(most, gap)),
            }
        }
        distances.iter_mut().zip(squares).for_each(|(most, sum)| raise(most, f64::sqrt(sum)));
    }
}
