//! Makes a problem of a file that stands alone.

use std::collections::{HashMap, HashSet};

use opacert_model::{Cond, Expr, Named, Network, Node, Part, Problem, Sets, Variable};

use super::file::{ProblemFile, SETS};
use super::resolve::Resolved;
use super::spread::spread;
use super::variables::{require_positive, variable};
use super::{settings, unused};
use crate::error::{Error, Place, Result, quoted};
use crate::formula::{Context, Kinds, Scope, check_name, enclosures, names_in, no_value};
use crate::limits::{DIMENSION, SET_PIECES, STEPS, at_most};
use crate::network;
use crate::tree::{Entry, Item, Table};

const MOST_WARNINGS: usize = 10;

const CONSTANT: Context = Context {
    what: "a constant",
    allowed: Kinds::NONE,
    help: "a named formula of states and inputs goes in `[definitions]`",
};
const OUTPUT: Context = Context {
    what: "an output",
    allowed: Kinds::STATE,
    help: "add a state whose next value is this formula, and observe that, one step later; \
           if the observer knows the input itself, list it in `observed_inputs`",
};
const STATE_SET: Context = Context {
    what: "a set of states",
    allowed: Kinds::STATE,
    help: "only the set `input` may mention inputs; to make an input secret, store it in a state",
};

struct Builder<'a> {
    root: Table<'a>,
    scope: Scope<'a>,
    places: HashMap<Part, Place>,
}

pub(super) fn build(
    source: &str,
    Resolved { entries, plugin, note, positive, has_true_pi, written }: Resolved,
) -> Result<ProblemFile> {
    let root = Table { entries: &entries, place: &Place::default() };
    let mut builder = Builder { root, scope: Scope::new(source), places: HashMap::new() };
    let pi = has_true_pi.then(|| builder.scope.use_true_pi());
    let mut problem = builder.problem(&positive)?;
    problem.constants.extend(pi.map(|value| Named { name: "pi".into(), value }));
    let (places, later_function) = (builder.places, builder.scope.later_function);
    let mut warnings = unused::warnings(&problem, root)?;
    if warnings.len() > MOST_WARNINGS + 1 {
        let more = warnings.drain(MOST_WARNINGS..).len();
        warnings.push(Error::new(format!("{more} more warnings are not shown")));
    }
    Ok(ProblemFile {
        problem,
        warnings,
        slips: Vec::new(),
        plugin,
        note,
        model_numbers: Vec::new(),
        states_delta: true,
        written: written.into(),
        later_function,
        places,
        entries,
    })
}

fn keys(table: Table<'_>) -> Vec<&str> {
    table.entries.iter().map(|entry| entry.key.as_str()).collect()
}

impl<'a> Builder<'a> {
    fn problem(&mut self, positive: &[Entry]) -> Result<Problem> {
        let root = self.root;
        self.check_bounds_are_given()?;
        let states = self.some("state", "x = [0, 1]")?;
        let inputs = root.section("input")?;
        at_most(DIMENSION, inputs.entries.len(), "inputs", inputs.place)?;
        self.check_names()?;
        let networks = self.declare(states, inputs)?;
        let (constants, definitions) = self.named_formulas()?;
        positive.iter().try_for_each(|entry| require_positive(&mut self.scope, entry))?;
        let (state_variables, state_bounds) = self.variables(states)?;
        let (input_variables, input_bounds) = self.variables(inputs)?;
        let mut ranges = input_variables.iter().zip(inputs.entries);
        if let Some((_, Entry { key, item, .. })) = ranges.find(|it| !it.0.range.is_finite()) {
            let error = item.place.error(format!("the input `{key}` needs finite bounds"));
            return Err(error.with_help(
                "only a state may be without bounds; give the largest values that the input takes",
            ));
        }
        let dynamics = self.dynamics(states)?;
        let labels = self.some("output", "y = \"x\"")?;
        let outputs = self.outputs(labels)?;
        let sets = self.sets(state_bounds, input_bounds)?;
        let (delta, norm) = settings::precision(&mut self.scope, root, &keys(labels))?;
        Ok(Problem {
            graph: std::mem::take(&mut self.scope.graph),
            states: state_variables,
            inputs: input_variables,
            observed: settings::observed(root, &keys(inputs))?,
            constants,
            definitions,
            networks,
            dynamics,
            outputs,
            sets,
            delta,
            norm,
            notion: settings::notion(root)?,
            horizon: root.get("horizon").map(|item| item.steps(STEPS)).transpose()?,
        })
    }

