//! One pair of axes with layers and a legend.

use super::{Axis, Path, Point, Style, between, distance, palette};
use crate::markup::{escape, shortened};

const TOP: f64 = 12.0;
const RIGHT: f64 = 22.0;
/// Room for the ticks and the label of the horizontal axis.
const BELOW: f64 = 48.0;
const LEGEND_ROW: f64 = 20.0;
const SWATCH: f64 = 22.0;
/// A generous width for a character of the font, since SVG cannot measure text.
const CHARACTER: f64 = 7.0;
const LONGEST_LABEL: usize = 48;
const LONGEST_AXIS_LABEL: usize = 30;
/// A path may stray this many pixels from a point that is left out.
const STRAY: f64 = 0.12;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    /// Framed, for regions.
    Plane,
    /// Ruled, for values over time.
    Curves,
    /// For values along the horizontal axis alone.
    Strip,
}

pub(crate) struct Chart {
    pub x: Axis,
    pub y: Axis,
    shape: Shape,
    left: f64,
    layers: String,
    legend: Vec<(Style, String)>,
}

impl Chart {
    pub fn new(shape: Shape, x: Axis, y: Axis) -> Self {
        let longest = y.ticks().iter().map(|(_, label)| label.chars().count()).max().unwrap_or(0);
        let left =
            if shape == Shape::Strip { RIGHT } else { 34.0 + CHARACTER * longest.max(3) as f64 };
        Self { x, y, shape, left, layers: String::new(), legend: Vec::new() }
    }

    /// Draws paths over what is there. An empty label gets no entry in the legend, nor does an
    /// empty layer.
    pub fn draw(&mut self, paths: &[Path], style: Style, label: &str) {
        let is_finite = |point: &&Point| point.iter().all(|value| value.is_finite());
        let in_pixels = |path: &Path| -> Path {
            path.iter().filter(is_finite).map(|&point| self.pixel(point)).collect()
        };
        let paths: Vec<Path> =
            paths.iter().map(in_pixels).filter(|path| !path.is_empty()).collect();
        if paths.is_empty() {
            return;
        }
        self.layers += &layer(&paths, style);
        let entry = (style, shortened(label, LONGEST_LABEL));
        if !label.is_empty() && !self.legend.iter().any(|(_, known)| *known == entry.1) {
            self.legend.push(entry);
        }
    }

