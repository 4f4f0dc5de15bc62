//! The outline of a region of the unit square, by marching squares.

use std::collections::BTreeMap;

use super::{Path, Point, between};

/// Enough to place a crossing to a small part of a pixel.
const BISECTIONS: usize = 8;

type Node = [isize; 2];
/// A grid edge that the outline crosses: its end within the region, and its end outside.
type Crossing = (Node, Node);

/// Closed paths around where `inside` holds. It is only asked yes or no, so it may come from a
/// function that jumps. Parts narrower than a cell may be missed.
pub(crate) fn outline(cells: usize, mut inside: impl FnMut(Point) -> bool) -> Vec<Path> {
    let last = cells as isize;
    let place = |node: Node| node.map(|index| index.clamp(0, last) as f64 / cells as f64);
    let column = |i| (0..=last).map(|j| inside(place([i, j]))).collect();
    let grid: Vec<Vec<bool>> = (0..=last).map(column).collect();
    // A border of nodes that are outside closes the paths that reach the square's edge.
    let is_in = |node: Node| {
        node.iter().all(|index| (0..=last).contains(index))
            && grid[node[0] as usize][node[1] as usize]
    };
    let mut links = BTreeMap::new();
    for (i, j) in (-1..=last).flat_map(|i| (-1..=last).map(move |j| (i, j))) {
        link_cell([[i, j], [i + 1, j], [i + 1, j + 1], [i, j + 1]], is_in, &mut links);
    }
    let mut paths = Vec::new();
    while let Some((_, mut crossing)) = links.pop_first() {
        let mut path = Vec::new();
        loop {
            path.push(turning_point(place(crossing.0), place(crossing.1), &mut inside));
            let Some(next) = links.remove(&crossing) else { break };
            crossing = next;
        }
        paths.push(path);
    }
    // A line that runs through grid points leaves specks around them.
    paths.retain(|path| area(path) > 0.02 / (cells * cells) as f64);
    paths
}

/// Going round a cell, joins each way out of the region to the next way in.
fn link_cell(
    corners: [Node; 4],
    is_in: impl Fn(Node) -> bool,
    links: &mut BTreeMap<Crossing, Crossing>,
) {
    let within = corners.map(is_in);
    for out in (0..4).filter(|&side| within[side] && !within[(side + 1) % 4]) {
        let back = (out + 2..).find(|corner| within[corner % 4]).unwrap_or(out);
        links.insert(
            (corners[out], corners[(out + 1) % 4]),
            (corners[back % 4], corners[(back + 3) % 4]),
        );
    }
}

/// Nearly the last point from `yes` towards `no` at which `holds` does.
pub(crate) fn turning_point(
    mut yes: Point,
    mut no: Point,
    mut holds: impl FnMut(Point) -> bool,
) -> Point {
    for _ in 0..BISECTIONS {
        let middle = between(yes, no, 0.5);
        if holds(middle) { yes = middle } else { no = middle }
    }
    yes
}

fn area(path: &[Point]) -> f64 {
    let edges = path.iter().zip(path.iter().cycle().skip(1));
    edges.map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f64>().abs() / 2.0
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    fn assert_areas(inside: impl FnMut(Point) -> bool, expected: &[f64]) {
        let mut areas: Vec<f64> = outline(60, inside).iter().map(|path| area(path)).collect();
        areas.sort_by(f64::total_cmp);
        assert_eq!(areas.len(), expected.len(), "{areas:?}");
        assert!(areas.iter().zip(expected).all(|(a, b)| (a - b).abs() < 2e-3), "{areas:?}");
    }

    #[test]
    fn outlines_enclose_the_right_areas() {
        let radius = |[x, y]: Point| (x - 0.5).hypot(y - 0.5);
        assert_areas(|_| true, &[1.0]);
        assert_areas(|_| false, &[]);
        assert_areas(|point| (0.2..0.4).contains(&radius(point)), &[PI * 0.04, PI * 0.16]);
        assert_areas(|[x, y]| (x - y).abs() > 0.2, &[0.32, 0.32]);
        assert_areas(|[x, y]| x == y, &[]);
    }
}
