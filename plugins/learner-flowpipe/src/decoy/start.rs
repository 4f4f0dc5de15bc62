//! Where a decoy starts. Clamps keep it in its cover exactly, whatever the weights are.

use opacert_lp::Affine;
use opacert_model::{Cond, Expr, Graph, Limits, Rational, Relation};
use opacert_numeric::Tape;
use opacert_numeric::decimal::significant;
use opacert_plant::TOUCH;
use opacert_synthesis::{power_of_ten_below, rewrite, rewrite_all};

use super::{Bounds, Ground, OfSlot, Slot};

/// The most by which a strict edge is passed, as a share of the extent of the starts.
const INSET: f64 = 1e-3;
/// How many states may give way to one sloping side.
const MOST_MOVED: usize = 3;

/// A convex part of the states at which a decoy may start.
#[derive(Clone)]
pub struct Cover {
    /// Of each state. They include their ends.
    pub limits: Vec<Limits>,
    /// The states that may take any value of an interval.
    pub movable: Vec<usize>,
    /// Functions of the decoy's states that must be at least zero, and are not at some secret start.
    slopes: Vec<Affine>,
    /// The point of the cover that is nearest to the secret run's start.
    pub nearest: Vec<Expr>,
}

impl Cover {
    /// `starts` are some of the secret starts.
    pub fn new(ground: &mut Ground, set: Cond, starts: &[Vec<f64>]) -> Self {
        let (plant, mut graph) = (ground.plant, std::mem::take(&mut ground.graph));
        let bounds = Bounds::of(plant, &mut graph, set, plant.twin(0));
        let limits: Vec<_> = plant.states().map(|state| closed(ground, &bounds, state)).collect();
        let is_movable =
            |it: &usize| bounds.levels[*it].is_none() && limits[*it].as_point().is_none();
        let movable = plant.states().filter(is_movable).collect();
        let mut cover = Self { limits, movable, slopes: Vec::new(), nearest: Vec::new() };
        for (mut side, is_strict) in bounds.slopes {
            let state = cover.moved_in(ground, &mut graph, plant.secret.state.clone());
            let room = value_at(ground, &mut graph, &side, &state);
            let mut room = Tape::new(&graph, [room.0]);
            let depth = starts.iter().map(|it| -room.run(it).value(0)).fold(f64::MIN, f64::max);
            let span = side.row().span(|variable| plant.width(variable));
            if is_strict && depth > -TOUCH * span {
                let depth = if depth > TOUCH * span { depth } else { span };
                side.constant = &side.constant - inset(depth);
                cover.slopes.push(side);
            } else if depth > TOUCH * span {
                cover.slopes.push(side);
            }
        }
        cover.nearest = cover.moved_in(ground, &mut graph, plant.secret.state.clone());
        ground.graph = graph;
        cover
    }

    /// Clamps each state, and then meets each sloping side by moving one state after another as far
    /// as its limits allow, the unseen ones first.
    fn moved_in(&self, ground: &Ground, graph: &mut Graph, wanted: Vec<Expr>) -> Vec<Expr> {
        let (plant, starts) = (ground.plant, &ground.secret_starts);
        let wanted = rewrite_all(graph, &wanted, &[]).into_iter().zip(&self.limits);
        let mut values: Vec<_> = wanted.map(|(it, into)| starts.clamp(graph, it, into)).collect();
        let seen = graph.variables_in(plant.secret.outputs.iter().map(|output| output.0));
        for side in &self.slopes {
            let mut movable: Vec<_> = side.weights.keys().map(|it| it - plant.twin(0)).collect();
            movable.retain(|state| self.movable.contains(state));
            movable.sort_by_key(|state| seen.contains(state));
            for state in movable.into_iter().take(MOST_MOVED) {
                let (room, weight) =
                    (value_at(ground, graph, side, &values), &side.weights[&plant.twin(state)]);
                let lack = graph.negated(room);
                let lack = positive_part(ground, graph, lack);
                let terms = vec![(Rational::ONE, values[state]), (Rational::ONE / weight, lack)];
                let moved = graph.sum(terms, Rational::ZERO);
                let moved = rewrite(graph, moved, &[]);
                values[state] = starts.clamp(graph, moved, &self.limits[state]);
            }
        }
        values
    }
}

