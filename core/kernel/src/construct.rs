//! The normal form. Stored proofs rely on it, so it is a part of the format.

use opacert_model::{Function, Interval, PRECISION, Rational};

use crate::{Formula, Inequality, Linear, Shape, Table, Term};

/// A sum with a larger number is grouped before it is multiplied, as is a product of more factors,
/// so that repeated squaring takes linear space.
const MAX_OPEN_BITS: usize = 2048;
const MAX_OPEN_DEGREE: usize = 4;

impl Table {
    pub fn variable(&self, index: usize) -> Term {
        self.term_of(Shape::Variable(index))
    }

    pub fn group(&self, value: Linear) -> Term {
        self.term_of(Shape::Group(value))
    }

    /// The value as a group, unless it is as short as one.
    pub fn held(&self, value: Linear) -> Linear {
        let is_short = value.terms().len() <= 1 && value.bits() <= MAX_OPEN_BITS;
        if is_short { value } else { self.group(value).into() }
    }

    pub fn factors(&self, term: Term) -> Vec<Term> {
        match &*self.shape(term) {
            Shape::Product(factors) => factors.clone(),
            _ => vec![term],
        }
    }

    /// The product of two terms.
    pub fn monomial(&self, a: Term, b: Term) -> Term {
        let mut factors = [self.factors(a), self.factors(b)].concat();
        factors.sort_unstable();
        self.term_of(Shape::Product(factors))
    }

    /// The product, multiplied out.
    pub fn expanded(&self, a: &Linear, b: &Linear) -> Linear {
        let mut terms = Vec::new();
        for (left, weight) in a.terms() {
            let times =
                |(right, factor): &(Term, _)| (self.monomial(*left, *right), weight * factor);
            terms.extend(b.terms().iter().map(times));
            terms.push((*left, weight * &b.constant));
        }
        Linear::new(terms, Rational::ZERO).plus(&a.constant, b)
    }

    /// The product, with sums grouped and not multiplied out.
    pub fn product(&self, a: &Linear, b: &Linear) -> Linear {
        let is_scalar = |value: &Linear| value.terms().is_empty() && value.bits() <= MAX_OPEN_BITS;
        if is_scalar(a) || is_scalar(b) {
            return self.expanded(a, b);
        }
        self.expanded(&self.factor(a), &self.factor(b))
    }

    /// The value as a multiple of one term.
    pub fn factor(&self, value: &Linear) -> Linear {
        let is_open = matches!(value.terms(), [(term, _)] if self.factors(*term).len() <= MAX_OPEN_DEGREE)
            && value.constant.is_zero()
            && value.bits() <= MAX_OPEN_BITS;
        if is_open { value.clone() } else { self.group(value.clone()).into() }
    }

    pub fn apply(&self, function: Function, argument: Linear) -> Linear {
        let constant = argument.as_constant().filter(|value| value.bits() <= MAX_OPEN_BITS);
        let value = constant.and_then(|x| function.enclose(&Interval::point(x.clone()), PRECISION));
        if let Some(exact) = value.as_ref().and_then(Interval::as_point) {
            return exact.clone().into();
        }
        let exponent = if let Function::Power(n) = &function { n.to_integer() } else { None };
        match exponent {
            Some(0) => Rational::ONE.into(),
            Some(1) => argument,
            Some(2) => self.product(&argument, &argument),
            _ => self.term_of(Shape::Apply(function, argument)).into(),
        }
    }

    /// # Panics
    /// If there are no parts.
    pub fn max(&self, mut parts: Vec<Linear>) -> Linear {
        // Of parts that differ only in their constants, the largest comes last.
        parts.sort_unstable();
        parts.dedup_by(|later, kept| {
            let is_parallel = later.terms() == kept.terms();
            if is_parallel {
                std::mem::swap(later, kept);
            }
            is_parallel
        });
        if parts.len() < 2 { parts.remove(0) } else { self.term_of(Shape::Max(parts)).into() }
    }

    pub fn choose(&self, condition: Formula, then: Linear, otherwise: Linear) -> Linear {
        if condition == Formula::TRUE || then == otherwise {
            then
        } else if condition == Formula::FALSE {
            otherwise
        } else {
            self.term_of(Shape::If(condition, then, otherwise)).into()
        }
    }

    pub fn compare(&self, inequality: Inequality) -> Formula {
        match inequality.truth() {
            Some(true) => Formula::TRUE,
            Some(false) => Formula::FALSE,
            None if inequality.strict => !self.at_least_zero(inequality.value.negated()),
            None => self.formula_of(Shape::AtLeastZero(inequality.value)),
        }
    }

    pub fn at_least_zero(&self, value: Linear) -> Formula {
        self.compare(Inequality::at_least_zero(value))
    }

    pub fn is_zero(&self, value: Linear) -> Formula {
        self.all([self.at_least_zero(value.negated()), self.at_least_zero(value)])
    }

    pub fn all(&self, parts: impl IntoIterator<Item = Formula>) -> Formula {
        let mut flat = Vec::new();
        for part in parts {
            match &*self.shape(part.entry()) {
                Shape::All(inner) if !part.is_negated() => flat.extend(inner),
                _ => flat.push(part),
            }
        }
        flat.sort_unstable();
        flat.dedup();
        if flat.contains(&Formula::FALSE) || flat.windows(2).any(|pair| pair[0] == !pair[1]) {
            return Formula::FALSE;
        }
        if let [only] = flat[..] { only } else { self.formula_of(Shape::All(flat)) }
    }

    pub fn any(&self, parts: impl IntoIterator<Item = Formula>) -> Formula {
        !self.all(parts.into_iter().map(|part| !part))
    }
}
