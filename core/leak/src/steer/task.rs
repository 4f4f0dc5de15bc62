//! What a run is steered toward, and how well it does.

use opacert_plant::{Bounds, Trace};

use crate::run::Pattern;
use crate::system::{Role, Set, System, nearest_piece};
use crate::tuning::WALL_PRICE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// A state or an input.
    Variable(usize),
    Output(usize),
    Probe(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub step: usize,
    pub reading: Reading,
    pub weight: f64,
}

/// A weighted sum of readings along a run, plus a constant.
#[derive(Clone, Debug, Default)]
pub struct Aim {
    pub constant: f64,
    pub terms: Vec<Term>,
}

impl Aim {
    /// One reading, in shares of its range.
    pub fn at(system: &System, step: usize, reading: Reading, sign: f64) -> Self {
        let scale = match reading {
            Reading::Variable(index) => system.domains[index].scale(),
            Reading::Output(index) => system.outputs.free.scales[index],
            Reading::Probe(index) => system.probes.scales[index],
        };
        Self { constant: 0.0, terms: vec![Term { step, reading, weight: sign / scale }] }
    }

    pub fn value(&self, system: &System, run: &Trace) -> f64 {
        let read = |&Term { step, reading, weight }: &Term| {
            let value = match reading {
                Reading::Variable(index) if index < system.states => run.states[step][index],
                Reading::Variable(index) => run.inputs[step][index - system.states],
                Reading::Output(index) => run.outputs[step][index],
                Reading::Probe(index) => system.probes.values(&system.point_of(run, step))[index],
            };
            if value.is_finite() { weight * value } else { 0.0 }
        };
        self.constant + self.terms.iter().map(read).sum::<f64>()
    }
}

/// A decoy's duty to stay near a secret run.
#[derive(Clone, Copy)]
pub struct Follow<'a> {
    pub secret: &'a Trace,
    /// The number of outputs that count, from the first.
    pub watched: usize,
    /// The distance up to which there is no cost.
    pub allowance: f64,
    pub price: f64,
}

#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub system: &'a System,
    pub role: &'a Role,
    pub start: &'a Set,
    /// The region to be in at step `moment`.
    pub mark: &'a Set,
    pub moment: usize,
    pub follow: Option<Follow<'a>>,
    /// The least of these is made large. A run that follows another has at most one.
    pub aims: &'a [Aim],
    pub held: Option<&'a Pattern>,
    /// Whether inputs may lie between their levels.
    pub is_relaxed: bool,
    /// The room to keep from each wall.
    pub inset: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Score {
    pub cost: f64,
    /// The greatest distance from the run that is followed, in shares of the system's reach.
    pub distance: f64,
    pub breach: f64,
}

impl Score {
    pub fn is_allowed(&self) -> bool {
        self.breach == 0.0
    }

    /// The cost, with any run that is not allowed after all that are.
    pub fn rank(&self) -> f64 {
        if self.is_allowed() { self.cost } else { self.cost + WALL_PRICE }
    }
}

#[derive(Clone)]
pub struct Steered {
    pub run: Trace,
    pub score: Score,
    /// For a decoy, how its cost changes with the secret run.
    pub slope: Aim,
}

impl Steered {
    pub fn better(self, other: Self) -> Self {
        if other.score.rank() < self.score.rank() { other } else { self }
    }
}

impl<'a> Task<'a> {
    /// To be a run of the role, in the given pieces of its starts and its marks.
    pub fn new(system: &'a System, role: &'a Role, pieces: (usize, usize), moment: usize) -> Self {
        Self {
            system,
            role,
            start: &role.starts[pieces.0],
            mark: &role.marks[pieces.1],
            moment,
            follow: None,
            aims: &[],
            held: None,
            is_relaxed: false,
            inset: 0.0,
        }
    }

    /// The same, in the pieces that a run is nearest to.
    pub fn around(system: &'a System, role: &'a Role, run: &Trace, moment: usize) -> Self {
        let start = nearest_piece(&role.starts, &run.states[0]).0;
        let mark = nearest_piece(&role.marks, &run.states[moment]).0;
        Self::new(system, role, (start, mark), moment)
    }

    pub fn start_bounds(&self, state: usize) -> Bounds {
        let regions = [self.start, &self.role.stays].into_iter();
        let bounds = regions.chain((self.moment == 0).then_some(self.mark));
        let (lower, upper) = bounds.fold(self.system.domains[state].range, |sofar, region| {
            (sofar.0.max(region.bounds[state].0), sofar.1.min(region.bounds[state].1))
        });
        (lower.min(upper), upper)
    }

    pub fn is_start_free(&self, state: usize) -> bool {
        let (lower, upper) = self.start_bounds(state);
        lower < upper && !self.system.domains[state].is_finite()
    }

    pub fn is_input_free(&self, input: usize) -> bool {
        let system = self.system;
        let variable = system.states + input;
        let (domain, (lower, upper)) = (&system.domains[variable], system.inputs.bounds[variable]);
        lower < upper
            && !(self.follow.is_some() && system.observed[input])
            && (!domain.is_finite() || self.is_relaxed && system.relaxable.contains(&variable))
    }

    /// The run from this start under this rule, once both are within their bounds.
    pub fn perform(
        &self,
        (start, steps): (&[f64], usize),
        mut rule: impl FnMut(usize, &[f64]) -> Vec<f64>,
    ) -> Steered {
        let system = self.system;
        let start = start.iter().zip(&system.domains).enumerate();
        let start =
            start.map(|(at, (value, domain))| domain.nearest(*value, self.start_bounds(at)));
        let input = |step: usize, state: &[f64]| {
            let mut input = rule(step, state);
            for (index, (domain, bounds)) in system.input_domains().enumerate() {
                input[index] = match self.follow {
                    Some(follow) if system.observed[index] => follow.secret.inputs[step][index],
                    _ if self.is_input_free(index) => input[index].max(bounds.0).min(bounds.1),
                    _ => domain.nearest(input[index], bounds),
                };
            }
            input
        };
        let (run, breaches) =
            system.simulate(self.role, (start.collect(), steps), self.held, input);
        Steered { score: self.score(&run, breaches.iter().sum()), run, slope: Aim::default() }
    }

    fn score(&self, run: &Trace, on_the_way: f64) -> Score {
        let system = self.system;
        let breach = on_the_way
            + self.start.breach(&run.states[0])
            + self.mark.breach(&run.states[self.moment]);
        let gained = self.aims.iter().map(|aim| aim.value(system, run)).reduce(f64::min);
        let (mut cost, mut distance) = (WALL_PRICE * breach - gained.unwrap_or(0.0), 0.0);
        if let Some(follow) = self.follow {
            let pairs = run.outputs.iter().zip(&follow.secret.outputs).take(follow.watched);
            distance = pairs.map(|(a, b)| system.distance(a, b)).fold(0.0, f64::max);
            cost += follow.price * distance.max(follow.allowance);
        }
        Score { cost, distance, breach }
    }
}
