//! The problem laid out for a secret run and its decoy, over the variables of a certificate.

use std::ops::Range;

use opacert_model::{
    ClosedLoop, Cond, Condition, Expr, Graph, Instance, Interval, Node, Notion, Obligation,
    Problem, Rational, Stage, Variable,
};
use opacert_numeric::{conjuncts, listed_values};
use opacert_plant::{Run, boxed};

use crate::algebra::{at_most, range_of, rewrite_all, rewrite_condition};

/// The variables are the states, the inputs, the decoy's states and `step`. Whatever describes
/// the decoy takes the variables of the inputs for the decoy's own.
#[derive(Clone)]
pub struct PlantPair {
    pub problem: Problem,
    pub graph: Graph,
    /// Each has both ends: where a state lacks a bound, it has one that is usual for its runs.
    pub variables: Vec<Variable>,
    /// The states whose usual ranges the barrier is to include, so that both runs must keep to them.
    fenced: Vec<usize>,
    /// Each variable's range in floats.
    pub ranges: Vec<(f64, f64)>,
    pub input: Vec<Expr>,
    pub secret: Side,
    pub decoy: Side,
    /// The secret run's state is in the window, and its next state is.
    pub window: [Cond; 2],
    /// For each state, the states and inputs that its next value depends on.
    pub reads: Vec<Vec<usize>>,
    /// Whether the two sides have been changed, so that they are no longer copies of the problem.
    pub is_lopsided: bool,
    /// Secret runs that random inputs would seldom give. Starts that have any are not to be cut in two.
    pub known_runs: Vec<Run>,
}

/// One of the two copies of the system.
#[derive(Clone)]
pub struct Side {
    pub state: Vec<Expr>,
    pub next: Vec<Expr>,
    pub outputs: Vec<Expr>,
    pub may_start: Cond,
    pub is_state: Cond,
    pub is_input: Cond,
    /// In the secret set for the secret run, and in the non-secret set for the decoy.
    pub on_its_side: Cond,
}

impl Side {
    fn new(it: &mut Instance, state: &[Expr], input: &[Expr], start: Cond, side: Cond) -> Self {
        let values = [it.next(state, input), it.outputs(state)];
        let sets = [start, it.is_state(state), it.is_input(state, input), it.set(side, state)];
        let [next, outputs] = values.map(|values| rewrite_all(&mut it.graph, &values, &[]));
        let [may_start, is_state, is_input, on_its_side] =
            sets.map(|set| rewrite_condition(&mut it.graph, set, &[]));
        Self { state: state.to_vec(), next, outputs, may_start, is_state, is_input, on_its_side }
    }
}

impl PlantPair {
    pub fn new(problem: Problem) -> Self {
        let mut it = Instance::new(&problem);
        let x = it.declare(&problem.states, "");
        let u = it.declare(&problem.inputs, "");
        let x_hat = it.declare(&problem.states, "_hat");
        let last = Rational::from(problem.horizon.unwrap_or(0) as i64);
        let range = Interval::between(Rational::ZERO, last);
        it.declare(&[Variable::within("step", range)], "");

        let starts = [it.is_secret_start(&x), it.is_decoy_start(&x_hat)];
        let secret = Side::new(&mut it, &x, &u, starts[0], problem.sets.secret);
        let decoy = Side::new(&mut it, &x_hat, &u, starts[1], problem.sets.non_secret);
        let window = [&x, &secret.next].map(|state| {
            let inside = it.in_window(state);
            rewrite_condition(&mut it.graph, inside, &[])
        });
        let (graph, mut variables) = (it.graph, boxed(&problem, &it.variables));
        for set in [secret.is_state, secret.is_input, decoy.is_state] {
            for (index, values) in
                conjuncts(&graph, set).into_iter().filter_map(|part| listed_values(&graph, part))
            {
                variables[index].values = Some(values);
            }
        }
        Self {
            ranges: variables.iter().map(|variable| variable.range.to_f64()).collect(),
            fenced: Vec::new(),
            is_lopsided: false,
            known_runs: Vec::new(),
            reads: secret.next.iter().map(|next| graph.variables_in([next.0])).collect(),
            problem,
            graph,
            variables,
            input: u,
            secret,
            decoy,
            window,
        }
    }

