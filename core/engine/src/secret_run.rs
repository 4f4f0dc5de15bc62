//! Says why a witness is no secret run.

use opacert_model::{Cond, Evaluation, Instance, PRECISION, Problem, Witness};

/// The first thing that is surely wrong with the witness's run, in words.
pub fn secret_run_fault(problem: &Problem, witness: &Witness) -> Option<String> {
    if let Some(horizon) = problem.horizon.filter(|horizon| witness.inputs.len() > *horizon) {
        return Some(format!("the run is longer than the horizon, {horizon}"));
    }
    let (steps, moment) = (witness.inputs.len(), witness.secret_moment(problem));
    if !problem.notion.secret_moments(steps).contains(&moment) {
        return Some(format!("step {moment} is more than `look_back` steps before the run's end"));
    }
    let mut it = Instance::new(problem);
    let states = witness.states(&mut it);
    let mut needs: Vec<(Cond, String)> = Vec::new();
    for (step, state) in states.iter().enumerate() {
        for (variable, value) in problem.states.iter().zip(state) {
            let within = it.in_ranges(std::slice::from_ref(variable), &[*value]);
            needs.push((
                within,
                format!("at step {step}, `{}` is out of its bounds", variable.name),
            ));
        }
        let mut sets = vec![(it.is_state(state), "state set"), (it.in_window(state), "window")];
        sets.extend((step == 0).then(|| (it.set(problem.sets.initial, state), "initial set")));
        if step == moment {
            sets.push((it.set(problem.sets.secret, state), "secret set"));
        }
        let outside = |(set, name)| (set, format!("at step {step}, the run is not in the {name}"));
        needs.extend(sets.into_iter().map(outside));
        if let Some(input) = witness.inputs.get(step) {
            let input = it.constants(input);
            needs.push((
                it.is_input(state, &input),
                format!("the input of step {step} is not allowed"),
            ));
        }
    }
    let roots: Vec<_> = needs.iter().map(|(need, _)| need.0).collect();
    let found = Evaluation::at_point(&it.graph, &roots, &[], PRECISION);
    needs.into_iter().find(|(need, _)| found.truth(*need) == Some(false)).map(|(_, why)| why)
}
