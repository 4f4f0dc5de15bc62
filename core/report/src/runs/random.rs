//! Random secret runs in short exact numbers. Inputs are held for a while and are often extreme,
//! which tries a decoy harder than noise does.

use fastrand::Rng;
use opacert_model::{Cond, Rational};
use opacert_numeric::Sampler;
use opacert_plant::{ExactPlant, Trace, exact_point, extent, floats, secret_starts};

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
    plant: &'a ExactPlant<'a>,
    starts: Sampler,
    inputs: Sampler,
    rng: Rng,
}

impl<'a> Draw<'a> {
    pub fn new(plant: &'a ExactPlant<'a>, seed: u64) -> Self {
        let inputs = Sampler::new(&plant.it.graph, &plant.it.variables, plant.step.input_allowed);
        Self { plant, starts: secret_starts(plant.it.problem), inputs, rng: Rng::with_seed(seed) }
    }

    fn start(&mut self) -> Option<Vec<Rational>> {
        (0..START_ATTEMPTS).find_map(|_| {
            let point = self.starts.sample(&mut self.rng, 0.0)?;
            self.rounded_within(self.plant.secret_start, &[], &point)
        })
    }

    /// A start near the middle of the set, or just any if the middle is no start.
    pub fn central_start(&mut self) -> Option<Vec<Rational>> {
        let samples: Vec<_> =
            (0..START_ATTEMPTS).filter_map(|_| self.starts.sample(&mut self.rng, 0.9)).collect();
        let sides = (0..samples.first()?.len()).map(|at| extent(samples.iter().map(|it| it[at])));
        let middle: Vec<f64> = sides.map(|(low, high)| low.midpoint(high)).collect();
        self.rounded_within(self.plant.secret_start, &[], &middle).or_else(|| self.start())
    }

    /// The longest of a few runs of at most so many steps.
    pub fn run(&mut self, start: Option<&[Rational]>, steps: usize) -> Option<Trace<Rational>> {
        let (plant, mut runs) = (self.plant, Vec::<Trace<_>>::new());
        while runs.len() < RUN_ATTEMPTS && runs.last().is_none_or(|run| run.steps() < steps) {
            let start = start.map(<[_]>::to_vec).or_else(|| self.start())?;
            runs.push(plant.run(start, |run| (run.steps() < steps).then(|| self.input(run))?));
        }
        runs.into_iter().max_by_key(Trace::steps)
    }

    /// One with which the run can go on.
    fn input(&mut self, run: &Trace<Rational>) -> Option<Vec<Rational>> {
        let (plant, state) = (self.plant, run.last());
        let mut kept = run.inputs.last().filter(|_| self.rng.f64() < KEEP_INPUT).cloned();
        (0..INPUT_ATTEMPTS).find_map(|_| {
            let input = kept.take().or_else(|| {
                let point = self.inputs.sample_with(&mut self.rng, ON_FACE, &floats(state))?;
                self.rounded_within(plant.step.input_allowed, state, &point[state.len()..])
            })?;
            plant.allows(state, &input).then_some(input)
        })
    }

    /// Rounds the rest of a point so that the whole is in the set.
    fn rounded_within(&self, set: Cond, known: &[Rational], rest: &[f64]) -> Option<Vec<Rational>> {
        let variables = &self.plant.it.variables[known.len()..];
        DIGITS.into_iter().find_map(|digits| {
            let rounded = exact_point(variables, rest, digits)?.into_iter().zip(variables);
            let rounded: Vec<_> = rounded.map(|(value, it)| it.range.nearest(value)).collect();
            self.plant.holds(set, &[known, &rounded].concat()).then_some(rounded)
        })
    }
}
