//! What the names of a file stand for, and which of them a formula may use.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::rc::Rc;

use opacert_model::{Expr, Graph, Network, Rational};

use super::token::{FUNCTIONS, WORDS, is_function, is_name, too_many_terms};
use super::{derived, fault, mistakes};
use crate::error::{Error, Result, quoted};
use crate::limits::TERMS;
use crate::tree::Entry;

/// A set of kinds of variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Kinds(u8);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const STATE: Self = Self(1);
    pub const INPUT: Self = Self(2);
    pub const DECOY: Self = Self(4);
    pub const STEP: Self = Self(8);
    pub const MEMORY: Self = Self(16);
    pub const LABEL: Self = Self(32);
    pub const NEXT_AGE: Self = Self(64);
    pub const NEXT_LABEL: Self = Self(128);
    pub const ALL: Self = Self(u8::MAX);

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Symbol {
    pub value: Expr,
    /// The kinds of variable that it depends on.
    pub kinds: Kinds,
}

/// What a formula is for.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    /// Such as "an output".
    pub what: &'static str,
    pub allowed: Kinds,
    /// For one who uses anything else.
    pub help: &'static str,
}

impl Context {
    pub const FREE: Self = Self { what: "a formula", allowed: Kinds::ALL, help: "" };
}

pub(crate) struct Scope<'s> {
    pub graph: Graph,
    pub symbols: BTreeMap<String, Symbol>,
    /// Each has shapes that fit. A call is never mistaken for a value, so `p(p)` is fine.
    pub networks: BTreeMap<String, Network>,
    /// Names that stand for nothing here, each with the reason.
    pub absent: HashMap<String, String>,
    /// The first call of a function that the first release lacks.
    pub later_function: Option<String>,
    /// The functions whose names are those of formulas, which may not have been read yet.
    pub(super) hidden: Vec<String>,
    /// The file's text.
    pub(super) source: &'s str,
    calls: HashMap<(String, Vec<Expr>), Rc<[Expr]>>,
    terms: usize,
}

impl<'s> Scope<'s> {
    pub fn new(source: &'s str) -> Self {
        Self::over(source, Graph::default())
    }

    /// One that adds to a graph, whose formulas keep their ids.
    pub fn over(source: &'s str, mut graph: Graph) -> Self {
        let value = graph.constant(Rational::new(3_141_592_653_589_793, 10u64.pow(15)));
        Self {
            graph,
            symbols: BTreeMap::from([("pi".into(), Symbol { value, kinds: Kinds::NONE })]),
            networks: BTreeMap::new(),
            absent: HashMap::new(),
            later_function: None,
            hidden: Vec::new(),
            source,
            calls: HashMap::new(),
            terms: 0,
        }
    }

    /// Makes `pi` π itself, and returns it.
    pub fn use_true_pi(&mut self) -> Expr {
        let value = derived::right_angles(&mut self.graph, 2);
        self.symbols.insert("pi".into(), Symbol { value, kinds: Kinds::NONE });
        value
    }

    pub fn add_variable(&mut self, name: &str, index: usize, kinds: Kinds) {
        let value = self.graph.variable(index);
        self.add_symbol(name.into(), value, kinds);
    }

    pub fn add_symbol(&mut self, name: String, value: Expr, kinds: Kinds) {
        self.symbols.insert(name, Symbol { value, kinds });
    }

    pub(super) fn knows(&self, name: &str) -> bool {
        self.symbols.contains_key(name)
    }

    pub(super) fn hides(&self, function: &str) -> bool {
        is_function(function)
            && (self.knows(function) || self.hidden.iter().any(|it| it == function))
    }

    pub(super) fn look_up(
        &self,
        name: &str,
        context: Context,
        span: &Range<usize>,
    ) -> Result<Symbol> {
        let symbol = *self.symbols.get(name).ok_or_else(|| self.unknown(name, span))?;
        let kinds = [
            (Kinds::INPUT, "an input"),
            (Kinds::DECOY, "the decoy's state"),
            (Kinds::STATE, "the state"),
            (Kinds::STEP, "the step"),
            (Kinds::MEMORY, "the memory"),
            (Kinds::LABEL, "a label"),
            (Kinds::NEXT_AGE, "the next step"),
            (Kinds::NEXT_LABEL, "the next label"),
        ];
        match kinds.iter().find(|(kind, _)| symbol.kinds.has(*kind) && !context.allowed.has(*kind))
        {
            Some((_, kind)) => {
                let message = format!(
                    "{} cannot depend on {kind}, as it does through `{name}`",
                    context.what
                );
                Err(fault(span, message).with_help(context.help))
            }
            None => Ok(symbol),
        }
    }

    fn unknown(&self, name: &str, span: &Range<usize>) -> Error {
        if is_function(name) || self.networks.contains_key(name) {
            return fault(span, format!("`{name}` needs its arguments, in round brackets"));
        }
        let error = fault(span, format!("unknown name {}", quoted(name)));
        match self.absent.get(name).map(String::as_str).or(mistakes::foreign(name)) {
            Some(help) => error.with_help(help),
            None => error.suggesting(name, self.symbols.keys().map(String::as_str)),
        }
    }

    /// A network's outputs. Asking for each in turn costs one call.
    pub(super) fn call(
        &mut self,
        name: &str,
        arguments: Vec<Expr>,
        span: &Range<usize>,
    ) -> Result<Rc<[Expr]>> {
        let key = (name.to_owned(), arguments);
        if !self.calls.contains_key(&key) {
            let rows = self.networks[name].layers.iter().flat_map(|layer| &layer.weights);
            self.spend(rows.map(|row| row.len() + 1).sum(), span)?;
            let outputs = self.networks[name].call(&mut self.graph, &key.1);
            self.calls.insert(key.clone(), outputs.into());
        }
        Ok(Rc::clone(&self.calls[&key]))
    }

    pub fn spend(&mut self, terms: usize, span: &Range<usize>) -> Result<()> {
        self.terms += terms;
        if self.terms > TERMS { Err(too_many_terms(span)) } else { Ok(()) }
    }
}

/// Refuses a key that a formula could not call.
pub(crate) fn check_network_name(Entry { key, place, .. }: &Entry) -> Result<()> {
    if !is_name(key) {
        let error = place.error(format!("{} cannot be a name", quoted(key)));
        let stray = key.chars().find_map(crate::text::stray_character);
        return Err(error.with_help(
            stray.unwrap_or("a name is a letter or `_`, then letters, digits and `_`"),
        ));
    }
    if FUNCTIONS.contains(&key.as_str()) || WORDS.contains(&key.as_str()) {
        return Err(place.error(format!("the name `{key}` is reserved: it is a word of formulas")));
    }
    Ok(())
}

/// Refuses a key that a formula could not use as a value.
pub(crate) fn check_name(entry: &Entry) -> Result<()> {
    check_network_name(entry)?;
    let reason = match entry.key.as_str() {
        "pi" => "it is 3.141592653589793",
        "step" => "it counts the steps in a certificate",
        name if name.ends_with("_hat") => "names that end in `_hat` are the decoy's",
        _ => return Ok(()),
    };
    Err(entry.place.error(format!("the name {} is reserved: {reason}", quoted(&entry.key))))
}
