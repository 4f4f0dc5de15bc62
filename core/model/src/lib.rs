//! What a problem and its evidence mean: exact numbers, formulas, and the obligations as queries.
//!
//! Every verdict rests on this crate. It knows no solver, learner or plugin, and no float takes
//! part in a decision.

#![forbid(unsafe_code)]

mod closed_loop;
mod compose;
mod defined;
mod enclose;
mod evaluate;
mod evidence;
mod finite;
mod flow;
mod flow_queries;
mod function;
mod graph;
mod hindsight;
mod instance;
mod interval;
mod limits;
mod linear;
mod network;
mod obligation;
mod obligations;
mod problem;
mod products;
mod query;
mod rational;
mod tubes;
mod wellformed;

pub use closed_loop::{ClosedLoop, Condition, PairState, Stage};
pub use evaluate::Evaluation;
pub use evidence::{
    Catalogue, Certificate, Enclosure, Estimate, Evidence, FixedRun, Observer, Transient, Weighted,
    Witness,
};
pub use finite::{FiniteSystem, ListedState, Listing, Unlisted};
pub use flow::{Flow, Move, conjuncts};
pub use function::Function;
pub use graph::{Cond, Expr, Graph, Id, Node, Relation};
pub use hindsight::{Hindsight, Label, Memory, Symbols};
pub use instance::Instance;
pub use interval::Interval;
pub use limits::Limits;
pub use linear::{Claim, Corner, Limit, LinearSystem, NotLinear, Recurrence, Vector};
pub use network::{Activation, Layer, Network, Normalization};
pub use obligation::Obligation;
pub use problem::{Named, Norm, Notion, Problem, Sets, Variable};
pub use query::{Counterexample, Query};
pub use rational::{NumberError, Rational};
pub use tubes::Tubes;
pub use wellformed::{Part, Requirement};

/// The bits to which enclosures of irrational values are computed, unless more are asked for.
pub const PRECISION: usize = 80;
