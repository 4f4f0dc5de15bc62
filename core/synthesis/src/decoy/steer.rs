//! Inputs that put the decoy's next state where it is wanted, found by solving the step for them.

use opacert_lp::Form;
use opacert_model::{Expr, Function, Graph, Node, Rational};
use opacert_numeric::decimal::simplest;

use super::laws::clamped_by;
use super::mentions;
use crate::algebra::{differences, rewrite, rewrite_all, slope_in, tape};
use crate::subproblem::Subproblem;

/// The decoy's inputs are the variables from this one on, while they are unknown.
pub const UNKNOWN: usize = 1 << 20;
pub const LONGEST_DELAY: usize = 5;
/// A gain that can vanish is kept from zero by about this share of its largest size.
const LEAST_GAIN: f64 = 0.01;

/// What the inputs are spent on first, when they cannot match everything.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Priority {
    Outputs,
    /// The states on which the inputs have the most effect.
    States,
}

#[derive(Clone, Copy)]
pub struct Steering {
    pub priority: Priority,
    /// The share of its distance from the anchor that the decoy keeps over a step.
    pub keep: Option<Expr>,
    /// The inputs will be clamped into their ranges.
    pub saturates: bool,
}

/// Inputs that bring the decoy to its anchor, in as many respects as there are inputs. Inputs that
/// are not needed stay as in `otherwise`.
pub fn steer(
    subproblem: &mut Subproblem,
    anchor: &[Expr],
    steering: Steering,
    otherwise: &[Expr],
) -> Option<Vec<Expr>> {
    let Steering { priority, keep, saturates } = steering;
    let (plant, states) = (subproblem.plant, states_by_effect(subproblem));
    let graph = &mut subproblem.graph;
    let mut open = plant.steerable();
    let unknown_or_given = |(input, given): (usize, &Expr)| {
        if open.contains(&input) { graph.variable(UNKNOWN + input) } else { *given }
    };
    let mut inputs: Vec<Expr> = plant.inputs().zip(otherwise).map(unknown_or_given).collect();

    let outputs = plant.decoy.outputs.iter().filter(|_| priority == Priority::Outputs);
    let aspects: Vec<Expr> =
        outputs.copied().chain(states.iter().map(|state| plant.decoy.state[*state])).collect();
    let wanted = rewrite_all(graph, &aspects, &plant.as_decoy_states(anchor));
    let mut errors = differences(graph, &aspects, &wanted);
    let next = rewrite_all(graph, &plant.decoy.next, &plant.as_inputs(&inputs));
    let after = [plant.as_states(&plant.secret.next), plant.as_decoy_states(&next)].concat();
    let mut misses = rewrite_all(graph, &errors, &after);
    // An output that the inputs reach only after some steps is steered by its value that far ahead.
    for (error, miss) in errors.iter_mut().zip(&mut misses).take(aspects.len() - states.len()) {
        for _ in 1..states.len().min(LONGEST_DELAY) {
            if mentions(graph, *miss, |it| it >= UNKNOWN || plant.inputs().contains(&it)) {
                break;
            }
            (*error, *miss) = (*miss, rewrite(graph, *miss, &after));
        }
    }
    if let Some(keep) = keep {
        for (miss, error) in misses.iter_mut().zip(errors) {
            let kept = graph.product(keep, error);
            *miss = graph.difference(*miss, kept);
        }
    }

    let wanted = open.len();
    while !misses.is_empty() && !open.is_empty() {
        let miss = misses.remove(0);
        let solved = solve(subproblem, miss, &open, false).or_else(|| {
            let is_spent = eliminate(&mut subproblem.graph, miss, &mut misses);
            if is_spent { None } else { solve(subproblem, miss, &open, true) }
        });
        if let Some((input, value)) = solved {
            open.retain(|other| *other != input);
            misses = rewrite_all(&mut subproblem.graph, &misses, &[(UNKNOWN + input, value)]);
            inputs = settle(subproblem, inputs, input, value, saturates);
        }
    }
    let is_steered = open.len() < wanted;
    for input in open {
        inputs =
            settle(subproblem, inputs, input, otherwise[input - plant.inputs().start], saturates);
    }
    is_steered.then_some(inputs)
}

