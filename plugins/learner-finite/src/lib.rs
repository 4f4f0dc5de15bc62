//! The `finite` learner: builds the observer of a system with finitely many starts and inputs, and
//! proposes it as a certificate, or else a shortest witness.

#![forbid(unsafe_code)]

mod estimates;
mod search;

use opacert_abi::{
    Feedback, Info, Learner, Parameter, Plugin, Proposal, Result, Session, Task, Type,
};
use opacert_files::{limits::FILE_BYTES, parse_problem, write_observer, write_witness};
use opacert_model::{FiniteSystem, Unlisted};

use crate::search::{End, Search};

const LIMIT: usize = 200_000;
/// The work of one turn, and of all turns. The second pair is for a system with a state that is no
/// mode. Such a system seldom turns out finite, and the other learners should not wait for it.
const WORK: [(usize, usize); 2] =
    [(100_000_000, FiniteSystem::MOST_WORK / 2), (2_000_000, 20_000_000)];

pub struct Finite;

opacert_abi::built_in!(learner: Finite);

impl Plugin for Finite {
    fn features(&self) -> &[&str] {
        opacert_files::FEATURES
    }

    fn info(&self) -> Info {
        let help = "The most estimates that the observer may have";
        Info::new("finite", env!("CARGO_PKG_VERSION"), "Decides finite systems by their observer")
            .parameter(Parameter::new("limit", Type::Integer, help).default(LIMIT))
    }
}

impl Learner for Finite {
    fn start(&self, task: &Task) -> Result<Box<dyn Session>> {
        let (problem, limit) = (parse_problem(&task.problem)?, task.settings.get("limit")?);
        let (turn, all) = WORK[usize::from(!problem.has_only_modes())];
        let search = FiniteSystem::of(&problem).and_then(|mut system| {
            system.work_left = all;
            Search::new(system)
        });
        Ok(Box::new(Turns { search: search.map_err(|why| why.to_string()), limit, turn }))
    }
}

struct Turns {
    /// Or why it is over.
    search: std::result::Result<Search, String>,
    limit: usize,
    turn: usize,
}

impl Turns {
    fn next(&mut self) -> std::result::Result<Proposal, String> {
        let search = self.search.as_mut().map_err(|why| why.clone())?;
        let end = search.advance(self.turn, self.limit).map_err(|why: Unlisted| why.to_string())?;
        let (problem, count) = (&search.system.problem, search.estimates.all.len());
        let (certificate, note) = match end {
            End::Paused => {
                return Ok(Proposal::Working { loss: 0.0, note: format!("{count} estimates") });
            }
            End::TooLarge => {
                return Err(format!(
                    "the observer has more than {} estimates; `limit` under [plugins.finite] sets that number",
                    self.limit
                ));
            }
            End::Leaks(witness) => (write_witness(problem, &witness), "a shortest witness".into()),
            End::Opaque(observer) => {
                (write_observer(problem, &observer), format!("an observer of {count} estimates"))
            }
        };
        // The engine adds a provenance.
        if certificate.len() + 1000 > FILE_BYTES {
            return Err(format!(
                "it found {note}, whose file would pass the limit of {} MiB",
                FILE_BYTES >> 20
            ));
        }
        self.search = Err("it has made its one proposal".into());
        Ok(Proposal::Candidate { certificate, loss: 0.0, note })
    }
}

impl Session for Turns {
    fn propose(&mut self, _: &Feedback) -> Result<Proposal> {
        Ok(self.next().unwrap_or_else(|reason| {
            self.search = Err(reason.clone());
            Proposal::GaveUp { reason }
        }))
    }
}
