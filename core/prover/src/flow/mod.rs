//! Derivations about flows. Sets are moved by the kernel's own rules; floats only choose where to cut.

mod asides;
mod atlas;
mod atlases;
mod axes;
mod blame;
mod breach;
mod carrier;
mod centres;
mod chain;
mod closing;
mod constraints;
mod decoys;
mod enclose;
mod forks;
mod generators;
mod guide;
mod home;
mod layer;
mod moments;
mod numbers;
mod partition;
mod pipe;
mod precision;
mod rounds;
mod route;
mod starts;
mod stem;
mod tree;
mod tubes;

use opacert_kernel::Derivation;
use opacert_kernel::flow::Face;
use opacert_model::{Flow, Query};

use self::carrier::{Carrier, Decide, Memory};
use self::guide::Guide;
use self::rounds::Rounds;
use self::route::Cells;
pub use self::route::moves_in;
use self::tubes::Sieve;
use crate::threads::in_pool;
use crate::{Budget, Outcome, Reason};

/// The operations in floats that are spent on looking for a run that fails.
const SIMULATED: usize = 2_000_000;

/// How far the search for a flow's derivation has got, so that a later call can go on from there.
#[derive(Default)]
pub struct Progress {
    begun: Option<Box<Begun>>,
    guide: Option<Guide>,
}

impl Progress {
    /// For a witness's decoys, with the derivation that ended them on a like model.
    pub fn guided_by(derivation: &Derivation) -> Self {
        Self { begun: None, guide: Guide::of(derivation) }
    }
}

/// It only saves work, so a copy may begin anew.
impl Clone for Progress {
    fn clone(&self) -> Self {
        Self::default()
    }
}

struct Begun {
    memory: Memory,
    /// Around the starts, with the proof that they hold.
    faces: Vec<Face>,
    within: Derivation,
    method: Method,
}

enum Method {
    Rounds(Box<Rounds>),
    Sieve(Box<Sieve>),
    /// A witness's decoys are ended in one go.
    Decoys,
}

impl Method {
    /// What no more work would get past.
    fn obstacle(&self) -> Option<String> {
        match self {
            Self::Rounds(rounds) => rounds.dead_end().map(|step| {
                format!("its enclosures are too wide at step {step}, however they are cut")
            }),
            Self::Sieve(sieve) => sieve.dead_end().map(|step| {
                format!("some runs were not shown to keep a decoy past step {step}, with the finest cuts that are tried")
            }),
            Self::Decoys => None,
        }
    }
}

impl Begun {
    fn new(
        query: &Query,
        flow: &Flow,
        budget: &Budget,
        decide: Decide,
    ) -> Result<Box<Self>, Outcome> {
        let memory = Memory::new(flow);
        let carrier = Carrier::new(flow, budget, decide, &memory);
        let steps = SIMULATED / carrier.stepper.length().max(100);
        if flow.schedule.is_empty()
            && let Some(found) = breach::find(query, flow, 0, steps)
        {
            return Err(Outcome::Refuted(found));
        }
        let unbounded = || undecided(budget, Some("no bounds were found for the starts".into()));
        let (faces, within) = starts::faces(&carrier).ok_or_else(unbounded)?;
        let start = carrier.stepper.start(&faces).ok_or_else(unbounded)?;
        let method = match &flow.tubes {
            Some(tubes) => Method::Sieve(Sieve::new(tubes, start).into()),
            None if flow.schedule.is_empty() => Method::Rounds(Rounds::new(&carrier, start).into()),
            None => Method::Decoys,
        };
        Ok(Self { memory, faces, within, method }.into())
    }
}

/// `obstacle` is what no more work would get past.
fn undecided(budget: &Budget, obstacle: Option<String>) -> Outcome {
    let otherwise = obstacle.map_or(Reason::Nodes, Reason::Recurrence);
    Outcome::Undecided(Reason::to_stop(budget).unwrap_or(otherwise))
}

/// `decide` settles the ordinary queries that serve as lemmas.
pub(crate) fn derive(
    query: &Query,
    flow: &Flow,
    budget: &Budget,
    decide: Decide,
    progress: &mut Progress,
) -> Outcome {
    let begun =
        match progress.begun.take().map_or_else(|| Begun::new(query, flow, budget, decide), Ok) {
            Ok(begun) => progress.begun.insert(begun),
            Err(outcome) => return outcome,
        };
    let Begun { memory, faces, within, method } = &mut **begun;
    let carrier = Carrier::new(flow, budget, decide, memory);
    let found = in_pool(budget.threads, || match method {
        Method::Rounds(rounds) => rounds.go_on(&carrier).map(Ok),
        Method::Sieve(sieve) => sieve.go_on(&carrier, query),
        Method::Decoys => {
            let route =
                decoys::route(&carrier, carrier.stepper.start(faces)?, progress.guide.as_ref())?;
            Some(Ok((route, Cells::new())))
        }
    });
    let moves = match found.flatten() {
        Some(Ok((route, cells))) => route::written(&route, &cells),
        Some(Err(run)) => return Outcome::Refuted(run),
        None => return undecided(budget, method.obstacle()),
    };
    let faces: Vec<String> = faces.iter().map(|it| route::written_face(it, ';')).collect();
    Outcome::Proved(Derivation(format!(
        "within {}\n{}lemma within\n{}{}",
        faces.join(" "),
        moves,
        within.0,
        carrier.written_lemmas(),
    )))
}
