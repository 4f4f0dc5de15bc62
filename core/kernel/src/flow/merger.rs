//! Which symbols a set keeps, and onto which of those the others are moved. Any choice is sound, so
//! only tightness rests on this file, once the kept symbols are distinct and no moved one is among them.
//!
//! An input or an error leaves a column at each step, and these lie along a curve. One that lies
//! between its neighbours is a sum of them but for the curve's bend, and is given up almost for free.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// The binary places of all fractions here.
pub(super) const PLACES: u32 = 24;
const ONE: i64 = 1 << PLACES;
/// A column is written by up to the first of these many, among the second many that are nearest.
const PARTS: usize = 3;
const NEIGHBOURS: usize = 7;
/// What is left of a column is boxed, which widens the set by about this many times its length.
const BOXING: i64 = 3;
/// A rest with a smaller square is not worth another part, nor a neighbour that adds so little.
const SLIGHT: i64 = ONE >> 14;
/// The shortest columns are boxed at once, while their sum is one over this of all that must go.
const OUTRIGHT: i128 = 32;

/// Each kept symbol εₖ gives way to (εₖ + Σ tⱼεⱼ)/(1 + Σ |tⱼ|), which lies in [−1, 1] too.
pub(super) struct Merger {
    /// Without repeats.
    pub kept: Vec<usize>,
    /// A symbol j that is not kept, a place among the kept, and the share t.
    pub moved: Vec<(usize, usize, i64)>,
}

/// A direction as a sum of others, and by how much of its length that widens the set.
#[derive(Default)]
struct Mix {
    parts: Vec<(usize, i64)>,
    loss: i64,
}

struct Directions {
    /// By symbol, each of length one or zero.
    units: Vec<Vec<i64>>,
    /// The same by row and with fewer places, and zero for symbols that nothing may be moved onto.
    targets: Vec<Vec<i16>>,
}

impl Merger {
    /// Gives up the symbol that loses least, until so many of the `free` ones are left. Each row has
    /// an entry for every symbol, of no more than 2⁴⁰ in size, and zero for those before the free ones.
    pub fn of(rows: &[Vec<i64>], free: Range<usize>, most: usize) -> Self {
        let column = |symbol: usize| rows.iter().map(move |row| i128::from(row[symbol]));
        let length = |symbol| column(symbol).map(|it| it * it).sum::<i128>().isqrt();
        let lengths: Vec<i128> = (0..free.end).map(length).collect();
        let unit = |(symbol, length): (usize, &i128)| {
            let scale = (1 << (60 + PLACES)) / length.max(&1);
            column(symbol).map(|it| ((it * scale) >> 60) as i64).collect()
        };
        let units: Vec<Vec<i64>> = lengths.iter().enumerate().map(unit).collect();
        let coarse =
            |row: usize| units.iter().map(|it| (it[row] >> (PLACES - 14)) as i16).collect();
        let mut directions = Directions { targets: (0..rows.len()).map(coarse).collect(), units };

        let (mut is_kept, mut masses) = (vec![true; lengths.len()], lengths.clone());
        let free = without_the_slightest(&lengths, free, most, |symbol| {
            is_kept[symbol] = false;
            directions.targets.iter_mut().for_each(|row| row[symbol] = 0);
        });
        let mut mixes: Vec<Mix> = lengths.iter().map(|_| Mix::default()).collect();
        free.iter().for_each(|it| mixes[*it] = directions.mix(*it));
        let mut queue: BinaryHeap<_> = free
            .iter()
            .map(|it| Reverse((masses[*it] * i128::from(mixes[*it].loss), *it)))
            .collect();
        while let Some(Reverse((loss, symbol))) =
            (queue.len() > most).then(|| queue.pop()).flatten()
        {
            directions.renew(&mut mixes[symbol], symbol, &is_kept);
            let now = masses[symbol] * i128::from(mixes[symbol].loss);
            if now > loss {
                queue.push(Reverse((now, symbol)));
                continue;
            }
            is_kept[symbol] = false;
            directions.targets.iter_mut().for_each(|row| row[symbol] = 0);
            for (other, share) in &mixes[symbol].parts {
                let gained = (masses[symbol] * i128::from(share.abs())) >> PLACES;
                masses[*other] = (masses[*other] + gained).min(1 << 60);
            }
        }

        let kept: Vec<usize> = (0..lengths.len()).filter(|it| is_kept[*it]).collect();
        let mut moved = Vec::new();
        for symbol in free.into_iter().filter(|it| !is_kept[*it]) {
            directions.renew(&mut mixes[symbol], symbol, &is_kept);
            for (other, share) in &mixes[symbol].parts {
                let share = i128::from(*share) * lengths[symbol] / lengths[*other].max(1);
                let place = kept.binary_search(other).expect("only kept symbols are targets");
                moved.push((symbol, place, share.clamp(-1 << 44, 1 << 44) as i64));
            }
        }
        Self { kept, moved }
    }
}

