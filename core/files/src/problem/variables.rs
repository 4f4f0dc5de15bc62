//! The bounds of states and inputs, and other numbers that are given as formulas.

use opacert_model::{Cond, Expr, Interval, Limits, Rational, Relation, Variable};

use crate::error::Result;
use crate::formula::{Context, Kinds, Scope, enclosures, no_value};
use crate::limits::{MODE_VALUES, at_most};
use crate::tree::{Entry, Item, Value};

const BOUNDS: &str = "bounds such as `[0, 1]`, or a mode such as `{ values = [0, 1] }`";

/// Reads a state or an input, which may lack a bound. A range is rational, so an irrational bound is rounded outward there,
/// and the bound itself is added to `constraints`: the set stays exactly as written.
pub(super) fn variable(
    scope: &mut Scope,
    entry: &Entry,
    constraints: &mut Vec<Cond>,
) -> Result<Variable> {
    let (name, item) = (entry.key.clone(), &entry.item);
    if let Value::Table(_) = item.value {
        let values = mode(scope, item.table()?.only(&["values"])?.require("values")?)?;
        let range = Interval::between(values[0].clone(), values[values.len() - 1].clone());
        return Ok(Variable { name, range: range.into(), values: Some(values) });
    }
    let [low, high] = item.list(BOUNDS)? else {
        let error = item.place.error(format!("`{name}` needs two bounds, a lower and an upper"));
        return Err(error.with_help(
            "write `[0, 0.5]`, with a decimal point; for a finite set, `{ values = [0, 1, 2] }`",
        ));
    };
    let context = Context {
        what: "a bound",
        allowed: Kinds::NONE,
        help: "give the widest bounds here, and the further constraint as `state` or `input` in `[sets]`",
    };
    let signs = [low, high].map(|end| infinity(scope, end));
    let mut read = |end, sign: Option<_>| sign.is_none().then(|| constant(scope, end, context));
    let (low, high) = (read(low, signs[0]).transpose()?, read(high, signs[1]).transpose()?);
    let is_reversed = low.as_ref().zip(high.as_ref()).is_some_and(|(a, b)| a.1.lower > b.1.upper);
    if signs[0].is_some() && signs[0] == signs[1] {
        let error = item.place.error(format!("both bounds of `{name}` are the same infinity"));
        return Err(error.with_help("for no bounds, write `[-inf, inf]`"));
    }
    if is_reversed || signs[0] == Some('+') || signs[1] == Some('-') {
        let error = item.place.error(format!("the bounds of `{name}` are reversed"));
        return Err(error.with_help("the lower one comes first"));
    }
    let value = scope.symbols[&name].value;
    let mut end = |enclosure: &Interval, above, below, rounded| {
        enclosure.as_point().cloned().unwrap_or_else(|| {
            constraints.push(scope.graph.relate(above, Relation::AtLeast, below));
            rounded
        })
    };
    let lower = low.map(|(low, lower)| end(&lower, value, low, short_below(&lower.lower)));
    let upper = high.map(|(high, upper)| end(&upper, high, value, -short_below(&-&upper.upper)));
    let range = match (lower, upper) {
        (Some(lower), Some(upper)) => Interval::between(lower, upper).into(),
        (lower, upper) => Limits { lower, upper },
    };
    Ok(Variable { name, range, values: None })
}

/// The sign of a bound that is infinite. In quotes, a name that the file declares comes first.
fn infinity(scope: &Scope, end: &Item) -> Option<char> {
    let text = end.formula().ok()?.trim();
    let (sign, name) = match text.strip_prefix(['-', '−']) {
        Some(name) => ('-', name.trim_start()),
        None => ('+', text.strip_prefix('+').unwrap_or(text).trim_start()),
    };
    let is_declared = matches!(end.value, Value::Text(_)) && scope.symbols.contains_key(name);
    (matches!(name, "inf" | "Inf") && !is_declared).then_some(sign)
}

/// A decimal of about 12 digits that is no larger. The float only chooses how many places.
fn short_below(value: &Rational) -> Rational {
    let places = (11.0 - value.abs().to_f64().log10().floor()).clamp(0.0, 400.0);
    let scale = Rational::from(10).pow(places as isize);
    (value * &scale).floor() / scale
}

/// At least one value, ascending.
fn mode(scope: &mut Scope, list: &Item) -> Result<Vec<Rational>> {
    let items = list.list("a list of values")?;
    at_most(MODE_VALUES, items.len(), "values", &list.place)?;
    let values = items.iter().map(|item| rational(scope, item, "a mode's value"));
    let mut values: Vec<Rational> = values.collect::<Result<_>>()?;
    values.sort();
    if let Some(pair) = values.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(list.place.error(format!("the value {} is repeated", pair[0])));
    }
    if values.is_empty() {
        return Err(list.place.error("a mode needs at least one value"));
    }
    Ok(values)
}

pub(super) fn rational(scope: &mut Scope, item: &Item, what: &'static str) -> Result<Rational> {
    let context = Context { what, allowed: Kinds::NONE, help: "use numbers and constants only" };
    let (_, enclosure) = constant(scope, item, context)?;
    enclosure.as_point().cloned().ok_or_else(|| {
        let error = item.place.error(format!("{what} must be a rational number"));
        error.with_help(format!(
            "this is about {}; write the decimal that you mean",
            enclosure.middle().to_f64()
        ))
    })
}

/// For a plugin's parameter that is a formula, whose value the plugin cannot know.
pub(super) fn require_positive(scope: &mut Scope, Entry { key, item, .. }: &Entry) -> Result<()> {
    let help = "use numbers and constants only";
    let context = Context { what: "this parameter", allowed: Kinds::NONE, help };
    let (_, value) = constant(scope, item, context)?;
    if value.lower.is_positive() {
        return Ok(());
    }
    Err(item.place.error(format!("`{key}` must be above 0, and is {}", value.middle().to_f64())))
}

fn constant(scope: &mut Scope, item: &Item, context: Context) -> Result<(Expr, Interval)> {
    let value = scope.value(item, context)?;
    let (mut found, work) = enclosures(&scope.graph, &[value]);
    scope.spend(work, &(0..0)).map_err(|why| item.place.error(why.message))?;
    Ok((value, found.remove(0).ok_or_else(|| no_value(&item.place))?))
}
