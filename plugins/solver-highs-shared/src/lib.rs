//! The built-in HiGHS plugin as a shared library, for programs that do not link it in.

opacert_abi::export!(solver: built_in::Highs);
