//! Candidates that were neither proved nor refuted, waiting for a longer look.
//!
//! Looks grow geometrically, and each length gets an equal share of the work. So many doubtful
//! candidates cannot starve one that needs a long proof, nor that one the others.

use super::turn::{Candidate, Turn, TurnContext};
use crate::Error;

/// Past this many that wait for the same length of look, the second oldest is dropped.
const MOST_WAITING: usize = 8;

#[derive(Default)]
pub struct Backlog {
    /// By the number of looks that its candidates have had.
    levels: Vec<Level>,
}

#[derive(Default)]
struct Level {
    waiting: Vec<Candidate>,
    spent: f64,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.levels.iter().all(|level| level.waiting.is_empty())
    }

    pub fn push(&mut self, candidate: Candidate) {
        self.levels.resize_with(self.levels.len().max(candidate.looks + 1), Level::default);
        let waiting = &mut self.levels[candidate.looks].waiting;
        waiting.push(candidate);
        if waiting.len() > MOST_WAITING {
            waiting.remove(1);
        }
    }

    pub fn into_waiting(self) -> impl Iterator<Item = Candidate> {
        self.levels.into_iter().flat_map(|level| level.waiting)
    }

    /// The level that is due, and the length of its look.
    pub fn due(&self) -> Option<(usize, f64)> {
        let lengths = self.levels.iter().map(|level| Some(level.waiting.first()?.next_look()));
        let due_at = |(at, length): &(usize, f64)| self.levels[*at].spent + length;
        let levels = lengths.enumerate().filter_map(|(at, length)| Some((at, length?)));
        levels.min_by(|a, b| due_at(a).total_cmp(&due_at(b)))
    }

    /// Of the candidates with the fewest open obligations at the level that is due, the newest.
    pub fn pop(&mut self) -> Option<Candidate> {
        let (at, length) = self.due()?;
        let level = &mut self.levels[at];
        level.spent += length;
        let open = |index: &usize| level.waiting[*index].examination.open_queries().len();
        let index = (0..level.waiting.len()).rev().min_by_key(open)?;
        Some(level.waiting.remove(index))
    }
}

pub fn take_turn(mut candidate: Candidate, context: &TurnContext) -> Result<Turn, Error> {
    let (looks, seed) = (candidate.looks, context.engine.settings.seed);
    // A flowpipe's proof goes on where it was left, so it loses nothing by a shorter look.
    let longest = if candidate.rests_on_flowpipe() { context.longest } else { f64::INFINITY };
    let length = candidate.next_look().min(longest);
    let cost = context.examine(&mut candidate, seed.wrapping_sub(looks as u64), length)?;
    let note = match &candidate.learner {
        Some(learner) => format!("a longer look at a candidate from {learner}"),
        None if looks == 0 => "a look at the given evidence".into(),
        None => "a longer look at the evidence".into(),
    };
    Ok(Turn { cost, note, candidate: Some(candidate), ..Turn::default() })
}
