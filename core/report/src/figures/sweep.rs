//! A sweep: the threshold as a band over one constant, or as a map over two.

use opacert_outcome::{Exact, Point, PointStatus, Sweep, Verdict};
use opacert_plant::extent;

use super::Figure;
use crate::{
    draw::{Axis, Chart, Path, Shape, Style, palette::*},
    markup::number,
};

/// Values get a logarithmic axis if the largest is this many times the median.
const SKEW: f64 = 5.0;

/// `None` if no point has an end.
pub fn sweep_figure(sweep: &Sweep) -> Option<Figure> {
    sweep.points.iter().find(|point| point.has_end())?;
    let scales: Vec<Scale> = sweep.varied.iter().map(|name| Scale::of(sweep, name)).collect();
    let (chart, caption) = match &scales[..] {
        [across] => {
            (band(sweep, across), "Each mark is proved. The lines between them only guide the eye.")
        }
        [across, up] => (
            map(sweep, across, up),
            "Each cell is shaded by its point's threshold, and its mark is the proved verdict at the \
             problem's own δ. Only the points are claimed.",
        ),
        _ => return None,
    };
    let title = format!("The threshold over {}", sweep.varied.join(" and "));
    Some(Figure::new("sweep".into(), title, caption.into(), &chart))
}

/// Where one constant's values are drawn.
struct Scale<'a> {
    name: &'a str,
    is_logarithmic: bool,
    /// In order, each once.
    places: Vec<f64>,
}

impl<'a> Scale<'a> {
    fn of(sweep: &Sweep, name: &'a str) -> Self {
        let values = sweep.points.iter().filter_map(|point| Some(point.values.get(name)?.to_f64()));
        let mut places: Vec<f64> = values.filter(|value| value.is_finite()).collect();
        places.sort_by(f64::total_cmp);
        places.dedup();
        let is_logarithmic = matches!(places[..], [first, _, .., last]
            if first > 0.0 && last >= SKEW * places[places.len() / 2]);
        places.iter_mut().filter(|_| is_logarithmic).for_each(|place| *place = place.log10());
        Self { name, is_logarithmic, places }
    }

    fn place(&self, point: &Point) -> f64 {
        let value = point.values.get(self.name).map_or(f64::NAN, Exact::to_f64);
        if self.is_logarithmic { value.log10() } else { value }
    }

    fn index(&self, point: &Point) -> usize {
        let place = self.place(point);
        self.places.partition_point(|other| *other < place)
    }

    /// The borders of the cells, halfway between the places.
    fn borders(&self) -> Vec<f64> {
        let inner = self.places.windows(2).map(|pair| pair[0].midpoint(pair[1]));
        let (first, last) = match self.places[..] {
            [only] => (only - 0.5 * only.abs().max(1e-9), only + 0.5 * only.abs().max(1e-9)),
            [first, second, ..] => {
                let [before, last] = [2, 1].map(|back| self.places[self.places.len() - back]);
                (first - (second - first) / 2.0, last + (last - before) / 2.0)
            }
            [] => (0.0, 1.0),
        };
        [first].into_iter().chain(inner).chain([last]).collect()
    }

    fn axis(&self, shown: &[f64]) -> Axis {
        let around = if self.is_logarithmic { Axis::decades } else { Axis::around };
        around(self.name, shown.to_vec())
    }
}

fn float(number: &Option<Exact>) -> Option<f64> {
    number.as_ref().map(Exact::to_f64)
}

fn band(sweep: &Sweep, across: &Scale) -> Chart {
    let mut points: Vec<&Point> = sweep.points.iter().collect();
    points.sort_by(|a, b| across.place(a).total_cmp(&across.place(b)));
    let lower = |it: &Point| float(&it.leaks_at).filter(|_| !it.always_leaks);
    let heights = points.iter().flat_map(|it| [lower(it), float(&it.opaque_at), float(&it.delta)]);
    let label = if points.iter().any(|it| it.is_factor) { "factor on δ" } else { "δ" };
    let up = Axis::around(label, heights.flatten());
    let (bottom, top) = (up.at(0.0), up.at(1.0));
    let mut chart = Chart::new(Shape::Curves, across.axis(&across.places), up);
    // One path for each stretch of points that all have a height.
    let curves = |height: &dyn Fn(&Point) -> Option<f64>| -> Vec<Path> {
        let stretches = points.split(|it| height(it).is_none()).filter(|it| !it.is_empty());
        let at = |it: &&Point| Some([across.place(it), height(it)?]);
        stretches.map(|stretch| stretch.iter().filter_map(at).collect()).collect()
    };
    let closed = |curves: &[Path], edge: f64| -> Vec<Path> {
        let close =
            |it: &Path| [&it[..], &[[it[it.len() - 1][0], edge], [it[0][0], edge]]].concat();
        curves.iter().map(close).collect()
    };
    let leaks = curves(&|it| if it.always_leaks { Some(top) } else { lower(it) });
    let opaque = curves(&|it| float(&it.opaque_at));
    chart.draw(&closed(&leaks, bottom), Style::Area(PALE_RED, "none"), "leaks");
    chart.draw(&closed(&opaque, top), Style::Area(PALE_GREEN, "none"), "opaque");
    chart.draw(&curves(&|it| float(&it.delta)), Style::Dashed(INK, 1.4), "the problem's δ");
    chart.draw(&opaque, Style::Line(GREEN, 1.2), "");
    chart.draw(&opaque, Style::Ring(GREEN, 3.5), "certificate");
    chart.draw(&leaks, Style::Dot(RED, 2.4), "witness");
    let bare = curves(&|it| (!it.has_end()).then_some(bottom));
    chart.draw(&bare, Style::Ring(FAINT, 3.5), "no bracket");
    chart
}

