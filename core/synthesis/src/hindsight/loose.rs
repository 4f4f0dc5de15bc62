//! The step of a range of decoys that differ in one state.

use opacert_model::{Cond, Expr, Graph, Interval, Node, Rational};

use super::narrow::Ends;
use crate::algebra::{choose_all, gain, plus, rewrite, shorten, slope_in};

/// How deeply the `if`s that decide on a slope may be nested.
const DEEPEST_CASE: usize = 4;

/// What `each` makes of a formula, in each case of the `if`s that have one of the variables in a
/// branch but not in the condition.
fn by_cases(
    graph: &mut Graph,
    value: Expr,
    variables: &[usize],
    depth: usize,
    each: &dyn Fn(&mut Graph, Expr) -> Option<Vec<Expr>>,
) -> Option<Vec<Expr>> {
    let moves = |id| graph.variables_in([id]).iter().any(|it| variables.contains(it));
    let fork = |id| match *graph.node(id) {
        Node::If(when, then, otherwise) if moves(id) && !moves(when.0) => {
            Some((Expr(id), when, [then, otherwise]))
        }
        _ => None,
    };
    let fork: Option<(Expr, Cond, [Expr; 2])> =
        graph.reachable([value.0]).into_iter().rev().find_map(fork);
    let Some((whole, when, branches)) = fork else { return each(graph, value) };
    let [then, otherwise] = branches.map(|branch| {
        let value = shorten(graph, &[value], &[(whole, branch)])[0];
        by_cases(graph, value, variables, depth.checked_sub(1)?, each)
    });
    Some(choose_all(graph, when, &then?, &otherwise?))
}

/// The ends that are left if another state has this next value. Where that depends on the loose
/// state's `variable`, only the decoy goes on that comes nearest to what is `wanted`.
pub fn when_read(
    graph: &mut Graph,
    next: Expr,
    variable: usize,
    wanted: Expr,
    ends: Ends,
) -> Option<Ends> {
    let left = |graph: &mut Graph, next: Expr| {
        let gain = gain(graph, next, variable)?;
        if gain.is_zero() {
            return Some(ends.into());
        }
        let rest = slope_in(graph, next, variable, false)?.rest;
        let lack = graph.difference(wanted, rest);
        let exact = graph.scaled(gain.pow(-1), lack);
        Some(vec![graph.clamp(exact, ends[0], ends[1]); 2])
    };
    by_cases(graph, next, &[variable], DEEPEST_CASE, &left)?.try_into().ok()
}

/// The loose state's own step.
pub struct Passage {
    /// The ends of its next values.
    pub reached: Ends,
    /// The value between the present ends, and the input, that lead to a given one of those.
    pub parent: Expr,
    pub input: Expr,
}

impl Passage {
    /// `next` is affine, case by case, in the `variables` of the state and of an input with this
    /// `range`. In the result these two stand for the parent, and for the next value that is given.
    pub fn new(
        graph: &mut Graph,
        next: Expr,
        variables: [usize; 2],
        range: &Interval,
        ends: Ends,
    ) -> Option<Self> {
        let child = graph.variable(variables[1]);
        let least = graph.constant(range.lower.clone());
        let each = |graph: &mut Graph, next: Expr| {
            let [keeps, gain] = variables.map(|variable| gain(graph, next, variable));
            let (keeps, gain) = (keeps.filter(|it| !it.is_negative())?, gain?);
            let (idle, reach) =
                (rewrite(graph, next, &[(variables[1], least)]), &gain * range.width());
            let spread = Interval::between(Rational::ZERO, reach);
            let [lower, upper] =
                [(ends[0], spread.lower), (ends[1], spread.upper)].map(|(end, more)| {
                    let from_the_end = rewrite(graph, idle, &[(variables[0], end)]);
                    plus(graph, from_the_end, more)
                });
            let mut parent = ends[0];
            if !keeps.is_zero() {
                let above = graph.difference(child, lower);
                parent = graph
                    .sum(vec![(Rational::ONE, parent), (keeps.pow(-1), above)], Rational::ZERO);
            }
            if gain.is_zero() {
                return Some(vec![lower, upper, parent, least]);
            }
            let (parent, lack) = (graph.min(vec![parent, ends[1]]), graph.difference(child, idle));
            let input = graph.sum(vec![(gain.pow(-1), lack)], range.lower.clone());
            Some(vec![lower, upper, parent, input])
        };
        let all = by_cases(graph, next, &variables, DEEPEST_CASE, &each)?;
        Some(Self { reached: [all[0], all[1]], parent: all[2], input: all[3] })
    }
}
