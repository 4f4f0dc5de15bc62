//! How far apart the observer sees two outputs.

use opacert_model::{Norm, Problem};

/// The figure that is compared with δ, given the difference in each output. Any difference in an
/// output that is seen exactly makes it infinite.
pub fn distance(problem: &Problem, gaps: impl IntoIterator<Item = f64>) -> f64 {
    let gaps = gaps.into_iter().map(f64::abs);
    match &problem.norm {
        Norm::Euclidean => gaps.fold(0.0, f64::hypot),
        Norm::Max => gaps.fold(0.0, f64::max),
        Norm::PerOutput(units) => {
            let seen = gaps.zip(units).filter(|(gap, _)| *gap > 0.0);
            seen.map(|(gap, unit)| gap / unit.to_f64()).fold(0.0, f64::max)
        }
    }
}
