//! A box around the starts of a flow, which leans where they tie some states to others.

use nalgebra::DMatrix;
use opacert_kernel::Derivation;
use opacert_kernel::flow::{Face, Span};
use opacert_model::{Flow, Interval, Limits, Node, Relation};
use opacert_numeric::{Sampler, threshold};

use super::carrier::Carrier;
use super::enclose::regressions;
use super::numbers::{ends, near, shortened, widened};

const SAMPLES: usize = 256;
/// The room around the samples, as shares of their extent, until one is proved enough.
const ROOMS: [f64; 3] = [0.03, 0.3, 3.0];
/// A face leans if that leaves less than this share of its range.
const THIN: f64 = 0.25;
const NODES: u64 = 2000;
/// Stated ends are kept to this many bits, so that a start on a wall is hardly beyond it.
const BITS: usize = 46;

/// A face for each state that is drawn, and the proof that every start is within them.
pub fn faces(carrier: &Carrier) -> Option<(Vec<Face>, Derivation)> {
    let flow = carrier.flow;
    let (stated, is_box) = stated(flow);
    let points = if is_box { Vec::new() } else { sampled(flow) };
    let upright = vec![Vec::new(); flow.drawn];
    let leaning = (!points.is_empty()).then(|| ties(flow, &points)).filter(|it| *it != upright);
    let shapes = leaning.iter().chain([&upright]).filter(|_| !points.is_empty());
    let tries = shapes.flat_map(|ties| ROOMS.map(|room| (ties, Some(room))));
    tries.chain([(&upright, None)]).find_map(|(ties, room)| {
        let each = stated.iter().zip(ties).enumerate().map(|(state, (stated, others))| {
            let around = room.map(|room| {
                let ((low, high), own) =
                    (extent(&points, state, others), extent(&points, state, &[]));
                let by = room * (high - low) + 1e-9 * own.0.abs().max(own.1.abs());
                shortened(widened(near(low, 0.0).hull(near(high, 0.0)), by)).exactly()
            });
            let (low, high) = around.map(|it| (it.lower, it.upper)).unzip();
            let stated = Some(stated).filter(|_| others.is_empty());
            let lower = stated.and_then(|it| it.lower.clone()).into_iter().chain(low).max()?;
            let upper = stated.and_then(|it| it.upper.clone()).into_iter().chain(high).min()?;
            let range =
                Span::from(&Interval::between(lower.round_down(BITS), upper.round_up(BITS)));
            Some(Face { state, others: others.clone(), range: range.lower().hull(range.upper()) })
        });
        let faces: Vec<Face> = each.collect::<Option<_>>()?;
        let proof = carrier.prove(&flow.starts_within(faces.iter().map(Face::exactly)), NODES)?;
        Some((faces, proof))
    })
}

/// The bounds that the first move is given on single states, and whether it is given nothing else.
fn stated(flow: &Flow) -> (Vec<Limits>, bool) {
    let mut stated: Vec<Limits> =
        flow.variables[..flow.drawn].iter().map(|it| it.range.clone()).collect();
    let mut is_box = true;
    for given in &flow.first.given {
        let bound = match flow.graph.node(given.0) {
            Node::Compare(value, relation) => {
                threshold(&flow.graph, *value).map(|it| (it, *relation))
            }
            _ => None,
        };
        let Some(((state, edge, rises), relation)) = bound else {
            is_box = false;
            continue;
        };
        let Limits { lower, upper } = &mut stated[state];
        if (rises || relation == Relation::Equal) && lower.as_ref().is_none_or(|it| *it < edge) {
            *lower = Some(edge.clone());
        }
        if (!rises || relation == Relation::Equal) && upper.as_ref().is_none_or(|it| *it > edge) {
            *upper = Some(edge);
        }
    }
    (stated, is_box)
}

/// Empty if none was found.
fn sampled(flow: &Flow) -> Vec<Vec<f64>> {
    let (mut graph, mut rng) = (flow.graph.clone(), fastrand::Rng::with_seed(0));
    let given = graph.all(flow.first.given.clone());
    let mut sampler = Sampler::new(&graph, &flow.variables[..flow.drawn], given);
    (0..SAMPLES).filter_map(|_| sampler.sample(&mut rng, 0.5)).collect()
}

/// For each state, the multiples of earlier ones that it is tied to over the points, if it is.
fn ties(flow: &Flow, points: &[Vec<f64>]) -> Vec<Vec<(Span, usize)>> {
    let away =
        DMatrix::from_fn(points.len(), flow.drawn, |point, at| points[point][at] - points[0][at]);
    let mean = away.row_mean();
    let moments = away.tr_mul(&away) / points.len() as f64 - mean.tr_mul(&mean);
    let mut ties = regressions(&moments, &Vec::from_iter(0..flow.drawn));
    for (state, others) in ties.iter_mut().enumerate() {
        let [plain, leaning] =
            [&[], &others[..]].map(|it| extent(points, state, it)).map(|(a, b)| b - a);
        if flow.variables[state].values.is_some() || leaning >= THIN * plain {
            others.clear();
        }
    }
    ties
}

/// That of a state less multiples of others.
fn extent(points: &[Vec<f64>], state: usize, others: &[(Span, usize)]) -> (f64, f64) {
    let rest = |point: &Vec<f64>| {
        others.iter().fold(point[state], |rest, (by, other)| rest - ends(*by).0 * point[*other])
    };
    points
        .iter()
        .map(rest)
        .fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)))
}
