//! How an answer was reached: the rounds of a search, and the trials that bracket a threshold.

use super::Figure;
use crate::{
    draw::{Axis, Chart, Path, Shape, Style, palette::*},
    markup::number,
};

const COLOURS: [&str; 5] = [BLUE, ORANGE, PURPLE, GREEN, FAINT];

/// One turn of a learner or of the search for a leak.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Round {
    pub searcher: String,
    pub seconds: f64,
    pub loss: Option<f64>,
    /// How far its candidate was from valid.
    pub violation: Option<f64>,
    pub note: String,
}

/// Losses and violations over time, if there are enough to make a curve.
pub fn search_figure(rounds: &[Round]) -> Option<Figure> {
    let mut searchers: Vec<&str> = rounds.iter().map(|round| round.searcher.as_str()).collect();
    searchers.sort_unstable();
    searchers.dedup();
    let series = |searcher: &str, value: fn(&Round) -> Option<f64>| -> Path {
        let own = rounds.iter().filter(|round| round.searcher == searcher);
        let points = own.filter_map(|round| Some([round.seconds, value(round)?.log10()]));
        points.filter(|point| point[1].is_finite()).collect()
    };
    let both = |searcher| {
        (
            searcher,
            [|it: &Round| it.loss, |it: &Round| it.violation].map(|value| series(searcher, value)),
        )
    };
    let mut curves: Vec<_> = searchers.into_iter().map(both).collect();
    curves.retain(|(_, paths)| paths.iter().any(|path| !path.is_empty()));
    let points = || curves.iter().flat_map(|(_, paths)| paths).flatten();
    points().nth(2)?;
    let time = Axis::around("seconds", points().map(|point| point[0]).chain([0.0]));
    let size = Axis::decades("loss or violation", points().map(|point| point[1]));
    let mut chart = Chart::new(Shape::Curves, time, size);
    for ((searcher, [loss, violation]), colour) in curves.into_iter().zip(COLOURS.iter().cycle()) {
        chart.draw(&[loss], Style::Line(colour, 2.0), &format!("{searcher}: loss"));
        chart.draw(&[violation], Style::Ring(colour, 3.0), &format!("{searcher}: worst violation"));
    }
    let caption = "Each ring is a candidate that was refuted. Values of zero are off the scale.";
    Some(Figure::new("search".into(), "The course of the search".into(), caption.into(), &chart))
}

/// What is known about the δ at which the verdict turns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bracket {
    pub leaks_at: Option<f64>,
    pub opaque_at: Option<f64>,
    pub always_leaks: bool,
    /// Each δ that was tried, and whether the system is opaque there, if that was settled.
    pub trials: Vec<(f64, Option<bool>)>,
}

impl Bracket {
    pub fn figure(&self) -> Figure {
        let tried = self.trials.iter().map(|trial| trial.0).fold(0.0, f64::max);
        let known = self.opaque_at.or(self.leaks_at).filter(|&delta| delta > 0.0);
        let end = known.map_or(1.05 * tried, |delta| 1.6 * delta);
        let end = if end > 0.0 { end } else { 1.0 };
        let mut chart = Chart::new(Shape::Strip, Axis::new("δ", 0.0, end), Axis::new("", 0.0, 1.0));
        let low = if self.always_leaks { end } else { self.leaks_at.unwrap_or(0.0) };
        let high = self.opaque_at.unwrap_or(end);
        let leaks = match self.always_leaks {
            true => "leaks at every δ".into(),
            false => format!("leaks up to {}", number(low, 9)),
        };
        for (from, to, style, label) in [
            (low, high, Style::Area(GRID, "none"), "open".into()),
            (0.0, low, Style::Area(PALE_RED, RED), leaks),
            (high, end, Style::Area(PALE_GREEN, GREEN), format!("opaque from {}", number(high, 9))),
        ] {
            if from < to {
                chart.draw(&[vec![[from, 0.2], [to, 0.2], [to, 0.9], [from, 0.9]]], style, &label);
            }
        }
        for (outcome, style, label) in [
            (None, Style::Ring(FAINT, 3.5), "unsettled"),
            (Some(false), Style::Dot(RED, 4.0), "witness"),
            (Some(true), Style::Dot(GREEN, 4.0), "certificate"),
        ] {
            let trials = self.trials.iter().filter(|trial| trial.1 == outcome && trial.0 <= end);
            chart.draw(&[trials.map(|trial| [trial.0, 0.55]).collect()], style, label);
        }
        let caption = "A leak at one δ is a leak at every smaller one, and opacity at one δ holds at \
                       every larger one. The marks are the values that were tried.";
        Figure::new("bracket".into(), "Where the verdict turns".into(), caption.into(), &chart)
    }
}
