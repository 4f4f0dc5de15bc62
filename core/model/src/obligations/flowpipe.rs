//! Claims that are shown by following all runs at once: that a decoy works, and that the problem is
//! defined wherever runs go.

use std::sync::Arc;

use crate::{
    Certificate, ClosedLoop, Cond, Expr, Flow, Graph, Id, Instance, Interval, Move, Obligation,
    PairState, Part, Problem, Query, Rational, Requirement, Stage, Variable,
};

impl Certificate {
    /// The decoy starts legally, and the pair meets the closed loop's conditions at every step, or
    /// until it is related by the barrier, which keeps it so.
    pub(super) fn flowpipe_obligations(&self, problem: &Problem) -> Vec<Query> {
        let mut alike = problem.clone();
        alike.dynamics = alike.graph.with_like_products(&problem.dynamics);
        let tail = self.has_barrier().then_some(self.barrier);
        let flow = pairs(&alike, &ClosedLoop::of(&alike, self), tail);
        let mut queries = ClosedLoop::of(problem, self).obligations(problem, self.barrier);
        queries.retain(|query| match query.obligation {
            Obligation::StartRelated => false,
            Obligation::StartAllowed => true,
            _ => self.has_barrier() || query.name == "defined/decoy-start",
        });
        queries.push(followed(Obligation::StepRelated, flow));
        queries
    }
}

fn pairs(problem: &Problem, system: &ClosedLoop, barrier: Option<Expr>) -> Flow {
    let mut it = Instance::new(problem);
    let (x, decoy) = (it.declare(&problem.states, ""), it.declare(&problem.states, "_hat"));
    let (u, step) = (it.declare(&problem.inputs, ""), declare_step(&mut it));
    let now = PairState { secret: x, decoy, step };
    let copied = |graph: &mut Graph, pair: &PairState, roots: &[Id]| {
        let arguments = [&pair.secret[..], &u, &pair.decoy, &[pair.step]].concat();
        graph.import(&system.graph, roots, &arguments)
    };
    let values = |graph: &mut Graph, roots: &[Expr]| -> Vec<Expr> {
        let roots: Vec<Id> = roots.iter().map(|root| root.0).collect();
        copied(graph, &now, &roots).into_iter().map(Expr).collect()
    };
    let conditions = |graph: &mut Graph, stage, pair: &PairState| -> Vec<(Obligation, Cond)> {
        let asked = system.conditions.iter().filter(|condition| condition.stage == stage);
        let each = asked.map(|condition| {
            let mut at_pair = |part: Cond| Cond(copied(graph, pair, &[part.0])[0]);
            let (given, holds) = (condition.given.map(&mut at_pair), at_pair(condition.holds));
            (condition.obligation, given.map_or(holds, |given| graph.implies(given, holds)))
        });
        each.collect()
    };

    let (graph, mut twins) = (&mut it.graph, Vec::new());
    let [first, step] = [Stage::Start, Stage::Step].map(|stage| {
        let PairState { secret, decoy, step } = &system.pairs[stage as usize];
        let (secret, decoy) = (values(graph, secret), values(graph, decoy));
        let next = PairState { secret, decoy, step: values(graph, &[*step])[0] };
        let given = Cond(copied(graph, &now, &[system.domains[stage as usize].0])[0]);
        let mut required = Vec::new();
        if stage == Stage::Step {
            let input = values(graph, &system.inputs[1]);
            let formulas: Vec<Id> = input.iter().map(|it| it.0).collect();
            required.push((Obligation::Defined, graph.defined(&formulas)));
            required.extend(conditions(graph, stage, &now));
            let points = [[&now.decoy[..], &input].concat(), [&now.secret[..], &u].concat()];
            twins.extend(copies(graph, problem, &problem.dynamics, [&points[0], &points[1]]));
        }
        required.extend(conditions(graph, Stage::Now, &next));
        let outputs: Vec<Expr> = problem.outputs.iter().map(|output| output.value).collect();
        twins.extend(copies(graph, problem, &outputs, [&next.decoy, &next.secret]));
        Move::new(graph, &[given], [next.secret, next.decoy].concat(), &required)
    });
    let tail = barrier.map(|barrier| {
        let (barrier, zero) = (values(graph, &[barrier])[0], graph.constant(Rational::ZERO));
        graph.relate(zero, crate::Relation::AtLeast, barrier)
    });
    Flow { tail, twins, ..flow(it, first, step) }
}

