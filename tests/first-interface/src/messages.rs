//! Every message of the first interface. Postcard knows fields by position, so tuples will do.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Reply<T> {
    Done(T),
    Refused(String),
    Panicked(String),
    Unsupported,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Kind {
    Dynamics,
    Learner,
    Pwl,
    Solver,
}

#[derive(Serialize, Deserialize)]
pub enum Type {
    Boolean,
    Integer,
    Number,
    Text,
    Choice(Vec<String>),
    List,
    Table,
    Any,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Value {
    Boolean(bool),
    Number(String),
    Text(String),
    List(Vec<Value>),
    Table(Parameters),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Feedback {
    None,
    /// Obligation, point and violation.
    Refuted(Vec<(String, Point, f64)>),
    Undecided(Vec<String>),
    Accepted,
}

#[derive(Serialize, Deserialize)]
pub enum Proposal {
    /// Certificate, loss and note.
    Candidate(String, f64, String),
    Working(f64, String),
    GaveUp(String),
}

#[derive(Serialize, Deserialize)]
pub enum Status {
    Optimal,
    Infeasible,
    SolutionAbove,
    BoundBelow,
    TimeLimit,
    Unknown,
}

pub type Point = Vec<(String, f64)>;
pub type Parameters = Vec<(String, Value)>;
/// Name, type, help, whether it is required, and default.
pub type Parameter = (String, Type, String, bool, Option<Value>);
/// Name, version, summary and parameters.
pub type Info = (String, String, String, Vec<Parameter>);
/// The last is the underlying solver.
pub type Description = (Kind, Info, Option<String>);
/// TOML and note.
pub type Expansion = (String, Option<String>);
/// Problem, settings, seed and a certificate to start from.
pub type Task = (String, Parameters, u64, Option<String>);
/// Function, exponent, low, high and error.
pub type Curve = (String, Option<f64>, f64, f64, Option<f64>);
/// Low, high, whether it is an integer, and objective.
pub type Column = (f64, f64, bool, f64);
/// Terms, low and high.
pub type Row = (Vec<(usize, f64)>, f64, f64);
pub type Milp = (Vec<Column>, Vec<Row>);
/// Seconds, a solution above, and a bound below.
pub type Stops = (f64, Option<f64>, Option<f64>);
/// The bound and the incumbent.
pub type Answer = (Status, f64, Option<Vec<f64>>);
