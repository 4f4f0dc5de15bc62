//! A box around the starts of a flow.

use opacert_kernel::Derivation;
use opacert_kernel::flow::Span;
use opacert_model::{Interval, Limits, Node, Relation};
use opacert_numeric::{Sampler, threshold};

use super::carrier::Carrier;
use super::numbers::{near, shortened, widened};

const SAMPLES: usize = 256;
/// The room around the samples, as shares of their extent, until one is proved enough.
const ROOMS: [f64; 3] = [0.03, 0.3, 3.0];
const NODES: u64 = 2000;
/// Stated ends are kept to this many bits, so that a start on a wall is hardly beyond it.
const BITS: usize = 46;

/// A range for each state that is drawn, and the proof that every start is within them.
pub fn ranges(carrier: &Carrier) -> Option<(Vec<Span>, Derivation)> {
    let flow = carrier.flow;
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
    let extents = if is_box { Vec::new() } else { sampled(carrier) };
    let rooms = ROOMS.into_iter().filter(|_| !extents.is_empty()).map(Some).chain([None]);
    rooms.into_iter().find_map(|room| {
        let each = stated.iter().enumerate().map(|(state, Limits { lower, upper })| {
            let around = room.map(|room| {
                let (low, high) = extents[state];
                let by = room * (high - low) + 1e-9 * low.abs().max(high.abs());
                shortened(widened(near(low, 0.0).hull(near(high, 0.0)), by)).exactly()
            });
            let (low, high) = around.map(|it| (it.lower, it.upper)).unzip();
            let lower = lower.iter().cloned().chain(low).max()?.round_down(BITS);
            let upper = upper.iter().cloned().chain(high).min()?.round_up(BITS);
            let range = Span::from(&Interval::between(lower, upper));
            Some(range.lower().hull(range.upper()))
        });
        let ranges: Vec<Span> = each.collect::<Option<_>>()?;
        let exact: Vec<Interval> = ranges.iter().map(|range| range.exactly()).collect();
        Some((ranges, carrier.prove(&flow.starts_within(&exact), NODES)?))
    })
}

/// The extent of each state over some starts. Empty if none was found.
fn sampled(carrier: &Carrier) -> Vec<(f64, f64)> {
    let (flow, mut rng) = (carrier.flow, fastrand::Rng::with_seed(0));
    let mut graph = flow.graph.clone();
    let given = graph.all(flow.first.given.clone());
    let mut sampler = Sampler::new(&graph, &flow.variables[..flow.drawn], given);
    let points = (0..SAMPLES).filter_map(|_| sampler.sample(&mut rng, 0.5));
    let boxes = points.map(|point| point.into_iter().map(|it| (it, it)).collect::<Vec<_>>());
    let both = |a: Vec<(f64, f64)>, b: Vec<(f64, f64)>| {
        a.iter().zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))).collect()
    };
    boxes.reduce(both).unwrap_or_default()
}