/// Each node of some of the problem's formulas, at two points.
fn copies(
    graph: &mut Graph,
    problem: &Problem,
    roots: &[Expr],
    points: [&[Expr]; 2],
) -> Vec<(Id, Id)> {
    let nodes = problem.graph.reachable(roots.iter().map(|root| root.0));
    let [own, others] = points.map(|point| graph.import(&problem.graph, &nodes, point));
    own.into_iter().zip(others).collect()
}

impl Problem {
    /// That no run from the initial set gets to a step or an output that is undefined.
    pub fn defined_on_runs(&self) -> Query {
        let mut it = Instance::new(self);
        let (x, u) = (it.declare(&self.states, ""), it.declare(&self.inputs, ""));
        declare_step(&mut it);
        let seen = |it: &mut Instance, state: &[Expr]| {
            let outputs: Vec<Id> = it.outputs(state).iter().map(|output| output.0).collect();
            let (is_reached, defined) = (it.is_state(state), it.graph.defined(&outputs));
            (Obligation::WellFormed, it.graph.implies(is_reached, defined))
        };
        let (state, initial) = (it.is_state(&x), it.set(self.sets.initial, &x));
        let (input, next) = (it.is_input(&x, &u), it.next(&x, &u));
        let defined = it.graph.defined(&next.iter().map(|next| next.0).collect::<Vec<_>>());
        let required = [seen(&mut it, &x), (Obligation::WellFormed, defined), seen(&mut it, &next)];
        let first = Move::new(&it.graph, &[state, initial], x, &required[..1]);
        let step = Move::new(&it.graph, &[state, input], next, &required[1..]);
        followed(Obligation::WellFormed, flow(it, first, step))
    }

    /// A claim that serves as well, and asks for the step and the outputs only where runs go.
    pub fn on_runs(&self, mut claim: Vec<Query>) -> Vec<Query> {
        for (_, replaced) in self.definedness().iter().filter(|(it, _)| it.is_only_for_runs()) {
            claim.retain(|query| query.name != replaced.name);
        }
        claim.insert(0, self.defined_on_runs());
        claim
    }
}

impl Requirement {
    /// Whether [`Problem::defined_on_runs`] can take its place.
    pub fn is_only_for_runs(self) -> bool {
        matches!(self, Self::Defined(Part::Dynamics(_) | Part::Output(_)))
    }
}

pub(super) fn declare_step(it: &mut Instance) -> Expr {
    let last = Rational::from(it.problem.horizon.unwrap_or(0) as i64);
    it.declare(&[Variable::within("step", Interval::between(Rational::ZERO, last))], "")[0]
}

/// Adds the range of `step` to what a step is given.
pub(super) fn flow(mut it: Instance, first: Move, mut step: Move) -> Flow {
    let (at, last) = (it.variables.len() - 1, it.problem.horizon);
    let mentioned = step.required.iter().map(|it| it.1.0).chain(step.next.iter().map(|it| it.0));
    if it.graph.variables_in(mentioned).contains(&at) {
        let (like, counter) = (it.variables[at].clone(), it.graph.variable(at));
        step.given.push(it.in_ranges(&[like], &[counter]));
    }
    let (states, drawn) = (step.next.len(), it.problem.states.len());
    let Instance { graph, variables, .. } = it;
    Flow {
        graph,
        variables,
        states,
        drawn,
        first,
        step,
        tail: None,
        last,
        twins: Vec::new(),
        schedule: Vec::new(),
        tubes: None,
    }
}

/// Its conclusion is false, so that whatever overlooks the flow cannot prove it.
pub(super) fn followed(obligation: Obligation, flow: Flow) -> Query {
    let mut graph = Graph::default();
    let (always, never) = (graph.truth(true), graph.truth(false));
    let query = Query::new(obligation, graph, Vec::new(), always, never);
    Query { flow: Some(Arc::new(flow)), ..query.part(Query::FOLLOWED) }
}
