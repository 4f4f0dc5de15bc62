//! What the observer sees over time.

use opacert_model::{Evidence, Norm, Problem};
use opacert_plant::Trace;

use super::Figure;
use crate::{
    draw::{Axis, Chart, Path, Shape, Style, palette::*},
    markup::{number, shortened},
    runs::Episode,
};

/// Up to so many steps, each gets a dot.
const MOST_DOTS: usize = 24;
/// Rounding can lift a distance of exactly δ by this share.
const ROUNDING: f64 = 1e-9;

pub(super) fn figures(problem: &Problem, evidence: &Evidence, episodes: &[Episode]) -> Vec<Figure> {
    let distances = |episode: &Episode| -> Path { over_time(episode.distances.iter().copied()) };
    let distances: Vec<Path> = episodes.iter().map(distances).collect();
    let rank = |index: usize| {
        let episode = &episodes[index];
        (
            (episode.selected_for != Some(None), episode.secret.states.len()),
            highest(&distances[index]),
        )
    };
    let by_rank =
        |&a: &usize, &b: &usize| rank(a).0.cmp(&rank(b).0).then(rank(a).1.total_cmp(&rank(b).1));
    let Some(shown) = (0..episodes.len()).max_by(by_rank) else { return Vec::new() };
    let (secret, decoy) = match evidence {
        Evidence::Certificate(_) => ("secret run", "its decoy"),
        Evidence::Hindsight(_) | Evidence::Observer(_) | Evidence::Catalogue(_) => {
            ("secret run", "its selected decoy")
        }
        Evidence::Witness(_) => ("witness", "nearest decoy found"),
    };
    let scene = Scene { problem, episode: &episodes[shown], secret, decoy };
    let mut outputs = (0..problem.outputs.len()).map(|index| scene.output(index));
    outputs.next().into_iter().chain(scene.distance(&distances, shown)).chain(outputs).collect()
}

fn over_time(values: impl Iterator<Item = f64>) -> Path {
    values.enumerate().map(|(step, value)| [step as f64, value]).collect()
}

fn highest(path: &Path) -> f64 {
    path.iter().map(|point| point[1]).fold(0.0, f64::max)
}

struct Scene<'a> {
    problem: &'a Problem,
    episode: &'a Episode,
    secret: &'static str,
    decoy: &'static str,
}

