//! What becomes of a set, and the text of a whole derivation.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Arc, Weak};

use opacert_kernel::Derivation;
use opacert_kernel::flow::{Cell, Face, MOST_STEPS, Set, Span, Spare};
use rustc_hash::FxHashMap;

use super::numbers::Written;

/// A tree, in prefix order.
pub type Route = Vec<Word>;

#[derive(Clone)]
pub enum Word {
    Step,
    Fork(Fork),
    /// It goes on as a set for what the next move requires, and one for the rest.
    Aside,
    /// It goes on as a set for what is required after so many moves, and one for those.
    Ahead(usize),
    /// From here on it keeps so many symbols.
    Keep(usize),
    /// From here on its steps are taken to second order, or not.
    Order(bool),
    /// From here on its bounds go back so many moves.
    Trail(usize),
    /// It drops the constraint at that place.
    Forget(usize),
    Done,
    Tail,
    /// A cell, by a number that is its own in one search.
    Enter(usize, Arc<[Spare]>),
    /// A set whose route is still to be found.
    Open(Arc<Set>),
    /// The set at this place, for as long as it may yet be gathered. It is not written.
    Mark(Weak<Set>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fork {
    /// Across a variable, at a number.
    Cut(usize, Span),
    /// Across a symbol.
    Halve(usize),
    /// By the truth of a switch.
    Case(usize),
}

impl Fork {
    pub fn of(self, set: &Set) -> [Option<Set>; 2] {
        match self {
            Self::Cut(variable, at) => set.cut(variable, at),
            Self::Halve(symbol) => set.halves(symbol).map(Some),
            Self::Case(switch) => set.by_cases(switch).map(Some),
        }
    }
}

pub fn keeping(mut set: Set, symbols: usize) -> Set {
    set.keeps = symbols;
    set
}

pub fn open_sets<'a>(routes: impl IntoIterator<Item = &'a Route>) -> Vec<&'a Set> {
    let words = routes.into_iter().flatten();
    words.filter_map(|word| if let Word::Open(set) = word { Some(&**set) } else { None }).collect()
}

/// Puts the next of the continuations in the place of each open set, and returns those sets.
pub fn continue_with<'a>(
    routes: impl IntoIterator<Item = &'a mut Route>,
    continuations: impl IntoIterator<Item = Route>,
) -> Vec<Arc<Set>> {
    let (mut continuations, mut sets) = (continuations.into_iter(), Vec::new());
    for route in routes {
        for word in std::mem::take(route) {
            if let Word::Open(set) = word {
                sets.push(set);
                route.extend(continuations.next().expect("each set has one"));
            } else {
                route.push(word);
            }
        }
    }
    sets
}

/// A route to that step, with its sets left open so many moves earlier. The rest of it answers
/// for those moves, so the sets have them as a grace.
pub fn opened_earlier(route: Route, until: usize, grace: usize) -> Route {
    let mut words = Route::new();
    for word in route {
        match word {
            Word::Mark(set) => {
                if let Some(set) = set.upgrade().filter(|set| set.step() == Some(until - grace)) {
                    words.extend([Word::Ahead(grace), Word::Open(set)]);
                }
            }
            Word::Open(_) => words.push(Word::Done),
            word => words.push(word),
        }
    }
    words
}

/// Cells with their routes, by their numbers.
pub type Cells = BTreeMap<usize, (Arc<Cell>, Route)>;

/// The lines about the start's route, and about the cells that it leads to.
pub fn written(start: &Route, cells: &Cells) -> String {
    let (mut text, mut order, mut places) = (String::new(), Vec::new(), FxHashMap::default());
    let (mut route, mut finished) = (start, 0);
    loop {
        text += "moves";
        let words: Vec<&Word> = route.iter().filter(|it| !matches!(it, Word::Mark(_))).collect();
        let alike = words.chunk_by(|a, b| matches!((a, b), (Word::Step, Word::Step)));
        for run in alike.flat_map(|run| run.chunks(MOST_STEPS)) {
            _ = match run[0] {
                Word::Step => write!(text, " step:{}", run.len()),
                Word::Fork(Fork::Cut(variable, at)) => {
                    write!(text, " cut:{variable}:{}", Written(*at))
                }
                Word::Fork(Fork::Halve(symbol)) => write!(text, " halve:{symbol}"),
                Word::Fork(Fork::Case(switch)) => write!(text, " case:{switch}"),
                Word::Aside => write!(text, " aside:1"),
                Word::Ahead(moves) => write!(text, " ahead:{moves}"),
                Word::Keep(symbols) => write!(text, " keep:{symbols}"),
                Word::Order(is_quadratic) => write!(text, " order:{}", 1 + u8::from(*is_quadratic)),
                Word::Trail(moves) => write!(text, " trail:{moves}"),
                Word::Forget(place) => write!(text, " forget:{place}"),
                Word::Mark(_) => Ok(()),
                Word::Done | Word::Open(_) => write!(text, " done"),
                Word::Tail => write!(text, " tail"),
                Word::Enter(cell, spares) => {
                    let place = places.entry(*cell).or_insert_with(|| {
                        order.push(*cell);
                        order.len() - 1
                    });
                    let spares: String = spares.iter().map(written_spare).collect();
                    write!(text, " enter:{place}{spares}")
                }
            };
        }
        text += "\n";
        let Some((cell, next)) = order.get(finished).map(|number| &cells[number]) else {
            return text;
        };
        (route, finished) = (next, finished + 1);
        _ = writeln!(text, "cell {} {} {} {}", cell.step, cell.grace, cell.spares, cell.loose);
        if !cell.tubes.is_empty() {
            let tubes: String = cell.tubes.iter().map(|it| format!(" {it}")).collect();
            _ = writeln!(text, "tubes{tubes}");
        }
        cell.axes.iter().for_each(|axis| _ = writeln!(text, "axis{}", multiples(axis, ' ')));
        for face in &cell.faces {
            _ = writeln!(text, "face {} {}", face.state, written_face(face, ' '));
        }
    }
}

/// The number of moves that the sets of a flow's derivation make in all.
pub fn moves_in(derivation: &Derivation) -> usize {
    let words = derivation.0.split_ascii_whitespace();
    words
        .filter_map(|word| word.strip_prefix("step:")?.parse::<usize>().ok())
        .fold(0, usize::saturating_add)
}

fn multiples(all: &[(Span, usize)], separator: char) -> String {
    all.iter().map(|(by, of)| format!("{separator}{of}:{}", Written(*by))).collect()
}

fn written_spare((constant, terms): &Spare) -> String {
    format!(";{}{}", Written(*constant), multiples(terms, ','))
}

pub fn written_face(Face { range, others, .. }: &Face, separator: char) -> String {
    format!("{},{}{}", Written(range.lower()), Written(range.upper()), multiples(others, separator))
}
