//! Jumps that the real plant may reach while the model and the reference both stop just short.
//!
//! No error that is measured between those two shows such a jump. The mirror image, on the other
//! side of the real plant, does.

use opacert_model::{
    Cond, Evaluation, Expr, Id, Interval, Node, PRECISION, Problem, Rational, Relation, Witness,
};
use opacert_plant::{exact_point, floats, switches};

use super::accuracy::{StepError, dynamics, raise};
use super::measure::{DIGITS, is_rough};
use super::unseen::RUN_NOISE;

/// Short of a jump, the mirror image is about as far from the reference as the model is.
const LOPSIDED: i64 = 4;

pub const OWN_RUN: &str = "it may carry its run across a switch";

/// The switches of the outputs and the sets, which every level of a model has alike.
fn own_switches(problem: &Problem) -> Vec<Id> {
    let sets = &problem.sets;
    let sets =
        [sets.state, sets.input, sets.secret, sets.non_secret].into_iter().chain(sets.window);
    let roots = sets.map(|set| set.0).chain(problem.outputs.iter().map(|it| it.value.0));
    switches(&problem.graph, roots).into_iter().collect()
}

/// The switches, the limits on the inputs, and the borders of a secret that may arise on the way.
fn borders(problem: &Problem) -> Vec<Id> {
    let (graph, sets) = (&problem.graph, &problem.sets);
    let mut roots = own_switches(problem);
    roots.extend(switches(graph, problem.dynamics.iter().map(|next| next.0)));
    roots.push(sets.input.0);
    if !problem.notion.is_about_the_start() {
        roots.extend([sets.secret.0, sets.non_secret.0]);
    }
    roots
}

/// Whether one of the [`borders`] is an equation in a state that has an error. The real plant may be
/// right on it, with the reference and the mirror image to either side.
pub fn may_lie_between(problem: &Problem, errors: &[f64]) -> bool {
    let graph = &problem.graph;
    let mut equations = graph.reachable(borders(problem));
    equations.retain(|id| matches!(graph.node(*id), Node::Compare(_, Relation::Equal)));
    // What a switch sets has one of a few values, and none between.
    let is_smooth = |next: &Expr| switches(graph, [next.0]).is_empty();
    depend_on_errors(problem, equations, errors, is_smooth)
}

/// Whether one of the [`borders`] depends on a state that has an error.
pub fn may_jump(problem: &Problem, errors: &[f64]) -> bool {
    depend_on_errors(problem, borders(problem), errors, |_| true)
}

/// Only a step that `passes_on` errors is followed back to the states that it reads.
fn depend_on_errors(
    problem: &Problem,
    mut roots: Vec<Id>,
    errors: &[f64],
    passes_on: impl Fn(&Expr) -> bool,
) -> bool {
    let graph = &problem.graph;
    // A state that is only copied or held has no error of its own, and inherits that of others.
    let mut seen = vec![false; errors.len()];
    while !roots.is_empty() {
        let mut states = graph.variables_in(roots);
        states.retain(|it| seen.get_mut(*it).is_some_and(|seen| !std::mem::replace(seen, true)));
        if states.iter().any(|state| errors[*state] != 0.0) {
            return true;
        }
        roots = states
            .iter()
            .map(|it| problem.dynamics[*it])
            .filter(&passes_on)
            .map(|it| it.0)
            .collect();
    }
    false
}

/// Whether each switch that is read at the samples goes one way for all states as near to the
/// reference's run as the model's error so far. A real run may rest right on one, as friction holds
/// a body, while every model chatters or sticks beside it.
pub fn has_room_at_switches(
    [model, reference]: [&Problem; 2],
    witness: &Witness,
    of_a_step: &StepError,
) -> bool {
    let mut roots = own_switches(model);
    for (coarse, fine) in model.dynamics.iter().zip(&reference.dynamics) {
        // One in a derivative is read at each stage, and its jump counts as the step's error.
        let own = switches(&model.graph, [coarse.0]);
        if !own.is_empty() && own.len() >= switches(&reference.graph, [fine.0]).len() {
            roots.extend(own);
        }
    }
    if roots.is_empty() {
        return true;
    }
    let mut tapes = [model, reference].map(dynamics);
    let (start, mut errors) = (floats(&witness.start), of_a_step.unseen.clone());
    let mut states = [start.clone(), start.clone()];
    // Over a kink the two may happen to err alike in one run, so there the usual error counts too.
    let usual =
        |(next, error): (&Expr, &f64)| if is_rough(&model.graph, &[*next]) { *error } else { 0.0 };
    let usual = Vec::from_iter(model.dynamics.iter().zip(&of_a_step.each).map(usual));
    witness.inputs.iter().enumerate().all(|(step, input)| {
        for (state, tape) in states.iter_mut().zip(&mut tapes) {
            *state = tape.run(&[&state[..], &floats(input)].concat()).values().collect();
        }
        let beyond_noise = |(a, b): (&f64, &f64)| ((a - b).abs() - RUN_NOISE * b.abs()).max(0.0);
        raise(&mut errors, states[0].iter().zip(&states[1]).map(beyond_noise));
        let has_moved = |it: usize| states.iter().any(|state| state[it] != start[it]);
        let usual = usual.iter().enumerate();
        raise(&mut errors, usual.map(|(it, error)| if has_moved(it) { *error } else { 0.0 }));
        let input = witness.inputs.get(step + 1).map_or(&[][..], |it| it);
        exact_point(&model.states, &states[1], DIGITS)
            .and_then(|state| are_decided_around(model, &roots, [&state, input], &errors))
            .unwrap_or(false)
    })
}

/// Whether each switch that is decided at the state stays so when that is off by the errors.
fn are_decided_around(
    problem: &Problem,
    switches: &[Id],
    [state, input]: [&[Rational]; 2],
    errors: &[f64],
) -> Option<bool> {
    let point = Vec::from_iter(state.iter().chain(input).cloned().map(Interval::point));
    let mut around = point.clone();
    for (range, error) in around.iter_mut().zip(errors) {
        let error = Rational::from_f64(*error)?;
        *range = range.plus(&Interval::between(-&error, error));
    }
    let [at, near] = [point, around].map(|it| {
        let found = Evaluation::new(&problem.graph, switches, &it, PRECISION);
        Vec::from_iter(switches.iter().map(|id| match problem.graph.node(*id) {
            Node::Apply(..) => found.value(Expr(*id)).is_some_and(|it| it.as_point().is_some()),
            _ => found.truth(Cond(*id)).is_some(),
        }))
    });
    Some(at.into_iter().zip(near).all(|(at, near)| near || !at))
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
