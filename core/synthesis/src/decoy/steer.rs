//! Inputs that put the decoy's next state where it is wanted, found by solving the step for them.

use opacert_lp::Form;
use opacert_model::{Expr, Function, Graph, Node, Rational};
use opacert_numeric::Tape;
use opacert_numeric::decimal::simplest;

use super::laws::clamped_by;
use crate::algebra::{range_of, rewrite, rewrite_all, slope_in};
use crate::subproblem::Subproblem;

/// The decoy's inputs are the variables from this one on, while they are unknown.
const UNKNOWN: usize = 1 << 20;
const LONGEST_DELAY: usize = 5;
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
    let mut errors: Vec<Expr> = aspects
        .iter()
        .zip(wanted)
        .map(|(aspect, wanted)| graph.difference(*aspect, wanted))
        .collect();
    let next = rewrite_all(graph, &plant.decoy.next, &plant.as_inputs(&inputs));
    let after = [plant.as_states(&plant.secret.next), plant.as_decoy_states(&next)].concat();
    let mut misses = rewrite_all(graph, &errors, &after);
    // An output that the inputs reach only after some steps is steered by its value that far ahead.
    for (error, miss) in errors.iter_mut().zip(&mut misses).take(aspects.len() - states.len()) {
        for _ in 1..states.len().min(LONGEST_DELAY) {
            if graph
                .variables_in([miss.0])
                .iter()
                .any(|variable| *variable >= UNKNOWN || plant.inputs().contains(variable))
            {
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
    let is_used = inputs
        .iter()
        .enumerate()
        .any(|(index, other)| index != own && graph.variables_in([other.0]).contains(&unknown));
    if saturates && is_used {
        let mut limits: Vec<Expr> =
            subproblem.checks.input.iter().map(|check| check.excess).collect();
        limits.sort_by_key(|limit| graph.variables_in([limit.0]).contains(&input));
        for limit in rewrite_all(graph, &limits, &plant.as_inputs(&inputs)) {
            if graph
                .variables_in([limit.0])
                .iter()
                .all(|variable| *variable < UNKNOWN || *variable == unknown)
            {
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
    let mut tape = Tape::new(&plant.graph, plant.secret.next.iter().map(|next| next.0));
    let (mut effects, mean) = (vec![0.0f64; plant.states().len()], subproblem.mean_step());
    for input in plant.steerable() {
        let [low, high] = [plant.ranges[input].0, plant.ranges[input].1].map(|end| {
            let mut point = mean.clone();
            point[input] = end;
            tape.run(&point).values().collect::<Vec<_>>()
        });
        plant.states().for_each(|state| {
            effects[state] =
                effects[state].max((high[state] - low[state]).abs() / plant.width(state))
        });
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
            && graph.variables_in([atom.0]).last() >= Some(&UNKNOWN)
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
    let mentioned = graph.variables_in([miss.0]);
    let mut options = Vec::new();
    for input in open.iter().copied().filter(|input| mentioned.contains(&(UNKNOWN + input))) {
        let Some(slope) = slope_in(graph, miss, UNKNOWN + input, unsaturated) else { continue };
        let Some(range) = range_of(graph, &[slope.gain], &plant.intervals()).remove(0) else {
            continue;
        };
        options.push((input, slope, range.lower.to_f64(), range.upper.to_f64()));
    }
    let effect = |(input, _, lower, upper): &(usize, _, f64, f64)| {
        (lower + upper).abs() * plant.width(*input)
    };
    let (input, slope, lower, upper) = options
        .into_iter()
        .filter(|option| effect(option) > 0.0)
        .max_by(|a, b| effect(a).total_cmp(&effect(b)))?;
    let gain = if lower > 0.0 || upper < 0.0 {
        slope.gain
    } else {
        let least = LEAST_GAIN * if upper > -lower { upper } else { lower };
        let least = graph.constant(simplest(least - 0.5 * least.abs(), least + 0.5 * least.abs()));
        if upper > -lower {
            graph.max(vec![slope.gain, least])
        } else {
            graph.min(vec![slope.gain, least])
        }
    };
    let wanted = graph.scaled(-Rational::ONE, slope.rest);
    let value = graph.quotient(wanted, gain);
    Some((input, rewrite(graph, value, &[])))
}

/// Whether the inputs were solved for with a gain that depends on the decoy's state.
pub fn divides_by_the_decoy(subproblem: &Subproblem, inputs: &[Expr]) -> bool {
    let graph = &subproblem.graph;
    graph.reachable(inputs.iter().map(|input| input.0)).into_iter().any(|id| {
matches!(graph.node(id), Node::Apply(Function::Power(exponent), _) if exponent.is_negative())
&& graph.variables_in([id]).iter().any(|variable| subproblem.plant.decoy_states().contains(variable))
})
}
