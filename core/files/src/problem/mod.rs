//! Problem files.

mod build;
mod commas;
mod delayed;
mod file;
mod held;
mod misplaced;
mod parameters;
mod resolve;
mod settings;
mod solved;
mod spread;
mod supplied;
mod unused;
mod values;
mod variables;
mod written;

use opacert_model::{Network, Problem};
pub use parameters::{Quantity, Shape, model_parameters};
pub use resolve::{Expansion, ModelError, Resolver};

pub use self::file::ProblemFile;
use self::file::{NOTE, SETTINGS, TABLES};
pub use self::written::Written;
use crate::error::Result;
use crate::tree::toml::lines;
use crate::tree::{self, Table};

/// Reads a problem file. The resolver supplies what its `[model]` and `[networks]` name.
pub fn read_problem(text: &str, resolver: &mut dyn Resolver) -> Result<ProblemFile> {
    let mut root = tree::toml::parse(text)?;
    let added = values::set(&mut root, &resolver.values())?;
    let root = root.table()?;
    read_tree(text, root, resolver).map_err(|error| {
        let declared = resolver.parameters();
        match added.iter().find(|name| !declared.is_empty() && !declared.contains(name)) {
            Some(name) => values::unknown(root, name, &declared),
            None => error,
        }
    })
}

fn read_tree(text: &str, root: Table, resolver: &mut dyn Resolver) -> Result<ProblemFile> {
    let mut read = |root: Table| {
        root.only(&[&SETTINGS[..], &TABLES, &["model", NOTE]].concat())?;
        build::build(text, resolve::resolve(text, root, resolver)?)
    };
    let mut file = read(root)
        .map_err(|error| misplaced::cause(root, |moved| read(moved).is_ok()).unwrap_or(error))?;
    let is_same =
        |other: Table| read(other).is_ok_and(|other| lines(&other.entries) == lines(&file.entries));
    let mut slips = [commas::slips(text, root), misplaced::slips(root, &file, is_same)].concat();
    slips.extend(misplaced::parameters(root, &file, &resolver.parameters()));
    slips.sort_by_key(|slip| slip.span.as_ref().map(|span| span.start));
    file.slips = slips;
    file.model_numbers = values::of_model(root);
    file.states_delta = root.get("delta").is_some();
    file.note = file.note.or_else(|| solved::note_in_comment(text));
    Ok(file)
}

/// Reads a problem that needs no plugin and no other file, as [`ProblemFile::as_solved`] writes.
pub fn parse_problem(text: &str) -> Result<Problem> {
    reread_problem(text).map(|file| file.problem)
}

/// [`parse_problem`], with all else that is known of the file.
pub fn reread_problem(text: &str) -> Result<ProblemFile> {
    read_problem(text, &mut SelfContained { has_true_pi: false })
}

/// [`parse_problem`] with π itself for `pi`, also in evidence that is read against it.
pub fn parse_problem_with_true_pi(text: &str) -> Result<Problem> {
    read_problem(text, &mut SelfContained { has_true_pi: true }).map(|file| file.problem)
}

struct SelfContained {
    has_true_pi: bool,
}

impl Resolver for SelfContained {
    fn expand(&mut self, _: &str, _: &str) -> std::result::Result<Expansion, ModelError> {
        Err(ModelError { reason: "no plugin can be run here".into(), parameter: None })
    }

    fn network(&mut self, _: &str) -> std::result::Result<Network, String> {
        Err("no other file can be read here".into())
    }

    fn has_true_pi(&self) -> bool {
        self.has_true_pi
    }
}
