//! The obligations that do not mention the barrier, as margins that should not fall below zero.

use opacert_model::{Cond, Expr, Function, Graph, Id, Norm, Notion, Rational, Relation};
use opacert_numeric::conjuncts;
use opacert_numeric::decimal::significant;
use opacert_plant::spread;

use super::formulas::{Formulas, decoy_states};
use crate::system::System;

pub struct Conditions {
    pub graph: Graph,
    /// The next state of the secret run and then of the decoy.
    pub next: Vec<Expr>,
    pub start: Vec<Id>,
    /// The outputs are within δ.
    pub outputs: Vec<Id>,
    /// A secret state is masked, under the notions that ask for it.
    pub mask: Vec<Id>,
    /// The decoy's input is allowed, and the decoy stays in X.
    pub moves: Vec<Id>,
    /// The secret run is in W and the decoy in X.
    pub is_pair: Cond,
    /// That, and the secret run's input is available.
    pub is_move: Cond,
}

impl Conditions {
    pub fn new(system: &System, formulas: &Formulas) -> Self {
        let (layout, source, sets) = (system.layout, &system.graph, system.measured);
        let mut graph = formulas.graph.clone();
        let own: Vec<Expr> = (0..layout.decoy(0)).map(|index| graph.variable(index)).collect();
        let mut decoy = decoy_states(&mut graph, system, &formulas.ties);
        decoy.extend(&formulas.input.values);
        let [next, decoy_next] =
            [&own, &decoy].map(|at| graph.import_values(source, &system.dynamics, at));
        let mut all = |parts: &[(Cond, &[Expr])]| {
            let parts = parts.iter().map(|(set, at)| graph.import_condition(source, *set, at));
            let parts = parts.collect();
            graph.all(parts)
        };
        let pair = [(sets.window, &own[..]), (sets.state, &decoy)];
        let is_pair = all(&pair);
        let is_move = all(&[pair[0], pair[1], (sets.input, &own), (sets.window, &next)]);
        let is_start = all(&[(sets.secret_start, &own)]);
        let starts = all(&[(sets.decoy_start, &formulas.start.values)]);
        let moves = all(&[(sets.input, &decoy), (sets.state, &decoy_next)]);
        let either = vec![all(&[(sets.public, &own)]), all(&[(sets.non_secret, &decoy)])];
        let needs_mask = system.problem.notion != Notion::InitialState;
        let mask = if needs_mask { graph.any(either) } else { graph.truth(true) };
        let mut moves = open_parts(&graph, moves, is_move);
        for input in layout.input_range().filter(|i| system.problem.observed[i - layout.states]) {
            if decoy[input] != own[input] {
                moves.push(graph.relate(decoy[input], Relation::Equal, own[input]).0);
            }
        }
        Self {
            next: [next, decoy_next].concat(),
            start: open_parts(&graph, starts, is_start),
            outputs: output_margins(system, &mut graph, &own, &decoy),
            mask: open_parts(&graph, mask, is_pair),
            moves,
            is_pair,
            is_move,
            graph,
        }
    }
}

/// The parts of a conclusion that are not also parts of the premise.
fn open_parts(graph: &Graph, conclusion: Cond, premise: Cond) -> Vec<Id> {
    let given = conjuncts(graph, premise);
    let open = conjuncts(graph, conclusion).into_iter().filter(|part| !given.contains(part));
    open.map(|part| part.0).collect()
}

/// Each margin is the share of δ that is left.
fn output_margins(system: &System, graph: &mut Graph, own: &[Expr], decoy: &[Expr]) -> Vec<Id> {
    let problem = &system.problem;
    let [ours, theirs] =
        [own, decoy].map(|at| graph.import_values(&system.graph, &system.outputs, at));
    let differing = (0..ours.len()).filter(|index| ours[*index] != theirs[*index]);
    let gaps: Vec<(usize, Expr)> =
        differing.map(|index| (index, graph.difference(ours[index], theirs[index]))).collect();
    if problem.norm == Norm::Euclidean && gaps.len() > 1 && problem.delta.is_positive() {
        let square = |(_, gap)| (Rational::ONE, graph.apply(Function::Power(2.into()), gap));
        let squares = gaps.into_iter().map(square).collect();
        let sum = graph.sum(squares, Rational::ZERO);
        let length = graph.apply(Function::Power(Rational::new(1, 2)), sum);
        return vec![graph.sum(vec![(-problem.delta.pow(-1), length)], Rational::ONE).0];
    }
    let mut margins = Vec::new();
    for (index, gap) in gaps {
        let (scale, room) = match problem.precision_of(index) {
            precision if precision.is_positive() => (precision.pow(-1), Rational::ONE),
            _ => {
                let spread = spread(&system.graph, system.outputs[index], &system.bounds);
                (significant(spread.recip(), 2), Rational::ZERO)
            }
        };
        margins.extend([-&scale, scale].map(|sign| graph.sum(vec![(sign, gap)], room.clone()).0));
    }
    margins
}
