//! Walls at which a state's error fades, as it does for a dose that is used up.
//!
//! An error of a fixed size would carry such a state across. The real one is at most a share of
//! the way to the wall, so a step that always leaves several times that share never crosses.

use std::collections::HashMap;

use opacert_abi::Approximation;
use opacert_model::{
    Cond, Expr, Flow, Graph, Instance, Node, Obligation, Problem, Query, Rational, Relation,
};

use super::retrial::{Failure, Retrial, SAFETY};
use crate::effort;

impl Retrial<'_> {
    /// Lets a decoy of the disturbed model end at a wall that no real one crosses. The real pairs are still among its runs.
    pub fn excuse_fading_walls(&self, flow: &mut Flow) -> Result<(), Failure> {
        if self.kind != Approximation::Truncation {
            return Ok(());
        }
        let (model, reference) = (self.question.problem(), self.reference.problem());
        for (state, like) in model.states.iter().enumerate().filter(|it| self.step.each[it.0] > 0.0)
        {
            for (wall, is_lower) in [(&like.range.lower, true), (&like.range.upper, false)] {
                let is_rest = |wall: &&Rational| {
                    [model, reference].iter().all(|it| stays_on(it, state, wall))
                };
                let Some(wall) = wall.as_ref().filter(is_rest) else { continue };
                let share =
                    Some(SAFETY * self.steps.error_by_distance(model, state, wall.to_f64()));
                let Some(share) = share.filter(|it| *it < 1.0).and_then(Rational::from_f64) else {
                    continue;
                };
                let query = leaves_room(model, state, wall, is_lower, share.round_up(8));
                if self.proves(&query, Some(effort::FADING_WALL))? {
                    let (next, wall) =
                        (flow.step.next[flow.drawn + state], flow.graph.constant(wall.clone()));
                    let stays =
                        (Obligation::DecoyStays, is_inside(&mut flow.graph, next, wall, is_lower));
                    flow.step.required.retain(|it| *it != stays);
                }
            }
        }
        Ok(())
    }
}

/// Whether a step from on the wall plainly stays there, whatever the other states and the inputs are.
fn stays_on(problem: &Problem, state: usize, wall: &Rational) -> bool {
    let (mut graph, mut rebuilt) = (Graph::default(), HashMap::new());
    let (wall, next) = (graph.constant(wall.clone()).0, problem.dynamics[state].0);
    for id in problem.graph.reachable([next]) {
        let own = match problem.graph.node(id) {
            Node::Variable(index) if *index == state => wall,
            Node::Variable(index) => graph.variable(*index).0,
            node => graph.rebuilt(node, |it| rebuilt[&it]),
        };
        // A graph keeps a term that is multiplied by zero, since that may be undefined.
        let own = match graph.node(own).clone() {
            Node::Sum(terms, rest) if terms.iter().all(|it| it.0.is_zero()) => {
                graph.constant(rest).0
            }
            _ => own,
        };
        rebuilt.insert(id, own);
    }
    rebuilt[&next] == wall
}

/// That every step leaves at least that share of the state's distance from the wall.
fn leaves_room(
    model: &Problem,
    state: usize,
    wall: &Rational,
    is_lower: bool,
    share: Rational,
) -> Query {
    let mut it = Instance::new(model);
    let (x, u) = (it.declare(&model.states, ""), it.declare(&model.inputs, ""));
    let (given, next) = ([it.is_state(&x), it.is_input(&x, &u)], it.next(&x, &u)[state]);
    let least = it.graph.sum(vec![(share.clone(), x[state])], wall - &(&share * wall));
    let holds = is_inside(&mut it.graph, next, least, is_lower);
    it.query(Obligation::DecoyStays, &given, holds)
}

fn is_inside(graph: &mut Graph, value: Expr, wall: Expr, is_lower: bool) -> Cond {
    let [above, below] = if is_lower { [value, wall] } else { [wall, value] };
    graph.relate(above, Relation::AtLeast, below)
}
