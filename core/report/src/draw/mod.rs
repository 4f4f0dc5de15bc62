//! Charts as SVG. Nothing here knows what opacity is.

mod axis;
mod chart;
mod contour;
mod style;
mod valley;

pub(crate) use axis::Axis;
pub(crate) use chart::{Chart, Shape};
pub(crate) use contour::{outline, turning_point};
pub(crate) use style::{Style, palette};
pub(crate) use valley::valleys;

pub(crate) type Point = [f64; 2];
pub(crate) type Path = Vec<Point>;

fn between(a: Point, b: Point, share: f64) -> Point {
    [0, 1].map(|i| a[i] + share * (b[i] - a[i]))
}

pub(crate) fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}
