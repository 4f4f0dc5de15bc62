//! Taking conjunctions and disjunctions apart.

use rustc_hash::FxHashSet;

use crate::{Fault, Statement, Table};

/// A part of a conjunction.
pub fn part(table: &Table, whole: &Statement, part: Statement) -> Result<Statement, Fault> {
    match whole {
        Statement::All(parts) if parts.contains(&table.formula(&part)) => Ok(part),
        _ => Err(Fault::NotAPart),
    }
}

/// The alternatives that are left when each of `denials` rules out one. A statement that is no
/// disjunction is its own only alternative.
pub fn resolve(
    table: &Table,
    whole: &Statement,
    denials: &[&Statement],
) -> Result<Statement, Fault> {
    let mut left: FxHashSet<_> = match whole {
        Statement::Any(alternatives) => alternatives.iter().copied().collect(),
        _ => FxHashSet::from_iter([table.formula(whole)]),
    };
    if !denials.iter().all(|denial| left.remove(&!table.formula(denial))) {
        return Err(Fault::NotAnAlternative);
    }
    Ok(table.statement(table.any(left)))
}
