//! Warnings about what a file declares and never uses.

use std::collections::HashMap;

use opacert_model::{Id, Limits, Node, Problem};

use crate::error::{Error, Result};
use crate::tree::Table;

#[derive(Clone, Copy, PartialEq, Eq)]
enum User {
    /// Only the dynamics of this state.
    State(usize),
    Others,
}

pub(super) fn warnings(problem: &Problem, root: Table) -> Result<Vec<Error>> {
    let users = users(problem);
    let mut warnings = Vec::new();
    let limiting = problem.graph.variables_in([problem.sets.input.0]);
    for (index, state) in root.section("state")?.entries.iter().enumerate() {
        if users.get(&index).is_none_or(|user| *user == User::State(index))
            && !limiting.contains(&index)
        {
            let warning = state.place.error(format!("nothing uses the state `{}`", state.key));
            let is_free = problem.states[index].range == Limits::default();
            let rest = if is_free { "" } else { ", so only its bounds matter" };
            let help = format!("no output, set or other state depends on it{rest}");
            warnings.push(warning.with_help(help));
        }
    }
    for (index, input) in root.section("input")?.entries.iter().enumerate() {
        let variable = problem.input_variable(index);
        if !users.contains_key(&variable) && !limiting.contains(&variable) {
            let warning = input.place.error(format!("nothing uses the input `{}`", input.key));
            warnings.push(warning.with_help("no state's next value depends on it"));
        }
    }
    Ok(warnings)
}

/// What uses each variable, the input set aside. One pass, from parents to children.
fn users(problem: &Problem) -> HashMap<usize, User> {
    let sets = &problem.sets;
    let sets =
        [sets.state, sets.initial, sets.secret, sets.non_secret].into_iter().chain(sets.window);
    let others = sets.map(|set| set.0).chain(problem.outputs.iter().map(|output| output.value.0));
    let dynamics =
        problem.dynamics.iter().enumerate().map(|(index, next)| (next.0, User::State(index)));

    fn note(users: &mut HashMap<Id, User>, id: Id, user: User) {
        let known = users.entry(id).or_insert(user);
        if *known != user {
            *known = User::Others;
        }
    }
    let (mut of_node, mut of_variable) = (HashMap::new(), HashMap::new());
    for (id, user) in dynamics.chain(others.map(|id| (id, User::Others))) {
        note(&mut of_node, id, user);
    }
    for id in problem.graph.reachable(of_node.keys().copied()).into_iter().rev() {
        let (node, user) = (problem.graph.node(id), of_node[&id]);
        if let Node::Variable(index) = node {
            of_variable.insert(*index, user);
        }
        node.children().into_iter().for_each(|child| note(&mut of_node, child, user));
    }
    of_variable
}
