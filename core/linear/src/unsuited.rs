//! Why the method does not apply.

use opacert_model::NotLinear;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsuited {
    #[error(transparent)]
    Plant(#[from] NotLinear),
    #[error("its starts are not a few bounded polyhedra")]
    Starts,
    #[error(
        "it has a mode that does not decay, and is neither a conserved quantity nor a pair of states that oscillate"
    )]
    Unsettled,
    #[error("its modes could not be separated in floating point")]
    Numerics,
}