/// A point's threshold, if its bracket tells: infinite if it leaks at every δ.
fn threshold(point: &Point) -> Option<f64> {
    match (float(&point.leaks_at), float(&point.opaque_at)) {
        _ if point.always_leaks => Some(f64::INFINITY),
        (Some(lower), Some(upper)) => Some(lower.midpoint(upper)),
        (None, Some(upper)) if point.status == PointStatus::Narrow => Some(upper),
        _ => None,
    }
}

fn map(sweep: &Sweep, across: &Scale, up: &Scale) -> Chart {
    let (xs, ys) = (across.borders(), up.borders());
    let mut chart = Chart::new(Shape::Plane, across.axis(&xs), up.axis(&ys));
    let is_drawn = |it: &&Point| across.place(it).is_finite() && up.place(it).is_finite();
    let points: Vec<&Point> = sweep.points.iter().filter(is_drawn).collect();
    let cells = |is_in: &dyn Fn(&Point) -> bool| -> Vec<Path> {
        let cell = |it: &&Point| {
            let (i, j) = (across.index(it), up.index(it));
            vec![[xs[i], ys[j]], [xs[i + 1], ys[j]], [xs[i + 1], ys[j + 1]], [xs[i], ys[j + 1]]]
        };
        points.iter().filter(|it| is_in(it)).map(cell).collect()
    };
    let (low, high) =
        extent(points.iter().filter_map(|it| threshold(it)).filter(|it| it.is_finite()));
    let step = (high - low) / SHADES.len() as f64;
    let shade = |it: &Point| {
        let value = threshold(it).filter(|value| value.is_finite())?;
        Some((((value - low) / step) as usize).min(SHADES.len() - 1))
    };
    for (index, colour) in SHADES.into_iter().enumerate() {
        let [from, to] = [index, index + 1].map(|it| number(low + step * it as f64, 3));
        let shaded = cells(&|it| shade(it) == Some(index));
        chart.draw(&shaded, Style::Area(colour, colour), &format!("{from} to {to}"));
    }
    chart.draw(&cells(&|it| it.always_leaks), Style::Area(PALE_RED, "none"), "leaks at every δ");
    chart.draw(&cells(&|it| threshold(it).is_none()), Style::Area(GREY, "none"), "no bracket");

    let mut is_opaque = vec![vec![None; up.places.len()]; across.places.len()];
    for it in points.iter().filter(|it| it.has_end()) {
        is_opaque[across.index(it)][up.index(it)] = Some(it.verdict == Verdict::Opaque);
    }
    let mut frontier = Vec::new();
    for (i, j) in points.iter().map(|it| (across.index(it), up.index(it))) {
        let differs = |other: Option<bool>| other.zip(is_opaque[i][j]).is_some_and(|(a, b)| a != b);
        if i > 0 && differs(is_opaque[i - 1][j]) {
            frontier.push(vec![[xs[i], ys[j]], [xs[i], ys[j + 1]]]);
        }
        if j > 0 && differs(is_opaque[i][j - 1]) {
            frontier.push(vec![[xs[i], ys[j]], [xs[i + 1], ys[j]]]);
        }
    }
    chart.draw(&frontier, Style::Line(INK, 2.4), "the problem's δ");
    // The marks of a fine grid must leave the shades to be seen.
    let radius = (70.0 / xs.len().max(ys.len()) as f64).min(3.5);
    for (verdict, style) in [
        (Verdict::Opaque, Style::Ring(GREEN, radius)),
        (Verdict::NotOpaque, Style::Dot(RED, radius)),
    ] {
        let marks = points.iter().filter(|it| it.verdict == verdict);
        let marks = marks.map(|it| [across.place(it), up.place(it)]).collect();
        chart.draw(&[marks], style, &verdict.to_string());
    }
    chart
}
