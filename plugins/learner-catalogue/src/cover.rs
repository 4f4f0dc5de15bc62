//! Covers secret runs with decoys, the worst served first, while an adversary looks for more.
//!
//! Distances are shares of δ.

use opacert_leak::{Imitation, Imitator, Trace};
use opacert_model::{Catalogue, Problem};
use opacert_synthesis::Meter;

const SAMPLES: usize = 600;
/// The distances within which runs may be covered. The first is taken at which the samples have few clusters.
const RADII: [f64; 4] = [0.4, 0.5, 0.65, 0.8];
const MOST_CLUSTERS: usize = 64;
const MOST_DECOYS: usize = 256;
/// A run that no decoy gets that near to may be further off than it must by this share of its margin.
const SPARE: f64 = 0.1;
/// The adversary gets another round if a run was further off than it may be by this share of its margin.
const LENIENCE: f64 = 0.25;
/// The least margin that is worth a proof's attempt.
const LEAST_MARGIN: f64 = 0.02;
/// The runs whose decoys are weighed in the place of one's own, and their distance from it in radii.
const CENTRES: (usize, f64) = (24, 0.8);
/// In a round the adversary climbs from so many runs, by so many changes each. Each is the worst of so many.
const CLIMBS: (usize, usize, usize) = (48, 60, 4);
/// The work that is booked at a time, in nanoseconds and in the meter's units. One decoy may take several turns' worth.
const BOOKING: (u64, usize) = (1_000_000, 8000);

/// Why there is no catalogue.
pub type Why = &'static str;
const TOO_MANY: Why = "the secret runs differ too much for a few fixed decoys";
const NO_DECOY: Why = "it found no decoy with a margin for one of the secret runs";

pub struct Cover<'a> {
    imitator: Imitator<'a>,
    meter: &'a Meter<'a>,
    booked: u64,
    steps: usize,
    radius: f64,
    decoys: Vec<Imitation>,
    samples: Vec<Sample>,
    /// Runs whose nearest decoy is beyond the radius, with its distance.
    hard: Vec<(Trace, f64)>,
}

#[derive(Clone)]
struct Sample {
    run: Trace,
    /// From the nearest of the decoys, and what that may be.
    distance: f64,
    allowed: f64,
}

impl Sample {
    /// The share of its margin that it has lost.
    fn excess(&self) -> f64 {
        (self.distance - self.allowed) / (1.0 - self.allowed)
    }
}

impl<'a> Cover<'a> {
    pub fn new(problem: &'a Problem, seed: u64, meter: &'a Meter<'a>) -> Result<Self, Why> {
        let mut this = Self {
            imitator: Imitator::new(problem, seed),
            meter,
            booked: 0,
            steps: problem.horizon.unwrap_or(0),
            radius: 0.0,
            decoys: Vec::new(),
            samples: Vec::new(),
            hard: Vec::new(),
        };
        let mut runs = Vec::new();
        for _ in 0..SAMPLES {
            runs.extend(this.imitator.draw(None, this.steps));
            this.book()?;
        }
        (!runs.is_empty()).then_some(()).ok_or("found no secret start to simulate from")?;
        this.radius =
            RADII.into_iter().find(|it| this.has_few_clusters(&runs, *it)).ok_or(TOO_MANY)?;
        this.samples = runs.into_iter().map(|run| this.measured(run)).collect();
        Ok(this)
    }

    /// Takes in the secret run with that start and those inputs.
    pub fn add(&mut self, plan: &Trace) {
        self.samples.extend(self.imitator.secret_run(plan).map(|run| self.measured(run)));
    }

    /// Decoys for all runs that the adversary finds, and the greatest distance that they leave.
    pub fn complete(&mut self) -> Result<(Catalogue, f64), Why> {
        let mut is_beaten = true;
        while is_beaten {
            is_beaten = self.decoys.is_empty();
            if !is_beaten {
                self.attack()?;
            }
            while let Some(worst) = self.worst_served() {
                let before = self.samples[worst].distance;
                self.serve(worst)?;
                let allowed = self.samples[worst].allowed;
                is_beaten |= before - allowed > LENIENCE * (1.0 - allowed);
            }
            self.drop_needless();
        }
        let decoys = self.decoys.iter().map(|it| it.run.clone()).collect();
        Ok((Catalogue { decoys }, self.samples.iter().map(|it| it.distance).fold(0.0, f64::max)))
    }

    fn is_within(&self, outputs: &[Vec<f64>], run: &Trace, most: f64) -> bool {
        self.imitator.distance(outputs, run, most) <= most
    }

    /// Whether a few of the runs would cover all of them, if they could be decoys themselves.
    fn has_few_clusters(&self, runs: &[Trace], radius: f64) -> bool {
        let mut centres: Vec<&Trace> = Vec::new();
        runs.iter().all(|run| {
            let is_new = !centres.iter().any(|it| self.is_within(&it.outputs, run, radius));
            centres.extend(is_new.then_some(run));
            centres.len() <= MOST_CLUSTERS
        })
    }

    fn worst_served(&self) -> Option<usize> {
        let places = (0..self.samples.len()).filter(|it| self.samples[*it].excess() > 0.0);
        places.max_by(|a, b| self.samples[*a].excess().total_cmp(&self.samples[*b].excess()))
    }

