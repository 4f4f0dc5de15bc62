//! Reads a certificate's formulas against a problem.

use std::collections::{HashMap, HashSet};

use opacert_model::{Certificate, Expr, Id, Named, Node, Problem, Rational};

use super::certificate_file::{is_flowpipe, keys, networks};
use super::format::{Format, names};
use super::transient;
use crate::error::{Result, quoted};
use crate::formula::{Context, Kinds, Scope, check_name, names_in, variable_names};
use crate::tree::Table;

const TRANSIENT_KEYS: [&str; 5] =
    ["format", "transient", "decoy_start", "definitions", "provenance"];

pub(super) const NO_STEP: &str = "`step` may be used only if the problem has a `horizon`";

const BARRIER: Context = Context {
    what: "the barrier",
    allowed: Kinds::STATE.with(Kinds::DECOY).with(Kinds::STEP),
    help: "it relates two states, whatever inputs come next",
};
const START: Context = Context {
    what: "the decoy's start",
    allowed: Kinds::STATE.with(Kinds::STEP),
    help: "it is a formula of the secret run's start alone",
};

pub(super) fn read(
    source: &str,
    root: Table,
    format: Format,
    problem: &Problem,
) -> Result<Certificate> {
    let transient = root.get("transient").filter(|_| format == Format::Certificate2);
    root.only(if transient.is_some() { &TRANSIENT_KEYS } else { keys(format) })?;
    let is_flowpipe = is_flowpipe(root)?;
    let copies = is_flowpipe || transient.is_some();
    let mut scope = Scope::new(source);
    add_variables(&mut scope, problem);
    add_formulas(&mut scope, problem, &mentioned(root)?);
    // The certificate's own networks come last, and hide any of the problem's with the same name.
    let all = problem.networks.iter().cloned().chain(networks(root)?);
    scope.networks.extend(all.map(|Named { name, value }| (name, value)));
    add_definitions(&mut scope, root.section("definitions")?, problem)?;

    let barrier = match transient {
        Some(_) => scope.graph.constant(Rational::ZERO),
        None if is_flowpipe && root.get("barrier").is_none() => scope.graph.constant(Rational::ONE),
        None => scope.value(root.require("barrier")?, BARRIER)?,
    };
    let table = root.require("decoy_start")?.table()?;
    let starts = table.by_keys("state", &names(&problem.states))?.into_iter().enumerate();
    let starts = starts.map(|(state, item)| match item {
        Some(item) => scope.value(item, START),
        None if copies => Ok(scope.graph.variable(state)),
        None => Err(table.lacks("state", &problem.states[state].name)),
    });
    let decoy_start = starts.collect::<Result<_>>()?;
    let copied: Vec<bool> = problem.observed.iter().map(|it| *it || copies).collect();
    let decoy_input = decoy_input(&mut scope, root, problem, &copied)?;
    let transient = transient.map(|it| transient::read(&mut scope, it, problem)).transpose()?;
    Ok(Certificate {
        graph: scope.graph,
        barrier,
        decoy_start,
        decoy_input,
        transient,
        is_flowpipe,
    })
}

/// The inputs that are `copied` need no formula.
fn decoy_input(
    scope: &mut Scope,
    root: Table,
    problem: &Problem,
    copied: &[bool],
) -> Result<Vec<Expr>> {
    if copied.contains(&false) {
        root.require("decoy_input")?;
    }
    let table = root.section("decoy_input")?;
    let items = table.by_keys("input", &names(&problem.inputs))?.into_iter().enumerate();
    let formulas = items.map(|(index, item)| match item {
        Some(item) => scope.value(item, Context::FREE),
        None if copied[index] => Ok(scope.graph.variable(problem.input_variable(index))),
        None => Err(table.lacks("input", &problem.inputs[index].name)),
    });
    formulas.collect()
}

fn add_variables(scope: &mut Scope, problem: &Problem) {
    for (index, name) in variable_names(problem).into_iter().enumerate() {
        if index == problem.step_variable() && problem.horizon.is_none() {
            scope.absent.insert(name, NO_STEP.into());
        } else {
            scope.add_variable(&name, index, kind_of(problem, index));
        }
    }
    for Named { name, .. } in &problem.outputs {
        for label in [name.clone(), format!("{name}_hat")] {
            scope
                .absent
                .insert(label, "an output's name is only a label; write its formula".into());
        }
    }
    for name in names(&problem.inputs) {
        let help = "the decoy's input is what `decoy_input` gives, and no formula can use it";
        scope.absent.insert(format!("{name}_hat"), help.into());
    }
}

