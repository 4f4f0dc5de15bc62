//! Splits a violation into the ways that it can happen, and rules out what needs no solver.

use opacert_model::{Cond, Expr, Node};

use super::facts::{Facts, Literal};
use super::{Form, Terms};

/// The steps allowed for ruling out one condition.
const STEPS: usize = 512;
/// A literal with more maxima and choices than this is a network, and left to the solvers.
const MOST_BRANCHING: usize = 3;
const MOST_CASES: usize = 4096;

impl Terms {
    /// The ways that are not impossible.
    pub(super) fn cases(&mut self, violation: Cond) -> Vec<Cond> {
        let (mut open, mut settled) = (Vec::new(), 0);
        let mut pending = self.spliced(violation, false);
        while let Some(case) = pending.pop() {
            if self.is_impossible(case) {
                settled += 1;
                continue;
            }
            let has_room = open.len() + settled + pending.len() < MOST_CASES;
            match self.alternatives(case).filter(|_| has_room) {
                Some(alternatives) => pending.extend(alternatives),
                None => open.push(case),
            }
        }
        open.sort_unstable();
        open.dedup();
        open
    }

    /// Conditions of which one holds exactly when this one does.
    fn alternatives(&mut self, case: Cond) -> Option<Vec<Cond>> {
        let [literal] = &self.literals(case)[..] else { return None };
        let [atom] = self.branching_atoms(&literal.form)[..] else { return None };
        let with = |terms: &mut Self, value: Expr| {
            terms.condition(&literal.replacing(atom, &terms.form(value)))
        };
        match self.graph.node(atom.0).clone() {
            Node::Max(parts) if literal.form.weights[&atom].is_positive() => {
                Some(parts.into_iter().map(|part| with(self, part)).collect())
            }
            Node::If(test, then, otherwise) => {
                let branches = [(test, then), (self.opposites[&test], otherwise)];
                let both = branches.map(|(test, value)| vec![test, with(self, value)]);
                Some(both.map(|parts| self.join(parts, true)).into())
            }
            _ => None,
        }
    }

    pub(super) fn branching_atoms(&self, form: &Form) -> Vec<Expr> {
        let branches = |atom: &Expr| matches!(self.graph.node(atom.0), Node::Max(_) | Node::If(..));
        form.weights.keys().copied().filter(branches).collect()
    }

    /// Whether bounds and facts show that the condition never holds.
    pub fn is_impossible(&self, condition: Cond) -> bool {
        self.rules_out(condition, &mut { STEPS })
    }

    fn rules_out(&self, condition: Cond, steps: &mut usize) -> bool {
        let Some(left) = steps.checked_sub(1) else { return false };
        *steps = left;
        match self.graph.node(condition.0) {
            Node::Any(parts) => parts.iter().all(|part| self.rules_out(*part, steps)),
            Node::All(parts) => {
                self.clash(parts) || parts.iter().any(|part| self.rules_out(*part, steps))
            }
            _ => self.literals(condition).iter().any(|it| self.rules_out_literal(it, steps)),
        }
    }

    /// Whether two of the conditions bound one form from both sides and leave it no value.
    fn clash(&self, conditions: &[Cond]) -> bool {
        let mut facts = Facts::default();
        conditions.iter().flat_map(|condition| self.literals(*condition)).any(|literal| {
            facts.record(&literal);
            let opposite = literal.opposite();
            facts.floor(&opposite.form).is_some_and(|floor| floor.clears_zero(opposite.is_strict))
        })
    }

    /// Opens the outermost maximum or choice, which is how a clamp's range is seen.
    fn rules_out_literal(&self, literal: &Literal, steps: &mut usize) -> bool {
        if self.is_sure(&literal.opposite()) {
            return true;
        }
        let atoms = self.branching_atoms(&literal.form);
        let (Some(&atom), Some(left)) = (atoms.last(), steps.checked_sub(1)) else { return false };
        if atoms.len() > MOST_BRANCHING {
            return false;
        }
        *steps = left;
        let mut with = |value: &Expr| {
            self.rules_out_literal(&literal.replacing(atom, &self.form(*value)), steps)
        };
        match self.graph.node(atom.0) {
            Node::Max(parts) if literal.form.weights[&atom].is_negative() => parts.iter().any(with),
            Node::Max(parts) => parts.iter().all(with),
            Node::If(_, then, otherwise) => with(then) && with(otherwise),
            _ => false,
        }
    }
}
