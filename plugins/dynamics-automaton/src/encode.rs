//! An automaton as a problem. A step is a move: its event is an observed input, and a hidden one
//! picks among its targets. An event that is not enabled leads out of the states.

use std::fmt::Write;

use opacert_abi::{Expansion, Result};

use crate::automaton::{Automaton, MOST_MOVES, Moves};

/// The most values of a mode. With more states, `q` is made of two.
const MODE_VALUES: usize = 1000;
/// A set of up to so many states is written as a list of equations.
const MOST_EQUATIONS: usize = 64;
/// The note says which number is which for up to so many names.
const MOST_NAMED: usize = 16;

pub struct Sets {
    pub initial: Vec<usize>,
    pub secret: Vec<usize>,
    pub non_secret: Option<Vec<usize>>,
}

pub fn problem(automaton: &Automaton, sets: &Sets) -> Result<Expansion> {
    let too_many = || {
        format!(
            "it has more than {MOST_MOVES} transitions once the unobservable ones are folded in"
        )
    };
    let moves = automaton.moves().ok_or_else(too_many)?;
    let events: Vec<usize> =
        (0..automaton.events.all.len()).filter(|it| !automaton.unobservable.contains(it)).collect();
    let width = moves.iter().flat_map(Moves::values).map(Vec::len).max().unwrap_or(1);
    if events.len().max(width) > MODE_VALUES {
        return Err(format!("it has more than {MODE_VALUES} observable events, or targets of one event from one state").into());
    }
    let states = Numbering::of(&automaton.states.all)?;

    let target = |state: usize| {
        let after = |event: &usize| match moves[state].get(event) {
            Some(targets) => {
                table("branch", targets.iter().map(|it| states.values[*it].to_string()).enumerate())
            }
            None => "-1".into(),
        };
        table("event", events.iter().map(after).enumerate())
    };
    let mut toml = String::from("delta = 0\nobserved_inputs = [\"event\"]\n");
    // Only an initial state can hide another; under the other notions, so can one that follows it unseen.
    writeln!(toml, "initial_state_starts = \"{}\"", states.one_of(&sets.initial))?;
    writeln!(toml, "input.event.values = {:?}", Vec::from_iter(0..events.len().max(1)))?;
    if width > 1 {
        writeln!(toml, "input.branch.values = {:?}", Vec::from_iter(0..width))?;
    }
    toml += &states.stepping_to(&states.table(target));
    writeln!(toml, "output.nothing = \"0\"")?;
    writeln!(
        toml,
        "sets.initial = \"{}\"",
        states.one_of(&automaton.closure(sets.initial.clone()))
    )?;
    writeln!(toml, "sets.secret = \"{}\"", states.one_of(&sets.secret))?;
    if let Some(non_secret) = &sets.non_secret {
        writeln!(toml, "sets.non_secret = \"{}\"", states.one_of(non_secret))?;
    }

    let event_names: Vec<String> =
        events.iter().map(|it| automaton.events.all[*it].clone()).collect();
    let state_names =
        if states.are_names { "the state".into() } else { legend("state", &automaton.states.all) };
    let note = format!(
        "A step is one observable event, with any unobservable ones around it. `q` is {state_names}, and `event` is {}.",
        legend("observable event", &event_names)
    );
    Ok(Expansion::new(toml).with_note(note))
}

fn legend(what: &str, names: &[String]) -> String {
    if names.is_empty() || names.len() > MOST_NAMED {
        return format!("the {what}, counted from 0 in the order in which they are first given");
    }
    let each: Vec<String> =
        names.iter().enumerate().map(|(number, name)| format!("{number} for {name}")).collect();
    format!("the {what} ({})", each.join(", "))
}

/// The value of `q` for each state.
struct Numbering {
    values: Vec<usize>,
    /// The states, by ascending value.
    order: Vec<usize>,
    /// Whether each is its state's own name.
    are_names: bool,
}

impl Numbering {
    fn of(names: &[String]) -> Result<Self> {
        if names.len() > MOST_MOVES {
            return Err(format!("it has more than {MOST_MOVES} states").into());
        }
        let number = |name: &String| {
            name.parse().ok().filter(|it: &usize| it.to_string() == *name && *it <= MOST_MOVES)
        };
        let own: Option<Vec<usize>> = names.iter().map(number).collect();
        let (are_names, values) =
            (own.is_some(), own.unwrap_or_else(|| (0..names.len()).collect()));
        let mut order: Vec<usize> = (0..names.len()).collect();
        order.sort_by_key(|state| values[*state]);
        Ok(Self { values, order, are_names })
    }

    fn table(&self, case: impl Fn(usize) -> String) -> String {
        table("q", self.order.iter().map(|state| (self.values[*state], case(*state))))
    }

    fn one_of(&self, states: &[usize]) -> String {
        if states.len() <= MOST_EQUATIONS {
            return Vec::from_iter(states.iter().map(|it| format!("q == {}", self.values[*it])))
                .join(" or ");
        }
        let mut is_in = vec![0; self.values.len()];
        states.iter().for_each(|state| is_in[*state] = 1);
        format!("{} == 1", self.table(|state| is_in[state].to_string()))
    }

    /// The state and its dynamics, as lines of a problem.
    fn stepping_to(&self, target: &str) -> String {
        let values: Vec<usize> = self.order.iter().map(|state| self.values[*state]).collect();
        if values.len() <= MODE_VALUES {
            return format!("state.q.values = {values:?}\ndynamics.q = \"{target}\"\n");
        }
        let blocks = 0..=values[values.len() - 1] / MODE_VALUES;
        let thousands =
            table("q_next", blocks.clone().map(|it| (it * MODE_VALUES, it.to_string())));
        let mut is_state = vec!["0"; (blocks.end() + 1) * MODE_VALUES];
        values.iter().for_each(|value| is_state[*value] = "1");
        format!(
            "state.thousands.values = {:?}\nstate.units.values = {:?}\n\
             definitions.q = \"{MODE_VALUES}*thousands + units\"\ndefinitions.q_next = \"{target}\"\n\
             dynamics.thousands = \"{thousands}\"\ndynamics.units = \"q_next - {MODE_VALUES}*{thousands}\"\n\
             sets.state = \"{} == 1\"\n",
            Vec::from_iter(blocks),
            Vec::from_iter(0..MODE_VALUES),
            table("q", is_state.into_iter().map(String::from).enumerate()),
        )
    }
}

/// A formula that gives each case from its value of `name` on, and -1 if there is none.
fn table(name: &str, cases: impl Iterator<Item = (usize, String)>) -> String {
    /// It is balanced, since nesting is limited and only the branch that is taken is evaluated.
    fn tree(name: &str, cases: &[(usize, String)]) -> String {
        match cases {
            [] => "-1".into(),
            [(_, only)] => only.clone(),
            _ => {
                let (low, high) = cases.split_at(cases.len() / 2);
                format!("if({name} < {}, {}, {})", high[0].0, tree(name, low), tree(name, high))
            }
        }
    }
    let mut cases: Vec<_> = cases.collect();
    cases.dedup_by(|later, earlier| later.1 == earlier.1);
    tree(name, &cases)
}
