//! The relaxation as a linear program in floats.

use opacert_lp::Lp;

use super::{Entry, Origin};
use crate::givens::Role;
use crate::tuning::PREMISE_MARGIN;

/// The relaxation's columns, and after them the margin by which the strict rows hold.
#[derive(Clone)]
pub struct Program {
    pub lp: Lp,
    /// The centre and the radius of each column.
    pub frames: std::sync::Arc<[(f64, f64)]>,
    /// By how much the goal holds at a margin of 1.
    pub unit: f64,
}

impl Program {
    pub fn add(&mut self, entry: &Entry) {
        if !entry.is_strict {
            self.lp.add_row(&entry.row);
            return;
        }
        let mut row = entry.row.clone();
        let (mut centre, mut radius, mut size) = (row.constant, 0.0, 1e-90);
        for (column, weight) in &row.weights {
            centre += weight * self.frames[*column].0;
            radius += weight.abs() * self.frames[*column].1;
            size += (weight * self.frames[*column].0).abs();
        }
        let scale = (radius + centre.max(0.0)).max(1e-5 * size);
        let is_goal = entry.origin == Origin::Given(Role::Goal);
        row.weights.push((self.frames.len(), -scale * if is_goal { 1.0 } else { PREMISE_MARGIN }));
        self.unit = if is_goal { scale } else { self.unit };
        self.lp.add_row(&row);
    }
}
