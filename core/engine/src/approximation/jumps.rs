//! Jumps that the real plant may reach while the model and the reference both stop just short.
//!
//! No error that is measured between those two shows such a jump. The mirror image, on the other
//! side of the real plant, does.

use opacert_model::{
    Cond, Evaluation, Expr, Id, Interval, Node, PRECISION, Problem, Rational, Witness,
};
use opacert_plant::switches;

/// Short of a jump, the mirror image is about as far from the reference as the model is.
const LOPSIDED: i64 = 4;

/// The switches of the outputs and the sets, which every level of a model has alike.
fn own_switches(problem: &Problem) -> Vec<Id> {
    let sets = &problem.sets;
    let sets =
        [sets.state, sets.input, sets.secret, sets.non_secret].into_iter().chain(sets.window);
    let roots = sets.map(|set| set.0).chain(problem.outputs.iter().map(|it| it.value.0));
    switches(&problem.graph, roots).into_iter().collect()
}

/// Whether a switch, a limit on the inputs, or the border of a secret that may arise on the way,
/// depends on a state that has an error.
pub fn may_jump(problem: &Problem, errors: &[f64]) -> bool {
    let (graph, sets) = (&problem.graph, &problem.sets);
    let mut roots = own_switches(problem);
    roots.extend(switches(graph, problem.dynamics.iter().map(|next| next.0)));
    roots.push(sets.input.0);
    if !problem.notion.is_about_the_start() {
        roots.extend([sets.secret.0, sets.non_secret.0]);
    }
    // A state that is only copied or held has no error of its own, and inherits that of others.
    let mut seen = vec![false; errors.len()];
    while !roots.is_empty() {
        let mut states = graph.variables_in(roots);
        states.retain(|it| seen.get_mut(*it).is_some_and(|seen| !std::mem::replace(seen, true)));
        if states.iter().any(|state| errors[*state] != 0.0) {
            return true;
        }
        roots = states.into_iter().map(|state| problem.dynamics[state].0).collect();
    }
    false
}

/// Whether the witness's run meets no jump on the mirror image that it does not on the other two.
pub fn keeps_clear([model, reference, mirror]: [&Problem; 3], witness: &Witness) -> bool {
    let [Some(coarse), Some(fine), Some(mirror)] =
        [model, reference, mirror].map(|it| course(it, witness))
    else {
        return false;
    };
    // How far the model is off: for a state, the most so far.
    let mut errors = vec![Rational::ZERO; fine[0].len()];
    coarse.iter().zip(&fine).zip(&mirror).all(|((coarse, fine), mirror)| {
        coarse.len() == fine.len()
            && errors.iter_mut().enumerate().all(|(at, error)| {
                let so_far = if at < model.states.len() { error.clone() } else { Rational::ZERO };
                *error = coarse[at].hull(&fine[at]).width().max(so_far);
                let allowed = &*error * Rational::from(LOPSIDED) + mirror[at].width();
                mirror[at].hull(&fine[at]).width() <= allowed
            })
    })
}

/// At each step the states, and then the switches as numbers. `None` if a state is undefined.
fn course(problem: &Problem, witness: &Witness) -> Option<Vec<Vec<Interval>>> {
    let points = |values: &[Rational]| Vec::from_iter(values.iter().cloned().map(Interval::point));
    let (switches, mut state, mut course) =
        (own_switches(problem), points(&witness.start), Vec::new());
    for step in 0..=witness.inputs.len() {
        let input = witness.inputs.get(step);
        let next = problem.dynamics.iter().filter(|_| input.is_some());
        let roots: Vec<Id> = next.clone().map(|it| it.0).chain(switches.iter().copied()).collect();
        let at = [state.clone(), input.map(|it| points(it)).unwrap_or_default()].concat();
        let found = Evaluation::new(&problem.graph, &roots, &at, 2 * PRECISION);
        let number = |id: &Id| match problem.graph.node(*id) {
            Node::Apply(..) => found.value(Expr(*id)).cloned().unwrap_or_default(),
            _ => Interval::point(
                found.truth(Cond(*id)).map_or(0, |it| if it { 1 } else { -1 }).into(),
            ),
        };
        course.push(state.into_iter().chain(switches.iter().map(number)).collect());
        state = next.map(|it| found.value(*it).cloned()).collect::<Option<_>>()?;
    }
    Some(course)
}
