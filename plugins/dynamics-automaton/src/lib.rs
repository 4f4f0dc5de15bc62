//! The `automaton` model: a finite automaton, of which the observer sees the observable events.

#![forbid(unsafe_code)]

mod automaton;
mod encode;
mod fsm;

use opacert_abi::{
    Dynamics, Expansion, Info, Parameter, Parameters, Plugin, Quantity, Result, Type, Value,
};

use crate::automaton::Automaton;
use crate::encode::Sets;

pub struct Automata;

opacert_abi::built_in!(dynamics: Automata);

impl Plugin for Automata {
    fn info(&self) -> Info {
        let summary = "A finite automaton with unobservable events, inline or from an .fsm file";
        let optional = |name, of_type, help| Parameter::new(name, of_type, help).optional();
        Info::new("automaton", env!("CARGO_PKG_VERSION"), summary)
            .parameter(optional("file", Type::Text, "An .fsm file in the problem's folder"))
            .parameter(optional("transitions", Type::List, "Each as [source, event, target]"))
            .parameter(optional("states", Type::List, "The states, if no other may be named"))
            .parameter(optional("unobservable", Type::List, "The events that are not seen"))
            .parameter(optional(
                "initial",
                Type::Any,
                "The initial states; by default a file's first",
            ))
            .parameter(Parameter::new("secret", Type::Any, "The secret states, or \"marked\""))
            .parameter(optional("non_secret", Type::Any, "By default all the other states"))
    }
}

impl Dynamics for Automata {
    fn expand(&self, parameters: &Parameters) -> Result<Expansion> {
        let file: Option<String> = parameters.get("file")?;
        let mut automaton = match (&file, parameters.get("transitions")?, parameters.get("states")?)
        {
            (Some(text), None, None) => fsm::read(text).map_err(|why| format!("`file`: {why}"))?,
            (None, Some(transitions), states) => inline(transitions, states)?,
            (None, None, _) => return Err("give `transitions`, or an .fsm `file`".into()),
            _ => return Err("`file` has the states and the transitions, so leave those out".into()),
        };
        for name in parameters.get::<Option<Vec<String>>>("unobservable")?.unwrap_or_default() {
            let event = automaton.events.find(&name);
            let event =
                event.ok_or(format!("`unobservable`: no transition has the event {name:?}"))?;
            automaton.unobservable.insert(event);
        }
        let set =
            |key| parameters.value(key).map(|_| states(&automaton, parameters, key)).transpose();
        let first = file.is_some().then(|| vec![0]);
        let sets = Sets {
            initial: set("initial")?.or(first).ok_or("`initial` is missing")?,
            secret: set("secret")?.ok_or("`secret` is missing")?,
            non_secret: set("non_secret")?,
        };
        encode::problem(&automaton, &sets)
    }

    fn quantities(&self) -> Vec<Quantity> {
        vec![Quantity::file("file")]
    }

    fn example(&self) -> Option<String> {
        Some(include_str!("../../../examples/models/automaton.toml").into())
    }
}

fn inline(transitions: Vec<Vec<String>>, states: Option<Vec<String>>) -> Result<Automaton> {
    let mut automaton = Automaton::default();
    states.iter().flatten().for_each(|name| _ = automaton.states.add(name));
    for transition in transitions {
        let [source, event, target] = &transition[..] else {
            return Err(
                format!("`transitions`: {transition:?} is not [source, event, target]").into()
            );
        };
        let is_unknown = |name: &&String| states.is_some() && automaton.states.find(name).is_none();
        if let Some(name) = [source, target].into_iter().find(is_unknown) {
            return Err(format!("`transitions`: {name:?} is not one of `states`").into());
        }
        automaton.add_transition(source, event, target);
    }
    Ok(automaton)
}

/// A set that is given as a list of names, or by a word.
fn states(automaton: &Automaton, parameters: &Parameters, key: &str) -> Result<Vec<usize>> {
    let found = match parameters.value(key) {
        Some(Value::Text(word)) if word == "all" => (0..automaton.states.all.len()).collect(),
        Some(Value::Text(word)) if word == "marked" => automaton.marked.clone(),
        Some(Value::List(_)) => {
            let find = |name: String| {
                automaton.states.find(&name).ok_or(format!("`{key}`: there is no state {name:?}"))
            };
            parameters
                .get::<Vec<String>>(key)?
                .into_iter()
                .map(find)
                .collect::<std::result::Result<_, _>>()?
        }
        _ => return Err(format!("`{key}` must be a list of states, \"all\" or \"marked\"").into()),
    };
    if found.is_empty() { Err(format!("`{key}` has no state").into()) } else { Ok(found) }
}
