//! The `polyhedral` learner: piecewise-affine decoys and polyhedral barriers, with exact numbers.

#![forbid(unsafe_code)]

use std::rc::Rc;

use opacert_abi::{Info, Learner, Parameter, Plugin, Result, Session, Task, Type};
use opacert_synthesis::{FAMILIES, Polyhedra, Toolbox, members_of};

/// A given decoy with more nodes than this is too large to find an exact barrier for.
const LARGEST_GIVEN: usize = 2000;

pub struct Polyhedral;

opacert_abi::built_in!(learner: Polyhedral);

impl Plugin for Polyhedral {
    fn features(&self) -> &[&str] {
        opacert_files::FEATURES
    }

    fn info(&self) -> Info {
        let summary = "Piecewise-affine decoys and polyhedral barriers, by linear programs";
        let effort = "A factor on the work for each barrier";
        let rows = "The most rows that are added to a barrier one by one";
        let splits = "How often in a row the secret starts may be cut in two";
        let hindsight = "Whether to seek decoys that depend on the whole run";
        Info::new("polyhedral", env!("CARGO_PKG_VERSION"), summary)
            .parameter(Parameter::new("effort", Type::Number, effort).default(1.0))
            .parameter(Parameter::new("rows", Type::Integer, rows).default(300))
            .parameter(Parameter::new("splits", Type::Integer, splits).default(4))
            .parameter(Parameter::new("hindsight", Type::Boolean, hindsight).default(true))
    }
}

impl Learner for Polyhedral {
    fn start(&self, task: &Task) -> Result<Box<dyn Session>> {
        let effort: f64 = task.settings.get("effort")?;
        if effort <= 0.0 {
            return Err("`effort` must be above 0".into());
        }
        let (most_rows, most_splits) = (task.settings.get("rows")?, task.settings.get("splits")?);
        let has_hindsight = task.settings.get("hindsight")?;
        let reason = "no decoy of its families has a polyhedral barrier that it can find";
        opacert_synthesis::start(task, move |plant| Toolbox {
            members: members_of(FAMILIES, plant),
            barriers: Rc::new(move || Box::new(Polyhedra::new(most_rows))),
            largest_given: LARGEST_GIVEN,
            effort,
            most_splits,
            has_hindsight,
            without_decoy: reason,
            without_barrier: reason,
        })
    }
}
