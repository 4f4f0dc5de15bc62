//! Reads a certificate that chooses in hindsight.

use std::collections::HashSet;

use opacert_model::{Expr, Hindsight, Interval, Limits, Named, Problem, Variable};

use super::certificate::{NO_STEP, add_own_formulas};
use super::certificate_file::networks;
use super::format::names;
use crate::error::{Result, quoted};
use crate::formula::{Context, Kinds, Scope, check_name, names_in};
use crate::limits::{DIMENSION, MODE_VALUES, at_most};
use crate::tree::{Entry, Item, Table, Value};

pub(super) const KEY: &str = "hindsight";

const PRESENT: Kinds = Kinds::STATE.with(Kinds::STEP).with(Kinds::MEMORY);
const LABELLED: Kinds = PRESENT.with(Kinds::LABEL);
const STEPPING: Kinds = PRESENT.with(Kinds::INPUT).with(Kinds::NEXT_AGE);
const OF_THE_PRESENT: &str = "it is a formula of the state, the memory and `age`";
const OF_A_LABEL: &str = "it is a formula of the state, the memory, `age` and the labels";

const MEMORY_START: Context = Context {
    what: "the memory's start",
    allowed: Kinds::STATE.with(Kinds::STEP),
    help: "it is a formula of the secret run's start and `age`",
};
const MEMORY_NEXT: Context = Context {
    what: "the memory",
    allowed: STEPPING,
    help: "it follows the secret run alone, and is the same for all labels",
};
const TRACKED: Context = Context { what: "`tracked`", allowed: PRESENT, help: OF_THE_PRESENT };
const SELECT: Context = Context { what: "`select`", allowed: PRESENT, help: OF_THE_PRESENT };
const LIVE: Context = Context { what: "`live`", allowed: LABELLED, help: OF_A_LABEL };
const DECOY: Context = Context { what: "the decoy's state", allowed: LABELLED, help: OF_A_LABEL };
const PARENT: Context = Context {
    what: "a parent",
    allowed: STEPPING.with(Kinds::NEXT_LABEL),
    help: "it gives the present label from the next one, which is `NAME_next`",
};

pub(super) fn read(source: &str, root: Table, problem: &Problem) -> Result<Hindsight> {
    root.only(&["format", KEY, "definitions", "networks", "provenance"])?;
    let body = root.require(KEY)?.table()?;
    body.only(&["memory", "labels", "tracked", "live", "decoy", "decoy_input"])?;
    let (memory, labels) = (body.section("memory")?, body.section("labels")?);
    let definitions = root.section("definitions")?;

    let mut taken = Names::of(problem);
    let age_name = taken.fresh("age");
    let mut declared = |table: Table, formulas: [&str; 2]| -> Result<Vec<Variable>> {
        at_most(DIMENSION, table.entries.len(), "variables", table.place)?;
        let each = |entry| taken.claim(entry).and_then(|()| variable(entry, formulas));
        table.entries.iter().map(each).collect()
    };
    let variables = (declared(memory, ["start", "next"])?, declared(labels, ["parent", "select"])?);
    let mut it = Hindsight { age_name, ..Hindsight::new(problem, variables.0, variables.1) };

    let mut scope = Scope::over(source, std::mem::take(&mut it.graph));
    add_variables(&mut scope, problem, &it);
    let texts =
        root.entries.iter().filter(|it| it.key != "networks").flat_map(|it| it.item.texts());
    let mentioned: HashSet<&str> = texts.flat_map(|(text, _)| names_in(text)).collect();
    let next_states = taken.next_states(problem);
    let arguments = [&it.symbols.state[..], &it.symbols.input].concat();
    add_own_formulas(&mut scope, problem, &next_states, &mentioned, &arguments);
    let all = problem.networks.iter().cloned().chain(networks(root)?);
    scope.networks.extend(all.map(|Named { name, value }| (name, value)));

    // The next memory and the decoy's state have names, so they are read along with the definitions.
    let mut named = Vec::new();
    for entry in definitions.entries {
        check_name(entry)?;
        if taken.0.contains(&entry.key) || next_states.iter().any(|it| it.name == entry.key) {
            return Err(repeated(entry, &entry.key));
        }
        named.push((entry.clone(), Context::FREE));
    }
    for entry in memory.entries {
        let item = entry.item.table()?.require("next")?.clone();
        named.push((Entry { key: next(&entry.key), item, ..entry.clone() }, MEMORY_NEXT));
    }
    let states = names(&problem.states);
    for (name, item) in states.iter().zip(body.section("decoy")?.by_keys("state", &states)?) {
        let item = item.cloned().unwrap_or_else(|| Value::Text((*name).into()).into());
        named.push((Entry { key: format!("{name}_hat"), place: item.place.clone(), item }, DECOY));
    }
    scope.define(&named.iter().map(|(entry, context)| (entry, *context)).collect::<Vec<_>>())?;
    it.decoy = states.iter().map(|name| scope.symbols[&format!("{name}_hat")].value).collect();

    for (own, entry) in it.memory.iter_mut().zip(memory.entries) {
        own.start = scope.value(entry.item.table()?.require("start")?, MEMORY_START)?;
        own.next = scope.symbols[&next(&entry.key)].value;
    }
    for (own, entry) in it.labels.iter_mut().zip(labels.entries) {
        let table = entry.item.table()?;
        own.select = scope.value(table.require("select")?, SELECT)?;
        own.parent = table.get("parent").map_or(Ok(own.parent), |it| scope.value(it, PARENT))?;
    }
    for (own, key, context) in [(&mut it.tracked, "tracked", TRACKED), (&mut it.live, "live", LIVE)]
    {
        *own = body.get(key).map_or(Ok(*own), |item| scope.condition(item, context))?;
    }
    let inputs = body.section("decoy_input")?.by_keys("input", &names(&problem.inputs))?;
    for (own, item) in it.decoy_input.iter_mut().zip(inputs) {
        *own = item.map_or(Ok(*own), |item| scope.value(item, Context::FREE))?;
    }
    Ok(Hindsight { graph: scope.graph, ..it })
}

