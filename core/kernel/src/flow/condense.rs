//! Fewer symbols for the same set, so that each step costs the same.
//!
//! Which symbols are kept, and how the others are moved onto them, only affects how tight the
//! result is. Its soundness rests on [`Form::parted`] and on the sums in [`condense`] alone.

use std::cmp::Reverse;

use super::symbols::Symbols;
use super::{Form, Span, Value};

/// The binary places of the shares in a [`Merger`].
pub(super) const PLACES: u32 = 20;
/// Onto how many kept symbols one other is moved.
const PURSUITS: usize = 3;

/// Each kept symbol εₖ gives way to (εₖ + Σ tⱼεⱼ)/(1 + Σ |tⱼ|), which lies in [−1, 1] too.
pub(super) struct Merger {
    /// Without repeats.
    pub kept: Vec<usize>,
    /// A symbol j that is not kept, a place among the kept, and the share t.
    pub moved: Vec<(usize, usize, i32)>,
}

/// Keeps so many symbols, and has one new symbol for each state in the place of what the others leave.
pub(super) fn condense(states: &mut [Value], symbols: &mut Symbols, most: usize) {
    let merger = Merger::of(states, symbols.count, most);
    symbols.count = merger.kept.len();
    let mut named: Vec<(Form, Form)> = Vec::new();
    for state in states {
        let [mut form, mut rest] = state.form.parted(&merger);
        for (earlier, symbol) in &named {
            let share = rest.share_of(earlier);
            if share != Span::ZERO {
                (form, rest) = (form.plus(share, symbol), rest.plus(-share, earlier));
            }
        }
        let symbol = symbols.anywhere_in(rest.range()).form;
        *state = Value::new(form.plus(Span::ONE, &symbol), state.range);
        named.push((rest, symbol));
    }
    for constraint in std::mem::take(&mut symbols.constraints) {
        let [form, rest] = constraint.parted(&merger);
        symbols.require(&form, -rest.range());
    }
}

impl Merger {
    /// Keeps the longest columns, and writes each other as nearly a sum of a few of those, by
    /// matching pursuit.
    fn of(states: &[Value], symbols: usize, most: usize) -> Self {
        let columns = whitened(states, symbols);
        // No entry is much above 2²⁰, so nothing wraps.
        let dot = |a: &[i64], b: &[i64]| {
            a.iter().zip(b).fold(0i64, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(*b)))
        };
        let lengths: Vec<i64> = columns.iter().map(|it| dot(it, it).isqrt() + 1).collect();
        let mut kept: Vec<usize> = (0..symbols).collect();
        kept.sort_by_key(|symbol| Reverse(lengths[*symbol]));
        let (others, mut moved) = (kept.split_off(most.min(symbols)), Vec::new());
        let unit = |symbol: &usize| {
            columns[*symbol].iter().map(|it| (it << PLACES) / lengths[*symbol]).collect()
        };
        let units: Vec<Vec<i64>> = kept.iter().map(unit).collect();
        for symbol in others {
            let mut rest = columns[symbol].clone();
            for _ in 0..PURSUITS {
                let along = units.iter().map(|unit| dot(&rest, unit)).enumerate();
                let Some((place, along)) = along.max_by_key(|it| it.1.abs()) else { break };
                let share = (along / lengths[kept[place]]).clamp(-1 << PLACES, 1 << PLACES);
                for (own, other) in rest.iter_mut().zip(&columns[kept[place]]) {
                    *own -= (share * other) >> PLACES;
                }
                moved.push((symbol, place, share as i32));
            }
        }
        Self { kept, moved }
    }
}

/// Each symbol's slopes in coordinates in which the set is round, by Gram and Schmidt's method.
fn whitened(states: &[Value], symbols: usize) -> Vec<Vec<i64>> {
    let (mut rows, mut columns) = (Vec::<Form>::new(), vec![Vec::new(); symbols]);
    for Value { form, .. } in states {
        let row = rows.iter().fold(form.clone(), |row, it| row.plus(-row.share_of(it), it));
        let slopes = row.parts().1;
        let length = slopes.iter().map(|it| i128::from(*it).pow(2)).sum::<i128>().isqrt();
        if length > 0 && (row.error() * Span::point(1 << 12, 0)).is_at_most(row.radius()) {
            let scale = (1 << (64 + PLACES)) / length;
            let entries = slopes.iter().map(|it| ((i128::from(*it) * scale) >> 64) as i64);
            columns
                .iter_mut()
                .zip(entries.chain(std::iter::repeat(0)))
                .for_each(|(it, entry)| it.push(entry));
            rows.push(row);
        }
    }
    columns
}
