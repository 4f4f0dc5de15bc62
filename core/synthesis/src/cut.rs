//! Where to cut the secret starts in two.

use opacert_model::Rational;
use opacert_numeric::decimal::simplest;
use opacert_plant::{Run, extent};

use crate::decoy::plainest_image;
use crate::subproblem::Subproblem;
use crate::tuning::STRICT;

/// A gap between the starts of at least this share of their spread is where they are cut.
const WIDE_GAP: f64 = 0.3;
const BISECTIONS: usize = 9;
const MOST_AIMED_STATES: usize = 3;

/// A state and a value of it, for a set of starts that so many cuts have made. The subproblems differ
/// in their covers. States that tell the secret or are modes take turns, and others follow.
pub fn cut(subproblems: &mut [&mut Subproblem], depth: usize) -> Option<(usize, Rational)> {
    let plant = subproblems.first()?.plant;
    let mut states = plant.telling_states();
    let continuous = states.iter().filter(|state| depth < 2 && !plant.is_discrete(**state));
    if let Some(aimed) =
        continuous.take(MOST_AIMED_STATES).find_map(|state| between_images(subproblems, *state))
    {
        return Some(aimed);
    }
    let subproblem = &*subproblems[0];
    let modes = plant.states().filter(|it| plant.is_discrete(*it) && !states.contains(it));
    states.extend(modes.collect::<Vec<_>>());
    let mut cuts: Vec<_> =
        states.iter().filter_map(|state| cut_across(subproblem, *state)).collect();
    if cuts.is_empty() || depth % 3 == 2 && cuts.len() == 1 {
        let mut others = plant.states().filter(|state| !states.contains(state));
        if let Some(other) = others.find_map(|state| cut_across(subproblem, state)) {
            return Some(other);
        }
    }
    (!cuts.is_empty()).then(|| cuts.swap_remove(depth % cuts.len()))
}

/// A value below which one affine image of the run serves all starts, and above which another does.
fn between_images(subproblems: &mut [&mut Subproblem], state: usize) -> Option<(usize, Rational)> {
    let (least, most) = extent(subproblems[0].first_steps().map(|step| step[state]));
    let mut furthest = |ends: [f64; 2]| {
        let shares =
            subproblems.iter_mut().filter_map(|subproblem| served_share(subproblem, state, ends));
        shares.reduce(f64::max).map(|share| ends[0] + share * (ends[1] - ends[0]))
    };
    let (upper, lower) = (furthest([least, most])?, furthest([most, least])?);
    let third = (upper - lower) / 3.0;
    (third > 0.0).then(|| (state, simplest(lower + third, upper - third)))
}

/// How much of the way from one value of a state to another one image serves, if any and not all.
fn served_share(subproblem: &mut Subproblem, state: usize, [from, to]: [f64; 2]) -> Option<f64> {
    let mut serves = |share: f64| {
        let edge = from + share * (to - from);
        let squeezed = |run: &Run| {
            if run.is_fragment {
                return run.clone();
            }
            let mut start = run.points[0].clone();
            start[state] = start[state].clamp(from.min(edge), from.max(edge));
            Run::starting_at(start)
        };
        let runs = subproblem.runs.iter().map(squeezed).collect();
        plainest_image().tuned_on(subproblem, runs).is_some()
    };
    let halve = |(served, unserved): (f64, f64), _| {
        let middle = 0.5 * (served + unserved);
        if serves(middle) { (middle, unserved) } else { (served, middle) }
    };
    let (served, unserved) = (0..BISECTIONS).fold((0.0, 1.0), halve);
    (served > 0.0 && unserved < 1.0).then_some(served)
}

/// A short value of a state that has starts on both sides: in a wide gap, or else in the middle.
fn cut_across(subproblem: &Subproblem, state: usize) -> Option<(usize, Rational)> {
    let mut values: Vec<f64> = subproblem.first_steps().map(|step| step[state]).collect();
    values.sort_by(f64::total_cmp);
    let (least, most) = (*values.first()?, *values.last()?);
    let widest = values.windows(2).max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])))?;
    let mut runner = subproblem.runner.clone();
    let mut inner = (0..40).filter_map(|_| runner.start(0.0));
    let is_empty = inner.all(|start| start[state] <= widest[0] || start[state] >= widest[1]);
    let (lower, upper) = if is_empty && widest[1] - widest[0] >= WIDE_GAP * (most - least) {
        (widest[0], widest[1])
    } else {
        (least, most)
    };
    let (middle, room) = (0.5 * (lower + upper), 1e-3 * (upper - lower));
    (most - least > STRICT * subproblem.plant.width(state))
        .then(|| (state, simplest(middle - room, middle + room)))
}
