//! A certificate as text, apart from any problem.

use opacert_model::{Named, Network};

use super::format::{CERTIFICATE, CERTIFICATE_2, Format, Provenance, format_of};
use crate::error::Result;
use crate::formula::check_network_name;
use crate::network;
use crate::tree::{Entry, Table, Value, json};

/// The last is not in the first format.
const KEYS: [&str; 8] = [
    "format",
    "barrier",
    "decoy_start",
    "decoy_input",
    "definitions",
    "networks",
    "provenance",
    "flowpipe",
];

pub(super) fn keys(format: Format) -> &'static [&'static str] {
    &KEYS[..KEYS.len() - usize::from(format == Format::Certificate)]
}

pub(super) fn is_flowpipe(root: Table) -> Result<bool> {
    root.get("flowpipe").map_or(Ok(false), |item| item.boolean())
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CertificateFile {
    /// A flowpipe needs none, and then this is empty.
    pub barrier: String,
    pub is_flowpipe: bool,
    /// A formula for each state.
    pub decoy_start: Vec<Named<String>>,
    /// A formula for each input. An observed input that is left out is copied.
    pub decoy_input: Vec<Named<String>>,
    /// Named formulas for the others to use.
    pub definitions: Vec<Named<String>>,
    pub networks: Vec<Named<Network>>,
    pub provenance: Provenance,
}

impl CertificateFile {
    /// Reads the file's parts, and leaves its formulas as text.
    pub fn from_json(text: &str) -> Result<Self> {
        let root = json::parse(text)?;
        let root = root.table()?;
        let format = format_of(root)?;
        if format == Format::Witness {
            return Err(root
                .require("format")?
                .place
                .error("this is a witness, not a certificate"));
        } else if let Some(transient) = root.get("transient") {
            return Err(transient.place.error("this certificate has a transient, and no barrier"));
        }
        root.only(keys(format))?;
        let is_flowpipe = is_flowpipe(root)?;
        let formulas = |key| -> Result<Vec<_>> {
            let named = |entry: &Entry| {
                Ok(Named { name: entry.key.clone(), value: entry.item.formula()?.into() })
            };
            root.section(key)?.entries.iter().map(named).collect()
        };
        let provenance = root.section("provenance")?;
        let written = json::write(&Value::Table(provenance.entries.to_vec()));
        Ok(Self {
            barrier: match root.get("barrier") {
                None if is_flowpipe => String::new(),
                _ => root.require("barrier")?.formula()?.into(),
            },
            is_flowpipe,
            decoy_start: formulas("decoy_start")?,
            decoy_input: formulas("decoy_input")?,
            definitions: formulas("definitions")?,
            networks: networks(root)?,
            provenance: serde_json::from_str(&written)
                .map_err(|why| provenance.place.error(why.to_string()))?,
        })
    }

    /// The file's text. Every weight is written exactly.
    pub fn to_json(&self) -> String {
        let formulas = |named: &[Named<String>]| {
            Value::table_of(
                named.iter().map(|each| (each.name.as_str(), Value::Text(each.value.clone()))),
            )
        };
        let networks =
            self.networks.iter().map(|each| (each.name.as_str(), network::write(&each.value)));
        let provenance = self.provenance.iter().map(|(key, value)| (key.as_str(), value.into()));
        let format = if self.is_flowpipe { CERTIFICATE_2 } else { CERTIFICATE };
        let mut always = vec![("format", Value::Text(format.into()))];
        always.extend(self.is_flowpipe.then_some(("flowpipe", Value::Boolean(true))));
        if !(self.is_flowpipe && self.barrier.is_empty()) {
            always.push(("barrier", Value::Text(self.barrier.clone())));
        }
        always.push(("decoy_start", formulas(&self.decoy_start)));
        always.push(("decoy_input", formulas(&self.decoy_input)));
        let optional = [
            ("definitions", formulas(&self.definitions)),
            ("networks", Value::table_of(networks)),
            ("provenance", Value::table_of(provenance)),
        ];
        let is_filled = |(_, value): &(&str, Value)| !matches!(value, Value::Table(entries) if entries.is_empty());
        json::write(&Value::table_of(
            always.into_iter().chain(optional.into_iter().filter(is_filled)),
        ))
    }
}

pub(super) fn networks(root: Table) -> Result<Vec<Named<Network>>> {
    let networks = root.section("networks")?.entries.iter().map(|entry| {
        check_network_name(entry)?;
        Ok(Named { name: entry.key.clone(), value: network::read(&entry.item)? })
    });
    networks.collect()
}