    /// A table that needs an entry.
    fn some(&self, key: &str, example: &str) -> Result<Table<'a>> {
        let table = self.root.section(key)?;
        if table.entries.is_empty() {
            let error = table.place.error(format!("the problem has no {key}"));
            return Err(error.with_help(format!("under `[{key}]`, add a line such as `{example}`")));
        }
        at_most(DIMENSION, table.entries.len(), &format!("{key}s"), table.place).map(|()| table)
    }

    /// Dynamics for a name that is no state lack their bounds, unless the name is a misspelt state.
    fn check_bounds_are_given(&self) -> Result<()> {
        let (states, dynamics) = (self.root.section("state")?, self.root.section("dynamics")?);
        let set = |table| HashSet::<&str>::from_iter(keys(table));
        let (bounded, inputs) = (set(states), set(self.root.section("input")?));
        let is_new =
            |entry: &&Entry| !bounded.contains(&*entry.key) && !inputs.contains(&*entry.key);
        match dynamics.entries.iter().find(is_new) {
            Some(Entry { key, place, .. }) if bounded.is_subset(&set(dynamics)) => Err(place
                .error(format!("{} has dynamics but no bounds", quoted(key)))
                .with_help("give each state's bounds under `[state]`, as in `x = [0, 1]`, or `x = [-inf, inf]` for none")),
            _ => Ok(()),
        }
    }

    fn check_names(&self) -> Result<()> {
        let mut homes = HashMap::new();
        for table in ["constants", "state", "input", "definitions", "networks"] {
            for entry in self.root.section(table)?.entries {
                check_name(entry)?;
                if let Some(home) = homes.insert(&entry.key, table) {
                    let message =
                        format!("repeated name: {} is also in `[{home}]`", quoted(&entry.key));
                    return Err(entry.place.error(message));
                }
            }
        }
        Ok(())
    }

    /// Adds the variables and the networks to the scope.
    fn declare(&mut self, states: Table, inputs: Table) -> Result<Vec<Named<Network>>> {
        let scope = &mut self.scope;
        let written = self.root.section("dynamics")?.entries.iter().map(|entry| &entry.item);
        for item in written.filter(|item| item.place.origin.is_some()) {
            let help = "give its bounds under `[input]`, or its value under `[constants]`";
            scope.absent.extend(
                names_in(item.formula()?).into_iter().map(|name| (name.into(), help.into())),
            );
        }
        for label in keys(self.root.section("output")?) {
            let help =
                "an output's name is only a label; to use its formula, put that in `[definitions]`";
            scope.absent.insert(label.into(), help.into());
        }
        let help = "the dynamics cannot depend on time; add a state that counts the steps";
        scope.absent.insert("step".into(), help.into());
        let of_kind = |table, kind| keys(table).into_iter().map(move |name| (name, kind));
        for (index, (name, kind)) in
            of_kind(states, Kinds::STATE).chain(of_kind(inputs, Kinds::INPUT)).enumerate()
        {
            scope.add_variable(name, index, kind);
            scope
                .absent
                .insert(format!("{name}_hat"), "only a certificate speaks of the decoy".into());
        }
        let networks = self.root.section("networks")?.entries.iter().map(|entry| {
            let value = network::read(&entry.item)?;
            scope.networks.insert(entry.key.clone(), value.clone());
            Ok(Named { name: entry.key.clone(), value })
        });
        networks.collect()
    }

    /// The constants, each of which has a value, and the definitions.
    fn named_formulas(&mut self) -> Result<(Formulas, Formulas)> {
        let constants = self.root.section("constants")?.entries;
        let definitions = self.root.section("definitions")?.entries;
        let all = constants.iter().map(|entry| (entry, CONSTANT));
        let all: Vec<_> =
            all.chain(definitions.iter().map(|entry| (entry, Context::FREE))).collect();
        self.scope.define(&all)?;

        let value = |entry: &Entry| self.scope.symbols[&entry.key].value;
        let values: Vec<_> = constants.iter().map(value).collect();
        let mut found = enclosures(&self.scope.graph, &values).0.into_iter().zip(constants);
        if let Some((_, entry)) = found.find(|(enclosure, _)| enclosure.is_none()) {
            return Err(no_value(&entry.item.place));
        }
        let named = |entry: &Entry| Named { name: entry.key.clone(), value: value(entry) };
        Ok((constants.iter().map(named).collect(), definitions.iter().map(named).collect()))
    }

    /// The variables, and those of their bounds that are irrational.
    fn variables(&mut self, table: Table) -> Result<(Vec<Variable>, Vec<Cond>)> {
        let mut bounds = Vec::new();
        let variables =
            table.entries.iter().map(|entry| variable(&mut self.scope, entry, &mut bounds));
        Ok((variables.collect::<Result<_>>()?, bounds))
    }

    fn dynamics(&mut self, states: Table) -> Result<Vec<Expr>> {
        let items = self.root.section("dynamics")?.by_keys("state", &keys(states))?;
        let formulas = items.into_iter().zip(states.entries).enumerate().map(|(index, (item, state))| {
            let name = &state.key;
            let item = item.ok_or_else(|| {
                state.place.error(format!("the state `{name}` has no dynamics")).with_help(format!(
                    "give its next value under `[dynamics]`; if it never changes, `{name} = \"{name}\"`"
                ))
            })?;
            self.places.insert(Part::Dynamics(index), item.place.clone());
            self.scope.value(item, Context::FREE)
        });
        formulas.collect()
    }

    fn outputs(&mut self, table: Table) -> Result<Formulas> {
        let outputs =
            table.entries.iter().enumerate().map(|(index, Entry { key, place, item })| {
                if key.trim().is_empty() || key.contains(char::is_control) {
                    return Err(place.error("an output's name must be one line of visible text"));
                }
                self.places.insert(Part::Output(index), item.place.clone());
                Ok(Named { name: key.clone(), value: self.scope.value(item, OUTPUT)? })
            });
        outputs.collect()
    }

    fn sets(&mut self, mut state: Vec<Cond>, mut input: Vec<Cond>) -> Result<Sets> {
        let table = self.root.section("sets")?;
        table.by_keys("set", &SETS)?;
        let mut set = |key, part| table.get(key).map(|item| self.set(item, part)).transpose();
        state.extend(set("state", Part::StateSet)?);
        input.extend(set("input", Part::InputSet)?);
        let secret = set("secret", Part::Secret)?.ok_or_else(|| {
            let error = table.place.error("the problem has no secret set");
            error.with_help("under `[sets]`, add a line such as `secret = \"x < 1\"`")
        })?;
        let non_secret = set("non_secret", Part::NonSecret)?;
        let (initial, window) = (set("initial", Part::Initial)?, set("window", Part::Window)?);
        let graph = &mut self.scope.graph;
        Ok(Sets {
            state: graph.all(state),
            input: graph.all(input),
            initial: initial.unwrap_or_else(|| graph.truth(true)),
            secret,
            non_secret: non_secret.unwrap_or_else(|| graph.not(secret)),
            window,
        })
    }

    fn set(&mut self, item: &Item, part: Part) -> Result<Cond> {
        let context = if part == Part::InputSet { Context::FREE } else { STATE_SET };
        let set = self.scope.condition(item, context)?;
        let graph = &self.scope.graph;
        let nodes = graph.reachable([set.0]).into_iter();
        let pieces = nodes.filter(|id| matches!(graph.node(*id), Node::Compare(..))).count();
        at_most(SET_PIECES, pieces, "comparisons in one set", &item.place)?;
        self.places.insert(part, item.place.clone());
        Ok(spread(&mut self.scope.graph, set))
    }
}

type Formulas = Vec<Named<Expr>>;
