//! Lets a decoy follow a secret run in floats, and differentiates back through it.

use opacert_model::{Expr, Graph, Rational};
use opacert_numeric::{Tape, threshold};
use opacert_plant::{Plant, Run};
use opacert_synthesis::{Check, Meter, PlantPair, rewrite_all, tape};

use crate::decoy::{Decoy, Ground};

/// A wall that is passed by less than this share of its scale is only touched.
const NOISE: f64 = 1e-8;
/// What a wall that is passed by its whole scale weighs, in units of δ.
const PENALTY: f64 = 30.0;
/// The value of a check that is undefined. A decoy that is this far off is followed no further.
const LOST: f64 = 1e9;

/// A check at a step.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Place {
    pub step: usize,
    /// Those of a step come first, and then those of the start.
    pub check: usize,
}

#[derive(Clone, Copy)]
pub struct Peak {
    pub value: f64,
    pub place: Place,
}

/// How a decoy did on one run.
#[derive(Clone, Copy)]
pub struct Score {
    /// The largest distance between the outputs, as a share of δ.
    pub gap: Peak,
    /// How far it went past a wall, or how near it came if negative.
    pub wall: Peak,
}

impl Score {
    /// Below 1 if the decoy has followed the run.
    pub fn cost(&self) -> f64 {
        match self.wall.value > 0.0 {
            true => self.loss().max(1.0 + self.wall.value),
            false => self.gap.value,
        }
    }

    /// What is minimised. Unlike the cost, it does not jump at a wall.
    pub fn loss(&self) -> f64 {
        self.gap.value + PENALTY * self.wall.value.max(0.0)
    }

    /// The checks that make up the loss, with their weights.
    pub fn seeds(&self) -> Vec<(Place, f64)> {
        let wall = (self.wall.value > 0.0).then_some((self.wall.place, PENALTY));
        [(self.gap.place, 1.0)].into_iter().chain(wall).collect()
    }

    pub fn last_step(&self) -> usize {
        self.seeds().iter().map(|(place, _)| place.step).max().unwrap_or(0)
    }
}

pub struct Gradient {
    pub weights: Vec<f64>,
    pub start: Vec<f64>,
    /// Step by step, as far as they have an effect. Empty unless the secret run was asked for.
    pub inputs: Vec<Vec<f64>>,
}

pub struct Rollout<'a> {
    plant: &'a PlantPair,
    meter: &'a Meter<'a>,
    /// The decoy's start, and then its checks.
    start: Tape,
    /// The decoy's next state, and then the checks: of distances, of its state, and of its input.
    step: Tape,
    pub distances: usize,
    first_of_input: usize,
    pub checks_of_step: usize,
    /// Turns each check's excess e into `(e + shift) / scale`.
    scales: Vec<(f64, f64)>,
    /// After the first step each check's value v becomes `(v + clearance) · factor`.
    clearances: Vec<(f64, f64)>,
    /// The plant's variables, and then the weights.
    point: Vec<f64>,
    /// The decoy's states along the last run, one step after another.
    pub states: Vec<f64>,
    work_per_step: usize,
}

impl<'a> Rollout<'a> {
    pub fn new(ground: &Ground<'a>, meter: &'a Meter<'a>, decoy: Decoy) -> Self {
        let (Ground { plant, checks, .. }, Decoy { mut graph, start, input }) = (ground, decoy);
        let problem = &plant.problem;
        let precision = |index: usize| match index / 2 < plant.secret.outputs.len() {
            true => problem.precision_of(index / 2).to_f64(),
            false => problem.delta.to_f64(),
        };
        let distances = checks.distance.iter().enumerate().map(|(at, it)| (*it, precision(at)));
        let (distances, exact): (Vec<_>, Vec<_>) = distances.partition(|(_, within)| *within > 0.0);
        let cover = if plant.masks() { &checks.cover[..] } else { &[] };
        let of_state = exact.iter().map(|(it, _)| it).chain(cover).chain(&checks.state);
        let of_state: Vec<Check> = of_state.filter(|check| !check.is_mode).copied().collect();
        // Plain bounds on the start and on the inputs hold by construction.
        let is_open = |check: &&Check| threshold(&graph, check.excess).is_none();
        let of_start: Vec<Check> = checks.start.iter().filter(is_open).copied().collect();
        let of_input: Vec<Check> = checks
            .input
            .iter()
            .filter(|it| it.strict || !it.is_mode && is_open(it))
            .copied()
            .collect();

        let of_step = distances.iter().map(|(it, _)| it).chain(&of_state).chain(&of_input);
        let excesses: Vec<Expr> = of_step.map(|check| excess(&mut graph, check)).collect();
        let (of_pair, given) = excesses.split_at(distances.len() + of_state.len());
        let steered = plant.as_inputs(&input);
        let [next, given] =
            [&plant.decoy.next, given].map(|it| rewrite_all(&mut graph, it, &steered));
        let step = [&next, of_pair, &given].concat();
        let allowed: Vec<Expr> = of_start.iter().map(|check| check.excess).collect();
        let allowed = rewrite_all(&mut graph, &allowed, &plant.as_decoy_states(&start));
        let walls = of_state.iter().chain(&of_input).chain(&of_start);
        let walls = walls.map(|it| (if it.strict { 0.0 } else { -NOISE * it.scale }, it.scale));
        meter.spend(graph.size());
        Self {
            plant,
            meter,
            start: tape(&graph, &[start, allowed].concat()),
            step: tape(&graph, &step),
            distances: distances.len(),
            first_of_input: of_pair.len(),
            checks_of_step: excesses.len(),
            scales: distances.iter().map(|(_, within)| (*within, *within)).chain(walls).collect(),
            clearances: vec![(0.0, 1.0); excesses.len() + of_start.len()],
            point: vec![0.0; plant.variables.len()],
            states: Vec::new(),
            work_per_step: 1 + graph.reachable(step.iter().map(|it| it.0)).len() / 32,
        }
    }