    /// The same plant with a fence, if it has states without bounds. A barrier that is found within
    /// their usual ranges may fail beyond them, and a nonlinear term is hard to bound there. The fence
    /// is round the states that such terms depend on, or else round all.
    pub fn with_fence(&self) -> Option<Self> {
        let (graph, Side { next, outputs, .. }) = (&self.graph, &self.secret);
        let nodes = graph.reachable(next.iter().chain(outputs).map(|value| value.0)).into_iter();
        let is_affine = |id: &_| {
            matches!(graph.node(*id), Node::Constant(_) | Node::Variable(_) | Node::Sum(..))
        };
        let mut open = graph.variables_in(nodes.filter(|id| !is_affine(id)));
        let mut fenced = Vec::new();
        while let Some(state) = open.pop() {
            if self.states().contains(&state) && !fenced.contains(&state) {
                fenced.push(state);
                open.extend(&self.reads[state]);
            }
        }
        let is_free = |state: &usize| !self.problem.states[*state].range.is_finite();
        fenced.retain(is_free);
        if fenced.is_empty() {
            fenced.extend(self.states().filter(is_free));
        }
        fenced.sort_unstable();
        (!fenced.is_empty()).then(|| Self { fenced, ..self.clone() })
    }

    /// Formulas that are at or below zero where a state is within the fence.
    pub fn past_fence(&self, graph: &mut Graph, state: &[Expr]) -> Vec<Expr> {
        let mut excesses = Vec::new();
        for &at in &self.fenced {
            let (own, usual) = (&self.problem.states[at].range, self.variables[at].interval());
            for (bound, sign, end) in [(&own.lower, -1, usual.lower), (&own.upper, 1, -usual.upper)]
            {
                excesses.extend(
                    bound.is_none().then(|| graph.sum(vec![(sign.into(), state[at])], end)),
                );
            }
        }
        excesses
    }

    /// The set, in which these states are within the fence too.
    pub fn within_fence(&self, graph: &mut Graph, set: Cond, states: &[&[Expr]]) -> Cond {
        let past: Vec<Expr> = states.iter().flat_map(|it| self.past_fence(graph, it)).collect();
        let within = past.into_iter().map(|excess| at_most(graph, excess, 0));
        let parts = [set].into_iter().chain(within).collect();
        graph.all(parts)
    }

    /// The loop of a decoy, in which pairs are within the fence and must stay there.
    pub fn closed_loop(&self, graph: Graph, start: &[Expr], input: &[Expr]) -> ClosedLoop {
        let mut system = ClosedLoop::new(&self.problem, graph, start, input);
        if self.is_lopsided {
            self.put_sides_into(&mut system, start, input);
        }
        let ClosedLoop { graph, pairs: [_, now, next], domains, conditions, .. } = &mut system;
        for domain in &mut domains[Stage::Now as usize..] {
            *domain = self.within_fence(graph, *domain, &[&now.secret, &now.decoy]);
        }
        for Condition { obligation, holds, .. } in conditions {
            let states: &[&[Expr]] = match obligation {
                Obligation::StartAllowed => &[start],
                Obligation::DecoyStays => &[&next.secret, &next.decoy],
                _ => &[],
            };
            *holds = self.within_fence(graph, *holds, states);
        }
        system
    }

