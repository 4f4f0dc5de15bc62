//! Removes from a program what solvers are known to get wrong without saying so.

use opacert_abi::{Answer, Column, Milp, Row, Status};

/// HiGHS and SCIP drop coefficients up to 1e-9 and still report "optimal". CBC errs just below that.
const TINY: f64 = 1e-8;
/// Beyond this a coefficient swamps the tolerances, and no solver's answer means anything.
const HUGE: f64 = 1e12;
/// Solvers read 1e20 as infinity, and lose whole numbers well before.
const HUGE_BOUND: f64 = 1e15;

pub(crate) enum Tidied {
    /// No solver is needed, or none could be believed.
    Settled(Answer),
    /// A relaxation. The original maximum is at most its maximum plus the slack.
    Open { milp: Milp, objective_slack: f64 },
}

pub(crate) fn tidy(milp: &Milp) -> Result<Tidied, String> {
    well_formed(milp)?;
    let mut columns: Vec<_> = milp.columns.iter().map(with_whole_bounds).collect();
    if columns.iter().any(|column| is_empty(column.low, column.high)) {
        return Ok(Tidied::Settled(Answer::infeasible()));
    }
    let mut rows: Vec<_> = milp.rows.iter().map(|row| without_tiny_terms(row, &columns)).collect();
    let impossible = |row: &Row| row.terms.is_empty() && !(row.low..=row.high).contains(&0.0);
    if milp.rows.iter().any(|row| is_empty(row.low, row.high)) || rows.iter().any(impossible) {
        return Ok(Tidied::Settled(Answer::infeasible()));
    }
    if columns.is_empty() {
        return Ok(Tidied::Settled(Answer {
            status: Status::Optimal,
            bound: 0.0,
            incumbent: Some(Vec::new()),
        }));
    }
    rows.retain(|row| !row.terms.is_empty() && (row.low.is_finite() || row.high.is_finite()));
    let mut objective_slack = 0.0;
    for column in
        columns.iter_mut().filter(|column| column.objective != 0.0 && column.objective.abs() < TINY)
    {
        objective_slack += range(column.objective, column).1;
        column.objective = 0.0;
    }
    let milp = Milp { columns, rows };
    Ok(if is_beyond_solvers(&milp) {
        Tidied::Settled(Answer::unknown())
    } else {
        Tidied::Open { milp, objective_slack }
    })
}

fn well_formed(milp: &Milp) -> Result<(), String> {
    let bad_column = |c: &Column| c.low.is_nan() || c.high.is_nan() || !c.objective.is_finite();
    let bad_term = |&(column, coefficient): &(usize, f64)| {
        column >= milp.columns.len() || !coefficient.is_finite()
    };
    let bad_row =
        |row: &Row| row.low.is_nan() || row.high.is_nan() || row.terms.iter().any(bad_term);
    match (milp.columns.iter().position(bad_column), milp.rows.iter().position(bad_row)) {
        (Some(column), _) => Err(format!("column {column} has NaN or an infinite objective")),
        (_, Some(row)) => {
            Err(format!("row {row} has NaN, an infinite coefficient or an unknown column"))
        }
        _ => Ok(()),
    }
}

fn is_empty(low: f64, high: f64) -> bool {
    low > high || low == f64::INFINITY || high == f64::NEG_INFINITY
}

fn with_whole_bounds(column: &Column) -> Column {
    if column.integer {
        Column { low: column.low.ceil(), high: column.high.floor(), ..*column }
    } else {
        *column
    }
}

/// The least and greatest value of a term with a non-zero coefficient, rounded outward.
fn range(coefficient: f64, column: &Column) -> (f64, f64) {
    let (a, b) = (coefficient * column.low, coefficient * column.high);
    (a.min(b).next_down(), a.max(b).next_up())
}

fn without_tiny_terms(row: &Row, columns: &[Column]) -> Row {
    let mut terms = row.terms.clone();
    terms.sort_by_key(|&(column, _)| column);
    let mut tidied = Row { terms: Vec::with_capacity(terms.len()), ..*row };
    for repeats in terms.chunk_by(|a, b| a.0 == b.0) {
        let (column, coefficient) = (repeats[0].0, repeats.iter().map(|term| term.1).sum::<f64>());
        if coefficient.abs() >= TINY {
            tidied.terms.push((column, coefficient));
        } else if coefficient != 0.0 {
            let (least, greatest) = range(coefficient, &columns[column]);
            tidied.low = (tidied.low - greatest).next_down();
            tidied.high = (tidied.high - least).next_up();
        }
    }
    tidied
}

fn is_beyond_solvers(milp: &Milp) -> bool {
    let in_rows = milp.rows.iter().flat_map(|row| &row.terms).map(|term| term.1);
    let mut coefficients = in_rows.chain(milp.columns.iter().map(|column| column.objective));
    let of_rows = milp.rows.iter().flat_map(|row| [row.low, row.high]);
    let mut bounds =
        of_rows.chain(milp.columns.iter().flat_map(|column| [column.low, column.high]));
    coefficients.any(|value| value.abs() > HUGE)
        || bounds.any(|value| value.is_finite() && value.abs() > HUGE_BOUND)
}
