//! Brings in what a problem file only names: a plugin's tables, and networks in other files.

use std::collections::{HashMap, HashSet};

use opacert_model::{Named, Network, Rational};

use super::file::NOTE;
use super::parameters::{self, Quantity, Shape};
use super::supplied;
use super::written::Written;
use crate::error::{Place, Result, quoted};
use crate::network;
use crate::tree::{self, Entry, Item, Table, Value};

const SUPPLIED: [&str; 6] = ["state", "input", "definitions", "dynamics", "output", "sets"];
/// What a plugin may ask of the rest of the problem.
const DEMANDS: [&str; 3] = ["held", "positive", "delayed"];

/// Supplies what lies outside a problem file.
pub trait Resolver {
    /// Runs a dynamics plugin. `parameters` is the rest of `[model]` as `key = value` lines of TOML,
    /// with the digits of each number as they were written.
    fn expand(
        &mut self,
        plugin: &str,
        parameters: &str,
    ) -> std::result::Result<Expansion, ModelError>;

    /// The parameters of a plugin that are computed before it gets them, in that order.
    fn quantities(&mut self, _plugin: &str) -> std::result::Result<Vec<Quantity>, ModelError> {
        Ok(Vec::new())
    }

    /// The level of accuracy at which the plugin is run.
    fn level(&self) -> usize {
        0
    }

    /// Reads a text file from the problem's own folder. The name has no folder in it.
    fn text_file(&mut self, _file_name: &str) -> std::result::Result<String, String> {
        Err("no other file can be read here".into())
    }

    /// Reads an ONNX file from the problem's own folder. The name has no folder in it.
    fn network(&mut self, file_name: &str) -> std::result::Result<Network, String>;

    /// The δ for a file that gives none. Without one, such a file is refused.
    fn default_delta(&self) -> Option<Rational> {
        None
    }

    /// Numbers that take the place of the file's constants, or of parameters of its `[model]`.
    fn values(&self) -> Vec<Named<Rational>> {
        Vec::new()
    }

