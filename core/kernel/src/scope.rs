//! The facts that hold under the open assumptions.

use std::cell::{OnceCell, RefCell};

use opacert_model::{Limits, Rational};
use rustc_hash::FxHashMap;

use crate::reader::lookup;
use crate::rules::{Cleared, Substitution};
use crate::{Fault, Inequality, Statement, Term};

pub(crate) enum Fact {
    Statement(Statement, OnceCell<Cleared>),
    Substitution(RefCell<Substitution>),
}

impl From<Statement> for Fact {
    fn from(statement: Statement) -> Self {
        Self::Statement(statement, OnceCell::new())
    }
}

/// Something to take back when its assumption is closed.
enum Change<'a> {
    Assumption(Statement),
    Fact(&'a str),
    /// With the bounds that the term had before.
    Bounds(Term, Limits),
}

#[derive(Default)]
pub(crate) struct Scope<'a> {
    facts: FxHashMap<&'a str, Fact>,
    /// The tightest that a fact about one term alone has given.
    bounds: FxHashMap<Term, Limits>,
    changes: Vec<Change<'a>>,
}

impl<'a> Scope<'a> {
    pub fn add(&mut self, label: &'a str, fact: Fact) -> Result<(), Fault> {
        if let Fact::Statement(Statement::Inequality(Inequality { value, .. }), _) = &fact
            && let [(term, weight)] = value.terms()
        {
            self.tighten(*term, weight.is_positive(), -(&value.constant / weight));
        }
        self.changes.push(Change::Fact(label));
        self.facts.insert(label, fact).map_or(Ok(()), |_| Err(Fault::Repeated(label.to_owned())))
    }

    fn tighten(&mut self, term: Term, is_lower: bool, bound: Rational) {
        let limits = self.bounds.entry(term).or_default();
        self.changes.push(Change::Bounds(term, limits.clone()));
        if is_lower {
            limits.lower = limits.lower.take().into_iter().chain([bound]).max();
        } else {
            limits.upper = limits.upper.take().into_iter().chain([bound]).min();
        }
    }

    /// Starts the scope of an assumption, which is then added as a fact.
    pub fn open(&mut self, assumption: Statement) {
        self.changes.push(Change::Assumption(assumption));
    }

    /// Forgets the last assumption and all that came after it, and returns it.
    pub fn close(&mut self) -> Result<Statement, Fault> {
        loop {
            match self.changes.pop().ok_or(Fault::NothingAssumed)? {
                Change::Assumption(assumption) => return Ok(assumption),
                Change::Fact(label) => _ = self.facts.remove(label),
                Change::Bounds(term, before) => _ = self.bounds.insert(term, before),
            }
        }
    }

    /// Whether a contradiction has been derived, and no assumption is open.
    pub fn is_refuted(&self) -> bool {
        let is_contradiction = |fact: &Fact| matches!(fact, Fact::Statement(statement, _) if statement.is_contradiction());
        !self.changes.iter().any(|change| matches!(change, Change::Assumption(_)))
            && self.facts.values().any(is_contradiction)
    }

    pub fn bounds(&self) -> &FxHashMap<Term, Limits> {
        &self.bounds
    }

    pub fn statement(&self, label: &str) -> Result<&Statement, Fault> {
        match lookup(&self.facts, label)? {
            Fact::Statement(statement, _) => Ok(statement),
            Fact::Substitution(_) => Err(Fault::Expected("a statement")),
        }
    }

    pub fn inequality(&self, label: &str) -> Result<&Inequality, Fault> {
        match self.statement(label)? {
            Statement::Inequality(inequality) => Ok(inequality),
            _ => Err(Fault::Expected("an inequality")),
        }
    }

    pub fn cleared(&self, label: &str) -> Result<&Cleared, Fault> {
        match lookup(&self.facts, label)? {
            Fact::Statement(Statement::Inequality(inequality), cleared) => {
                Ok(cleared.get_or_init(|| Cleared::new(inequality)))
            }
            _ => Err(Fault::Expected("an inequality")),
        }
    }

    pub fn substitution(&self, label: &str) -> Result<&RefCell<Substitution>, Fault> {
        match lookup(&self.facts, label)? {
            Fact::Substitution(substitution) => Ok(substitution),
            Fact::Statement(..) => Err(Fault::Expected("a substitution")),
        }
    }
}
