//! Values to try where no slope leads the way.

use opacert_numeric::combinations;

use crate::context::Context;

/// Up to this many combinations of an input's levels are all tried.
const MOST_LISTED: usize = 32;
const DRAWN_INPUTS: usize = 5;

/// Inputs worth trying beside `wanted`, which is the first. Those that are `fixed` stay as wanted.
pub fn inputs(cx: &mut Context, wanted: &[f64], last: &[f64], fixed: &[bool]) -> Vec<Vec<f64>> {
    let sides = || cx.system.input_domains().enumerate();
    let levels = sides().map(|(at, (domain, bounds))| match fixed[at] {
        true => &wanted[at..=at],
        false => domain.levels_within(bounds),
    });
    let draw = |index: usize| {
        let values = sides().map(|(at, (domain, bounds))| match (index, last.get(at)) {
            _ if fixed[at] => wanted[at],
            (0, Some(value)) => *value,
            (1, _) => {
                domain.nearest(wanted[at] + 0.2 * (cx.rng.f64() - 0.5) * domain.scale(), bounds)
            }
            _ => domain.draw(cx.rng, bounds, 0.6),
        });
        values.collect()
    };
    let mut all =
        combinations(levels, MOST_LISTED).unwrap_or_else(|| (0..DRAWN_INPUTS).map(draw).collect());
    all.retain(|other| other != wanted);
    all.insert(0, wanted.to_vec());
    all
}

/// About `count` states within the bounds of the decoys' starts, many of them partly like `near`.
pub fn decoy_starts(cx: &mut Context, near: &[f64], count: usize) -> Vec<Vec<f64>> {
    let (pieces, mut all) = (&cx.system.decoy.starts, Vec::new());
    for piece in pieces {
        let sides = || cx.system.domains.iter().zip(piece.bounds.iter().copied()).zip(near);
        let levels = sides().map(|((domain, bounds), _)| domain.levels_within(bounds));
        let draw = |index: usize| {
            let likeness = if index == 0 { 1.0 } else { cx.rng.f64() };
            let values = sides().map(|((domain, bounds), value)| match cx.rng.f64() < likeness {
                true => domain.nearest(*value, bounds),
                false => domain.draw(cx.rng, bounds, 0.3),
            });
            values.collect()
        };
        let drawn = || (0..count.div_ceil(pieces.len())).map(draw).collect();
        all.extend(combinations(levels, count).unwrap_or_else(drawn));
    }
    all
}
