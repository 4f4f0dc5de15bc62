//! How an outcome was reached: the rounds of a search, and the trials that bracket a threshold.

use opacert_outcome::{Bracket, Exact, Float, Outcome, Round, Verdict};

use super::Figure;
use crate::{
    draw::{Axis, Chart, Path, Shape, Style, palette::*},
    markup::number,
};

const COLOURS: [&str; 5] = [BLUE, ORANGE, PURPLE, GREEN, FAINT];

/// A bracket with each δ that was tried, or a search's rounds if they are enough to make a curve.
pub fn course_figure(outcome: &Outcome) -> Option<Figure> {
    match outcome.bracket().filter(|_| !outcome.stopped_early) {
        Some(bracket) => Some(bracket_figure(bracket)),
        None => search_figure(outcome.verification()?.search.as_ref()?),
    }
}

/// Losses and violations over time.
fn search_figure(rounds: &[Round]) -> Option<Figure> {
    let mut searchers: Vec<&str> = rounds.iter().map(|round| round.searcher.as_str()).collect();
    searchers.sort_unstable();
    searchers.dedup();
    let series = |searcher: &str, value: fn(&Round) -> Option<Float>| -> Path {
        let own = rounds.iter().filter(|round| round.searcher == searcher);
        let points = own.filter_map(|round| Some([round.seconds.0, value(round)?.0.log10()]));
        points.filter(|point| point[1].is_finite()).collect()
    };
    let both = |name| (name, [series(name, |it| it.loss), series(name, |it| it.violation)]);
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

fn bracket_figure(bracket: &Bracket) -> Figure {
    let [leaks_at, opaque_at] =
        [&bracket.leaks_at, &bracket.opaque_at].map(|it| it.as_ref().map(Exact::to_f64));
    let trials = || bracket.attempts.iter().map(|it| (it.delta.to_f64(), it.verdict));
    let tried = trials().map(|trial| trial.0).fold(0.0, f64::max);
    let known = opaque_at.or(leaks_at).filter(|&delta| delta > 0.0);
    let end = known.map_or(1.05 * tried, |delta| 1.6 * delta);
    let end = if end > 0.0 { end } else { 1.0 };
    let mut chart = Chart::new(Shape::Strip, Axis::new("δ", 0.0, end), Axis::new("", 0.0, 1.0));
    let (low, high) = (leaks_at.unwrap_or(0.0), opaque_at.unwrap_or(end));
    let (low, leaks) = match bracket.always_leaks {
        true => (end, "leaks at every δ".into()),
        false => (low, format!("leaks up to {}", number(low, 9))),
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
    for (verdict, style, label) in [
        (Verdict::Unknown, Style::Ring(FAINT, 3.5), "unsettled"),
        (Verdict::NotOpaque, Style::Dot(RED, 4.0), "witness"),
        (Verdict::Opaque, Style::Dot(GREEN, 4.0), "certificate"),
    ] {
        let trials = trials().filter(|trial| trial.1 == verdict && trial.0 <= end);
        chart.draw(&[trials.map(|trial| [trial.0, 0.55]).collect()], style, label);
    }
    let caption = "A leak at one δ is a leak at every smaller one, and opacity at one δ holds at \
                   every larger one. The marks are the values that were tried.";
    Figure::new("bracket".into(), "Where the verdict turns".into(), caption.into(), &chart)
}
