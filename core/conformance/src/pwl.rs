//! The suite for breakpoint strategies. The host itself checks each answer's order and ends.

use opacert_abi::Curve;
use opacert_host::{PwlHandle, Stop};

use crate::suite::{Checked, Miss, Suite, require};

pub(crate) const SUITE: &Suite<PwlHandle> = &[
    ("cuts every function of the grammar", |pwl, stop| cuts(pwl, &ordinary(), stop)),
    ("copes with steep, wide and narrow intervals", |pwl, stop| cuts(pwl, &awkward(), stop)),
    ("copes with a function that it does not know", |pwl, stop| {
        cuts(pwl, &[Curve::new("newer", 0.0, 1.0)], stop)
    }),
    ("meets the error that is asked for", meets_the_error),
    ("gives the same points again", repeats),
];

fn ordinary() -> Vec<Curve> {
    let functions =
        ["exp", "ln", "sqrt", "sin", "cos", "tan", "tanh"].map(|name| Curve::new(name, 0.25, 1.25));
    let powers = [2.0, 3.0, -1.0, 1.5].map(|exponent| Curve::power(exponent, 0.5, 2.0));
    [functions.as_slice(), &powers, &[Curve::new("sin", -3.0, 3.0), Curve::power(3.0, -1.0, 1.0)]]
        .concat()
}

fn awkward() -> [Curve; 7] {
    [
        Curve::new("sqrt", 0.0, 1.0),
        Curve::new("ln", 1e-300, 1.0),
        Curve::new("exp", -800.0, 800.0),
        Curve::new("sin", -1e4, 1e4),
        Curve::new("tanh", -1e300, 1e300),
        Curve::new("exp", 1.0, 1.0_f64.next_up()),
        Curve { error: Some(1e-30), ..Curve::new("exp", 1.0, 1.0 + 1e-15) },
    ]
}

fn cuts(pwl: &mut PwlHandle, curves: &[Curve], stop: Stop) -> Checked {
    for curve in curves {
        pwl.breakpoints(curve, stop)?;
    }
    Ok(())
}

fn meets_the_error(pwl: &mut PwlHandle, stop: Stop) -> Checked {
    const ERROR: f64 = 0.02;
    /// Strategies may estimate the gap at other points than this check does.
    const LEEWAY: f64 = 1.05;
    if !pwl.info().parameters.iter().any(|parameter| parameter.name == "error") {
        return Err(Miss::NotApplicable("it has no `error` setting".into()));
    }
    for curve in ordinary() {
        let curve = Curve { error: Some(ERROR), ..curve };
        let points = pwl.breakpoints(&curve, stop)?;
        let gap =
            points.windows(2).map(|piece| curve.chord_gap(piece[0], piece[1])).fold(0.0, f64::max);
        require(gap <= ERROR * LEEWAY, || {
            format!("a piece of {} is off by {gap:.3}, not {ERROR}", curve.function)
        })?;
    }
    Ok(())
}

fn repeats(pwl: &mut PwlHandle, stop: Stop) -> Checked {
    let mut other = pwl.clone();
    ordinary().iter().try_for_each(|curve| {
        let same = pwl.breakpoints(curve, stop)? == other.breakpoints(curve, stop)?;
        require(same, || format!("two calls for {} differ", curve.function))
    })
}
