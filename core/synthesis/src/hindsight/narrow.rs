//! What a condition leaves of an interval whose ends are formulas.

use std::cmp::Ordering;

use opacert_model::{Cond, Expr, Graph, Rational, Relation};
use opacert_numeric::{Constraint, Region};

use crate::algebra::{choose_all, constant_slope, extremes_of};

pub type Ends = [Expr; 2];

pub struct Narrower {
    /// The variable that ranges over the interval.
    pub variable: usize,
    /// How far an end keeps from a strict edge.
    pub inset: Rational,
}

pub fn is_filled(graph: &mut Graph, [lower, upper]: Ends) -> Cond {
    graph.relate(upper, Relation::AtLeast, lower)
}

impl Narrower {
    /// Ends within the given ones, and a condition without the variable. Where that holds, the set
    /// holds all between them. `None` unless the set's comparisons are affine in the variable.
    pub fn narrow(&self, graph: &mut Graph, set: Cond, ends: Ends) -> Option<(Ends, Cond)> {
        self.by_region(graph, &Region::of(graph, set), ends)
    }

    pub fn is_in(&self, graph: &Graph, set: Cond) -> bool {
        graph.variables_in([set.0]).contains(&self.variable)
    }

    fn by_region(
        &self,
        graph: &mut Graph,
        region: &Region,
        mut ends: Ends,
    ) -> Option<(Ends, Cond)> {
        let whole = region.build(graph, &mut Graph::compare);
        if !self.is_in(graph, whole) {
            return Some((ends, whole));
        }
        match region {
            Region::Leaf(constraint) => self.by_comparison(graph, constraint, ends),
            Region::All(parts) => {
                let mut needs = Vec::new();
                for part in parts {
                    let (narrowed, need) = self.by_region(graph, part, ends)?;
                    ends = narrowed;
                    needs.push(need);
                }
                Some((ends, graph.all(needs)))
            }
            // An option that takes nothing away is best, and then the first that leaves anything.
            Region::Any(parts) => {
                let options = parts.iter().map(|part| self.by_region(graph, part, ends));
                let mut options: Vec<(Ends, Cond)> = options.collect::<Option<_>>()?;
                options.sort_by_key(|(narrowed, _)| *narrowed != ends);
                let (mut chosen, mut need) = options.pop()?;
                for (narrowed, mut serves) in options.into_iter().rev() {
                    if narrowed != ends {
                        let both = vec![serves, is_filled(graph, narrowed)];
                        serves = graph.all(both);
                    }
                    chosen = choose_all(graph, serves, &narrowed, &chosen).try_into().ok()?;
                    need = graph.any(vec![serves, need]);
                }
                Some((chosen, need))
            }
        }
    }

    fn by_comparison(
        &self,
        graph: &mut Graph,
        leaf: &Constraint,
        ends: Ends,
    ) -> Option<(Ends, Cond)> {
        let (value, [mut lower, mut upper], mut needs) = (leaf.signed(graph), ends, Vec::new());
        let (mut values, mut relation) = (vec![value], leaf.relation);
        if relation == Relation::Equal {
            values.push(graph.negated(value));
            relation = Relation::AtLeast;
        }
        let parts = values.into_iter().flat_map(|it| extremes_of(graph, it, Ordering::Less));
        for part in parts.collect::<Vec<_>>() {
            let holds = graph.compare(part, relation);
            if !self.is_in(graph, holds) {
                needs.push(holds);
                continue;
            }
            let (gain, rest) = constant_slope(graph, part, self.variable)?;
            let inset =
                if relation == Relation::Above { self.inset.clone() } else { Rational::ZERO };
            let edge = vec![(-gain.pow(-1), rest)];
            if gain.is_positive() {
                let edge = graph.sum(edge, inset);
                lower = graph.max(vec![lower, edge]);
            } else {
                let edge = graph.sum(edge, -inset);
                upper = graph.min(vec![upper, edge]);
            }
        }
        Some(([lower, upper], graph.all(needs)))
    }
}
