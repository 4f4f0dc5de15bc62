//! What makes a certificate valid: its decoy meets the conditions of the closed loop at all related
//! pairs, and the pairs that it reaches are related.

use super::ids;
use crate::query::named_like;
use crate::{
    Certificate, ClosedLoop, Cond, Expr, Id, Instance, Named, Node, Obligation, Problem, Query,
    Rational, Relation, Stage, Variable,
};

impl Certificate {
    /// See [`crate::Evidence::obligations`].
    pub fn obligations(&self, problem: &Problem) -> Vec<Query> {
        match &self.transient {
            Some(transient) => transient.obligations(self, problem),
            None if self.is_flowpipe => self.flowpipe_obligations(problem),
            None => ClosedLoop::of(problem, self).obligations(problem, self.barrier),
        }
    }
}

impl ClosedLoop {
    /// What must hold if pairs are related where `barrier` is at most zero.
    ///
    /// # Panics
    /// If a formula mentions a variable that it may not depend on.
    pub fn obligations(mut self, problem: &Problem, barrier: Expr) -> Vec<Query> {
        let barriers = self.at_each_stage(barrier);
        let [related_first, related, related_next] = barriers.map(|barrier| {
            let negated = self.graph.negated(barrier);
            self.graph.compare(negated, Relation::AtLeast)
        });
        let (start, input) = (ids(&self.pairs[0].decoy), ids(&self.inputs[1]));
        let [start_defined, barrier_defined, input_defined] =
            [&start[..], &[barrier.0], &input].map(|roots| self.graph.defined(roots));
        let mentioned = self.graph.variables_in(input.into_iter().chain([barrier.0]));
        let is_timed = mentioned.contains(&problem.step_variable());

        let mut queries = Vec::new();
        let writer = Writer { system: &self, problem, barriers, is_timed };
        let mut ask = |obligation, part: &str, stage, premises: &[Cond], conclusion| {
            if stage != Stage::Step || problem.horizon != Some(0) {
                let query = writer.query(obligation, stage, premises, conclusion);
                queries.push(if part.is_empty() { query } else { query.part(part) });
            }
        };
        ask(Obligation::Defined, "decoy-start", Stage::Start, &[], start_defined);
        ask(Obligation::Defined, "barrier", Stage::Now, &[], barrier_defined);
        ask(Obligation::Defined, "decoy-input", Stage::Step, &[related], input_defined);
        ask(Obligation::StartRelated, "", Stage::Start, &[], related_first);
        ask(Obligation::StepRelated, "", Stage::Step, &[related], related_next);
        for condition in &self.conditions {
            let related = (condition.stage != Stage::Start).then_some(related);
            let premises: Vec<Cond> = related.into_iter().chain(condition.given).collect();
            ask(condition.obligation, "", condition.stage, &premises, condition.holds);
        }
        queries.sort_by_key(|query| query.obligation);
        queries
    }
}

/// Writes each query over the variables of its stage alone.
struct Writer<'a> {
    system: &'a ClosedLoop,
    problem: &'a Problem,
    /// By stage.
    barriers: [Expr; 3],
    /// Whether the barrier or the decoy's input mentions `step`.
    is_timed: bool,
}

impl Writer<'_> {
    /// That in the stage's domain, `premises` imply `conclusion`.
    fn query(&self, obligation: Obligation, stage: Stage, premises: &[Cond], holds: Cond) -> Query {
        let (problem, source) = (self.problem, &self.system.graph);
        let (mut variables, step) = (self.system.variables.clone(), problem.step_variable());
        let is_timed = self.is_timed && stage != Stage::Start;
        let mut own: Vec<usize> = (0..problem.states.len()).collect();
        if stage != Stage::Start {
            own.extend(problem.decoy_variable(0)..step);
        }
        if is_timed {
            variables[step] = self.steps(stage);
            own.push(step);
        }
        if stage == Stage::Step {
            own.extend(problem.input_variable(0)..problem.decoy_variable(0));
        }
        let mut it = Instance::new(problem);
        let mut arguments = vec![it.graph.constant(Rational::ZERO); variables.len()];
        own.iter().for_each(|&at| arguments[at] = it.declare(&variables[at..=at], "")[0]);
        let clock = is_timed.then(|| it.in_ranges(&variables[step..], &arguments[step..]));

        let mut shown = self.shown(obligation, stage);
        // The engine takes a step's input and next state out of the premise, so each is a part of its own.
        let domain = self.system.domains[stage as usize];
        let premises = match source.node(domain.0) {
            Node::All(parts) if stage == Stage::Step => [parts, premises].concat(),
            _ => [&[domain], premises].concat(),
        };
        let mut roots: Vec<Id> = [holds].iter().chain(&premises).map(|it| it.0).collect();
        roots.extend(shown.iter().map(|shown| shown.value.0));
        let mentioned = source.variables_in(roots.iter().copied());
        assert!(
            mentioned.iter().all(|index| own.contains(index)),
            "a stray variable in {obligation}"
        );
        let copies = it.graph.import(source, &roots, &arguments);

        let (conditions, values) = copies.split_at(1 + premises.len());
        shown.iter_mut().zip(values).for_each(|(shown, value)| shown.value = Expr(*value));
        let premises: Vec<Cond> = conditions[1..].iter().copied().map(Cond).chain(clock).collect();
        Query { shown, ..it.query(obligation, &premises, Cond(conditions[0])) }
    }

    /// The steps that the observer sees, but for the last if another is to follow.
    fn steps(&self, stage: Stage) -> Variable {
        let horizon = self.problem.horizon.expect("`step` needs a horizon") as i64;
        Variable::counting("step", 0..=horizon - i64::from(stage == Stage::Step))
    }

    /// What helps a reader to see a violation.
    fn shown(&self, obligation: Obligation, stage: Stage) -> Vec<Named<Expr>> {
        let Problem { states, inputs, outputs, .. } = self.problem;
        let ClosedLoop { pairs: [start, _, next], outputs: [y, y_hat], .. } = self.system;
        let one = |name: &str, value| vec![Named { name: name.into(), value }];
        let barrier = one("barrier", self.barriers[1]);
        let mut shown = match (stage, obligation) {
            (Stage::Start, _) => named_like(states, "_hat", &start.decoy),
            (Stage::Now, Obligation::Defined) => Vec::new(),
            (Stage::Now, _) => barrier,
            (Stage::Step, _) => {
                [barrier, named_like(inputs, "_hat", &self.system.inputs[1])].concat()
            }
        };
        if matches!(obligation, Obligation::DecoyStays | Obligation::StepRelated) {
            shown.extend(named_like(states, " next", &next.secret));
            shown.extend(named_like(states, "_hat next", &next.decoy));
        }
        match obligation {
            Obligation::StartRelated => shown.extend(one("barrier", self.barriers[0])),
            Obligation::StepRelated => shown.extend(one("barrier next", self.barriers[2])),
            Obligation::OutputsClose => {
                for (output, (y, y_hat)) in outputs.iter().zip(y.iter().zip(y_hat)) {
                    shown.extend(one(&format!("output {}", output.name), *y));
                    shown.extend(one(&format!("output {}_hat", output.name), *y_hat));
                }
            }
            _ => {}
        }
        shown
    }
}
