//! Fewer symbols for the same set, so that each step costs the same.

use super::merger::{Merger, PLACES};
use super::symbols::Symbols;
use super::{Form, Span, Value};

/// Keeps so many symbols, and has one new symbol for each state in the place of what the others leave.
/// The states after the first `drawn` are a decoy's.
pub(super) fn condense(states: &mut [Value], symbols: &mut Symbols, drawn: usize, most: usize) {
    let merger = Merger::of(&columns(states, drawn, symbols.count), most);
    symbols.count = merger.kept.len();
    let mut named: Vec<(Form, Form)> = Vec::new();
    for (at, state) in states.iter_mut().enumerate() {
        let [mut form, mut rest] = state.form.parted(&merger);
        // A rest takes over the symbols of the earlier ones that it is much like, its twin's first.
        for (earlier, symbol) in
            at.checked_sub(drawn).map(|it| &named[it]).into_iter().chain(&named)
        {
            let share = rest.share_of(earlier);
            let (less, taken) = (rest.plus(-share, earlier), share.max(-share) * earlier.radius());
            if share != Span::ZERO && (less.radius() + Span::HALF * taken).is_at_most(rest.radius())
            {
                (form, rest) = (form.plus(share, symbol), less);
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

/// Each symbol's slopes in the secret run's states and in the gaps, as shares of their lengths.
fn columns(states: &[Value], drawn: usize, symbols: usize) -> Vec<Vec<i32>> {
    let mut columns = vec![Vec::new(); symbols];
    for (at, state) in states.iter().enumerate() {
        let row = at
            .checked_sub(drawn)
            .map_or(state.form.clone(), |twin| state.minus(&states[twin]).form);
        let slopes = row.parts().1;
        let length = slopes.iter().map(|it| i128::from(*it).pow(2)).sum::<i128>().isqrt();
        if length > 0 && (row.error() * Span::point(1 << 12, 0)).is_at_most(row.radius()) {
            let scale = (1 << (64 + PLACES)) / length;
            let entries = slopes.iter().map(|it| ((i128::from(*it) * scale) >> 64) as i32);
            columns
                .iter_mut()
                .zip(entries.chain(std::iter::repeat(0)))
                .for_each(|(it, entry)| it.push(entry));
        }
    }
    columns
}
