//! What the suites are made of.

use std::time::Duration;

use opacert_host::{Error, Stop};

/// Every case is tiny, so a call that takes this long is not going to return.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// From how many points the search for a counterexample starts.
pub const EFFORT: usize = 48;

/// Why a check did not pass.
pub enum Miss {
    Wrong(String),
    NotApplicable(String),
    Host(Error),
}

pub type Checked<T = ()> = Result<T, Miss>;

pub type Suite<S> = [(&'static str, fn(&mut S, Stop) -> Checked)];

impl From<Error> for Miss {
    fn from(error: Error) -> Self {
        Self::Host(error)
    }
}

pub fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(Miss::Wrong(otherwise())) }
}
