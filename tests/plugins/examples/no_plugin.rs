//! A shared library that has nothing to do with opacert.
