//! Chooses the plane in which a barrier is drawn.

use opacert_model::{Certificate, Problem, Rational, Variable};
use opacert_plant::{Domain, ExactPlant, floats};

use super::plane::PairSets;
use crate::{
    Error,
    draw::{Axis, Point},
    error::position,
    runs::{Draw, names},
};

/// A system with more states gets only the slices that tell the most.
const MOST_SLICES: usize = 3;
/// The default view is at most this many times as wide as the band of safe pairs.
const ZOOM: f64 = 8.0;

/// The user's wishes for a figure of the barrier. Names are states, or `NAME_hat` for the decoy's.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub axes: Option<[String; 2]>,
    /// Values for what is on no axis, and for `step`. The rest are those of a typical secret
    /// start and its decoy.
    pub slice: Vec<(String, Rational)>,
    /// What an axis spans.
    pub ranges: Vec<(String, [Rational; 2])>,
}

pub(super) struct Slice {
    /// Of the states.
    domains: Vec<Domain>,
    /// The names of a pair's coordinates: the states, then the decoy's.
    pub names: Vec<String>,
    pub along: [usize; 2],
    pub axes: [Axis; 2],
    /// A pair in the plane.
    pub anchor: Vec<f64>,
    pub step: usize,
}

impl Slice {
    /// The pair at a point of the unit square. A mode takes the nearest of its values.
    pub fn pair_at(&self, point: Point) -> Vec<f64> {
        let mut pair = self.anchor.clone();
        for (index, value) in self.along.into_iter().zip(self.in_units(point)) {
            let domain = &self.domains[index % self.domains.len()];
            pair[index] =
                if domain.is_finite() { domain.nearest(value, domain.range) } else { value };
        }
        pair
    }

    pub fn in_units(&self, point: Point) -> Point {
        [0, 1].map(|side| self.axes[side].at(point[side]))
    }

    pub fn is_decoys(&self, side: usize) -> bool {
        self.along[side] >= self.domains.len()
    }
}

pub(super) fn slices(
    problem: &Problem,
    certificate: &Certificate,
    view: &View,
) -> Result<Vec<Slice>, Error> {
    let states = problem.states.as_slice();
    let names = [names(states, ""), names(states, "_hat")].concat();
    let place = |name: &String| position(name, &names, "state of the run or its decoy");
    let (steps, fixed): (Vec<_>, Vec<_>) = view.slice.iter().partition(|(name, _)| name == "step");
    let step = steps.last().map_or(Ok(0), |(_, value)| checked_step(problem, value))?;
    let fixed = fixed.into_iter().map(|(name, value)| {
        let index = place(name)?;
        checked_value(&states[index % states.len()], name, value).map(|value| (index, value))
    });
    let fixed: Vec<_> = fixed.collect::<Result<_, _>>()?;
    let planes = match &view.axes {
        Some([a, b]) if a == b => return Err(Error::BadChoice(format!("both axes are `{a}`"))),
        Some([a, b]) => vec![[place(a)?, place(b)?]],
        None => telling_states(problem).into_iter().map(|i| [i, states.len() + i]).collect(),
    };
    let mut ranges = Vec::new();
    for (name, [low, high]) in &view.ranges {
        let index = place(name)?;
        let (low, high) = (low.to_f64(), high.to_f64());
        let why = if !planes.as_flattened().contains(&index) {
            "is for no axis"
        } else if low > high {
            "must run from low to high"
        } else if !Axis::can_span(low, high) {
            "is too wide or too narrow to draw"
        } else {
            ranges.push((index, Axis::new(name, low, high)));
            continue;
        };
        return Err(Error::BadChoice(format!("the range of `{name}` {why}")));
    }

    let mut sets = PairSets::new(problem, certificate, step);
    let domains = Domain::each(problem, states);
    let anchor = anchor(problem, &mut sets, &fixed);
    let slice = |along: [usize; 2]| {
        let axes = along.map(|index| match ranges.iter().rfind(|range| range.0 == index) {
            Some((_, axis)) => axis.clone(),
            None => {
                let [low, high] = default_range(&domains, index % states.len(), &anchor, &mut sets);
                Axis::new(&names[index], low, high)
            }
        });
        let (domains, names, anchor) = (domains.clone(), names.clone(), anchor.clone());
        Slice { domains, names, along, axes, anchor, step }
    };
    Ok(planes.into_iter().map(slice).collect())
}

