//! The cuts that ended the decoys of a like flow. Following them takes a fraction of the work of finding them.

use opacert_kernel::Derivation;
use opacert_kernel::flow::number;

use super::route::Fork;

/// A deeper tree is no guide.
const DEEPEST: usize = 320;

/// What was done with a set.
#[derive(Default)]
pub struct Guide {
    /// Whether it was given a trail first.
    pub takes_trail: bool,
    /// After so many moves, and the guides of its two parts. Without one the search is on its own.
    pub cut: Option<(usize, Fork, Box<[Guide; 2]>)>,
}

impl Guide {
    pub fn of(derivation: &Derivation) -> Option<Self> {
        let line = derivation.0.lines().find_map(|line| line.strip_prefix("moves "))?;
        Self::read(&mut line.split_ascii_whitespace(), 0, 0)
    }

    /// `None` unless the words are such as the search for decoys writes.
    fn read<'a>(
        words: &mut impl Iterator<Item = &'a str>,
        mut moves: usize,
        depth: usize,
    ) -> Option<Self> {
        let mut this = Self::default();
        let fork = loop {
            let word = words.next().filter(|_| depth < DEEPEST)?;
            match word.split_once(':').unwrap_or((word, "")) {
                ("keep" | "forget", _) => {}
                ("trail", _) => this.takes_trail = true,
                ("step", times) => moves = moves.checked_add(times.parse().ok()?)?,
                ("done", _) => return Some(this),
                // Another flow has other switches.
                ("case", _) => break None,
                ("cut", place) => break Some(cut(place)?),
                _ => return None,
            }
        };
        let parts = [Self::read(words, moves, depth + 1)?, Self::read(words, moves, depth + 1)?];
        Some(Self { cut: fork.map(|fork| (moves, fork, parts.into())), ..this })
    }
}

fn cut(place: &str) -> Option<Fork> {
    let (variable, at) = place.split_once(':')?;
    Some(Fork::Cut(variable.parse().ok()?, number(at).ok()?))
}
