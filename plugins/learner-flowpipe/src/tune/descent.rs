//! Ways to lower the objective: along its gradient, at random, and to short numbers.

use fastrand::Rng;
use nalgebra::{DMatrix, DVector};
use opacert_numeric::decimal::rounded;

use super::objective::Objective;

const MOST_STEPS: usize = 60;
const MOST_TRIALS: usize = 14;
/// The length of the first step, as a share of the weights' sizes.
const FIRST_STEP: f64 = 0.05;
/// The descent ends once so many steps have gained less than this share of the loss.
const STALLED: (usize, f64) = (6, 3e-4);
/// The constants of Armijo's and Wolfe's conditions.
const WOLFE: (f64, f64) = (1e-4, 0.7);
/// Random changes go on for this long while the loss is above δ. Most fail on the first run.
const MOST_WHILE_FAILING: usize = 600;

struct Point {
    weights: DVector<f64>,
    value: f64,
    gradient: DVector<f64>,
}

impl Objective<'_, '_> {
    /// BFGS with a weak Wolfe line search, which copes with the kinks of a maximum (Lewis and Overton).
    pub fn descend(&mut self, weights: DVector<f64>) -> DVector<f64> {
        let Some((value, gradient)) = self.smooth(&weights, f64::INFINITY) else { return weights };
        let identity = DMatrix::identity(weights.len(), weights.len());
        let mut inverse = &identity * (FIRST_STEP / gradient.norm().max(1e-12));
        let (mut at, mut values) = (Point { weights, value, gradient }, vec![value]);
        for _ in 0..MOST_STEPS {
            let Some(next) = self.line_search(&at, &-(&inverse * &at.gradient)) else { break };
            let (step, change) = (&next.weights - &at.weights, &next.gradient - &at.gradient);
            let curvature = step.dot(&change);
            if curvature > 1e-10 * step.norm() * change.norm() {
                let left = &identity - &step * change.transpose() / curvature;
                inverse = &left * inverse * left.transpose() + &step * step.transpose() / curvature;
            }
            at = next;
            values.push(at.value);
            if values.iter().nth_back(STALLED.0).is_some_and(|it| it - at.value < STALLED.1) {
                break;
            }
        }
        at.weights
    }

    fn line_search(&mut self, from: &Point, direction: &DVector<f64>) -> Option<Point> {
        let slope = Some(from.gradient.dot(direction)).filter(|slope| *slope < 0.0)?;
        let (mut short, mut long, mut best) = (0.0, f64::INFINITY, None);
        let mut length = direction.amax().recip().min(1.0);
        for _ in 0..MOST_TRIALS {
            let (weights, limit) =
                (&from.weights + direction * length, from.value + WOLFE.0 * length * slope);
            match self.smooth(&weights, limit) {
                None => long = length,
                Some((value, gradient)) => {
                    let has_flattened = gradient.dot(direction) >= WOLFE.1 * slope;
                    (short, best) = (length, Some(Point { weights, value, gradient }));
                    if has_flattened {
                        break;
                    }
                }
            }
            length = if long.is_finite() { short + 0.4 * (long - short) } else { 3.0 * length };
        }
        best
    }

    /// Keeps those of some random changes that help. They cross the jumps and plateaus at which a
    /// gradient stops.
    pub fn wander(
        &mut self,
        mut weights: DVector<f64>,
        rng: &mut Rng,
        trials: usize,
    ) -> DVector<f64> {
        let mut least = self.worst(&weights, f64::INFINITY).unwrap_or(0.0) + self.price(&weights).0;
        for tried in 0..trials.max(MOST_WHILE_FAILING) {
            if tried >= trials && least < 0.0 {
                break;
            }
            let mut trial = weights.clone();
            for _ in 0..rng.usize(1..=2) {
                let (at, draw) = (rng.usize(..trial.len()), 2.0 * rng.f64() - 1.0);
                trial[at] = match rng.u8(..4) {
                    0 => draw,
                    1 => 3.0 * draw,
                    _ => trial[at] + draw * 0.02f64.powf(rng.f64()),
                };
            }
            let price = self.price(&trial).0;
            if let Some(worst) = self.worst(&trial, least - price) {
                (weights, least) = (trial, worst + price);
            }
        }
        weights
    }

    /// Gives up a share of the loss, at most `slack`, for as many zeros and as few digits as it can.
    pub fn shorten(&mut self, mut weights: DVector<f64>, slack: f64) -> DVector<f64> {
        let least = self.worst(&weights, f64::INFINITY).unwrap_or(0.0);
        let mut order: Vec<usize> = (0..weights.len()).collect();
        order.sort_by(|a, b| weights[*a].abs().total_cmp(&weights[*b].abs()));
        for (digits, share) in [(0..=0, 0.7), (1..=6, 1.0)] {
            for &at in &order {
                let size = self.terms[at].size;
                let exact = self.terms[at].factor(weights[at]).0;
                weights[at] = exact / size;
                for digits in digits.clone().filter(|_| exact != 0.0) {
                    weights[at] = if digits == 0 { 0.0 } else { rounded(exact, digits) / size };
                    if self.worst(&weights, least + share * slack).is_some() {
                        break;
                    } else if digits == 0 {
                        weights[at] = exact / size;
                    }
                }
            }
        }
        weights
    }
}
