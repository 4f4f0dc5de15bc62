//! Maximises formulas over a set, in floats.
//!
//! The set and the formulas fall into smooth pieces, which are searched best first, each by a
//! sequence of linear programs. The answer is the true maximum where the pieces are few and affine,
//! and otherwise the best of several local ones.

mod branch;
mod climb;
mod linearise;
mod question;
mod search;

use std::cell::RefCell;

use opacert_lp::Row;
use opacert_model::Graph;

use self::linearise::Floats;
pub use self::linearise::{Combination, Side};
pub use self::question::{Domain, Fact, Objective, Peak, Question, float_row};
use self::search::Search;
use crate::meter::Meter;

pub struct Maximiser<'a> {
    graph: Graph,
    floats: RefCell<Floats>,
    meter: &'a Meter<'a>,
}

impl<'a> Maximiser<'a> {
    pub fn new(graph: Graph, meter: &'a Meter<'a>) -> Self {
        Self { graph, floats: Default::default(), meter }
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The highest point that is found above `floor`, from one seed after another.
    pub fn maximise(
        &self,
        question: Question,
        floor: f64,
        seeds: impl IntoIterator<Item = Vec<f64>>,
    ) -> Option<Peak> {
        let columns = question.variables(&self.graph);
        Search::new(&self.graph, &self.floats, self.meter, question, columns).maximise(floor, seeds)
    }

    /// The objective's parts near a peak, and the sides of its piece under all of the domain's
    /// premises, as rows over the variables.
    pub fn describe(&self, question: Question, peak: &Peak) -> (Vec<Row<f64>>, Vec<Side>) {
        let columns = question.variables(&self.graph);
        Search::new(
            &self.graph,
            &self.floats,
            self.meter,
            Question { facts: &[], ..question },
            columns,
        )
        .describe(peak)
    }
}