    fn measured(&self, run: Trace) -> Sample {
        let nearer = |least: f64, it: &Imitation| {
            least.min(self.imitator.distance(&it.outputs, &run, least))
        };
        let distance = self.decoys.iter().fold(f64::INFINITY, nearer);
        let allowed =
            self.hard.iter().map(|it| self.allowed_beside(it, &run)).fold(self.radius, f64::max);
        Sample { run, distance, allowed }
    }

    /// No decoy gets nearer to a run than to a hard one, less the distance between the two.
    fn allowed_beside(&self, (hard, least): &(Trace, f64), run: &Trace) -> f64 {
        let allowed = least + SPARE * (1.0 - least);
        allowed - self.imitator.distance(&run.outputs, hard, allowed - self.radius)
    }

    /// Adds a decoy for one of the samples: that of a neighbour with more to cover, if it will do.
    fn serve(&mut self, place: usize) -> Result<(), Why> {
        (self.decoys.len().max(self.hard.len()) < MOST_DECOYS).then_some(()).ok_or(TOO_MANY)?;
        let (own, centre) = (self.samples[place].clone(), self.centre_for(place).clone());
        let shared = (centre != own.run).then(|| self.imitator.imitate(&centre, 1.0)).flatten();
        let shared = shared.filter(|it| self.is_within(&it.outputs, &own.run, own.allowed));
        let decoy = shared.or_else(|| self.imitator.imitate(&own.run, 1.0 - LEAST_MARGIN));
        let found =
            decoy.iter().map(|it| self.imitator.distance(&it.outputs, &own.run, own.distance));
        let least = found.fold(own.distance, f64::min);
        (least < 1.0 - LEAST_MARGIN).then_some(()).ok_or(NO_DECOY)?;
        let hard = (least > own.allowed).then_some((own.run, least));
        let mut samples = std::mem::take(&mut self.samples);
        for Sample { run, distance, allowed } in &mut samples {
            *allowed = hard.iter().map(|it| self.allowed_beside(it, run)).fold(*allowed, f64::max);
            let added = decoy.iter().map(|it| self.imitator.distance(&it.outputs, run, *distance));
            *distance = added.fold(*distance, f64::min);
        }
        self.samples = samples;
        self.hard.extend(hard);
        self.decoys.extend(decoy);
        self.book()
    }

    /// Of the runs near a sample, that which has the most of the ill served within the radius.
    fn centre_for(&self, place: usize) -> &Trace {
        let (own, runs) = (&self.samples[place].run, self.samples.iter().map(|it| &it.run));
        let near = runs.filter(|it| self.is_within(&it.outputs, own, CENTRES.1 * self.radius));
        let waiting = || self.samples.iter().filter(|it| it.excess() > 0.0);
        let gain = |centre: &&Trace| {
            waiting().filter(|it| self.is_within(&centre.outputs, &it.run, self.radius)).count()
        };
        near.take(CENTRES.0).chain([own]).max_by_key(gain).unwrap_or(own)
    }

    /// Each decoy adds to the cases of a proof.
    fn drop_needless(&mut self) {
        let served = |decoy: &Imitation| -> Vec<usize> {
            let samples = self.samples.iter().enumerate();
            samples
                .filter(|(_, it)| self.is_within(&decoy.outputs, &it.run, it.allowed))
                .map(|it| it.0)
                .collect()
        };
        let served: Vec<Vec<usize>> = self.decoys.iter().map(served).collect();
        let mut counts = vec![0; self.samples.len()];
        served.iter().flatten().for_each(|sample| counts[*sample] += 1);
        let mut served = served.iter();
        self.decoys.retain(|_| {
            let own = served.next().expect("each decoy has its samples");
            let is_needed = own.iter().any(|sample| counts[*sample] == 1);
            own.iter().filter(|_| !is_needed).for_each(|sample| counts[*sample] -= 1);
            is_needed
        });
        let samples = std::mem::take(&mut self.samples).into_iter();
        self.samples = samples.map(|it| self.measured(it.run)).collect();
    }

    /// Changes runs at random for as long as that leaves them worse served.
    fn attack(&mut self) -> Result<(), Why> {
        let before = self.samples.len();
        for _ in 0..CLIMBS.0 {
            let rivals = [(); CLIMBS.2].map(|()| &self.samples[self.imitator.rng.usize(..before)]);
            let worst = rivals.into_iter().max_by(|a, b| a.excess().total_cmp(&b.excess()));
            let mut worst = worst.expect("there are rivals").clone();
            for _ in 0..CLIMBS.1 {
                let changed =
                    self.imitator.draw(Some(&worst.run), self.steps).map(|it| self.measured(it));
                worst = changed.filter(|it| it.excess() >= worst.excess()).unwrap_or(worst);
            }
            self.samples.extend(Some(worst).filter(|it| it.excess() > 0.0));
            self.book()?;
        }
        Ok(())
    }

    fn book(&mut self) -> Result<(), Why> {
        while self.booked + BOOKING.0 <= self.imitator.work() {
            self.booked += BOOKING.0;
            self.meter.spend(BOOKING.1);
        }
        if self.meter.is_up() { Err("it was stopped") } else { Ok(()) }
    }
}
