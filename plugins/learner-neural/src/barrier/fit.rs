//! One attempt at a barrier: rounds of training and attack, until the attacks find nothing.

use opacert_model::Obligation;

use super::attack::{Attack, Goal};
use super::coordinates::Coordinates;
use super::data::{Kind, Sample, mesh};
use super::descent::Descent;
use super::loss::Term;
use super::{Barrier, Shape};
use crate::context::Context;
use crate::decoy::{DECIMALS, Decoy, reached};
use crate::numbers::pick;
use crate::settings::Settings;
use crate::tuning::HAZARD_TOLERANCE;

const MESH_NODES: usize = 400;
const MOST_REACHED: usize = 1500;
const CLIMBS: usize = 48;
const TRIALS: usize = 10;
/// The attack before a candidate is proposed is so many times larger.
const THOROUGH: usize = 10;
const NEIGHBOURS: usize = 24;
/// The share of the margins that a candidate must keep under attack.
const KEPT_ROOM: f64 = 0.15;
/// Training has stalled after so many rounds in which the loss stayed up.
const PATIENCE: usize = 4;
/// A loss of so many step margins is no reason to grow.
const SLIGHT_LOSS: f64 = 10.0;

pub enum Progress {
    Training,
    /// The weights are rounded, and a thorough attack found nothing.
    Ready,
    /// The loss stays up, and the network may grow no more.
    Stalled,
    /// No barrier can mend this decoy.
    Hopeless,
}