    /// The parameters that the plugin last run declares.
    fn parameters(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether `pi` is π itself, and not the decimal that the format defines.
    fn has_true_pi(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expansion {
    /// Any of `[state]`, `[input]`, `[definitions]`, `[dynamics]`, `[output]` and `[sets]`.
    pub toml: String,
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelError {
    pub reason: String,
    /// The key of `[model]` that is at fault, if one is.
    pub parameter: Option<String>,
}

/// A file that stands alone.
pub(super) struct Resolved {
    pub entries: Vec<Entry>,
    pub plugin: Option<String>,
    pub note: Option<String>,
    /// Parameters of the plugin that must be constants above 0.
    pub positive: Vec<Entry>,
    pub has_true_pi: bool,
    pub written: Written,
}

pub(super) fn resolve(source: &str, root: Table, resolver: &mut dyn Resolver) -> Result<Resolved> {
    let entries = root.entries.iter().filter(|entry| entry.key != "model").cloned().collect();
    let note = root.get(NOTE).map(|note| note.text("a sentence in quotes")).transpose()?;
    let mut resolved = Resolved {
        entries,
        plugin: None,
        note: note.map(one_line),
        positive: Vec::new(),
        has_true_pi: resolver.has_true_pi(),
        written: Written::of(source, root),
    };
    if let (None, Some(delta)) = (root.get("delta"), resolver.default_delta()) {
        resolved.entries.push(Entry::new("delta", Value::from(&delta)));
    }
    if let Some(model) = root.get("model") {
        expand(source, root, model.table()?, resolver, &mut resolved)?;
    }
    for section in resolved.entries.iter_mut().filter(|entry| entry.key == "networks") {
        if let Value::Table(networks) = &mut section.item.value {
            networks.iter_mut().try_for_each(|entry| load(&mut entry.item, resolver))?;
        }
    }
    Ok(resolved)
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Puts a network's layers in the place of its file's name.
fn load(item: &mut Item, resolver: &mut dyn Resolver) -> Result<()> {
    let Value::Text(_) = &item.value else { return Ok(()) };
    let loaded = beside(item, "a network", "controller.onnx", |name| resolver.network(name))?;
    item.value = network::write(&loaded);
    relocate(item, &item.place.clone());
    Ok(())
}

/// Reads the file that `item` names, which holds `what`.
fn beside<T>(
    item: &Item,
    what: &str,
    example: &str,
    read: impl FnOnce(&str) -> std::result::Result<T, String>,
) -> Result<T> {
    let name = item.text("a file's name")?;
    if name.contains(['/', '\\', ':']) || matches!(name, "" | "." | "..") {
        let error = item.place.error(format!("{what}'s file must be in the problem's own folder"));
        return Err(error.with_help(format!("give its name alone, as in \"{example}\"")));
    }
    read(name).map_err(|why| item.place.error(format!("cannot read {}: {why}", quoted(name))))
}

fn expand(
    source: &str,
    root: Table,
    model: Table,
    resolver: &mut dyn Resolver,
    resolved: &mut Resolved,
) -> Result<()> {
    let named = model.require("plugin")?;
    let plugin = named.text("a plugin's name in quotes")?;
    if plugin.contains(['/', '\\', '.']) {
        let error = named.place.error("a problem file names a plugin, never a path");
        return Err(error.with_help("give the plugin's folder with `--plugin-dir`"));
    }
    let blame = |ModelError { reason, parameter }| {
        let culprit = model.entries.iter().find(|entry| Some(&entry.key) == parameter.as_ref());
        culprit.map_or(&named.place, |entry| &entry.place).error(reason)
    };
    let (quantities, level) = (resolver.quantities(plugin).map_err(blame)?, resolver.level());
    let parameters = parameters::computed(source, root, &quantities, level, &mut |key, item| {
        let is_whole = quantities.iter().any(|it| it.name == key && it.shape == Shape::File);
        let (what, example) =
            if is_whole { ("a model", "plant.fsm") } else { ("a matrix", "A.csv") };
        let text = beside(item, what, example, |name| resolver.text_file(name))?;
        resolved.written.add_file(key, &text);
        Ok(text)
    })?;
    let expansion = resolver.expand(plugin, &parameters).map_err(blame)?;

    let place = |what: String| Place {
        origin: Some(format!("in {what} the plugin `{plugin}` wrote").into()),
        span: named.place.span.clone(),
    };
    let whole = place("what".into());
    let mut written = tree::toml::parse(&expansion.toml).map_err(|why| whole.error(why.message))?;
    relocate(&mut written, &whole);
    let mut typed = HashMap::new();
    texts(model.entries, &mut typed);
    let written =
        written.table()?.only(&[&SUPPLIED[..], &DEMANDS, &supplied::SETTINGS].concat())?;
    if let Some(held) = written.get("held") {
        super::held::check(root, written, held, model.get("held"))?;
    }
    if let Some(delayed) = written.get("delayed") {
        super::delayed::start_at_zero(root, &mut resolved.entries, delayed, &named.place)?;
    }
    for mut entry in written.section("positive")?.entries.iter().cloned() {
        relocate(&mut entry.item, &model.get(&entry.key).unwrap_or(named).place);
        resolved.positive.push(entry);
    }
    for section in written.entries.iter().filter(|section| SUPPLIED.contains(&&*section.key)) {
        let mut entries = section.item.table()?.entries.to_vec();
        for entry in &mut entries {
            entry.place =
                place(format!("{}, which", quoted(&format!("{}.{}", section.key, entry.key))));
            // A formula that the plugin passed on unchanged is blamed on the line that it came from.
            let passed_on = entry.item.text("").ok().and_then(|text| typed.get(text));
            let place = passed_on.map_or(&entry.place, |place| *place).clone();
            relocate(&mut entry.item, &place);
        }
        merge(&mut resolved.entries, section, entries, plugin)?;
    }
    free_states(&mut resolved.entries, written.section("dynamics")?.entries, &named.place)?;
    supplied::add_settings(root, written, plugin, &mut resolved.entries)?;
    resolved.plugin = Some(plugin.into());
    resolved.note = expansion.note.as_deref().map(one_line).or(resolved.note.take());
    Ok(())
}

/// Gives `[-inf, inf]` to each state that the plugin steps and `[state]` leaves out.
fn free_states(root: &mut Vec<Entry>, stepped: &[Entry], place: &Place) -> Result<()> {
    let whole = Table { entries: root, place };
    let [states, inputs, dynamics] = ["state", "input", "dynamics"].map(|key| whole.section(key));
    let (states, inputs, dynamics) = (states?, inputs?, dynamics?);
    let is_left_out = |name: &&str| states.get(name).is_none() && inputs.get(name).is_none();
    let left_out: Vec<&str> = stepped.iter().map(|it| &*it.key).filter(is_left_out).collect();
    if left_out.is_empty() {
        return Ok(());
    }
    // Bounds under a misspelt name would otherwise be blamed on something else.
    if let Some(Entry { key, place, .. }) =
        states.entries.iter().find(|state| dynamics.get(&state.key).is_none())
    {
        let error =
            place.error(format!("unknown state {}: the model does not have it", quoted(key)));
        return Err(error.suggesting(key, left_out));
    }
    let range = || Value::list_of(["-inf", "inf"].map(|end| Value::Number(end.into())));
    let mut added: Item = Value::table_of(left_out.into_iter().map(|name| (name, range()))).into();
    relocate(&mut added, place);
    let entries = [states.entries, added.table()?.entries].concat();
    match root.iter_mut().find(|entry| entry.key == "state") {
        Some(section) => section.item.value = Value::Table(entries),
        None => root.push(Entry { key: "state".into(), place: place.clone(), item: added }),
    }
    Ok(())
}

/// A table holds the plugin's entries, and then the user's.
fn merge(
    root: &mut Vec<Entry>,
    section: &Entry,
    mut entries: Vec<Entry>,
    plugin: &str,
) -> Result<()> {
    let index = root.iter().position(|entry| entry.key == section.key).unwrap_or_else(|| {
        let item = Item { value: Value::Table(Vec::new()), place: section.place.clone() };
        root.push(Entry { key: section.key.clone(), place: section.place.clone(), item });
        root.len() - 1
    });
    let own = root[index].item.table()?.entries;
    let supplied: HashSet<&str> = entries.iter().map(|entry| entry.key.as_str()).collect();
    if let Some(Entry { key, place, .. }) =
        own.iter().find(|entry| supplied.contains(entry.key.as_str()))
    {
        return Err(place
            .error(format!("repeated name: the plugin `{plugin}` supplies {} too", quoted(key))));
    }
    entries.extend_from_slice(own);
    root[index].item.value = Value::Table(entries);
    Ok(())
}

fn texts<'a>(entries: &'a [Entry], found: &mut HashMap<&'a str, &'a Place>) {
    for Entry { item, .. } in entries {
        match &item.value {
            Value::Text(text) => drop(found.insert(text, &item.place)),
            Value::Table(inner) => texts(inner, found),
            _ => {}
        }
    }
}

fn relocate(item: &mut Item, place: &Place) {
    item.visit(&mut |item| {
        item.place = place.clone();
        if let Value::Table(entries) = &mut item.value {
            entries.iter_mut().for_each(|entry| entry.place = place.clone());
        }
    });
}
