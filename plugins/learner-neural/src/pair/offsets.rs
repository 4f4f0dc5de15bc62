//! What the decoy's states are measured from, and which of them are always exactly there.
//!
//! A tie takes a dimension out of the training and out of the proof.

use opacert_model::{ClosedLoop, Expr, Rational, Stage};
use opacert_synthesis::{Decoy, PlantPair, Subproblem, differences, rewrite_all, tape};

use crate::settings::Ties;
use crate::tuning::HAZARD_TOLERANCE;

#[derive(Clone)]
pub struct Offsets {
    /// For each state, a formula over the secret run's.
    pub anchor: Vec<Expr>,
    pub tied: Vec<bool>,
}

impl Offsets {
    /// A state that starts on the decoy's anchor may be tied to that, and another to the formula of
    /// its start.
    pub fn new(
        subproblem: &Subproblem,
        decoy: &Decoy,
        closed: &mut ClosedLoop,
        ties: Ties,
    ) -> Self {
        let plant = subproblem.plant;
        let mut offsets = Self {
            anchor: decoy.anchor.clone(),
            tied: vec![ties != Ties::None; decoy.anchor.len()],
        };
        for (state, start) in decoy.start.iter().enumerate() {
            let mut both = tape(&closed.graph, &[*start, decoy.anchor[state]]);
            let tolerance = HAZARD_TOLERANCE * plant.width(state);
            let is_off =
                |point: &Vec<f64>| (both.run(point).value(0) - both.value(1)).abs() > tolerance;
            if closed.graph.variables_in([start.0]).iter().any(|read| *read > plant.step()) {
                offsets.tied[state] = false;
            } else if subproblem.first_steps().any(is_off) {
                offsets.anchor[state] = *start;
            }
        }
        offsets.keep_lasting(plant, closed);
        for state in offsets.free() {
            // Rounding would blur the values of a mode that are not whole numbers, in an offset.
            let is_blurred =
                plant.variables[state].values.iter().flatten().any(|it| it.to_integer().is_none());
            offsets.anchor[state] = if is_blurred {
                closed.graph.constant(Rational::ZERO)
            } else {
                decoy.anchor[state]
            };
        }
        for state in plant.telling_states().into_iter().filter(|_| ties == Ties::Sparing) {
            offsets.tied[state] &= plant.is_discrete(state) || plant.is_constant(state);
        }
        offsets.keep_lasting(plant, closed);
        offsets
    }

    /// The states that are not tied.
    pub fn free(&self) -> Vec<usize> {
        (0..self.tied.len()).filter(|state| !self.tied[*state]).collect()
    }

    /// Bindings that write the decoy's states by their offsets, which take over their variables.
    pub fn placed(&self, plant: &PlantPair, closed: &mut ClosedLoop) -> Vec<(usize, Expr)> {
        let mut states = self.anchor.clone();
        for state in self.free() {
            let terms = [states[state], plant.decoy.state[state]].map(|term| (Rational::ONE, term));
            states[state] = closed.graph.sum(terms.into(), Rational::ZERO);
        }
        plant.as_decoy_states(&states)
    }

    /// The offsets at a stage, as formulas over a point.
    pub fn at(&self, stage: Stage, plant: &PlantPair, closed: &mut ClosedLoop) -> Vec<Expr> {
        let placed = self.placed(plant, closed);
        let (graph, pair) = (&mut closed.graph, &closed.pairs[stage as usize]);
        let anchor = rewrite_all(graph, &self.anchor, &plant.as_states(&pair.secret));
        let gaps = differences(graph, &pair.decoy, &anchor);
        rewrite_all(graph, &gaps, &placed)
    }

    /// Unties states until the next offset of each that is left cancels to zero.
    fn keep_lasting(&mut self, plant: &PlantPair, closed: &mut ClosedLoop) {
        let (zero, mut before) = (closed.graph.constant(Rational::ZERO), Vec::new());
        while before != self.tied {
            before.clone_from(&self.tied);
            let next = self.at(Stage::Step, plant, closed);
            self.tied.iter_mut().zip(next).for_each(|(tied, next)| *tied &= next == zero);
        }
    }
}
