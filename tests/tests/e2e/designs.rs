//! The problems of `examples/design`, and their thresholds as worked out by other means.

use std::fs;

use opacert_tests::{Scratch, root};

pub fn folder() -> Scratch {
    let scratch = Scratch::default();
    for name in ["meter.toml", "culture.toml"] {
        scratch.write(name, fs::read(root().join("examples/design").join(name)).unwrap());
    }
    scratch
}

/// The heaviest load against the heaviest ordinary one, at the horizon.
pub fn meter_threshold(smoothing: f64, ordinary: f64) -> f64 {
    (3.5 - ordinary) * (1.0 - smoothing.powi(24))
}

/// The fastest strain against the fastest ordinary one, where they are furthest apart.
pub fn culture_threshold(seed: f64) -> f64 {
    let run = |rate: f64| {
        std::iter::successors(Some(seed), move |n| Some(n + 0.5 * rate * n * (1.0 - n)))
    };
    run(1.0).zip(run(0.5)).take(200).map(|(secret, decoy)| secret - decoy).fold(0.0, f64::max)
}
