//! Numbers, enclosures and formulas. The oracle tests also put enclosures and obligations to
//! mpmath and z3.

mod formulas;
mod functions;
mod numbers;

use opacert_model::Rational;

fn number(text: &str) -> Rational {
    text.parse().unwrap()
}
