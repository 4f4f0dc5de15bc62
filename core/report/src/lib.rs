//! Shows an outcome: paragraphs and tables, figures as SVG, runs as CSV, and one HTML page that holds it all.
//!
//! All of this illustrates. No verdict rests on it, and it does not judge the evidence that it draws.

pub mod blocks;
mod draw;
mod error;
mod figures;
mod markup;
mod page;
mod runs;
mod sweep_csv;

pub use error::Error;
pub use figures::{Figure, View, course_figure, figures, sweep_figure};
pub use page::{Exhibit, page};
pub use runs::{CsvWriter, Episode, Plan, Script, read_inputs, simulate};
pub use sweep_csv::sweep_csv;
