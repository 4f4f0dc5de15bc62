//! The model's closed loop, written in offsets and compiled.

use opacert_model::Obligation::{
    self, DecoyStays, InputAllowed, OutputsClose, SecretMasked, StartAllowed,
};
use opacert_model::Stage::{Now, Start, Step};
use opacert_model::{ClosedLoop, Cond, Expr, Graph, Id, Relation};
use opacert_numeric::{Region, Tape, conjuncts};
use opacert_plant::TOUCH;
use opacert_synthesis::{
    Call, Decoy, PlantPair, Solution, Subproblem, differences, rewrite, rewrite_all,
};

use super::margins::Margins;
use super::{Corrector, Offsets, Space, Stage, leeway};
use crate::frame::Frame;
use crate::network::Net;
use crate::settings::Ties;
use crate::tuning::{DECIMALS, HAZARD_TOLERANCE};

#[derive(Clone)]
pub struct PairSystem {
    /// It extends the subproblem's.
    pub graph: Graph,
    pub offsets: Offsets,
    pub space: Space,
    pub leeway: Vec<f64>,
    pub start: Stage,
    pub step: Stage,
    /// So many of a step's hazards come first and are about the outputs.
    pub output_hazards: usize,
    /// So many, with those, do not depend on the input.
    pub pair_hazards: usize,
    /// Whether a point is a pair, and whether it is a move.
    pub premises: Tape,
    /// Limits, each at or above zero, in which the states that never change began.
    kept: Vec<Expr>,
    decoy: Decoy,
}

impl PairSystem {
    pub fn new(subproblem: &Subproblem, decoy: &Decoy, ties: Ties) -> Self {
        let plant = subproblem.plant;
        let mut closed = plant.closed_loop(subproblem.graph.clone(), &decoy.start, &decoy.input);
        let offsets = Offsets::new(subproblem, decoy, &mut closed, ties);
        let placed = offsets.placed(plant, &mut closed);
        let [first, next] =
            [Start, Step].map(|stage| (plant.twin(0), offsets.at(stage, plant, &mut closed)));
        let ClosedLoop { mut graph, mut domains, conditions, .. } = closed;

        let mut ranges = plant.ranges.clone();
        let [p, q] = decoy.corrections.each_ref().map(|correction| {
            let (call, first) = (&correction.as_ref()?.call, ranges.len());
            ranges.resize(first + call.network.outputs(), (-1.0, 1.0));
            let arguments = rewrite_all(&mut graph, &call.arguments, &placed);
            Some(Corrector {
                frame: Frame::new(&mut graph, arguments),
                net: Net::from(&call.network),
                outputs: first..ranges.len(),
                clamped: rewrite(&mut graph, correction.as_ref()?.clamped, &placed),
            })
        });

        let bounds = graph.all(vec![domains[Now as usize], plant.secret.is_input]);
        let [bounds, mut kept] = [bounds, subproblem.starts].map(|set| limits(&mut graph, set));
        let is_constant = |state: usize| plant.is_constant(state);
        kept.retain(|limit| {
            !bounds.contains(limit) && graph.variables_in([limit.0]).into_iter().all(is_constant)
        });
        for domain in &mut domains {
            let parts = kept.iter().map(|limit| graph.compare(*limit, Relation::AtLeast));
            let parts = parts.chain([*domain]).collect();
            *domain = graph.all(parts);
        }

        let mut writer = Margins { plant, graph, ranges, placed };
        let mut margins = |obligations: &[Obligation]| -> Vec<Id> {
            let asked = conditions.iter().filter(|it| obligations.contains(&it.obligation));
            asked.flat_map(|it| writer.of(it, domains[it.stage as usize])).collect()
        };
        let (starts, outputs) = (margins(&[StartAllowed]), margins(&[OutputsClose]));
        let (mask, moves) = (margins(&[SecretMasked]), margins(&[InputAllowed, DecoyStays]));
        let premises = [Now, Step].map(|stage| writer.measured(domains[stage as usize], false));
        let Margins { graph, ranges, .. } = writer;
        Self {
            space: Space::new(
                plant,
                &graph,
                &offsets,
                &[&bounds[..], &kept].concat(),
                ranges.len(),
            ),
            leeway: leeway(plant),
            output_hazards: outputs.len(),
            pair_hazards: outputs.len() + mask.len(),
            start: Stage::new(&graph, &[], first, starts, p),
            step: Stage::new(&graph, &plant.secret.next, next, [outputs, mask, moves].concat(), q),
            premises: Tape::new(&graph, premises),
            decoy: decoy.clone(),
            graph,
            offsets,
            kept,
        }
    }