/// The free symbols but those that are given up outright, the longest first.
fn without_the_slightest(
    lengths: &[i128],
    free: Range<usize>,
    most: usize,
    mut give_up: impl FnMut(usize),
) -> Vec<usize> {
    let mut order = Vec::from_iter(free);
    order.sort_by_key(|it| Reverse(lengths[*it]));
    let mut allowed = order.iter().skip(most).map(|it| lengths[*it]).sum::<i128>() / OUTRIGHT;
    while let Some(symbol) = order.pop_if(|it| lengths[*it] <= allowed) {
        allowed -= lengths[symbol];
        give_up(symbol);
    }
    order
}

/// Within a fifteenth of the square root.
fn rough_root(square: i64) -> i64 {
    let half = square.max(1).ilog2().div_ceil(2);
    ((1 << half) + (square >> half)) / 2
}

impl Directions {
    fn renew(&self, mix: &mut Mix, symbol: usize, is_kept: &[bool]) {
        if mix.parts.iter().any(|(other, _)| !is_kept[*other]) {
            *mix = self.mix(symbol);
        }
    }

    fn nearest(&self, symbol: usize) -> Vec<usize> {
        let mut cosines = vec![0i32; self.units.len()];
        for (row, own) in self.targets.iter().zip(&self.units[symbol]).filter(|it| *it.1 != 0) {
            let own = i32::from((own >> (PLACES - 14)) as i16);
            let add = |(sum, it): (&mut i32, &i16)| *sum = sum.wrapping_add(own * i32::from(*it));
            cosines.iter_mut().zip(row).for_each(add);
        }
        cosines[symbol] = 0;
        let mut best = [(1 << 27, symbol); NEIGHBOURS];
        // Later symbols come first, since most that are looked up are new, and so are their neighbours.
        for (other, cosine) in cosines.into_iter().map(i32::unsigned_abs).enumerate().rev() {
            if cosine > best[0].0 {
                let place = best.iter().take_while(|it| it.0 < cosine).count() - 1;
                best.copy_within(1..=place, 0);
                best[place] = (cosine, other);
            }
        }
        best.into_iter().map(|it| it.1).filter(|it| *it != symbol).collect()
    }

    /// Adds one neighbour after another, each by least squares beside the sum so far.
    fn mix(&self, symbol: usize) -> Mix {
        let times = |a: i64, b: i64| (a * b) >> PLACES;
        let dot = |a: &[i64], b: &[i64]| {
            a.iter().zip(b).fold(0i64, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(*b))) >> PLACES
        };
        let (own, nearest) = (&self.units[symbol], self.nearest(symbol));
        let cosines: Vec<i64> = nearest.iter().map(|it| dot(own, &self.units[*it])).collect();
        let mut mix = Mix { parts: Vec::new(), loss: (BOXING - 1) * ONE };
        let (mut sum, mut square, mut size) = (vec![0; own.len()], 0, 0);
        while mix.parts.len() < PARTS && ONE - square > SLIGHT {
            let tried = nearest.iter().zip(&cosines).filter_map(|(other, cosine)| {
                let along = dot(&sum, &self.units[*other]);
                let lean = (along << PLACES) / square.max(SLIGHT);
                let (new, across) = (ONE - times(lean, along), cosine - along);
                let share = (across << PLACES) / (new > SLIGHT).then_some(new)?;
                (share.abs() < 2 * ONE).then_some(())?;
                let (scale, square) = (ONE - times(share, lean), square + times(share, across));
                let size = times(scale.abs(), size) + share.abs();
                let rest = rough_root((ONE - square).max(0) << PLACES);
                Some((size + BOXING * rest - ONE, *other, [share, scale, square, size]))
            });
            let Some((loss, other, [share, scale, now, total])) = tried.min() else { break };
            if loss >= mix.loss {
                break;
            }
            for (own, other) in sum.iter_mut().zip(&self.units[other]) {
                *own = times(scale, *own) + times(share, *other);
            }
            mix.parts.iter_mut().for_each(|(_, own)| *own = times(scale, *own));
            mix.parts.push((other, share));
            (mix.loss, square, size) = (loss, now, total);
        }
        Mix { loss: mix.loss.max(0) + SLIGHT, ..mix }
    }
}