impl Scene<'_> {
    fn output(&self, index: usize) -> Figure {
        let problem = self.problem;
        let (name, precision) =
            (&problem.outputs[index].name, problem.precision_of(index).to_f64());
        let trace = |run: &Trace| over_time(run.outputs.iter().map(|outputs| outputs[index]));
        let secret = trace(&self.episode.secret);
        let decoy = self.episode.decoy.as_ref().map(trace).unwrap_or_default();
        let band = band(&secret, precision);
        let heights = band.iter().chain(&decoy).map(|point| point[1]);
        let steps = Axis::steps(self.episode.secret.inputs.len());
        let mut chart = Chart::new(Shape::Curves, steps, Axis::around(name, heights));

        let within = format!("within ±{}", number(precision, 6));
        chart.draw(&[band], Style::Area(PALE_BLUE, "none"), &within);
        line(&mut chart, &secret, Style::Line(BLUE, 2.2), Style::Dot(BLUE, 3.2), self.secret);
        line(&mut chart, &decoy, Style::Dashed(ORANGE, 2.2), Style::Dot(ORANGE, 3.2), self.decoy);
        if !problem.notion.is_about_the_start() {
            let moments = self.episode.is_secret.iter().zip(&secret).filter(|moment| *moment.0);
            let moments = moments.map(|(_, &point)| point).collect();
            chart.draw(&[moments], Style::Dot(PURPLE, 3.6), "in the secret set");
        }
        let apart =
            decoy.iter().zip(&secret).filter(|(a, b)| is_over((a[1] - b[1]).abs(), precision));
        chart.draw(
            &[apart.map(|(&point, _)| point).collect()],
            Style::Ring(RED, 6.0),
            "told apart",
        );

        let caption = match decoy.len() {
            _ if self.episode.selected_for == Some(None) => {
                "This run is never secret, and needs no decoy.".into()
            }
            steps
                if let Some(Some(moment)) = self.episode.selected_for
                    && steps > 0 =>
            {
                format!(
                    "The decoy was selected after step {}, to mask the secret at step {moment}. \
                 The observer cannot tell the shaded values from the secret run's own.",
                    steps - 1
                )
            }
            0 => "The search found no decoy for this run, however far off.".into(),
            steps if steps < secret.len() => {
                format!("The decoy cannot go on after step {}.", steps - 1)
            }
            _ => "The observer cannot tell the shaded values from the secret run's own.".to_owned(),
        };
        let plain: String =
            name.chars().filter(|c| c.is_alphanumeric() || *c == '_').take(40).collect();
        let title = format!("The output {} over time", shortened(name, 60));
        Figure::new(format!("output-{}-{plain}", index + 1), title, caption, &chart)
    }

    fn distance(&self, distances: &[Path], shown: usize) -> Option<Figure> {
        let last = distances.iter().map(Vec::len).max()?.checked_sub(1)?;
        let heights = distances.iter().flatten().map(|point| point[1]);
        let mut chart = distance_chart(self.problem, last, heights);
        if distances.len() > 1 {
            chart.draw(distances, Style::Line("#9db9d9", 1.2), "other random runs");
        }
        let label = format!("{} and {}", self.secret, self.decoy);
        line(&mut chart, &distances[shown], Style::Line(BLUE, 2.2), Style::Dot(BLUE, 3.2), &label);

        let largest = distances.iter().map(highest).fold(0.0, f64::max);
        let runs = match distances.len() {
            1 => String::new(),
            count => format!(" over {count} runs with random inputs"),
        };
        let caption = format!("The largest distance{runs} is {}.", number(largest, 4));
        let title = "The distance that the observer sees".into();
        Some(Figure::new("distance".into(), title, caption, &chart))
    }
}

/// Axes for distances up to step `last`, with δ and all above it marked.
pub(super) fn distance_chart(
    problem: &Problem,
    last: usize,
    heights: impl IntoIterator<Item = f64>,
) -> Chart {
    let delta = problem.delta.to_f64();
    let (label, limit_label) = match problem.norm {
        Norm::PerOutput(_) => ("largest gap over its own δ", "the limit".into()),
        _ => ("distance between outputs", format!("δ = {}", number(delta, 6))),
    };
    let heights = heights.into_iter().chain([0.0, delta]);
    let mut chart = Chart::new(Shape::Curves, Axis::steps(last), Axis::around(label, heights));

    let (left, right, top) = (chart.x.at(0.0), chart.x.at(1.0), chart.y.at(1.0));
    let above = vec![[left, delta], [right, delta], [right, top], [left, top]];
    chart.draw(&[above], Style::Area(PALE_RED, "none"), "");
    let limit = vec![[left, delta], [right, delta]];
    chart.draw(&[limit], Style::Dashed(RED, 1.5), &limit_label);
    chart
}

fn is_over(distance: f64, limit: f64) -> bool {
    distance > limit + ROUNDING * limit.max(1e-3)
}

/// A run of no steps gets a short stretch of band around its one value.
fn band(centre: &Path, half_width: f64) -> Path {
    let centre = match centre[..] {
        [[step, value]] => vec![[step - 0.2, value], [step + 0.2, value]],
        _ => centre.clone(),
    };
    let edge = |offset: f64| centre.iter().map(move |&[step, value]| [step, value + offset]);
    edge(half_width).chain(edge(-half_width).rev()).collect()
}

fn line(chart: &mut Chart, path: &Path, stroke: Style, dots: Style, label: &str) {
    if path.len() > 1 {
        chart.draw(std::slice::from_ref(path), stroke, label);
    }
    if path.len() <= MOST_DOTS + 1 {
        chart.draw(std::slice::from_ref(path), dots, label);
    }
}