fn add_variables(scope: &mut Scope, problem: &Problem, it: &Hindsight) {
    let mut add = |names: Vec<&str>, suffix: &str, values: &[Expr], kinds| {
        for (name, value) in names.into_iter().zip(values) {
            scope.add_symbol(format!("{name}{suffix}"), *value, kinds);
        }
    };
    let (own, age) = (&it.symbols, || vec![it.age_name.as_str()]);
    let labels = || it.labels.iter().map(|it| it.variable.name.as_str()).collect();
    let memory = it.memory.iter().map(|it| it.variable.name.as_str()).collect();
    add(names(&problem.states), "", &own.state, Kinds::STATE);
    add(names(&problem.inputs), "", &own.input, Kinds::INPUT);
    add(memory, "", &own.memory, Kinds::MEMORY);
    add(age(), "", &[own.age], Kinds::STATE);
    add(age(), "_next", &[own.age_next], Kinds::NEXT_AGE);
    add(labels(), "", &own.labels, Kinds::LABEL);
    add(labels(), "_next", &own.labels_next, Kinds::NEXT_LABEL);
    match problem.horizon {
        Some(_) => add(vec!["step"], "", &[own.step], Kinds::STEP),
        None => _ = scope.absent.insert("step".into(), NO_STEP.into()),
    }
}

/// A coordinate of the memory or a label, whose table also has these formulas.
fn variable(entry: &Entry, formulas: [&str; 2]) -> Result<Variable> {
    let (name, table) = (entry.key.clone(), entry.item.table()?);
    table.only(&[&formulas[..], &["range", "values"]].concat())?;
    match (table.get("range"), table.get("values")) {
        (Some(_), Some(item)) => Err(item.place.error("give `range` or `values`, and not both")),
        (_, Some(item)) => {
            let list = item.list("a list of numbers")?;
            at_most(MODE_VALUES, list.len(), "values", &item.place)?;
            let mut values = list.iter().map(Item::number).collect::<Result<Vec<_>>>()?;
            values.sort();
            values.dedup();
            let ends = values.first().cloned().zip(values.last().cloned());
            let (lower, upper) = ends.ok_or_else(|| item.place.error("there are no values"))?;
            Ok(Variable {
                values: Some(values),
                ..Variable::within(name, Interval { lower, upper })
            })
        }
        (Some(item), _) => {
            let two_ends = "two ends such as `[0, 1]`, with `null` for a missing one";
            let [lower, upper] = item.list(two_ends)? else { return Err(item.expected(two_ends)) };
            let end =
                |it: &Item| (!matches!(it.value, Value::Null)).then(|| it.number()).transpose();
            let range = Limits { lower: end(lower)?, upper: end(upper)? };
            if range.finite().is_some_and(|it| it.lower > it.upper) {
                return Err(item.place.error(format!("the bounds of `{name}` are reversed")));
            }
            Ok(Variable { name, range, values: None })
        }
        (None, None) => Ok(Variable { name, range: Limits::default(), values: None }),
    }
}

pub(super) fn next(name: &str) -> String {
    format!("{name}_next")
}

fn repeated(entry: &Entry, name: &str) -> crate::Error {
    entry.place.error(format!("repeated name: {} stands for something else", quoted(name)))
}

/// The names that are in use. A variable of the certificate takes its own and `NAME_next`.
pub(super) struct Names(HashSet<String>);

impl Names {
    pub fn of(problem: &Problem) -> Self {
        let formulas = problem.constants.iter().chain(&problem.definitions).map(|it| &it.name);
        let variables = problem.states.iter().chain(&problem.inputs).map(|it| &it.name);
        Self(formulas.chain(variables).cloned().collect())
    }

    /// The wanted name, with as many `_` after it as make it free.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.0.contains(&name) || self.0.contains(&next(&name)) {
            name.push('_');
        }
        self.0.extend([name.clone(), next(&name)]);
        name
    }

    fn claim(&mut self, entry: &Entry) -> Result<()> {
        check_name(entry)?;
        let mut both = [entry.key.clone(), next(&entry.key)].into_iter();
        both.find(|name| !self.0.insert(name.clone()))
            .map_or(Ok(()), |it| Err(repeated(entry, &it)))
    }

    /// Each state's next value in the problem's graph, under `NAME_next` where that name is free.
    pub fn next_states(&self, problem: &Problem) -> Vec<Named<Expr>> {
        let states = problem.states.iter().zip(&problem.dynamics);
        let named = states.map(|(state, &value)| Named { name: next(&state.name), value });
        named.filter(|it| !self.0.contains(&it.name)).collect()
    }
}
