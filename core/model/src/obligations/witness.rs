//! What makes a witness valid.

use crate::{Cond, Expr, Instance, Notion, Obligation, Problem, Query, Witness};

impl Witness {
    /// See [`crate::Evidence::obligations`].
    pub fn obligations(&self, problem: &Problem) -> Vec<Query> {
        vec![self.secret_run(problem), self.no_decoy(problem)]
    }

    /// The step at which the run is secret and a decoy must not be.
    pub fn secret_moment(&self, problem: &Problem) -> usize {
        match problem.notion {
            Notion::InitialState => 0,
            Notion::CurrentState => self.inputs.len(),
            Notion::KStep(_) | Notion::InfiniteStep => {
                self.secret_step.unwrap_or(self.inputs.len())
            }
        }
    }

    /// The states along the run, as formulas without variables.
    pub fn states(&self, it: &mut Instance) -> Vec<Vec<Expr>> {
        let mut states = vec![it.constants(&self.start)];
        for (step, input) in self.inputs.iter().enumerate() {
            let input = it.constants(input);
            states.push(held_next(it, &states[step], &input));
        }
        states
    }

    /// A query without variables.
    pub fn secret_run(&self, problem: &Problem) -> Query {
        let mut it = Instance::new(problem);
        let states = self.states(&mut it);
        let conclusion = self.is_secret_run(&mut it, &states);
        let query = it.query(Obligation::SecretRun, &[], conclusion);
        states.iter().enumerate().fold(query, |query, (step, state)| {
            query.showing_all(&problem.states, &format!("[{step}]"), state)
        })
    }

    pub(super) fn is_secret_run(&self, it: &mut Instance, states: &[Vec<Expr>]) -> Cond {
        let problem = it.problem;
        let watched = problem.horizon.is_none_or(|horizon| self.inputs.len() <= horizon);
        let mut parts = vec![it.graph.truth(watched), it.set(problem.sets.initial, &states[0])];
        let moment = self.secret_moment(problem);
        parts.push(match problem.notion.secret_moments(self.inputs.len()).contains(&moment) {
            true => it.set(problem.sets.secret, &states[moment]),
            false => it.graph.truth(false),
        });
        parts.extend(states.iter().map(|state| it.in_window(state)));
        for (state, input) in states.iter().zip(&self.inputs) {
            let input = it.constants(input);
            parts.push(it.is_input(state, &input));
        }
        it.graph.all(parts)
    }

    /// The variables are the decoy's start (`x_hat[0]`) and then its unobserved inputs, step by
    /// step (`u_hat[0]`, ...). The premise says that they make a decoy; the conclusion is false.
    pub fn no_decoy(&self, problem: &Problem) -> Query {
        let mut it = Instance::new(problem);
        let states = self.states(&mut it);
        let mut decoy = vec![it.declare(&problem.states, "_hat[0]")];
        let mut premises = vec![it.set(problem.sets.initial, &decoy[0])];
        for (step, input) in self.inputs.iter().enumerate() {
            let mut input = it.constants(input);
            for index in (0..input.len()).filter(|index| !problem.observed[*index]) {
                input[index] =
                    it.declare(&problem.inputs[index..=index], &format!("_hat[{step}]"))[0];
            }
            premises.push(it.is_input(&decoy[step], &input));
            decoy.push(held_next(&mut it, &decoy[step], &input));
        }
        if let Some(state) = decoy.get(self.secret_moment(problem)) {
            premises.push(it.set(problem.sets.non_secret, state));
        }
        for (state, decoy) in states.iter().zip(&decoy) {
            premises.extend([it.is_state(decoy), it.outputs_close(state, decoy)]);
        }
        let never = it.graph.truth(false);
        let query = it.query(Obligation::NoDecoy, &premises, never);
        decoy.iter().enumerate().skip(1).fold(query, |query, (step, state)| {
            query.showing_all(&problem.states, &format!("_hat[{step}]"), state)
        })
    }
}

fn held_next(it: &mut Instance, x: &[Expr], u: &[Expr]) -> Vec<Expr> {
    it.next(x, u).into_iter().map(|value| it.graph.hold(value)).collect()
}