    /// A whole SVG document, which can also stand inside a page.
    pub fn svg(&self, title: &str) -> String {
        let (legend, height) = self.legend();
        let width = self.width();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" role=\"img\" font-family=\"Helvetica, Arial, \
             sans-serif\" font-size=\"12\" fill=\"{}\" stroke-linecap=\"round\" \
             stroke-linejoin=\"round\">\n<title>{}</title>\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n{}{}{legend}</svg>\n",
            palette::INK,
            escape(title),
            self.axes(),
            self.layers,
        )
    }

    fn width(&self) -> f64 {
        if self.shape == Shape::Strip { 760.0 } else { 470.0 }
    }

    fn bottom(&self) -> f64 {
        TOP + match self.shape {
            Shape::Plane | Shape::Curves => 330.0,
            Shape::Strip => 56.0,
        }
    }

    fn pixel(&self, [x, y]: Point) -> Point {
        [
            self.left + self.x.share_of(x) * (self.width() - self.left - RIGHT),
            self.bottom() + self.y.share_of(y) * (TOP - self.bottom()),
        ]
    }

    fn axes(&self) -> String {
        let (left, right, bottom) = (self.left, self.width() - RIGHT, self.bottom());
        let mut grid = Vec::new();
        let mut marks = vec![vec![[left, bottom], [right, bottom]]];
        let name = |axis: &Axis| shortened(&axis.label, LONGEST_AXIS_LABEL);
        let mut words = text([left.midpoint(right), bottom + 37.0], "middle", &name(&self.x));
        for (value, label) in self.x.ticks() {
            let x = self.pixel([value, 0.0])[0];
            marks.push(vec![[x, bottom], [x, bottom + 4.0]]);
            words += &text([x, bottom + 18.0], "middle", &label);
        }
        if self.shape != Shape::Strip {
            marks.push(vec![[left, TOP], [left, bottom]]);
            for (value, label) in self.y.ticks() {
                let y = self.pixel([0.0, value])[1];
                grid.push(vec![[left, y], [right, y]]);
                marks.push(vec![[left - 4.0, y], [left, y]]);
                words += &text([left - 8.0, y + 4.0], "end", &label);
            }
            let label = text([-TOP.midpoint(bottom), 16.0], "middle", &name(&self.y));
            words += &format!("<g transform=\"rotate(-90)\">{label}</g>\n");
        }
        if self.shape == Shape::Plane {
            grid = vec![vec![[left, TOP], [right, TOP], [right, bottom]]];
        }
        layer(&grid, Style::Line(palette::GRID, 1.0))
            + &layer(&marks, Style::Line(palette::FAINT, 1.0))
            + &words
    }

    /// The legend, wrapped into rows, and the height of the whole chart.
    fn legend(&self) -> (String, f64) {
        let (mut svg, mut x, mut y) = (String::new(), self.left, self.bottom() + BELOW + 10.0);
        for (style, label) in &self.legend {
            let length = SWATCH + 6.0 + 0.92 * CHARACTER * label.chars().count() as f64;
            if x > self.left && x + length > self.width() {
                (x, y) = (self.left, y + LEGEND_ROW);
            }
            let end = x + SWATCH;
            let swatch = match style {
                Style::Area(..) => vec![[x, y - 6.0], [end, y - 6.0], [end, y + 6.0], [x, y + 6.0]],
                Style::Line(..) | Style::Dashed(..) => vec![[x, y], [end, y]],
                Style::Dot(..) | Style::Ring(..) => vec![[x.midpoint(end), y]],
            };
            svg += &layer(&[swatch], *style);
            svg += &text([end + 6.0, y + 4.0], "start", label);
            x += length + 14.0;
        }
        (svg, y + 14.0)
    }
}

fn text([x, y]: Point, anchor: &str, words: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{}</text>\n", escape(words))
}

fn layer(paths: &[Path], style: Style) -> String {
    let attributes = style.attributes();
    if let Style::Dot(_, radius) | Style::Ring(_, radius) = style {
        let circle =
            |[x, y]: &Point| format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius}\"/>");
        let circles: String = paths.iter().flatten().map(circle).collect();
        return format!("<g {attributes}>{circles}</g>\n");
    }
    // Closing a lone point makes its round cap show.
    let trace = |path: &Path| {
        let points: Vec<_> = thinned(path).iter().map(|[x, y]| format!("{x:.1} {y:.1}")).collect();
        let closed = matches!(style, Style::Area(..)) || path.len() == 1;
        format!("M{}{}", points.join(" "), if closed { "Z" } else { "" })
    };
    format!("<path {attributes} d=\"{}\"/>\n", paths.iter().map(trace).collect::<String>())
}

/// Leaves out points that make no visible difference (Ramer, Douglas and Peucker).
fn thinned(path: &[Point]) -> Path {
    let mut kept = vec![path[0]];
    let mut pending = vec![(0, path.len() - 1)];
    while let Some((first, last)) = pending.pop() {
        let strays = (first + 1..last).map(|i| (i, stray(path[i], path[first], path[last])));
        match strays.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((worst, stray)) if stray > STRAY => {
                pending.extend([(worst, last), (first, worst)])
            }
            _ if last > first => kept.push(path[last]),
            _ => {}
        }
    }
    kept
}

/// How far a point is from the segment between two others.
fn stray(point: Point, a: Point, b: Point) -> f64 {
    let along: f64 = [0, 1].map(|i| (point[i] - a[i]) * (b[i] - a[i])).iter().sum();
    let share = along / distance(a, b).powi(2).max(f64::MIN_POSITIVE);
    distance(point, between(a, b, share.clamp(0.0, 1.0)))
}
