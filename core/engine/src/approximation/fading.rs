//! Walls at which a state's error fades, as it does for a dose that is used up or a tank that is filled from empty.
//!
//! An error of a fixed size would carry such a state across. But where the motion on a wall never
//! points outward, the error shrinks with the step's distance from it.

use opacert_abi::Approximation;
use opacert_model::{Expr, Graph, Instance, Obligation, Problem, Rational, Relation, Variable};

use super::retrial::{Failure, Retrial, SAFETY};
use crate::effort;

/// An end of a state's range.
#[derive(Clone, PartialEq)]
struct Wall {
    state: usize,
    at: Rational,
    is_lower: bool,
}

/// No step is off by more than a share of how far its two ends are from the wall, together.
pub struct FadingWall {
    wall: Wall,
    share: Rational,
}

impl Retrial<'_> {
    pub fn fading_walls(&self) -> Result<Vec<FadingWall>, Failure> {
        let (model, mut fading) = (self.question.problem(), Vec::new());
        if self.kind != Approximation::Truncation {
            return Ok(fading);
        }
        let invariant = self.invariant_walls()?;
        for wall in Wall::all(model).into_iter().filter(|it| self.step.each[it.state] > 0.0) {
            let share = SAFETY * self.steps.error_by_distance(model, wall.state, wall.at.to_f64());
            let holds = |problem| self.is_never_left(&wall, problem, &model.states);
            if let Some(share) = Rational::from_f64(share).filter(|it| *it < Rational::ONE)
                && (invariant.contains(&wall) || holds(model)? && holds(self.mirror())?)
            {
                fading.push(FadingWall { wall, share: share.round_up(8) });
            }
        }
        Ok(fading)
    }

    /// Walls that the equations themselves never cross, by Nagumo's theorem: Euler's step from on one does
    /// not, if only the others among them hold. Between two samples no further wall need.
    fn invariant_walls(&self) -> Result<Vec<Wall>, Failure> {
        let Some(euler) = self.engine.euler_step(self.question, self.stop)? else {
            return Ok(Vec::new());
        };
        let mut walls = Wall::all(&euler);
        loop {
            let (mut states, mut kept) = (euler.states.clone(), Vec::new());
            for (state, like) in states.iter_mut().enumerate().filter(|it| it.1.values.is_none()) {
                let has = |side| walls.iter().any(|it| (it.state, it.is_lower) == (state, side));
                like.range.lower.take_if(|_| !has(true));
                like.range.upper.take_if(|_| !has(false));
            }
            for wall in &walls {
                kept.extend(self.is_never_left(wall, &euler, &states)?.then(|| wall.clone()));
            }
            if kept == walls {
                return Ok(walls);
            }
            walls = kept;
        }
    }

    /// Whether it is proved that no step from on the wall crosses it, with the other states in those ranges.
    fn is_never_left(
        &self,
        wall: &Wall,
        problem: &Problem,
        states: &[Variable],
    ) -> Result<bool, Failure> {
        let mut it = Instance::new(problem);
        let (mut x, u) = (it.declare(states, ""), it.declare(&problem.inputs, ""));
        let given = [it.in_ranges(states, &x), it.in_ranges(&problem.inputs, &u)];
        x[wall.state] = it.graph.constant(wall.at.clone());
        let next = it.next(&x, &u)[wall.state];
        let room = wall.distance(&mut it.graph, next);
        let holds = vec![it.graph.defined(&[next.0]), it.graph.compare(room, Relation::AtLeast)];
        let holds = it.graph.all(holds);
        self.proves(&it.query(Obligation::DecoyStays, &given, holds), Some(effort::FADING_WALL))
    }
}

impl Wall {
    /// Those of the states that are no modes.
    fn all(problem: &Problem) -> Vec<Self> {
        let states = problem.states.iter().enumerate().filter(|it| it.1.values.is_none());
        let ends = states.flat_map(|(state, like)| {
            [(&like.range.lower, true), (&like.range.upper, false)]
                .map(|(at, is_lower)| Some(Self { state, at: at.clone()?, is_lower }))
        });
        ends.flatten().collect()
    }

    /// It is negative beyond the wall.
    fn distance(&self, graph: &mut Graph, value: Expr) -> Expr {
        let inward = if self.is_lower { Rational::ONE } else { -Rational::ONE };
        graph.sum(vec![(inward.clone(), value)], -(&inward * &self.at))
    }
}

impl FadingWall {
    pub fn state(&self) -> usize {
        self.wall.state
    }

    /// The most that the error may be, in a step between those values. It can always bring back one
    /// that crosses, since that would end a run which really goes on.
    pub fn limit(&self, graph: &mut Graph, ends: [Expr; 2]) -> Expr {
        let [now, next] = ends.map(|end| self.wall.distance(graph, end));
        let share =
            graph.sum([now, next].map(|it| (self.share.clone(), it)).into(), Rational::ZERO);
        let back = graph.scaled(Rational::from(-2), next);
        graph.max(vec![share, back])
    }
}
