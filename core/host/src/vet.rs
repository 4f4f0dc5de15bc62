//! Refuses answers that contradict themselves or their question. This catches faults, not lies.

use opacert_abi::{Answer, Curve, Expansion, Kind, Milp, Status, wire::Description};
use toml::de::DeTable;

const MODEL_TABLES: [&str; 6] = ["state", "input", "definitions", "dynamics", "output", "sets"];
const SETTINGS: [&str; 2] = ["observed_inputs", "initial_state_starts"];
/// Each piece costs a binary variable, so no solver could use more.
const MOST_BREAKPOINTS: usize = 10_000;
/// Relative to the size of the terms, and a hundred times the loosest default tolerance of a solver.
const SLOP: f64 = 1e-4;

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

pub(crate) fn description(description: &Description) -> Result<(), String> {
    let name = &description.info.name;
    let plain =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    require(plain, || {
        format!("a plugin's name must be letters, digits, `-` and `_`, not {name:?}")
    })?;
    let says_which =
        description.underlying.as_ref().is_some_and(|solver| !solver.trim().is_empty());
    require(description.kind != Kind::Solver || says_which, || {
        format!("`{name}` does not say which solver it uses")
    })
}

pub(crate) fn expansion(expansion: &Expansion) -> Result<(), String> {
    let tables = DeTable::parse(&expansion.toml)
        .map_err(|why| format!("it is not TOML: {}", why.message()))?;
    tables.get_ref().iter().try_for_each(|(key, value)| {
        let key = key.get_ref().as_ref();
        let is_table = MODEL_TABLES.contains(&key) && value.get_ref().is_table();
        let is_demand = (matches!(key, "held" | "delayed") && value.get_ref().is_array())
            || (key == "positive" && value.get_ref().is_table());
        // How blunt an observer is, is for the user to say.
        let is_exact =
            key == "delta" && value.get_ref().as_integer().is_some_and(|it| it.as_str() == "0");
        require(is_table || is_demand || is_exact || SETTINGS.contains(&key), || {
            format!("it sets `{key}`, but may only supply [{}]", MODEL_TABLES.join("], ["))
        })
    })
}

pub(crate) fn breakpoints(curve: &Curve, points: &[f64]) -> Result<(), String> {
    require(points.len() <= MOST_BREAKPOINTS, || {
        format!("more than {MOST_BREAKPOINTS} breakpoints")
    })?;
    require(!points.iter().any(|point| point.is_nan()), || "a breakpoint is NaN".into())?;
    require(points.is_sorted_by(|a, b| a < b), || "the breakpoints do not increase".into())?;
    require(points.first() == Some(&curve.low) && points.last() == Some(&curve.high), || {
        format!("the breakpoints do not run from {} to {}", curve.low, curve.high)
    })
}

pub(crate) fn answer(milp: &Milp, answer: &Answer) -> Result<(), String> {
    let Answer { status, bound, incumbent } = answer;
    require(!bound.is_nan(), || "the bound is NaN".into())?;
    require((*status == Status::Infeasible) == (*bound == f64::NEG_INFINITY), || {
        format!("the status is {status:?} but the bound is {bound}")
    })?;
    let Some(point) = incumbent else { return Ok(()) };
    feasible(milp, point)?;
    let terms = milp.columns.iter().zip(point).map(|(column, value)| column.objective * value);
    require(nearly_within(terms, f64::NEG_INFINITY, *bound), || {
        format!("its point has the value {}, above its bound {bound}", milp.objective_at(point))
    })
}

fn feasible(milp: &Milp, point: &[f64]) -> Result<(), String> {
    let columns = milp.columns.len();
    require(point.len() == columns, || {
        format!("its point has {} values for {columns} columns", point.len())
    })?;
    for (index, (column, &value)) in milp.columns.iter().zip(point).enumerate() {
        let whole = !column.integer || (value - value.round()).abs() <= SLOP;
        require(
            value.is_finite() && whole && nearly_within([value], column.low, column.high),
            || format!("its point has {value} in column {index}, which does not allow that"),
        )?;
    }
    milp.rows.iter().enumerate().try_for_each(|(index, row)| {
        let terms = row.terms.iter().map(|&(column, coefficient)| coefficient * point[column]);
        // A binary that is rounded after the solve moves its row by a share of its big-M.
        let slack = SLOP * row.terms.iter().map(|term| term.1.abs()).fold(0.0, f64::max);
        require(nearly_within(terms, row.low - slack, row.high + slack), || {
            format!("its point breaks row {index}")
        })
    })
}

fn nearly_within(terms: impl IntoIterator<Item = f64>, low: f64, high: f64) -> bool {
    let (sum, size) = terms
        .into_iter()
        .fold((0.0, 1.0), |(sum, size), term: f64| (sum + term, size + term.abs()));
    low - SLOP * size <= sum && sum <= high + SLOP * size
}
