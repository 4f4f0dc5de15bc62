//! Fewer symbols for the same set, so that each step costs the same.

use super::merger::Merger;
use super::symbols::Symbols;
use super::{Form, Span, Value};

/// Keeps so many symbols beside the pinned ones, and has one new symbol for each state in the place
/// of what the others leave. The states after the first `drawn` are a decoy's.
pub(super) fn condense(states: &mut [Value], symbols: &mut Symbols, drawn: usize, most: usize) {
    let rows = (0..states.len()).filter_map(|at| match at.checked_sub(drawn) {
        Some(twin) => shares(&states[at].minus(&states[twin]).form, symbols),
        None => shares(&states[at].form, symbols),
    });
    let merger = Merger::of(&rows.collect::<Vec<_>>(), symbols.pinned..symbols.count, most);
    symbols.count = merger.kept.len();
    let mut named: Vec<(Form, Form)> = Vec::new();
    for (at, state) in states.iter_mut().enumerate() {
        let [mut form, mut rest] = state.form.parted(&merger);
        // A rest takes over its twin's symbol if the two are much alike.
        if let Some((twins, symbol)) = at.checked_sub(drawn).map(|it| &named[it])
            && let less = rest.plus(-Span::ONE, twins)
            && less.radius().is_at_most(rest.radius())
        {
            (form, rest) = (form.plus(Span::ONE, symbol), less);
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

/// The slopes of the symbols that are not pinned, as shares of 2⁴⁰. `None` if they are lost in rounding.
fn shares(form: &Form, Symbols { pinned, count, .. }: &Symbols) -> Option<Vec<i64>> {
    let (_, slopes, exponent) = form.parts();
    let slope = |symbol: usize| slopes.get(symbol).filter(|_| symbol >= *pinned);
    let slopes = (0..*count).map(|symbol| slope(symbol).map_or(0, |it| i128::from(*it)));
    let size: i128 = slopes.clone().map(i128::abs).sum();
    let scale = (1i128 << 104).checked_div(size)?;
    (form.error().is_at_most(Span::point(size, exponent - 12)))
        .then(|| slopes.map(|it| ((it * scale) >> 64) as i64).collect())
}
