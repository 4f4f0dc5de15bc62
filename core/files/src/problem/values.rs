//! Numbers that take the place of a file's own: its constants, and those of its `[model]`.

use opacert_model::{Named, Rational};

use super::file::{ProblemFile, SETTINGS};
use crate::error::{Error, Place, Result, quoted};
use crate::formula::{enclosures, names_in};
use crate::tree::{Entry, Item, Table, Value};

const CONSTANTS: &str = "constants";
const MODEL: &str = "model";
const PLUGIN: &str = "plugin";
/// Of the decimal that stands for an irrational constant.
const DIGITS: usize = 15;

/// Puts each value into the file's tree. Returns the names that had to be added to `[model]`, which
/// only its plugin can tell from misspelt ones.
pub(super) fn set(root: &mut Item, values: &[Named<Rational>]) -> Result<Vec<String>> {
    let (mut added, mut done) = (Vec::new(), Vec::new());
    for Named { name, value } in values {
        let (table, key) = home(root.table()?, name)?;
        if done.contains(&(table, key)) {
            return Err(Error::new(format!("{} is given two values", quoted(key))));
        }
        done.push((table, key));
        let origin = Some(format!("with {name} set to {value}").into());
        let entries = entries_mut(entries_mut_under(root, table));
        match entries.iter_mut().find(|entry| entry.key == key) {
            Some(Entry { item, place, .. }) => {
                item.formula().map_err(|_| item.expected("a number that could be set"))?;
                place.origin.clone_from(&origin);
                // No span: a message about a formula would count its way into the file's own text.
                *item = Item { value: value.into(), place: Place { span: None, origin } };
            }
            None => {
                let place = Place { span: None, origin };
                let item = Item { value: value.into(), place: place.clone() };
                entries.push(Entry { key: key.into(), place, item });
                added.push(key.into());
            }
        }
    }
    Ok(added)
}

/// The table and the key that a name stands for. It may be written in full, as in `model.dt`.
fn home<'a>(root: Table, name: &'a str) -> Result<(&'static str, &'a str)> {
    let (table, key) = name.split_once('.').map_or((None, name), |(table, key)| (Some(table), key));
    let may_be_in = |home: &str| table.is_none_or(|table| table == home);
    let is_constant = may_be_in(CONSTANTS) && root.section(CONSTANTS)?.get(key).is_some();
    let may_be_parameter = may_be_in(MODEL) && root.get(MODEL).is_some() && key != PLUGIN;
    let parameter = root.section(MODEL)?.get(key).filter(|_| may_be_parameter);
    // As in `dt = "dt"`, where the model follows the constant.
    let is_apart = |item: &&Item| item.formula().is_ok_and(|text| !names_in(text).contains(&key));
    match parameter.filter(is_apart) {
        Some(item) if is_constant => Err(item
            .place
            .error(format!("{} is both a constant and a number of `[model]`", quoted(key)))
            .with_help(format!("write `{CONSTANTS}.{key}` or `{MODEL}.{key}`"))),
        _ if is_constant => Ok((CONSTANTS, key)),
        _ if may_be_parameter => Ok((MODEL, key)),
        _ => Err(unknown(root, name, &[])),
    }
}

/// `parameters` are those that the model's plugin declares.
pub(super) fn unknown(root: Table, name: &str, parameters: &[String]) -> Error {
    let constants = root.section(CONSTANTS).map_or(&[][..], |table| table.entries);
    let known = constants.iter().map(|entry| &entry.key).chain(parameters).map(String::as_str);
    let error = Error::new(format!("{} is no constant, and no number of `[model]`", quoted(name)));
    match name {
        "delta" => error.with_help("δ is given with `--delta`"),
        _ if SETTINGS.contains(&name) => error.with_help("a setting is changed in the file"),
        _ => error
            .with_help("name the number under `[constants]`, and use that name in the formulas")
            .suggesting(name, known),
    }
}

fn entries_mut(table: &mut Item) -> &mut Vec<Entry> {
    let Value::Table(entries) = &mut table.value else { unreachable!("it was read as a table") };
    entries
}

fn entries_mut_under<'a>(root: &'a mut Item, key: &str) -> &'a mut Item {
    let entry = entries_mut(root).iter_mut().find(|entry| entry.key == key);
    &mut entry.expect("a name's home is in the file").item
}

/// The parameters of `[model]` that are plain numbers.
pub(super) fn of_model(root: Table) -> Vec<Named<Rational>> {
    let entries = root.section(MODEL).map_or(&[][..], |table| table.entries).iter();
    let number = |it: &Entry| Some(Named { name: it.key.clone(), value: it.item.number().ok()? });
    entries.filter_map(number).collect()
}

impl ProblemFile {
    /// Each number that can be set, by its full name, as in `constants.gain` or `model.dt`. An
    /// irrational constant is rounded.
    pub fn numbers(&self) -> Vec<Named<Rational>> {
        let constants = &self.problem.constants;
        let formulas: Vec<_> = constants.iter().map(|constant| constant.value).collect();
        let enclosed = enclosures(&self.problem.graph, &formulas).0.into_iter().zip(constants);
        let own = enclosed.filter_map(|(enclosure, constant)| {
            let enclosure = enclosure?;
            let rounded = || Rational::from_f64_rounded(enclosure.middle().to_f64(), DIGITS);
            let value = enclosure.as_point().cloned().or_else(rounded)?;
            Some(Named { name: format!("{CONSTANTS}.{}", constant.name), value })
        });
        let of_model = self.model_numbers.iter().map(|Named { name, value }| Named {
            name: format!("{MODEL}.{name}"),
            value: value.clone(),
        });
        own.chain(of_model).collect()
    }
}
