//! What `verify`, `check`, `bound`, `sweep` and `repair` found, as one value: an [`Outcome`].
//!
//! Its serialisation is `result.json` and what `--json` prints; the terminal's text and the HTML
//! page are two more renderings. A field's name is its JSON key, and a flattened field adds its keys
//! to the object around it. Every release reads what an earlier one wrote, so a new field needs a
//! default. An outcome only tells of a verdict: to trust one, replay its proof.

mod claim;
pub mod folder;
mod headline;
mod judgement;
mod outcome;
mod outlook;
mod question;
mod repair;
mod statement;
mod sweep;
mod values;
mod verdict;
pub mod words;

pub use judgement::{
    Approximated, Assurance, Counterexample, Disagreement, Evidence, Formula, Judgement,
    ModelError, Obligation, ObligationStatus, SolverAnswer, SolverStatus, Value,
};
pub use outcome::{
    Answer, Attempt, Bracket, Check, Circumstances, Estimate, Outcome, PaperCondition, Round,
    Status, Validity, Verification,
};
pub use question::{Norm, Notion, Question};
pub use repair::{Change, Influence, Nudge, Ranking, Repair, Tried};
pub use statement::{Grounds, Leak, Statement, Walls};
pub use sweep::{Point, PointStatus, Sweep};
pub use values::{ByName, Exact, Float};
pub use verdict::Verdict;
