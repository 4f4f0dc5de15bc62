//! What makes a long witness valid, with all of its would-be decoys followed at once.

use super::flowpipe::followed;
use crate::{
    Cond, Evaluation, Expr, Flow, Graph, Instance, Interval, Move, Node, Obligation, PRECISION,
    Problem, Query, Rational, Relation, Variable, Witness, conjuncts,
};

/// The precision grows with the steps up to so many, and the work with its square. A longer run
/// must do with a fixed precision.
const MOST_PRECISE_STEPS: usize = 2048;

impl Witness {
    /// Obligations that serve as well as [`Self::obligations`]. `None` unless it has steps, and
    /// interval arithmetic shows that it is a secret run.
    pub fn followed_obligations(&self, problem: &Problem) -> Option<Vec<Query>> {
        (!self.inputs.is_empty()).then_some(())?;
        let outputs = self.outputs_if_secret(problem)?;
        let mut it = Instance::new(problem);
        let shown = it.graph.truth(true);
        let secret = it.query(Obligation::SecretRun, &[], shown).part(Query::FOLLOWED);
        Some(vec![secret, followed(Obligation::NoDecoy, self.decoys(problem, outputs))])
    }

    /// Enclosures of the outputs after each step.
    fn outputs_if_secret(&self, problem: &Problem) -> Option<Vec<Vec<Interval>>> {
        let mut it = Instance::new(problem);
        let states = self.states(&mut it);
        let secret = self.is_secret_run(&mut it, &states);
        let outputs: Vec<Vec<Expr>> = states[1..].iter().map(|state| it.outputs(state)).collect();
        let roots: Vec<_> = outputs.iter().flatten().map(|it| it.0).chain([secret.0]).collect();
        // Intervals lose a bit or two at each step, even where the runs contract.
        let steps = self.inputs.len();
        let precision = PRECISION + if steps <= MOST_PRECISE_STEPS { 2 * steps } else { 0 };
        let found = Evaluation::at_point(&it.graph, &roots, &[], precision);
        (found.truth(secret) == Some(true)).then_some(())?;
        let enclosed = |output: &Expr| Some(found.value(*output)?.rounded_outward(PRECISION));
        outputs.iter().map(|step| step.iter().map(enclosed).collect()).collect()
    }

    /// Each decoy is a run of this flow, whose further inputs are the secret run's next outputs.
    /// It requires that no step be the last.
    fn decoys(&self, problem: &Problem, outputs: Vec<Vec<Interval>>) -> Flow {
        let (mut it, last) = (Instance::new(problem), self.inputs.len());
        let (x, u) = (it.declare(&problem.states, "_hat"), it.declare(&problem.inputs, "_hat"));
        let seen = (0..problem.outputs.len()).map(|at| {
            let all = outputs.iter().fold(outputs[0][at].clone(), |all, step| all.hull(&step[at]));
            let room = Interval::between(-Rational::ONE, Rational::ONE);
            Variable::within(format!("output[{at}]"), all.plus(&room))
        });
        let steps = Interval::between(Rational::ZERO, (last as i64 - 1).into());
        let others: Vec<Variable> = seen.chain([Variable::within("step", steps)]).collect();
        let declared = it.declare(&others, "");
        let (&step, y) = declared.split_last().expect("the step is one");

        let (start, next) = (it.constants(&self.start), it.next(&x, &u));
        let mut first =
            vec![it.is_state(&x), it.set(problem.sets.initial, &x), it.outputs_close(&start, &x)];
        let y_hat = it.outputs(&next);
        let mut given = vec![it.in_ranges(&others, &declared), it.is_state(&x)];
        given.extend([it.is_input(&x, &u), it.is_state(&next), it.are_close(y, &y_hat)]);
        // The step that leads to this moment is one less.
        let is_before = |it: &mut Instance, moment: usize, relation| {
            let left = it.graph.sum(vec![(-Rational::ONE, step)], (moment as i64 - 1).into());
            it.graph.compare(left, relation)
        };
        match self.secret_moment(problem) {
            0 => first.push(it.set(problem.sets.non_secret, &x)),
            moment => {
                let is_due = is_before(&mut it, moment, Relation::Equal);
                let masks = it.set(problem.sets.non_secret, &next);
                given.extend(only_if(&mut it.graph, is_due, masks));
            }
        }
        let required = [(Obligation::NoDecoy, is_before(&mut it, last, Relation::Above))];

        let schedule = self.inputs.iter().zip(outputs).map(|(input, outputs)| {
            let copied = input.iter().zip(&problem.observed);
            let copied = copied.map(|(own, is_seen)| is_seen.then(|| Interval::point(own.clone())));
            copied.chain(outputs.into_iter().map(Some)).collect()
        });
        Flow {
            states: x.len(),
            drawn: x.len(),
            first: Move::new(&it.graph, &first, x, &[]),
            step: Move::new(&it.graph, &given, next, &required),
            tail: None,
            last: Some(last),
            twins: Vec::new(),
            schedule: schedule.collect(),
            tubes: None,
            graph: it.graph,
            variables: it.variables,
        }
    }
}

/// An implication, in parts. A comparison stays one, since only those narrow a set.
fn only_if(graph: &mut Graph, premise: Cond, conclusion: Cond) -> Vec<Cond> {
    let parts = conjuncts(graph, conclusion).into_iter().map(|part| match *graph.node(part.0) {
        Node::Compare(value, relation @ (Relation::AtLeast | Relation::Above)) => {
            let passes = graph.constant(Rational::ONE);
            let value = graph.choose(premise, value, passes);
            graph.compare(value, relation)
        }
        _ => graph.implies(premise, part),
    });
    parts.collect()
}
