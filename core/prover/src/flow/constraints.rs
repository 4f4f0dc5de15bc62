//! Which of its constraints a set can best do without. Each makes every later step dearer.

use opacert_kernel::flow::Form;

use super::numbers::width;

/// A constraint as the half-space `normal`·ε ≥ `depth`, with a normal of length 1.
struct Cut {
    normal: Vec<f64>,
    /// As a share of the most that the symbols can reach: from −1, which cuts nothing off, to 1.
    depth: f64,
}

impl Cut {
    fn of(row: &Form) -> Option<Self> {
        let (centre, slopes, exponent) = row.parts();
        let reach: f64 = slopes.iter().map(|it| it.abs() as f64).sum();
        let room = width(row.range()) / 2f64.powi(exponent + 1) - reach;
        let length = slopes.iter().map(|it| (*it as f64).powi(2)).sum::<f64>().sqrt();
        let scale = if centre < 0 { 1.0 } else { -1.0 } / length;
        let depth = (centre.abs() as f64 - room) / reach;
        let normal = slopes.iter().map(|it| *it as f64 * scale).collect();
        (depth > -1.0 && reach > 0.0).then_some(Self { normal, depth })
    }

    fn likeness(&self, other: &Self) -> f64 {
        self.normal.iter().zip(&other.normal).map(|(a, b)| a * b).sum()
    }
}

/// One that cuts nothing off; or if there are too many, the shallower of the two that are most alike.
pub fn least_useful(rows: &[Form], most: usize) -> Option<usize> {
    let cuts: Vec<Option<Cut>> = rows.iter().map(Cut::of).collect();
    if let Some(idle) = cuts.iter().position(Option::is_none) {
        return Some(idle);
    }
    let cuts: Vec<Cut> = cuts.into_iter().flatten().collect();
    let pairs = (0..cuts.len()).filter(|_| cuts.len() > most);
    let pairs = pairs.flat_map(|a| (0..a).map(move |b| (a, b))).map(|(a, b)| {
        let shallower = if cuts[a].depth < cuts[b].depth { a } else { b };
        let loss = (1.0 - cuts[a].likeness(&cuts[b])) * (1.0 + cuts[shallower].depth);
        (loss, shallower)
    });
    pairs.min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
}
