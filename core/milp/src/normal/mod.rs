//! A query in normal form, with the premise's equalities substituted. All of it is exact.
//!
//! Where a term is undefined it counts as an unknown number. Other queries see to it that this
//! happens nowhere that matters.

mod assume;
mod cases;
mod facts;
mod implied;
mod lower;
mod terms;

use opacert_model::{Cond, Expr, Limits, Node, Query, Rational};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::facts::{Form, Literal};
pub use self::implied::implied_ranges;
use self::lower::Lowering;
pub use self::terms::Terms;

/// Each round substitutes a batch of equalities. Those that are left stay as constraints.
const MOST_ROUNDS: usize = 32;

#[derive(Clone, Debug)]
pub struct Normal {
    pub terms: Terms,
    /// Each variable of the query, in terms of those that are left.
    pub variables: Vec<Expr>,
    /// Conditions that must all hold. `None` if they cannot.
    pub premise: Option<Vec<Cond>>,
    lowering: Lowering,
}

impl Normal {
    pub fn new(query: &Query) -> Self {
        let mut normal = Self::as_written(query).assumed();
        for _ in 0..MOST_ROUNDS {
            let definitions = normal.definitions();
            if definitions.is_empty() {
                break;
            }
            normal = normal.substituted(query, &definitions).assumed();
        }
        normal
    }

    /// Draws nothing from the premise but the bounds that variables lack, and so leaves all the work to a solver.
    pub fn as_written(query: &Query) -> Self {
        let (terms, variables) = fresh_terms(implied_ranges(query));
        Self::with_variables(query, terms, variables)
    }

    fn with_variables(query: &Query, mut terms: Terms, arguments: Vec<Form>) -> Self {
        let variables = arguments.iter().map(|argument| terms.intern(argument)).collect();
        let mut lowering = Lowering::new(arguments);
        let [premise, _] = lowering.condition(&mut terms, &query.graph, query.premise);
        Self { premise: Some(terms.spliced(premise, true)), terms, variables, lowering }
    }

    fn assumed(mut self) -> Self {
        let premise = self.premise.take().map(|parts| self.terms.join(parts, true));
        self.premise = premise.and_then(|premise| self.terms.assume(premise));
        self
    }

    /// Values for some variables that follow from the premise. None mentions any of those variables.
    fn definitions(&mut self) -> FxHashMap<usize, Expr> {
        let (mut definitions, mut mentioned) = (FxHashMap::default(), FxHashSet::default());
        for condition in self.premise.iter().flatten() {
            let Some(Literal { form, .. }) = self.terms.literals(*condition).pop() else {
                continue;
            };
            if !self.terms.is_sure(&Literal::at_least_zero(form.negated())) {
                continue;
            }
            for (atom, weight) in form.weights.iter().rev() {
                let Node::Variable(index) = *self.terms.graph.node(atom.0) else { continue };
                let rest = form.replacing(*atom, &Form::constant(Rational::ZERO));
                let value = self.terms.intern(&rest.scaled(&-weight.pow(-1)));
                let others = self.terms.graph.variables_in([value.0]);
                let is_taken = |index: &usize| definitions.contains_key(index);
                if is_taken(&index) || others.iter().any(is_taken) {
                    break;
                }
                if !others.contains(&index) && !mentioned.contains(&index) {
                    definitions.insert(index, value);
                    mentioned.extend(others);
                    break;
                }
            }
        }
        definitions
    }

    fn substituted(&self, query: &Query, definitions: &FxHashMap<usize, Expr>) -> Self {
        let (mut terms, mut arguments) = fresh_terms(self.terms.ranges.clone());
        let mut unchanged = Lowering::new(arguments.clone());
        for (index, argument) in arguments.iter_mut().enumerate() {
            if let Some(value) = definitions.get(&index) {
                *argument = unchanged.values(&mut terms, &self.terms.graph, &[*value]).remove(0);
            }
        }
        let values =
            Lowering::new(arguments).values(&mut terms, &self.terms.graph, &self.variables);
        Self::with_variables(query, terms, values)
    }

    /// The opposite of the query's conclusion.
    pub fn violation(&mut self, query: &Query) -> Cond {
        self.lowering.condition(&mut self.terms, &query.graph, query.conclusion)[1]
    }

    /// The ways in which the query's conclusion can fail.
    pub fn cases(&mut self, query: &Query) -> Vec<Cond> {
        if self.premise.is_none() {
            return Vec::new();
        }
        let violation = self.violation(query);
        self.terms.cases(violation)
    }

    /// A value of the query's graph.
    pub fn value(&mut self, query: &Query, value: Expr) -> Expr {
        let form = self.lowering.values(&mut self.terms, &query.graph, &[value]).remove(0);
        self.terms.intern(&form)
    }
}

fn fresh_terms(ranges: Vec<Limits>) -> (Terms, Vec<Form>) {
    let mut terms = Terms::new(ranges);
    let variables = (0..terms.ranges.len()).map(|index| terms.variable(index)).collect();
    (terms, variables)
}
