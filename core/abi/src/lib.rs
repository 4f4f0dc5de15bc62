//! All that a plugin for opacert needs: four safe traits and one macro.
//!
//! | trait | is given | answers with |
//! |---|---|---|
//! | [`Dynamics`] | the parameters of a `[model]` table | the system's tables, as TOML |
//! | [`Learner`] | a problem, then counterexamples | certificates |
//! | [`Pwl`] | a function and an interval | breakpoints |
//! | [`Solver`] | a mixed-integer linear program | a dual bound and a point |
//!
//! Implement [`Plugin`] and one of the four, build a `cdylib`, and name the plugin in [`export!`].
//! Plugins run in worker processes. An error or a panic is reported under the plugin's name.
//!
//! ```
//! use opacert_abi::{Dynamics, Expansion, Info, Parameter, Parameters, Plugin, Result, Type};
//!
//! struct Decay;
//!
//! impl Plugin for Decay {
//!     fn info(&self) -> Info {
//!         Info::new("decay", "1.0.0", "One state that shrinks")
//!             .parameter(Parameter::new("rate", Type::Number, "What is left after a step").default(0.9))
//!     }
//! }
//!
//! impl Dynamics for Decay {
//!     fn expand(&self, parameters: &Parameters) -> Result<Expansion> {
//!         let rate: String = parameters.get("rate")?;
//!         Ok(Expansion::new(format!("[dynamics]\nx = \"{rate}*x\"")))
//!     }
//! }
//!
//! opacert_abi::export!(dynamics: Decay);
//! ```

mod adapter;
#[doc(hidden)]
pub mod boundary;
mod dynamics;
mod info;
mod learner;
mod parameters;
mod pwl;
mod quantity;
mod result;
mod solver;
#[doc(hidden)]
pub mod wire;

pub use dynamics::{Approximation, Dynamics, Expansion};
pub use info::{Info, Kind, Parameter, Plugin, Type};
pub use learner::{Counterexample, Feedback, Learner, Proposal, Session, Task};
pub use parameters::{FromValue, Parameters, Value};
pub use pwl::{Curve, Pwl};
pub use quantity::{Quantity, Real};
pub use result::Result;
pub use solver::{Answer, Column, Milp, Row, Solver, Status, Stops};

/// Makes a `cdylib` loadable. Use it once, with every plugin of the library and its kind:
/// `export!(dynamics: Tanks, learner: Mine, pwl: Chebyshev, solver: Other)`.
#[macro_export]
macro_rules! export {
    ($($kind:ident: $plugin:expr),+ $(,)?) => {
        #[doc(hidden)]
        #[unsafe(no_mangle)]
        pub static OPACERT_PLUGINS: $crate::boundary::LibHeader = {
            extern "C" fn endpoints() -> $crate::boundary::Endpoints {
                [$($crate::boundary::Adapter::$kind($plugin)),+].into_iter().collect()
            }
            extern "C" fn root() -> $crate::boundary::RootResult {
                $crate::boundary::root(endpoints)
            }
            $crate::boundary::header(root)
        };
    };
}

/// Registers plugins that are linked into the program, with the syntax of [`export!`].
/// The program must name the crate (`use the_crate as _;`), or the linker leaves it out.
#[macro_export]
macro_rules! built_in {
    ($($kind:ident: $plugin:expr),+ $(,)?) => {
        $($crate::boundary::inventory::submit! {
            $crate::boundary::BuiltIn(|| $crate::boundary::Adapter::$kind($plugin))
        })+
    };
}
