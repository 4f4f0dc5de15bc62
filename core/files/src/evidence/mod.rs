//! Evidence files: certificates and witnesses.

mod catalogue;
mod certificate;
mod certificate_file;
mod format;
mod hindsight;
mod hindsight_text;
mod observer;
mod positions;
mod transient;
mod witness;

pub use catalogue::write_catalogue;
pub use certificate_file::CertificateFile;
pub use hindsight_text::{hindsight_formulas, write_hindsight};
pub use observer::write_observer;
use opacert_model::{Evidence, Named, Network, Problem};
pub use transient::write_transient;
pub use witness::write_witness;

pub use self::format::Provenance;
use self::format::{Format, format_of};
use crate::error::Result;
use crate::features::{CERTIFICATE_2, LAYER_KINDS};
use crate::network;
use crate::tree::{Entry, Value, json};

/// Reads a certificate or a witness that fits the problem, so that it has obligations.
pub fn read_evidence(text: &str, problem: &Problem) -> Result<Evidence> {
    let root = json::parse(text)?;
    let root = root.table()?;
    root.section("provenance")?;
    match format_of(root)? {
        Format::Witness => witness::read(root, problem).map(Evidence::Witness),
        Format::Certificate2 if root.get(hindsight::KEY).is_some() => {
            Ok(Evidence::Hindsight(hindsight::read(text, root, problem)?.into()))
        }
        Format::Certificate2 if root.get(observer::KEY).is_some() => {
            Ok(Evidence::Observer(observer::read(root, problem)?.into()))
        }
        Format::Certificate2 if root.get(catalogue::KEY).is_some() => {
            Ok(Evidence::Catalogue(catalogue::read(root, problem)?.into()))
        }
        format => certificate::read(text, root, format, problem).map(Evidence::Certificate),
    }
}

/// The networks that evidence of any form has of its own.
pub fn networks_of_evidence(text: &str) -> Result<Vec<Named<Network>>> {
    certificate_file::networks(json::parse(text)?.table()?)
}

/// Whether a reader that knows only these additions to the first formats can read the evidence.
pub fn is_readable_with(text: &str, features: &[String]) -> bool {
    let knows = |feature: &str| features.iter().any(|known| known == feature);
    let is_readable = json::parse(text).and_then(|root| {
        let root = root.table()?;
        Ok((format_of(root)? != Format::Certificate2 || knows(CERTIFICATE_2))
            && (network::with_added_keys(root.entries).is_none() || knows(LAYER_KINDS)))
    });
    is_readable.unwrap_or(false)
}

/// The same evidence, with these entries added to its provenance or put in the place of old ones.
pub fn with_provenance(text: &str, added: &Provenance) -> Result<String> {
    let root = json::parse(text)?;
    let root = root.table()?;
    let old =
        root.section("provenance")?.entries.iter().filter(|entry| !added.contains_key(&entry.key));
    let provenance =
        old.cloned().chain(added.iter().map(|(key, value)| Entry::new(key, value.into())));
    let others = root.entries.iter().filter(|entry| entry.key != "provenance").cloned();
    let entries = others.chain([Entry::new("provenance", Value::Table(provenance.collect()))]);
    Ok(json::write(&Value::Table(entries.collect())))
}

/// A text that two pieces of evidence share if they differ only in provenance and layout.
pub fn without_provenance(text: &str) -> Result<String> {
    let root = json::parse(text)?;
    let others = root.table()?.entries.iter().filter(|entry| entry.key != "provenance");
    Ok(json::write(&Value::Table(others.cloned().collect())))
}