fn kind_of(problem: &Problem, variable: usize) -> Kinds {
    match variable {
        _ if variable < problem.input_variable(0) => Kinds::STATE,
        _ if variable < problem.decoy_variable(0) => Kinds::INPUT,
        _ if variable < problem.step_variable() => Kinds::DECOY,
        _ => Kinds::STEP,
    }
}

/// The names in all of the certificate's formulas.
fn mentioned<'a>(root: Table<'a>) -> Result<HashSet<&'a str>> {
    let mut items = Vec::from_iter(root.get("barrier"));
    for key in ["decoy_start", "decoy_input", "definitions"] {
        items.extend(root.section(key)?.entries.iter().map(|entry| &entry.item));
    }
    let formulas = items.into_iter().filter_map(|item| item.formula().ok());
    Ok(formulas.chain(transient::weights(root)).flat_map(names_in).collect())
}

/// Adds the problem's constants, and those of its definitions and of `more` that are mentioned, at
/// these states and inputs. Returns what was added, in the problem's graph.
pub(super) fn add_own_formulas<'a>(
    scope: &mut Scope,
    problem: &'a Problem,
    more: &'a [Named<Expr>],
    mentioned: &HashSet<&str>,
    arguments: &[Expr],
) -> Vec<&'a Named<Expr>> {
    let is_wanted = |each: &&Named<Expr>| {
        mentioned.contains(each.name.as_str())
            || mentioned.contains(format!("{}_hat", each.name).as_str())
    };
    let formulas = problem.definitions.iter().chain(more).filter(is_wanted);
    let wanted: Vec<_> = problem.constants.iter().chain(formulas).collect();
    let roots: Vec<Expr> = wanted.iter().map(|each| each.value).collect();
    let kinds = kinds_of_nodes(problem, &roots);
    let values = scope.graph.import_values(&problem.graph, &roots, arguments);
    for (each, value) in wanted.iter().zip(values) {
        scope.add_symbol(each.name.clone(), value, kinds[&each.value.0]);
    }
    wanted
}

/// A formula of the problem that depends on no input is also there as `NAME_hat`, at the decoy's state.
fn add_formulas(scope: &mut Scope, problem: &Problem, mentioned: &HashSet<&str>) {
    let inputs = problem.input_variable(0)..problem.decoy_variable(0);
    let [own, decoys] = [0, problem.decoy_variable(0)].map(|first| {
        let variables = (first..first + problem.states.len()).chain(inputs.clone());
        variables.map(|index| scope.graph.variable(index)).collect::<Vec<_>>()
    });
    let added = add_own_formulas(scope, problem, &[], mentioned, &own);
    let roots: Vec<Expr> = added.iter().map(|each| each.value).collect();
    let decoys = scope.graph.import_values(&problem.graph, &roots, &decoys);
    for (Named { name, .. }, decoy) in added.into_iter().zip(decoys) {
        let hatted = format!("{name}_hat");
        if scope.symbols[name].kinds == Kinds::STATE {
            scope.add_symbol(hatted, decoy, Kinds::DECOY);
        } else {
            let help = format!(
                "`{name}` is not a formula of the state alone, so it has no twin for the decoy"
            );
            scope.absent.insert(hatted, help);
        }
    }
}

fn kinds_of_nodes(problem: &Problem, roots: &[Expr]) -> HashMap<Id, Kinds> {
    let mut kinds: HashMap<Id, Kinds> = HashMap::new();
    for id in problem.graph.reachable(roots.iter().map(|root| root.0)) {
        let found = match problem.graph.node(id) {
            Node::Variable(index) => kind_of(problem, *index),
            node => node.children().iter().fold(Kinds::NONE, |all, child| all.with(kinds[child])),
        };
        kinds.insert(id, found);
    }
    kinds
}

fn add_definitions(scope: &mut Scope, table: Table, problem: &Problem) -> Result<()> {
    let taken: HashSet<&String> = problem.definitions.iter().map(|each| &each.name).collect();
    for entry in table.entries {
        check_name(entry)?;
        if scope.symbols.contains_key(&entry.key) || taken.contains(&entry.key) {
            return Err(entry
                .place
                .error(format!("repeated name: the problem has {} too", quoted(&entry.key))));
        }
    }
    scope.define(&table.entries.iter().map(|entry| (entry, Context::FREE)).collect::<Vec<_>>())
}
