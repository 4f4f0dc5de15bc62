//! The value of one entry of a tensor.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use opacert_files::limits::NUMBER_CHARACTERS;
use opacert_model::Rational;

/// A weighted sum of a circuit's units, plus a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub terms: BTreeMap<usize, Rational>,
    pub constant: Rational,
    /// If there is one, it is the whole value. Only a limit may be infinite.
    pub infinity: Option<Infinity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Infinity {
    Negative,
    Positive,
}

impl From<Rational> for Form {
    fn from(constant: Rational) -> Self {
        Self { constant, ..Self::default() }
    }
}

impl Form {
    pub fn of_float(value: f64) -> Result<Self> {
        ensure!(!value.is_nan(), "a value is NaN");
        let infinity = Some(if value < 0.0 { Infinity::Negative } else { Infinity::Positive });
        Ok(Rational::from_f64(value).map_or(Self { infinity, ..Self::default() }, Self::from))
    }

    pub fn unit(unit: usize, weight: Rational) -> Self {
        Self { terms: BTreeMap::from([(unit, weight)]), ..Self::default() }
    }

    pub fn as_constant(&self) -> Option<&Rational> {
        (self.terms.is_empty() && self.infinity.is_none()).then_some(&self.constant)
    }

    pub fn check_finite(&self) -> Result<()> {
        ensure!(self.infinity.is_none(), "a value is infinite, which only a limit may be");
        Ok(())
    }

    /// What it costs to copy.
    pub fn weight(&self) -> usize {
        self.terms.len() + 1
    }

    /// `self + factor * other`. A weight of zero is kept, so that layers keep their shapes.
    pub fn plus(mut self, factor: &Rational, other: &Self) -> Result<Self> {
        self.check_finite().and(other.check_finite())?;
        let add = |sum: &mut Rational, value: &Rational| {
            *sum += factor * value;
            ensure!(sum.bits() <= NUMBER_CHARACTERS, "its numbers grow too long");
            Ok(())
        };
        for (unit, weight) in &other.terms {
            add(self.terms.entry(*unit).or_default(), weight)?;
        }
        add(&mut self.constant, &other.constant).map(|()| self)
    }

    pub fn minus(&self, other: &Self) -> Result<Self> {
        self.clone().plus(&-Rational::ONE, other)
    }

    pub fn scaled(&self, factor: &Rational) -> Result<Self> {
        Self::default().plus(factor, self)
    }

    /// `self + a * b`, where one of the two is a constant.
    pub fn plus_product(self, a: &Self, b: &Self) -> Result<Self> {
        a.check_finite().and(b.check_finite())?;
        match (a.as_constant(), b.as_constant()) {
            (Some(factor), _) => self.plus(factor, b),
            (_, Some(factor)) => self.plus(factor, a),
            _ => bail!("it multiplies two values that both depend on the input"),
        }
    }
}
