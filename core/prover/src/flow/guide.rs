//! The cuts that ended the decoys of a like flow. Following them takes a fraction of the work of finding them.

use opacert_kernel::Derivation;
use opacert_kernel::flow::Span;

use super::route::Fork;

/// A deeper tree is no guide.
const DEEPEST: usize = 320;

/// A cut before some move, and those of its two parts. Where there is none, the search is on its own.
pub struct Guide {
    pub moves: usize,
    pub fork: Fork,
    pub parts: [Option<Box<Guide>>; 2],
}

impl Guide {
    pub fn of(derivation: &Derivation) -> Option<Box<Self>> {
        let line = derivation.0.lines().find_map(|line| line.strip_prefix("moves "))?;
        Self::read(&mut line.split_ascii_whitespace(), 0, 0)?
    }

    /// `None` unless the words are such as the search for decoys writes.
    fn read<'a>(
        words: &mut impl Iterator<Item = &'a str>,
        mut moves: usize,
        depth: usize,
    ) -> Option<Option<Box<Self>>> {
        let fork = loop {
            let word = words.next().filter(|_| depth < DEEPEST)?;
            match word.split_once(':').unwrap_or((word, "")) {
                ("keep" | "forget", _) => {}
                ("step", times) => moves = moves.checked_add(times.parse().ok()?)?,
                ("done", _) => return Some(None),
                // Another flow has other switches.
                ("case", _) => break None,
                ("cut", place) => {
                    let (variable, number) = place.split_once(':')?;
                    let (whole, exponent) = number.split_once('p')?;
                    let (whole, exponent) =
                        (whole.parse::<i64>().ok()?, exponent.parse::<i16>().ok()?);
                    break Some(Fork::Cut(
                        variable.parse().ok()?,
                        Span::point(whole.into(), exponent.into()),
                    ));
                }
                _ => return None,
            }
        };
        let parts = [Self::read(words, moves, depth + 1)?, Self::read(words, moves, depth + 1)?];
        Some(fork.map(|fork| Self { moves, fork, parts }.into()))
    }
}
