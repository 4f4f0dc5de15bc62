//! A certificate as text, apart from any problem.

use opacert_model::{Named, Network};

use super::format::{CERTIFICATE, Format, Provenance, format_of};
use crate::error::Result;
use crate::formula::check_network_name;
use crate::network;
use crate::tree::{Entry, Table, Value, json};

pub(super) const KEYS: [&str; 7] =
    ["format", "barrier", "decoy_start", "decoy_input", "definitions", "networks", "provenance"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CertificateFile {
    pub barrier: String,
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
        if format_of(root)? == Format::Witness {
            return Err(root
                .require("format")?
                .place
                .error("this is a witness, not a certificate"));
        } else if let Some(transient) = root.get("transient") {
            return Err(transient.place.error("this certificate has a transient, and no barrier"));
        }
        root.only(&KEYS)?;
        let formulas = |key| -> Result<Vec<_>> {
            let named = |entry: &Entry| {
                Ok(Named { name: entry.key.clone(), value: entry.item.formula()?.into() })
            };
            root.section(key)?.entries.iter().map(named).collect()
        };
        let provenance = root.section("provenance")?;
        let written = json::write(&Value::Table(provenance.entries.to_vec()));
        Ok(Self {
            barrier: root.require("barrier")?.formula()?.into(),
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
        let always = [
            ("format", Value::Text(CERTIFICATE.into())),
            ("barrier", Value::Text(self.barrier.clone())),
            ("decoy_start", formulas(&self.decoy_start)),
            ("decoy_input", formulas(&self.decoy_input)),
        ];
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
