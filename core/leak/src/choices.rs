//! Values to try where no slope leads the way.

use crate::context::Context;

/// Up to this many combinations of levels are all tried.
const MOST_LISTED: usize = 32;
const DRAWN_INPUTS: usize = 5;

/// All the combinations of values, if there are at most `most`.
pub fn combinations(choices: &[&[f64]], most: usize) -> Option<Vec<Vec<f64>>> {
    let count = choices.iter().try_fold(1_usize, |count, values| count.checked_mul(values.len()));
    count.filter(|count| (1..=most).contains(count))?;
    Some(choices.iter().fold(vec![Vec::new()], |sofar, values| {
        let longer = |begun: &Vec<f64>| {
            values.iter().map(|value| [&begun[..], &[*value]].concat()).collect::<Vec<_>>()
        };
        sofar.iter().flat_map(longer).collect()
    }))
}

/// Inputs worth trying beside `wanted`, which is the first. Those that are `fixed` stay as wanted.
pub fn input_options(
    cx: &mut Context,
    wanted: &[f64],
    last: &[f64],
    fixed: &[bool],
) -> Vec<Vec<f64>> {
    let sides = || cx.system.input_domains().enumerate();
    let levels =
        sides().map(
            |(at, (domain, bounds))| {
                if fixed[at] { &wanted[at..=at] } else { domain.levels_within(bounds) }
            },
        );
    let others = combinations(&levels.collect::<Vec<_>>(), MOST_LISTED).unwrap_or_else(|| {
        let draw = |index: usize| {
            let values = sides().map(|(at, (domain, bounds))| match (index, last.get(at)) {
                _ if fixed[at] => wanted[at],
                (0, Some(value)) => *value,
                (1, _) => {
                    let jitter = 0.2 * (cx.rng.f64() - 0.5) * domain.width();
                    domain.nearest(wanted[at] + jitter, bounds)
                }
                _ => domain.draw(cx.rng, bounds, 0.6),
            });
            values.collect()
        };
        (0..DRAWN_INPUTS).map(draw).collect()
    });
    [wanted.to_vec()]
        .into_iter()
        .chain(others.into_iter().filter(|other| other != wanted))
        .collect()
}
