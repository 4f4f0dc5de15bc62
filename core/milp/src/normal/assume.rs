//! Takes a premise as given, and notes what follows from it at a glance.

use opacert_model::{Cond, Function, Node, Rational};

use super::facts::Literal;
use super::{Form, Terms};

/// Nested maxima can have exponentially many pieces.
const MOST_DERIVED: usize = 4096;

impl Terms {
    /// Returns conditions that together amount to the premise, or `None` if it cannot hold.
    ///
    /// Bounds from now on rely on them, so a program must enforce them all.
    pub(super) fn assume(&mut self, premise: Cond) -> Option<Vec<Cond>> {
        let (mut kept, mut choices) = (Vec::new(), Vec::new());
        let mut pending = self.spliced(premise, true);
        while !pending.is_empty() {
            for condition in std::mem::take(&mut pending) {
                match self.literals(condition) {
                    literals if literals.is_empty() => choices.push(condition),
                    literals => self.learn(literals, &mut kept),
                }
            }
            self.refresh();
            for choice in std::mem::take(&mut choices) {
                let mut options = self.spliced(choice, false);
                options.retain(|option| !self.is_impossible(*option));
                match options[..] {
                    [] => return None,
                    [only] => pending.extend(self.spliced(only, true)),
                    _ => choices.push(self.graph.any(options)),
                }
            }
        }
        let is_possible = kept.iter().all(|literal| !self.is_sure(&literal.opposite()));
        is_possible.then(|| kept.iter().map(|it| self.condition(it)).chain(choices).collect())
    }

    fn learn(&mut self, mut pending: Vec<Literal>, kept: &mut Vec<Literal>) {
        let mut allowance = MOST_DERIVED;
        while let Some(literal) = pending.pop() {
            if self.is_sure(&literal) {
                continue;
            }
            self.facts.record(&literal);
            match self.pieces_of_all(&literal).filter(|pieces| pieces.len() <= allowance) {
                Some(pieces) => {
                    allowance -= pieces.len();
                    pending.extend(pieces);
                }
                None => {
                    pending.extend(self.forced_by(&literal.form));
                    kept.push(literal);
                }
            }
        }
    }

    /// An upper bound on one maximum is a bound on each of its parts.
    fn pieces_of_all(&self, literal: &Literal) -> Option<Vec<Literal>> {
        let [atom] = self.branching_atoms(&literal.form)[..] else { return None };
        let Node::Max(parts) = self.graph.node(atom.0) else { return None };
        let pieces = parts.iter().map(|part| literal.replacing(atom, &self.form(*part)));
        literal.form.weights[&atom].is_negative().then(|| pieces.collect())
    }

    /// A sum that is at least zero but can be no more has each term at its greatest.
    fn forced_by(&self, form: &Form) -> Vec<Literal> {
        let slack = |form: &Form| self.floor_by_atoms(&form.negated()).map(|floor| floor.value);
        if slack(form) != Some(Rational::ZERO) {
            return Vec::new();
        }
        let mut forced = Vec::new();
        for (atom, weight) in &form.weights {
            let term = Form::term(*atom).scaled(weight);
            let Some(slack) = slack(&term) else { continue };
            match self.graph.node(atom.0) {
                Node::Apply(Function::Power(n), base) if slack.is_zero() && n.is_positive() => {
                    forced.extend([self.form(*base), self.form(*base).negated()]);
                }
                _ => forced.push(term.shifted(slack)),
            }
        }
        forced.into_iter().map(Literal::at_least_zero).collect()
    }
}
