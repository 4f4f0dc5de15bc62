//! Lower bounds on linear forms, looked up by the form's direction.

use opacert_lp::Linear;
use opacert_model::{Expr, Rational};
use rustc_hash::FxHashMap;

use crate::tolerance::{BITS, HUGE};

/// Longer numbers are rounded.
const MOST_BITS: usize = 256;

/// A lower bound. The greater of two is the stronger.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Floor {
    pub value: Rational,
    pub is_strict: bool,
}

/// `form ≥ 0`, or `form > 0`.
#[derive(Clone, Debug)]
pub struct Literal {
    pub form: Form,
    pub is_strict: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The first weight of each direction is 1 or −1.
    floors: FxHashMap<Vec<(Expr, Rational)>, Floor>,
}

impl Floor {
    pub fn at(value: Rational) -> Self {
        Self { value, is_strict: false }
    }

    /// Whether a value with this floor is surely at least zero, or above it.
    pub fn clears_zero(&self, strictly: bool) -> bool {
        *self >= Self { value: Rational::ZERO, is_strict: strictly }
    }

    /// A floor that is no higher and is of a manageable length.
    pub fn shortened(self) -> Option<Self> {
        if self.value.bits() <= MOST_BITS {
            return Some(self);
        }
        let value = match self.value.to_f64() {
            rough if rough < -HUGE => return None,
            rough if rough > 2.0 * HUGE => Rational::from_f64(HUGE)?,
            rough if rough.abs() >= 0.5 / HUGE => self.value.round_down(BITS),
            _ if self.value.is_negative() => Rational::from_f64(-1.0 / HUGE)?,
            _ => return Some(Self { value: Rational::ZERO, is_strict: true }),
        };
        Some(Self { value, ..self })
    }
}

impl Literal {
    pub fn at_least_zero(form: Form) -> Self {
        Self { form, is_strict: false }
    }

    pub fn opposite(&self) -> Self {
        Self { form: self.form.negated(), is_strict: !self.is_strict }
    }

    pub fn replacing(&self, atom: Expr, value: &Form) -> Self {
        Self { form: self.form.replacing(atom, value), is_strict: self.is_strict }
    }
}

impl Facts {
    pub fn record(&mut self, literal: &Literal) {
        let Some((direction, length)) = direction(&literal.form) else { return };
        let floor = Floor { value: -&literal.form.constant / length, is_strict: literal.is_strict };
        let known = self.floors.entry(direction).or_insert_with(|| floor.clone());
        *known = floor.max(known.clone());
    }

    pub fn floor(&self, form: &Form) -> Option<Floor> {
        if self.floors.is_empty() {
            return None;
        }
        let (direction, length) = direction(form)?;
        let Floor { value, is_strict } = self.floors.get(&direction)?;
        Some(Floor { value: value * length + &form.constant, is_strict: *is_strict })
    }
}

fn direction(form: &Form) -> Option<(Vec<(Expr, Rational)>, Rational)> {
    let length = form.weights.values().next()?.abs();
    let scaled = form.weights.iter().map(|(atom, weight)| (*atom, weight / &length)).collect();
    Some((scaled, length))
}

/// A linear form over the atoms of [`Terms`].
pub type Form = Linear<Expr>;