    pub fn set_weights(&mut self, weights: impl IntoIterator<Item = f64>) {
        self.point.truncate(self.plant.variables.len());
        self.point.extend(weights);
    }

    /// From now on a decoy must stay so far off this wall. Touching it costs at least half of δ.
    pub fn keep_clear(&mut self, check: usize, clearance: f64) {
        self.clearances[check] = (clearance, (0.5 / (PENALTY * clearance)).max(1.0));
    }

    fn clearance(&self, place: Place) -> (f64, f64) {
        if place.step > 0 { self.clearances[place.check] } else { (0.0, 1.0) }
    }

    pub fn score(&mut self, run: &Run) -> Score {
        let none = |value| Peak { value, place: Place::default() };
        let (mut score, distances) =
            (Score { gap: none(0.0), wall: none(f64::MIN) }, self.distances);
        self.follow(run, |place, value| {
            let peak = if place.check < distances { &mut score.gap } else { &mut score.wall };
            if value > peak.value {
                *peak = Peak { value, place };
            }
        });
        score
    }

    /// Shows the value of each check at each step.
    pub fn follow(&mut self, run: &Run, mut visit: impl FnMut(Place, f64)) {
        let size = self.plant.states().len();
        let scaled =
            |excess: f64, (shift, scale): &(f64, f64)| ((excess + shift) / scale).min(LOST);
        self.load(run, 0);
        self.states.clear();
        self.states.extend(self.start.run(&self.point).values().take(size));
        for (check, excess) in (self.checks_of_step..).zip(self.start.values().skip(size)) {
            visit(Place { step: 0, check }, scaled(excess, &self.scales[check]));
        }
        for step in 0..=run.steps() {
            self.run_step(run, step);
            let count = if step < run.steps() { self.checks_of_step } else { self.first_of_input };
            let mut is_lost = false;
            for check in 0..count {
                let value = scaled(self.step.value(size + check), &self.scales[check]);
                is_lost |= value == LOST;
                let place = Place { step, check };
                let (clearance, factor) = self.clearance(place);
                visit(place, (value + clearance) * factor);
            }
            if is_lost {
                break;
            }
            self.states.extend(self.step.values().take(size));
        }
        self.meter.spend(self.work_per_step * self.states.len() / size.max(1));
    }

    fn load(&mut self, run: &Run, step: usize) {
        let secret = &run.points[step];
        self.point[..secret.len()].copy_from_slice(secret);
        self.point[self.plant.step()] = step as f64;
    }

    fn run_step(&mut self, run: &Run, step: usize) {
        self.load(run, step);
        let size = self.plant.states().len();
        self.point[self.plant.decoy_states()].copy_from_slice(&self.states[step * size..][..size]);
        self.step.run(&self.point);
    }

    /// Of a weighted sum of checks along the run that was last followed, by the adjoint method. With
    /// `secret`, the secret run's later states move with its start and its inputs.
    pub fn gradient(
        &mut self,
        run: &Run,
        seeds: &[(Place, f64)],
        mut secret: Option<&mut Plant>,
    ) -> Gradient {
        let (plant, size) = (self.plant, self.plant.states().len());
        let followed = self.states.len() / size.max(1);
        let last = seeds.iter().map(|(place, _)| place.step).max().unwrap_or(0).min(followed - 1);
        let (mut sums, mut inputs) = (vec![0.0; self.point.len()], Vec::new());
        let mut later = vec![0.0; plant.variables.len()];
        let seeds: Vec<_> = seeds
            .iter()
            .map(|(at, by)| (*at, by * self.clearance(*at).1 / self.scales[at.check].1))
            .collect();
        let of_step = self.checks_of_step;
        for step in (0..=last).rev() {
            self.run_step(run, step);
            later.swap_with_slice(&mut sums[..plant.variables.len()]);
            sums[..plant.variables.len()].fill(0.0);
            let here = seeds.iter().filter(|(at, _)| at.step == step && at.check < of_step);
            let here = here.map(|(at, by)| (size + at.check, *by));
            self.step.backward(
                later[plant.decoy_states()].iter().copied().enumerate().chain(here),
                &mut sums,
            );
            if let Some(secret) = &mut secret {
                if step < last {
                    let pulled = secret.pull_back(&run.points[step], &later);
                    sums.iter_mut().zip(pulled).for_each(|(sum, it)| *sum += it);
                }
                inputs.push(sums[plant.inputs()].to_vec());
            }
        }
        let here = seeds.iter().filter(|(at, _)| at.check >= of_step);
        let here = here.map(|(at, by)| (size + at.check - of_step, *by));
        later.copy_from_slice(&sums[..plant.variables.len()]);
        let first = later[plant.decoy_states()].iter().copied().enumerate();
        self.start.run(&self.point).backward(first.chain(here), &mut sums);
        sums.iter_mut().filter(|it| !it.is_finite()).for_each(|it| *it = 0.0);
        inputs.reverse();
        self.meter.spend(3 * self.work_per_step * (last + 1));
        Gradient {
            weights: sums.split_off(plant.variables.len()),
            start: sums[..size].to_vec(),
            inputs,
        }
    }
}

/// A check's excess, which is negative where the check does not apply.
fn excess(graph: &mut Graph, check: &Check) -> Expr {
    let Some(given) = check.given else { return check.excess };
    let room = graph.constant(Rational::from_f64(-check.scale).unwrap_or_default());
    graph.choose(given, check.excess, room)
}
