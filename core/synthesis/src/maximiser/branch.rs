//! Branch and bound over the pieces. A premise that is not affine joins in only once it is broken.

use super::climb::Peak;
use super::linearise::{Choice, only};
use super::search::{Maximiser, Piece};
use crate::tuning::NOISE;

/// The pieces that are searched from the first seed, and from each later one or in haste.
const PIECES: [usize; 2] = [300, 20];
/// Seeds take turns to leap to a vertex, and to climb the hill that they are on.
const TRUSTS: [f64; 2] = [1.0, 0.1];

/// A piece that is still to be searched.
struct Open {
    piece: Piece,
    from: Vec<f64>,
    ceiling: f64,
    /// Higher ranks are searched first, and higher values within a rank.
    promise: (u8, f64),
}

/// The pieces that share this one's first choices and differ in a later one, without overlap.
/// The choices that its peak rests on are varied first, so the others cannot do better than it.
fn siblings(piece: &Piece, settled: usize, peak: &Peak, [floor, ceiling]: [f64; 2]) -> Vec<Open> {
    let rank = |position: &usize| {
        [peak.binding, peak.rests_on].iter().filter(|set| *set & only(*position) != 0).count()
    };
    let mut order: Vec<usize> = (settled..piece.choices.len()).collect();
    order.sort_by_key(|position| std::cmp::Reverse(rank(position)));
    let (mut shared, mut siblings) = (piece.choices[..settled].to_vec(), Vec::new());
    for position in order {
        let choice = piece.choices[position];
        let ceiling = if rank(&position) == 0 { peak.value } else { ceiling };
        let promise = (u8::from(rank(&position) == 2), peak.value);
        for taken in (0..choice.options).filter(|at| *at != choice.taken && ceiling > floor) {
            let choices = [&shared[..], &[Choice { taken, ..choice }]].concat();
            let piece = Piece { choices, joined: piece.joined.clone() };
            siblings.push(Open { piece, from: peak.point.clone(), ceiling, promise });
        }
        shared.push(choice);
    }
    siblings
}

impl Maximiser<'_> {
    /// The highest point that is found above `floor`, from one seed after another.
    pub fn maximise(
        &self,
        mut floor: f64,
        seeds: impl IntoIterator<Item = Vec<f64>>,
        is_hasty: bool,
    ) -> Option<Peak> {
        let mut best = None;
        for (attempt, seed) in seeds.into_iter().enumerate() {
            let (from, ceiling) = (self.inside(seed), f64::INFINITY);
            let mut open = vec![Open { piece: Piece::default(), from, ceiling, promise: (0, 0.0) }];
            let mut curved = false;
            for _ in 0..PIECES[usize::from(attempt > 0 || is_hasty)] {
                let Some(Open { mut piece, from, ceiling, .. }) = next(&mut open, floor) else {
                    if curved {
                        break;
                    }
                    // Every piece was affine and was searched, so there is no better peak.
                    return best;
                };
                let settled = piece.choices.len();
                let peak = self.climb(&mut piece, from, TRUSTS[attempt % 2]);
                curved |= peak.curved;
                open.extend(siblings(&piece, settled, &peak, [floor, ceiling]));
                if peak.value <= floor {
                    continue;
                }
                if let Some(broken) = self.first_broken(&piece, &peak.point) {
                    piece.joined.push(broken);
                    let (from, ceiling) = (peak.point, peak.value);
                    open.push(Open { piece, from, ceiling, promise: (2, ceiling) });
                } else {
                    floor = peak.value + 0.1 * NOISE * self.objective.scale;
                    best = Some(Peak { choices: piece.choices, ..peak });
                }
            }
        }
        best
    }
}

/// Takes the most promising of the pieces that may go above the floor.
fn next(open: &mut Vec<Open>, floor: f64) -> Option<Open> {
    open.retain(|piece| piece.ceiling > floor);
    let promises = open.iter().map(|piece| piece.promise).enumerate();
    let (best, _) = promises.max_by(|(_, a), (_, b)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
    Some(open.swap_remove(best))
}
