//! A weighted formula that is added to one state of the start, or to one input.

use opacert_model::Expr;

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

#[derive(Clone, Copy)]
pub struct Term {
    pub slot: Slot,
    pub feature: Expr,
    /// The weight at which the term spans the range of its slot.
    pub size: f64,
    /// As a share of `size`.
    pub weight: f64,
}
