//! One part of a query's conclusion, ready for the solvers.

use std::sync::{Arc, OnceLock};

use opacert_model::{Cond, Counterexample, Evaluation, Limits, PRECISION, Query, Rational};

use crate::encode::{Encoding, Goal, MARGIN};
use crate::mesh::{Cutter, Mesh};
use crate::normal::{Normal, implied_ranges};
use crate::rounding::Rounded;

/// Searches for exact counterexamples, which the caller lends. Only the model can make one, so
/// nothing rests on how they are found.
#[derive(Clone, Copy)]
pub struct Refuter {
    /// At or next to a point that is one up to rounding.
    pub near: fn(&Query, &[f64]) -> Option<Counterexample>,
    pub anywhere: fn(&Query) -> Option<Counterexample>,
}

#[derive(Clone, Debug)]
pub struct Task {
    pub normal: Arc<Normal>,
    /// The way of failing that is to be ruled out.
    pub case: Cond,
    pub goal: Goal,
    /// The program before any refinement, which is the same for every solver.
    first: OnceLock<Arc<Posed>>,
}

/// A program as a solver gets it.
#[derive(Debug)]
pub struct Posed {
    pub encoding: Encoding,
    pub rounded: Rounded,
}

impl Task {
    pub fn new(normal: Arc<Normal>, case: Cond) -> Self {
        Self::with_goal(Goal::violate(&normal, case), normal, case)
    }

    /// The whole query, with nothing drawn from its premise.
    pub fn as_written(query: &Query) -> Self {
        let mut normal = Normal::as_written(query);
        let violation = normal.violation(query);
        Self::new(Arc::new(normal), violation)
    }

    pub fn with_goal(goal: Goal, normal: Arc<Normal>, case: Cond) -> Self {
        Self { normal, case, goal, first: OnceLock::new() }
    }

    /// A guess at how hard it is.
    pub fn size(&self) -> usize {
        let roots = self.goal.firm.iter().chain(&self.goal.soft).map(|condition| condition.0);
        self.normal.terms.graph.reachable(roots).len()
    }

    pub fn first(&self, cutter: &mut Cutter) -> Arc<Posed> {
        self.first.get_or_init(|| self.pose(&self.goal, Mesh::default(), cutter)).clone()
    }

    pub fn first_if_posed(&self) -> Option<&Posed> {
        self.first.get().map(Arc::as_ref)
    }

    pub fn pose(&self, goal: &Goal, mesh: Mesh, cutter: &mut Cutter) -> Arc<Posed> {
        let encoding = Encoding::new(&self.normal.terms, goal, mesh, cutter);
        let mut rounded = Rounded::scaled(&encoding.program);
        rounded.milp.columns[MARGIN].objective = 1.0;
        Arc::new(Posed { encoding, rounded })
    }

    /// The query's variables at a solver's point, read to so many digits.
    pub fn point(
        &self,
        query: &Query,
        posed: &Posed,
        found: &[f64],
        digits: usize,
    ) -> Option<Vec<Rational>> {
        let found = posed.rounded.restored(found);
        let first_value = |values: &Vec<Rational>| values.first().cloned();
        let ranges = &self.normal.terms.ranges;
        let middle = |it: &Limits| it.finite().map_or(it.nearest(Rational::ZERO), |it| it.middle());
        let mut free: Vec<Rational> = (query.variables.iter().zip(ranges))
            .map(|(it, range)| {
                it.values.as_ref().and_then(first_value).unwrap_or_else(|| middle(range))
            })
            .collect();
        for &(variable, column) in &posed.encoding.variables {
            free[variable] =
                ranges[variable].nearest(Rational::from_f64_rounded(found[column], digits)?);
        }
        let Normal { terms, variables, .. } = &*self.normal;
        let roots: Vec<_> = variables.iter().map(|value| value.0).collect();
        let at_point = Evaluation::at_point(&terms.graph, &roots, &free, PRECISION);
        variables.iter().map(|value| Some(at_point.value(*value)?.middle())).collect()
    }

    /// Whether a counterexample to the query fails in this task's way.
    pub fn covers(&self, counterexample: &Counterexample) -> bool {
        let point: Vec<_> = counterexample.point.iter().map(|it| it.value.clone()).collect();
        let at_point =
            Evaluation::at_point(&self.normal.terms.graph, &[self.case.0], &point, PRECISION);
        at_point.truth(self.case) == Some(true)
    }
}

/// What is left of a query for the solvers.
#[derive(Default)]
pub struct Plan {
    pub tasks: Vec<Task>,
    /// Whether the tasks only give a second opinion on what is settled.
    pub is_optional: bool,
}

/// Whether the query can be put to a solver, or exported for one. Each variable that it mentions
/// needs bounds, its own or the premise's: on an endless column, a tolerance may hide any violation.
pub fn is_program(query: &Query) -> bool {
    let is_bounded = || {
        let ranges = implied_ranges(query);
        let mentioned = || query.graph.variables_in([query.premise.0, query.conclusion.0]);
        ranges.iter().all(Limits::is_finite) || mentioned().iter().all(|it| ranges[*it].is_finite())
    };
    !query.is_computed() && (query.graph.as_truth(query.conclusion) == Some(true) || is_bounded())
}

impl Plan {
    pub fn new(query: &Query) -> Self {
        if !is_program(query) || query.graph.as_truth(query.conclusion) == Some(true) {
            return Self::default();
        }
        let mut normal = Normal::new(query);
        let (cases, normal) = (normal.cases(query), Arc::new(normal));
        let tasks = cases.into_iter().map(|case| Task::new(normal.clone(), case)).collect();
        Self { tasks, is_optional: false }
    }

    /// Hands a settled query to the solvers all the same.
    pub fn second_opinion(query: &Query) -> Self {
        let is_true = query.graph.as_truth(query.conclusion) == Some(true);
        if !is_program(query) || query.variables.is_empty() || is_true {
            return Self::default();
        }
        Self { tasks: vec![Task::as_written(query)], is_optional: true }
    }
}
