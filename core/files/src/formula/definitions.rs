//! Named formulas, which may use each other in any order but not in a circle.

use std::collections::HashMap;

use super::parse::Part;
use super::scope::{Context, Scope, Symbol};
use super::token::{is_function, names_in};
use crate::error::{Result, quoted};
use crate::tree::Entry;

impl Scope<'_> {
    /// Reads each formula after those that it uses, and adds its name, which must be new.
    pub fn define(&mut self, formulas: &[(&Entry, Context)]) -> Result<()> {
        let indices: HashMap<&str, usize> =
            formulas.iter().map(|(entry, _)| entry.key.as_str()).zip(0..).collect();
        self.hidden.extend(indices.keys().filter(|it| is_function(it)).map(|it| it.to_string()));
        // For those that were begun: what each is still waiting for.
        let mut waiting: Vec<Option<Vec<usize>>> = vec![None; formulas.len()];
        for first in 0..formulas.len() {
            let mut path = vec![first];
            while let Some(&index) = path.last() {
                let (entry, context) = formulas[index];
                if self.knows(&entry.key) {
                    path.pop();
                    continue;
                }
                let text = entry.item.formula()?;
                let needs = waiting[index].get_or_insert_with(|| {
                    names_in(text)
                        .iter()
                        .rev()
                        .filter_map(|name| indices.get(name).copied())
                        .collect()
                });
                let Some(next) = needs.pop() else {
                    let (value, kinds) = self.read(&entry.item, context, Part::value)?;
                    self.symbols.insert(entry.key.clone(), Symbol { value, kinds });
                    continue;
                };
                let needed = &formulas[next].0.key;
                if waiting[next].is_some() && !self.knows(needed) {
                    let through = if next == index {
                        String::new()
                    } else {
                        format!(", through {}", quoted(needed))
                    };
                    let message =
                        format!("{} is defined in terms of itself{through}", quoted(&entry.key));
                    return Err(entry.place.error(message));
                }
                path.push(next);
            }
        }
        Ok(())
    }
}