/// Gives an unknown input its value. Those that were solved for earlier matter more: it gives way to
/// keep them within their limits, and they make up for what its own limits take from it.
fn settle(
    subproblem: &mut Subproblem,
    mut inputs: Vec<Expr>,
    input: usize,
    mut value: Expr,
    saturates: bool,
) -> Vec<Expr> {
    let (plant, graph, unknown) = (subproblem.plant, &mut subproblem.graph, UNKNOWN + input);
    let own = input - plant.inputs().start;
    let users = inputs.iter().filter(|other| mentions(graph, **other, |it| it == unknown));
    if saturates && users.count() > 1 {
        let mut limits: Vec<Expr> =
            subproblem.checks.input.iter().map(|check| check.excess).collect();
        limits.sort_by_key(|limit| mentions(graph, *limit, |it| it == input));
        for limit in rewrite_all(graph, &limits, &plant.as_inputs(&inputs)) {
            if !mentions(graph, limit, |it| it >= UNKNOWN && it != unknown) {
                value = clamped_by(graph, value, limit, unknown, &[]);
            }
        }
    }
    inputs[own] = value;
    rewrite_all(graph, &inputs, &[(unknown, value)])
}

/// The states, those first that the steerable inputs move the most for their range.
fn states_by_effect(subproblem: &Subproblem) -> Vec<usize> {
    let plant = subproblem.plant;
    let mut tape = tape(&plant.graph, &plant.secret.next);
    let (mut effects, mean) = (vec![0.0f64; plant.states().len()], subproblem.mean_step());
    for input in plant.steerable() {
        let [low, high] = [plant.ranges[input].0, plant.ranges[input].1].map(|end| {
            let mut point = mean.clone();
            point[input] = end;
            tape.run(&point).values().collect::<Vec<_>>()
        });
        for (state, effect) in effects.iter_mut().enumerate() {
            *effect = effect.max((high[state] - low[state]).abs() / plant.width(state));
        }
    }
    let mut states: Vec<usize> = plant.states().collect();
    states.sort_by(|a, b| effects[*b].total_cmp(&effects[*a]));
    states
}

/// Uses a miss to take a nonlinear term in the inputs out of the later misses, if one has it.
fn eliminate(graph: &mut Graph, miss: Expr, later: &mut [Expr]) -> bool {
    let pivot = Form::of(graph, miss);
    let mut forms: Vec<Form> = later.iter().map(|other| Form::of(graph, *other)).collect();
    let is_shared = |atom: &Expr| {
        !matches!(graph.node(atom.0), Node::Variable(_))
            && mentions(graph, *atom, |it| it >= UNKNOWN)
            && forms.iter().any(|form| form.weights.contains_key(atom) && *form != pivot)
    };
    let Some((atom, weight)) = pivot.weights.iter().find(|(atom, _)| is_shared(atom)) else {
        return false;
    };
    for (form, other) in forms.iter_mut().zip(later) {
        if let Some(factor) = form.weights.get(atom).map(|own| -own / weight) {
            form.add(&factor, &pivot);
            *other = form.build(graph);
        }
    }
    true
}

/// The open input that has the most effect on a miss, and its value that makes the miss zero.
fn solve(
    subproblem: &mut Subproblem,
    miss: Expr,
    open: &[usize],
    unsaturated: bool,
) -> Option<(usize, Expr)> {
    let (plant, graph) = (subproblem.plant, &mut subproblem.graph);
    let options = open.iter().filter_map(|&input| {
        let slope = slope_in(graph, miss, UNKNOWN + input, unsaturated)?;
        let (lower, upper) = plant.range_of(graph, slope.gain)?;
        let effect = (lower + upper).abs() * plant.width(input);
        (effect > 0.0).then_some((effect, input, slope, lower, upper))
    });
    let (_, input, slope, lower, upper) = options.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let mut gain = slope.gain;
    if (lower..=upper).contains(&0.0) {
        let least = LEAST_GAIN * if upper > -lower { upper } else { lower };
        let both = vec![
            gain,
            graph.constant(simplest(least - 0.5 * least.abs(), least + 0.5 * least.abs())),
        ];
        gain = if upper > -lower { graph.max(both) } else { graph.min(both) };
    }
    let wanted = graph.scaled(-Rational::ONE, slope.rest);
    let value = graph.quotient(wanted, gain);
    Some((input, rewrite(graph, value, &[])))
}

/// Whether the inputs were solved for with a gain that depends on the decoy's state.
pub fn divides_by_the_decoy(subproblem: &Subproblem, inputs: &[Expr]) -> bool {
    let (graph, decoy) = (&subproblem.graph, subproblem.plant.decoy_states());
    graph.reachable(inputs.iter().map(|input| input.0)).into_iter().any(|id| match graph.node(id) {
        Node::Apply(Function::Power(n), base) => {
            n.is_negative() && mentions(graph, *base, |it| decoy.contains(&it))
        }
        _ => false,
    })
}
