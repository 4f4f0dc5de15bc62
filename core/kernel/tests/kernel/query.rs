//! Queries from text.

use opacert_model::{Instance, Obligation, Query};

/// That `premise` implies `conclusion` where the variables are in `ranges`, such as `x = [0, 1]; y = [0, 2]`.
pub fn query(ranges: &str, premise: &str, conclusion: &str) -> Query {
    let names = ranges.split(';').map(|range| range.split('=').next().unwrap().trim());
    let dynamics: String = names.map(|name| format!("{name} = \"{name}\"\n")).collect();
    let text = format!(
        "delta = 1\n[state]\n{}\n[dynamics]\n{dynamics}[output]\nzero = \"0\"\n\
         [sets]\ninitial = \"{premise}\"\nsecret = \"{conclusion}\"\n",
        ranges.replace(';', "\n"),
    );
    // A problem may not use the decoy's names, so they are put back afterwards.
    let problem = opacert_files::parse_problem(&text.replace("_hat", "_copy"))
        .unwrap_or_else(|error| panic!("{error}\n{text}"));
    let mut it = Instance::new(&problem);
    let x = it.declare(&problem.states, "");
    let premises = [it.in_ranges(&problem.states, &x), it.set(problem.sets.initial, &x)];
    let conclusion = it.set(problem.sets.secret, &x);
    it.variables
        .iter_mut()
        .for_each(|variable| variable.name = variable.name.replace("_copy", "_hat"));
    it.query(Obligation::StepRelated, &premises, conclusion)
}
