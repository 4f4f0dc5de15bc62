//! A state that only an input with equally spaced levels moves.

use opacert_lp::Affine;
use opacert_model::{Interval, Limits, Rational};
use opacert_numeric::{conjuncts, listed_values};

use crate::algebra::gain;
use crate::plant::PlantPair;

/// The offsets that are tried, in tenths of the largest. Other states may need a share of δ too.
const TENTHS: [i64; 4] = [10, 7, 5, 3];

/// x⁺ = x + gain·u + drift, where the moves are all the multiples of a pitch in a range around 0.
pub struct Notches {
    pub state: usize,
    /// The variable of the input, which is hidden.
    pub input: usize,
    pub gain: Rational,
    pub drift: Rational,
    pub pitch: Rational,
    pub moves: Interval,
}

impl Notches {
    pub fn all(plant: &PlantPair) -> Vec<Self> {
        plant.states().filter_map(|state| Self::of(plant, state)).collect()
    }

    fn of(plant: &PlantPair, state: usize) -> Option<Self> {
        let step = Affine::of(&plant.graph, plant.secret.next[state])?.minus(&Affine::term(state));
        let (&input, gain) = step.weights.first_key_value().filter(|_| step.weights.len() == 1)?;
        if plant.is_discrete(state) || !plant.inputs().contains(&input) || !plant.is_hidden(input) {
            return None;
        }
        let levels = plant.variables[input].values.as_ref()?;
        let mut moves: Vec<Rational> = levels.iter().map(|it| gain * it + &step.constant).collect();
        moves.sort();
        let pitch = moves.get(1)? - &moves[0];
        let is_even = moves.windows(2).all(|pair| &pair[1] - &pair[0] == pitch);
        (is_even && moves.contains(&Rational::ZERO)).then(|| Self {
            moves: Interval::between(moves[0].clone(), moves[moves.len() - 1].clone()),
            gain: gain.clone(),
            drift: step.constant.clone(),
            state,
            input,
            pitch,
        })
    }

    pub(super) fn range<'p>(&self, plant: &'p PlantPair) -> &'p Limits {
        &plant.problem.states[self.state].range
    }

    /// The longest move.
    pub fn reach(&self) -> Rational {
        self.moves.lower.abs().max(self.moves.upper.abs())
    }

    /// The offsets to try for the decoy's state, downward and upward, each from the largest.
    pub(super) fn offsets(&self, plant: &PlantPair) -> [Vec<Rational>; 2] {
        let mut graph = plant.graph.clone();
        let limits = plant.secret.outputs.iter().enumerate().filter_map(|(index, output)| {
            let gain = gain(&mut graph, *output, self.state).filter(|it| !it.is_zero())?;
            Some(plant.problem.precision_of(index) / gain.abs())
        });
        let largest = limits.fold(plant.variables[self.state].interval().width(), Rational::min);
        [-1, 1].map(|sign| {
            let offsets = TENTHS.iter().map(|tenths| &largest * Rational::new(sign * tenths, 10));
            offsets.filter(|it| !it.is_zero()).collect()
        })
    }

    /// The value that the initial set holds the state to, if it does.
    pub(super) fn only_start(&self, plant: &PlantPair) -> Option<Rational> {
        let parts = conjuncts(&plant.graph, plant.decoy.may_start).into_iter();
        let mut listed = parts.filter_map(|part| listed_values(&plant.graph, part));
        listed.find_map(|(variable, values)| match &values[..] {
            [only] if variable == plant.twin(self.state) => Some(only.clone()),
            _ => None,
        })
    }
}
