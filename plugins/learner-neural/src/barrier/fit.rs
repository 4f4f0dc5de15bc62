//! One attempt at a barrier: rounds of attack and training, until the attacks find nothing.

use opacert_model::Obligation;

use super::attack::{Attack, Goal};
use super::coordinates::Coordinates;
use super::data::{Kind, Sample, mesh};
use super::loss::{Term, arguments, teach_barrier, teach_decoy, terms};
use super::{Barrier, Shape};
use crate::context::Context;
use crate::decoy::{DECIMALS, Decoy, Trainers, reached};
use crate::network::Trainer;
use crate::numbers::{HAZARD_TOLERANCE, pick};

const MESH_NODES: usize = 400;
const MOST_REACHED: usize = 1500;
const MOST_SAMPLES: usize = 4000;
/// A round's steps are taken on so many samples: those with a loss, or nearest to one.
const WORKING_SAMPLES: usize = 256;
const CLIMBS: usize = 48;
/// The attack before a candidate is proposed is so many times larger.
const THOROUGH: usize = 10;
const NEIGHBOURS: usize = 24;
/// The share of the margins that a candidate must keep under attack.
const KEPT_ROOM: f64 = 0.3;

pub enum Progress {
    Training,
    /// The weights are rounded, and a thorough attack found nothing.
    Ready,
    /// No barrier can mend this decoy.
    Hopeless,
}

pub struct Fit {
    pub decoy: Decoy,
    pub barrier: Barrier,
    trainer: Trainer,
    /// Present while the decoy's networks are trained with the barrier.
    decoy_trainers: Option<Trainers>,
    reached: Vec<Vec<f64>>,
    /// The worst come first, as of the last round.
    samples: Vec<Sample>,
    pub rounds: usize,
    pub loss: f64,
    /// The decimal places to which the barrier is rounded.
    pub decimals: i32,
}

impl Fit {
    /// `shape` is told the number of errors and of all the barrier's arguments. The barrier is
    /// blind to the secret run if that is allowed and seems enough.
    pub fn new(
        context: &mut Context,
        mut decoy: Decoy,
        may_be_blind: bool,
        together: bool,
        shape: impl FnOnce(usize, usize) -> Shape,
    ) -> Self {
        let Context { system, explorer, settings, rng } = context;
        let mut reached = reached(&mut decoy, explorer);
        let mut coordinates = Coordinates::new(system, &decoy, &reached, true);
        if !(may_be_blind
            && coordinates.errors_suffice(system, &mut decoy, explorer, &reached, rng))
        {
            coordinates = Coordinates::new(system, &decoy, &reached, false);
        }
        rng.shuffle(&mut reached);
        reached.truncate(MOST_REACHED);
        let shape = shape(coordinates.errors, coordinates.frame.size());
        let barrier = Barrier::new(coordinates, &shape, &reached, rng);
        let mut fit = Self {
            trainer: Trainer::new(&barrier.net, settings.backend),
            decoy_trainers: together.then(|| Trainers::new(&decoy, settings)),
            decoy,
            barrier,
            reached,
            samples: Vec::new(),
            rounds: 0,
            loss: 0.0,
            decimals: 2,
        };
        fit.add_first_samples(context);
        fit
    }

    fn add_first_samples(&mut self, context: &mut Context) {
        for start in &context.explorer.starts {
            self.add(Kind::Start, start.clone());
        }
        if self.decoy_trainers.is_none() {
            self.reached.clone().into_iter().for_each(|pair| self.add(Kind::Reached, pair));
        }
        for node in mesh(&context.system, MESH_NODES, &mut context.rng) {
            self.add_pair(context, node);
        }
    }

    pub fn round(&mut self, context: &mut Context) -> Progress {
        self.rounds += 1;
        self.train(context);
        let Some(found) = self.attack(context, 1) else { return Progress::Hopeless };
        if found == 0 {
            self.round_weights();
            match self.attack(context, THOROUGH) {
                None => return Progress::Hopeless,
                Some(0) => return Progress::Ready,
                Some(_) => self.decimals = (self.decimals + 1).min(4),
            }
        }
        Progress::Training
    }

    pub fn round_weights(&mut self) {
        self.barrier.net.round(self.decimals);
        self.decoy.corrections().for_each(|correction| correction.net.round(DECIMALS));
    }

    /// Takes in a counterexample, its neighbours, and the worst points near them.
    pub fn refuted(&mut self, context: &mut Context, obligation: &str, point: Vec<f64>) {
        let states = context.system.layout.states;
        if obligation == Obligation::StartRelated.name() {
            context.explorer.starts.push(point[..states].to_vec());
            self.add(Kind::Start, point[..states].to_vec());
            for _ in 0..NEIGHBOURS {
                self.add(
                    Kind::Start,
                    context.explorer.start_near(&point[..states], &mut context.rng),
                );
            }
        } else {
            self.add_pair(context, point.clone());
            for index in 0..NEIGHBOURS {
                let mut attack = self.attacker(context);
                let mut near =
                    attack.neighbour(&point, 0.1 * (index as f64 / NEIGHBOURS as f64).powi(3));
                let goal = attack.goal_for(&mut near);
                let climbed = attack.climb(near.clone(), goal, 16).map(|(point, _)| point);
                climbed.into_iter().chain([near]).for_each(|point| self.add_pair(context, point));
            }
        }
    }

