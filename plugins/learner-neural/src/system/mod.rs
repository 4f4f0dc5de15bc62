//! What the learner works out about a problem before it trains anything.

mod axis;
pub mod conditions;
mod piece;
mod runs;

use std::ops::Range;

use opacert_lp::Affine;
use opacert_model::{Cond, Expr, Graph, Instance, Interval, Problem, Rational};
use opacert_numeric::decimal::significant;
use opacert_plant::typical_slopes;

pub use axis::Axis;
pub use piece::{Clamp, Piece};
pub use runs::RunPool;

use crate::frame::normalised;
use crate::tuning::INSET;
use conditions::{measured, unfolded};

/// The entries of a point: a certificate's variables, and then the outputs of a network.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub states: usize,
    pub inputs: usize,
}

impl Layout {
    pub fn input_range(self) -> Range<usize> {
        self.states..self.states + self.inputs
    }

    pub fn decoy(self, state: usize) -> usize {
        self.states + self.inputs + state
    }

    pub fn step(self) -> usize {
        self.decoy(self.states)
    }

    pub fn output(self, index: usize) -> usize {
        self.step() + 1 + index
    }

    pub fn size(self) -> usize {
        self.output(self.states.max(self.inputs))
    }
}

/// The problem's sets, each with all that the obligations add to it.
#[derive(Clone, Copy, Debug)]
pub struct Sets {
    pub state: Cond,
    pub window: Cond,
    pub input: Cond,
    pub secret_start: Cond,
    pub decoy_start: Cond,
    pub public: Cond,
    pub non_secret: Cond,
}

impl Sets {
    fn map(self, mut change: impl FnMut(Cond) -> Cond) -> Self {
        Self {
            state: change(self.state),
            window: change(self.window),
            input: change(self.input),
            secret_start: change(self.secret_start),
            decoy_start: change(self.decoy_start),
            public: change(self.public),
            non_secret: change(self.non_secret),
        }
    }
}

pub struct System {
    pub problem: Problem,
    pub layout: Layout,
    /// Over the states and the inputs.
    pub graph: Graph,
    pub dynamics: Vec<Expr>,
    pub outputs: Vec<Expr>,
    pub exact: Sets,
    /// The sets with margins that do not depend on units.
    pub measured: Sets,
    /// The declared ranges of the states and the inputs.
    pub whole: Piece,
    /// The values that X and U leave to each state and input.
    pub axes: Vec<Axis>,
    /// The bounds of each state over the starts that need a decoy.
    pub start_hull: Vec<Interval>,
    /// The bounds of a point's entries, up to and with `step`.
    pub bounds: Vec<(f64, f64)>,
    /// Which of those entries take only some separate values.
    pub discrete: Vec<bool>,
    /// For each state and input, about how far the decoy's may be from the secret run's.
    pub leeway: Vec<f64>,
    pub insets: Vec<Rational>,
    /// Which states never change.
    pub constant: Vec<bool>,
}

