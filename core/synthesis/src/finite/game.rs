//! For how long the decoy can keep up from each pair of states, and its answers.

use std::collections::{BTreeMap, VecDeque};

use super::system::System;
use crate::meter::Meter;
use crate::plant::PlantPair;

/// A longer table would be slow to prove, and no use to a reader.
const MOST_PAIRS: usize = 2000;
const FOREVER: usize = usize::MAX;

/// States and inputs are given by their indices, those of the secret run first.
#[derive(Default)]
pub struct Strategy {
    pub starts: Vec<(usize, usize)>,
    /// The pairs of states that are reached, each with the first step at which it can be.
    pub first_steps: BTreeMap<[usize; 2], usize>,
    /// At a pair of states, an input and the decoy's answer.
    pub answers: Vec<([usize; 2], [usize; 2])>,
}

struct Game<'a> {
    plant: &'a PlantPair,
    system: &'a System,
    /// For each pair, the number of steps, this one included, for which the decoy stays close.
    lives: Vec<Vec<usize>>,
}

impl Game<'_> {
    /// The inputs that keep the secret run in the window, each with its next state.
    fn moves(&self, secret: usize) -> impl Iterator<Item = (usize, usize)> {
        let states = &self.system.states;
        states[secret].moves.iter().copied().filter(|(_, next)| states[*next].is_in_window)
    }

    /// The inputs that the decoy may give in answer, each with its next state.
    fn answers(&self, decoy: usize, asked: usize) -> impl Iterator<Item = (usize, usize)> {
        let (System { inputs, states, .. }, observed) = (self.system, &self.plant.problem.observed);
        states[decoy].moves.iter().copied().filter(move |(given, _)| {
            (0..observed.len()).all(|at| !observed[at] || inputs[*given][at] == inputs[asked][at])
        })
    }

    /// Looks one more step ahead. Returns whether that shortened a life.
    fn deepen(&mut self, depth: usize, meter: &Meter) -> bool {
        let mut lost = Vec::new();
        for (secret, lives) in self.lives.iter().enumerate() {
            for decoy in (0..lives.len()).filter(|decoy| lives[*decoy] == FOREVER) {
                meter.spend(self.system.inputs.len() / 4 + 1);
                let is_answered = |(asked, next): (usize, usize)| {
                    self.answers(decoy, asked)
                        .any(|(_, answer)| self.lives[next][answer] == FOREVER)
                };
                if !self.moves(secret).all(is_answered) {
                    lost.push((secret, decoy));
                }
            }
        }
        lost.iter().for_each(|(secret, decoy)| self.lives[*secret][*decoy] = depth);
        !lost.is_empty()
    }
}

impl Strategy {
    pub fn winning(plant: &PlantPair, system: &System, meter: &Meter) -> Option<Self> {
        let (states, horizon) = (&system.states, plant.problem.horizon.unwrap_or(FOREVER));
        let lives =
            |safe: &Vec<bool>| safe.iter().map(|it| if *it { FOREVER } else { 0 }).collect();
        let mut game = Game { plant, system, lives: system.is_safe.iter().map(lives).collect() };
        for depth in 1..=horizon {
            if meter.is_up() || !game.deepen(depth, meter) {
                break;
            }
        }

        let (mut strategy, mut open) = (Self::default(), VecDeque::new());
        for secret in (0..states.len()).filter(|secret| states[*secret].starts_secret_run) {
            let options = (0..states.len()).filter(|decoy| {
                states[*decoy].starts_decoy && game.lives[secret][*decoy] == FOREVER
            });
            let decoy = options.min_by_key(|decoy| decoy.abs_diff(secret))?;
            strategy.starts.push((secret, decoy));
            strategy.first_steps.insert([secret, decoy], 0);
            open.push_back(([secret, decoy], 0));
        }
        while let Some(([secret, decoy], step)) =
            open.pop_front().filter(|(_, step)| *step < horizon)
        {
            for (asked, next) in game.moves(secret) {
                // Of the best answers, one that adds no pair keeps the table short.
                let merit = |(given, answer): &(usize, usize)| {
                    let is_known = strategy.first_steps.contains_key(&[next, *answer]);
                    (game.lives[next][*answer], is_known, next == *answer, *given == asked)
                };
                let (given, answer) = game.answers(decoy, asked).max_by_key(merit)?;
                strategy.answers.push(([secret, decoy], [asked, given]));
                strategy.first_steps.entry([next, answer]).or_insert_with(|| {
                    open.push_back(([next, answer], step + 1));
                    step + 1
                });
            }
        }
        (1..=MOST_PAIRS).contains(&strategy.first_steps.len()).then_some(strategy)
    }
}
