//! What makes a catalogue valid: each secret run stays in the tube of one of its runs.

use super::flowpipe::{declare_step, flow, followed};
use crate::{
    Catalogue, Cond, Evaluation, Expr, FixedRun, Flow, Graph, Id, Instance, Interval, Move, Norm,
    Notion, Obligation, PRECISION, Problem, Query, Tubes,
};

/// The precision of a run grows with its steps up to so many, and the work with its square.
const MOST_PRECISE_STEPS: usize = 512;

impl Catalogue {
    /// Why the problem can have none, if so.
    pub fn obstacle(problem: &Problem) -> Option<&'static str> {
        if problem.notion != Notion::InitialState {
            Some("its notion is not `initial-state`")
        } else if problem.horizon.is_none() {
            Some("it has no horizon")
        } else {
            problem.observed.contains(&true).then_some("it has an observed input")
        }
    }

    pub(super) fn obligation(&self, problem: &Problem) -> Query {
        assert_eq!(Self::obstacle(problem), None, "a catalogue must suit its problem");
        let mut alike = problem.clone();
        alike.dynamics = alike.graph.with_like_products(&problem.dynamics);
        let mut it = Instance::new(&alike);
        let (x, u) = (it.declare(&problem.states, ""), it.declare(&problem.inputs, ""));
        declare_step(&mut it);
        let (start, next) = (it.is_secret_start(&x), it.next(&x, &u));
        let allowed = [it.in_window(&x), it.is_input(&x, &u), it.in_window(&next)];
        let [first, step] = [(&[start][..], x), (&allowed, next)].map(|(given, next)| Move {
            seen: it.outputs(&next),
            ..Move::new(&it.graph, given, next, &[])
        });
        let tubes = Some(self.tubes(problem));
        followed(Obligation::DecoyExists, Flow { tubes, ..flow(it, first, step) })
    }

    /// Each run counts for as long as interval arithmetic shows that a decoy may make it.
    pub fn tubes(&self, problem: &Problem) -> Tubes {
        let moves = DecoyMoves::of(problem);
        let (centres, are_whole): (_, Vec<bool>) = self
            .decoys
            .iter()
            .map(|run| moves.outputs_along(run, problem.horizon.unwrap_or(0)))
            .unzip();
        Tubes {
            centres,
            radii: (0..problem.outputs.len()).map(|at| problem.precision_of(at)).collect(),
            most_squares: (problem.norm == Norm::Euclidean).then(|| problem.delta.pow(2)),
            are_whole: !are_whole.contains(&false),
        }
    }
}

/// A decoy's start and its step, over the states and then the inputs.
struct DecoyMoves {
    graph: Graph,
    /// Each with whether it is allowed, the state that it leads to, and that state's outputs.
    moves: [(Cond, Vec<Expr>, Vec<Expr>); 2],
    sizes: (usize, usize),
}

impl DecoyMoves {
    fn of(problem: &Problem) -> Self {
        let mut it = Instance::new(problem);
        let (x, u) = (it.declare(&problem.states, ""), it.declare(&problem.inputs, ""));
        let (start, next) = (it.is_decoy_start(&x), it.next(&x, &u));
        let step = vec![it.is_input(&x, &u), it.is_state(&next)];
        let moves = [(start, x), (it.graph.all(step), next)].map(|(allowed, next)| {
            let outputs = it.outputs(&next);
            (allowed, next, outputs)
        });
        Self { graph: it.graph, moves, sizes: (problem.states.len(), problem.inputs.len()) }
    }

    /// The outputs for as long as the run is shown to be allowed, and whether it surely ends there.
    fn outputs_along(&self, run: &FixedRun, horizon: usize) -> (Vec<Vec<Interval>>, bool) {
        let fits = run.inputs.iter().all(|input| input.len() == self.sizes.1);
        assert!(fits && run.start.len() == self.sizes.0, "one entry per state and input");
        let inputs = &run.inputs[..run.inputs.len().min(horizon)];
        // Intervals lose a bit or two at each step, even where the runs contract.
        let precision = PRECISION + 2 * inputs.len().min(MOST_PRECISE_STEPS);
        let mut point: Vec<Interval> = run.start.iter().cloned().map(Interval::point).collect();
        let mut outputs = Vec::new();
        for input in [None].into_iter().chain(inputs.iter().map(Some)) {
            let (allowed, next, seen) = &self.moves[usize::from(input.is_some())];
            point.extend(input.into_iter().flatten().cloned().map(Interval::point));
            let roots: Vec<Id> =
                next.iter().chain(seen).map(|it| it.0).chain([allowed.0]).collect();
            let found = Evaluation::new(&self.graph, &roots, &point, precision);
            let values = |of: &[Expr], bits| -> Option<Vec<Interval>> {
                of.iter().map(|it| Some(found.value(*it)?.clone().shortened(bits))).collect()
            };
            match (found.truth(*allowed), values(next, precision), values(seen, PRECISION)) {
                (Some(true), Some(next), Some(seen)) => {
                    point = next;
                    outputs.push(seen);
                }
                (truth, ..) => return (outputs, truth == Some(false)),
            }
        }
        (outputs, true)
    }
}
