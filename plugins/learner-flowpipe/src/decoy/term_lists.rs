//! The terms that a decoy may be given, each with the size that its weight is measured against.

use opacert_model::{Expr, Rational, Relation};
use opacert_numeric::Tape;
use opacert_numeric::decimal::simplest;
use opacert_synthesis::rewrite;

use super::{Cover, Ground, Slot, Term};

/// A decoy may depart from the inputs until each of these steps.
const DEPARTURES: [usize; 6] = [1, 2, 3, 5, 8, 13];
/// A gap that never opens is taken to be this share of its state's extent.
const LEAST_GAP: f64 = 1e-2;
/// With more states, a term joins two only if one of them is the other or tells the secret.
const MOST_CROSSED: usize = 8;
/// An input with more values than this is copied.
const MOST_LEVELS: usize = 16;

/// How far the states of some runs and of their decoys go.
pub struct Extents {
    pub starts: Vec<Vec<f64>>,
    /// Of each state of the secret runs.
    pub ranges: Vec<(f64, f64)>,
    /// The largest gap in each state.
    pub gaps: Vec<f64>,
}

/// Makes the terms, all with weights of zero.
pub struct TermLists<'a, 'b> {
    pub ground: &'a mut Ground<'b>,
    pub covers: &'a [Cover],
    pub extents: &'a Extents,
}

impl TermLists<'_, '_> {
    /// For each state of the start: a share of the way to each end of its limits.
    pub fn squeezes(&mut self) -> Vec<Term> {
        let mut terms = Vec::new();
        for (cover, Cover { nearest, limits, movable, .. }) in self.covers.iter().enumerate() {
            for &state in movable {
                for end in [&limits[state].lower, &limits[state].upper].into_iter().flatten() {
                    let way =
                        self.ground.graph.sum(vec![(-Rational::ONE, nearest[state])], end.clone());
                    let way = rewrite(&mut self.ground.graph, way, &[]);
                    let largest = self.largest_at_start(way);
                    let squeeze =
                        scaled(Slot::Start { cover, state }, largest, vec![(way, largest)]);
                    terms.extend(squeeze.map(|term| Term { is_share: true, ..term }));
                }
            }
        }
        terms
    }

    /// For each state of the start: a constant, and a share of the way to the cover.
    pub fn shifts(&mut self) -> Vec<Term> {
        let mut terms = Vec::new();
        for (cover, Cover { nearest, .. }) in self.covers.iter().enumerate() {
            let mut features = vec![(self.one(), 1.0)];
            for (own, nearest) in self.ground.plant.secret.state.iter().zip(nearest) {
                let way = self.ground.graph.difference(*nearest, *own);
                let way = rewrite(&mut self.ground.graph, way, &[]);
                features.push((way, self.largest_at_start(way)));
            }
            terms.extend(self.of_start(cover, |_| features.clone()));
        }
        terms
    }

    /// For each state of the start: a slope in the secret run's states.
    pub fn slopes(&mut self) -> Vec<Term> {
        let plant = self.ground.plant;
        let offset = |state: usize| {
            let starts = opacert_plant::extent(self.extents.starts.iter().map(|it| it[state]));
            self.offset(plant.secret.state[state], starts)
        };
        let offsets: Vec<_> = plant.states().map(offset).collect();
        let features = |state: usize| match offsets.len() <= MOST_CROSSED {
            true => offsets.clone(),
            false => vec![offsets[state]],
        };
        (0..self.covers.len()).flat_map(|cover| self.of_start(cover, features)).collect()
    }

    /// For each input: the gap in each state, if it gets to that part of the widest. Each gap is
    /// measured against its state's extent. These fade once the decoy has caught up.
    pub fn feedback(&mut self, least: f64) -> Vec<Term> {
        let (plant, Extents { gaps, ranges, .. }) = (self.ground.plant, self.extents);
        let extent = |state: usize| ranges[state].1 - ranges[state].0;
        let size = |state: usize| gaps[state].max(LEAST_GAP * extent(state));
        let share = |state: usize| (size(state) / extent(state)).min(1.0);
        let open = || plant.states().filter(|state| size(*state) > 0.0);
        let widest = open().map(share).fold(0.0, f64::max);
        let gap = |state: usize| {
            (
                self.ground.graph.difference(plant.secret.state[state], plant.decoy.state[state]),
                size(state),
            )
        };
        let features: Vec<_> =
            open().filter(|state| share(*state) >= least * widest).map(gap).collect();
        self.of_inputs(&features)
    }

