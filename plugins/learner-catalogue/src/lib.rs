//! The `catalogue` learner: lists a few runs, of which one is a decoy for each secret run.

#![forbid(unsafe_code)]

mod cover;

use opacert_abi::{Counterexample, Feedback, Info, Learner, Plugin, Result, Session, Task};
use opacert_leak::Trace;
use opacert_model::{Catalogue, Problem, Variable};
use opacert_synthesis::Assignment;

use crate::cover::Cover;

/// The most catalogues that are proposed. Each after the first mends one that was refuted.
const MOST_OFFERS: usize = 6;

pub struct Cataloguer;

opacert_abi::built_in!(learner: Cataloguer);

impl Plugin for Cataloguer {
    fn features(&self) -> &[&str] {
        opacert_files::FEATURES
    }

    fn info(&self) -> Info {
        let summary = "Lists a few fixed decoys that cover all secret runs between them";
        Info::new("catalogue", env!("CARGO_PKG_VERSION"), summary)
    }
}

impl Learner for Cataloguer {
    fn start(&self, task: &Task) -> Result<Box<dyn Session>> {
        opacert_synthesis::start_with(task, |it| search(it).unwrap_or_else(|why| why))
    }
}

/// Returns why it ended.
fn search(assignment: Assignment) -> std::result::Result<&'static str, &'static str> {
    let Assignment { plant, seed, meter, judge, .. } = assignment;
    let problem = &plant.problem;
    Catalogue::obstacle(problem).map_or(Ok(()), Err)?;
    problem.delta.is_positive().then_some(()).ok_or("fixed decoys need a δ above 0")?;
    meter.progress.borrow_mut().1 = "covering secret runs".into();
    let mut cover = Cover::new(problem, seed, meter)?;
    for _ in 0..MOST_OFFERS {
        let (catalogue, share) = cover.complete()?;
        let note = format!(
            "{} fixed decoys, which need {}% of δ in simulation",
            catalogue.decoys.len(),
            (100.0 * share).ceil()
        );
        let certificate = opacert_files::write_catalogue(problem, &catalogue);
        match judge(certificate, note) {
            None | Some(Feedback::Accepted) => return Ok("its certificate was accepted"),
            Some(Feedback::Refuted(runs)) => {
                runs.iter().filter_map(|it| plan_of(problem, it)).for_each(|it| cover.add(&it));
            }
            Some(Feedback::Undecided(_) | Feedback::None) => break,
        }
    }
    Ok("its decoys cover all simulated runs, but that was not proved")
}

/// The start and the inputs of a run that refutes a catalogue.
fn plan_of(problem: &Problem, run: &Counterexample) -> Option<Trace> {
    let at = |variables: &[Variable], step: usize| -> Option<Vec<f64>> {
        variables.iter().map(|it| run.value(&format!("{}[{step}]", it.name))).collect()
    };
    let inputs = (0..problem.horizon?).map_while(|step| at(&problem.inputs, step)).collect();
    Some(Trace { inputs, ..Trace::starting_at(at(&problem.states, 0)?) })
}
