//! An automaton, and what it can do between two observations.

use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Of the moves, each a source, an observable event and a target. More would not fit a problem.
pub const MOST_MOVES: usize = 100_000;
/// Of the states visited by way of unobservable events, in finding the moves.
const MOST_VISITS: usize = 20_000_000;

/// Numbered in the order in which they were first met.
#[derive(Default)]
pub struct Names {
    pub all: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Names {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    pub fn add(&mut self, name: &str) -> usize {
        *self.numbers.entry(name.into()).or_insert_with(|| {
            self.all.push(name.into());
            self.all.len() - 1
        })
    }
}

#[derive(Default)]
pub struct Automaton {
    pub states: Names,
    pub events: Names,
    /// By source: each event with a target.
    transitions: HashMap<usize, Vec<(usize, usize)>>,
    pub unobservable: BTreeSet<usize>,
    pub marked: Vec<usize>,
}

/// The targets of each observable event from one state.
pub type Moves = BTreeMap<usize, Vec<usize>>;

impl Automaton {
    /// Returns the event's number.
    pub fn add_transition(&mut self, source: &str, event: &str, target: &str) -> usize {
        let (source, event) = (self.states.add(source), self.events.add(event));
        self.transitions.entry(source).or_default().push((event, self.states.add(target)));
        event
    }

    fn leaving(&self, state: usize) -> impl Iterator<Item = (usize, usize)> {
        self.transitions.get(&state).into_iter().flatten().copied()
    }

    /// These states, and all that unobservable events lead to from them.
    pub fn closure(&self, mut pending: Vec<usize>) -> Vec<usize> {
        let mut found = BTreeSet::new();
        while let Some(state) = pending.pop() {
            if found.insert(state) {
                let silent =
                    self.leaving(state).filter(|(event, _)| self.unobservable.contains(event));
                pending.extend(silent.map(|(_, target)| target));
            }
        }
        found.into_iter().collect()
    }

    /// By state. A move is one observable event, with any unobservable ones before and after it, so
    /// a run of moves can stop at every state that the automaton passes through. `None` past a limit.
    pub fn moves(&self) -> Option<Vec<Moves>> {
        let (mut count, mut visits) = (0, 0);
        let from = |state: usize| {
            let (before, mut moves) = (self.closure(vec![state]), Moves::new());
            for (event, target) in before.iter().flat_map(|state| self.leaving(*state)) {
                visits += 1;
                if !self.unobservable.contains(&event) {
                    moves.entry(event).or_default().push(target);
                }
            }
            for targets in moves.values_mut() {
                *targets = self.closure(std::mem::take(targets));
                count += targets.len();
            }
            (count <= MOST_MOVES && visits <= MOST_VISITS).then_some(moves)
        };
        (0..self.states.all.len()).map(from).collect()
    }
}
