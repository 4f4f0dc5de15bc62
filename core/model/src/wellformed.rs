//! What a problem must meet before any question about it has a meaning.

use crate::{Cond, Id, Instance, Notion, Obligation, Problem, Query};

/// A formula of the problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Dynamics(usize),
    Output(usize),
    StateSet,
    InputSet,
    Initial,
    Secret,
    NonSecret,
    Window,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requirement {
    Defined(Part),
    /// No state is both secret and non-secret.
    Disjoint,
    SomeInput,
    /// A start in W, which for initial-state opacity is secret.
    SomeSecretStart,
    /// A start, which for initial-state opacity is non-secret.
    SomeDecoyStart,
    SomeSecretState,
    SomeNonSecretState,
}

impl Requirement {
    /// Whether the requirement is met by a counterexample to its query, which says that a set is
    /// empty, and not by a proof.
    pub fn needs_a_point(self) -> bool {
        !matches!(self, Self::Defined(_) | Self::Disjoint)
    }
}

impl Problem {
    /// All the requirements. Each has its meaning once those before it are met.
    pub fn requirements(&self) -> Vec<(Requirement, Query)> {
        let mut it = Instance::new(self);
        let x = it.declare(&self.states, "");
        let (state, window) = (it.is_state(&x), it.in_window(&x));
        let (secret, non_secret) = (it.set(self.sets.secret, &x), it.set(self.sets.non_secret, &x));
        let mut sets = vec![
            (Requirement::SomeSecretStart, vec![it.is_secret_start(&x)]),
            (Requirement::SomeDecoyStart, vec![it.is_decoy_start(&x)]),
            (Requirement::Disjoint, vec![state, secret, non_secret]),
        ];
        if self.notion != Notion::InitialState {
            sets.push((Requirement::SomeSecretState, vec![window, secret]));
            sets.push((Requirement::SomeNonSecretState, vec![state, non_secret]));
        }
        let never = it.graph.truth(false);
        let mut all = self.definedness();
        for (requirement, set) in sets {
            all.push((requirement, it.query(Obligation::WellFormed, &set, never)));
        }
        let u = it.declare(&self.inputs, "");
        let input = it.is_input(&x, &u);
        all.push((
            Requirement::SomeInput,
            it.query(Obligation::WellFormed, &[state, input], never),
        ));
        all
    }

    /// That each formula is defined on X × U, for those that could fail to be.
    pub(crate) fn definedness(&self) -> Vec<(Requirement, Query)> {
        let mut it = Instance::new(self);
        let x = it.declare(&self.states, "");
        let (in_box, state) = (it.in_ranges(&self.states, &x), it.is_state(&x));
        let mut over_states = vec![
            (Part::StateSet, "state".to_owned(), self.sets.state.0, in_box),
            (Part::Initial, "initial".to_owned(), self.sets.initial.0, state),
            (Part::Secret, "secret".to_owned(), self.sets.secret.0, state),
            (Part::NonSecret, "non-secret".to_owned(), self.sets.non_secret.0, state),
        ];
        over_states
            .extend(self.sets.window.map(|set| (Part::Window, "window".into(), set.0, state)));
        for (index, output) in self.outputs.iter().enumerate() {
            over_states.push((
                Part::Output(index),
                format!("output-{index}"),
                output.value.0,
                state,
            ));
        }
        let mut queries = defined_where(&mut it, over_states);

        let u = it.declare(&self.inputs, "");
        let (input_in_box, input) = (it.in_ranges(&self.inputs, &u), it.is_input(&x, &u));
        let (in_box, allowed) =
            (it.graph.all(vec![state, input_in_box]), it.graph.all(vec![state, input]));
        let mut over_inputs = vec![(Part::InputSet, "input".to_owned(), self.sets.input.0, in_box)];
        for (index, next) in self.dynamics.iter().enumerate() {
            over_inputs.push((Part::Dynamics(index), format!("dynamics-{index}"), next.0, allowed));
        }
        queries.extend(defined_where(&mut it, over_inputs));
        queries
    }
}

/// Each entry is a part, its name, its formula in the problem's graph, and where it must be defined.
fn defined_where(
    it: &mut Instance,
    parts: Vec<(Part, String, Id, Cond)>,
) -> Vec<(Requirement, Query)> {
    let variables: Vec<_> = (0..it.variables.len()).map(|index| it.graph.variable(index)).collect();
    let queries = parts.into_iter().filter_map(|(part, name, formula, domain)| {
        let formula = it.graph.import(&it.problem.graph, &[formula], &variables);
        let defined = it.graph.defined(&formula);
        (it.graph.as_truth(defined) != Some(true)).then(|| {
            (
                Requirement::Defined(part),
                it.query(Obligation::WellFormed, &[domain], defined).part(&name),
            )
        })
    });
    queries.collect()
}
