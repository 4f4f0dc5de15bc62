//! The barrier's zero set over a slice, with the unsafe region and the curve of p.

use opacert_model::{Certificate, Problem};

use super::{Figure, plane::PairSets, slice::Slice};
use crate::{
    draw::{
        Chart, Path, Point, Shape, Style, distance, outline, palette::*, turning_point, valleys,
    },
    markup::number,
};

/// The grid is coarser for a large barrier, so that a figure takes a fraction of a second.
const OPERATIONS: usize = 20_000_000;
const FEWEST_CELLS: usize = 32;
const MOST_CELLS: usize = 150;
const CURVE_POINTS: usize = 400;
/// Where p moves by more than this share of its axis between two points, it is taken to jump.
const JUMP: f64 = 0.05;
/// A piece of p that is shorter than this share of an axis gets a dot, or it would be overlooked.
const SPECK: f64 = 0.012;
const MOST_NAMED_VALUES: usize = 8;

pub(super) fn figure(problem: &Problem, certificate: &Certificate, slice: &Slice) -> Figure {
    let mut sets = PairSets::new(problem, certificate, slice.step);
    let cells = (OPERATIONS / sets.cost).isqrt().clamp(FEWEST_CELLS, MOST_CELLS);
    let [x, y] = slice.axes.clone();
    let (name, title) = (
        format!("barrier-{}-{}", x.label, y.label),
        format!("The barrier over {} and {}", x.label, y.label),
    );
    let mut chart = Chart::new(Shape::Plane, x, y);
    let mut draw = |paths: &[Path], style, label: &str| {
        let in_units = |path: &Path| path.iter().map(|&point| slice.in_units(point)).collect();
        chart.draw(&paths.iter().map(in_units).collect::<Vec<_>>(), style, label);
    };
    let mut region = |inside: fn(&mut PairSets, &[f64]) -> bool| {
        outline(cells, |point| inside(&mut sets, &slice.pair_at(point)))
    };

    let told_apart = match problem.notion.is_about_the_start() {
        true => "unsafe: outputs over δ apart",
        false => "unsafe: over δ apart, or secret unmasked",
    };
    draw(&region(PairSets::is_unsafe), Style::Area(PALE_RED, RED), told_apart);
    let outside = region(|sets, pair| !sets.in_domain(pair));
    draw(&outside, Style::Area(GREY, "none"), "outside the window or state set");
    let related = region(PairSets::is_related);
    draw(&related, Style::Area(PALE_BLUE, BLUE), "related: B ≤ 0");
    let starts = match [0, 1].map(|side| slice.is_decoys(side)) {
        [false, false] if slice.step == 0 => region(PairSets::is_secret_start),
        _ => Vec::new(),
    };
    draw(&starts, Style::Dashed(ORANGE, 2.0), "secret starts");
    let is_speck = |path: &Path| path.iter().all(|&point| distance(point, path[0]) < SPECK);
    let (mut specks, lines): (Vec<_>, Vec<_>) =
        start_curve(&mut sets, slice).into_iter().partition(is_speck);
    specks.iter_mut().for_each(|speck| speck.truncate(1));
    draw(&lines, Style::Line(ORANGE, 5.5), "p: secret starts and their decoys");
    draw(&specks, Style::Dot(ORANGE, 4.5), "p: secret starts and their decoys");
    // Last and narrower, since p often runs along it.
    let thin = valleys(cells, |point| sets.barrier(&slice.pair_at(point)));
    draw(&thin, Style::Line(BLUE, 1.8), "related: B ≤ 0");

    let mut caption = where_it_lies(problem, slice);
    if slice.along.iter().any(|index| problem.states[index % problem.states.len()].values.is_some())
    {
        caption += " A mode's axis stands for the nearest of its values.";
    }
    if related.is_empty() && thin.is_empty() {
        caption += " No related pair shows in this slice.";
    }
    Figure::new(name, title, caption.trim().into(), &chart)
}

/// The graph of p over the secret starts, if one axis is a state's and the other the decoy's.
fn start_curve(sets: &mut PairSets, slice: &Slice) -> Vec<Path> {
    let (from, to) = match [0, 1].map(|side| slice.is_decoys(side)) {
        [false, true] if slice.step == 0 => (0, 1),
        [true, false] if slice.step == 0 => (1, 0),
        _ => return Vec::new(),
    };
    let component = slice.along[to] - slice.anchor.len() / 2;
    let mut at_pair = |pair: Vec<f64>| {
        let mut point = [0.0; 2];
        point[from] = slice.axes[from].share_of(pair[slice.along[from]]);
        point[to] = slice.axes[to].share_of(sets.decoy_start(&pair)[component]);
        let shows = point.iter().all(|share| (0.0..=1.0).contains(share));
        (shows && sets.is_secret_start(&pair)).then_some(point)
    };
    // A set of starts that is one point along this axis is met by the anchor alone.
    let lone = at_pair(slice.anchor.clone());
    let mut on_curve = |point: Point| at_pair(slice.pair_at(point));
    let place = |index: usize| [index as f64 / CURVE_POINTS as f64; 2];
    let mut paths: Vec<Path> = vec![Vec::new()];
    for index in 0..=CURVE_POINTS {
        let Some(point) = on_curve(place(index)) else { continue };
        let [first, last] = [index.saturating_sub(1), CURVE_POINTS.min(index + 1)].map(|side| {
            let end = turning_point(place(index), place(side), |point| on_curve(point).is_some());
            on_curve(place(side)).is_none().then(|| on_curve(end)).flatten()
        });
        for point in [first, Some(point), last].into_iter().flatten() {
            let leaps = |last: &Point| {
                (point[to] - last[to]).abs() > JUMP || point[from] - last[from] > 1.5 * place(1)[0]
            };
            if paths.last().and_then(|path| path.last()).is_some_and(leaps) {
                paths.push(Vec::new());
            }
            paths.last_mut().into_iter().for_each(|path| path.push(point));
        }
    }
    paths.iter_mut().for_each(Path::dedup);
    if paths[0].is_empty() { vec![lone.into_iter().collect()] } else { paths }
}

fn where_it_lies(problem: &Problem, slice: &Slice) -> String {
    let states = problem.states.len();
    let fixed = (0..states).flat_map(|state| [state, states + state]);
    let fixed = fixed.filter(|index| !slice.along.contains(index));
    let mut values: Vec<String> =
        (problem.horizon.iter().map(|_| format!("step = {}", slice.step)))
            .chain(fixed.map(|i| format!("{} = {}", slice.names[i], number(slice.anchor[i], 6))))
            .collect();
    if values.len() > MOST_NAMED_VALUES {
        let others = values.split_off(MOST_NAMED_VALUES).len();
        values.push(format!("and {others} more fixed values"));
    }
    if values.is_empty() { String::new() } else { format!("The slice at {}.", values.join(", ")) }
}
