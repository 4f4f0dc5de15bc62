//! Branch and bound over the pieces. A premise that is not affine joins in only once it is broken.

use super::climb::Climb;
use super::linearise::{Choice, only};
use super::question::Peak;
use super::search::{Piece, Search};
use crate::tuning::NOISE;

/// The pieces that are searched from the first seed, and from each later one.
const PIECES: [usize; 2] = [300, 20];

/// Seeds take turns to leap to a vertex, and to climb the hill that they are on.
const REACHES: [f64; 2] = [1.0, 0.1];

impl Piece {
    /// The pieces that share this one's first choices and differ in a later one, without overlap.
    /// The choices that its climb rests on are varied first, so the others cannot do better than it.
    fn siblings(&self, settled: usize, climb: &Climb, floor: f64) -> Vec<Self> {
        let rank = |position: &usize| {
            [climb.binding, climb.rests_on].iter().filter(|set| *set & only(*position) != 0).count()
        };
        let mut order: Vec<usize> = (settled..self.choices.len()).collect();
        order.sort_by_key(|position| std::cmp::Reverse(rank(position)));
        let (mut shared, mut siblings) = (self.choices[..settled].to_vec(), Vec::new());
        for position in order {
            let choice = self.choices[position];
            let ceiling = if rank(&position) == 0 { climb.value } else { self.ceiling };
            for taken in
                (0..choice.options).filter(|taken| *taken != choice.taken && ceiling > floor)
            {
                let choices = [&shared[..], &[Choice { taken, ..choice }]].concat();
                let promise = (u8::from(rank(&position) == 2), climb.value);
                siblings.push(Self {
                    choices,
                    joined: self.joined.clone(),
                    at: self.at.clone(),
                    ceiling,
                    promise,
                    ..*self
                });
            }
            shared.push(choice);
        }
        siblings
    }
}

impl Search<'_> {
    pub fn maximise(&self, floor: f64, seeds: impl IntoIterator<Item = Vec<f64>>) -> Option<Peak> {
        let mut best: Option<Peak> = None;
        for (attempt, seed) in seeds.into_iter().enumerate() {
            let floor = best
                .as_ref()
                .map_or(floor, |best| best.value + 0.1 * NOISE * self.question.objective.scale);
            let (found, is_complete) = self.search_from(
                &seed,
                REACHES[attempt % 2],
                floor,
                PIECES[usize::from(attempt > 0 || self.question.is_hasty)],
            );
            best = found.or(best);
            if is_complete {
                break;
            }
        }
        best
    }

    /// The best peak above `floor`, and whether there can be no better one.
    fn search_from(
        &self,
        seed: &[f64],
        reach: f64,
        mut floor: f64,
        most: usize,
    ) -> (Option<Peak>, bool) {
        let (mut open, mut best, mut curved) =
            (vec![Piece { reach, ..self.piece_at(seed, Vec::new()) }], None, false);
        for _ in 0..most {
            open.retain(|piece| piece.ceiling > floor);
            let order = |a: &usize, b: &usize| {
                let (a, b) = (open[*a].promise, open[*b].promise);
                a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))
            };
            let Some(next) = (0..open.len()).max_by(order) else { return (best, !curved) };
            let mut piece = open.swap_remove(next);
            let settled = piece.choices.len();
            let climb = self.climb(&mut piece);
            curved |= climb.curved;

            open.extend(piece.siblings(settled, &climb, floor));
            if climb.value <= floor {
                continue;
            }
            if let Some(broken) = self.first_broken(&piece) {
                piece.joined.push(broken);
                open.push(Piece { ceiling: climb.value, promise: (2, climb.value), ..piece });
                continue;
            }
            let mut point = seed.to_vec();
            self.variables
                .iter()
                .zip(&piece.at)
                .for_each(|(variable, value)| point[*variable] = *value);
            floor = climb.value + 0.1 * NOISE * self.question.objective.scale;
            best = Some(Peak {
                value: climb.value,
                point,
                duals: climb.duals,
                curved: climb.curved,
                is_attained: climb.is_attained,
                choices: piece.choices,
            });
        }
        (best, false)
    }
}
