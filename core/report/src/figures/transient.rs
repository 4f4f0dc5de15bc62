//! The gap of a linear plant's pairs through their whole transient.

use opacert_model::{Problem, Transient};

use super::{Figure, outputs::distance_chart};
use crate::{
    draw::{Path, Style, palette::*},
    markup::number,
};

/// A longer curve is drawn by the highest and the lowest of each stretch, in so many stretches.
const MOST_STRETCHES: usize = 600;
/// The figure ends where the gap stays within this share of its peak from its last value.
const SETTLED: f64 = 0.01;

pub(super) fn figure(problem: &Problem, transient: &Transient) -> Option<Figure> {
    let envelope = opacert_linear::Envelope::of(problem, transient)?;
    let ((step, peak), &(_, last)) = (envelope.peak(), envelope.samples.last()?);
    let moves = |(at, size): &(usize, f64)| *at <= step || (size - last).abs() > SETTLED * peak;
    let moving = envelope.samples.iter().rposition(moves)?;
    let samples = &envelope.samples[..envelope.samples.len().min(moving + moving / 8 + 2)];
    let stretches = samples.chunks(samples.len().div_ceil(MOST_STRETCHES)).flat_map(|stretch| {
        let by_size = |a: &&(usize, f64), b: &&(usize, f64)| a.1.total_cmp(&b.1);
        let mut ends = [stretch.iter().min_by(by_size), stretch.iter().max_by(by_size)];
        ends.sort_by_key(|end| end.map(|(step, _)| step));
        ends.into_iter().flatten()
    });
    let mut curve: Path = stretches.map(|&(step, size)| [step as f64, size]).collect();
    curve.dedup();
    let mut chart = distance_chart(problem, samples.last()?.0, [peak]);
    chart.draw(&[curve], Style::Line(BLUE, 1.8), "the worst pair");
    chart.draw(&[vec![[step as f64, peak]]], Style::Ring(ORANGE, 5.0), "its peak");
    let caption = format!(
        "The largest distance between a secret run and its decoy, whatever the start and the \
         inputs. It peaks at about {}, at step {step}.",
        number(peak, 4)
    );
    Some(Figure::new("transient".into(), "The gap through its transient".into(), caption, &chart))
}