fn value_at(ground: &Ground, graph: &mut Graph, side: &Affine, state: &[Expr]) -> Expr {
    let first = ground.plant.twin(0);
    let terms = side.weights.iter().map(|(at, weight)| (weight.clone(), state[at - first]));
    let value = graph.sum(terms.collect(), side.constant.clone());
    rewrite(graph, value, &[])
}

fn positive_part(ground: &Ground, graph: &mut Graph, value: Expr) -> Expr {
    let (value, from_zero) =
        (rewrite(graph, value, &[]), Limits { lower: Some(Rational::ZERO), upper: None });
    ground.secret_starts.clamp(graph, value, &from_zero)
}

fn inset(extent: f64) -> Rational {
    significant(power_of_ten_below(INSET * extent), 1)
}

/// A state's limits with strict ends moved inward, and those of a mode on its values.
fn closed(ground: &Ground, bounds: &Bounds, state: usize) -> Limits {
    let extents = [&bounds.limits[state], &ground.secret_starts.limits[state]]
        .map(|limits| limits.finite().map_or(0.0, |it| it.width().to_f64()));
    let extent =
        extents.into_iter().filter(|it| *it > 0.0).fold(ground.plant.width(state), f64::min);
    let [low, high] =
        bounds.is_strict[state].map(|it| if it { inset(extent) } else { Rational::ZERO });
    let Limits { lower, upper } = bounds.limits[state].clone();
    let limits = Limits { lower: lower.map(|it| it + low), upper: upper.map(|it| it - high) };
    let Some(levels) = &bounds.levels[state] else { return limits };
    let inside = || levels.iter().filter(|level| limits.contains(level)).cloned();
    Limits { lower: inside().min(), upper: inside().max() }
}

/// The nearest point of the nearest cover, plus that cover's terms.
pub fn in_nearest(
    ground: &Ground,
    graph: &mut Graph,
    covers: &[Cover],
    change: OfSlot,
) -> Vec<Expr> {
    let mut chosen: Option<(Vec<Expr>, Expr)> = None;
    for (index, cover) in covers.iter().enumerate() {
        let changes: Vec<_> = ground
            .plant
            .states()
            .map(|state| change(graph, Slot::Start { cover: index, state }))
            .collect();
        let mut start = cover.nearest.clone();
        if changes.iter().any(|it| graph.as_constant(*it).is_none_or(|it| !it.is_zero())) {
            let add =
                |(a, b)| graph.sum(vec![(Rational::ONE, a), (Rational::ONE, b)], Rational::ZERO);
            let wanted = start.into_iter().zip(changes).map(add).collect();
            start = cover.moved_in(ground, graph, wanted);
        }
        let mut way = distance(ground, graph, &cover.nearest);
        if let Some((others, least)) = chosen {
            let is_nearer = graph.relate(least, Relation::Above, way);
            start
                .iter_mut()
                .zip(others)
                .for_each(|(own, it)| *own = graph.choose(is_nearer, *own, it));
            way = graph.min(vec![way, least]);
        }
        chosen = Some((start, way));
    }
    chosen.map_or_else(
        || ground.plant.secret.state.clone(),
        |(start, _)| rewrite_all(graph, &start, &[]),
    )
}

/// From the secret run's start, summed over the states in shares of their ranges.
fn distance(ground: &Ground, graph: &mut Graph, to: &[Expr]) -> Expr {
    let plant = ground.plant;
    let term = |state: usize| {
        let way = graph.difference(to[state], plant.secret.state[state]);
        let back = graph.negated(way);
        let parts = [way, back].map(|it| (Rational::ONE, positive_part(ground, graph, it)));
        (significant(plant.width(state).recip(), 2), graph.sum(parts.into(), Rational::ZERO))
    };
    let terms = plant.states().map(term).collect();
    graph.sum(terms, Rational::ZERO)
}
