//! Matrices as MATLAB and NumPy write them, whose entries are formulas of the problem's constants.
//!
//! A misread matrix is another system, so a text with two readings is refused.

mod builders;
mod calls;
mod constants;
mod cursor;
mod doubts;
mod evaluate;
mod grid;
mod node;
mod numbers;
mod printout;
mod reader;
mod rows;
mod sheet;
mod slips;
mod terms;
mod token;

pub(crate) use grid::Matrix;
pub(crate) use numbers::Number;
pub(crate) use reader::Reader;
pub(crate) use sheet::is_file_name;
