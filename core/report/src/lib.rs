//! Shows an outcome: paragraphs and tables, figures as SVG, runs as CSV, and one HTML page that holds it all.
//!
//! All of this illustrates. No verdict rests on it, and it does not judge the evidence that it draws.

pub mod blocks;
mod course;
mod draw;
mod error;
mod figures;
mod markup;
mod page;
mod runs;

pub use course::course_figure;
pub use error::Error;
pub use figures::{Figure, View, figures};
pub use page::{Exhibit, page};
pub use runs::{Episode, Plan, Script, read_inputs, simulate, to_csv};
