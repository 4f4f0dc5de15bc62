//! A certificate that chooses in hindsight, as text.

use opacert_model::{Expr, Hindsight, Id, Named, Node, Problem, Symbols, Variable};

use super::format::{CERTIFICATE_2, names};
use super::hindsight::{KEY, Names, next};
use crate::formula::SharingPrinter;
use crate::tree::{Entry, Value, json};

/// The file's text. A variable whose name the problem has gets `_` after it, and a long part that
/// is used several times becomes a definition.
pub fn write_hindsight(problem: &Problem, certificate: &Hindsight) -> String {
    let mut taken = Names::of(problem);
    let symbols = symbol_names(problem, certificate, &mut taken);
    let mut graph = certificate.graph.clone();
    let next_states = taken.next_states(problem);
    let arguments = [&certificate.symbols.state[..], &certificate.symbols.input].concat();
    let steps: Vec<Expr> = next_states.iter().map(|it| it.value).collect();
    let steps = graph.import_values(&problem.graph, &steps, &arguments);
    let known = steps.into_iter().zip(next_states.iter().map(|it| it.name.clone()));
    let known =
        known.filter(|(it, _)| !matches!(graph.node(it.0), Node::Constant(_) | Node::Variable(_)));

    let Hindsight { memory, labels, tracked, live, decoy, decoy_input, .. } = certificate;
    let ((starts, nexts), (parents, selects)) =
        (certificate.memory_formulas(), certificate.label_formulas());
    let values = [&starts, &nexts, &parents, &selects, decoy, decoy_input].into_iter().flatten();
    let roots: Vec<Id> = values.map(|it| it.0).chain([tracked.0, live.0]).collect();
    let fresh = |count: usize| taken.fresh(&format!("part{count}"));
    let printer = SharingPrinter::new(&graph, &roots, &symbols.by_index(), known.collect(), fresh);

    let text = |id: Id| Value::Text(printer.text(id));
    let declared = |variable: &Variable, formulas: [(&'static str, Expr); 2]| {
        Value::table_of(
            range(variable).into_iter().chain(formulas.map(|(key, it)| (key, text(it.0)))),
        )
    };
    let memory =
        memory.iter().map(|it| declared(&it.variable, [("start", it.start), ("next", it.next)]));
    let labels = labels
        .iter()
        .map(|it| declared(&it.variable, [("parent", it.parent), ("select", it.select)]));
    let by_name = |names: &[String], values: Vec<Value>| {
        Value::table_of(names.iter().map(String::as_str).zip(values))
    };
    let each = |values: &[Expr]| values.iter().map(|it| text(it.0)).collect();
    let body = filled([
        ("memory", by_name(&symbols.memory, memory.collect())),
        ("labels", by_name(&symbols.labels, labels.collect())),
        ("tracked", text(tracked.0)),
        ("live", text(live.0)),
        ("decoy", by_name(&symbols.state, each(decoy))),
        ("decoy_input", by_name(&symbols.input, each(decoy_input))),
    ]);
    let definitions =
        printer.definitions.iter().map(|it| (&*it.name, Value::Text(it.value.clone())));
    json::write(&filled([
        ("format", Value::Text(CERTIFICATE_2.into())),
        (KEY, body),
        ("definitions", Value::table_of(definitions)),
    ]))
}

fn symbol_names(problem: &Problem, certificate: &Hindsight, taken: &mut Names) -> Symbols<String> {
    let own = |variables| names(variables).into_iter().map(String::from).collect();
    let age = taken.fresh("age");
    let memory = certificate.memory.iter().map(|it| taken.fresh(&it.variable.name)).collect();
    let labels: Vec<_> =
        certificate.labels.iter().map(|it| taken.fresh(&it.variable.name)).collect();
    Symbols {
        state: own(&problem.states),
        input: own(&problem.inputs),
        step: "step".into(),
        age_next: next(&age),
        labels_next: labels.iter().map(|name| next(name)).collect(),
        age,
        memory,
        labels,
    }
}

fn range(Variable { range, values, .. }: &Variable) -> Option<(&'static str, Value)> {
    if let Some(values) = values {
        return Some(("values", Value::list_of(values.iter().map(Value::from))));
    }
    let ends =
        [&range.lower, &range.upper].map(|end| end.as_ref().map_or(Value::Null, Value::from));
    (range.lower.is_some() || range.upper.is_some()).then(|| ("range", Value::list_of(ends)))
}

/// A table without those that are empty.
fn filled<const N: usize>(entries: [(&str, Value); N]) -> Value {
    let is_empty = |value: &Value| matches!(value, Value::Table(entries) if entries.is_empty());
    Value::table_of(entries.into_iter().filter(|(_, value)| !is_empty(value)))
}

/// The formulas of such a file as they were written, each under the name of its part.
pub fn hindsight_formulas(text: &str) -> Option<Vec<Named<String>>> {
    let root = json::parse(text).ok()?;
    let root = root.table().ok()?;
    let body = root.get(KEY)?.table().ok()?;
    let mut found = Vec::new();
    let mut add = |part: &str, before: String, entry: &Entry| {
        let formula = entry.item.formula().ok();
        found.extend(formula.map(|it| Named { name: part.into(), value: before + it }));
    };
    for entry in body.entries {
        add(&entry.key, String::new(), entry);
        for inner in entry.item.table().map_or(&[][..], |it| it.entries) {
            let part = if entry.key == "decoy" { "decoy's state" } else { "decoy's input" };
            add(part, format!("{}_hat = ", inner.key), inner);
            for formula in inner.item.table().map_or(&[][..], |it| it.entries) {
                add(&entry.key, format!("{} {} = ", formula.key, inner.key), formula);
            }
        }
    }
    for entry in root.section("definitions").ok()?.entries {
        add("where", format!("{} = ", entry.key), entry);
    }
    Some(found)
}
