//! What the two breakpoint strategies promise beyond their interface.

use opacert_abi::{Curve, Parameters};
use opacert_host::{Error, Stop};

use crate::{DEFAULTS, host_with};

fn cut(name: &str, settings: &Parameters, curve: &Curve) -> Result<Vec<f64>, Error> {
    host_with(&[]).pwl(name, settings, Stop::NEVER)?.breakpoints(curve, Stop::NEVER)
}

/// Measured here on a fine grid, and not by the estimate that the strategies use.
fn largest_gap(curve: &Curve, points: &[f64]) -> f64 {
    let gaps = points.windows(2).flat_map(|piece| {
        let (a, b) = (piece[0], piece[1]);
        (0..=500).map(|index| f64::from(index) / 500.0).map(move |share| {
            (curve.at(a + share * (b - a)) - (1.0 - share) * curve.at(a) - share * curve.at(b))
                .abs()
        })
    });
    gaps.fold(0.0, f64::max)
}

#[test]
fn both_meet_the_error_and_adaptive_needs_no_more_pieces() {
    let mut rng = fastrand::Rng::with_seed(0);
    let settings = Parameters::default().with("max_pieces", 400);
    for function in ["exp", "ln", "sqrt", "sin", "tanh"].repeat(4) {
        let (low, error) = (0.05 + rng.f64(), 0.002 + 0.03 * rng.f64());
        let curve =
            Curve { error: Some(error), ..Curve::new(function, low, low + 2.0 * rng.f64()) };
        let [uniform, adaptive] =
            ["uniform", "adaptive"].map(|name| cut(name, &settings, &curve).unwrap());
        for points in [&uniform, &adaptive] {
            assert!(largest_gap(&curve, points) <= 1.02 * error, "{curve:?}: {points:?}");
        }
        assert!(adaptive.len() <= uniform.len(), "{curve:?}: {adaptive:?} and {uniform:?}");
    }
}

/// A chord of x² over a width w is off by w²/4, so the fewest pieces are known.
#[test]
fn adaptive_takes_the_fewest_pieces_for_a_parabola() {
    for (error, pieces) in [(1.1, 1), (0.3, 2), (0.05, 5), (0.0102, 10)] {
        let settings = Parameters::default().with("error", error);
        let points = cut("adaptive", &settings, &Curve::power(2.0, -1.0, 1.0)).unwrap();
        assert_eq!(points.len(), pieces + 1, "{error}: {points:?}");
    }
}

#[test]
fn with_few_pieces_adaptive_is_the_closer() {
    let (settings, curve) =
        (Parameters::default().with("max_pieces", 4), Curve::new("sqrt", 0.0, 9.0));
    let [uniform, adaptive] =
        ["uniform", "adaptive"].map(|name| cut(name, &settings, &curve).unwrap());
    assert_eq!((uniform.as_slice(), adaptive.len()), ([0.0, 2.25, 4.5, 6.75, 9.0].as_slice(), 5));
    assert!(largest_gap(&curve, &adaptive) < largest_gap(&curve, &uniform) / 3.0);
}

#[test]
fn bad_settings_are_refused() {
    for (name, setting, value, reason) in [
        ("adaptive", "error", 0, "`error` must be above 0"),
        ("adaptive", "max_pieces", 0, "`max_pieces` must be from 1 to 1000"),
        ("uniform", "pieces", 33, "`pieces` must be from 1 to `max_pieces`, which is 32"),
    ] {
        let error = cut(name, &DEFAULTS.clone().with(setting, value), &Curve::new("exp", 0.0, 1.0));
        assert_eq!(error.unwrap_err().to_string(), format!("plugin `{name}`: {reason}"));
    }
}
