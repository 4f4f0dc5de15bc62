//! One move of a set, which is cut where it would lose tubes by its mere width.

use opacert_kernel::flow::Set;

use super::outlook::Outlook;
use crate::flow::numbers::ends;
use crate::flow::route::{Fork, Route, Word};

/// The most forks that may follow each other before one move.
const MOST_FORKS: usize = 8;
/// A variable is halved if it spreads the next outputs by so many grains.
const WIDE: f64 = 3.0;

/// The work on the sets of one step.
pub struct Sifting<'a> {
    pub outlook: Outlook<'a>,
    pub grain: f64,
}

/// Why that has stopped short.
pub enum Halt {
    Interrupted,
    /// A set has left all tubes.
    Lost,
    TooLong,
}

impl Sifting<'_> {
    /// The words for one move, with a case for each open switch.
    pub fn moved(&self, set: &Set) -> Result<Route, Halt> {
        let mut words = Route::new();
        self.add_move(set, MOST_FORKS, &mut words).map(|()| words)
    }

    fn add_move(&self, set: &Set, forks: usize, words: &mut Route) -> Result<(), Halt> {
        let carrier = self.outlook.carrier;
        (!carrier.is_due()).then_some(()).ok_or(Halt::Interrupted)?;
        let moved = carrier.advance(set);
        let has_fewer = moved.next.as_ref().is_some_and(|it| it.tubes().len() < set.tubes().len());
        let fork = || match moved.open_switches.first() {
            Some(switch) => Some(Fork::Case(*switch)),
            None => (moved.is_lost || has_fewer).then(|| self.halving(set)).flatten(),
        };
        if let Some(fork) = (forks > 0).then(fork).flatten() {
            words.push(Word::Fork(fork));
            for part in fork.of(set) {
                match part {
                    Some(part) => self.add_move(&part, forks - 1, words)?,
                    None => words.push(Word::Done),
                }
            }
        } else if moved.is_lost {
            set.is_empty().then(|| words.push(Word::Done)).ok_or(Halt::Lost)?;
        } else {
            let next = moved.next.filter(|it| !it.is_empty());
            words.extend([Word::Step, next.map_or(Word::Done, |it| Word::Open(it.into()))]);
        }
        Ok(())
    }

    /// Across the state or input that spreads the next outputs most, if it is wide.
    fn halving(&self, set: &Set) -> Option<Fork> {
        let (_, variables) = set.step().and(set.values().split_last())?;
        let (within, mut outlook) =
            (Vec::from_iter(variables.iter().map(|it| ends(it.range))), self.outlook.clone());
        let effects = (0..within.len()).map(|it| (it, outlook.next_effect(&within, it)));
        let (widest, effect) = effects.max_by(|a, b| a.1.total_cmp(&b.1))?;
        (effect > WIDE * self.grain).then(|| self.outlook.carrier.halving(set, widest)).flatten()
    }
}
