//! Curves along which a function only touches zero, as `abs(a - b)` does. No outline shows them.

use super::{Path, Point, between, distance};

/// Narrows two cells to about a billionth of one.
const GOLDEN_STEPS: usize = 44;
/// A floor counts as zero if it is this small a share of the function's rise over a cell.
const DEPTH: f64 = 1e-6;

/// Curves in the unit square on which `height` is at most zero, while a cell away it is above.
pub(crate) fn valleys(cells: usize, mut height: impl FnMut(Point) -> f64) -> Vec<Path> {
    let place = |index: usize| index as f64 / cells as f64;
    let column = |i| (0..=cells).map(|j| height([place(i), place(j)])).collect();
    let grid: Vec<Vec<f64>> = (0..=cells).map(column).collect();
    let mut floor = Vec::new();
    for (line, upright) in (0..=cells).flat_map(|line| [(line, true), (line, false)]) {
        let node = |k: usize| if upright { [line, k] } else { [k, line] };
        let value = |k: usize| grid[node(k)[0]][node(k)[1]];
        for k in 0..=cells {
            let sides = [k.saturating_sub(1), cells.min(k + 1)];
            let rise = sides.map(|side| value(side) - value(k)).into_iter().fold(0.0, f64::max);
            let is_wall =
                |side| side == k || (value(side) >= value(k) && value(side) > DEPTH * rise);
            if value(k) <= rise && rise > 0.0 && sides.into_iter().all(is_wall) {
                let [a, b] = sides.map(|side| node(side).map(place));
                let point = lowest(a, b, &mut height);
                if height(point) <= DEPTH * rise.min(f64::MAX) {
                    floor.push(point);
                }
            }
        }
    }
    chained(floor, 1.6 / cells as f64)
}

fn lowest(mut a: Point, mut b: Point, mut height: impl FnMut(Point) -> f64) -> Point {
    const SHARE: f64 = std::f64::consts::GOLDEN_RATIO - 1.0;
    let mut best = between(a, b, SHARE);
    let mut least = height(best);
    // `best` stays nearer to `b` than to `a`.
    for _ in 0..GOLDEN_STEPS {
        let probe = between(a, best, SHARE);
        let value = height(probe);
        if value < least {
            (b, best, least) = (best, probe, value);
        } else {
            (a, b) = (b, probe);
        }
    }
    best
}

/// Joins each point to its nearest neighbour within reach.
fn chained(mut points: Vec<Point>, reach: f64) -> Vec<Path> {
    points.sort_by(|a, b| b[0].total_cmp(&a[0]).then(b[1].total_cmp(&a[1])));
    let mut paths = Vec::new();
    while let Some(start) = points.pop() {
        let mut path = vec![start];
        for _ in 0..2 {
            while let Some(next) = nearest(&points, path[path.len() - 1], reach) {
                path.push(points.remove(next));
            }
            path.reverse();
        }
        paths.push(path);
    }
    paths
}

fn nearest(points: &[Point], to: Point, reach: f64) -> Option<usize> {
    let distances = points.iter().map(|&point| distance(point, to)).enumerate();
    distances.filter(|near| near.1 <= reach).min_by(|a, b| a.1.total_cmp(&b.1)).map(|near| near.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_without_width_becomes_one_curve_on_it() {
        let touching: [fn(Point) -> f64; 5] = [
            |[x, y]| (y - 0.9 * x - 0.1).abs(),
            |[x, y]| (y - x).abs(),
            |[x, y]| (y - x * x).powi(2),
            |[x, _]| (x - 0.333).abs(),
            |[_, y]| y,
        ];
        for height in touching {
            let paths = valleys(50, height);
            let [path] = &paths[..] else { panic!("{paths:?}") };
            assert!(path.iter().all(|&point| height(point) < 1e-6));
            assert!(distance(path[0], path[path.len() - 1]) > 0.99);
        }
    }

    #[test]
    fn neither_a_near_miss_nor_a_wide_set_is_a_valley() {
        assert!(valleys(50, |[x, y]| (y - x).abs() + 1e-4).is_empty());
        assert!(valleys(50, |[x, y]| (y - x).abs() - 0.21).is_empty());
        assert!(valleys(50, |[x, y]| ((y - x).abs() - 0.21).max(0.0)).is_empty());
    }
}
