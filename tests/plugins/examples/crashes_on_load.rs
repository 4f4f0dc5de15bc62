//! A library that ends the process before it hands over any plugin.

use opacert_solver_highs::Highs;

fn never() -> Highs {
    std::process::abort()
}

opacert_abi::export!(solver: never());
