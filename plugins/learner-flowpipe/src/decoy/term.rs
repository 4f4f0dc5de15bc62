//! A weighted formula that is added to one state of the start, or to one input.

use opacert_model::{Expr, Graph};

/// The price of a term of the start, and of one of an input.
const PRICES: (f64, f64) = (2e-3, 1.2e-2);

/// What a term is added to.
#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    Start {
        cover: usize,
        state: usize,
    },
    /// The input is given as a variable.
    Input(usize),
}

/// Builds a formula from all the terms of a slot.
pub type OfSlot<'a> = &'a dyn Fn(&mut Graph, Slot) -> Expr;

#[derive(Clone, Copy)]
pub struct Term {
    pub slot: Slot,
    pub feature: Expr,
    /// The weight at which the term spans the range of its slot.
    pub size: f64,
    /// As a share of `size`.
    pub weight: f64,
    /// Its weight acts as if it were between 0 and 1.
    pub is_share: bool,
}

impl Term {
    pub fn is_like(&self, other: &Self) -> bool {
        self.slot == other.slot && self.feature == other.feature
    }

    /// The share of the loss that it must save at its full size.
    pub fn price(&self) -> f64 {
        if self.input().is_some() { PRICES.1 } else { PRICES.0 }
    }

    pub fn input(&self) -> Option<usize> {
        if let Slot::Input(input) = self.slot { Some(input) } else { None }
    }

    /// What multiplies the feature at some weight, and its slope there.
    pub fn factor(&self, weight: f64) -> (f64, f64) {
        match self.is_share && !(0.0..=1.0).contains(&weight) {
            true => (self.size * weight.clamp(0.0, 1.0), 0.0),
            false => (self.size * weight, self.size),
        }
    }
}
