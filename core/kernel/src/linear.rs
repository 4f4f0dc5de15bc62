//! Weighted sums of terms, and their comparisons with zero.

use opacert_model::Rational;

use crate::Term;

/// A weighted sum of terms, plus a constant. Equal sums have equal representations.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Linear {
    /// Ascending, without repeats or zero weights.
    terms: Vec<(Term, Rational)>,
    pub constant: Rational,
}

impl Linear {
    pub fn new(mut terms: Vec<(Term, Rational)>, constant: Rational) -> Self {
        terms.sort_by_key(|(term, _)| *term);
        terms.dedup_by(|(term, weight), (kept, sum)| {
            let is_repeat = term == kept;
            if is_repeat {
                *sum += std::mem::take(weight);
            }
            is_repeat
        });
        terms.retain(|(_, weight)| !weight.is_zero());
        Self { terms, constant }
    }

    /// `constant` plus the sum of weight × part.
    pub fn sum<'a>(
        parts: impl IntoIterator<Item = (&'a Rational, &'a Self)>,
        mut constant: Rational,
    ) -> Self {
        let mut terms = Vec::new();
        for (factor, part) in parts {
            let times = |weight: &Rational| match *factor == Rational::ONE {
                true => weight.clone(),
                false => factor * weight,
            };
            constant += times(&part.constant);
            terms.extend(part.terms.iter().map(|(term, weight)| (*term, times(weight))));
        }
        Self::new(terms, constant)
    }

    pub fn terms(&self) -> &[(Term, Rational)] {
        &self.terms
    }

    pub fn weight_of(&self, term: Term) -> Option<&Rational> {
        let place = self.terms.binary_search_by_key(&term, |(term, _)| *term).ok()?;
        Some(&self.terms[place].1)
    }

    pub fn as_constant(&self) -> Option<&Rational> {
        self.terms.is_empty().then_some(&self.constant)
    }

    pub fn as_term(&self) -> Option<Term> {
        match &self.terms[..] {
            [(term, weight)] if *weight == Rational::ONE && self.constant.is_zero() => Some(*term),
            _ => None,
        }
    }

    /// `self + factor × other`.
    pub fn plus(&self, factor: &Rational, other: &Self) -> Self {
        Self::sum([(&Rational::ONE, self), (factor, other)], Rational::ZERO)
    }

    pub fn minus(&self, other: &Self) -> Self {
        Self::sum([(&Rational::ONE, self), (&Rational::ONE, &other.negated())], Rational::ZERO)
    }

    pub fn scaled(&self, factor: &Rational) -> Self {
        Self::sum([(factor, self)], Rational::ZERO)
    }

    pub fn negated(&self) -> Self {
        let terms = self.terms.iter().map(|(term, weight)| (*term, -weight)).collect();
        Self { terms, constant: -&self.constant }
    }

    pub fn shifted(mut self, by: Rational) -> Self {
        self.constant += by;
        self
    }

    /// The size of its largest number.
    pub fn bits(&self) -> usize {
        self.terms.iter().map(|(_, weight)| weight.bits()).fold(self.constant.bits(), usize::max)
    }
}

impl From<Term> for Linear {
    fn from(term: Term) -> Self {
        Self { terms: vec![(term, Rational::ONE)], constant: Rational::ZERO }
    }
}

impl From<Rational> for Linear {
    fn from(constant: Rational) -> Self {
        Self { terms: Vec::new(), constant }
    }
}

/// `value ≥ 0`, or `value > 0`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inequality {
    pub value: Linear,
    pub strict: bool,
}

impl Inequality {
    pub fn at_least_zero(value: Linear) -> Self {
        Self { value, strict: false }
    }

    /// `0 > 0`.
    pub fn contradiction() -> Self {
        Self { value: Linear::default(), strict: true }
    }

    pub fn opposite(&self) -> Self {
        Self { value: self.value.negated(), strict: !self.strict }
    }

    /// Its truth, if it has no terms.
    pub fn truth(&self) -> Option<bool> {
        let constant = self.value.as_constant()?;
        Some(if self.strict { constant.is_positive() } else { !constant.is_negative() })
    }

    /// The lower bound that it puts on `value`, if the two differ only by a constant.
    pub fn lower_bound_on(&self, value: &Linear) -> Option<Rational> {
        (self.value.terms == value.terms).then(|| &value.constant - &self.value.constant)
    }
}
