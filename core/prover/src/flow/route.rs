//! What becomes of a set, and the text of a whole derivation.

use std::fmt::Write;
use std::sync::Arc;

use opacert_kernel::flow::{Cell, MOST_STEPS, Set, Span};
use rustc_hash::FxHashMap;

use super::numbers::Written;

/// A tree, in prefix order.
pub type Route = Vec<Word>;

#[derive(Clone)]
pub enum Word {
    Steps(usize),
    Fork(Fork),
    Done,
    Tail,
    /// A cell, by a number that is its own in one search.
    Enter(usize),
    /// A set whose route is still to be found.
    Open(Box<Set>),
}

#[derive(Clone, Copy, Debug)]
pub enum Fork {
    /// Across a variable, at a number.
    Cut(usize, Span),
    /// By the truth of a switch.
    Case(usize),
    /// Into a set for what the next move requires, and one for the rest.
    Aside,
    /// Into the same set with so many symbols, and nothing.
    Keep(usize),
}

impl Fork {
    pub fn of(self, set: &Set) -> [Option<Set>; 2] {
        match self {
            Self::Cut(variable, at) => set.cut(variable, at),
            Self::Keep(symbols) => [Some(keeping(set.clone(), symbols)), None],
            Self::Aside => set.by_duties().map(Some),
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

/// Cells with their routes, by their numbers.
pub type Cells = FxHashMap<usize, (Arc<Cell>, Route)>;

/// The lines about the start's route, and about the cells that it leads to.
pub fn written(start: &Route, cells: &Cells) -> String {
    let (mut text, mut order, mut places) = (String::new(), Vec::new(), FxHashMap::default());
    let (mut route, mut finished) = (start, 0);
    loop {
        text += "moves";
        for word in route {
            _ = match word {
                Word::Steps(count) => (0..*count)
                    .step_by(MOST_STEPS)
                    .try_for_each(|taken| write!(text, " step:{}", MOST_STEPS.min(count - taken))),
                Word::Fork(Fork::Cut(variable, at)) => {
                    write!(text, " cut:{variable}:{}", Written(*at))
                }
                Word::Fork(Fork::Case(switch)) => write!(text, " case:{switch}"),
                Word::Fork(Fork::Aside) => write!(text, " aside"),
                Word::Fork(Fork::Keep(symbols)) => write!(text, " keep:{symbols}"),
                Word::Done | Word::Open(_) => write!(text, " done"),
                Word::Tail => write!(text, " tail"),
                Word::Enter(cell) => {
                    let place = places.entry(*cell).or_insert_with(|| {
                        order.push(*cell);
                        order.len() - 1
                    });
                    write!(text, " enter:{place}")
                }
            };
        }
        text += "\n";
        let Some((cell, next)) = order.get(finished).map(|number| &cells[number]) else {
            return text;
        };
        (route, finished) = (next, finished + 1);
        _ = writeln!(text, "cell {}", cell.step);
        for face in &cell.faces {
            _ = write!(text, "face {} {}", face.state, written_range(face.range));
            face.others
                .iter()
                .for_each(|(by, other)| _ = write!(text, " {other}:{}", Written(*by)));
            text += "\n";
        }
    }
}

pub fn written_range(range: Span) -> String {
    format!("{},{}", Written(range.lower()), Written(range.upper()))
}
