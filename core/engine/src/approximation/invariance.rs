//! Walls that the differential equations themselves never cross.
//!
//! By Nagumo's theorem a Lipschitz motion never leaves a box if it points outward on none of its walls,
//! and a step of Euler's method is that motion. It says nothing of a state that jumps at the samples.

use opacert_model::{
    Cond, Expr, Function, Graph, Instance, Node, Obligation, Problem, Query, Rational, Relation,
    Variable,
};

use super::retrial::{Failure, Retrial};
use crate::effort;

/// An end of a state's range.
#[derive(Clone, PartialEq)]
pub struct Wall {
    pub state: usize,
    pub at: Rational,
    pub is_lower: bool,
}

impl Retrial<'_> {
    /// Each is proved with only the others to lean on, since no further wall need hold between two samples.
    pub fn invariant_walls(&self) -> Result<Vec<Wall>, Failure> {
        let Some(euler) = self.engine.euler_step(self.question, self.stop)? else {
            return Ok(Vec::new());
        };
        let mut walls = Wall::all(&euler);
        walls.retain(|it| is_lipschitz(&euler, it.state));
        loop {
            let (states, mut kept) = (bounded_by(&walls, &euler.states), Vec::new());
            for wall in &walls {
                let query = wall.is_never_left(&euler, &states);
                kept.extend(
                    self.proves(&query, Some(effort::WALL_THAT_HOLDS))?.then(|| wall.clone()),
                );
            }
            if kept == walls {
                return Ok(walls);
            }
            walls = kept;
        }
    }
}

/// Whether no jump and no root in the state's step depends on a state that changes.
fn is_lipschitz(Problem { graph, dynamics, .. }: &Problem, state: usize) -> bool {
    let changes =
        |at: usize| dynamics.get(at).is_some_and(|it| *graph.node(it.0) != Node::Variable(at));
    let doubtful =
        graph.reachable([dynamics[state].0]).into_iter().filter_map(|id| match graph.node(id) {
            Node::If(condition, ..) => Some(condition.0),
            Node::Apply(Function::Floor, argument) => Some(argument.0),
            Node::Apply(Function::Power(it), argument) => {
                (it.is_positive() && *it < Rational::ONE).then_some(argument.0)
            }
            _ => None,
        });
    !graph.variables_in(doubtful).into_iter().any(changes)
}

/// Those states with no other walls. Between two samples a mode too may be anywhere within its own.
fn bounded_by(walls: &[Wall], states: &[Variable]) -> Vec<Variable> {
    let mut states = states.to_vec();
    for (state, like) in states.iter_mut().enumerate() {
        let has = |is_lower| walls.iter().any(|it| (it.state, it.is_lower) == (state, is_lower));
        like.range.lower.take_if(|_| !has(true));
        like.range.upper.take_if(|_| !has(false));
        like.values = None;
    }
    states
}

impl Wall {
    pub fn all(problem: &Problem) -> Vec<Self> {
        let ends = problem.states.iter().enumerate().flat_map(|(state, like)| {
            [(&like.range.lower, true), (&like.range.upper, false)]
                .map(|(at, is_lower)| Some(Self { state, at: at.clone()?, is_lower }))
        });
        ends.flatten().collect()
    }

    /// That a value is no nearer to the outside than another.
    pub fn is_inside(&self, graph: &mut Graph, value: Expr, other: Expr) -> Cond {
        let [above, below] = if self.is_lower { [value, other] } else { [other, value] };
        graph.relate(above, Relation::AtLeast, below)
    }

    /// That each step from on it is defined and does not cross it, with the other states in those ranges.
    fn is_never_left(&self, problem: &Problem, states: &[Variable]) -> Query {
        let mut it = Instance::new(problem);
        let (mut x, u) = (it.declare(states, ""), it.declare(&problem.inputs, ""));
        let given = [it.in_ranges(states, &x), it.in_ranges(&problem.inputs, &u)];
        x[self.state] = it.graph.constant(self.at.clone());
        let next = it.next(&x, &u)[self.state];
        let holds =
            vec![it.graph.defined(&[next.0]), self.is_inside(&mut it.graph, next, x[self.state])];
        let holds = it.graph.all(holds);
        it.query(Obligation::DecoyStays, &given, holds)
    }
}
