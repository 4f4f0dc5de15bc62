//! The parts of the non-secret set that a decoy might use. Each is convex if possible.

use fastrand::Rng;
use opacert_lp::Affine;
use opacert_model::{Cond, Expr, Graph, Node, Rational, Relation};
use opacert_numeric::decimal::simplest;
use opacert_numeric::{Region, Sampler, conjuncts};
use opacert_plant::extent;

use crate::algebra::convex_pieces;
use crate::plant::PlantPair;
use crate::tuning::NOISE;

const MOST_PIECES: usize = 64;
const MOST_COVERS: usize = 4;
const SECRET_SAMPLES: usize = 100;
const DECOY_SAMPLES: usize = 24;
/// A set with several modes is easily missed, and a piece that seems empty is never used.
const FIRST_TRIES: usize = 6;
/// How far beyond the sampled secret states a half-space begins, as a share of their spread.
const CLEARANCE: f64 = 0.01;

/// The covers for these starts, the nearest first. Where the initial set offers a choice of places
/// for the telling states, no clamp leads into it, so its pieces come next.
pub fn covers(plant: &PlantPair, graph: &mut Graph, starts: Cond, seed: u64) -> Vec<Cond> {
    let (whole, telling) = (plant.decoy.on_its_side, plant.telling_states());
    let is_telling = |it: usize| !plant.is_discrete(it) && telling.contains(&(it - plant.twin(0)));
    let mut choices = conjuncts(graph, plant.decoy.may_start);
    choices.retain(|part| {
        matches!(Region::of(graph, *part), Region::Any(_))
            && !conjuncts(graph, whole).contains(part)
            && graph.variables_in([part.0]).into_iter().any(is_telling)
    });
    let mut covers = parts_of(whole, plant, graph, starts, seed);
    if !choices.is_empty() && !plant.masks() {
        let within = graph.all([vec![whole], choices].concat());
        covers.extend(parts_of(within, plant, graph, starts, seed));
    }
    covers
}

fn parts_of(
    whole: Cond,
    plant: &PlantPair,
    graph: &mut Graph,
    starts: Cond,
    seed: u64,
) -> Vec<Cond> {
    let is_curved = |id| matches!(graph.node(id), Node::Compare(value, _) if Affine::of(graph, *value).is_none());
    let is_curved = graph.reachable([whole.0]).into_iter().any(is_curved);
    let mut pieces = convex_pieces(graph, whole, MOST_PIECES);
    let telling = plant.telling_states();
    if pieces.len() == 1 && !is_curved && !telling.iter().any(|state| plant.is_discrete(*state)) {
        return pieces;
    }
    let mut rng = Rng::with_seed(seed);
    let mut sample = |graph: &Graph, set: Cond, count: usize| -> Vec<Vec<f64>> {
        let mut sampler = Sampler::new(graph, &plant.variables, set);
        let Some(first) = (0..FIRST_TRIES).find_map(|_| sampler.sample(&mut rng, 0.5)) else {
            return Vec::new();
        };
        [first].into_iter().chain((1..count).map_while(|_| sampler.sample(&mut rng, 0.5))).collect()
    };
    let hidden = if plant.masks() {
        graph.all(vec![plant.window[0], plant.secret.on_its_side])
    } else {
        starts
    };
    let secret = sample(graph, hidden, SECRET_SAMPLES);
    if is_curved {
        let sides = telling.iter().flat_map(|state| {
            half_spaces(graph, plant.decoy.state[*state], secret.iter().map(|point| point[*state]))
        });
        let sides: Vec<Cond> = sides.collect();
        pieces = sides.into_iter().map(|side| graph.all(vec![side, whole])).collect();
    }
    let distance = |x: &Vec<f64>, decoy: &Vec<f64>| -> f64 {
        telling.iter().map(|it| (x[*it] - decoy[plant.twin(*it)]).abs() / plant.width(*it)).sum()
    };
    let allowed = if plant.masks() { plant.decoy.is_state } else { plant.decoy.may_start };
    let mut ranked: Vec<(f64, Cond)> = Vec::new();
    for cover in pieces {
        let usable = graph.all(vec![allowed, cover]);
        let decoys = sample(graph, usable, DECOY_SAMPLES);
        let nearest = |x| extent(decoys.iter().map(|decoy| distance(x, decoy))).0;
        if !decoys.is_empty() {
            let cover = with_modes_pinned(plant, graph, cover, &decoys);
            ranked.push((secret.iter().map(nearest).sum(), cover));
        }
    }
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut covers: Vec<Cond> = ranked.iter().take(MOST_COVERS).map(|(_, cover)| *cover).collect();
    if covers.is_empty() || is_curved || plant.masks() && covers.len() > 1 {
        covers.push(whole);
    }
    covers
}

/// The cover, with an equality for each mode that it mentions and that has one value at all the
/// points. Unlike `m > 0`, that tells a linear program where to go.
fn with_modes_pinned(
    plant: &PlantPair,
    graph: &mut Graph,
    cover: Cond,
    points: &[Vec<f64>],
) -> Cond {
    let mut parts = Vec::new();
    for variable in graph.variables_in([cover.0]) {
        let is_taken = |level: &&Rational| {
            points.iter().all(|point| {
                (point[variable] - level.to_f64()).abs() <= NOISE * plant.width(variable)
            })
        };
        if let Some(level) = plant.variables[variable].values.iter().flatten().find(is_taken) {
            let (mode, level) = (graph.variable(variable), graph.constant(level.clone()));
            parts.push(graph.relate(mode, Relation::Equal, level));
        }
    }
    parts.push(cover);
    graph.all(parts)
}

/// That a variable is above all the values, and that it is below them.
fn half_spaces(graph: &mut Graph, variable: Expr, values: impl Iterator<Item = f64>) -> Vec<Cond> {
    let (least, most) = extent(values);
    if least >= most {
        return Vec::new();
    }
    let room = CLEARANCE * (most - least);
    let [top, bottom] =
        [most + room, least - 2.0 * room].map(|from| graph.constant(simplest(from, from + room)));
    vec![
        graph.relate(variable, Relation::AtLeast, top),
        graph.relate(bottom, Relation::AtLeast, variable),
    ]
}
