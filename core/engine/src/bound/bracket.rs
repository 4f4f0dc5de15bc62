//! What is proved about the δ at which the verdict turns.

use opacert_model::Rational;

use crate::{Attempt, Doubt, Judgement, Verification};

/// The system leaks at the lower end and below, and is opaque at the upper end and above.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Bracket {
    pub leaks: Option<Verification>,
    pub opaque: Option<Verification>,
    /// The leak is at a δ that any two outputs are within, so no greater δ admits another decoy.
    pub always_leaks: bool,
    /// The width that was asked for; by default a hundredth of the upper end.
    pub precision: Option<Rational>,
    /// An estimate of the greatest distance at which a secret run kept all its decoys.
    pub hardest: Option<f64>,
    pub attempts: Vec<Attempt>,
    /// The work of the searchers, in nominal seconds.
    pub work: f64,
    /// The last verdict that was proved for the model, and did not survive its error.
    pub doubt: Option<Doubt>,
}

impl Bracket {
    /// Those that it has, the lower first.
    pub fn ends(&self) -> impl Iterator<Item = &Verification> {
        self.leaks.iter().chain(&self.opaque)
    }

    /// The upper end's.
    pub(super) fn certificate(&self) -> Option<&Judgement> {
        self.opaque.as_ref()?.verdict.proved()
    }

    pub fn leaks_at(&self) -> Option<&Rational> {
        self.leaks.as_ref().map(|end| end.question.delta())
    }

    pub fn opaque_at(&self) -> Option<&Rational> {
        self.opaque.as_ref().map(|end| end.question.delta())
    }

    /// The distance between the ends. With no leak known, it is measured from 0.
    pub fn width(&self) -> Option<Rational> {
        Some(self.opaque_at()? - self.lower())
    }

    /// Whether it is as narrow as was asked for, or the system leaks at every δ.
    pub fn is_settled(&self) -> bool {
        let is_narrow = |upper| upper - self.lower() <= self.goal(upper);
        self.always_leaks || self.opaque_at().is_some_and(is_narrow)
    }

    pub(super) fn lower(&self) -> Rational {
        self.leaks_at().cloned().unwrap_or_default()
    }

    /// The width to reach, for a bracket that ends at `upper`.
    pub(super) fn goal(&self, upper: &Rational) -> Rational {
        self.precision.clone().unwrap_or_else(|| upper / Rational::from(100))
    }

    /// Whether a verdict at this δ would narrow the bracket.
    pub(super) fn surrounds(&self, delta: &Rational) -> bool {
        !delta.is_negative()
            && self.leaks_at().is_none_or(|lower| lower < delta)
            && self.opaque_at().is_none_or(|upper| delta < upper)
    }
}
