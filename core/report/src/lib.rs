//! Shows a result: figures as SVG, runs as CSV, and one HTML page that holds it all.
//!
//! All of this illustrates. No verdict rests on it, and it does not judge the evidence that it draws.

mod draw;
mod error;
mod figures;
mod markup;
mod page;
mod runs;

pub use error::Error;
pub use figures::{Bracket, Figure, Round, View, figures, search_figure};
pub use page::{Exhibit, Report, Table, Tone};
pub use runs::{Episode, Plan, Script, read_inputs, simulate, to_csv};
