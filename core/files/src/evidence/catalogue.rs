//! A catalogue of decoys, as a certificate.

use opacert_model::{Catalogue, FixedRun, Problem};

use super::format::CERTIFICATE_2;
use super::witness::{run, written_run};
use crate::error::Result;
use crate::limits::{CATALOGUE_RUNS, CATALOGUE_STEPS, at_most};
use crate::tree::{Item, Table, Value, json};

pub(super) const KEY: &str = "catalogue";

pub(super) fn read(root: Table, problem: &Problem) -> Result<Catalogue> {
    let item = root.only(&["format", KEY, "provenance"])?.require(KEY)?;
    if let Some(why) = Catalogue::obstacle(problem) {
        return Err(item.place.error(format!("the problem can have no catalogue, since {why}")));
    }
    let runs = item.list("a list of runs")?;
    at_most(CATALOGUE_RUNS, runs.len(), "runs", &item.place)?;
    let decoy =
        |item: &Item| run(item.table()?.only(&["start", "inputs"])?, problem, CATALOGUE_STEPS);
    let decoys: Vec<FixedRun> = runs.iter().map(decoy).collect::<Result<_>>()?;
    let steps = decoys.iter().map(|it| it.inputs.len()).sum();
    at_most(CATALOGUE_STEPS, steps, "steps in all runs", &item.place)?;
    Ok(Catalogue { decoys })
}

/// The text of a certificate file.
pub fn write_catalogue(problem: &Problem, catalogue: &Catalogue) -> String {
    let decoy = |it: &FixedRun| Value::table_of(written_run(problem, &it.start, &it.inputs));
    json::write(&Value::table_of([
        ("format", Value::Text(CERTIFICATE_2.into())),
        (KEY, Value::list_of(catalogue.decoys.iter().map(decoy))),
    ]))
}
