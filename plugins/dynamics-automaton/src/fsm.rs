//! The `.fsm` files of UMDES and DESops.
//!
//! The first line has the number of states. Each state has a line with its name, whether it is
//! marked and how many transitions leave it, and then a line for each: the event, the target, `c` or
//! `uc` for whether it is controllable, and `o` or `uo` for whether it is observable.

use std::collections::HashMap;

use crate::automaton::Automaton;

/// The error names the line.
pub fn read(text: &str) -> Result<Automaton, String> {
    let lines = text.trim_start_matches('\u{feff}').lines().map(fields).zip(1_usize..);
    let mut lines = lines.filter(|(fields, _)| !fields.is_empty());
    let (first, line) = lines.next().ok_or("it is empty")?;
    let count: Option<usize> = if let [count] = first[..] { count.parse().ok() } else { None };
    let count = count.ok_or(format!("line {line} should have the number of states"))?;

    let (mut automaton, mut transitions) = (Automaton::default(), Vec::new());
    while let Some((fields, line)) = lines.next() {
        let expected =
            || format!("line {line} should have a state, 0 or 1, and its number of transitions");
        let [name, marked @ ("0" | "1"), leaving] = fields[..] else { return Err(expected()) };
        if automaton.states.find(name).is_some() {
            return Err(format!("line {line} repeats the state {name:?}"));
        }
        let state = automaton.states.add(name);
        automaton.marked.extend((marked == "1").then_some(state));
        for _ in 0..leaving.parse::<usize>().map_err(|_| expected())? {
            let short = || format!("it ends before the {leaving} transitions of line {line}");
            transitions.push((name, lines.next().ok_or_else(short)?));
        }
    }
    let found = automaton.states.all.len();
    if found != count || count == 0 {
        return Err(format!("line {line} announces {count} states, and {found} follow"));
    }

    let mut sights = HashMap::new();
    for (source, (fields, line)) in transitions {
        let [event, target, "c" | "uc", sight @ ("o" | "uo")] = fields[..] else {
            return Err(format!(
                "line {line} should have an event, its target, c or uc, and o or uo"
            ));
        };
        if automaton.states.find(target).is_none() {
            return Err(format!("line {line} leads to {target:?}, which is not one of the states"));
        }
        let (first_sight, first_line) = *sights.entry(event).or_insert((sight, line));
        if first_sight != sight {
            return Err(format!(
                "{event:?} is `{first_sight}` in line {first_line} and `{sight}` in line {line}"
            ));
        }
        let event = automaton.add_transition(source, event, target);
        automaton.unobservable.extend((sight == "uo").then_some(event));
    }
    Ok(automaton)
}

/// Tabs part them, so a name may have spaces, as in `(1, 2)`. Where that gives too few, spaces do.
fn fields(line: &str) -> Vec<&str> {
    let by_tabs: Vec<&str> = line.split('\t').map(str::trim).filter(|it| !it.is_empty()).collect();
    let is_whole = matches!(by_tabs[..], [_, "0" | "1", _] | [_, _, "c" | "uc", "o" | "uo"]);
    if is_whole { by_tabs } else { line.split_whitespace().collect() }
}
