//! Decoys that are the secret run with some variables exchanged or mirrored.

use opacert_model::{Expr, Rational};

use crate::algebra::tape;
use crate::decoy::{Cost, Decoy, Member, Rollout};
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;
use crate::tuning::NOISE;

/// The most arrangements of the states, and of the inputs, that are tried.
const MOST_ARRANGEMENTS: [usize; 2] = [4000, 64];
const TEST_POINTS: usize = 6;

pub fn members(_: &PlantPair) -> Vec<Member> {
    vec![Member::new(super::image::NAME, Cost::High, |subproblem, _| symmetry(subproblem))]
}

/// For each variable in turn, the one whose place in its range it takes, and whether mirrored.
type Arrangement = Vec<(usize, bool)>;

/// Arrangements that move no variable that is `fixed`, by
/// the number of exchanges and mirrorings that make them.
fn arrangements(
    variables: std::ops::Range<usize>,
    fixed: impl Fn(usize) -> bool,
    most: usize,
) -> Vec<Arrangement> {
    let identity: Arrangement = variables.clone().map(|variable| (variable, false)).collect();
    let (mut all, count) = (vec![identity.clone()], identity.len());
    // Turning or reversing a ring takes many exchanges, so those come first.
    if identity.iter().all(|(variable, _)| !fixed(*variable)) {
        for turn in 0..count {
            all.push((0..count).map(|index| identity[(turn + index) % count]).collect());
            all.push((0..count).map(|index| identity[(turn + count - index) % count]).collect());
        }
    }
    let mut seen: rustc_hash::FxHashSet<Arrangement> = all.iter().cloned().collect();
    let movable: Vec<usize> = (0..count).filter(|index| !fixed(variables.start + index)).collect();
    let mut done = 0;
    while done < all.len() && all.len() < most {
        for (&first, &second) in movable.iter().flat_map(|a| movable.iter().map(move |b| (a, b))) {
            let mut next = all[done].clone();
            next.swap(first, second);
            next[first].1 ^= first == second;
            all.extend(seen.insert(next.clone()).then_some(next));
        }
        done += 1;
    }
    all
}

/// The values of the first variables, as they are arranged.
fn applied(plant: &PlantPair, arrangement: &[(usize, bool)], point: &[f64]) -> Vec<f64> {
    let value = |(&(source, mirrored), target): (&(usize, bool), usize)| {
        let (share, (lower, upper)) =
            ((point[source] - plant.ranges[source].0) / plant.width(source), plant.ranges[target]);
        lower + (upper - lower) * if mirrored { 1.0 - share } else { share }
    };
    arrangement.iter().zip(0..).map(value).collect()
}

/// An arrangement that commutes with the step, and follows all the runs.
fn symmetry(subproblem: &mut Subproblem) -> Option<Decoy> {
    let plant = subproblem.plant;
    let mut step = tape(&plant.graph, &plant.secret.next);
    let fragments = subproblem.runs.iter().filter(|run| run.is_fragment).skip(1).step_by(2);
    let tests: Vec<(Vec<f64>, Vec<f64>)> = fragments
        .take(TEST_POINTS)
        .map(|run| (run.points[0].clone(), step.run(&run.points[0]).values().collect()))
        .collect();
    let of_inputs =
        arrangements(plant.inputs(), |input| !plant.is_hidden(input), MOST_ARRANGEMENTS[1]);
    let telling = plant.telling_states();
    for states in arrangements(plant.states(), |_| false, MOST_ARRANGEMENTS[0]) {
        if telling.iter().all(|state| states[*state] == (*state, false)) || subproblem.meter.is_up()
        {
            continue;
        }
        subproblem.meter.spend(of_inputs.len() * states.len() / 2);
        let commutes = |inputs: &&Arrangement| {
            let both = [&states[..], inputs].concat();
            tests.iter().all(|(point, next)| {
                let reached = step.run(&applied(plant, &both, point)).values();
                let mut gaps = reached.zip(applied(plant, &states, next)).enumerate();
                gaps.all(|(state, (a, b))| (a - b).abs() <= NOISE * plant.width(state))
            })
        };
        let Some(inputs) = of_inputs.iter().take(MOST_ARRANGEMENTS[1]).find(commutes) else {
            continue;
        };
        let mut anchor = formulas(subproblem, &[&states[..], inputs].concat());
        let input = anchor.split_off(states.len());
        let decoy = Decoy::anchored_at(anchor, input);
        let mut rollout = Rollout::new(subproblem, &decoy);
        if subproblem.whole_runs().all(|run| rollout.points(run).is_ok()) {
            return Some(decoy);
        }
    }
    None
}

fn formulas(subproblem: &mut Subproblem, arrangement: &[(usize, bool)]) -> Vec<Expr> {
    let formula = |(&(source, mirrored), target): (&(usize, bool), usize)| {
        let [from, to] =
            [source, target].map(|variable| subproblem.plant.variables[variable].interval());
        let stretch =
            if from.as_point().is_some() { Rational::ZERO } else { to.width() / from.width() };
        let slope = if mirrored { -stretch } else { stretch };
        let (value, constant) =
            (subproblem.graph.variable(source), to.middle() - &slope * from.middle());
        subproblem.graph.sum(vec![(slope, value)], constant)
    };
    arrangement.iter().zip(0..).map(formula).collect()
}
