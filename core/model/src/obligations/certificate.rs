//! What makes a certificate valid.

use crate::{
    Certificate, Cond, Expr, Id, Instance, Interval, Notion, Obligation, Problem, Query, Rational,
    Relation, Variable,
};

impl Certificate {
    /// See [`crate::Evidence::obligations`].
    ///
    /// # Panics
    /// Also if a formula mentions a variable that it may not depend on.
    pub fn obligations(&self, problem: &Problem) -> Vec<Query> {
        let mentioned = |roots: &[Expr]| self.graph.variables_in(ids(roots));
        let (inputs, step) =
            (problem.input_variable(0)..problem.decoy_variable(0), problem.step_variable());
        assert!(mentioned(&[self.barrier]).iter().all(|index| !inputs.contains(index)));
        assert!(
            mentioned(&self.decoy_start).iter().all(|index| !(inputs.start..step).contains(index))
        );
        assert_eq!(self.decoy_start.len(), problem.states.len());
        assert_eq!(self.decoy_input.len(), problem.inputs.len());

        if let Some(transient) = &self.transient {
            return transient.obligations(self, problem);
        }
        let mut queries = self.at_the_start(problem);
        queries.extend(self.at_a_pair(problem));
        if problem.horizon != Some(0) {
            queries.extend(self.over_a_step(problem));
        }
        queries.sort_by_key(|query| query.obligation);
        queries
    }

    fn at_the_start(&self, problem: &Problem) -> Vec<Query> {
        let mut it = Instance::new(problem);
        let x = it.declare(&problem.states, "");
        let premises = [it.is_secret_start(&x)];
        let decoy = it.decoy_start(self, &x);
        let defined = it.graph.defined(&ids(&decoy));
        let allowed = it.is_decoy_start(&decoy);
        let zero = it.graph.constant(Rational::ZERO);
        let barrier = it.barrier(self, &x, &decoy, zero);
        let related = at_most_zero(&mut it, barrier);
        let query = |obligation, conclusion| {
            it.query(obligation, &premises, conclusion).showing_all(&problem.states, "_hat", &decoy)
        };
        vec![
            query(Obligation::Defined, defined).part("decoy-start"),
            query(Obligation::StartAllowed, allowed),
            query(Obligation::StartRelated, related).showing("barrier".into(), barrier),
        ]
    }

    fn at_a_pair(&self, problem: &Problem) -> Vec<Query> {
        let mut it = Instance::new(problem);
        let pair = Pair::declare(&mut it, self, problem.horizon);
        let defined = it.graph.defined(&[pair.barrier.0]);
        let close = it.outputs_close(&pair.x, &pair.decoy);
        let outputs = it.outputs(&pair.x).into_iter().zip(it.outputs(&pair.decoy));
        let secret = it.set(problem.sets.secret, &pair.x);
        let masked = it.set(problem.sets.non_secret, &pair.decoy);

        let mut outputs_close = it
            .query(Obligation::OutputsClose, &[pair.domain, pair.related], close)
            .showing("barrier".into(), pair.barrier);
        for (output, (y, y_hat)) in problem.outputs.iter().zip(outputs) {
            outputs_close = outputs_close
                .showing(format!("output {}", output.name), y)
                .showing(format!("output {}_hat", output.name), y_hat);
        }
        let defined = it.query(Obligation::Defined, &[pair.domain], defined).part("barrier");
        let mut queries = vec![defined, outputs_close];
        if problem.notion != Notion::InitialState {
            let premises = [pair.domain, pair.related, secret];
            let query = it.query(Obligation::SecretMasked, &premises, masked);
            queries.push(query.showing("barrier".into(), pair.barrier));
        }
        queries
    }

    fn over_a_step(&self, problem: &Problem) -> Vec<Query> {
        let mut it = Instance::new(problem);
        let pair = Pair::declare(&mut it, self, problem.horizon.map(|horizon| horizon - 1));
        let u = it.declare(&problem.inputs, "");
        let next = it.next(&pair.x, &u);
        let premises = [pair.domain, pair.related, it.is_input(&pair.x, &u), it.in_window(&next)];

        let u_hat = it.decoy_input(self, &pair.x, &pair.decoy, &u, pair.step);
        let defined = it.graph.defined(&ids(&u_hat));
        let mut allowed = vec![it.is_input(&pair.decoy, &u_hat)];
        for index in (0..u.len()).filter(|index| problem.observed[*index]) {
            allowed.push(it.graph.relate(u_hat[index], Relation::Equal, u[index]));
        }
        let allowed = it.graph.all(allowed);
        let decoy_next = it.next(&pair.decoy, &u_hat);
        let stays = it.is_state(&decoy_next);
        let next_step = it.graph.sum(vec![(Rational::ONE, pair.step)], Rational::ONE);
        let next_barrier = it.barrier(self, &next, &decoy_next, next_step);
        let still_related = at_most_zero(&mut it, next_barrier);

        let query = |obligation, conclusion| {
            it.query(obligation, &premises, conclusion)
                .showing("barrier".into(), pair.barrier)
                .showing_all(&problem.inputs, "_hat", &u_hat)
        };
        let with_next = |query: Query| {
            query.showing_all(&problem.states, " next", &next).showing_all(
                &problem.states,
                "_hat next",
                &decoy_next,
            )
        };
        vec![
            query(Obligation::Defined, defined).part("decoy-input"),
            query(Obligation::InputAllowed, allowed),
            with_next(query(Obligation::DecoyStays, stays)),
            with_next(query(Obligation::StepRelated, still_related))
                .showing("barrier next".into(), next_barrier),
        ]
    }
}

/// A secret run's state and its decoy's, at some step.
struct Pair {
    x: Vec<Expr>,
    decoy: Vec<Expr>,
    step: Expr,
    barrier: Expr,
    /// `x` is in W, the decoy is in X, and the step is one that the observer sees.
    domain: Cond,
    related: Cond,
}

impl Pair {
    fn declare(it: &mut Instance, certificate: &Certificate, last_step: Option<usize>) -> Self {
        let problem = it.problem;
        let x = it.declare(&problem.states, "");
        let decoy = it.declare(&problem.states, "_hat");
        let mut domain = vec![it.in_window(&x), it.is_state(&decoy)];
        let formulas = ids(&[&[certificate.barrier][..], &certificate.decoy_input].concat());
        let step = if certificate.graph.variables_in(formulas).contains(&problem.step_variable()) {
            let last = last_step.expect("`step` needs a horizon") as i64;
            let steps = [Variable {
                name: "step".into(),
                range: Interval::between(Rational::ZERO, last.into()),
                values: Some((0..=last).map(Rational::from).collect()),
            }];
            let step = it.declare(&steps, "");
            domain.push(it.in_ranges(&steps, &step));
            step[0]
        } else {
            it.graph.constant(Rational::ZERO)
        };
        let barrier = it.barrier(certificate, &x, &decoy, step);
        let related = at_most_zero(it, barrier);
        Self { x, decoy, step, barrier, domain: it.graph.all(domain), related }
    }
}

fn at_most_zero(it: &mut Instance, value: Expr) -> Cond {
    let negated = it.graph.negated(value);
    it.graph.compare(negated, Relation::AtLeast)
}

fn ids(values: &[Expr]) -> Vec<Id> {
    values.iter().map(|value| value.0).collect()
}