    /// For each input: a constant.
    pub fn biases(&mut self) -> Vec<Term> {
        let one = self.one();
        self.of_inputs(&[(one, 1.0)])
    }

    /// For each input: a constant, shares of the states, and with a horizon the step.
    pub fn offsets(&mut self) -> Vec<Term> {
        let (plant, extents) = (self.ground.plant, self.extents);
        let mut features = vec![(self.one(), 1.0)];
        if plant.states().len() <= MOST_CROSSED {
            let states = plant.decoy.state.iter().zip(&extents.ranges);
            features.extend(states.map(|(state, range)| self.offset(*state, *range)));
        }
        if let Some(horizon) = plant.problem.horizon {
            let step = self.ground.graph.variable(plant.step());
            features.push(self.offset(step, (0.0, horizon as f64)));
        }
        self.of_inputs(&features)
    }

    /// For each input: a constant during the first few steps. Only a horizon lets a decoy count them.
    pub fn departures(&mut self) -> Vec<Term> {
        let (plant, one) = (self.ground.plant, self.one());
        let graph = &mut self.ground.graph;
        let until = |end: usize| {
            let step = graph.variable(plant.step());
            let left = graph.sum(vec![(-Rational::ONE, step)], (end as i64 - 1).into());
            let (is_early, zero) =
                (graph.compare(left, Relation::AtLeast), graph.constant(Rational::ZERO));
            (graph.choose(is_early, one, zero), 1.0)
        };
        let ends = DEPARTURES.into_iter().filter(|end| plant.problem.horizon > Some(*end));
        let features: Vec<_> = ends.map(until).collect();
        self.of_inputs(&features)
    }

    fn one(&mut self) -> Expr {
        self.ground.graph.constant(Rational::ONE)
    }

    /// A value less about the middle of its range, and how large that gets.
    fn offset(&mut self, value: Expr, (low, high): (f64, f64)) -> (Expr, f64) {
        let middle = simplest(0.6 * low + 0.4 * high, 0.4 * low + 0.6 * high);
        (self.ground.graph.sum(vec![(Rational::ONE, value)], -middle), 0.5 * (high - low))
    }

    fn largest_at_start(&self, value: Expr) -> f64 {
        let mut tape = Tape::new(&self.ground.graph, [value.0]);
        self.extents.starts.iter().map(|it| tape.run(it).value(0).abs()).fold(0.0, f64::max)
    }

    fn of_start(&self, cover: usize, features: impl Fn(usize) -> Vec<(Expr, f64)>) -> Vec<Term> {
        let plant = self.ground.plant;
        let of_state = |state: usize| {
            let room = self.covers[cover].limits[state].finite();
            let room = room.map_or(plant.width(state), |it| it.width().to_f64());
            scaled(Slot::Start { cover, state }, room, features(state))
        };
        self.covers[cover].movable.iter().copied().flat_map(of_state).collect()
    }

    fn of_inputs(&self, features: &[(Expr, f64)]) -> Vec<Term> {
        let plant = self.ground.plant;
        let is_free = |input: &usize| {
            let levels = plant.variables[*input].values.as_ref();
            plant.is_hidden(*input) && levels.is_none_or(|it| it.len() <= MOST_LEVELS)
        };
        let of_input = |input: usize| {
            let (lower, upper) = plant.ranges[input];
            scaled(Slot::Input(input), upper - lower, features.to_vec())
        };
        plant.inputs().filter(is_free).flat_map(of_input).collect()
    }
}

/// Leaves out the features that do not vary, and all of them for a slot with no room.
fn scaled(slot: Slot, room: f64, features: Vec<(Expr, f64)>) -> impl Iterator<Item = Term> {
    let term = move |(feature, largest): (Expr, f64)| Term {
        slot,
        feature,
        size: room / largest,
        weight: 0.0,
        is_share: false,
    };
    features.into_iter().map(term).filter(|term| term.size.is_normal())
}
