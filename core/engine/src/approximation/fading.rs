//! Walls at which a state's error fades, as it does for a dose that is used up.
//!
//! An error of a fixed size would carry such a state across. The real one is at most a share of
//! the way to the wall, so a step that always leaves several times that share never crosses.

use std::collections::HashMap;

use opacert_abi::Approximation;
use opacert_model::{Graph, Instance, Node, Obligation, Problem, Query, Rational};

use super::invariance::Wall;
use super::retrial::{Failure, Retrial, SAFETY};
use crate::effort;

impl Retrial<'_> {
    /// The walls that no real run crosses, though an error of a fixed size may carry the model's across.
    pub fn walls_that_hold(&self) -> Result<Vec<Wall>, Failure> {
        if self.kind != Approximation::Truncation {
            return Ok(Vec::new());
        }
        let (invariant, mut walls) = (self.invariant_walls()?, Vec::new());
        for wall in Wall::all(self.question.problem()) {
            // A state that jumps at the samples may cross any wall, and it has no error of its own.
            if self.step.each[wall.state] > 0.0
                && (invariant.contains(&wall) || self.fades_at(&wall)?)
            {
                walls.push(wall);
            }
        }
        Ok(walls)
    }

    fn fades_at(&self, wall: &Wall) -> Result<bool, Failure> {
        let (model, reference) = (self.question.problem(), self.reference.problem());
        if ![model, reference].iter().all(|it| stays_on(it, wall.state, &wall.at)) {
            return Ok(false);
        }
        let share = SAFETY * self.steps.error_by_distance(model, wall.state, wall.at.to_f64());
        let Some(share) = Rational::from_f64(share).filter(|it| *it < Rational::ONE) else {
            return Ok(false);
        };
        self.proves(&leaves_room(model, wall, share.round_up(8)), Some(effort::WALL_THAT_HOLDS))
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
fn leaves_room(model: &Problem, wall: &Wall, share: Rational) -> Query {
    let mut it = Instance::new(model);
    let (x, u) = (it.declare(&model.states, ""), it.declare(&model.inputs, ""));
    let (given, next) = ([it.is_state(&x), it.is_input(&x, &u)], it.next(&x, &u)[wall.state]);
    let least = it.graph.sum(vec![(share.clone(), x[wall.state])], &wall.at - &(&share * &wall.at));
    let holds = wall.is_inside(&mut it.graph, next, least);
    it.query(Obligation::DecoyStays, &given, holds)
}