impl System {
    /// `None` if there is plainly no state, input or secret start.
    pub fn new(problem: Problem) -> Option<Self> {
        let layout = Layout { states: problem.states.len(), inputs: problem.inputs.len() };
        let mut it = Instance::new(&problem);
        let (x, u) = (it.declare(&problem.states, ""), it.declare(&problem.inputs, ""));
        let secret = it.set(problem.sets.secret, &x);
        let sets = Sets {
            state: it.is_state(&x),
            window: it.in_window(&x),
            input: it.is_input(&x, &u),
            secret_start: it.is_secret_start(&x),
            decoy_start: it.is_decoy_start(&x),
            public: it.graph.not(secret),
            non_secret: it.set(problem.sets.non_secret, &x),
        };
        let (dynamics, outputs) = (it.next(&x, &u), it.outputs(&x));
        let whole = Piece::whole(it.variables.iter().map(|variable| variable.range.clone()));
        let mut graph = it.graph;
        let exact = sets.map(|set| unfolded(&mut graph, set));

        let allowed = graph.all(vec![exact.state, exact.input]);
        let axes = shadows(&mut graph, &whole, allowed)?;
        let window = shadows(&mut graph, &whole, exact.window)?;
        let starts = shadows(&mut graph, &whole, exact.secret_start)?;
        let keeps = |(next, now): (&Expr, &Expr)| conditions::flattened(&mut graph, *next) == *now;
        let constant: Vec<bool> = dynamics.iter().zip(&x).map(keeps).collect();

        let ranges: Vec<(f64, f64)> = axes.iter().map(float_hull).collect();
        let secret_run = (0..layout.states)
            .map(|state| float_hull(if constant[state] { &starts[state] } else { &window[state] }));
        let mut bounds: Vec<(f64, f64)> = secret_run.collect();
        bounds.extend([&ranges[layout.input_range()], &ranges[..layout.states]].concat());
        bounds.push((0.0, problem.horizon.unwrap_or(0) as f64));
        let finite = axes.iter().chain(&axes[..layout.states]).map(Axis::is_finite);
        let leeway = leeway(&problem, &graph, &outputs, &ranges);
        Some(Self {
            measured: exact.map(|set| measured(&mut graph, set, &ranges)),
            discrete: finite.chain([true]).collect(),
            start_hull: starts[..layout.states].iter().map(Axis::hull).collect(),
            insets: leeway.iter().map(|leeway| significant(INSET * leeway, 1)).collect(),
            problem,
            layout,
            graph,
            dynamics,
            outputs,
            exact,
            whole,
            axes,
            bounds,
            leeway,
            constant,
        })
    }

    /// The middle of an entry's bounds.
    pub fn centre(&self, entry: usize) -> f64 {
        self.bounds[entry].0.midpoint(self.bounds[entry].1)
    }

    /// Half the width of an entry's bounds.
    pub fn radius(&self, entry: usize) -> f64 {
        (self.bounds[entry].1 - self.bounds[entry].0) / 2.0
    }

    /// Those of the entries that can vary, each scaled to run from −1 to 1.
    pub fn normalised(&self, entries: impl Iterator<Item = usize>) -> impl Iterator<Item = Affine> {
        let varying = entries.filter(|entry| self.radius(*entry) > 0.0);
        varying
            .map(|entry| normalised(&Affine::term(entry), self.centre(entry), self.radius(entry)))
    }

    /// The allowed value of an entry that is nearest to `value`.
    pub fn snap(&self, entry: usize, value: f64) -> f64 {
        let value = value.clamp(self.bounds[entry].0, self.bounds[entry].1);
        if entry == self.layout.step() {
            return value.round();
        }
        match &self.axes[entry % self.axes.len()].0[..] {
            [_] => value,
            spans => (spans.iter())
                .map(|span| value.clamp(span.lower.to_f64(), span.upper.to_f64()))
                .min_by(|a, b| (a - value).abs().total_cmp(&(b - value).abs()))
                .unwrap_or(value),
        }
    }
}

fn float_hull(axis: &Axis) -> (f64, f64) {
    (axis.hull().lower.to_f64(), axis.hull().upper.to_f64())
}

/// For each variable, values that include all that it takes in a set.
fn shadows(graph: &mut Graph, whole: &Piece, set: Cond) -> Option<Vec<Axis>> {
    let regions = whole.pieces(graph, set, &vec![Rational::ZERO; whole.axes.len()]);
    let shadow = |variable: usize| {
        Axis::union(regions.iter().flat_map(|region| region.axes[variable].0.clone()).collect())
    };
    (!regions.is_empty()).then(|| (0..whole.axes.len()).map(shadow).collect())
}

/// Half of each range, or less where that much would show in an output.
fn leeway(problem: &Problem, graph: &Graph, outputs: &[Expr], ranges: &[(f64, f64)]) -> Vec<f64> {
    let radius = |(low, high): &(f64, f64)| if high > low { (high - low) / 2.0 } else { 1.0 };
    let mut leeway: Vec<f64> = ranges.iter().map(radius).collect();
    for (index, output) in outputs.iter().enumerate() {
        let precision = problem.precision_of(index).to_f64();
        for (leeway, slope) in leeway.iter_mut().zip(typical_slopes(graph, *output, ranges)) {
            if (precision / slope).is_normal() {
                *leeway = leeway.min(precision / slope);
            }
        }
    }
    leeway
}
