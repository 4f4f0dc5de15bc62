//! The figures, each a whole SVG document with a caption.

mod barrier;
mod course;
mod figure;
mod outputs;
mod plane;
mod slice;
mod sweep;
mod transient;

pub use course::course_figure;
pub use figure::Figure;
use opacert_model::{Certificate, Evidence, Problem};
pub use slice::View;
pub use sweep::sweep_figure;

use crate::{Error, Plan, runs::sketch};

/// A certificate's barrier, over the slice that is asked for or a few telling ones, or its transient; the distance
/// between the plan's runs and their decoys; and each output along one of those runs.
/// The most telling come first.
pub fn figures(
    problem: &Problem,
    evidence: &Evidence,
    view: &View,
    plan: &Plan,
) -> Result<Vec<Figure>, Error> {
    let mut all = Vec::new();
    if let Evidence::Certificate(Certificate { transient: Some(it), .. }) = evidence {
        all.extend(transient::figure(problem, it));
    } else if let Evidence::Certificate(certificate) = evidence {
        let slices = slice::slices(problem, certificate, view)?;
        all.extend(slices.iter().map(|slice| barrier::figure(problem, certificate, slice)));
    }
    match sketch(problem, evidence, plan) {
        // Starts such as x² = 2 have no rational point, but the barrier can still be seen.
        Err(Error::NoStart) if !all.is_empty() && plan.inputs.is_none() => {}
        episodes => {
            let mut runs = outputs::figures(problem, evidence, &episodes?);
            let other_outputs = runs.split_off(runs.len().min(2));
            let other_slices = all.split_off(all.len().min(1));
            all.extend([runs, other_slices, other_outputs].concat());
        }
    }
    Ok(all)
}