pub struct Fit {
    pub decoy: Decoy,
    pub barrier: Barrier,
    descent: Descent,
    reached: Vec<Vec<f64>>,
    pub rounds: usize,
    /// The loss to beat, and for how many rounds it has stood.
    plateau: (f64, usize),
    /// The neurons that may still be added, and the stalls that are borne after that.
    spare: usize,
    stalls: usize,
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
        let Context { system, pool, settings, rng } = context;
        let mut reached = reached(&mut decoy, pool);
        let mut coordinates = Coordinates::new(system, &decoy, &reached, true);
        if !(may_be_blind && coordinates.errors_suffice(system, &mut decoy, pool, &reached, rng)) {
            coordinates = Coordinates::new(system, &decoy, &reached, false);
        }
        rng.shuffle(&mut reached);
        reached.truncate(MOST_REACHED);
        let shape = shape(coordinates.errors, coordinates.frame.size());
        let barrier = Barrier::new(coordinates, &shape, &reached, rng);
        let spare = shape.spare;
        let mut fit = Self {
            descent: Descent::new(&barrier, together, shape.haste * settings.rate, settings),
            decoy,
            barrier,
            reached,
            rounds: 0,
            plateau: (f64::INFINITY, 0),
            spare,
            stalls: if spare == 0 || together { 12 } else { 2 },
            decimals: 2,
        };
        fit.add_first_samples(context);
        fit
    }

    fn add_first_samples(&mut self, context: &mut Context) {
        for start in &context.pool.starts {
            self.add(Kind::Start, start.clone());
        }
        if !self.descent.trains_decoy() {
            self.reached.clone().into_iter().for_each(|pair| self.add(Kind::Reached, pair));
        }
        for node in mesh(&context.system, MESH_NODES, &mut context.rng) {
            self.add_pair(context, node);
        }
    }

    pub fn loss(&self) -> f64 {
        self.descent.loss
    }

    pub fn round(&mut self, context: &mut Context) -> Progress {
        self.rounds += 1;
        self.descent.round(&mut self.barrier, &mut self.decoy, &context.settings);
        let mut found = self.attack(context, 1);
        if found == Some(0) {
            self.round_weights(&context.settings);
            found = self.attack(context, THOROUGH);
        }
        match found {
            None => Progress::Hopeless,
            Some(0) => Progress::Ready,
            Some(_) => self.watch_loss(context),
        }
    }

    /// Grows the network if the loss has stayed up.
    fn watch_loss(&mut self, context: &mut Context) -> Progress {
        let (loss, slight) = (self.loss(), SLIGHT_LOSS * context.settings.margins[2]);
        self.plateau = match self.plateau {
            _ if loss <= slight => (f64::INFINITY, 0),
            (least, _) if loss < 0.7 * least => (loss, 0),
            (least, rounds) => (least, rounds + 1),
        };
        if self.plateau.1 < PATIENCE {
            return Progress::Training;
        }
        self.plateau = (f64::INFINITY, 0);
        if self.spare == 0 {
            self.stalls = self.stalls.saturating_sub(1);
            return if self.stalls == 0 { Progress::Stalled } else { Progress::Training };
        }
        let added = self.spare.min(2);
        self.spare -= added;

        let terms = self.descent.terms(&self.barrier, &context.settings);
        self.barrier.grow(added, &self.descent.samples, &terms, &mut context.rng);
        self.descent.reset(&self.barrier, &context.settings);
        Progress::Training
    }

    /// Rounds to the fewest places that hardly raise the loss.
    pub fn round_weights(&mut self, settings: &Settings) {
        self.decoy.corrections().for_each(|correction| correction.net.round(DECIMALS));
        let trained = self.barrier.net.clone();
        let worst = |terms: Vec<Term>| terms.iter().map(|term| term.excess).fold(0.0, f64::max);
        let allowed =
            worst(self.descent.terms(&self.barrier, settings)) + 0.2 * settings.margins[2];
        for decimals in 2..=5 {
            (self.barrier.net, self.decimals) = (trained.clone(), decimals);
            self.barrier.net.round(decimals);
            if worst(self.descent.terms(&self.barrier, settings)) <= allowed {
                break;
            }
        }
    }

    /// Takes in a counterexample, its neighbours, and the worst points near them.
    pub fn refuted(&mut self, context: &mut Context, obligation: &str, point: Vec<f64>) {
        if obligation == Obligation::StartRelated.name() {
            let start = &point[..context.system.layout.states];
            context.pool.starts.push(start.to_vec());
            self.add(Kind::Start, start.to_vec());
            for _ in 0..NEIGHBOURS {
                self.add(Kind::Start, context.pool.start_near(start, &mut context.rng));
            }
            return;
        }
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

    fn attacker<'a>(&'a mut self, context: &'a mut Context) -> Attack<'a> {
        let Context { system, pool, settings, rng } = context;
        let (decoy, barrier) = (&mut self.decoy, &mut self.barrier);
        let [_, level, step_room, _] = settings.margins.map(|margin| KEPT_ROOM * margin);
        Attack { system, pool, decoy, barrier, rng, level, step_room }
    }

    /// Adds what the attacks find, and counts the points that lack room. `None` if the decoy
    /// starts where it may not, and cannot learn better.
    fn attack(&mut self, context: &mut Context, effort: usize) -> Option<usize> {
        let start_room = KEPT_ROOM * context.settings.margins[0];
        let mut found = 0;
        for _ in 0..2 * effort {
            let start = pick(&mut context.rng, &context.pool.starts).clone();
            let start = context.pool.fresh_start(&mut context.rng).unwrap_or(start);
            let (pair, value) = self.attacker(context).climb_start(start, 16);
            if value == f64::INFINITY && !self.descent.trains_decoy() {
                return None;
            }
            if value + start_room > 0.0 {
                found += 1;
                self.add(Kind::Start, pair);
            }
        }
        let reached = std::mem::take(&mut self.reached);
        for climb in 0..CLIMBS * effort {
            let Descent { samples, worst, .. } = &self.descent;
            let old = (climb % 4 == 0).then(|| context.rng.choice(worst)).flatten();
            let old = old.map(|index| samples[*index].point.clone());
            let mut attack = self.attacker(context);
            let Some(mut point) = old.or_else(|| attack.scatter(&reached)) else { continue };
            let goal = attack.goal_for(&mut point);
            let Some((point, value)) = attack.climb(point, goal, TRIALS + effort) else {
                continue;
            };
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
        let (is_frozen, hazards) = (!self.descent.trains_decoy(), self.decoy.pair_hazards);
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
        self.descent.samples.extend(sample.is_finite().then_some(sample));
    }
}
