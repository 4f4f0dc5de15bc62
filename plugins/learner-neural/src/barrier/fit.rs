//! One attempt at a barrier: rounds of training and attack, until the attacks find nothing.

use opacert_model::Obligation;
use opacert_plant::Run;
use opacert_synthesis::{Call, PlantPair, Refutation, Runner, Solution};

use super::Barrier;
use super::attack::{Attack, Goal};
use super::coordinates::Coordinates;
use super::data::{Kind, Sample};
use super::descent::Descent;
use super::loss::Term;
use super::shape::Try;
use crate::numbers::greatest;
use crate::pair::PairSystem;
use crate::settings::Settings;
use crate::tuning::HAZARD_TOLERANCE;

const STARTS: usize = 256;
/// How often a start's coordinates are at an end of their range, for one start after another.
const ON_FACE: [f64; 3] = [0.3, 0.7, 1.0];
/// So many random nodes of a mesh over all pairs and inputs, with so many steps along each axis.
const MESH: (usize, u8) = (400, 4);
const MOST_REACHED: usize = 1500;
const CLIMBS: usize = 48;
const TRIALS: usize = 10;
/// An attack on the starts takes the worst of so many.
const START_TRIALS: usize = 16;
/// The attack before a candidate is proposed is so many times larger.
const THOROUGH: usize = 10;
const NEIGHBOURS: usize = 24;
/// The share of the margins that a candidate must keep under attack.
const KEPT_ROOM: f64 = 0.15;
/// Training has stalled after so many rounds in which the loss stayed up.
const PATIENCE: usize = 4;
/// A loss of so many step margins is no reason to grow.
const SLIGHT_LOSS: f64 = 10.0;
/// A refuted candidate was close, so its barrier gets so many more rounds.
const ROUNDS_PER_REFUTATION: usize = 10;

#[derive(PartialEq)]
pub enum Progress {
    Training,
    /// The weights are rounded, and a thorough attack found nothing.
    Ready,
    /// The rounds are used up, or the loss stays up and the network may grow no more.
    Stalled,
}

pub struct Fit {
    pub attack: Attack,
    pub descent: Descent,
    reached: Vec<Vec<f64>>,
    /// The starts at which the engine has refuted a candidate since the last attack.
    suspects: Vec<Vec<f64>>,
    pub rounds: usize,
    most_rounds: usize,
    /// The loss to beat, and for how many rounds it has stood.
    plateau: (f64, usize),
    /// The neurons that may still be added, and the stalls that are borne after that.
    spare: usize,
    stalls: usize,
    /// The decimal places to which the barrier is rounded.
    decimals: i32,
}

impl Fit {
    pub fn new(
        mut system: PairSystem,
        mut runner: Runner,
        mut reached: Vec<Vec<f64>>,
        settings: &Settings,
        current: Try,
        together: bool,
    ) -> Self {
        let coordinates =
            Coordinates::new(&mut system, &reached, current.may_be_blind(settings), &mut runner);
        runner.rng.shuffle(&mut reached);
        reached.truncate(MOST_REACHED);
        let shape = current.shape(settings, coordinates.errors, coordinates.frame.formulas.len());
        let barrier = Barrier::new(coordinates, &shape, &reached, &mut runner.rng);
        let [_, level, step_room, _] = settings.margins.map(|margin| KEPT_ROOM * margin);
        let mut fit = Self {
            descent: Descent::new(&barrier, together, shape.haste * settings.rate, settings),
            attack: Attack { system, barrier, runner, level, step_room },
            reached,
            suspects: Vec::new(),
            rounds: 0,
            most_rounds: current.rounds(),
            plateau: (f64::INFINITY, 0),
            spare: shape.spare,
            stalls: if shape.spare == 0 || together { 12 } else { 2 },
            decimals: 2,
        };
        fit.add_first_samples();
        fit
    }

    fn add_first_samples(&mut self) {
        for on_face in ON_FACE.into_iter().cycle().take(STARTS) {
            if let Some(start) = self.attack.runner.start(on_face) {
                self.add(Kind::Start, start);
            }
        }
        if !self.descent.trains_decoy() {
            self.reached.clone().into_iter().for_each(|pair| self.add(Kind::Reached, pair));
        }
        for _ in 0..MESH.0 {
            let (space, rng) = (&mut self.attack.system.space, &mut self.attack.runner.rng);
            let node = space.bounds.iter().enumerate().map(|(entry, (low, high))| {
                let notch = f64::from(rng.u8(..=MESH.1));
                space.snap(entry, low + (high - low) * notch / f64::from(MESH.1))
            });
            let node = space.in_offsets(node.collect());
            self.add_pair(node);
        }
    }

    /// An error is a run that the decoy cannot follow.
    pub fn round(&mut self) -> Result<Progress, Run> {
        self.rounds += 1;
        self.descent.round(&mut self.attack.barrier, &mut self.attack.system);
        if self.attack_starts(1)? + self.attack_pairs(1) == 0 {
            self.round_weights();
            if self.attack_starts(THOROUGH)? + self.attack_pairs(THOROUGH) == 0 {
                return Ok(Progress::Ready);
            }
        }
        Ok(if self.rounds < self.most_rounds { self.watch_loss() } else { Progress::Stalled })
    }

    pub fn solution(&mut self, plant: &PlantPair) -> Solution {
        let Attack { system, barrier, .. } = &mut self.attack;
        let arguments = barrier.coordinates.frame.formulas.clone();
        let network = barrier.net.exact(self.decimals);
        system.solution(plant, Call { name: "B", network, arguments })
    }