    /// The first pair of a run that begins with this state, and whether the decoy may start so.
    pub fn begin(&mut self, state: &[f64]) -> (Vec<f64>, bool) {
        let mut point = state.to_vec();
        point.resize(self.space.size, 0.0);
        self.start.run(&mut point).write(&mut point);
        (point, self.start.worst(usize::MAX) <= HAZARD_TOLERANCE)
    }

    /// Evaluates a step, and tells whether a hazard strikes at the pair or, if asked, in the move.
    pub fn fails(&mut self, point: &mut [f64], moving: bool) -> bool {
        let hazards = if moving { usize::MAX } else { self.pair_hazards };
        self.step.run(point).worst(hazards) > HAZARD_TOLERANCE
    }

    /// The pair that follows the point at which `step` was last run.
    pub fn next(&self, point: &[f64]) -> Vec<f64> {
        let mut next = point.to_vec();
        self.step.write(&mut next);
        next[self.space.step] += 1.0;
        next
    }

    /// Whether the point is a pair or, if asked, also a move that the secret run can make.
    pub fn admits(&mut self, point: &[f64], moving: bool) -> bool {
        let is_over = self.space.horizon.is_some_and(|last| point[self.space.step] >= last as f64);
        !(moving && is_over) && self.premises.run(point).value(usize::from(moving)) >= -TOUCH
    }

    /// Rounds the decoy's networks, and gives the decoy as it then is.
    pub fn rounded(&mut self) -> Decoy {
        for (stage, correction) in
            [&mut self.start, &mut self.step].into_iter().zip(&mut self.decoy.corrections)
        {
            if let (Some(Corrector { net, .. }), Some(correction)) =
                (&mut stage.corrector, correction)
            {
                net.round(DECIMALS);
                correction.call.network = net.exact(DECIMALS);
            }
        }
        self.decoy.clone()
    }

    /// The barrier is the largest of the call's outputs, the ties and the limits that are kept.
    pub fn solution(&mut self, plant: &PlantPair, mut call: Call) -> Solution {
        let (Decoy { start, input, corrections, .. }, mut graph) =
            (self.rounded(), self.graph.clone());
        let gaps = differences(&mut graph, &plant.decoy.state, &self.offsets.anchor);
        call.arguments = rewrite_all(&mut graph, &call.arguments, &plant.as_decoy_states(&gaps));
        let mut parts: Vec<Expr> =
            (0..call.network.outputs()).map(|it| graph.variable(self.space.size + it)).collect();
        parts.extend(
            plant.states().filter(|it| self.offsets.tied[*it]).map(|it| graph.abs(gaps[it])),
        );
        parts.extend(self.kept.iter().map(|limit| graph.negated(*limit)));
        let calls = corrections.into_iter().flatten().map(|it| it.call).chain([call]).collect();
        Solution { barrier: graph.max(parts), graph, start, input, calls }
    }
}

/// Formulas that a set says on its face to be at or above zero.
fn limits(graph: &mut Graph, set: Cond) -> Vec<Expr> {
    let mut limits = Vec::new();
    for part in conjuncts(graph, set) {
        if let Region::Leaf(constraint) = Region::of(graph, part) {
            limits.push(constraint.signed(graph));
            if constraint.relation == Relation::Equal {
                limits.push(graph.negated(constraint.value));
            }
        }
    }
    rewrite_all(graph, &limits, &[])
}
