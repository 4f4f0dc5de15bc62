//! A weighted formula that is added to one state of the start, or to one input.

use opacert_model::{Expr, Graph};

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
    /// What multiplies the feature at some weight, and its slope there.
    pub fn factor(&self, weight: f64) -> (f64, f64) {
        match self.is_share && !(0.0..=1.0).contains(&weight) {
            true => (self.size * weight.clamp(0.0, 1.0), 0.0),
            false => (self.size * weight, self.size),
        }
    }
}
