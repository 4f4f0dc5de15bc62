//! The `uniform` strategy: pieces of equal width.

use opacert_abi::{Curve, Info, Parameter, Parameters, Plugin, Pwl, Result, Type};

pub struct Uniform;

opacert_abi::built_in!(pwl: Uniform);

impl Plugin for Uniform {
    fn info(&self) -> Info {
        Curve::with_accuracy_settings(Info::new(
            "uniform",
            env!("CARGO_PKG_VERSION"),
            "Pieces of equal width",
        ))
        .parameter(
            Parameter::new(
                "pieces",
                Type::Integer,
                "A fixed number of pieces, in place of `error`",
            )
            .optional(),
        )
    }
}

impl Pwl for Uniform {
    fn breakpoints(&self, curve: &Curve, settings: &Parameters) -> Result<Vec<f64>> {
        let (error, most) = curve.accuracy(settings)?;
        let close = |points: &Vec<f64>| {
            points.windows(2).all(|piece| curve.chord_gap(piece[0], piece[1]) <= error)
        };
        match settings.get::<Option<usize>>("pieces")? {
            Some(pieces) if (1..=most).contains(&pieces) => Ok(spaced(curve, pieces)),
            Some(_) => {
                Err(format!("`pieces` must be from 1 to `max_pieces`, which is {most}").into())
            }
            None => Ok((1..most)
                .map(|pieces| spaced(curve, pieces))
                .find(close)
                .unwrap_or_else(|| spaced(curve, most))),
        }
    }
}

fn spaced(curve: &Curve, pieces: usize) -> Vec<f64> {
    let inner = (1..pieces)
        .map(|index| index as f64 / pieces as f64)
        .map(|share| (1.0 - share) * curve.low + share * curve.high);
    let mut points = vec![curve.low];
    // In a very narrow interval, neighbours round to the same float.
    for point in inner.chain([curve.high]) {
        if points.last().is_some_and(|&last| last < point) && point <= curve.high {
            points.push(point);
        }
    }
    points
}
