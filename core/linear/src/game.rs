//! The point of a polytope whose largest gap over time is least, by Kelley's cutting planes.

use std::collections::BTreeMap;

use opacert_lp::{Constraint, Lp, Row, Status};

use crate::observer::Observer;
use crate::sparse::{dot, floats};
use crate::starts::Polytope;
use crate::tuning::GAME_GAP;

/// Each round adds the worst sample of each of so many stretches of time.
const STRETCHES: usize = 4;
const NOISE: f64 = 1e-10;

/// Weights on the outputs at some samples.
pub type Multipliers = BTreeMap<usize, Vec<f64>>;

/// The outputs' gap at each sample, whose size is convex in the point.
pub trait Gaps {
    fn samples(&self) -> usize;
    fn gap(&self, sample: usize, point: &[f64], into: &mut Vec<f64>);
    /// The gradient of `direction · gap` at the point.
    fn slope(&self, sample: usize, point: &[f64], direction: &[f64]) -> Vec<f64>;
}

#[derive(Clone)]
pub struct Solution {
    pub point: Vec<f64>,
    /// Its largest gap.
    pub upper: f64,
    /// No point does better, as the multipliers show.
    pub lower: f64,
    pub multipliers: Multipliers,
}

/// `guess` need not be in the polytope. `None` if the program fails.
pub fn minimise(
    gaps: &impl Gaps,
    observer: &Observer,
    within: &Polytope,
    guess: &[f64],
    rounds: usize,
) -> Option<Solution> {
    let mut point = within.clamped(guess);
    let mut worst = worst_samples(gaps, observer, &point);
    let (mut bounds, level) = (within.float_bounds(), point.len());
    let inside = floats(&within.farthest(&[])?);
    let ceiling = worst_samples(gaps, observer, &inside)[0].1;
    bounds.push((0.0, 2.0 * ceiling.max(f64::MIN_POSITIVE.sqrt())));
    let mut lp = Lp::new(&bounds);
    within.rows.iter().for_each(|row| _ = lp.add_row(&row.row()));
    let mut best =
        Solution { point: inside, upper: ceiling, lower: 0.0, multipliers: BTreeMap::new() };
    let (mut planes, mut gap) = (BTreeMap::new(), Vec::new());
    for _ in 0..rounds {
        for &(sample, size) in worst.iter().filter(|(_, size)| *size > best.lower) {
            gaps.gap(sample, &point, &mut gap);
            let direction = observer.direction(&gap);
            let slope = gaps.slope(sample, &point, &direction);
            let constant = dot(&slope, &point) - size;
            let weights = slope.iter().map(|it| -it).enumerate().chain([(level, 1.0)]);
            let row = Row::at_least_zero(weights.filter(|it| it.1 != 0.0).collect(), constant);
            planes.insert(lp.add_row(&row), (sample, direction));
        }
        if lp.maximize(&[(level, -1.0)]) != Status::Optimal {
            break;
        }
        (point, best.lower) = (lp.point()[..level].to_vec(), lp.value(level));
        best.multipliers.clear();
        for (constraint, weight) in lp.multipliers(NOISE) {
            let Constraint::Row(row) = constraint else { continue };
            let Some((sample, direction)) = planes.get(&row) else { continue };
            let sum = best.multipliers.entry(*sample).or_insert(vec![0.0; direction.len()]);
            sum.iter_mut().zip(direction).for_each(|(sum, it)| *sum += weight * it);
        }
        worst = worst_samples(gaps, observer, &point);
        if worst[0].1 < best.upper {
            (best.upper, best.point) = (worst[0].1, point.clone());
        }
        if best.upper - best.lower <= GAME_GAP * best.upper + NOISE * ceiling {
            break;
        }
    }
    best.upper.is_finite().then_some(best)
}

/// With their sizes, the worst first.
fn worst_samples(gaps: &impl Gaps, observer: &Observer, point: &[f64]) -> Vec<(usize, f64)> {
    let (mut worst, mut gap) = (vec![(0, -1.0); STRETCHES], Vec::new());
    for sample in 0..gaps.samples() {
        gaps.gap(sample, point, &mut gap);
        let (size, stretch) = (observer.size(&gap), sample * STRETCHES / gaps.samples());
        if size > worst[stretch].1 {
            worst[stretch] = (sample, size);
        }
    }
    worst.sort_by(|a, b| b.1.total_cmp(&a.1));
    worst
}