fn checked_step(problem: &Problem, value: &Rational) -> Result<usize, Error> {
    let last = problem.horizon.ok_or(Error::BadChoice("`step` needs a horizon".into()))?;
    let step = value.to_integer().and_then(|step| usize::try_from(step).ok());
    step.filter(|&step| step <= last)
        .ok_or_else(|| Error::BadChoice(format!("`step` must be a whole number from 0 to {last}")))
}

fn checked_value(state: &Variable, name: &str, value: &Rational) -> Result<f64, Error> {
    let Variable { range, values, .. } = state;
    match values {
        Some(modes) if !modes.contains(value) => {
            Err(Error::BadChoice(format!("{name} = {value} is none of {modes:?}")))
        }
        _ if range.contains(value) => Ok(value.to_f64()),
        _ => Err(Error::BadChoice(format!("{name} = {value} is outside {range}"))),
    }
}

/// All states of a small system; else one that is observed and one that the secret is about.
fn telling_states(problem: &Problem) -> Vec<usize> {
    let observed = problem.graph.variables_in(problem.outputs.iter().map(|output| output.value.0));
    let secret = problem.graph.variables_in([problem.sets.secret.0]);
    let all: Vec<usize> = (0..problem.states.len()).collect();
    let both = observed.iter().find(|index| secret.contains(index));
    let mut chosen: Vec<usize> = both.or(observed.first()).into_iter().copied().collect();
    let rest = if all.len() <= MOST_SLICES { [secret, all].concat() } else { secret };
    for index in rest.into_iter().chain(observed) {
        if !chosen.contains(&index) && chosen.len() < MOST_SLICES {
            chosen.push(index);
        }
    }
    chosen
}

/// A typical secret start and its decoy, but for what the user fixed. A valid certificate relates
/// the two, so the plane through them meets the related set however thin that is.
fn anchor(problem: &Problem, sets: &mut PairSets, fixed: &[(usize, f64)]) -> Vec<f64> {
    let middle = || Domain::each(problem, &problem.states).iter().map(Domain::middle).collect();
    let start = Draw::new(&ExactPlant::new(problem), 0).central_start();
    let start = start.map_or_else(middle, |start| floats(&start));
    let mut pair = start.repeat(2);
    fixed.iter().for_each(|&(index, value)| pair[index] = value);
    for (index, value) in (start.len()..).zip(sets.decoy_start(&pair)) {
        if value.is_finite() && fixed.iter().all(|given| given.0 != index) {
            pair[index] = value;
        }
    }
    pair
}

/// A state's whole range, unless the band of safe or of related pairs would be too narrow to see.
fn default_range(states: &[Domain], state: usize, anchor: &[f64], sets: &mut PairSets) -> Point {
    let ((low, high), decoy) = (states[state].usual, states.len() + state);
    let reach = |holds: &mut dyn FnMut(&[f64]) -> bool| -> f64 {
        let mut pair = anchor.to_vec();
        let mut towards = |sign: f64| {
            // Much less than a millionth of the range is no band but a line.
            let strides =
                (0..40).map(|halves| (high - low) * 0.5_f64.powf(f64::from(halves) / 2.0));
            let mut strides = strides.filter(|stride| {
                pair[decoy] = anchor[decoy] + sign * stride;
                holds(&pair)
            });
            strides.next().unwrap_or(0.0)
        };
        towards(-1.0) + towards(1.0)
    };
    let band = match reach(&mut |pair| !sets.is_unsafe(pair)) {
        unobserved if unobserved >= high - low => reach(&mut |pair| sets.is_related(pair)),
        band => band,
    };
    let width = ZOOM * band.max((anchor[decoy] - anchor[state]).abs());
    if band == 0.0 || states[state].is_finite() || 2.0 * width > high - low {
        return [low, high];
    }
    let first = (anchor[state].midpoint(anchor[decoy]) - width / 2.0).clamp(low, high - width);
    [first, first + width]
}
