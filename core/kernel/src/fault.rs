//! Why a proof is not accepted.

use opacert_model::Rational;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    #[error("this is not a proof file: it should begin with `opacert-proof 1`")]
    NotAProof,
    #[error("the proof has format version {0}, and this release reads version 1")]
    Version(String),
    #[error("line {0} of the proof is not what its format has there")]
    Layout(usize),
    #[error("the proof is for δ = {proof}, not δ = {problem}")]
    OtherDelta { proof: Rational, problem: Rational },
    #[error("the proof is for another problem or other evidence")]
    OtherClaim,
    #[error("the proof of `{0}` is missing, or ends before a contradiction")]
    Unfinished(String),
    #[error("in the proof of `{query}`, step `{step}` is rejected: {fault}")]
    Step {
        query: String,
        /// The label and the rule.
        step: String,
        fault: Fault,
    },
}

/// What is wrong with one step.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("`{0}` is not defined here")]
    Unknown(String),
    #[error("`{0}` is already defined")]
    Repeated(String),
    #[error("a number or a product is too large")]
    TooLarge,
    #[error("the statement is not a part of the cited conjunction")]
    NotAPart,
    #[error("a cited fact does not rule out any alternative")]
    NotAnAlternative,
    #[error("the cited fact is not a contradiction")]
    NoContradiction,
    #[error("no assumption is open")]
    NothingAssumed,
    #[error("a multiplier is not positive")]
    Multiplier,
    #[error("a term is left over, and has no bound on the side that matters")]
    Unbounded,
    #[error("the weighted sum falls short of the statement")]
    FallsShort,
    #[error("the statement is strict, and the weighted sum is not")]
    NotStrict,
    #[error("the cited facts are not the two halves of an equality")]
    NotAnEquality,
    #[error("the term does not occur in the cited fact")]
    Absent,
    #[error("the cited facts are not bounds on the term's argument")]
    NotABound,
    #[error("a chord's slope is not between 0 and 1")]
    Slope,
    #[error("the function or a derivative has no finite bound on the range")]
    NoEnclosure,
    #[error("the line may cross the function")]
    Crosses,
    #[error("a coordinate that is called conserved or undamped is not")]
    NotConserved,
    #[error("a block does not contract, and there is no horizon")]
    NoContraction,
    #[error("rounding errors have no useful bound in these coordinates")]
    Inaccurate,
    #[error("{0} may reach its limit")]
    Beyond(String),
    #[error("a move may fail what it requires")]
    Unmet,
    #[error("a set is not shown to stay in any one of the tubes")]
    LeavesTubes,
    #[error("a set is not shown to end, or to lie where it is said to")]
    Escapes,
}
