//! The estimates found so far, pruned by subsumption (De Wulf, Doyen, Henzinger and Raskin).
//!
//! Fewer decoys can only be harder to keep. So a state needs no new estimate if an earlier one has it
//! with only some of these decoys.

use std::hash::BuildHasher;

use opacert_model::Estimate;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Only so many of a state's estimates are tried, which keeps the work linear. The first are mostly
/// the smallest, and one with the very same decoys is always found.
const MOST_TRIED: usize = 256;

#[derive(Default)]
pub struct Estimates {
    pub all: Vec<Estimate>,
    /// Of their decoys.
    digests: Vec<Digest>,
    /// By whether the moment has come, and by a state of their runs.
    by_state: FxHashMap<(bool, usize), Vec<usize>>,
    /// By a hash of the same truth and their decoys.
    by_decoys: FxHashMap<u64, Vec<usize>>,
    /// For each state, that it is one of the wanted decoys, and that it is served.
    is_decoy: Marks,
    is_served: Marks,
    /// For each estimate.
    was_tried: Marks,
}

impl Estimates {
    /// Estimates that between them serve for the wanted one. The last is new if the earlier ones leave
    /// some of its runs out. They must come in the order of their steps.
    pub fn serve(&mut self, mut wanted: Estimate) -> Vec<usize> {
        let Self { all, digests, by_state, by_decoys, is_decoy, is_served, was_tried } = self;
        [&mut *is_decoy, is_served, was_tried].into_iter().for_each(Marks::clear);
        wanted.decoys.iter().for_each(|decoy| is_decoy.set(*decoy));
        let (has_come, digest) = (wanted.age >= 0, Digest::of(&wanted.decoys));
        let alike =
            by_decoys.entry(FxBuildHasher.hash_one((has_come, &wanted.decoys))).or_default();

        let mut serving = Vec::new();
        for &state in &wanted.runs {
            let earlier = by_state.get(&(has_come, state)).map_or(&[][..], Vec::as_slice);
            for &index in alike.iter().chain(earlier) {
                if is_served.has(state) {
                    break;
                } else if !digests[index].may_lie_in(&digest)
                    || was_tried.has(index)
                    || all[index].runs.binary_search(&state).is_err()
                {
                    continue;
                }
                was_tried.set(index);
                let known = &all[index];
                if known.serves(wanted.age) && known.decoys.iter().all(|it| is_decoy.has(*it)) {
                    known.runs.iter().for_each(|state| is_served.set(*state));
                    serving.push(index);
                }
            }
        }
        wanted.runs.retain(|state| !is_served.has(*state));
        if !wanted.runs.is_empty() {
            for &state in &wanted.runs {
                let earlier = by_state.entry((has_come, state)).or_default();
                earlier.extend((earlier.len() < MOST_TRIED).then_some(all.len()));
            }
            alike.push(all.len());
            serving.push(all.len());
            digests.push(digest);
            all.push(wanted);
        }
        serving
    }
}

/// The remainders of a set's numbers by 512, as bits. They rule most subsets out in one step.
struct Digest([u64; 8]);

impl Digest {
    fn of(set: &[usize]) -> Self {
        let mut words = [0; 8];
        set.iter().for_each(|number| words[number / 64 % 8] |= 1 << (number % 64));
        Self(words)
    }

    fn may_lie_in(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, others)| own & !others == 0)
    }
}

/// A set of numbers that is emptied in one step.
#[derive(Default)]
struct Marks {
    /// For each number, one more than the round in which it was last set.
    rounds: Vec<u64>,
    round: u64,
}

impl Marks {
    fn clear(&mut self) {
        self.round += 1;
    }

    fn set(&mut self, number: usize) {
        self.rounds.resize(self.rounds.len().max(number + 1), 0);
        self.rounds[number] = self.round + 1;
    }

    fn has(&self, number: usize) -> bool {
        self.rounds.get(number) == Some(&(self.round + 1))
    }
}
