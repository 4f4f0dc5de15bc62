//! The model's conditions as margins that do not depend on units, and should not fall below zero.

use opacert_model::{Cond, Condition, Expr, Graph, Id, Obligation, Rational, Relation};
use opacert_numeric::decimal::significant;
use opacert_numeric::{Region, conjuncts};
use opacert_plant::spread;
use opacert_synthesis::{PlantPair, rewrite, rewrite_condition};

use crate::tuning::STRICTNESS;

pub struct Margins<'a> {
    pub plant: &'a PlantPair,
    pub graph: Graph,
    /// Of the plant's variables, and of the networks' outputs.
    pub ranges: Vec<(f64, f64)>,
    /// The bindings that write the decoy's states by their offsets.
    pub placed: Vec<(usize, Expr)>,
}

impl Margins<'_> {
    /// One for each part of the condition that the domain does not already say.
    pub fn of(&mut self, condition: &Condition, domain: Cond) -> Vec<Id> {
        let domain = rewrite_condition(&mut self.graph, domain, &self.placed);
        let (known, mut margins) = (conjuncts(&self.graph, domain), Vec::new());
        for part in conjuncts(&self.graph, condition.holds) {
            let plain = rewrite_condition(&mut self.graph, part, &self.placed);
            if !known.contains(&plain) && self.graph.as_truth(plain) != Some(true) {
                let excuse = condition.given.map(|given| self.graph.not(given));
                let asked = self.graph.any(excuse.into_iter().chain([part]).collect());
                margins
                    .push(self.measured(asked, condition.obligation == Obligation::OutputsClose));
            }
        }
        margins
    }

    /// Each comparison is measured as a share of the way across the ranges or, for the outputs, of
    /// the room that δ leaves. It is below zero on the border of a strict comparison.
    pub fn measured(&mut self, condition: Cond, is_of_outputs: bool) -> Id {
        let alike = self.plant.as_decoy_states(&self.plant.secret.state);
        let region = Region::of(&self.graph, condition);
        let scaled = region.build(&mut self.graph, &mut |graph, value, relation| {
            let room = is_of_outputs.then(|| rewrite(graph, value, &alike));
            let scale = match room.and_then(|room| graph.as_constant(room)) {
                Some(room) if room.is_positive() => room.pow(-1),
                _ => significant(spread(graph, value, &self.ranges).recip(), 2),
            };
            let (room, relation) = match relation {
                Relation::Above => (significant(STRICTNESS, 2), Relation::AtLeast),
                _ => (Rational::ZERO, relation),
            };
            let scaled = graph.sum(vec![(scale, value)], -room);
            graph.compare(scaled, relation)
        });
        rewrite_condition(&mut self.graph, scaled, &self.placed).0
    }
}