    fn put_sides_into(&self, system: &mut ClosedLoop, start: &[Expr], input: &[Expr]) {
        let ClosedLoop { graph, pairs: [_, _, next], domains, conditions, .. } = system;
        let Self { secret, decoy, window, .. } = self;
        next.secret.clone_from(&secret.next);
        next.decoy = rewrite_all(graph, &decoy.next, &self.as_inputs(input));
        let pair = graph.all(vec![window[0], decoy.is_state]);
        *domains = [secret.may_start, pair, graph.all(vec![pair, secret.is_input, window[1]])];
        for Condition { obligation, holds, .. } in conditions {
            let (set, bindings) = match obligation {
                Obligation::StartAllowed => (decoy.may_start, self.as_decoy_states(start)),
                Obligation::InputAllowed => (decoy.is_input, self.as_inputs(input)),
                Obligation::DecoyStays => (decoy.is_state, self.as_decoy_states(&next.decoy)),
                _ => continue,
            };
            *holds = rewrite_condition(graph, set, &bindings);
        }
    }

    pub fn states(&self) -> Range<usize> {
        0..self.problem.states.len()
    }

    pub fn inputs(&self) -> Range<usize> {
        self.problem.input_variable(0)..self.problem.decoy_variable(0)
    }

    pub fn decoy_states(&self) -> Range<usize> {
        self.problem.decoy_variable(0)..self.step()
    }

    /// The variable of the decoy's copy of a state.
    pub fn twin(&self, state: usize) -> usize {
        self.problem.decoy_variable(state)
    }

    pub fn step(&self) -> usize {
        self.problem.step_variable()
    }

    /// The width of a variable's range, or 1 if it has none.
    pub fn width(&self, variable: usize) -> f64 {
        let (lower, upper) = self.ranges[variable];
        if upper > lower { upper - lower } else { 1.0 }
    }

    pub fn intervals(&self) -> Vec<Interval> {
        self.variables.iter().map(Variable::interval).collect()
    }

    /// Whether the decoy must be non-secret whenever the secret run is secret, and not only at first.
    pub fn masks(&self) -> bool {
        self.problem.notion != Notion::InitialState
    }

    /// Bindings that put these values in the place of the secret run's states.
    pub fn as_states(&self, values: &[Expr]) -> Vec<(usize, Expr)> {
        self.states().zip(values.iter().copied()).collect()
    }

    /// Bindings that put these values in the place of the inputs.
    pub fn as_inputs(&self, values: &[Expr]) -> Vec<(usize, Expr)> {
        self.inputs().zip(values.iter().copied()).collect()
    }

    /// Bindings that put these values in the place of the decoy's states.
    pub fn as_decoy_states(&self, values: &[Expr]) -> Vec<(usize, Expr)> {
        self.decoy_states().zip(values.iter().copied()).collect()
    }

    /// The states whose next value depends on a variable.
    pub fn readers(&self, variable: usize) -> Vec<usize> {
        self.states().filter(|state| self.reads[*state].contains(&variable)).collect()
    }

    pub fn is_constant(&self, state: usize) -> bool {
        self.secret.next[state] == self.secret.state[state]
    }

    /// Whether a run is secret at all its moments or at none.
    pub fn has_constant_secret(&self) -> bool {
        self.telling_states().into_iter().all(|state| self.is_constant(state))
    }

    /// Bounds on a formula while the variables stay in their ranges, where some are known.
    pub fn range_of(&self, graph: &Graph, value: Expr) -> Option<(f64, f64)> {
        if let Node::Variable(index) = graph.node(value.0) {
            return Some(self.ranges[*index]);
        }
        let range = range_of(graph, &[value], &self.intervals()).remove(0)?;
        Some((range.lower.to_f64(), range.upper.to_f64()))
    }

    pub fn is_discrete(&self, variable: usize) -> bool {
        self.variables[variable].values.is_some()
    }

    /// Whether the decoy may choose this input, which is given as a variable.
    pub fn is_hidden(&self, input: usize) -> bool {
        !self.problem.observed[input - self.inputs().start]
    }

    /// The inputs that the decoy may set to any value of a range.
    pub fn steerable(&self) -> Vec<usize> {
        self.inputs().filter(|input| self.is_hidden(*input) && !self.is_discrete(*input)).collect()
    }

    /// The states on which it depends whether a state is secret.
    pub fn telling_states(&self) -> Vec<usize> {
        let sets = &self.problem.sets;
        self.problem.graph.variables_in([sets.secret.0, sets.non_secret.0])
    }
}
