//! The terms and formulas of one derivation, each stored once.

use std::ops::Not;
use std::sync::{Arc, PoisonError, RwLock};

use opacert_model::Function;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Inequality, Linear, Term};

/// An entry that is true or false, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Formula {
    entry: Term,
    negated: bool,
}

impl Formula {
    pub const TRUE: Self = Self { entry: Term(0), negated: false };
    pub const FALSE: Self = Self { entry: Term(0), negated: true };

    pub fn entry(self) -> Term {
        self.entry
    }

    pub fn is_negated(self) -> bool {
        self.negated
    }
}

impl Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        Self { negated: !self.negated, ..self }
    }
}

/// Outside its domain a function is read as zero, which keeps it odd or even. No rule tells.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Variable(usize),
    /// A sum that is kept as one unknown.
    Group(Linear),
    /// Two or more terms, ascending, none of them a product.
    Product(Vec<Term>),
    /// Two or more sums, ascending.
    Max(Vec<Linear>),
    Apply(Function, Linear),
    If(Formula, Linear, Linear),
    AtLeastZero(Linear),
    /// Ascending.
    All(Vec<Formula>),
}

impl Shape {
    pub fn parts(&self) -> Vec<Term> {
        let terms = |sum: &Linear| sum.terms().iter().map(|(term, _)| *term).collect::<Vec<_>>();
        match self {
            Self::Variable(_) => Vec::new(),
            Self::Group(sum) | Self::Apply(_, sum) | Self::AtLeastZero(sum) => terms(sum),
            Self::Product(factors) => factors.clone(),
            Self::Max(sums) => sums.iter().flat_map(terms).collect(),
            Self::If(condition, a, b) => [vec![condition.entry], terms(a), terms(b)].concat(),
            Self::All(formulas) => formulas.iter().map(|formula| formula.entry).collect(),
        }
    }
}

/// A formula with its outermost level spelt out. Inequalities so need no entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Statement {
    Inequality(Inequality),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Statement {
    pub fn is_contradiction(&self) -> bool {
        match self {
            Self::Inequality(inequality) => inequality.truth() == Some(false),
            Self::All(_) => false,
            Self::Any(alternatives) => alternatives.is_empty(),
        }
    }

    pub fn opposite(&self) -> Self {
        let opposites = |parts: &[Formula]| parts.iter().map(|part| !*part).collect();
        match self {
            Self::Inequality(inequality) => Self::Inequality(inequality.opposite()),
            Self::All(parts) => Self::Any(opposites(parts)),
            Self::Any(parts) => Self::All(opposites(parts)),
        }
    }
}

/// It only grows, and threads may share it.
pub struct Table(RwLock<Entries>);

#[derive(Default)]
struct Entries {
    shapes: Vec<Arc<Shape>>,
    terms: FxHashMap<Arc<Shape>, Term>,
}

impl Default for Table {
    fn default() -> Self {
        let table = Self(RwLock::default());
        assert_eq!(table.formula_of(Shape::All(Vec::new())), Formula::TRUE);
        table
    }
}

impl Table {
    pub fn shape(&self, term: Term) -> Arc<Shape> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).shapes[term.0].clone()
    }

    pub(crate) fn term_of(&self, shape: Shape) -> Term {
        let Entries { shapes, terms } =
            &mut *self.0.write().unwrap_or_else(PoisonError::into_inner);
        *terms.entry(Arc::new(shape)).or_insert_with_key(|shape| {
            shapes.push(shape.clone());
            Term(shapes.len() - 1)
        })
    }

    pub(crate) fn formula_of(&self, shape: Shape) -> Formula {
        Formula { entry: self.term_of(shape), negated: false }
    }

    /// The roots and their parts, parts first, without going into those that are `done`.
    pub fn below(&self, mut roots: Vec<Term>, done: impl Fn(Term) -> bool) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        while let Some(term) = roots.pop() {
            if !done(term) && seen.insert(term) {
                roots.extend(self.shape(term).parts());
            }
        }
        let mut order: Vec<Term> = seen.into_iter().collect();
        order.sort_unstable();
        order
    }

    pub fn statement(&self, formula: Formula) -> Statement {
        let positive = match &*self.shape(formula.entry) {
            Shape::AtLeastZero(value) => {
                Statement::Inequality(Inequality::at_least_zero(value.clone()))
            }
            Shape::All(parts) => Statement::All(parts.clone()),
            _ => unreachable!("a formula's entry is a comparison or a conjunction"),
        };
        if formula.negated { positive.opposite() } else { positive }
    }

    pub fn formula(&self, statement: &Statement) -> Formula {
        match statement {
            Statement::Inequality(inequality) => self.compare(inequality.clone()),
            Statement::All(parts) => self.all(parts.iter().copied()),
            Statement::Any(parts) => self.any(parts.iter().copied()),
        }
    }
}
