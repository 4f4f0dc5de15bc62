//! The one shape that every claim takes: a premise implies a conclusion.

use std::sync::Arc;

use crate::{
    Cond, Evaluation, Expr, Flow, Graph, Instance, Interval, Listing, Named, Obligation, PRECISION,
    Rational, Recurrence, Unlisted, Variable,
};

/// The claim that at every point where `premise` holds, `conclusion` does.
#[derive(Clone, Debug)]
pub struct Query {
    pub obligation: Obligation,
    /// Unique among the queries of one claim: the obligation's name, and a part of it after `/`.
    pub name: String,
    pub graph: Graph,
    /// The graph's variables, by index. The premise keeps each in its range.
    pub variables: Vec<Variable>,
    pub premise: Cond,
    pub conclusion: Cond,
    /// Values that help a reader to see a violation.
    pub shown: Vec<Named<Expr>>,
    /// If set, this is what is claimed. No point refutes it, and it is no program for a solver.
    pub recurrence: Option<Arc<Recurrence>>,
    /// The same for a flow.
    pub flow: Option<Arc<Flow>>,
    /// The same for evidence about a finite system, which is checked state by state.
    pub listing: Option<Arc<Listing>>,
}

/// A point at which a query fails in exact arithmetic. Only [`Query::refute`],
/// [`Query::refute_by`], [`Query::refute_along`] and [`Query::refute_listed`] make one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counterexample {
    pub obligation: Obligation,
    pub point: Vec<Named<Rational>>,
    /// The query's shown values there: exact where they are rational, left out where undefined.
    pub values: Vec<Named<Interval>>,
}

impl Query {
    /// The part that ends the name of a query with a recurrence.
    pub const COMPUTED: &str = "transient";
    /// The same for a flow.
    pub const FOLLOWED: &str = "flowpipe";
    /// The same for a listing.
    pub const LISTED: &str = "list";
    /// The name of the listing in [`crate::Evidence::listed_claim`].
    pub const NO_DECOY_LISTED: &str = "no-decoy/list";
    /// The name of [`crate::Problem::defined_on_runs`].
    pub const DEFINED_ON_RUNS: &str = "well-formed/flowpipe";
    /// The name of the flow in [`crate::Evidence::followed_claim`].
    pub const NO_DECOY_FOLLOWED: &str = "no-decoy/flowpipe";

    pub(crate) fn new(
        obligation: Obligation,
        graph: Graph,
        variables: Vec<Variable>,
        premise: Cond,
        conclusion: Cond,
    ) -> Self {
        let (name, shown) = (obligation.name().to_owned(), Vec::new());
        let (recurrence, flow, listing) = (None, None, None);
        Self {
            obligation,
            name,
            graph,
            variables,
            premise,
            conclusion,
            shown,
            recurrence,
            flow,
            listing,
        }
    }

    /// Whether it is about every step of some runs, so that only the kernel's own rules can show it.
    pub fn is_computed(&self) -> bool {
        self.recurrence.is_some() || self.flow.is_some() || self.listing.is_some()
    }

    /// The counterexample at `point`, if the premise is surely true there and the conclusion false.
    pub fn refute(&self, point: &[Rational]) -> Option<Counterexample> {
        if point.len() != self.variables.len() || self.is_computed() {
            return None;
        }
        for precision in [PRECISION, 8 * PRECISION] {
            let roots = [self.premise.0, self.conclusion.0];
            let at_point = Evaluation::at_point(&self.graph, &roots, point, precision);
            match (at_point.truth(self.premise), at_point.truth(self.conclusion)) {
                (Some(true), Some(false)) => return Some(self.describe(point, precision)),
                (Some(false), _) | (_, Some(true)) => return None,
                _ => {}
            }
        }
        None
    }

    /// Decides a query with a listing within so much work. It holds if there is no counterexample.
    ///
    /// # Panics
    /// If it has no listing.
    pub fn refute_listed(&self, work: usize) -> Result<Option<Counterexample>, Unlisted> {
        let (listing, obligation) = (self.listing.as_ref().expect("a listing"), self.obligation);
        let point = listing.refute(obligation, work)?;
        Ok(point.map(|point| Counterexample { obligation, point, values: Vec::new() }))
    }

    /// Whether interval arithmetic shows the conclusion wherever the variables are in their ranges.
    pub fn holds_by_ranges(&self) -> bool {
        let mut ranges = vec![Interval::default(); self.variables.len()];
        for index in self.graph.variables_in([self.conclusion.0]) {
            let Some(range) = self.variables[index].range.finite() else { return false };
            ranges[index] = range;
        }
        let over_ranges = Evaluation::new(&self.graph, &[self.conclusion.0], &ranges, PRECISION);
        !self.is_computed() && over_ranges.truth(self.conclusion) == Some(true)
    }

    fn describe(&self, point: &[Rational], precision: usize) -> Counterexample {
        let roots: Vec<_> = self.shown.iter().map(|shown| shown.value.0).collect();
        let at_point = Evaluation::at_point(&self.graph, &roots, point, precision);
        let coordinates = self.variables.iter().zip(point);
        let values = self.shown.iter().filter_map(|shown| {
            Some(Named { name: shown.name.clone(), value: at_point.value(shown.value)?.clone() })
        });
        Counterexample {
            obligation: self.obligation,
            point: coordinates
                .map(|(variable, value)| Named {
                    name: variable.name.clone(),
                    value: value.clone(),
                })
                .collect(),
            values: values.collect(),
        }
    }
}

impl Instance<'_> {
    /// The query that `premises` imply `conclusion`, over all the variables declared so far.
    pub fn query(&self, obligation: Obligation, premises: &[Cond], conclusion: Cond) -> Query {
        let mut graph = self.graph.clone();
        let premise = graph.all(premises.to_vec());
        Query::new(obligation, graph, self.variables.clone(), premise, conclusion)
    }
}

impl Query {
    pub(crate) fn part(self, part: &str) -> Self {
        Self { name: format!("{}/{part}", self.name), ..self }
    }

    /// Shows one value per variable, under its name with a suffix.
    pub(crate) fn showing_all(mut self, like: &[Variable], suffix: &str, values: &[Expr]) -> Self {
        self.shown.extend(named_like(like, suffix, values));
        self
    }
}

/// One value per variable, under its name with a suffix.
pub(crate) fn named_like(like: &[Variable], suffix: &str, values: &[Expr]) -> Vec<Named<Expr>> {
    let names = like.iter().map(|like| like.suffixed(suffix).name);
    names.zip(values).map(|(name, &value)| Named { name, value }).collect()
}
