//! Solves equalities and puts the solutions in everywhere, so that equal terms become one term.

use opacert_kernel::{Linear, Shape, Table, Term, rules};
use rustc_hash::FxHashSet;

use crate::fact::{Fact, Rule};
use crate::givens::{Given, Role};
use crate::tuning::SHORT_SUM;

/// Along a long run, substituting long equalities would make every row dense.
const FEW_EQUALITIES: usize = 40;

/// An equality, and the term that it is solved for.
pub struct Solution {
    pub term: Term,
    pub value: Linear,
    halves: [Fact; 2],
}

/// Solutions that can be put in together: none mentions a variable that another solves for.
pub fn solutions<'a>(table: &Table, rows: impl Iterator<Item = &'a Given>) -> Vec<Solution> {
    let mut equalities: Vec<[Fact; 2]> =
        rows.filter_map(|row| Some([row.fact.clone(), row.opposite.clone()?])).collect();
    let length = |halves: &[Fact; 2]| halves[0].terms().len();
    if equalities.len() > FEW_EQUALITIES {
        equalities.retain(|halves| length(halves) <= SHORT_SUM);
    }
    equalities.sort_by_key(length);
    let (mut solved, mut mentioned) = (FxHashSet::default(), FxHashSet::default());
    let mut solutions = Vec::new();
    for halves in equalities {
        let zero = &halves[0].inequality().value;
        let found = unknowns(table, zero).into_iter().find_map(|term| {
            let value = Linear::from(term).plus(&-zero.weight_of(term)?.pow(-1), zero);
            let inside =
                table.below(value.terms().iter().map(|(term, _)| *term).collect(), |_| false);
            let is_clear = !solved.contains(&term)
                && !mentioned.contains(&term)
                && inside.iter().all(|part| *part != term && !solved.contains(part));
            is_clear.then_some((term, value, inside))
        });
        if let Some((term, value, inside)) = found {
            solved.insert(term);
            mentioned.extend(inside);
            solutions.push(Solution { term, value, halves });
        }
    }
    solutions
}

/// The terms that an equality may be solved for, the best first.
fn unknowns(table: &Table, zero: &Linear) -> Vec<Term> {
    let mut variables: Vec<(usize, Term)> = (zero.terms().iter())
        .filter_map(|(term, _)| match *table.shape(*term) {
            Shape::Variable(index) => Some((index, *term)),
            _ => None,
        })
        .collect();
    variables.sort_unstable();
    let outermost = zero.terms().last().map(|(term, _)| *term);
    let outermost = outermost.filter(|term| match *table.shape(*term) {
        Shape::If(..) => true,
        Shape::Max(_) | Shape::Group(_) => zero.terms().len() == 1,
        _ => false,
    });
    outermost.into_iter().chain(variables.into_iter().rev().map(|(_, term)| term)).collect()
}

/// The facts with the solutions put in, and what the terms that so vanish had to say.
pub fn rewritten(table: &Table, solutions: &[Solution], mut facts: Vec<Given>) -> Vec<Given> {
    let equalities: Vec<_> = (solutions.iter())
        .map(|solution| (solution.term, solution.halves.each_ref().map(Fact::inequality)))
        .collect();
    let mut substitution = rules::equate(&equalities).expect("the halves match");
    let terms = solutions.iter().map(|solution| solution.term);
    let cited = solutions.iter().flat_map(|solution| solution.halves.clone()).collect();
    let equate = Fact::lazy(Rule::Equate(terms.clone().collect()), cited);

    let definitions = terms.filter_map(|term| Fact::define(table, term));
    facts.extend(definitions.map(|fact| Given::new(fact, Role::Premise)));
    let mut rewritten = Vec::new();
    for given in &facts {
        for fact in given.facts() {
            let fact = match substitution.rewrite(table, fact.statement()) {
                Ok(new) if new == *fact.statement() => fact.clone(),
                Ok(new) => Fact::new(Rule::Rewrite, vec![fact.clone(), equate.clone()], new),
                Err(_) => continue,
            };
            rewritten.push(Given::new(fact, given.role));
        }
    }
    rewritten
}
