//! Exact linear forms, over variables, the terms of a graph or the columns of a program.

use std::collections::BTreeMap;

use opacert_model::Rational;

/// Σ weight · key + constant. No weight is zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Linear<K> {
    pub weights: BTreeMap<K, Rational>,
    pub constant: Rational,
}

impl<K> Default for Linear<K> {
    fn default() -> Self {
        Self { weights: BTreeMap::new(), constant: Rational::ZERO }
    }
}

/// The sum of the weighted keys.
impl<K: Ord> FromIterator<(K, Rational)> for Linear<K> {
    fn from_iter<I: IntoIterator<Item = (K, Rational)>>(terms: I) -> Self {
        let mut sum = Self::default();
        terms.into_iter().for_each(|(key, weight)| *sum.weights.entry(key).or_default() += weight);
        sum.weights.retain(|_, weight| !weight.is_zero());
        sum
    }
}

impl<K: Ord + Copy> Linear<K> {
    pub fn constant(constant: Rational) -> Self {
        Self { weights: BTreeMap::new(), constant }
    }

    pub fn term(key: K) -> Self {
        Self { weights: [(key, Rational::ONE)].into(), constant: Rational::ZERO }
    }

    pub fn weight(&self, key: K) -> Rational {
        self.weights.get(&key).cloned().unwrap_or_default()
    }

    pub fn as_constant(&self) -> Option<&Rational> {
        self.weights.is_empty().then_some(&self.constant)
    }

    /// Adds `factor` times `other`.
    pub fn add(&mut self, factor: &Rational, other: &Self) {
        self.constant += factor * &other.constant;
        for (key, weight) in &other.weights {
            let sum = self.weights.entry(*key).or_default();
            *sum += factor * weight;
            if sum.is_zero() {
                self.weights.remove(key);
            }
        }
    }

    #[must_use]
    pub fn plus(mut self, factor: &Rational, other: &Self) -> Self {
        self.add(factor, other);
        self
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.clone().plus(&-Rational::ONE, other)
    }

    #[must_use]
    pub fn shifted(mut self, by: Rational) -> Self {
        self.constant += by;
        self
    }

    pub fn scaled(&self, factor: &Rational) -> Self {
        Self::default().plus(factor, self)
    }

    pub fn negated(&self) -> Self {
        let weights = self.weights.iter().map(|(key, weight)| (*key, -weight)).collect();
        Self { weights, constant: -&self.constant }
    }

    /// One minus the form: the opposite of a binary.
    pub fn complement(&self) -> Self {
        self.negated().shifted(Rational::ONE)
    }

    /// The form with `value` in the place of `key`.
    pub fn replacing(&self, key: K, value: &Self) -> Self {
        let mut rest = self.clone();
        let weight = rest.weights.remove(&key).unwrap_or_default();
        rest.plus(&weight, value)
    }

    /// The same form over other keys. `None` if one has no new name.
    pub fn renamed<L: Ord + Copy>(&self, name: impl Fn(K) -> Option<L>) -> Option<Linear<L>> {
        let terms = self.weights.iter().map(|(key, weight)| Some((name(*key)?, weight.clone())));
        Some(terms.collect::<Option<Linear<L>>>()?.shifted(self.constant.clone()))
    }
}

impl Linear<usize> {
    pub fn at(&self, point: &[f64]) -> f64 {
        let terms = self.weights.iter().map(|(column, weight)| weight.to_f64() * point[*column]);
        terms.sum::<f64>() + self.constant.to_f64()
    }

    pub fn exactly_at(&self, point: &[Rational]) -> Rational {
        self.weights.iter().map(|(at, weight)| weight * &point[*at]).sum::<Rational>()
            + &self.constant
    }

    /// The form with these values for its variables.
    pub fn composed(&self, values: &[Self]) -> Self {
        let constant = Self::constant(self.constant.clone());
        self.weights.iter().fold(constant, |sum, (at, weight)| sum.plus(weight, &values[*at]))
    }

    /// Its part in these ascending variables, each named by its place among them.
    pub fn restricted(&self, variables: &[usize]) -> Self {
        let terms = self
            .weights
            .iter()
            .filter_map(|(it, weight)| Some((variables.binary_search(it).ok()?, weight.clone())));
        terms.collect::<Self>().shifted(self.constant.clone())
    }
}
