//! The `transient` of a certificate, which stands in for a barrier if the plant is linear.

use opacert_model::{
    Certificate, Enclosure, LinearSystem, Node, Problem, Rational, Transient, Weighted,
};

use super::format::{CERTIFICATE_2, names};
use crate::error::Result;
use crate::formula::{Context, Kinds, Scope, formula, variable_names};
use crate::limits::{DIMENSION, at_most};
use crate::tree::{Item, Table, Value, json};

const WEIGHT: Context = Context {
    what: "a weight",
    allowed: Kinds::STATE.with(Kinds::DECOY),
    help: "it is a formula of the two starts",
};

pub(super) fn read(scope: &mut Scope, item: &Item, problem: &Problem) -> Result<Transient> {
    let system = LinearSystem::of(problem).map_err(|why| {
        let error = item.place.error(format!("`transient` does not fit this problem: {why}"));
        error.with_help("it is for linear plants; give a `barrier` in its place")
    })?;
    let table = item.table()?.only(&["gap", "decoy"])?;
    if let Some(wall) = system.walls.first().filter(|_| table.get("decoy").is_none()) {
        let error = item
            .place
            .error(format!("`decoy` is missing, and a step may take {} to a wall", wall.name));
        return Err(error.with_help("enclose the decoy's starts, as `gap` does their differences"));
    }
    let gap = enclosure(scope, table.require("gap")?.table()?, problem)?;
    Ok(Transient { gap, decoy: enclosure(scope, table.section("decoy")?, problem)? })
}

/// The formulas of its weights.
pub(super) fn weights(root: Table<'_>) -> Vec<&str> {
    root.get("transient").into_iter().flat_map(Item::texts).map(|(text, _)| text).collect()
}

fn enclosure(scope: &mut Scope, table: Table, problem: &Problem) -> Result<Enclosure> {
    table.only(&["points", "spans"])?;
    let states = names(&problem.states);
    let [points, spans] = ["points", "spans"].map(|key| -> Result<Vec<Weighted>> {
        let Some(list) = table.get(key) else { return Ok(Vec::new()) };
        let items = list.list("a list of vectors with their weights")?;
        at_most(DIMENSION, items.len(), key, &list.place)?;
        let each = items.iter().map(|item| {
            let table = item.table()?.only(&["weight", "vector"])?;
            let entries = table.require("vector")?.table()?.by_keys("state", &states)?.into_iter();
            let vector = entries.map(|entry| entry.map_or(Ok(Rational::ZERO), Item::number));
            let weight = scope.value(table.require("weight")?, WEIGHT)?;
            Ok(Weighted { vector: vector.collect::<Result<_>>()?, weight })
        });
        each.collect()
    });
    let (mut points, spans) = (points?, spans?);
    if points.is_empty() {
        let weight = scope.graph.constant(Rational::ONE);
        points.push(Weighted { vector: vec![Rational::ZERO; states.len()], weight });
    }
    Ok(Enclosure { points, spans })
}

/// The text of a certificate that has a transient.
pub fn write_transient(problem: &Problem, certificate: &Certificate) -> Option<String> {
    let (Transient { gap, decoy }, graph) = (certificate.transient.as_ref()?, &certificate.graph);
    let (states, variables) = (names(&problem.states), variable_names(problem));
    let text = |value| Value::Text(formula(graph, value, &variables));
    let weighted = |Weighted { vector, weight }: &Weighted| {
        let entries = states.iter().zip(vector).filter(|(_, entry)| !entry.is_zero());
        let vector = Value::table_of(entries.map(|(name, entry)| (*name, entry.into())));
        Value::table_of([("weight", text(*weight)), ("vector", vector)])
    };
    let enclosures =
        [("gap", gap), ("decoy", decoy)].into_iter().filter(|(_, it)| !it.points.is_empty());
    let enclosures = enclosures.map(|(key, Enclosure { points, spans })| {
        let lists =
            [("points", points), ("spans", spans)].into_iter().filter(|(_, it)| !it.is_empty());
        (
            key,
            Value::table_of(
                lists.map(|(key, list)| (key, Value::list_of(list.iter().map(weighted)))),
            ),
        )
    });
    let starts = certificate.decoy_start.iter().enumerate();
    let moved = starts.filter(|(state, start)| *graph.node(start.0) != Node::Variable(*state));
    Some(json::write(&Value::table_of([
        ("format", Value::Text(CERTIFICATE_2.into())),
        ("decoy_start", Value::table_of(moved.map(|(state, start)| (states[state], text(*start))))),
        ("transient", Value::table_of(enclosures)),
    ])))
}
