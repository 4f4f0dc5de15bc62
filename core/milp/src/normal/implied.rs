//! The bounds that a premise implies for variables that have none, by exact interval propagation.
//! A solver's tolerances only mean something on bounded columns.

use opacert_model::{Cond, Function, Interval, Limits, Node, Query, Rational};

use super::lower::Lowering;
use super::{Form, Terms};
use crate::tolerance::BITS;

/// Each round passes the bounds that it has found through the nonlinear terms.
const MOST_ROUNDS: usize = 8;

/// The variables' ranges, with an end where the premise shows one that was missing.
pub fn implied_ranges(query: &Query) -> Vec<Limits> {
    let mut ranges: Vec<Limits> = query.variables.iter().map(|it| it.range.clone()).collect();
    for _ in 0..MOST_ROUNDS {
        if ranges.iter().all(Limits::is_finite) {
            break;
        }
        let mut terms = Terms::new(ranges.clone());
        let variables = (0..ranges.len()).map(|index| terms.variable(index)).collect();
        let [premise, _] =
            Lowering::new(variables).condition(&mut terms, &query.graph, query.premise);
        let mut found = ranges.clone();
        Propagation { terms: &terms, given: &ranges }.condition(premise, &mut found);
        if found == ranges {
            break;
        }
        // Where the ends cross, the premise cannot hold, and any range will do.
        let ordered =
            |it: Limits| it.finite().map_or(it, |it| Interval::between(it.lower, it.upper).into());
        ranges = found.into_iter().map(ordered).collect();
    }
    ranges
}

struct Propagation<'a> {
    terms: &'a Terms,
    /// The ends that are there already stay as they are.
    given: &'a [Limits],
}

impl Propagation<'_> {
    fn condition(&self, condition: Cond, found: &mut Vec<Limits>) {
        match self.terms.graph.node(condition.0) {
            Node::All(parts) => parts.iter().for_each(|part| self.condition(*part, found)),
            Node::Any(options) => {
                let each = options.iter().map(|option| {
                    let mut own = found.clone();
                    self.condition(*option, &mut own);
                    own
                });
                let hull = |(a, b): (Limits, Limits)| Limits {
                    lower: a.lower.zip(b.lower).map(|(a, b)| a.min(b)),
                    upper: a.upper.zip(b.upper).map(|(a, b)| a.max(b)),
                };
                if let Some(hulls) = each.reduce(|a, b| a.into_iter().zip(b).map(hull).collect()) {
                    *found = hulls;
                }
            }
            _ => {
                for literal in self.terms.literals(condition) {
                    self.at_least_zero(&literal.form, found, MOST_ROUNDS);
                }
            }
        }
    }

    /// Each term is at least what the others leave it at their greatest. `depth` limits the nesting.
    fn at_least_zero(&self, form: &Form, found: &mut Vec<Limits>, depth: usize) {
        let Some(depth) = depth.checked_sub(1) else { return };
        let greatest = form.weights.iter().map(|(atom, weight)| {
            let limits = match self.terms.graph.node(atom.0) {
                Node::Variable(index) => found[*index].clone(),
                _ => self.terms.limits(&Form::term(*atom)),
            };
            Some(weight * if weight.is_positive() { limits.upper } else { limits.lower }?)
        });
        let greatest: Vec<Option<Rational>> = greatest.collect();
        let endless = greatest.iter().filter(|it| it.is_none()).count();
        let total = greatest.iter().flatten().cloned().sum::<Rational>() + &form.constant;
        for ((atom, weight), own) in form.weights.iter().zip(greatest) {
            if endless > usize::from(own.is_none()) {
                continue;
            }
            let (edge, is_lower) =
                ((own.unwrap_or_default() - &total) / weight, weight.is_positive());
            let mut at_most = |value: Form, most: &Rational| {
                self.at_least_zero(&value.negated().shifted(most.clone()), found, depth)
            };
            match self.terms.graph.node(atom.0) {
                Node::Variable(index) => self.narrow(*index, edge, is_lower, found),
                Node::Hold(value) if is_lower => at_most(self.terms.form(*value).negated(), &-edge),
                Node::Hold(value) => at_most(self.terms.form(*value), &edge),
                Node::Max(parts) if !is_lower => {
                    self.terms.forms(parts).into_iter().for_each(|part| at_most(part, &edge))
                }
                Node::Apply(Function::Power(n), base) if !is_lower && *n == 2.into() => {
                    let square = Interval::point(edge.max(Rational::ZERO));
                    if let Some(root) = Function::Power(n.pow(-1)).enclose(&square, BITS) {
                        let base = self.terms.form(*base);
                        [base.negated(), base].into_iter().for_each(|it| at_most(it, &root.upper));
                    }
                }
                _ => {}
            }
        }
    }

    fn narrow(&self, variable: usize, edge: Rational, is_lower: bool, found: &mut [Limits]) {
        let (given, Limits { lower, upper }) = (&self.given[variable], &mut found[variable]);
        if is_lower && given.lower.is_none() {
            *lower = lower.take().max(Some(edge));
        } else if !is_lower && given.upper.is_none() {
            *upper = upper.take().into_iter().chain([edge]).min();
        }
    }
}
