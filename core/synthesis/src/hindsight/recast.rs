//! A problem with further states and inputs, which ride along with the secret run.

use opacert_model::{Cond, Expr, Graph, Instance, Named, Problem, Sets, Variable};

use crate::algebra::copy_condition;
use crate::plant::PlantPair;

pub struct Recast {
    /// The further states stand still in it, and the further inputs are observed.
    pub problem: Problem,
    /// The original states and inputs in its graph.
    pub state: Vec<Expr>,
    pub input: Vec<Expr>,
    pub further_states: Vec<Expr>,
    pub further_inputs: Vec<Expr>,
}

impl Recast {
    pub fn new(original: &Problem, states: Vec<Variable>, inputs: Vec<Variable>) -> Self {
        let mut it = Instance::new(original);
        let [state, further_states, input, further_inputs] =
            [&original.states, &states, &original.inputs, &inputs].map(|like| it.declare(like, ""));
        let (sets, point) = (&original.sets, [&state[..], &input].concat());
        let outputs = original.outputs.iter().zip(it.outputs(&state));
        let problem = Problem {
            outputs: outputs.map(|(it, value)| Named { name: it.name.clone(), value }).collect(),
            dynamics: [it.next(&state, &input), further_states.clone()].concat(),
            sets: Sets {
                state: it.set(sets.state, &point),
                input: it.set(sets.input, &point),
                initial: it.set(sets.initial, &point),
                secret: it.set(sets.secret, &point),
                non_secret: it.set(sets.non_secret, &point),
                window: sets.window.map(|window| it.set(window, &point)),
            },
            observed: [original.observed.clone(), vec![true; inputs.len()]].concat(),
            states: [original.states.clone(), states].concat(),
            inputs: [original.inputs.clone(), inputs].concat(),
            constants: Vec::new(),
            definitions: Vec::new(),
            networks: Vec::new(),
            graph: it.graph,
            ..original.clone()
        };
        Self { problem, state, input, further_states, further_inputs }
    }

    pub fn graph(&mut self) -> &mut Graph {
        &mut self.problem.graph
    }

    /// Only runs that keep to this set need a decoy.
    pub fn narrow_window(&mut self, set: Cond) {
        let parts = self.problem.sets.window.into_iter().chain([set]).collect();
        self.problem.sets.window = Some(self.graph().all(parts));
    }

    /// The pair, whose decoy has only the original's walls and limits to mind.
    pub fn pair(self, original: &PlantPair) -> PlantPair {
        let mut pair = PlantPair::new(self.problem);
        let (states, inputs) = (self.state.len(), self.input.len());
        let step = pair.graph.variable(pair.step());
        let arguments = [
            &pair.secret.state[..states],
            &pair.input[..inputs],
            &pair.decoy.state[..states],
            &[step],
        ]
        .concat();
        [pair.decoy.is_state, pair.decoy.is_input] =
            [original.decoy.is_state, original.decoy.is_input]
                .map(|set| copy_condition(&mut pair.graph, &original.graph, set, &arguments));
        pair.is_lopsided = true;
        pair
    }
}