    fn attacker<'a>(&'a mut self, context: &'a mut Context) -> Attack<'a> {
        let Context { system, explorer, settings, rng } = context;
        let (decoy, barrier) = (&mut self.decoy, &mut self.barrier);
        let [_, level, step_room, _] = settings.margins.map(|margin| KEPT_ROOM * margin);
        Attack { system, explorer, decoy, barrier, rng, level, step_room }
    }

    /// Adds what the attacks find, and counts the points that lack room. `None` if the decoy
    /// starts where it may not, and cannot learn better.
    fn attack(&mut self, context: &mut Context, effort: usize) -> Option<usize> {
        let start_room = KEPT_ROOM * context.settings.margins[0];
        let mut found = 0;
        for _ in 0..2 * effort {
            let start = pick(&mut context.rng, &context.explorer.starts).clone();
            let start = context.explorer.fresh_start(&mut context.rng).unwrap_or(start);
            let (pair, value) = self.attacker(context).climb_start(start, 16);
            if value == f64::INFINITY && self.decoy_trainers.is_none() {
                return None;
            }
            if value + start_room > 0.0 {
                found += 1;
                self.add(Kind::Start, pair);
            }
        }
        let reached = std::mem::take(&mut self.reached);
        for climb in 0..CLIMBS * effort {
            let worst = &self.samples[..self.samples.len().min(WORKING_SAMPLES)];
            let old = (climb % 4 == 0).then(|| pick(&mut context.rng, worst).point.clone());
            let mut attack = self.attacker(context);
            let Some(mut point) = old.or_else(|| attack.scatter(&reached)) else { continue };
            let goal = attack.goal_for(&mut point);
            let Some((point, value)) = attack.climb(point, goal, 10) else { continue };
            let lacks_room = value > HAZARD_TOLERANCE;
            if lacks_room || (goal == Goal::Escape && effort == 1) {
                self.add_pair(context, point);
            }
            found += usize::from(lacks_room);
            if found > CLIMBS {
                break;
            }
        }
        self.reached = reached;
        Some(found)
    }

    /// Files a point as unsafe or as a move, or drops it if the obligations do not speak of it.
    fn add_pair(&mut self, context: &mut Context, mut point: Vec<f64>) {
        if !self.decoy.admits(&point, false) {
            return;
        }
        let (is_frozen, hazards) = (self.decoy_trainers.is_none(), self.decoy.pair_hazards);
        let is_unsafe = self.decoy.step.run(&mut point).worst(0..hazards) > HAZARD_TOLERANCE;
        let mut attack = self.attacker(context);
        if is_unsafe || (is_frozen && attack.is_doomed(&point)) {
            self.add(Kind::Unsafe, point);
        } else if attack.can_move(&point) {
            self.add(Kind::Move, point);
        }
    }

    fn add(&mut self, kind: Kind, point: Vec<f64>) {
        let sample = Sample::new(kind, point, &mut self.decoy, &self.barrier.coordinates.frame);
        self.samples.extend(sample.is_finite().then_some(sample));
    }

    fn train(&mut self, context: &mut Context) {
        let settings = &context.settings;
        let rate = settings.rate / (1.0 + self.rounds as f64 / 50.0);
        let steps = if self.decoy_trainers.is_some() { 8 } else { 30 };
        for pass in 0..2 {
            self.sort_samples(context, pass == 0);
            let working = self.samples.len().min(WORKING_SAMPLES);
            let working = &mut self.samples[..working];
            let mut batch = arguments(working, &self.barrier);
            for _ in 0..steps {
                let terms = terms(working, &batch, &self.barrier, settings);
                if terms.iter().all(|term| term.excess <= 0.0) {
                    break;
                }
                teach_barrier(working, &terms, self.barrier.net.outputs(), &mut self.trainer);
                if let Some(trainers) = &mut self.decoy_trainers {
                    for each in working.iter().zip(&terms) {
                        teach_decoy(each, &mut self.barrier, &mut self.decoy, trainers, settings);
                    }
                    trainers.step(&mut self.decoy, 0.2 * rate);
                    let frame = &self.barrier.coordinates.frame;
                    working.iter_mut().for_each(|sample| sample.refresh(&mut self.decoy, frame));
                    batch = arguments(working, &self.barrier);
                }
                self.trainer.step(&mut self.barrier.net, rate);
                self.barrier.project();
            }
        }
    }

    /// Puts the worst samples first, and forgets the easiest if there are too many.
    fn sort_samples(&mut self, context: &Context, refresh: bool) {
        if refresh && self.decoy_trainers.is_some() {
            let frame = &self.barrier.coordinates.frame;
            self.samples.iter_mut().for_each(|sample| sample.refresh(&mut self.decoy, frame));
        }
        let batch = arguments(&self.samples, &self.barrier);
        let terms = terms(&self.samples, &batch, &self.barrier, &context.settings);
        self.loss = terms.iter().map(Term::loss).sum();
        let mut ranked: Vec<(Term, Sample)> =
            terms.into_iter().zip(self.samples.drain(..)).collect();
        ranked.sort_by(|a, b| b.0.excess.total_cmp(&a.0.excess));
        let mut kept = 0;
        let is_kept = |sample: &Sample| {
            kept += 1;
            kept <= MOST_SAMPLES || matches!(sample.kind, Kind::Start | Kind::Reached)
        };
        self.samples = ranked.into_iter().map(|(_, sample)| sample).filter(is_kept).collect();
    }
}
