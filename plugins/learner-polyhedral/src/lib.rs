//! The `polyhedral` learner: piecewise-affine decoys and polyhedral barriers, with exact numbers.

#![forbid(unsafe_code)]

use opacert_abi::{Info, Learner, Parameter, Plugin, Result, Session, Task, Type};
use opacert_files::{parse_problem, read_evidence};
use opacert_model::Evidence;
use opacert_synthesis::{Coroutine, Options};

pub struct Polyhedral;

opacert_abi::built_in!(learner: Polyhedral);

impl Plugin for Polyhedral {
    fn features(&self) -> &[&str] {
        opacert_files::FEATURES
    }

    fn info(&self) -> Info {
        let summary = "Piecewise-affine decoys and polyhedral barriers, by linear programs";
        Info::new("polyhedral", env!("CARGO_PKG_VERSION"), summary)
            .parameter(
                Parameter::new("effort", Type::Number, "A factor on the work for each barrier")
                    .default(1.0),
            )
            .parameter(
                Parameter::new(
                    "rows",
                    Type::Integer,
                    "The most rows that are added to a barrier one by one",
                )
                .default(300),
            )
            .parameter(
                Parameter::new(
                    "splits",
                    Type::Integer,
                    "How often in a row the secret starts may be cut in two",
                )
                .default(4),
            )
    }
}

impl Learner for Polyhedral {
    fn start(&self, task: &Task) -> Result<Box<dyn Session>> {
        let problem = parse_problem(&task.problem)?;
        let given = match task
            .start_from
            .as_deref()
            .map(|text| read_evidence(text, &problem))
            .transpose()?
        {
            Some(Evidence::Certificate(certificate)) => Some(certificate),
            _ => None,
        };
        let effort: f64 = task.settings.get("effort")?;
        if effort <= 0.0 {
            return Err("`effort` must be above 0".into());
        }
        let (most_rows, most_splits) = (task.settings.get("rows")?, task.settings.get("splits")?);
        Ok(Box::new(Coroutine::start(Options {
            problem,
            given,
            seed: task.seed,
            effort,
            most_rows,
            most_splits,
        })?))
    }
}
