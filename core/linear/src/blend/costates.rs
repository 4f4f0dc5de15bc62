//! The directions in which bounds lose nothing from step to step.
//!
//! The run that takes an output farthest by a given step solves a linear program. Its costates are
//! pₖ = Aᵀ(pₖ₊₁ + the walls times their multipliers), and a bound in each gives the next one's exactly.

use opacert_lp::{Affine, Constraint, Lp, Row, Status};
use opacert_numeric::decimal::simplest;

use super::part::{Part, combined};
use super::reach::Reach;
use crate::tuning::{MOST_SHARP_STEPS, PLAN_COLUMNS};

/// Each term of a direction is rounded by this share of their sum.
const ROUNDING: f64 = 1e-6;
/// A bound is left as it is unless it would gain this share of its output's range.
const WORTHWHILE: f64 = 1e-5;

/// For each of the first steps, the directions that would improve on these bounds on the outputs.
pub fn costates(part: &Part, reach: &mut Reach) -> Vec<Vec<Affine>> {
    let (states, inputs) = (part.states(), part.input_ranges.len());
    let steps = MOST_SHARP_STEPS.min(PLAN_COLUMNS / inputs);
    reach.extend_to(steps);
    let starts = (0..states).map(|at| reach.range(Some(0), &Affine::term(at)));
    let columns: Vec<_> = starts.chain(part.input_ranges.repeat(steps)).collect();
    let (mut lp, one) = (Lp::new(&columns), Row::at_least_zero(Vec::new(), 1.0));
    let mut goals: Vec<Affine> =
        part.outputs.iter().flat_map(|it| [it.clone(), it.negated()]).collect();
    let mut values: Vec<Row> = (0..states).map(|at| Row::offset(at, 0.0)).collect();
    let (mut found, mut walls) = (vec![Vec::new(); steps], Vec::new());
    for step in 1..=steps {
        values.extend((0..inputs).map(|at| Row::offset(states + (step - 1) * inputs + at, 0.0)));
        for limit in &part.input_limits {
            lp.add_row(&combined(limit, &values, &one));
        }
        values = part.next.iter().map(|it| combined(it, &values, &one)).collect();
        let added =
            part.window.iter().map(|it| (lp.add_row(&combined(it, &values, &one)), step, it.row()));
        walls.extend(added);
        // A goal is dropped once a run has reached its wall.
        goals.retain(|goal| {
            let objective = combined(goal, &values, &one);
            if objective.weights.is_empty() || lp.maximize(&objective.weights) != Status::Optimal {
                return !goal.weights.is_empty();
            }
            let (most, (lower, upper)) =
                (objective.value_at(&lp.point()), reach.range(Some(step), goal));
            let gain = WORTHWHILE * (upper - lower);
            if most + gain < upper {
                let mut pushes = vec![Row::default(); step + 1];
                for (constraint, weight) in lp.multipliers(0.0) {
                    let Constraint::Row(row) = constraint else { continue };
                    if let Ok(at) = walls.binary_search_by_key(&row, |it| it.0) {
                        pushes[walls[at].1].add(weight, &walls[at].2);
                    }
                }
                add_costates(part, goal.row(), &pushes, &mut found);
            }
            most + gain < reach.range(None, goal).1
        });
    }
    found
}

/// `pushes` are the walls times their multipliers, at each step up to the goal's.
fn add_costates(part: &Part, mut costate: Row, pushes: &[Row], found: &mut [Vec<Affine>]) {
    let next: Vec<Row> = part.next.iter().map(Affine::row).collect();
    for (directions, push) in found.iter_mut().zip(&pushes[1..]).rev() {
        costate.add(1.0, push);
        let later = std::mem::take(&mut costate);
        later.weights.iter().for_each(|(state, weight)| costate.add(*weight, &next[*state]));
        costate.weights.retain(|(at, _)| *at < part.states());
        let size = costate.span(|at| part.scales[at]);
        let short = |&(at, weight): &(usize, f64)| {
            let (weight, slack) = (weight / size, ROUNDING / part.scales[at]);
            (at, simplest(weight - slack, weight + slack))
        };
        let direction: Affine = costate.weights.iter().map(short).collect();
        if direction.weights.len() > 1 && !directions.contains(&direction) {
            directions.push(direction);
        }
    }
}
