//! One part of a query's conclusion, ready for the solvers.

use std::sync::{Arc, OnceLock};

use opacert_model::{Cond, Counterexample, Evaluation, Interval, PRECISION, Query, Rational};

use crate::encode::{Encoding, Goal, MARGIN};
use crate::mesh::{Cutter, Mesh};
use crate::normal::Normal;
use crate::rounding::Rounded;

/// A solver's point is read to so many decimal digits: few give a readable counterexample.
const DIGITS: [usize; 3] = [4, 9, 17];

#[derive(Debug)]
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
        let mut free: Vec<Rational> = (query.variables.iter())
            .map(|it| it.values.as_ref().and_then(first_value).unwrap_or_else(|| it.range.middle()))
            .collect();
        for &(variable, column) in &posed.encoding.variables {
            let Interval { lower, upper } = query.variables[variable].range.clone();
            free[variable] = Rational::from_f64_rounded(found[column], digits)?.clamp(lower, upper);
        }
        let Normal { terms, variables, .. } = &*self.normal;
        let roots: Vec<_> = variables.iter().map(|value| value.0).collect();
        let at_point = Evaluation::at_point(&terms.graph, &roots, &free, PRECISION);
        variables.iter().map(|value| Some(at_point.value(*value)?.middle())).collect()
    }

    /// A real violation at or next to a solver's point.
    pub fn replay(&self, query: &Query, posed: &Posed, found: &[f64]) -> Option<Counterexample> {
        let mut nearest = Vec::new();
        for digits in DIGITS {
            nearest = self.point(query, posed, found, digits)?;
            if let Some(counterexample) = query.refute(&nearest) {
                return Some(counterexample);
            }
        }
        opacert_prover::refute_near(
            query,
            &nearest.iter().map(Rational::to_f64).collect::<Vec<_>>(),
        )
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
pub struct Plan {
    pub tasks: Vec<Arc<Task>>,
    /// The parts that need none.
    pub settled: usize,
    /// Whether the tasks only give a second opinion on what is settled.
    pub is_optional: bool,
}

impl Plan {
    pub fn new(query: &Query) -> Self {
        if query.recurrence.is_some() || query.graph.as_truth(query.conclusion) == Some(true) {
            return Self { tasks: Vec::new(), settled: 1, is_optional: false };
        }
        let mut normal = Normal::new(query);
        let cases = normal.cases(query);
        let normal = Arc::new(normal);
        let tasks = cases.open.into_iter().map(|case| Arc::new(Task::new(normal.clone(), case)));
        Self { tasks: tasks.collect(), settled: cases.settled, is_optional: false }
    }

    /// Hands a settled query to the solvers all the same, whole and as it was written.
    pub fn ask_anyway(&mut self, query: &Query) {
        if query.recurrence.is_some() || query.variables.is_empty() || query.graph.as_truth(query.conclusion) == Some(true) {
            return;
        }
        let mut normal = Normal::as_written(query);
        let violation = normal.violation(query);
        self.tasks = vec![Arc::new(Task::new(Arc::new(normal), violation))];
        self.is_optional = true;
    }
}
