//! The problem's constants, read as a matrix comes to need them, before any plugin has run.

use std::collections::HashMap;

use opacert_model::{Expr, Rational};

use crate::error::Result;
use crate::formula::{Context, Kinds, Scope, names_in};
use crate::tree::{Entry, Table};

pub(super) const ENTRY: Context = Context { what: "an entry", allowed: Kinds::NONE, help: "" };

pub(super) struct Constants<'a> {
    /// Its one variable is `pi`, so that a formula can be both written out and computed with π itself.
    pub scope: Scope<'a>,
    declared: HashMap<&'a str, &'a Entry>,
}

impl<'a> Constants<'a> {
    pub fn new(source: &'a str, root: Table<'a>) -> Result<Self> {
        let mut scope = Scope::new(source);
        scope.add_variable("pi", 0, Kinds::NONE);
        for entry in
            [root.section("state")?, root.section("input")?].iter().flat_map(|it| it.entries)
        {
            let help =
                "a parameter cannot depend on a state or an input; for that, use the `ode` model";
            scope.absent.insert(entry.key.clone(), help.into());
        }
        let tables = [root.section("constants")?, root.section("definitions")?];
        let entries = tables.iter().flat_map(|table| table.entries);
        Ok(Self { scope, declared: entries.map(|entry| (entry.key.as_str(), entry)).collect() })
    }

    pub fn is_declared(&self, name: &str) -> bool {
        name == "pi" || self.declared.contains_key(name)
    }

    pub fn names(&self) -> Vec<&'a str> {
        let mut names: Vec<&str> = self.declared.keys().copied().collect();
        names.sort_unstable();
        names
    }

    /// Reads these constants, and those that they use. An error's place is in the file.
    pub fn require<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) -> Result<()> {
        let mut open: Vec<&Entry> =
            names.into_iter().filter_map(|it| self.declared.get(it).copied()).collect();
        let (mut needed, mut seen) = (Vec::new(), std::collections::HashSet::new());
        while let Some(entry) = open.pop() {
            if !self.scope.symbols.contains_key(&entry.key) && seen.insert(&entry.key) {
                needed.push((entry, ENTRY));
                let used = names_in(entry.item.formula()?);
                open.extend(used.into_iter().filter_map(|name| self.declared.get(name).copied()));
            }
        }
        self.scope.define(&needed)
    }

    pub fn whole(&mut self, number: usize) -> Expr {
        self.scope.graph.constant(Rational::from(number as i64))
    }
}
