//! Which symbols a set keeps, and onto which of those the others are moved. Any choice is sound, so
//! only tightness rests on this file, once the kept symbols are distinct and no moved one is among them.

/// The binary places of the shares in a [`Merger`].
pub(super) const PLACES: u32 = 20;
/// Onto how many kept symbols one other is moved.
const PURSUITS: usize = 4;

/// Each kept symbol εₖ gives way to (εₖ + Σ tⱼεⱼ)/(1 + Σ |tⱼ|), which lies in [−1, 1] too.
pub(super) struct Merger {
    /// Without repeats.
    pub kept: Vec<usize>,
    /// A symbol j that is not kept, a place among the kept, and the share t.
    pub moved: Vec<(usize, usize, i32)>,
}

/// No entry is much above 2²⁰, so nothing wraps.
fn dot(a: &[i32], b: &[i32]) -> i64 {
    a.iter().zip(b).fold(0, |sum, (a, b)| sum.wrapping_add(i64::from(*a) * i64::from(*b)))
}

impl Merger {
    /// Keeps, one by one, the column that is furthest from the lines of those kept so far. Writes each
    /// other as nearly a sum of a few of them, by matching pursuit.
    pub fn of(columns: &[Vec<i32>], most: usize) -> Self {
        let squares: Vec<i64> = columns.iter().map(|it| dot(it, it)).collect();
        // The columns that are left, each with its squared distance from its nearest line, and that line.
        let mut others: Vec<_> = (0..columns.len()).map(|it| (it, squares[it], 0)).collect();
        let (mut kept, mut units, mut moved) =
            (Vec::new(), Vec::<(Vec<i32>, i64)>::new(), Vec::new());
        while let Some(next) =
            (0..others.len()).max_by_key(|it| others[*it].1).filter(|_| kept.len() < most)
        {
            let (symbol, length) =
                (others[next].0, squares[others.swap_remove(next).0].isqrt() + 1);
            let unit: Vec<i32> = columns[symbol]
                .iter()
                .map(|it| ((i64::from(*it) << PLACES) / length) as i32)
                .collect();
            for (other, distance, nearest) in &mut others {
                let along = dot(&columns[*other], &unit) >> PLACES;
                if squares[*other] - along * along < *distance {
                    (*distance, *nearest) = (squares[*other] - along * along, kept.len());
                }
            }
            kept.push(symbol);
            units.push((unit, length));
        }
        for (symbol, _, nearest) in others.into_iter().filter(|_| most > 0) {
            let mut rest = columns[symbol].clone();
            for pursuit in 0..PURSUITS {
                let places = if pursuit == 0 { nearest..nearest + 1 } else { 0..kept.len() };
                let along = places.map(|place| (dot(&rest, &units[place].0), place));
                let (along, place) = along.max_by_key(|it| it.0.abs()).expect("some are kept");
                // Moving it there costs more than it saves unless the angle is small.
                if (along >> PLACES).pow(2) <= dot(&rest, &rest) / 4 {
                    break;
                }
                let share = (along / units[place].1).clamp(-1 << 30, 1 << 30);
                for (own, other) in rest.iter_mut().zip(&columns[kept[place]]) {
                    *own -= ((share * i64::from(*other)) >> PLACES) as i32;
                }
                moved.push((symbol, place, share as i32));
            }
        }
        Self { kept, moved }
    }
}