    /// Grows the network if the loss has stayed up.
    fn watch_loss(&mut self) -> Progress {
        let (loss, slight) = (self.descent.loss, SLIGHT_LOSS * self.descent.settings.margins[2]);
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
        let Attack { barrier, runner, .. } = &mut self.attack;
        let terms = self.descent.terms(barrier);
        barrier.grow(added, &self.descent.samples, &terms, &mut runner.rng);
        self.descent.reset(barrier);
        Progress::Training
    }

    /// Rounds to the fewest places that hardly raise the loss.
    fn round_weights(&mut self) {
        self.attack.system.rounded();
        let (barrier, descent) = (&mut self.attack.barrier, &self.descent);
        let trained = barrier.net.clone();
        let worst = |terms: Vec<Term>| terms.iter().map(|term| term.excess).fold(0.0, f64::max);
        let allowed = worst(descent.terms(barrier)) + 0.2 * descent.settings.margins[2];
        for decimals in 2..=5 {
            (barrier.net, self.decimals) = (trained.clone(), decimals);
            barrier.net.round(decimals);
            if worst(descent.terms(barrier)) <= allowed {
                break;
            }
        }
    }

    /// Takes in a counterexample, its neighbours, and the worst points near them.
    pub fn refuted(&mut self, refutation: &Refutation) {
        self.most_rounds = self.most_rounds.max(self.rounds + ROUNDS_PER_REFUTATION);
        let space = &mut self.attack.system.space;
        if refutation.is_at_the_start() {
            self.suspects.push(refutation.point[..space.inputs.end].to_vec());
            return self.add(Kind::Start, refutation.point.clone());
        }
        let point = space.in_offsets(refutation.point.clone());
        // The point may lie on the very border of a hazard, where floats do not see it strike.
        let of_a_pair = [Obligation::OutputsClose, Obligation::SecretMasked].map(Obligation::name);
        match of_a_pair.contains(&refutation.obligation.as_str()) {
            true => self.add(Kind::Unsafe, point.clone()),
            false => self.add_pair(point.clone()),
        }
        for index in 0..NEIGHBOURS {
            let mut near =
                self.attack.neighbour(&point, 0.1 * (index as f64 / NEIGHBOURS as f64).powi(3));
            let goal = self.attack.goal_for(&mut near);
            let climbed = self.attack.climb(near.clone(), goal, 16).map(|(point, _)| point);
            climbed.into_iter().chain([near]).for_each(|point| self.add_pair(point));
        }
    }

    /// Adds the starts that lack room, and counts them. An error is a secret start for which the
    /// decoy starts where it may not, and cannot learn better.
    fn attack_starts(&mut self, effort: usize) -> Result<usize, Run> {
        let (mut found, learns) = (0, self.descent.trains_decoy());
        for _ in 0..2 * effort {
            let Attack { system, barrier, runner, .. } = &mut self.attack;
            let mut starts = std::mem::take(&mut self.suspects);
            starts.extend((0..START_TRIALS).filter_map(|it| runner.start(ON_FACE[it % 3])));
            let values = starts.iter().map(|start| match system.begin(start) {
                (pair, true) => barrier.at(&pair),
                _ => f64::INFINITY,
            });
            let Some((worst, value)) = greatest(values) else { continue };
            if value == f64::INFINITY && !learns {
                return Err(Run::starting_at(starts.swap_remove(worst)));
            } else if value + KEPT_ROOM * self.descent.settings.margins[0] > 0.0 {
                found += 1;
                self.add(Kind::Start, starts.swap_remove(worst));
            }
        }
        Ok(found)
    }

    /// Adds what the climbs find, and counts the points that lack room.
    fn attack_pairs(&mut self, effort: usize) -> usize {
        let mut found = 0;
        for climb in 0..CLIMBS * effort {
            let (Descent { samples, worst, .. }, attack) = (&self.descent, &mut self.attack);
            let old = (climb % 4 == 0).then(|| attack.runner.rng.choice(worst)).flatten();
            let old = old.map(|index| samples[*index].point.clone());
            let Some(mut point) = old.or_else(|| attack.scatter(&self.reached)) else { continue };
            let goal = attack.goal_for(&mut point);
            let Some((point, value)) = attack.climb(point, goal, TRIALS + effort) else { continue };
            let lacks_room = value > HAZARD_TOLERANCE;
            if lacks_room || (goal == Goal::Escape && effort == 1) {
                self.add_pair(point);
            }
            found += usize::from(lacks_room);
            if found > CLIMBS {
                break;
            }
        }
        found
    }

    /// Files a point as unsafe or as a move, or drops it if the obligations do not speak of it.
    fn add_pair(&mut self, mut point: Vec<f64>) {
        let (attack, is_frozen) = (&mut self.attack, !self.descent.trains_decoy());
        if !attack.system.admits(&point, false) {
            return;
        }
        if attack.system.fails(&mut point, false) || (is_frozen && attack.is_doomed(&point)) {
            self.add(Kind::Unsafe, point);
        } else if attack.system.admits(&point, true) {
            self.add(Kind::Move, point);
        }
    }

    fn add(&mut self, kind: Kind, point: Vec<f64>) {
        let Attack { system, barrier, .. } = &mut self.attack;
        let sample = Sample::new(kind, point, system, &mut barrier.coordinates.frame);
        self.descent.samples.extend(sample.is_finite().then_some(sample));
    }
}
