//! Random secret runs. Inputs are held for a while and are often extreme, which tries a decoy
//! harder than noise does.

use fastrand::Rng;
use opacert_model::{Cond, Rational};
use opacert_numeric::Sampler;

use super::system::{Run, System};

const KEEP_INPUT: f64 = 0.75;
const ON_FACE: f64 = 0.4;
/// Inputs to try at a state before the run is taken to have met a wall.
const INPUT_ATTEMPTS: usize = 20;
/// Runs to try in search of one of the full length.
const RUN_ATTEMPTS: usize = 6;
const START_ATTEMPTS: usize = 100;
/// Short numbers read better. Longer ones are for sets that the short ones miss.
const DIGITS: [usize; 3] = [4, 8, 15];

pub(crate) struct Draw<'a> {
    system: &'a System<'a>,
    starts: Sampler,
    inputs: Sampler,
    rng: Rng,
}

impl<'a> Draw<'a> {
    pub fn new(system: &'a System<'a>, seed: u64) -> Self {
        let (it, states) = (&system.it, &system.it.problem.states);
        Self {
            starts: Sampler::new(&it.graph, states, system.secret_start),
            inputs: Sampler::new(&it.graph, &it.variables, system.allowed),
            rng: Rng::with_seed(seed),
            system,
        }
    }

    pub fn start(&mut self) -> Option<Vec<Rational>> {
        (0..START_ATTEMPTS).find_map(|_| {
            let point = self.starts.sample(&mut self.rng, 0.0)?;
            self.rounded_within(self.system.secret_start, &[], &point)
        })
    }

    /// A start near the middle of the set, or just any if the middle is no start.
    pub fn central_start(&mut self) -> Option<Vec<Rational>> {
        let samples: Vec<_> =
            (0..START_ATTEMPTS).filter_map(|_| self.starts.sample(&mut self.rng, 0.9)).collect();
        let middle = |index: usize| {
            let values = || samples.iter().map(|sample| sample[index]);
            Some(values().reduce(f64::min)?.midpoint(values().reduce(f64::max)?))
        };
        let middle: Option<Vec<f64>> =
            (0..self.system.it.problem.states.len()).map(middle).collect();
        self.rounded_within(self.system.secret_start, &[], &middle?).or_else(|| self.start())
    }

    /// The longest of a few runs of at most so many steps.
    pub fn run(&mut self, start: Option<&[Rational]>, steps: usize) -> Option<Run> {
        let mut longest: Option<Run> = None;
        for _ in 0..RUN_ATTEMPTS {
            let mut run = Run::starting_at(start.map(<[_]>::to_vec).or_else(|| self.start())?);
            while run.inputs.len() < steps && self.extend(&mut run).is_some() {}
            if run.inputs.len() == steps {
                return Some(run);
            }
            longest = longest.into_iter().chain([run]).max_by_key(|run| run.inputs.len());
        }
        longest.map(|run| {
            let step = run.inputs.len();
            Run {
                ended: Some(format!("ends at step {step}: no input that was tried lets it go on")),
                ..run
            }
        })
    }

    fn extend(&mut self, run: &mut Run) -> Option<()> {
        let mut kept = run.inputs.last().filter(|_| self.rng.f64() < KEEP_INPUT).cloned();
        let (input, next) = (0..INPUT_ATTEMPTS).find_map(|_| {
            let input = kept.take().or_else(|| self.input(run.last()))?;
            let next = self.system.step(run.last(), &input).ok()?;
            Some((input, next))
        })?;
        run.push(input, next);
        Some(())
    }

    fn input(&mut self, state: &[Rational]) -> Option<Vec<Rational>> {
        let given: Vec<f64> = state.iter().map(Rational::to_f64).collect();
        let point = self.inputs.sample_with(&mut self.rng, ON_FACE, &given)?;
        self.rounded_within(self.system.allowed, state, &point[state.len()..])
    }

    /// Rounds the rest of a point so that the whole is in the set.
    fn rounded_within(&self, set: Cond, known: &[Rational], rest: &[f64]) -> Option<Vec<Rational>> {
        let variables = &self.system.it.variables[known.len()..];
        DIGITS.into_iter().find_map(|digits| {
            let round = |(&value, variable): (&f64, &opacert_model::Variable)| {
                let range = &variable.range;
                let rounded = Rational::from_f64_rounded(value, digits)?;
                Some(rounded.clamp(range.lower.clone(), range.upper.clone()))
            };
            let rounded: Vec<_> = rest.iter().zip(variables).map(round).collect::<Option<_>>()?;
            self.system.holds(set, &[known, &rounded].concat()).then_some(rounded)
        })
    }
}
